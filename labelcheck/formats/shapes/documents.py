"""What the formats of shapes share: reading a file within limits, and JSON whose entries keep their places."""

import codecs
import json
import math
import re
from functools import cached_property
from itertools import accumulate
from typing import Any, BinaryIO

import msgspec
import numpy as np
from msgspec import Raw
from numpy.typing import NDArray

from labelcheck.formats.refusals import Refusal, refuse_pointer
from labelcheck.model.facts import UNSUPPORTED

MALFORMED = "malformed-annotation"
MOST_BYTES = 1 << 28
"""For the file of one image."""

Spans = NDArray[np.int64]
"""A row for each entry, with its first byte and the one after its last."""

_BLOCK = 1 << 12
_GAP = re.compile(rb"[\s,]*")
_STRING_OR_WORD = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"|-?Infinity|NaN')
_HALF_CHARACTER = re.compile(rb"\\u[dD][89a-fA-F]")
_decode_fields = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_items = msgspec.json.Decoder(list[Raw]).decode


def read_whole(file: BinaryIO, limit: int = MOST_BYTES) -> bytes:
    if file.seek(0, 2) > limit:
        raise Refusal(UNSUPPORTED, f"an annotation file of this kind is read up to {limit >> 20:,} MiB")
    file.seek(0)
    data = file.read()
    refuse_pointer(data)
    return data


def parse(data: bytes) -> Any:
    """A piece of valid JSON, as Python's own parser takes it."""
    try:
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, ValueError, RecursionError):
        try:
            return json.loads(data.decode(errors="surrogateescape"))
        except (ValueError, RecursionError):
            raise Refusal(MALFORMED, "it is nested too deeply, or holds a number with thousands of digits") from None


def numbers(values: Any) -> list[float] | None:
    """None unless it is a list of nothing but numbers."""
    if not isinstance(values, list) or not {*map(type, values)} <= {int, float}:
        return None
    try:
        return list(map(float, values))
    except OverflowError:
        return [math.inf] * len(values)


def whole_number(value: Any) -> int | None:
    is_whole = type(value) in (int, float) and abs(value) < 1 << 62 and value % 1 == 0
    return int(value) if is_whole else None


def shown(value: Any) -> str:
    """A value of the file, short enough for a message."""
    text = json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
    return text if len(text) <= 40 else text[:37] + "..."


def as_text(value: Any) -> str:
    return str(value).encode(errors="replace").decode()


class JsonObject:
    """A JSON file whose syntax has been checked, and whose values are parsed only on request."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.has_mark = data.startswith(codecs.BOM_UTF8)
        self._strict = b"   " + data[3:] if self.has_mark else data
        try:
            self._fields = self._split()
        except Refusal:
            # Python writes and reads NaN and half characters. Stand-ins of the same length keep every offset.
            if not (b"NaN" in data or b"Infinity" in data or _HALF_CHARACTER.search(data)):
                raise
            self._strict = _HALF_CHARACTER.sub(rb"\\u00", _STRING_OR_WORD.sub(_stand_in, self._strict))
            self._fields = self._split()

    def _split(self) -> dict[str, Raw]:
        try:
            return _decode_fields(self._strict)
        except msgspec.ValidationError:
            raise Refusal(MALFORMED, "it holds no JSON object") from None
        except RecursionError:
            raise Refusal(MALFORMED, "it is nested too deeply: the limit is some hundreds of levels") from None
        except (msgspec.DecodeError, ValueError) as error:
            raise Refusal(MALFORMED, self._syntax_error(str(error))) from None

    def _syntax_error(self, said: str) -> str:
        if not self.data.strip():
            return "the file is empty"
        if self.data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return "it is UTF-16 text; save it as UTF-8"
        if found := re.search(r"malformed: (.*) \(byte (\d+)\)", said):
            return f"not valid JSON at byte {int(found[2]):,}, on line {self.line(int(found[2])):,}: {found[1]}"
        return f"the JSON is cut short at byte {len(self.data):,}" if "truncated" in said else "not valid JSON"

    def __contains__(self, key: str) -> bool:
        return key in self._fields

    def length(self, key: str) -> int:
        """Of the value's text."""
        return len(self._fields.get(key, b""))

    def get(self, key: str) -> Any:
        if key not in self._fields:
            return None
        start = self._start(key)
        return parse(self.data[start : start + self.length(key)])

    def spans(self, key: str) -> Spans | None:
        """Where the items of a list are. None if there is no such list."""
        if key not in self._fields or self._strict[(at := self._start(key))] != ord("["):
            return None
        lengths = list(map(len, _decode_items(self._fields[key])))
        starts, at = [], at + 1
        for length in lengths:
            at = _GAP.match(self._strict, at).end()  # type: ignore[union-attr]
            starts.append(at)
            at += length
        first = np.array(starts, np.int64)
        return np.stack([first, first + np.array(lengths, np.int64)], axis=1)

    def line(self, offset: int) -> int:
        block = min(offset, len(self.data)) // _BLOCK
        return self._lines_before[block] + self.data.count(b"\n", block * _BLOCK, offset) + 1

    @cached_property
    def _lines_before(self) -> list[int]:
        if b"\n" not in self.data:
            return [0] * (len(self.data) // _BLOCK + 1)
        blocks = range(0, len(self.data), _BLOCK)
        return [0, *accumulate(self.data.count(b"\n", start, start + _BLOCK) for start in blocks)]

    def _start(self, key: str) -> int:
        """A `Raw` is a view of the bytes that were decoded, so its address tells where it lies in them."""
        inner, outer = (np.frombuffer(memoryview(each), np.uint8) for each in (self._fields[key], self._strict))
        return int(inner.ctypes.data - outer.ctypes.data)


def _stand_in(match: re.Match[bytes]) -> bytes:
    return match[0] if match[0].startswith(b'"') else b"0".ljust(len(match[0]))
