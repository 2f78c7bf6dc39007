"""What a TIFF's tags say about its readers: whether Pillow supports its kind, and whether they would disagree."""

import io

import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC

from labelcheck.formats import decoders

_ORIENTATION, _PLANAR = 274, 284
_LAYOUT = ("ImageWidth", "ImageLength", "PhotometricInterpretation")
_SIDE = 16
_ALWAYS_BUILT = frozenset(
    COMPRESSION[name] for name in ("NONE", "CCITTRLE", "LZW", "JPEG", "ADOBE_DEFLATE", "DEFLATE", "PACKBITS")
) | {3, 4}  # The two for faxes, whose names depend on tifffile's version.


def is_malformed(page: tifffile.TiffPage) -> bool:
    """Whether tifffile had to guess what the pixels are, since a tag that says so is lost or is there twice."""
    names = [tag.name for tag in page.tags]
    needed = (*_LAYOUT, "BitsPerSample") if page.samplesperpixel > 1 else _LAYOUT
    return any(names.count(name) != 1 for name in needed)


def pillow_lacks(page: tifffile.TiffPage) -> bool:
    """Whether Pillow would refuse a sound file of this kind too. If not, its refusal of this file means damage."""
    if not page.samplesperpixel or (page.photometric == PHOTOMETRIC.PALETTE and page.colormap is None):
        return False
    if (0, 0) in zip(page.dataoffsets, page.databytecounts, strict=False):
        return True  # GDAL leaves empty tiles out.
    if page.dtype is not None and page.bitspersample not in (1, 2, 4, 8 * page.dtype.itemsize):
        return True
    is_one_plane = page.samplesperpixel == 1 and page.tags.valueof(_PLANAR) == tifffile.PLANARCONFIG.SEPARATE
    if is_one_plane and page.bitspersample > 8 and page.compression == COMPRESSION.NONE:
        return True  # GDAL writes this kind, and tifffile cannot make its twin.
    try:
        twin = _sound_twin(page)
    except Exception:  # The tags contradict each other, or the codec is not installed.
        return isinstance(page.compression, COMPRESSION) and page.compression not in _ALWAYS_BUILT
    return not decoders.pillow_loads(twin, "TIFF")


def _sound_twin(page: tifffile.TiffPage) -> bytes:
    """A small blank file with the same type, bands and layout."""
    bands, is_planar = page.samplesperpixel, page.planarconfig == tifffile.PLANARCONFIG.SEPARATE
    shape = (_SIDE, _SIDE) if bands == 1 else (bands, _SIDE, _SIDE) if is_planar else (_SIDE, _SIDE, bands)
    # Pillow hands all compressed files to libtiff, so deflate can stand in for codecs that tifffile may not write.
    is_usual = page.compression in _ALWAYS_BUILT and page.compression != COMPRESSION.NONE
    buffer = io.BytesIO()
    tifffile.imwrite(
        buffer,
        np.zeros(shape, page.dtype),
        byteorder=page.parent.byteorder,
        bigtiff=page.parent.is_bigtiff,
        photometric=PHOTOMETRIC(page.photometric),
        planarconfig=tifffile.PLANARCONFIG(page.planarconfig) if bands > 1 else None,
        extrasamples=page.extrasamples or None,
        colormap=page.colormap,
        tile=(_SIDE, _SIDE) if page.is_tiled else None,
        compression=COMPRESSION.ADOBE_DEFLATE if is_usual else page.compression,
    )
    return buffer.getvalue()


def orientation_of(page: tifffile.TiffPage) -> int:
    return int(value) if (value := page.tags.valueof(_ORIENTATION)) in range(2, 9) else 1


def ambiguity(page: tifffile.TiffPage, *, is_stack: bool) -> str:
    """Why tifffile, and so scikit-image, gives another label than Pillow does."""
    reasons = {
        "several pages: tifffile gives all, and Pillow and OpenCV the first": is_stack,
        "white as zero: Pillow inverts the values, and tifffile does not": (
            page.photometric == PHOTOMETRIC.MINISWHITE and page.bitspersample <= 8
        ),
        "an orientation tag: Pillow applies it, and tifffile does not": orientation_of(page) != 1,
        "2 or 4 bits: Pillow stretches the values up to 255, and tifffile does not": (
            page.photometric != PHOTOMETRIC.PALETTE and page.bitspersample in (2, 4)
        ),
        "signed bytes: -1 is 255 for Pillow": page.dtype == np.int8,
    }
    return next((reason for reason, applies in reasons.items() if applies), "")
