"""Pascal VOC XML: a file for each image, with a box for each object."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import BinaryIO
from xml.etree.ElementTree import Element, tostring

from labelcheck.files.paths import name_of
from labelcheck.find.draft import Draft
from labelcheck.find.split_files import declared_lists
from labelcheck.find.splits.resolving import Resolver, SplitFile
from labelcheck.formats.refusals import Refusal
from labelcheck.formats.table import stem_of
from labelcheck.model.samples import Missing
from labelcheck.model.shapes import TRAINER_REFUSES, Drawn, Fault, Shape
from labelcheck.shapes.mending import Clipper
from labelcheck.shapes.per_image import FilePerImage
from labelcheck.shapes.protocol import Search
from labelcheck.shapes.values import MALFORMED, read_whole, shown, whole_number
from labelcheck.shapes.xml_tree import Place, parse_xml

_SIDES = ("xmin", "ymin", "xmax", "ymax")
_OTHER_SHAPES = ("robndbox", "polygon", "point", "segm")


_WHOLE = re.compile(r"\s*[-+]?\d+\s*")
_SIDE = re.compile(rb"(<([xy])(?:min|max)>\s*)([^<\s]+)")
_START = re.compile(rb"<annotation[\s>].*?<(?:(?:ro)?bndbox|size)>", re.DOTALL)
_LIST = re.compile(r"(?:^|/)imagesets/main/(?:train|val|trainval|test)\.txt$", re.IGNORECASE)


class Voc(FilePerImage):
    name, extension = "VOC", "xml"

    def fits(self, head: bytes) -> bool:
        return bool(_START.search(head))

    def lists(self, search: Search, draft: Draft, resolver: Resolver) -> list[SplitFile]:
        if own := dict.fromkeys(filter(_LIST.search, search.files)):
            for sample in (each for each in draft.dataset.samples if each.is_pair and not each.missing):
                if (stem := stem_of(sample.images[0].path)) not in map(stem_of, sample.label_files):
                    why = f"called {stem}.xml, which a loader of the lists opens: it is {sample.labels[0].path}"
                    sample.missing = (Missing("label", why),)
            return declared_lists(own.items(), search.target.store, resolver, draft.ledger)
        return super().lists(search, draft, resolver)

    def read(self, file: BinaryIO) -> Drawn:
        root, places = parse_xml(read_whole(file))
        if root.tag != "annotation" and root.find(".//bndbox") is None and root.find("size") is None:
            raise Refusal(MALFORMED, f"it holds <{root.tag}>, and no <annotation>")
        drawn = Drawn([], [], image=(root.findtext("filename") or "").strip())
        if (size := root.find("size")) is not None:
            height, width = (whole_number(_number(size, tag)) for tag in ("height", "width"))
            if height is None or width is None:
                message = "it needs whole numbers in <width> and <height>"
                drawn.faults.append(Fault(MALFORMED, message, "size", places[size].line))
            else:
                drawn.size = height, width
        unread = set()
        for number, entry in enumerate(root.iter("object"), 1):
            others = [tag for tag in _OTHER_SHAPES if entry.find(tag) is not None]
            unread.update(others)
            if not others or entry.find("bndbox") is not None:
                found = _shape(entry, f"object {number}", places[entry].line)
                if isinstance(found, Shape):
                    drawn.shapes.append(found)
                else:
                    drawn.faults.append(found)
        drawn.quirks = tuple(sorted(set(_quirks(root))))
        drawn.faults += _refusals(root, places)
        drawn.unread = tuple(f"the shapes in <{tag}>" for tag in sorted(unread))
        return drawn

    def mended(self, data: bytes, clipper: Clipper) -> bytes:
        plan, clipper.least = clipper.plan, 1

        def size(match: re.Match[bytes]) -> bytes:
            text = match[0]
            for tag, side in zip((b"height", b"width"), plan.size, strict=True):
                text = re.sub(rb"(<%b>\s*)[^<\s]+" % tag, rb"\g<1>%d" % side, text, count=1)
            return text

        def box(match: re.Match[bytes]) -> bytes:
            sides = list(_SIDE.finditer(match[0]))
            xs, ys = ([side for side in sides if side[2] == axis] for axis in (b"x", b"y"))
            try:
                ordered = [side for pair in zip(xs, ys, strict=True) for side in pair]
                values = [float(side[3]) for side in ordered]
            except ValueError:  # The box of a part, which no check reads.
                return match[0]
            moved = (clipper.clipped(values) or [values])[0]
            new = {side.start(): b"%d" % b for side, a, b in zip(ordered, values, moved, strict=True) if a != b}
            return _SIDE.sub(lambda side: side[1] + new.get(side.start(), side[3]), match[0])

        data = re.sub(rb"(?s)<size>.*?</size>", size, data, count=1) if plan.resize else data
        return re.sub(rb"(?s)<bndbox>.*?</bndbox>", box, data)

    def relabelled(self, data: bytes, classes: Mapping[int | str, int | str], image: str) -> bytes:
        root, _ = parse_xml(data)
        for name in root.iterfind(".//object/name"):
            name.text = str(classes[(name.text or "").strip()])
        for element in root.iterfind("filename"):
            element.text = name_of(image)
        return tostring(root, encoding="unicode").encode() + b"\n"


def _quirks(root: Element) -> Iterator[str]:
    yield from (f"no <{tag}>" for tag in ("filename", "size") if root.find(tag) is None)
    for entry in root.findall("object"):
        yield from (
            f"an object without <{tag}>" for tag in ("difficult", "truncated", "pose") if entry.find(tag) is None
        )
        if not all(_WHOLE.fullmatch(entry.findtext(f"bndbox/{tag}") or "0") for tag in _SIDES):
            yield "a box with decimals, which int() refuses"


def _refusals(root: Element, places: Mapping[Element, Place]) -> Iterator[Fault]:
    """What MMDetection's parser raises on, or drops. Most others are written alike."""
    for element in (*root.findall("size/width"), *root.findall("size/height"), *root.findall("object/difficult")):
        if not _WHOLE.fullmatch(text := element.text or "") and (element.tag == "difficult" or "." in text):
            message = f"it is {shown(text)}, and MMDetection needs a whole number"
            yield Fault(TRAINER_REFUSES, message, f"<{element.tag}>", places[element].line)
    for element in root.findall("object/name"):
        if (text := element.text or "").strip() not in ("", text):
            message = f"it is {shown(text)}, with spaces around it, so MMDetection drops the object"
            yield Fault(TRAINER_REFUSES, message, "<name>", places[element].line)


def _shape(entry: Element, member: str, line: int) -> Shape | Fault:
    name, box = (entry.findtext("name") or "").strip(), entry.find("bndbox")
    if not name or box is None:
        return Fault(MALFORMED, f"it has no <{'bndbox' if name else 'name'}>", member, line)
    sides = []
    for tag in _SIDES:
        if (side := _number(box, tag)) is None:
            text = box.findtext(tag)
            message = f"it has no <{tag}>" if text is None else f"<{tag}> is {shown(text)}, and not a number"
            return Fault(MALFORMED, message, member, line)
        sides.append(side)
    return Shape("box", name, member, line, (sides[0], sides[1], sides[2], sides[3]))


def _number(parent: Element, tag: str) -> float | None:
    with suppress(ValueError):
        return float(parent.findtext(tag) or "")
    return None
