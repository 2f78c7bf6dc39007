"""JSON whose entries keep their places, so that they can be named, read alone, and changed alone."""

import codecs
import json
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import accumulate
from typing import Any

import msgspec
import numpy as np
from msgspec import Raw
from numpy.typing import NDArray

from labelcheck.formats.refusals import Refusal
from labelcheck.shapes.values import MALFORMED, shown

Spans = NDArray[np.int64]
"""A row for each entry, with its first byte and the one after its last."""

_BLOCK = 1 << 12
_KEY = re.compile(rb'[\s,]*("[^"\\]*(?:\\.[^"\\]*)*")\s*:\s*')
_VALUE_ENDS = re.compile(rb"\s*[,}]")
_GAP = re.compile(rb"[\s,]*")
_STRING_OR_WORD = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"|-?Infinity|NaN')
_HALF_CHARACTER = re.compile(rb"\\u[dD][89a-fA-F]")
_decode_fields = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_items = msgspec.json.Decoder(list[Raw]).decode


def parse(data: bytes) -> Any:
    """A piece of valid JSON, as Python's own parser takes it."""
    try:
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, ValueError, RecursionError):
        try:
            return json.loads(data.decode(errors="surrogateescape"))
        except (ValueError, RecursionError):
            raise Refusal(MALFORMED, "it is nested too deeply, or holds a number with thousands of digits") from None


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
        except (msgspec.DecodeError, ValueError):
            raise Refusal(MALFORMED, self._syntax_error()) from None

    def _syntax_error(self) -> str:
        if not self.data.strip():
            return "the file is empty"
        if self.data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return "it is UTF-16 text; save it as UTF-8"
        try:
            json.loads(self._strict.decode("latin-1"), object_pairs_hook=lambda _: None)  # It keeps nothing.
        except json.JSONDecodeError as error:
            if self._strict[-64:].rstrip().endswith(b"}") and error.pos < len(self._strict.rstrip()):
                return f"not valid JSON at byte {error.pos:,}, on line {self.line(error.pos):,}: {error.msg}"
            return f"the JSON is cut short at byte {len(self.data):,}"
        except (ValueError, RecursionError):
            pass
        return "not valid JSON"

    def __contains__(self, key: str) -> bool:
        return key in self._fields

    def length(self, key: str) -> int:
        """Of the value's text."""
        return len(self._fields.get(key, b""))

    def get(self, key: str) -> Any:
        if key not in self._fields:
            return None
        start = self._starts[key]
        return parse(self.data[start : start + self.length(key)])

    def spans(self, key: str) -> Spans | None:
        """Where the items of a list are. None if there is no such list."""
        if key not in self._fields or self._strict[(at := self._starts[key])] != ord("["):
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

    @cached_property
    def _starts(self) -> dict[str, int]:
        """Where each value begins. The lengths are known, so only the keys between them are read."""
        starts, at = {}, self._strict.index(b"{") + 1
        while found := _KEY.match(self._strict, at):
            key, at = json.loads(found[1].decode(errors="replace")), found.end()
            value = memoryview(self._fields.get(key, b""))
            if not (value and self._strict.startswith(value, at) and _VALUE_ENDS.match(self._strict, at + len(value))):
                raise Refusal(MALFORMED, f"the key {shown(key)} is given twice, and readers keep only the last")
            starts[key], at = at, at + len(value)
        return starts


def _stand_in(match: re.Match[bytes]) -> bytes:
    return match[0] if match[0].startswith(b'"') else b"0".ljust(len(match[0]))


Edit = Callable[[Any, int], Any]
"""Gets an entry and its offset. Returns that very entry, a new one in its place, or `DROP`."""


DROP = object()


def edited(document: JsonObject, edits: Mapping[str, Edit]) -> bytes:
    """The lists under these keys are edited in the order given."""
    data, changes = document.data, []
    for key, edit in edits.items():
        spans = document.spans(key)
        if spans is None or not len(spans):
            continue
        parts: list[bytes] = []
        first = previous = int(spans[0, 0])
        for start, end in spans.tolist():
            entry = parse(data[start:end])
            if (new := edit(entry, start)) is not DROP:
                gap = data[previous:start] if parts else b""
                parts.append(gap + (data[start:end] if new is entry else json.dumps(new).encode()))
            previous = end
        changes.append((first, previous, parts))
    pieces, at = [], 0
    for start, end, parts in sorted(changes):
        pieces += [data[at:start], *parts]
        at = end
    return b"".join([*pieces, data[at:]])
