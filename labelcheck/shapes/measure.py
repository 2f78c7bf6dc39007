"""From the shapes of one image to their facts. What all formats can get wrong is found here, once."""

import math
from collections.abc import Iterator, Sequence

from labelcheck.model.shapes import SLACK, Box, Drawn, Extent, Fault, Shape, Shapes, Sign, Use
from labelcheck.phrases import plural

BOX_SLACK = 2.0
"""Tools take a polygon's box from its pixels, and round it."""


def summarise(drawn: Drawn, *, has_sized_boxes: bool = False) -> Shapes:
    """A box that is stored with its size, and not by two corners, is looked at for signs of another order."""
    faults, extents = list(drawn.faults), []
    frame = (1, 1) if drawn.is_relative else drawn.size if drawn.size and min(drawn.size) > 0 else ()
    refused = {fault.member for fault in faults if fault.rule == "outside-image"}
    uses: dict[int | str, Use] = {}
    seen: dict[object, list[Shape]] = {}
    for shape in drawn.shapes:
        use = uses.get(shape.label) or Use(shape.label, shape.member, shape.line, 0)
        uses[shape.label] = Use(use.label, use.member, use.line, use.count + 1)
        if invalid := list(_invalid(shape)):
            sign: Sign = "two-point-polygons" if _is_only_corners(shape) else ""
            faults += [Fault(*each, shape.member, shape.line, sign=sign) for each in invalid]
            continue
        if twin := _twin(shape, seen):
            faults.append(Fault("duplicate-annotation", f"the same as {twin.member}", shape.member, shape.line))
        outline = _bounds([shape.parts[0][:2]] if shape.kind == "circle" else shape.parts) if shape.parts else None
        if outline and shape.box and (fault := _box_mismatch(shape, shape.box, outline, frame)):
            faults.append(fault)
        box = _bounds([outline, shape.box]) if outline and shape.box else outline or shape.box
        if box and shape.member not in refused and not _is_inside(box, frame, 0 if drawn.is_relative else SLACK):
            sign = _sign(shape.box, outline, frame) if has_sized_boxes else ""
            sign = "corner-rows" if drawn.is_relative and not outline and _may_be_corners(box) else sign
            extents.append(Extent(box, shape.member, shape.line, sign))
    return Shapes(
        tuple(sorted(faults, key=lambda fault: fault.line)),
        tuple(sorted(label for label in uses if isinstance(label, int))),
        tuple(uses.values()),
        drawn.size,
        overhang=tuple(extents),
        is_relative=drawn.is_relative,
        kinds=tuple(sorted({shape.kind for shape in drawn.shapes})),
        image=drawn.image,
        embeds_image=drawn.embeds_image,
        unread=drawn.unread,
        poses=drawn.poses,
        quirks=drawn.quirks,
    )


def _twin(shape: Shape, seen: dict[object, list[Shape]]) -> Shape | None:
    """An earlier shape that is the same. If there is none, this one joins `seen`."""
    alike = seen.setdefault((shape.kind, shape.label, shape.box, *map(sum, shape.parts), *shape.runs[:4]), [])
    for other in alike:
        if other.parts == shape.parts and other.runs == shape.runs and other.keypoints == shape.keypoints:
            return other
    alike.append(shape)
    return None


def _invalid(shape: Shape) -> Iterator[tuple[str, str]]:
    if box := shape.box:
        width, height = box[2] - box[0], box[3] - box[1]
        if not math.isfinite(width + height):
            yield "invalid-box", "the box holds NaN or infinity"
        elif width <= 0 or height <= 0:
            yield "invalid-box", f"the box is {round(width, 6):g} wide and {round(height, 6):g} high"
    for number, part in enumerate(shape.parts, 1):
        if not math.isfinite(sum(part)):
            wrong = "holds NaN or infinity"
        elif len(part) % 2:
            wrong = f"has {len(part)} coordinates, an odd number"
        elif shape.kind == "polygon" and len(part) < 6:
            wrong = f"has {plural(len(part) // 2, 'point')}, and needs 3"
        else:
            continue
        yield "invalid-polygon", f"{f'part {number} of ' * (len(shape.parts) > 1)}the {shape.kind} {wrong}"


def _is_only_corners(shape: Shape) -> bool:
    """Whether its polygon is two opposite corners of its box."""
    return bool(shape.box and list(map(len, shape.parts)) == [4] and _is_near(shape.box, _bounds(shape.parts)))


def _bounds(parts: Sequence[Sequence[float]]) -> Box:
    points = parts[0] if len(parts) == 1 else [value for part in parts for value in part]
    xs, ys = points[::2], points[1::2]
    return min(xs), min(ys), max(xs), max(ys)


def _is_inside(box: Box, frame: tuple[int, ...], slack: float) -> bool:
    """Of an image whose size is not known yet, nothing is sure to be."""
    return bool(frame) and min(box[:2]) >= -slack and box[2] <= frame[1] + slack and box[3] <= frame[0] + slack


def _box_mismatch(shape: Shape, box: Box, outline: Box, frame: tuple[int, ...]) -> Fault | None:
    height, width = frame or (math.inf, math.inf)
    visible = max(outline[0], 0), max(outline[1], 0), min(outline[2], width), min(outline[3], height)
    spill = max(box[0] - visible[0], box[1] - visible[1], visible[2] - box[2], visible[3] - box[3])
    sign = _sign(box, outline, frame)
    if spill > BOX_SLACK:
        message = f"the polygon reaches {spill:.0f} pixels outside its box"
    elif sign == "corner-boxes":
        message = "the box ends with the polygon's far corner, and not with its width and height"
    else:
        return None
    return Fault("box-mismatch", message, shape.member, shape.line, sign=sign)


def _sign(box: Box | None, outline: Box | None, frame: tuple[int, ...]) -> Sign:
    """How the four numbers of a COCO box would have to be read, to fit its polygon or at least its image."""
    if not box or (outline and _is_near(box, outline)):
        return ""
    x, y, width, height = box[0], box[1], box[2] - box[0], box[3] - box[1]
    corners, centred = (x, y, width, height), (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    if outline:
        return "corner-boxes" if _is_near(corners, outline) else "centre-boxes" if _is_near(centred, outline) else ""
    if x < width and y < height and _is_inside(corners, frame, SLACK):
        return "corner-boxes"
    return ""


def _may_be_corners(box: Box) -> bool:
    """Whether the centre and the size of a YOLO box could be two corners."""
    left, top, right, bottom = box
    return 0 <= (left + right) / 2 < right - left <= 1 and 0 <= (top + bottom) / 2 < bottom - top <= 1


def _is_near(one: Box, other: Box) -> bool:
    return all(abs(a - b) <= BOX_SLACK for a, b in zip(one, other, strict=True))
