"""The pieces that every drawing is made of: a photo, a label's colours, and marks. This runs in workers."""

import io

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageOps

from labelcheck.files.address import Ref
from labelcheck.formats.opening import open_file
from labelcheck.formats.raster import Array
from labelcheck.formats.reading import identify, open_raster
from labelcheck.formats.refusals import Budget, Refusal
from labelcheck.model.drawings import Drawing

Size = tuple[int, int]
"""Width and height."""

ALARM = (255, 0, 255)
# Far from each other, and from the alarm's magenta. Ids past the end get darker shades.
_COLORS = bytes.fromhex(
    "ffd21e e8590c 1f5fd0 00c8c8 8c4a1e f0a0a0 7b3fb8 2fb84a c8102e 8ab8ff "
    "f7f0a8 0b5e55 c86496 8a8a20 1c2a78 96f0c8 ff9e4a 6e1432 7f8c9b b8f03c"
)
MOST_PIXELS = 1 << 27
_MOST_RINGS = 80


def class_color(number: int) -> tuple[int, ...]:
    if number == 0:
        return 30, 30, 40
    turn, place = divmod(number - 1, len(_COLORS) // 3)
    return tuple(round(part * (1 - 0.17 * (turn % 4))) for part in _COLORS[3 * place : 3 * place + 3])


def read_photo(ref: Ref | None, budget: Budget, plane: int | None = None) -> Image.Image | None:
    """None if it cannot be read. Of a volume, it gives the slice `plane`, or else the middle one."""
    if not ref:
        return None
    try:
        with open_file(ref) as file:
            raster = open_raster(identify(file, ref, "ids", budget))
            budget.admit_for_drawing(raster.facts.shape, MOST_PIXELS)
            pixels = raster.whole()
    except (Refusal, OSError):
        return None
    if raster.facts.palette:
        pixels = np.frombuffer(raster.facts.palette, np.uint8).reshape(-1, 3)[pixels]
    if raster.planes == "first":
        pixels = np.moveaxis(pixels, 0, -1)
    axes = len(raster.facts.shape)
    if axes < 2 or not pixels.size:
        return None
    slices = pixels.reshape(-1, *pixels.shape[axes - 2 :])
    pixels = slices[plane if plane is not None and plane < len(slices) else len(slices) // 2]
    if pixels.ndim == 3:
        pixels = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0]
    if pixels.dtype != np.uint8:
        pixels = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
        pixels = ((pixels - pixels.min()) * (255 / (np.ptp(pixels) or 1))).astype(np.uint8)
    return Image.fromarray(np.ascontiguousarray(pixels)).convert("RGB")


def turned(photo: Image.Image, orientation: int) -> Image.Image:
    """As an EXIF tag says."""
    photo.getexif()[ExifTags.Base.Orientation] = orientation
    return ImageOps.exif_transpose(photo) or photo


def scaled(size: Size, scale: float) -> Size:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def resampled(plane: Array, size: Size) -> Array:
    """By the nearest neighbour, for values of any type."""
    sides = zip(size[::-1], plane.shape, strict=True)
    rows, columns = (((np.arange(side) + 0.5) * full / side).astype(int) for side, full in sides)
    picked: Array = plane[np.ix_(rows, columns)]
    return picked


def marks_on(is_bad: Array, size: Size, *, rings: bool = True) -> Image.Image:
    """A layer that marks every true pixel, however far it is shrunk. Small spots get a ring.

    Areas are striped and have a white edge, so that nothing in a photo looks like a mark.
    """
    marked: Array = resampled(is_bad, size).astype(np.uint8)
    unit = max(1, round(max(size) / 240))  # About one pixel on the page.
    square = np.ones((3, 3), np.uint8)
    if size[0] < is_bad.shape[1] or size[1] < is_bad.shape[0]:
        for top in range(0, len(is_bad), 256):  # Positions take 16 bytes for each pixel.
            y, x = is_bad[top : top + 256].nonzero()
            marked[(top + y) * size[1] // is_bad.shape[0], x * size[0] // is_bad.shape[1]] = 1
        marked = cv2.dilate(marked, square)
    is_stripe = np.add.outer(np.arange(size[1]), np.arange(size[0])) // (4 * unit) % 2 == 0
    pixels = np.zeros((*marked.shape, 4), np.uint8)
    pixels[cv2.dilate(marked, square) > 0] = 255
    pixels[marked > 0] = (*ALARM, 255)
    pixels[(cv2.erode(marked, square, iterations=3) > 0) & is_stripe] = (40, 0, 40, 110)
    layer = Image.fromarray(pixels)

    boxes = cv2.connectedComponentsWithStats(cv2.dilate(marked, square, iterations=2))[2][1:, :4].tolist()
    spots = [(left + w / 2, top + h / 2) for left, top, w, h in boxes if max(w, h) < 12 * unit]
    pen = ImageDraw.Draw(layer)
    for centre in spots if rings and len(spots) <= _MOST_RINGS else ():  # More rings would hide the picture.
        pen.circle(centre, 9 * unit + 1, outline="black", width=unit + 3)
        pen.circle(centre, 9 * unit, outline="white", width=unit + 1)
    return layer


def stacked(photo: Image.Image | None, label: Image.Image | None = None, marks: Image.Image | None = None) -> Drawing:
    """Encodes layers of one scale. They meet at the top left, so a size mismatch shows."""
    sizes = [layer.size for layer in (photo, label, marks) if layer]
    size = max(width for width, _ in sizes), max(height for _, height in sizes)

    def padded(layer: Image.Image | None, mode: str, format: str) -> bytes:
        if not layer:
            return b""
        canvas = Image.new(mode, size, (128, 128, 128, 0)[: len(mode)])
        canvas.paste(layer)
        return encoded(canvas, format)

    return Drawing(
        size=size,
        photo=padded(photo, "RGB", "JPEG"),
        label=padded(label, "RGBA", "PNG"),
        marks=padded(marks, "RGBA", "PNG"),
    )


def encoded(picture: Image.Image, format: str) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, format, quality=75)
    return buffer.getvalue()
