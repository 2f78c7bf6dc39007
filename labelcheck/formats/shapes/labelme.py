"""labelme JSON: a file for each image, which may hold the photo too."""

from collections.abc import Iterator
from typing import Any, BinaryIO

from labelcheck.formats.refusals import Refusal
from labelcheck.formats.shapes.documents import (
    MALFORMED,
    JsonObject,
    as_text,
    numbers,
    parse,
    read_whole,
    shown,
    whole_number,
)
from labelcheck.model.shapes import Drawn, Shape, ShapeFault

_POLYGONS = ("polygon", "rotation", "oriented_rectangle", "quadrilateral")
_POINTS = {"rectangle": (2, 4), "circle": (2,), "line": (2,), "point": (1,), "linestrip": (), "points": ()}
"""How many points each other type may have, if that is fixed. Some forks store all four corners of a rectangle."""


def shapes_of(file: BinaryIO, spans: bytes, size: tuple[int, ...]) -> Iterator[Shape]:
    return iter(read(file).shapes)


def read(file: BinaryIO) -> Drawn:
    document = JsonObject(read_whole(file))
    spans = document.spans("shapes")
    if spans is None:
        raise Refusal(MALFORMED, "it has no list of `shapes`")
    height, width = (whole_number(document.get(key)) for key in ("imageHeight", "imageWidth"))
    drawn = Drawn(
        [],
        [],
        size=() if height is None or width is None else (height, width),
        image=as_text(document.get("imagePath") or ""),
        embeds_image=document.length("imageData") > len("null"),
    )
    for number, (start, end) in enumerate(spans.tolist(), 1):
        member, line = f"shape {number}", document.line(start)
        found = _shape(parse(document.data[start:end]), member, line)
        if isinstance(found, Shape):
            drawn.shapes.append(found)
        elif isinstance(found, ShapeFault):
            drawn.faults.append(found)
        elif found not in drawn.unread:
            drawn.unread += (found,)
    return drawn


def _shape(entry: Any, member: str, line: int) -> Shape | ShapeFault | str:
    """Text says what was not read."""
    if not isinstance(entry, dict):
        return ShapeFault(MALFORMED, f"{shown(entry)} is not an object", member, line)
    if entry.get("label") in (None, ""):
        return ShapeFault(MALFORMED, "it has no `label`", member, line)
    label, kind, points = as_text(entry["label"]), as_text(entry.get("shape_type") or "polygon"), entry.get("points")
    if kind not in _POLYGONS and kind not in _POINTS:
        return f"the shapes of type {shown(kind)}"
    is_paired = isinstance(points, list) and all(isinstance(point, list) and len(point) == 2 for point in points)
    flat = numbers([value for point in points for value in point]) if points is not None and is_paired else None
    if flat is None:
        return ShapeFault(MALFORMED, f"`points` is {shown(points)}, and not pairs of numbers", member, line)
    if kind in _POLYGONS:
        return Shape("polygon", label, member, line, parts=[flat])
    if not flat or (_POINTS[kind] and len(flat) // 2 not in _POINTS[kind]):
        return ShapeFault(MALFORMED, f"a {kind} cannot have {len(flat) // 2} points", member, line)
    if kind == "rectangle":  # It may be drawn from any corner.
        return Shape("box", label, member, line, (min(flat[::2]), min(flat[1::2]), max(flat[::2]), max(flat[1::2])))
    if kind == "circle":
        return Shape("circle", label, member, line, parts=[flat])
    return Shape("line" if kind.startswith("line") else "point", label, member, line, parts=[flat])
