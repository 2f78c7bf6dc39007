"""labelme JSON: a file for each image, which may hold the photo too."""

import base64
import codecs
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO

from labelcheck import phrases
from labelcheck.formats.refusals import Refusal
from labelcheck.model.facts import UNSUPPORTED
from labelcheck.model.shapes import TRAINER_REFUSES, Drawn, Fault, Shape
from labelcheck.shapes.mending import Clipper
from labelcheck.shapes.per_image import FilePerImage
from labelcheck.shapes.values import MALFORMED, as_text, numbers, read_whole, shown, whole_number

_POLYGONS = ("polygon", "rotation", "oriented_rectangle", "quadrilateral")
_POINTS = {"rectangle": (2, 4), "circle": (2,), "line": (2,), "point": (1,), "linestrip": (), "points": ()}
"""How many points each other type may have, if that is fixed. Some forks store all four corners of a rectangle."""


_TYPES = {"label": str, "flags": dict, "description": str, "group_id": int}
_START = re.compile(rb'"shapes"\s*:\s*\[\s*(?:\]|\{.*?"(?:points|shape_type)"\s*:)|"imageData"\s*:', re.DOTALL)


class Labelme(FilePerImage):
    name, extension = "labelme", "json"
    image_reader = "opencv"
    follows_image_path = True

    def fits(self, head: bytes) -> bool:
        return bool(_START.search(head))

    def read(self, file: BinaryIO) -> Drawn:
        from labelcheck.shapes.json_object import JsonObject, parse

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
        lacks = [f"it has no `{key}`" for key in ("imagePath", "imageData") if key not in document]
        for why in ["it starts with a byte order mark"] * document.has_mark + lacks:
            drawn.faults.append(Fault(TRAINER_REFUSES, f"{why}, so labelme cannot open it"))
        if (photo := document.get("imageData")) is not None and (why := _damage_in(photo, drawn.size)):
            drawn.faults.append(Fault(TRAINER_REFUSES, f"labelme takes the photo from here, and {why}", "imageData"))
        for number, (start, end) in enumerate(spans.tolist(), 1):
            member, line = f"shape {number}", document.line(start)
            found = _shape(entry := parse(document.data[start:end]), member, line)
            drawn.faults += [Fault(TRAINER_REFUSES, why, member, line) for why in _refusals(entry)]
            if isinstance(found, Shape):
                drawn.shapes.append(found)
            elif isinstance(found, Fault):
                drawn.faults.append(found)
            elif found not in drawn.unread:
                drawn.unread += (found,)
        return drawn

    def mended(self, data: bytes, clipper: Clipper) -> bytes:
        from labelcheck.shapes.json_object import JsonObject, edited

        plan = clipper.plan

        def shape(entry: Any, offset: int) -> Any:
            if (entry.get("shape_type") or "polygon") in ("polygon", "rectangle"):
                for path in clipper.clipped([value for point in entry["points"] for value in point]) or ():
                    return {**entry, "points": list(zip(path[::2], path[1::2], strict=True))}
            return entry

        data = edited(JsonObject(data), {"shapes": shape})
        for key, side in zip((b"imageHeight", b"imageWidth"), plan.size, strict=True) if plan.resize else ():
            data = re.sub(rb'("%b"\s*:\s*)[-+.\deE]+' % key, rb"\g<1>%d" % side, data)
        return data

    def relabelled(self, data: bytes, classes: Mapping[int | str, int | str], image: str) -> bytes:
        from labelcheck.shapes.json_object import parse

        document = parse(data.removeprefix(codecs.BOM_UTF8))
        shapes = [{**entry, "label": classes[as_text(entry["label"])]} for entry in document["shapes"]]
        return json.dumps(document | {"shapes": shapes, "imagePath": image}, indent=2).encode()


def _damage_in(encoded: Any, size: tuple[int, ...]) -> str:
    from labelcheck.measure.file_facts import measure_photo

    try:
        shape = measure_photo(base64.b64decode(encoded)).shape
    except (TypeError, ValueError):
        return "it is not valid base64"
    except Refusal as refusal:
        return "" if refusal.problem.rule == UNSUPPORTED else f"it is damaged: {refusal.problem.message}"
    return f"it is {phrases.size(shape)}, and not {phrases.size(size)}" if size and shape != size else ""


def _refusals(entry: Any) -> Iterator[str]:
    """What labelme 6 asks of a shape. Its older versions, and most converters, ask less."""
    if isinstance(entry, dict):
        if "shape_type" not in entry:
            yield "it has no `shape_type`, which labelme 6 needs"
        for key, kind in _TYPES.items():
            if entry.get(key) is not None and not isinstance(entry[key], kind):
                yield f"`{key}` is {shown(entry[key])}, and labelme 6 refuses that type"


def _shape(entry: Any, member: str, line: int) -> Shape | Fault | str:
    """Text says what was not read."""
    if not isinstance(entry, dict):
        return Fault(MALFORMED, f"{shown(entry)} is not an object", member, line)
    if entry.get("label") in (None, ""):
        return Fault(MALFORMED, "it has no `label`", member, line)
    label, kind, points = as_text(entry["label"]), as_text(entry.get("shape_type") or "polygon"), entry.get("points")
    if kind not in _POLYGONS and kind not in _POINTS:
        return f"the shapes of type {shown(kind)}"
    is_paired = isinstance(points, list) and all(isinstance(point, list) and len(point) == 2 for point in points)
    flat = numbers([value for point in points for value in point]) if points is not None and is_paired else None
    if flat is None:
        return Fault(MALFORMED, f"`points` is {shown(points)}, and not pairs of numbers", member, line)
    if kind in _POLYGONS:
        return Shape("polygon", label, member, line, parts=[flat])
    if not flat or (_POINTS[kind] and len(flat) // 2 not in _POINTS[kind]):
        return Fault(MALFORMED, f"a {kind} cannot have {len(flat) // 2} points", member, line)
    if kind == "rectangle":  # It may be drawn from any corner.
        return Shape("box", label, member, line, (min(flat[::2]), min(flat[1::2]), max(flat[::2]), max(flat[1::2])))
    if kind == "circle":
        return Shape("circle", label, member, line, parts=[flat])
    return Shape("line" if kind.startswith("line") else "point", label, member, line, parts=[flat])
