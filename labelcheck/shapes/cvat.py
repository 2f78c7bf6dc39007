"""CVAT's XML for images: one file, with an `<image>` for each sample."""

import math
import os
import re
import struct
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO
from xml.etree.ElementTree import Element

from msgspec import structs

from labelcheck.formats.refusals import Refusal
from labelcheck.model.facts import UNSUPPORTED, Annotations, Entry, Facts
from labelcheck.model.shapes import Drawn, Fault, Shape
from labelcheck.shapes.many import FileOfMany
from labelcheck.shapes.measure import summarise
from labelcheck.shapes.mending import Changes, Clipper, Mended
from labelcheck.shapes.values import MALFORMED, read_whole, shown
from labelcheck.shapes.xml_tree import Place, parse_xml

_START = re.compile(rb"<annotations[\s>].*?<(?:version|meta|image|track)[\s>]", re.DOTALL)
_SPAN = struct.Struct("<qq")
_CORNERS = ("xtl", "ytl", "xbr", "ybr")
_UNREAD = ("cuboid", "skeleton")
_ELLIPSE_POINTS = 48


class Cvat(FileOfMany):
    name, extension = "CVAT", "xml"
    usual_name = re.compile(r"(?:^|/)annotations\.xml$", re.IGNORECASE)
    image_reader = "opencv"  # Its sizes are those after the EXIF rotation.
    can_resize = False

    def fits(self, head: bytes) -> bool:
        return bool(_START.search(head))

    def measure(self, file: BinaryIO) -> Facts:
        root, places = parse_xml(read_whole(file))
        if root.tag != "annotations":
            raise Refusal(UNSUPPORTED, "it is no CVAT file", cause="other-content")
        if root.find("track") is not None and root.find("image") is None:
            raise Refusal(UNSUPPORTED, "CVAT's tracks for video are not read")
        names = tuple(dict.fromkeys(label.findtext("name", "") for label in root.iterfind("meta/*/labels/label")))
        entries, firsts = [], dict[object, str]()
        for member, image in _images(root, places):
            drawn, place = _drawn(image, member, places, names), places[image]
            if (first := firsts.setdefault((image.get("subset"), image.get("name")), member)) != member:
                message = f"{first} has the same name, so one of the two is drawn on another photo"
                drawn.faults.append(Fault("duplicate-id", message, member, place.line, "warning"))
            # The file declares its own classes, so no class list beside it has a say.
            facts = structs.replace(
                summarise(drawn), uses=(), categories=tuple(shape.label for shape in drawn.shapes), line=place.line
            )
            spans = _SPAN.pack(place.start, place.end) if len(image) else b""
            entries.append(Entry(member, (os.fsencode(image.get("name", "")),), facts, spans, image.get("subset", "")))
        unread = ("the tracks",) if root.find("track") is not None else ()
        return Facts(annotations=Annotations(None, tuple(entries), names, tuple(range(len(names))), unread=unread))

    def shapes_of(self, file: BinaryIO, spans: bytes, size: tuple[int, ...]) -> Iterable[Shape]:
        if not spans:
            return []
        start, end = _SPAN.unpack(spans)
        file.seek(start)
        image, places = parse_xml(file.read(end - start))
        return _drawn(image, _member(image), places, (), size).shapes

    def rewrite(self, data: bytes, changes: Changes) -> Mended:
        root, places = parse_xml(data)
        edits, dropped, kept, clipped = [], [], 0, 0
        for member, image in _images(root, places):
            if member in changes.dropped:
                edits.append((places[image], b""))
                dropped.append((member, os.fsencode(image.get("name", ""))))
                continue
            kept += 1
            if plan := changes.plans.get(member):
                clipper = Clipper(plan)
                edits += [(at := places[each], _clipped(each, data[at.start : at.end], clipper)) for each in image]
                clipped += clipper.count
        ends = [0, *(place.end for place, _ in edits)]
        pieces = [data[start : place.start] + new for start, (place, new) in zip(ends, edits, strict=False)]
        return Mended(None, b"".join([*pieces, data[ends[-1] :]]), kept, tuple(dropped), clipped)


def _member(image: Element) -> str:
    return f"image {image.get('id', image.get('name'))}"


def _images(root: Element, places: dict[Element, Place]) -> Iterator[tuple[str, Element]]:
    """The ids start anew in each task of a project."""
    repeats = Counter(map(_member, images := root.findall("image")))
    for image in images:
        member = _member(image)
        yield member if repeats[member] == 1 else f"{member} at byte {places[image].start}", image


def _drawn(
    image: Element, member: str, places: dict[Element, Place], names: Sequence[str], size: tuple[int, ...] = ()
) -> Drawn:
    """With the photo's `size`, masks get their runs."""
    drawn, line = Drawn([], []), places[image].line
    try:
        drawn.size = int(image.attrib["height"]), int(image.attrib["width"])
    except (KeyError, ValueError):
        drawn.faults.append(Fault(MALFORMED, "it needs whole numbers as width and height", member, line))
    if not image.get("name"):
        drawn.faults.append(Fault(MALFORMED, "it has no name", member, line))
    for number, element in enumerate(image, 1):
        own, line, label = f"{element.tag} {number} of {_member(image)}", places[element].line, element.get("label")
        if names and label and label not in names:
            drawn.faults.append(Fault("class-out-of-range", f"<labels> has no {shown(label)}", own, line))
        try:
            if shape := _shape(element, Shape("box", element.attrib["label"], own, line), size):
                drawn.shapes.append(shape)
        except KeyError as error:
            drawn.faults.append(Fault(MALFORMED, f"it has no {error.args[0]}", own, line))
        except (ValueError, OverflowError):
            drawn.faults.append(Fault(MALFORMED, "it has text where a number belongs", own, line))
        except Refusal as refusal:
            drawn.faults.append(Fault(refusal.problem.rule, refusal.problem.message, own, line))
    drawn.unread = tuple(f"the shapes in <{tag}>" for tag in _UNREAD if image.find(tag) is not None)
    return drawn


def _shape(element: Element, shape: Shape, size: tuple[int, ...]) -> Shape | None:
    """Gives `shape` its geometry. None for a tag, and for what is not read."""
    turn = math.radians(float(element.get("rotation", 0)))
    match element.tag:
        case "box":
            left, top, right, bottom = _numbers(element, *_CORNERS)
            if not turn or right <= left or bottom <= top:
                return structs.replace(shape, box=(left, top, right, bottom))
            x, y = (right - left) / 2, (bottom - top) / 2
            outline = _turned([(-x, -y), (x, -y), (x, y), (-x, y)], left + x, top + y, turn)
            return structs.replace(shape, kind="polygon", parts=[outline])
        case "ellipse":
            x, y, across, down = _numbers(element, "cx", "cy", "rx", "ry")
            if min(across, down) <= 0:
                raise Refusal("invalid-box", f"the ellipse is {2 * across:g} wide and {2 * down:g} high")
            angles = (step * math.tau / _ELLIPSE_POINTS for step in range(_ELLIPSE_POINTS))
            outline = _turned([(across * math.cos(each), down * math.sin(each)) for each in angles], x, y, turn)
            return structs.replace(shape, kind="polygon", parts=[outline])
        case "polygon" | "polyline" | "points":
            kind = {"polygon": "polygon", "polyline": "line", "points": "point"}[element.tag]
            return structs.replace(shape, kind=kind, parts=[_points(element)])
        case "mask":
            return _mask(element, shape, size)
    return None


def _numbers(element: Element, *names: str) -> list[float]:
    return [float(element.attrib[name]) for name in names]


def _points(element: Element) -> list[float]:
    points = [point.split(",") for point in element.attrib["points"].strip("; ").split(";")]
    if odd := next((point for point in points if len(point) != 2), None):
        raise Refusal("invalid-polygon", f"the point {shown(','.join(odd))} is not two numbers")
    return [float(value) for point in points for value in point]


def _turned(offsets: Iterable[tuple[float, float]], x: float, y: float, turn: float) -> list[float]:
    """Clockwise about the centre. The file stores a shape as it was before that."""
    cos, sin = math.cos(turn), math.sin(turn)
    return [value for right, down in offsets for value in (x + right * cos - down * sin, y + right * sin + down * cos)]


def _mask(element: Element, shape: Shape, size: tuple[int, ...]) -> Shape:
    """Its runs go across its own box, and start with background."""
    left, top, width, height = map(int, _numbers(element, "left", "top", "width", "height"))
    runs = list(map(int, element.attrib["rle"].split(",")))
    if min(runs) < 0 or sum(runs) != width * height:
        raise Refusal("invalid-rle", f"its runs cover {sum(runs):,} pixels, and its box has {width * height:,}")
    shape = structs.replace(shape, kind="rle", box=(left, top, left + width, top + height))
    if not size or min(left, top) < 0 or min(width, height) <= 0 or top + height > size[0] or left + width > size[1]:
        return structs.replace(shape, runs=() if size else runs)
    from labelcheck.shapes.raster import runs_in_image

    return structs.replace(shape, runs=runs_in_image(runs, (left, top, width, height), size))


def _clipped(element: Element, text: bytes, clipper: Clipper) -> bytes:
    values = {}
    if element.tag == "polygon" and (inside := clipper.clipped(_points(element))):
        values["points"] = ";".join(f"{x:.2f},{y:.2f}" for x, y in zip(inside[0][::2], inside[0][1::2], strict=True))
    elif element.tag == "box" and not float(element.get("rotation", 0)):
        for corners in clipper.clipped(_numbers(element, *_CORNERS)) or ():
            values = {name: f"{value:.2f}" for name, value in zip(_CORNERS, corners, strict=True)}
    for name, value in values.items():
        text = re.sub(rb"""(\s%b\s*=\s*["'])[^"']*""" % name.encode(), rb"\g<1>%b" % value.encode(), text, count=1)
    return text
