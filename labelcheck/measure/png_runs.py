"""Count an 8-bit PNG label while unfiltering only the columns in which something happens.

In a band of rows, a column repeats its left neighbour if it does so in the row above the band, and its filtered
bytes are zero (Sub, Paeth) or repeat their left neighbour's (None, Up). Cutting such a column out changes no other
pixel's predictor. So the narrow band that is left is itself a valid PNG image, which Pillow unfilters in C, and whose
runs are those of the full band. Average rows have no such rule: their bands keep every column.
"""

import struct
import zlib

import numpy as np
from PIL import Image

from labelcheck.formats import png
from labelcheck.formats.raster import Array
from labelcheck.measure.counting import Counter, run_starts

_WIDE = 1024
_BAND, _WIDE_BAND = 128, 64
"""Rows. Low bands have fewer busy columns, which repays their number only in wide labels."""
_AVERAGE = 3
_BLOCK = 0xFFFF
_USES_LEFT = bytes(kind in (1, 3, 4) for kind in range(256))
"""Turns filter bytes into booleans."""


def count(plain: png.Plain, bands: list[Array] | None = None) -> Counter | None:
    """None if the stream is not exactly as it should be. `bands` gets the pixels."""
    width, height = plain.header.width, plain.header.height
    inflater, counter = png.Inflater(b"".join(plain.stream)), Counter()
    above, band = np.zeros(width + 1, np.uint8), _WIDE_BAND if width > _WIDE else _BAND
    try:
        for top in range(0, height, band):
            rows = np.frombuffer(inflater.rows(min(band, height - top), width + 1, top), np.uint8)
            rows = rows.reshape(-1, width + 1)
            bounds = _busy_columns(rows, above)
            kept, columns = bounds[:-1], bounds[1:-1] - 1
            pixels = _unfilter(rows.take(kept, axis=1), above[kept])
            above[1:] = pixels[-len(columns) :].repeat(bounds[2:] - kept[1:])
            starts = run_starts(pixels)
            y = starts // len(columns)
            offsets = y * width + columns[starts - y * len(columns)]
            counter.add_runs(pixels[starts], offsets, len(rows) * width)
            if bands is not None:
                bands.append(pixels[starts].repeat(np.diff(offsets, append=len(rows) * width)).reshape(-1, width))
        return counter if inflater.ends_here() else None
    except png.Damage:
        return None


def _busy_columns(rows: Array, above: Array) -> Array:
    """Indices into filtered rows, where column 0 holds the filter byte. The rows' length comes last."""
    filters = rows[:, 0].tobytes()
    if _AVERAGE in filters:
        return np.arange(len(above) + 1)
    expected = np.empty_like(rows)
    expected.ravel()[1:] = rows.ravel()[:-1]
    expected[np.frombuffer(filters.translate(_USES_LEFT), bool)] = 0
    expected ^= rows
    busy = np.empty(len(above) + 1, bool)
    np.logical_or(np.bitwise_or.reduce(expected)[1:], above[1:] ^ above[:-1], out=busy[1:-1])
    busy[0] = busy[1] = busy[-1] = True
    return busy.nonzero()[0]


def _unfilter(rows: Array, above: Array) -> Array:
    """The pixels, flat. `above` goes first, as an unfiltered row, so that the band's first row has its predictor."""
    stored = _stored(above.tobytes() + rows.tobytes())
    width = len(above) - 1
    image = Image.new("L", (width, len(rows) + 1), None)
    image.frombytes(stored, "zip", "L")
    return np.frombuffer(image.tobytes(), np.uint8, offset=width)


def _stored(data: bytes) -> bytes:
    """What `zlib.compress(data, 0)` gives, which takes longer to set itself up than to copy a band."""
    parts = [b"\x78\x01"]
    for start in range(0, len(data), _BLOCK):
        block = data[start : start + _BLOCK]
        parts += struct.pack("<?HH", start + _BLOCK >= len(data), len(block), len(block) ^ _BLOCK), block
    return b"".join([*parts, zlib.adler32(data).to_bytes(4, "big")])
