"""PNG without unfiltering: a shortcut that can only say "intact", and the cause where a file is damaged.

Unfiltering cannot fail, so checksums, the inflated length and each row's filter byte decide. That holds only for
files as plain as `parse_plain` demands. All others go to the real decoders.
"""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from labelcheck.files.deflate import decompressor, zlib
from labelcheck.formats.refusals import Budget
from labelcheck.model.facts import Facts

START, END = b"\x89PNG\r\n\x1a\n", b"\0\0\0\0IEND\xaeB`\x82"
GRAY, RGB, PALETTE = 0, 2, 3
_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
_DEPTHS = {0: (1, 2, 4, 8, 16), 2: (8, 16), 3: (1, 2, 4, 8), 4: (8, 16), 6: (8, 16)}
_MODES = {0: "L", 2: "RGB", 3: "P", 4: "LA", 6: "RGBA", (0, 1): "1", (0, 16): "I;16", (4, 16): "RGBA"}
_FIXED_LENGTHS = {b"gAMA": 4, b"cHRM": 32, b"sRGB": 1, b"pHYs": 9, b"tIME": 7}
_ADAM7 = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2))
_KEYWORD = rb"(?!exif|Raw profile)[!-~][ -~]{0,78}\0"
_METADATA_BYTES = 1 << 19
_LIBPNG_MAX_SIDE = 1_000_000
_PIECE = 1 << 19
_FEED = 1 << 17
_FILTERS = bytes(range(5))
_unpack_chunk_head = struct.Struct(">I4s").unpack_from


class Damage(Exception):
    """The argument is the cause, in libpng's words where it has some."""


class Header(NamedTuple):
    width: int
    height: int
    depth: int
    color: int
    interlaced: bool

    def stride(self, width: int) -> int:
        """The bytes in a row, with its filter byte."""
        return 1 + (width * self.depth * _CHANNELS[self.color] + 7) // 8

    def facts(self) -> Facts:
        mode = _MODES.get((self.color, self.depth), _MODES[self.color])
        return Facts(format="PNG", mode=mode, depth=self.depth, shape=(self.height, self.width))


class Plain(NamedTuple):
    header: Header
    stream: list[memoryview]
    """The bodies of the IDAT chunks."""
    palette: bytes
    has_transparency: bool


def parse_header(data: bytes) -> Header | None:
    if len(data) < 33 or data[8:16] != b"\0\0\0\rIHDR" or zlib.crc32(data[12:29]) != int.from_bytes(data[29:33], "big"):
        return None
    width, height, depth, color, compression, filtering, interlace = struct.unpack_from(">IIBBBBB", data, 16)
    is_valid = width and height and depth in _DEPTHS.get(color, ()) and not (compression or filtering) and interlace < 2
    return Header(width, height, depth, color, bool(interlace)) if is_valid else None


def chunk(kind: bytes, *parts: bytes | memoryview) -> bytes:
    body = b"".join([kind, *parts])
    return b"%b%b%b" % ((len(body) - 4).to_bytes(4, "big"), body, zlib.crc32(body).to_bytes(4, "big"))


def chunks(data: bytes) -> Iterator[tuple[bytes, memoryview, bool]]:
    """Each chunk up to IEND: its type, its body, and whether its CRC is right."""
    view, start, kind = memoryview(data), 8, b""
    while kind != b"IEND":
        if start + 12 > len(data):
            raise Damage("image file is truncated: it has no IEND chunk")
        length, kind = _unpack_chunk_head(data, start)
        end = start + 8 + length
        if not kind.isalpha():
            raise Damage(f"broken PNG file: no valid chunk at byte {start:,}")
        if end + 4 > len(data):
            raise Damage(f"image file is truncated: it ends inside a chunk ({kind.decode()})")
        yield (
            kind,
            view[start + 8 : end],
            zlib.crc32(view[start + 4 : end]) == int.from_bytes(view[end : end + 4], "big"),
        )
        start = end + 4


def parse_plain(data: bytes, header: Header) -> Plain | None:
    """The parts of a file that has the standard chunk order, right CRCs, and only chunks that are known to be safe."""
    if header.interlaced or max(header.width, header.height) > _LIBPNG_MAX_SIDE:
        return None
    stream: list[memoryview] = []
    seen: dict[bytes, bytes] = {}
    metadata, previous = 0, b""
    try:
        for kind, body, crc_is_right in chunks(data):
            if not crc_is_right:
                return None
            if kind == b"IDAT":
                if (stream and previous != kind) or not body:
                    return None
                stream.append(body)
            else:
                metadata += len(body) + 12
                if metadata > _METADATA_BYTES or not _is_safe(kind, bytes(body), header, seen, after_data=bool(stream)):
                    return None
                seen[kind] = bytes(body)
            previous = kind
    except Damage:
        return None
    if not stream or stream[0][0] != 0x78 or (header.color == PALETTE) != (b"PLTE" in seen):
        return None
    return Plain(header, stream, seen.get(b"PLTE", b""), b"tRNS" in seen)


def head_end(data: bytes) -> int:
    """Where the pixels begin. If that is past the end of `data`, it is as far as can be told. 0 if it is no PNG."""
    start = len(START)
    while start + 8 <= len(data) and (head := _unpack_chunk_head(data, start))[1] != b"IDAT":
        start += head[0] + 12
    return start + 8 if data.startswith(START) else 0


def head_facts(data: bytes, budget: Budget) -> Facts | None:
    """None unless the file is plain up to its pixels, and has no EXIF behind them."""
    end = head_end(data)
    stand_in = data[: end - 8] + chunk(b"IDAT", b"\x78") + END
    if not ((header := parse_header(data)) and parse_plain(stand_in, header)) or b"eXIf" in data[end:]:
        return None
    budget.admit((header.height, header.width), streamed=True)
    return header.facts()


def _is_safe(kind: bytes, body: bytes, header: Header, seen: dict[bytes, bytes], *, after_data: bool) -> bool:
    if kind == b"tEXt":
        return bool(re.match(_KEYWORD, body))
    if kind == b"iTXt":
        return bool(re.match(_KEYWORD + rb"\0\0\0\0", body))
    if kind == b"IEND":
        return not body
    if kind in seen or (after_data and kind != b"tIME"):
        return False
    colors = len(seen.get(b"PLTE", b"")) // 3
    if kind == b"PLTE":
        return len(body) % 3 == 0 and 0 < len(body) // 3 <= 1 << header.depth
    if kind == b"tRNS":
        return 0 < len(body) <= colors
    if kind == b"bKGD":
        return len(body) == {0: 2, 2: 6, 3: 1, 4: 2, 6: 6}[header.color] and (header.color != PALETTE or colors > 0)
    if kind == b"sBIT":
        return len(body) == (3 if header.color == PALETTE else _CHANNELS[header.color])
    if kind == b"iCCP" and (name := re.match(_KEYWORD + rb"\0", body)):
        inflater = zlib.decompressobj()
        try:
            inflater.decompress(body[name.end() :], _METADATA_BYTES)
        except zlib.error:
            return False
        return bool(inflater.eof)
    return kind == b"IHDR" or len(body) == _FIXED_LENGTHS.get(kind)


class Inflater:
    """Reads a zlib stream in bounded pieces, by the rules of zlib, which Pillow and OpenCV go by.

    Faster inflaters accept streams that zlib refuses, with a right checksum and in any block: isal takes incomplete
    code tables, and libdeflate oversized tables and unassigned codes. Neither tells where its blocks start, so the
    tables cannot be checked beside them.
    """

    def __init__(self, stream: bytes) -> None:
        self._pending = stream
        self._engine = decompressor()

    def read(self, size: int) -> bytes:
        if self._engine.eof:
            return b""
        pending, self._pending = self._pending, b""
        try:
            return bytes(self._engine.decompress(pending, size))
        except zlib.error as error:
            raise Damage(f"IDAT: {str(error).rpartition(': ')[2]} (broken data stream)") from None

    def rows(self, count: int, stride: int, top: int) -> bytes:
        """The next rows, with their filter bytes checked."""
        rows = self.read(count * stride)
        filters = rows[::stride]
        if illegal := filters.translate(None, _FILTERS):
            raise Damage(f"bad adaptive filter value ({illegal[0]}) in row {top + filters.index(illegal[0])}")
        if len(rows) < count * stride:
            raise Damage(f"Not enough image data: it ends in row {top + len(rows) // stride}")
        return rows

    def pieces(self, more: bytes) -> Iterator[bytes]:
        """All that the stream gives with these further bytes."""
        self._pending = more
        while piece := self.read(_PIECE):
            yield piece

    def ends_here(self) -> bool:
        return not self.read(1) and self._engine.eof and not (self._engine.unused_data or self._pending)


def _check_rows(header: Header, inflater: Inflater) -> None:
    for left, top, across, down in _ADAM7 if header.interlaced else ((0, 0, 1, 1),):
        width, height = len(range(left, header.width, across)), len(range(top, header.height, down))
        stride = header.stride(width)
        step = max(1, _PIECE // stride)
        for row in range(0, height if width else 0, step):
            inflater.rows(min(step, height - row), stride, row)


def is_intact(plain: Plain) -> bool:
    """A few chunks are inflated at a time, so that their bytes stay in the processor's cache."""
    stride, inflater, done = plain.header.stride(plain.header.width), Inflater(b""), 0
    size, step = plain.header.height * stride, max(1, _FEED // len(plain.stream[0]))
    try:
        for start in range(0, len(plain.stream), step):
            for piece in inflater.pieces(b"".join(plain.stream[start : start + step])):
                if done > size or piece[-done % stride :: stride].translate(None, _FILTERS):
                    return False
                done += len(piece)
        return done == size and inflater.ends_here()
    except Damage:
        return False


def find_damage(data: bytes) -> str | None:
    """Damage to the pixels or to a critical chunk. Faults in metadata are for the decoders to weigh."""
    header = parse_header(data)
    stream = []
    try:
        for kind, body, crc_is_right in chunks(data):
            if not crc_is_right and kind in (b"IHDR", b"PLTE", b"IDAT"):
                return f"{kind.decode()}: CRC error"
            if kind == b"IDAT":
                stream.append(body)
    except Damage as damage:
        return str(damage)
    if header is None or not stream:
        return "Invalid IHDR data" if header is None else "no image data (IDAT)"
    inflater = Inflater(b"".join(stream))
    try:
        _check_rows(header, inflater)
    except Damage as damage:
        return str(damage)
    try:
        for _ in range(32):  # Surplus data is harmless, unless the checksum behind it shows that rows were shifted.
            inflater.read(_PIECE)
    except Damage as damage:
        return str(damage)
    return None
