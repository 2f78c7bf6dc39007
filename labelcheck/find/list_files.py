"""Parse a split file into rows: ids, file names, columns, CSV or JSON. Nothing here looks at the dataset."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from labelcheck import textfile
from labelcheck.errors import LabelcheckError
from labelcheck.find import words
from labelcheck.find.names import read_folder, words_in
from labelcheck.formats import FORMATS, UNREAD, is_picture, stem_of

_EXTENSIONS = "|".join(map(re.escape, [*FORMATS, *UNREAD]))
_PATH = re.compile(rf"""[\s,;|]*["']?(.+?\.(?:{_EXTENSIONS}))["']?(?=[\s,;|]|$)""", re.IGNORECASE)
_HEADINGS = words.ROLE | {"id", "name", "filename", "path", "filepath", "case", "sample", "split", "stem", "imageid"}
_SPACE = re.compile(r"[\s,:]*")


class Row(Struct, gc=False):
    line: int
    start: int
    end: int
    """The row's place in the text."""
    paths: tuple[str, ...]
    """The cells that are file names."""
    ids: tuple[str, ...]
    """Where there are none: what the id could be, from the whole line to each cell."""
    split: str | None = None


@dataclass
class ListFile:
    name: str
    """For messages."""
    folder: str | None
    """Relative to the root. None if it lies outside."""
    text: str
    rows: list[Row]
    is_json: bool
    header: list[str]

    @property
    def split(self) -> str | None:
        return read_folder(stem_of(self.name)).split or read_folder(self.folder or "").split

    def without(self, dropped: list[Row]) -> str:
        """The text with everything else exactly as it was."""
        parts, at = [], 0
        for row in sorted(dropped, key=lambda row: row.start):
            parts.append(self.text[at : max(at, row.start)])
            at = row.end
            if self.is_json:
                if comma := re.compile(r"\s*,\s*").match(self.text, at):
                    at = comma.end()
                else:  # The last item takes the comma before it along.
                    parts = [re.sub(r",\s*\Z", "", "".join(parts))]
        return "".join([*parts, self.text[at:]])


def parse_list(data: bytes, name: str, folder: str | None) -> ListFile:
    text = textfile.decode(data, name)
    opening = text.lstrip("\ufeff \t\r\n")
    is_json_lines = bool(re.match(r"\{.*\}\s*[\r\n]\s*\{", opening))
    if not is_json_lines and (re.match(r'\[\s*[\["{\]]|\{\s*"', opening) or name.lower().endswith(".json")):
        textfile.parse_json(text, name)
        return ListFile(name, folder, text, list(_json_rows(text, len(text) - len(opening), None)), True, [])

    starts = [0]
    for raw in textfile.raw_lines(text):
        starts.append(starts[-1] + len(raw))
    lines = list(textfile.content_lines(text))
    has_path = [bool(_PATH.search(line)) for _, line in lines[:50]]
    if 2 * sum(has_path) >= len(has_path) > 0:
        lines = lines[max(0, has_path.index(True) - 1) :]  # Without a title above the header.
    delimiter = next((mark for mark in "\t;,|" if sum(mark in line for _, line in lines) > 0.9 * len(lines)), None)
    header = _header(lines, delimiter)
    rows = []
    for number, line in lines:
        if header and line == lines[0][1]:
            continue
        if is_json_lines:
            cells = list(_strings(textfile.parse_json(line, f"{name}, line {number}")))
        else:
            cells = textfile.cells(line, delimiter) if delimiter else [line]
        rows.append(_row(number, starts[number - 1], starts[number], cells, line))
    return ListFile(name, folder, text, rows, False, header)


def _header(lines: list[tuple[int, str]], delimiter: str | None) -> list[str]:
    if not lines or _PATH.search(first := lines[0][1]):
        return []
    cells = textfile.cells(first, delimiter) if delimiter else first.split()
    others_are_paths = len(lines) > 1 and bool(_PATH.search(lines[1][1]))
    is_heading = [set(words_in(cell)) <= _HEADINGS and not re.search(r"\d", cell) for cell in cells]
    if delimiter:
        return cells if others_are_paths or (any(is_heading) and not re.search(r"\d", first)) else []
    return cells if all(is_heading) or others_are_paths else []


def _row(line: int, start: int, end: int, cells: list[str], whole: str, split: str | None = None) -> Row:
    paths = tuple(_tidy(path) for cell in cells for path in _PATH.findall(cell))
    if len(cells) > 1:
        split = next((words.SPLITS[cell.lower()] for cell in cells if cell.lower() in words.SPLITS), split)
    if paths:
        return Row(line, start, end, paths, (), split)
    first = cells[0] if cells else ""
    readings = (whole.strip('"'), first, *first.split()[:1], *cells[1:4])
    return Row(line, start, end, (), tuple(map(_tidy, readings)), split)


def _tidy(path: str) -> str:
    return "/".join(part for part in path.replace("\\", "/").split("/") if part not in ("", ".", ".."))


def _strings(item: Any) -> Iterator[str]:
    if isinstance(item, dict):
        # The image comes first, whatever the order of the keys.
        for key in sorted(item, key=lambda key: not words.LABEL.keys().isdisjoint(words_in(key))):
            yield from _strings(item[key])
    elif isinstance(item, list):
        for part in item:
            yield from _strings(part)
    elif isinstance(item, str | int):
        yield str(item)


def _json_rows(text: str, at: int, split: str | None) -> Iterator[Row]:
    """The items of an array, or of the arrays under the keys that name splits."""
    decode = json.JSONDecoder().raw_decode
    opener, line, counted = text[at], 1, 0
    if opener not in "[{":
        return
    at += 1
    while text[at := _skip(text, at)] not in "]}":
        item, end = decode(text, at)
        if opener == "{":
            start = _skip(text, end)
            end = decode(text, start)[1]
            if item.lower() in words.SPLITS and text[start] == "[":
                yield from _json_rows(text, start, words.SPLITS[item.lower()])
        else:
            line, counted = line + text.count("\n", counted, at), at
            cells = list(_strings(item))
            pictures = [cell for cell in cells if is_picture(cell)]
            row = _row(line, at, end, cells, cells[0] if cells else "", split)
            yield Row(line, at, end, tuple(map(_tidy, pictures)), (), row.split) if pictures else row
        at = end


def _skip(text: str, at: int) -> int:
    match = _SPACE.match(text, at)
    return match.end() if match else at


def problem_in(file: ListFile, row: Row, cause: str) -> LabelcheckError:
    return LabelcheckError(f"{file.name}, line {row.line}: {cause}")
