"""Split a table into rows and cells, as people save it: CSV, plain columns, CVAT's labelmap.txt or JSON."""

import re
from collections.abc import Iterator
from itertools import groupby, product, takewhile
from typing import Any

from labelcheck.errors import BadInput
from labelcheck.files import textfile

# As NumPy and spreadsheets write whole numbers too. `1.000` could be a thousand.
_INTEGER = re.compile(r"[-+]?[0-9]{1,15}(\.(?![0-9]{3}$)[0-9]*([eE][-+]?[0-9]{1,2})?)?")


HEX = re.compile(r"(?:#|0x)?([0-9a-f]{6})", re.IGNORECASE)


_BLUE_FIRST = re.compile(r"^[ \t]*(?:#|//)(?=.*\b(?:bgr|b\W+g\W+r)\b)", re.IGNORECASE | re.MULTILINE)
_BRACKETED = re.compile(r'"?[(\[] *(\d+) *, *(\d+) *, *(\d+) *[)\]]"?')


_TOTAL = re.compile(r"(grand|sub)?(totals?|sum)", re.IGNORECASE)


_DECORATION = re.compile(r"<[^<>]*>|\([^()]*\)|[\W_]")


TableRow = tuple[str, list[str]]
"""Where a row is, for messages, and its cells."""


def rows_of(data: bytes, name: str) -> list[TableRow]:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if found.setdefault(key, value) is not value and found[key] != value:
                raise BadInput(f"{name}: the key '{key}' is given twice")
        return found

    # A header is often written as a comment. One that says blue first must not be lost.
    text = textfile.unwrapped(_BLUE_FIRST.sub("", textfile.decode(data, name)))
    if text.lstrip("\ufeff \t\r\n")[:1] in ("{", "["):
        return list(_json_rows(textfile.parse_json(text, name, unique), name))
    rows = []
    for number, line in textfile.content_lines(text):
        textfile.require_short(line, name, number)
        rows.append((f"{name}, line {number}", _cells(line)))
    return rows


def _cells(line: str) -> list[str]:
    if cvat := re.fullmatch(r"(.*):\s*(\d+)\s*,\s*(\d+)\s*,\s*(\d+)\s*(:[^:]*){0,2}", line):
        return list(cvat.group(1, 2, 3, 4))
    if len(pieces := _BRACKETED.split(line)) > 1:  # Its commas separate no cells.
        return [cell for piece in pieces for cell in _cells(piece.strip())]
    delimiter = next((mark for mark in "\t;,|=:" if mark in re.sub('"[^"]*"', "", line)), None)
    parts = textfile.cells(line, delimiter) if delimiter else line.replace('"', "").split()
    found: list[str] = []
    for part in filter(None, parts):
        triple = re.fullmatch(r"[(\[]?(\d+)[ ,]+(\d+)[ ,]+(\d+)[)\]]?", part)
        found += triple.groups() if triple else [part]
    return found


def _json_rows(document: Any, name: str) -> Iterator[TableRow]:
    """The keys of records become a header."""

    def flat(value: Any) -> list[str]:
        return [cell for item in value for cell in flat(item)] if isinstance(value, list | tuple) else [str(value)]

    if isinstance(document, dict) and isinstance(document.get("classes"), list):
        document = document["classes"]
    items = list(document.items() if isinstance(document, dict) else document)
    if isinstance(document, dict) and all(isinstance(value, dict) for value in document.values()):
        items = [{"key": key, **value} for key, value in items]
    records = [item for item in items if isinstance(item, dict)]
    keys = list(dict.fromkeys(key for record in records for key, value in record.items() if flat(value)))
    if {"title", "shape", "color"} <= set(keys):  # Supervisely's `id` is that of its database.
        keys = ["title", "color"]
    if keys:
        yield name, keys
    for number, item in enumerate(items, 1):
        cells = [item.get(key, "-") for key in keys] if isinstance(item, dict) else item
        yield f"{name}, entry {number}", flat(cells)


def integer_in(cell: str) -> int | None:
    return int(float(cell)) if _INTEGER.fullmatch(cell.strip()) and float(cell).is_integer() else None


def split_header(rows: list[TableRow], source: str) -> tuple[list[str], list[TableRow]]:
    """The header is the last of the leading rows without a number. Any before it are a title."""

    def is_words(row: TableRow) -> bool:
        return not any(re.search(r"(?<![A-Za-z_\d])\d", cell) or HEX.fullmatch(cell.strip()) for cell in row[1])

    leading = list(takewhile(is_words, rows))
    body = [row for row in rows[len(leading) :] if not leading or row[1] != leading[-1][1]]
    if not body:
        raise BadInput(f"{source} holds no entries")
    for where, cells in body:
        if any(_TOTAL.fullmatch(_DECORATION.sub("", cell)) for cell in cells):
            raise BadInput(f"{where}: this looks like a row of totals; delete it, or rename the class")
    return [re.sub("[^a-z]", "", cell.lower()) for cell in leading[-1][1]] if leading else [], body


def under_headings(header: list[str], cells: list[str]) -> list[tuple[str, str]] | None:
    """Each cell with its heading. None if the two do not line up.

    A colour's three numbers may share one heading, a name may be several words, and pandas' index has no heading.
    """
    by_channel = [each for heading in header for each in _channels_under(heading) or [heading]]
    runs = groupby(cells, lambda cell: integer_in(cell) is None and not HEX.fullmatch(cell))
    joined = [cell for is_text, run in runs for cell in ([" ".join(run)] if is_text else run)]
    index = [[""]] if cells and integer_in(cells[0]) is not None else []
    # Empty cells are dropped, so a row without any text lacks its name.
    is_nameless = all(integer_in(cell) is not None for cell in cells)
    nameless = [[heading for heading in by_channel if not heading.endswith("name")]] * is_nameless
    for lead, headings, row in product([[], *index], (header, by_channel, *nameless), (cells, joined)):
        if len(lead + headings) == len(row):
            return list(zip(lead + headings, row, strict=True))
    return None


def _channels_under(heading: str) -> list[str]:
    order = re.search("bgra?|rgba?", heading)
    return list(order[0] if order else "rgb" if re.fullmatch(r"\w*colou?rs?(code|value)?", heading) else "")
