"""What a TIFF's tags say about its place on the earth, and about its missing data."""

import io
from contextlib import suppress
from typing import Any

import tifffile

from labelcheck.formats.raster import Array
from labelcheck.model.facts import Footprint

_SCALE, _TIE_POINTS, _TRANSFORMATION, _KEYS, _NODATA = 33550, 33922, 34264, 34735, 42113
_OF_THE_PLACE = (_SCALE, _TIE_POINTS, _TRANSFORMATION, _KEYS, 34736, 34737)
_GEOGRAPHIC, _PROJECTED, _USER_DEFINED = 2048, 3072, 32767
_LEAST_MARKER = 999
"""A nodata value nearer to 0, such as 0 or 255, is a usual value to a network."""


def footprint_of(page: tifffile.TiffPage) -> Footprint | None:
    scale, tie, matrix, keys = (page.tags.valueof(code) for code in (_SCALE, _TIE_POINTS, _TRANSFORMATION, _KEYS))
    with suppress(TypeError, ValueError, IndexError):  # Damaged tags spoil no pixel.
        if matrix:
            across, _, _, x, _, down, _, y = matrix[:8]
        else:
            across, down = scale[0], -scale[1]
            x, y = tie[3] - tie[0] * across, tie[4] - tie[1] * down
        codes = dict(zip(keys[4::4], keys[7::4], strict=False)) if keys else {}
        system = int(codes.get(_PROJECTED) or codes.get(_GEOGRAPHIC, 0)) % _USER_DEFINED
        corners = x, y, x + across * page.imagewidth, y + down * page.imagelength
        return Footprint(tuple(map(float, corners)), float(max(abs(across), abs(down))), system)
    return None


def marker_of(page: tifffile.TiffPage) -> float | None:
    """The nodata value, if a network could not take it."""
    with suppress(TypeError, ValueError):
        value = float(page.tags.valueof(_NODATA))
        return value if abs(value) >= _LEAST_MARKER else None
    return None


def placing_tags(page: tifffile.TiffPage) -> list[tuple[Any, ...]]:
    """As `encode` takes them. The nodata value is left behind, since a copy has other values."""
    return [(tag.code, tag.dtype, tag.count, tag.value, True) for tag in page.tags if tag.code in _OF_THE_PLACE]


def encode(pixels: Array, tags: list[Any] | None = None) -> bytes:
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, pixels, photometric="minisblack", compression="zlib", extratags=tags)
    return buffer.getvalue()
