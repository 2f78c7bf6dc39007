"""The bytes that an 8-bit PNG stores for its pixels. A decoder gets its rows as a grey PNG of their own.

zlib has inflated those rows before, and their filter bytes are checked. So the decoder has no say in any verdict.
"""

import struct
from collections.abc import Sequence

import numpy as np

from labelcheck.files.deflate import zlib
from labelcheck.formats import accelerators, decoders, png
from labelcheck.formats.raster import Array

_BLOCK = 0xFFFF


def stored_values(stream: Sequence[bytes | memoryview], height: int, width: int) -> Array | None:
    """None if the decoder is stricter than zlib."""
    header = png.chunk(b"IHDR", struct.pack(">IIB4x", width, height, 8))
    file = b"".join([png.START, header, png.chunk(b"IDAT", *stream), png.END])
    if not accelerators.kornia_rs:  # It decodes such files three times as fast as libpng and Pillow do.
        with decoders.pillow_unlimited():
            return np.asarray(decoders.pillow_open(file, "PNG"))
    try:
        pixels: Array = accelerators.kornia_rs.io.decode_image_png_u8(file, (height, width), "mono")
    except Exception:  # It raises no narrower class.
        return None
    return pixels.reshape(height, width)


def unfiltered(rows: Array, above: Array) -> Array | None:
    """Column 0 holds the filter bytes. `above` goes first, without a filter, as the first row's predictor."""
    data, stream = above.tobytes() + rows.tobytes(), [b"\x78\x01"]
    for start in range(0, len(data), _BLOCK):  # `zlib.compress` would take longer to set itself up.
        block = data[start : start + _BLOCK]
        stream += struct.pack("<?HH", start + _BLOCK >= len(data), len(block), len(block) ^ _BLOCK), block
    pixels = stored_values([*stream, zlib.adler32(data).to_bytes(4, "big")], len(rows) + 1, len(above) - 1)
    return None if pixels is None else pixels[1:]
