"""A gzip stream that can seek. It notes the inflater's state as it goes, and goes back to the nearest such mark."""

from bisect import bisect_right
from operator import attrgetter
from typing import Any, NamedTuple

from labelcheck.errors import Damaged
from labelcheck.files.deflate import zlib
from labelcheck.files.paths import is_url
from labelcheck.files.ranges import read_range

SIGNATURE = b"\x1f\x8b"
_PIECE, _MOST_AT_ONCE = 1 << 16, 1 << 20
_MOST_MARKS = 512
"""Each takes about 40 kB. Past this, every second one goes, so memory does not grow with the file."""


class _Mark(NamedTuple):
    plain: int
    packed: int
    inflater: Any


class Inflated:
    def __init__(self, location: str, size: int) -> None:
        self._location, self._size = location, size
        self._marks, self._spacing = [_Mark(0, 0, _new_inflater())], 1 << 18
        self._next = self._marks[0]
        """Where the block after this one begins."""
        self._block, self._at = b"", 0
        self._input, self._input_start = memoryview(b""), 0

    def tell(self) -> int:
        return self._at

    def seek(self, offset: int) -> int:
        self._at = offset
        return offset

    def read(self, size: int) -> bytes:
        nearest = self._marks[bisect_right(self._marks, self._at, key=attrgetter("plain")) - 1]
        if nearest.plain > self._next.plain or self._at < self._next.plain - len(self._block):
            self._next, self._block = nearest, b""
        pieces, end = [], self._at + size
        while self._at < end and (self._at < self._next.plain or self._advance()):
            if (left := self._next.plain - self._at) > 0:
                pieces.append(self._block[len(self._block) - left :][: end - self._at])
                self._at += len(pieces[-1])
        return b"".join(pieces)

    def _advance(self) -> bool:
        """Inflates the next block. False at the end."""
        plain, packed, inflater = self._next
        piece = self._piece(packed)
        if inflater.eof:
            if piece[:2] != SIGNATURE:  # Several streams may follow each other.
                return False
            inflater = _new_inflater()
        block, used, inflater = _inflate(inflater, piece)
        if not (block or used or inflater.eof):
            raise Damaged("its compressed bytes end early, so it is cut short")
        self._block, self._next = block, _Mark(plain + len(block), packed + used, inflater)
        if self._next.plain >= self._marks[-1].plain + self._spacing:
            self._marks.append(self._next)
            if len(self._marks) > _MOST_MARKS:
                self._marks, self._spacing = self._marks[::2], 2 * self._spacing
        return True

    def _piece(self, start: int) -> memoryview:
        if not self._input_start <= start <= min(start + _PIECE, self._size) <= self._input_start + len(self._input):
            end = min(self._size, start + (1 << 23 if is_url(self._location) else 1 << 19))
            self._input, self._input_start = memoryview(read_range(self._location, start, end)), start
        return self._input[start - self._input_start :][:_PIECE]


def _new_inflater() -> Any:
    return zlib.decompressobj(16 + zlib.MAX_WBITS)


def _inflate(before: Any, piece: memoryview) -> tuple[bytes, int, Any]:
    """The bytes, how many of `piece` they took, and the inflater after them. `before` stays as it is.

    Damage would take the sound bytes before it along, so the piece shrinks until only the damage is left.
    """
    while True:
        try:
            inflater = before.copy()
            block = inflater.decompress(piece, _MOST_AT_ONCE)
        except zlib.error:
            if len(piece) <= 1:
                raise Damaged("its compressed bytes are damaged, or do not match their CRC") from None
            piece = piece[: len(piece) // 2]
        else:
            return block, len(piece) - len(inflater.unused_data if inflater.eof else inflater.unconsumed_tail), inflater
