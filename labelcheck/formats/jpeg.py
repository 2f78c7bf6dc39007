"""JPEG: a shortcut that can only say "intact", and which of libjpeg's warnings mean damage."""

import re
import struct
from collections.abc import Iterator

from labelcheck.formats import accelerators, decoders
from labelcheck.formats.raster import Array
from labelcheck.formats.refusals import Budget
from labelcheck.model.facts import Facts
from labelcheck.model.sketches import SIDE

START, END = b"\xff\xd8\xff", b"\xff\xd9"
_DHT, _SOS, _DQT, _DRI, _APP0, _APP2, _APP14, _COM = 0xC4, 0xDA, 0xDB, 0xDD, 0xE0, 0xE2, 0xEE, 0xFE
_FRAMES = frozenset(range(0xC0, 0xD0)) - {_DHT, 0xC8, 0xCC}
_COMMON_FRAMES = (0xC0, 0xC1, 0xC2)
_MARKER = re.compile(rb"\xff([\xc0-\xcf\xd9-\xfe])")
_WARNING = re.compile(r"Corrupt JPEG data.*|Premature end of.*|Inconsistent progression.*")


def segments(data: bytes) -> Iterator[tuple[int, int, int]]:
    """The marker, start and end of each segment's body, up to the first scan. Padding is skipped."""
    end = 2
    while match := _MARKER.search(data, end):
        start = match.end() + 2
        end = match.end() + max(2, int.from_bytes(data[match.end() : start], "big"))
        yield match[1][0], start, end
        if match[1][0] == _SOS:
            return


def is_exotic(data: bytes) -> bool:
    """Lossless, arithmetic or 12-bit: legal, and not supported by every library."""
    frame = next(((marker, start) for marker, start, _ in segments(data) if marker in _FRAMES), None)
    return frame is not None and (frame[0] not in _COMMON_FRAMES or data[frame[1] : frame[1] + 1] != b"\x08")


def head_end(data: bytes) -> int:
    """Where the pixels begin. If that is past the end of `data`, it is as far as can be told."""
    marker, _, end = [(0, 0, 0), *segments(data)][-1]
    return end if marker == _SOS else max(end, len(data)) + 1


def head_facts(data: bytes, budget: Budget) -> Facts | None:
    """None for a header that is unusual."""
    frames, is_plain, previous_end = [], True, 2
    for marker, start, end in segments(data):
        is_plain &= start == previous_end + 4
        previous_end = end
        if marker in _FRAMES:
            frames.append((marker, data[start:end]))
        elif marker == _APP0:
            is_plain &= data.startswith(b"JFIF\0\1", start) and end - start >= 14
        elif marker == _APP2:
            is_plain &= data.startswith(b"ICC_PROFILE\0", start) and end - start >= 14
        elif marker not in (_DHT, _DQT, _DRI, _COM, _SOS):
            is_plain = False
    if len(frames) != 1 or frames[0][0] not in _COMMON_FRAMES or len(frames[0][1]) < 6:
        return None  # simplejpeg corrupts memory on lossless files.
    depth, height, width, components = struct.unpack_from(">BHHB", frames[0][1])
    if depth != 8 or components not in (1, 3) or not (height and width):
        return None
    budget.admit((height, width))
    try:
        # Pillow parses metadata that libjpeg skips, and can fail on it.
        orientation = 1 if is_plain else decoders.exif_orientation(decoders.pillow_open(data, "JPEG"))
    except Exception:
        return None
    return Facts(format="JPEG", mode="L" if components == 1 else "RGB", shape=(height, width), orientation=orientation)


def intact_facts(data: bytes, budget: Budget, kept: list[Array] | None = None, *, whole: bool = False) -> Facts | None:
    """Decodes every coefficient, but only an eighth of the picture. None sends the file to the real decoders.

    `kept` gets the picture in colour: `whole`, or else at the smallest scale that is enough for a sketch.
    """
    if not (facts := head_facts(data, budget)) or not accelerators.simplejpeg:
        return None
    colors = "GRAY" if kept is None or facts.mode == "L" else "RGB"
    side = 0 if whole else 1 if kept is None else draft_side(facts.shape)
    try:
        pixels = accelerators.simplejpeg.decode_jpeg(
            data, colors, fastdct=not whole, min_height=side, min_width=side, strict=True
        )
    except Exception:
        return None
    if kept is not None:
        kept.append(pixels)
    return facts


def draft_side(shape: tuple[int, ...]) -> int:
    """The shorter side after as many halvings, up to three, as leave it three quarters of a sketch's."""
    halvings = min(3, max(0, (4 * min(shape) // (3 * SIDE)).bit_length() - 1))
    return max(1, min(shape) >> halvings)


def find_damage(data: bytes, chatter: str) -> str | None:
    """libjpeg prints only its first warning, so a harmless one is removed to hear what lies behind it."""
    if not chatter:
        return None
    data = _without_oddities(data)
    warning = _WARNING.search(decoders.opencv_read(data, decoders.UNCHANGED)[1])
    return warning[0].strip() if warning and not _is_zero_padding(data, warning[0]) else None


def _without_oddities(data: bytes) -> bytes:
    parts, is_sequential, end = [data[:2]], True, 2
    for marker, start, end in segments(data):
        segment = data[start - 4 : end]
        is_sequential &= marker not in _FRAMES or marker in (0xC0, 0xC1)
        if marker == _SOS and is_sequential:
            segment = segment[:-3] + b"\0\x3f\0"
        if not _APP0 <= marker <= _APP14:
            parts.append(segment)
    return b"".join([*parts, data[end:]])


def _is_zero_padding(data: bytes, warning: str) -> bool:
    """Zeros between the last block and the end marker, of which the decoder took none for picture data."""
    extra = re.search(r"(\d+) extraneous bytes before marker 0xd9", warning)
    if not extra:
        return False
    scan = max(end for _, _, end in segments(data))
    body = data[scan : data.find(b"\xff\xd9", scan)].rstrip(b"\xff")
    zeros = len(body) - len(body.rstrip(b"\0"))
    return 0 <= zeros - int(extra[1]) <= 9  # The decoder reads up to eight bytes ahead.
