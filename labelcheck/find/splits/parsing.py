"""Parse a split file into rows: ids, file names, columns, CSV, JSON or YAML. Nothing here looks at the dataset."""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from msgspec import Struct

from labelcheck.errors import BadInput
from labelcheck.files import textfile
from labelcheck.files.paths import tails_of
from labelcheck.find import words
from labelcheck.find.tokens import split_of, words_in
from labelcheck.formats import FORMATS, UNREAD, is_picture, stem_of
from labelcheck.formats.table import is_yaml

_EXTENSIONS = "|".join(map(re.escape, [*FORMATS, *UNREAD]))
_PATH_END = re.compile(rf"""(\.(?:{_EXTENSIONS}))["']?(?=[\s,;|]|$)""", re.IGNORECASE)
_PATH_START = re.compile(r"""[\s,;|]*["']?""")
_OPEN_CELL = re.compile(r'(?:^|[\t;,|])"[^"]*\Z')
_WORD = re.compile(r"([^\s,;|]+)[ \t,;|]*")
_DELIMITERS = "\t;,|"
_MOST_TITLE_LINES = 6
_MOST_COLUMNS = 12
_HEADINGS = words.ROLE | {"id", "name", "filename", "path", "filepath", "case", "sample", "split", "stem", "imageid"}
_SPACE = re.compile(r"[\s,:]*")


class _Line(Struct, gc=False):
    number: int
    start: int
    end: int
    text: str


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
    in_brackets: bool = False
    """A comma parts it from its neighbours."""


@dataclass
class ListFile:
    name: str
    """For messages."""
    folder: str | None
    """Relative to the root. None if it lies outside."""
    text: str
    rows: list[Row]
    header: list[str]

    @property
    def split(self) -> str | None:
        return split_of(stem_of(self.name)) or split_of(self.folder or "")

    def without(self, dropped: list[Row]) -> str:
        """The text with everything else exactly as it was."""
        parts, at = [], 0
        for _, row in sorted({row.start: row for row in dropped}.items()):
            parts.append(self.text[at : max(at, row.start)])
            at = row.end
            if row.in_brackets:
                if comma := re.compile(r"\s*,\s*").match(self.text, at):
                    at = comma.end()
                else:  # The last item takes the comma before it along.
                    parts = [re.sub(r",\s*\Z", "", "".join(parts))]
        text = "".join([*parts, self.text[at:]])
        if is_yaml(self.name) and _count_yaml_rows(text) != len(self.rows) - len(dropped):
            raise BadInput(f"cannot take entries out of {self.name} and keep the rest as it is; edit it by hand")
        return text


def names_pictures(text: str) -> bool:
    return bool(re.search(rf"\.(?:{_EXTENSIONS})\b", text, re.IGNORECASE))


def _yaml_rows(text: str, name: str) -> list[Row]:
    from labelcheck.find.splits.yaml_lists import entries  # Few datasets need PyYAML, and it is slow to import.

    return [_entry(e.line, e.start, e.end, e.value, e.split, e.in_brackets) for e in entries(text, name)]


def _count_yaml_rows(text: str) -> int | None:
    try:
        return len(_yaml_rows(text, ""))
    except BadInput:
        return None


def parse_list(data: bytes, name: str, folder: str | None) -> ListFile:
    original = textfile.decode(data, name)
    if is_yaml(name):
        return ListFile(name, folder, original, _yaml_rows(original, name), [])
    text = textfile.unwrapped(original)
    opening = text.lstrip("\ufeff \t\r\n")
    is_json_lines = bool(re.match(r"\{[^\r\n]*\}[ \t]*[\r\n]\s*\{", opening))
    if not is_json_lines and (re.match(r'\[\s*[\["{\]]|\{\s*"', opening) or name.lower().endswith(".json")):
        textfile.parse_json(text, name)
        return ListFile(name, folder, original, list(_json_rows(text, len(text) - len(opening), None)), [])

    lines = _lines(text)
    if is_json_lines:
        records = ((line, textfile.parse_json(line.text, f"{name}, line {line.number}")) for line in lines)
        rows = [_row(line.number, line.start, line.end, list(_strings(item)), line.text) for line, item in records]
        return ListFile(name, folder, original, rows, [])
    if len(lines) == 1:
        lines = _ids_in(lines[0], text) or lines
    for line in lines:
        textfile.require_short(line.text, name, line.number)
    lines = lines[_title_length(lines) :]
    delimiter = next((m for m in _DELIMITERS if sum(m in line.text for line in lines) > 0.9 * len(lines)), None)
    header = _header(lines, delimiter)
    rows = []
    for line in lines:
        if not header or line.text != lines[0].text:
            cells = textfile.cells(line.text, delimiter) if delimiter else [line.text]
            rows.append(_row(line.number, line.start, line.end, cells, line.text))
    return ListFile(name, folder, original, rows, header)


def _lines(text: str) -> list[_Line]:
    """The lines that hold data. A quoted cell may go on over a line break."""
    starts = [0, *accumulate(map(len, textfile.raw_lines(text)))]
    lines: list[_Line] = []
    opened = None
    for number, content in textfile.content_lines(text):
        lines.append(_Line(number, starts[number - 1], starts[number], content))
        if content.count('"') % 2:
            if opened is not None and not _OPEN_CELL.search(content):
                first = lines[opened]
                whole = "\n".join(line.text for line in lines[opened:])
                lines[opened:] = [_Line(first.number, first.start, starts[number], whole)]
            opened = len(lines) - 1 if _OPEN_CELL.search(content) else None
    return lines


def _ids_in(line: _Line, text: str) -> list[_Line]:
    """Where a list's only line holds all its ids, as `echo` prints them, and not the columns of one sample."""
    found = list(_WORD.finditer(text, line.start, line.end))
    forms = {re.sub(r"\d+", "0", word[1]) for word in found}
    if len(found) < 2 or _PATH_END.search(line.text) or (len(forms) > 1 and len(found) <= _MOST_COLUMNS):
        return []
    return [_Line(line.number, word.start(), word.end(), word[1]) for word in found]


def _title_length(lines: list[_Line]) -> int:
    """How many lines stand above the header."""
    has_path = [bool(_PATH_END.search(line.text)) for line in lines[:50]]
    if 2 * sum(has_path) >= len(has_path) > 0:
        return max(0, has_path.index(True) - 1)
    for index, line in enumerate(lines[:_MOST_TITLE_LINES]):
        cells = [cell.strip('" ') for cell in re.split(f"[{_DELIMITERS}]", line.text)]
        if sum(_is_heading(cell) for cell in cells if cell) > 1 and not any(map(_split_named, cells)):
            return index
    return 0


def _is_heading(cell: str) -> bool:
    return set(words_in(cell)) <= _HEADINGS and not re.search(r"\d", cell)


def _header(lines: list[_Line], delimiter: str | None) -> list[str]:
    if not lines or _PATH_END.search(first := lines[0].text):
        return []
    cells = textfile.cells(first, delimiter) if delimiter else first.split()
    others_are_paths = len(lines) > 1 and bool(_PATH_END.search(lines[1].text))
    if delimiter:
        return cells if others_are_paths or (any(map(_is_heading, cells)) and not re.search(r"\d", first)) else []
    return cells if all(map(_is_heading, cells)) or others_are_paths else []


def _paths_in(cell: str) -> Iterator[str]:
    """A name may hold spaces, so a path runs from the end of the last one up to a known extension."""
    at = 0
    for ending in _PATH_END.finditer(cell):
        lead = _PATH_START.match(cell, at)
        if lead and lead.end() < ending.start():
            yield cell[lead.end() : ending.end(1)]
            at = ending.end()


def _split_named(cell: str) -> str | None:
    return words.SPLITS.get(unicodedata.normalize("NFKC", cell).lower().removesuffix("."))


def _row(line: int, start: int, end: int, cells: list[str], whole: str, split: str | None = None) -> Row:
    paths = tuple(_tidy(path) for cell in cells for path in _paths_in(cell))
    if len(cells) > 1:
        split = next(filter(None, map(_split_named, cells)), split)
    if paths:
        return Row(line, start, end, paths, (), split)
    first = cells[0] if cells else ""
    readings = (whole.strip('"'), first, *first.split()[:1], *cells[1:4])
    return Row(line, start, end, (), tuple(map(_tidy, readings)), split)


def _tidy(path: str) -> str:
    return next(iter(tails_of(path)), "")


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


def _entry(line: int, start: int, end: int, item: Any, split: str | None, in_brackets: bool = True) -> Row:
    """The row for one item of a JSON or YAML document."""
    cells = list(_strings(item))
    row = _row(line, start, end, cells, cells[0] if cells else "", split)
    pictures = tuple(_tidy(cell) for cell in cells if is_picture(cell))
    if len(pictures) == 1 == len(cells) and len(row.paths) > 1:
        pictures = row.paths  # A whole line of columns in one string.
    return Row(line, start, end, pictures or row.paths, () if pictures else row.ids, row.split, in_brackets)


def _is_mapped(key: str, value: Any) -> bool:
    """Whether a key and its value are a picture and its partners, or a sample and its split."""
    if isinstance(value, str) and _split_named(value):
        return is_picture(key) or any(map(str.isdecimal, key))
    partners = value if isinstance(value, list) else [value]
    return is_picture(key) and all(isinstance(partner, str) and is_picture(partner) for partner in partners)


def _json_rows(text: str, at: int, split: str | None) -> Iterator[Row]:
    """The items of an array, the entries of an object that maps samples, or those under keys that name splits."""
    decode = json.JSONDecoder().raw_decode
    opener, line, counted = text[at], 1, 0
    if opener not in "[{":
        return
    at += 1
    while text[at := _skip(text, at)] not in "]}":
        line, counted = line + text.count("\n", counted, at), at
        item, end = decode(text, at)
        if opener == "[":
            yield _entry(line, at, end, item, split)
        else:
            value, end = decode(text, start := _skip(text, end))
            if item.lower() in words.SPLITS:
                yield from _json_rows(text, start, words.SPLITS[item.lower()])
            elif _is_mapped(item, value):
                yield _entry(line, at, end, [item, value], split)
        at = end


def _skip(text: str, at: int) -> int:
    match = _SPACE.match(text, at)
    return match.end() if match else at


def problem_in(file: ListFile, row: Row, cause: str) -> BadInput:
    return BadInput(f"{file.name}, line {row.line}: {cause}")
