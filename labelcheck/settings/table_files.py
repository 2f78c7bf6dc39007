"""Read colour tables, id maps and class lists, from a flag or from a file as people save it."""

import logging
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from labelcheck.errors import BadInput
from labelcheck.files import textfile
from labelcheck.files.paths import is_url, slashed
from labelcheck.files.stores import is_file, read_anywhere
from labelcheck.phrases import listing
from labelcheck.settings.table_rows import HEX, TableRow, integer_in, rows_of, split_header, under_headings
from labelcheck.settings.tables import COLORS, MAPS, Table

_CHANNEL = re.compile(r"(?:colou?r|rgb)?(?:(r)(?:ed)?|(g)(?:reen)?|(b)(?:lue)?|(a)(?:lpha)?)(?:value)?")
_ID = re.compile(r"(id|idx|index|label|class|category|value|number|code|key)$")
_NAME = re.compile(r"name$|^(label|class|category|title|key)$")
_STORED = re.compile(r"^from|^old|^in(put)?$|src|source|raw|stored|orig|pixel|gr[ae]y|mask")
_NEW = re.compile(r"^to(id|value|label|class)?$|^out(put)?$|new|train|target|dst|dest|mapped|mapsto")
_MOST_BYTES = 1 << 24


def load_colors(source: str, base: Path) -> Table:
    return _load(source, base, COLORS, "colour table", "HEX=ID,...", parse_colors)


def load_map(source: str, base: Path) -> Table:
    return _load(source, base, MAPS, "id map", "A=B,...", parse_map)


def _load(
    source: str,
    base: Path,
    known: dict[str, Table],
    what: str,
    form: str,
    parse: Callable[[list[TableRow], str], Table],
) -> Table:
    if source in known:
        return known[source]
    if is_url(source):
        return parse(rows_of(read_anywhere(source, _MOST_BYTES), source), source)
    path = base / source
    if "=" in source and not _is_file(path):
        return parse([(f"'{pair}'", pair.split("=")) for pair in re.split(r"[,;]", source) if pair.strip()], source)
    if not _is_file(path):
        raise BadInput(f"'{source}' is no {what}: give a file, {form} or one of {', '.join(known)}")
    table = parse(rows_of(read_anywhere(slashed(path), _MOST_BYTES), str(path)), str(path.absolute()))
    if table.remark:
        logging.getLogger("labelcheck").warning("%s: %s", path, table.remark)
    return table


def _is_file(path: Path) -> bool:
    try:
        return (path.exists() and not path.is_dir()) or is_file(slashed(path))
    except OSError:  # A long inline table is too long for a file name.
        return False


def _enter(ids: dict[int, int], key: int, value: int, where: str, shown: str) -> None:
    if ids.setdefault(key, value) != value:
        raise BadInput(f"{where}: {shown} is given twice, as {ids[key]} and as {value}")


def parse_map(rows: list[TableRow], source: str) -> Table:
    """A row holds a stored value and its id. They come in that order, unless a header says otherwise."""
    ids: dict[int, int] = {}
    header, body = split_header(rows, source)
    for where, cells in body:
        columns = under_headings(header, cells) or [("", cell) for cell in cells]
        numbers = [(heading, value) for heading, cell in columns if (value := integer_in(cell)) is not None]
        if len(numbers) != 2:
            raise BadInput(f"{where}: expected two whole numbers, the stored value and its id")
        (one, stored), (other, new) = sorted(numbers, key=lambda column: _newness(column[0]))
        if one and other and _newness(one) == _newness(other):
            raise BadInput(f"{source}: which of `{one}` and `{other}` is the stored value? Head them `from` and `to`")
        _enter(ids, stored, new, where, f"value {stored}")
    return Table(source, ids)


def _newness(heading: str) -> float:
    """Below 0 for a column of stored values, and above 0 for one of the ids that they become."""
    return 1 if _NEW.search(heading) else -1 if _STORED.search(heading) else -0.5 * ("value" in heading)


class _ColorRow(NamedTuple):
    where: str
    color: int
    numbers: dict[str, int]
    """Those that are no part of the colour, by their headings."""
    name: str


def parse_colors(rows: list[TableRow], source: str) -> Table:
    """A row holds a colour, as R, G and B or in hex, and may hold a name and an id. Without ids, rows count from 0."""
    header, body = split_header(rows, source)
    parsed = [_color_row(where, cells, header) for where, cells in body]
    if all(row.numbers.keys() == {""} for row in parsed) and not any(map(_CHANNEL.fullmatch, header)):
        _require_id_first(body, source)
    for row in parsed:
        if row.numbers.keys() != parsed[0].numbers.keys():
            raise BadInput(f"{row.where}: either every row has an id or none has")
    columns = {heading: [row.numbers[heading] for row in parsed] for heading in parsed[0].numbers}
    values = _id_column(columns, source) if columns else list(range(len(parsed)))
    ids: dict[int, int] = {}
    for row, value in zip(parsed, values, strict=True):
        _enter(ids, row.color, value, row.where, f"colour #{row.color:06x}")
    names = {value: row.name for row, value in zip(parsed, values, strict=True) if row.name}
    used = next((heading for heading in columns if columns[heading] == values), "")
    unused = listing([f"`{heading}`" for heading in columns if heading and columns[heading] != values])
    return Table(source, ids, names, unused and f"the ids are those under `{used}`, and {unused} is not used")


def _id_column(columns: dict[str, list[int]], source: str) -> list[int]:
    """Train ids come first, then any other heading that says id, and then a column without a heading."""
    named = list(filter(_ID.search, columns))
    choices = [heading for heading in named if "train" in heading] or named or list(columns)
    values = columns[choices[0]]
    is_sure = named or choices == [""] or values == list(range(len(values)))
    if not is_sure or any(columns[heading] != values for heading in choices):
        doubted = listing([f"`{heading}`" for heading in choices if heading])
        raise BadInput(f"{source}: which numbers are the ids ({doubted})? Head them `train_id`, or delete the others")
    return values


def _color_row(where: str, cells: list[str], header: list[str]) -> _ColorRow:
    cells = [cell.strip() for cell in cells]
    columns = under_headings(header, cells)
    if not columns and re.search(r"bgr|\bb(lue)? g", " ".join(header)):
        raise BadInput(f"{where}: the header puts blue first, but the row does not line up with it")
    if (
        not columns
        and header[-1:]
        and _ID.search(header[-1])
        and sum(integer_in(cell) is not None for cell in cells) > 3
    ):
        raise BadInput(f"{where}: the header puts the id last, but the row does not line up with it")
    columns = columns or [("", cell) for cell in cells]
    numbers = [(heading, value) for heading, cell in columns if (value := integer_in(cell)) is not None]
    channels = {match[match.lastindex or 0]: n for head, n in numbers if (match := _CHANNEL.fullmatch(head))}
    hexes = [(heading, cell) for heading, cell in columns if HEX.fullmatch(cell)]
    if channels.keys() >= {*"rgb"}:
        rgb, rest = [channels[each] for each in "rgb"], [each for each in numbers if not _CHANNEL.fullmatch(each[0])]
    elif hexes and (len(numbers) < 3 or hexes[-1][0]):
        columns.remove(hexes[-1])
        rgb = list(bytes.fromhex(hexes[-1][1][-6:]))[:: -1 if "bgr" in hexes[-1][0] else 1]
        rest = [(heading, value) for heading, cell in columns if (value := integer_in(cell)) is not None]
    else:
        rgb, rest = [value for _, value in numbers[-3:]], numbers[:-3]
    if len(rgb) != 3 or len(dict(rest)) < len(rest) or not all(0 <= value <= 255 for value in rgb):
        raise BadInput(f"{where}: expected a colour, as R,G,B from 0 to 255 or as six hex digits")
    words = [(heading, cell) for heading, cell in columns if integer_in(cell) is None]
    named = sorted((each for each in words if _NAME.search(each[0])), key=lambda each: "name" not in each[0])
    name = named[0][1] if named else " ".join(cell for _, cell in words)
    return _ColorRow(where, int.from_bytes(bytes(rgb), "big"), dict(rest), name)


def _require_id_first(body: list[TableRow], source: str) -> None:
    """Four numbers are an id and a colour, unless the last column looks like the ids, or like opacity."""
    rows = [[value for value in map(integer_in, cells) if value is not None] for _, cells in body]
    if len(rows) > 1 and all(len(row) == 4 for row in rows):
        first, last = ([row[column] for row in rows] for column in (0, -1))
        counts = [list(range(start, start + len(rows))) for start in (0, 1)]
        if sorted(first) not in counts and (sorted(last) in counts or set(last) == {255}):
            raise BadInput(
                f"{source}: which of the four numbers are the colour? Add a header, such as r,g,b,id or r,g,b,a"
            )


IGNORED_NAME = "__ignore__"


def parse_class_names(data: bytes, name: str) -> dict[int, str]:
    """The names in a colour table, in rows of id and name, or in a plain list. Comments and blank lines are skipped."""
    rows = rows_of(data, name)
    with suppress(BadInput):
        if len((table := parse_colors(rows, name)).ids) >= len(rows) - 1 and table.names:
            return dict(table.names)
    numbered = {
        numbers[0]: " ".join(cell for cell in cells if integer_in(cell) is None)
        for _, cells in rows
        if len(numbers := [value for value in map(integer_in, cells) if value is not None]) == 1 and len(cells) > 1
    }
    # In `class 1`, `class 2`, the number is a part of the name.
    if len(set(numbered.values())) > 1 and len(numbered) >= max(2, len(rows) - 1):
        return numbered
    lines = [line.strip(" \t\r\n\ufeff") for line in textfile.raw_lines(textfile.decode(data, name))]
    names = [" ".join(cells) for _, cells in rows] if name.lower().endswith(".json") else lines
    # A lone `#` is a class, as in OCR. labelme lists the ignored class first, as id -1.
    return dict(enumerate(each for each in names if each and not re.fullmatch(f"#.+|{IGNORED_NAME}", each)))
