"""Pillow and OpenCV, called so that they neither print nor refuse valid files for their size."""

import io
import os
import warnings
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
from PIL import Image, PngImagePlugin

from labelcheck.formats.raster import Array

GRAY, ANY_DEPTH, UNCHANGED = 0, 2, -1
PILLOW_MAX_PIXELS = 2 * (Image.MAX_IMAGE_PIXELS or 0)
_ORIENTATION = 0x0112
_PILLOW_NAMES = {"PNM": "PPM", "WebP": "WEBP"}


def pillow_open(data: bytes, format: str) -> Image.Image:
    """Only the plug-in for this format is tried: others run programs."""
    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        return Image.open(io.BytesIO(data), formats=[_PILLOW_NAMES.get(format, format)])
    finally:
        Image.MAX_IMAGE_PIXELS = limit


@contextmanager
def pillow_unlimited(*, metadata: bool = False) -> Iterator[None]:
    """Lifts the pixel limit, which `--max-pixels` replaces, and on request the limit on PNG metadata."""
    saved = Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK, PngImagePlugin.MAX_TEXT_MEMORY
    Image.MAX_IMAGE_PIXELS = None
    if metadata:
        PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY = 1 << 28
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK, PngImagePlugin.MAX_TEXT_MEMORY = saved


def pillow_loads(data: bytes, format: str) -> bool:
    try:
        with pillow_unlimited():
            pillow_open(data, format).load()
    except MemoryError:
        raise
    except Exception:
        return False
    return True


def pillow_limit(shape: tuple[int, ...]) -> str:
    pixels = shape[0] * shape[1]
    return f"{pixels / 1e6:,.0f} megapixels" if pixels > PILLOW_MAX_PIXELS else ""


def exif_orientation(image: Image.Image) -> int:
    """Read from the EXIF block alone. `getexif` also reads XMP, which OpenCV does not."""
    if not (block := image.info.get("exif")):
        return 1
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            exif = Image.Exif()
            exif.load(block)
            orientation = exif.get(_ORIENTATION)
    except Exception:  # Damaged EXIF spoils no pixels.
        return 1
    return orientation if isinstance(orientation, int) and 1 <= orientation <= 8 else 1


def opencv_read(data: bytes, flag: int) -> tuple[Array | None, str]:
    """The pixels, and what libpng, libjpeg or libtiff wrote to stderr meanwhile."""
    import cv2

    with _stderr_heard() as heard:
        try:
            pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flag)
        except cv2.error as error:
            if error.code == cv2.Error.StsNoMem:
                raise MemoryError from None
            pixels = None
    return pixels, heard.result()[: 1 << 16].decode(errors="replace")


@contextmanager
def _stderr_heard() -> Iterator[Future[bytes]]:
    """Through a pipe. A file on a full disk would lose the warnings, and the damage would pass."""
    outlet, inlet = os.pipe()
    with open(outlet, "rb") as pipe, ThreadPoolExecutor(1) as listener:
        stderr = os.dup(2)
        os.dup2(inlet, 2)
        os.close(inlet)
        try:
            yield listener.submit(pipe.read)
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
