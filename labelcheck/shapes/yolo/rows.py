"""Read and mend the rows of a label."""

import io
import math
import re
from collections.abc import Iterator, Mapping
from typing import BinaryIO

from labelcheck.formats.refusals import Refusal
from labelcheck.model.shapes import Drawn, Fault, Shape, Sign
from labelcheck.shapes.mending import Clipper
from labelcheck.shapes.values import MALFORMED, read_whole, shown

LEAST, MOST = -0.01 - 1e-9, 1.01 + 1e-9
BOX_COLUMNS = 5
_ESCAPED_BREAK = re.compile(r"\d(?:\\r)?\\n(?![a-z])")


def in_pixels(drawn: Drawn, size: tuple[int, ...]) -> Iterator[Shape]:
    height, width = size
    for shape in drawn.shapes:
        if box := shape.box:
            shape.box = box[0] * width, box[1] * height, box[2] * width, box[3] * height
        shape.parts = [[value * (height if i % 2 else width) for i, value in enumerate(part)] for part in shape.parts]
        yield shape


def rows_in(file: BinaryIO) -> list[tuple[int, list[str]]]:
    """The number and the columns of each line that is not blank."""
    try:
        text = read_whole(file).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Refusal(MALFORMED, f"it is not UTF-8 text, at byte {error.start:,}") from None
    return [(line, cells) for line, row in enumerate(text.splitlines(), 1) if (cells := row.split())]


def drawn_of(rows: list[tuple[int, list[str]]]) -> Drawn:
    drawn = Drawn([], [], is_relative=True)
    widths = [len(cells) for _, cells in rows]
    polygons = sum(width > BOX_COLUMNS + 1 for width in widths)
    for line, cells in rows:
        if shape := _shape(line, cells, drawn.faults, among_polygons=polygons > 0):
            drawn.shapes.append(shape)
    if polygons and (boxes := widths.count(BOX_COLUMNS)):
        odd, usual = ("box", "polygons") if boxes <= polygons else ("polygon", "boxes")
        # Of as many boxes as polygons, the kind that comes later is the stranger.
        if boxes == polygons and widths[0] == BOX_COLUMNS:
            odd, usual = "polygon", "boxes"
        for shape in drawn.shapes:
            if shape.kind == odd:
                drawn.faults.append(Fault(MALFORMED, f"a {odd} among {usual}", shape.member, shape.line))
    return drawn


def _shape(line: int, cells: list[str], faults: list[Fault], *, among_polygons: bool) -> Shape | None:
    member = f"line {line}"
    try:
        label, *values = map(float, cells)
    except ValueError:
        faults.append(not_numbers(cells, line))
        return None
    if not (label.is_integer() and abs(label) < 1 << 62):
        faults.append(Fault(MALFORMED, f"the class is {shown(cells[0])}, and not a whole number", member, line))
        return None
    if len(cells) == BOX_COLUMNS:
        x, y, width, height = values
        shape = Shape("box", int(label), member, line, (x - width / 2, y - height / 2, x + width / 2, y + height / 2))
    elif among_polygons:
        shape = Shape("polygon", int(label), member, line, parts=[values])
    else:
        message = f"{len(cells)} column{'s' * (len(cells) > 1)}; a box has 5, and a polygon 7 or more"
        faults.append(Fault(MALFORMED, message, member, line))
        return None
    if values and (min(values) < 0 or max(values) > 1) and (fault := _beyond_tolerance(shape, values)):
        faults.append(fault)
    return shape


def _beyond_tolerance(shape: Shape, values: list[float]) -> Fault | None:
    if len(values) % 2 or not math.isfinite(sum(values)):
        return None  # Another rule says so.
    tested = values
    if shape.kind == "polygon":
        ends = [(min(values[axis::2]), max(values[axis::2])) for axis in (0, 1)]
        tested = [(low + high) / 2 for low, high in ends] + [high - low for low, high in ends]
    elif min(values[2:]) < 0:
        return None
    if min(tested) >= LEAST and max(tested) <= MOST:
        return None
    worst = max(values, key=lambda value: abs(value - 0.5))
    sign: Sign = "pixel-coordinates" if 2 * sum(value >= 2 for value in values) >= len(values) else ""
    message = f"{worst:g} is not between 0 and 1, so Ultralytics drops the image"
    return Fault("outside-image", message, shape.member, shape.line, "error", sign)


def not_numbers(cells: list[str], line: int) -> Fault:
    member = f"line {line}"
    if any(_ESCAPED_BREAK.search(cell) for cell in cells):
        message = "a backslash and an n stand in place of a line break"
        return Fault(MALFORMED, message, member, line, sign="escaped-line-breaks")
    for column, cell in enumerate(cells):
        try:
            float(cell)
        except ValueError:
            hint = "; use points for decimals, and spaces between columns" if "," in cell else ""
            hint = hint or "; a row starts with its class's id" * (column == 0)
            return Fault(MALFORMED, f"{shown(cell)} is not a number{hint}", member, line)
    raise AssertionError


def clipped_rows(data: bytes, clipper: Clipper) -> bytes:
    """A turned box has four corners, and would no longer be one."""
    has_turned_boxes = all(len(row.split()) in (0, 9) for row in data.splitlines())

    def row(match: re.Match[str]) -> str:
        label, *cells = match[0].split()
        values = list(map(float, cells))
        if len(values) == 4:
            x, y, width, height = values
            values = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
        if not (moved := clipper.clipped(values, is_relative=True)):
            return match[0]
        if len(values := moved[0]) == 4:
            left, top, right, bottom = values
            values = [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]
        return " ".join([label, *(f"{value:.8f}".rstrip("0").rstrip(".") for value in values)])

    return re.sub(r"[^\s\ufeff]+(?:[ \t]+\S+){4,}", row, data.decode()).encode() if not has_turned_boxes else data


def renumbered_rows(data: bytes, classes: Mapping[int | str, int | str]) -> bytes:
    rows = (cells for _, cells in rows_in(io.BytesIO(data)))
    return "".join(f"{classes[int(float(label))]} {' '.join(rest)}\n" for label, *rest in rows).encode()
