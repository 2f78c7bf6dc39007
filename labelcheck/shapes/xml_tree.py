"""XML whose elements keep their places, so that they can be named, read alone, and left out."""

import re
from typing import NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from labelcheck.formats.refusals import Refusal
from labelcheck.shapes.values import MALFORMED

_EMPTY_ELEMENT = re.compile(rb"""<[^<>"']*(?:(?:"[^"]*"|'[^']*')[^<>"']*)*/>""")


class Place(NamedTuple):
    line: int
    start: int
    end: int


def parse_xml(data: bytes) -> tuple[Element, dict[Element, Place]]:
    """An entity could name another file, or grow without end. So it is refused."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    places: dict[Element, Place] = {}

    def start(tag: str, attributes: dict[str, str]) -> None:
        places[builder.start(tag, attributes)] = Place(parser.CurrentLineNumber, parser.CurrentByteIndex, 0)

    def end(tag: str) -> None:
        line, first, _ = places[element := builder.end(tag)]
        empty = _EMPTY_ELEMENT.match(data, first)
        places[element] = Place(line, first, empty.end() if empty else data.find(b">", parser.CurrentByteIndex) + 1)

    def refuse(*_: object) -> None:
        raise Refusal(MALFORMED, f"line {parser.CurrentLineNumber} declares an XML entity, and those are not read")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise Refusal(MALFORMED, f"not valid XML: {error}" if data else "the file is empty") from None
    return builder.close(), places
