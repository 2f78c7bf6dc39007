"""Pascal VOC XML: a file for each image, with a box for each object."""

from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from labelcheck.formats.refusals import Refusal
from labelcheck.formats.shapes.documents import MALFORMED, read_whole, shown, whole_number
from labelcheck.model.shapes import Drawn, Shape, ShapeFault

_SIDES = ("xmin", "ymin", "xmax", "ymax")
_OTHER_SHAPES = ("robndbox", "polygon", "point", "segm")


def shapes_of(file: BinaryIO, spans: bytes, size: tuple[int, ...]) -> Iterator[Shape]:
    return iter(read(file).shapes)


def read(file: BinaryIO) -> Drawn:
    root, lines = _parse(read_whole(file))
    drawn = Drawn([], [], image=(root.findtext("filename") or "").strip())
    if (size := root.find("size")) is not None:
        height, width = (whole_number(_number(size, tag)) for tag in ("height", "width"))
        if height is None or width is None:
            message = "it needs whole numbers in <width> and <height>"
            drawn.faults.append(ShapeFault(MALFORMED, message, "size", lines[size]))
        else:
            drawn.size = height, width
    unread = set()
    for number, entry in enumerate(root.iter("object"), 1):
        others = [tag for tag in _OTHER_SHAPES if entry.find(tag) is not None]
        unread.update(others)
        if not others or entry.find("bndbox") is not None:
            found = _shape(entry, f"object {number}", lines[entry])
            if isinstance(found, Shape):
                drawn.shapes.append(found)
            else:
                drawn.faults.append(found)
    drawn.unread = tuple(f"the shapes in <{tag}>" for tag in sorted(unread))
    return drawn


def _shape(entry: Element, member: str, line: int) -> Shape | ShapeFault:
    name, box = (entry.findtext("name") or "").strip(), entry.find("bndbox")
    if not name or box is None:
        return ShapeFault(MALFORMED, f"it has no <{'bndbox' if name else 'name'}>", member, line)
    sides = []
    for tag in _SIDES:
        if (side := _number(box, tag)) is None:
            text = box.findtext(tag)
            message = f"it has no <{tag}>" if text is None else f"<{tag}> is {shown(text)}, and not a number"
            return ShapeFault(MALFORMED, message, member, line)
        sides.append(side)
    return Shape("box", name, member, line, (sides[0], sides[1], sides[2], sides[3]))


def _number(parent: Element, tag: str) -> float | None:
    with suppress(ValueError):
        return float(parent.findtext(tag) or "")
    return None


def _parse(data: bytes) -> tuple[Element, dict[Element, int]]:
    """The tree, and the line of each element. An entity could name another file, or grow without end."""
    builder, parser, lines = TreeBuilder(), expat.ParserCreate(), {}

    def start(tag: str, attributes: dict[str, str]) -> None:
        lines[builder.start(tag, attributes)] = parser.CurrentLineNumber

    def refuse(*_: object) -> None:
        raise Refusal(MALFORMED, f"line {parser.CurrentLineNumber} declares an XML entity, and those are not read")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise Refusal(MALFORMED, f"not valid XML: {error}" if data else "the file is empty") from None
    return builder.close(), lines
