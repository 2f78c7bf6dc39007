"""Count an 8-bit PNG label. Of a large one, only the columns in which something happens are unfiltered.

In a band of rows, a column repeats its left neighbour if it does so in the row above the band, and its filtered
bytes are zero (Sub, Paeth) or repeat their left neighbour's (None, Up). Cutting such a column out changes no other
pixel's predictor. So the narrow band that is left is itself a valid PNG image, whose runs are those of the full band.
Average rows have no such rule: their bands keep every column.
"""

import numpy as np

from labelcheck.formats import png
from labelcheck.formats.raster import Array
from labelcheck.formats.unfiltering import stored_values, unfiltered
from labelcheck.measure.counting import Counter, run_starts

_LARGE_PIXELS = 1 << 20
"""In a smaller label, finding the busy columns costs more than it saves."""
_BAND = 96
_AVERAGE = 3
_USES_LEFT = bytes(kind in (1, 3, 4) for kind in range(256))
"""Turns filter bytes into booleans."""


def count(plain: png.Plain, bands: list[Array] | None = None) -> Counter | None:
    """None if the stream is not exactly as it should be. `bands` gets the pixels."""
    width, height, counter = plain.header.width, plain.header.height, Counter()
    if width * height > _LARGE_PIXELS:
        return _count_in_bands(plain, bands)
    if not png.is_intact(plain) or (pixels := stored_values(plain.stream, height, width)) is None:
        return None
    counter.add(pixels)
    if bands is not None:
        bands.append(pixels)
    return counter


def _count_in_bands(plain: png.Plain, bands: list[Array] | None) -> Counter | None:
    width, height = plain.header.width, plain.header.height
    inflater, counter = png.Inflater(b"".join(plain.stream)), Counter()
    above = np.zeros(width + 1, np.uint8)
    try:
        for top in range(0, height, _BAND):
            rows = np.frombuffer(inflater.rows(min(_BAND, height - top), width + 1, top), np.uint8)
            rows = rows.reshape(-1, width + 1)
            bounds = _busy_columns(rows, above)
            kept, columns = bounds[:-1], bounds[1:-1] - 1
            if (narrow := unfiltered(rows.take(kept, axis=1), above[kept])) is None:
                return None
            above[1:] = narrow[-1].repeat(bounds[2:] - kept[1:])
            starts = run_starts(pixels := narrow.ravel())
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
