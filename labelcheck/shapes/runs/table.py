"""The CSV itself: which column is which, and where each row lies. Recognition uses this, so it needs no NumPy."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from labelcheck.files import textfile
from labelcheck.find.tokens import words_in
from labelcheck.formats.refusals import Refusal
from labelcheck.formats.table import is_picture
from labelcheck.model.facts import UNSUPPORTED
from labelcheck.shapes.values import MALFORMED

_SURE = re.compile(r"encoded_?pixels|(?<![a-z])rles?(?![a-z])|run_?length")
_LIKELY = re.compile(r"annotation|segmentation|mask|encoding|pixels|runs")
_RUNS = re.compile(r"\[?\d+,? +\d+,? +\d+,? +\d+")
_CLASS = re.compile(r"(class|category|label|defect)s?_?(id|name|type)?|cell_?type|organ")
_IMAGE = re.compile(r"image|img|file|fname")
_MOST_TITLES, _MOST_HEARD = 5, 2000


class Row(NamedTuple):
    line: int
    start: int
    end: int
    """In the file's bytes."""
    cells: list[str]


class Columns(NamedTuple):
    image: int
    runs: int
    label: int | None
    size: tuple[int, ...]
    """Of the height and the width, if it has both."""
    cells: int
    unread: tuple[str, ...]


class Table:
    def __init__(self, data: bytes) -> None:
        """Raises `BadInput` for what is no text."""
        text = textfile.decode(data, "it")
        mark, self.encoding = textfile.storage_of(data, text)
        self._lines = textfile.raw_lines(text)
        self._starts = [*accumulate((len(x.encode(self.encoding, "replace")) for x in self._lines), initial=len(mark))]
        top = list(islice(textfile.content_lines(text[: 1 << 16]), _MOST_TITLES)) or [(1, "")]
        self._first, header = next((line for line in top if _SURE.search(line[1].lower())), top[0])
        self.delimiter = max(",;\t", key=header.count)
        self._header = textfile.cells(header, self.delimiter)

    def rows(self) -> Iterator[Row]:
        csv.field_size_limit(textfile.MOST_BYTES)
        at, reader = self._first, csv.reader(self._lines[self._first :], delimiter=self.delimiter, strict=True)
        try:
            for cells in reader:
                start, at = at, self._first + reader.line_num
                if any(textfile.content_lines(self._lines[start][:64])):
                    yield Row(start + 1, self._starts[start], self._starts[at], [cell.strip() for cell in cells])
        except csv.Error:
            raise Refusal(MALFORMED, f"line {at + 1}: a quote is not closed") from None

    def columns(self, rows: Sequence[Row]) -> Columns:
        names = [re.sub(r"[\s-]", "_", name.lower()) for name in self._header]

        def holds_runs(place: int) -> bool:
            cells = [cell for row in rows[:_MOST_HEARD] for cell in row.cells[place : place + 1]]
            is_named = _SURE.search(names[place]) and not {"path", "file"} & {*words_in(names[place])}
            return bool(is_named or (_LIKELY.search(names[place]) and any(map(_RUNS.match, cells))))

        runs = sorted(filter(holds_runs, range(len(names))), key=lambda place: not _SURE.search(names[place]))
        label = next((place for place, name in enumerate(names) if _CLASS.fullmatch(name)), None)
        sides = [next((p for p, name in enumerate(names) if name.endswith(x)), None) for x in ("height", "width")]
        # pandas writes its index first, without a name.
        free = [p for p, x in enumerate(names) if x and x[:7] != "unnamed" and p not in (*runs, label, *sides)]
        if not (runs and free):
            raise Refusal(UNSUPPORTED, "it has no column of run lengths", cause="other-content")
        image = next((place for place in free if _IMAGE.match(names[place]) or names[place] == "id"), free[0])
        size = tuple(side for side in sides if side is not None) if None not in sides else ()
        unread = tuple(f"the column {self._header[place]}" for place in runs[1:])
        return Columns(image, runs[0], label, size, len(names), unread)


def image_and_class(row: Row, columns: Columns) -> tuple[str, int | str]:
    """The class may be a part of the id, as in `7.jpg_2`."""
    image, label = row.cells[columns.image], "object" if columns.label is None else row.cells[columns.label]
    joined = re.fullmatch(r"(.+\.[A-Za-z]+)_([^./]+)", image)
    if joined and is_picture(joined[1]):
        image, label = joined[1], joined[2]
    whole = re.fullmatch(r"(-?\d{1,9})(?:\.0)?", label)
    return image, int(whole[1]) if whole else label
