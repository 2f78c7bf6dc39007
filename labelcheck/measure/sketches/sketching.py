"""Make the sketch of a photo or a label from its pixels, and open it again."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from labelcheck.formats.raster import Array
from labelcheck.measure.moves import TURNS
from labelcheck.model.sketches import SIDE, Sketch

_JPEG = ".jpg", (cv2.IMWRITE_JPEG_QUALITY, 92)
_PNG = ".png", ()
_FAINT = 64
"""A picture with fewer grey levels is stretched, or the JPEG would lose its edges."""
_NOISE = 2
"""Compression leaves this many grey levels of noise in a blank picture."""
_FOLD = 313
"""A prime that folds the colours of VOC, of Cityscapes and of CamVid onto different paints."""
# Each id gets its own colour, the same in every label. Ids that are close get colours that are not.
_PAINTS = (np.arange(256)[:, None] * (157, 97, 59, 0) % 256).astype(np.uint8).view(np.uint32).ravel()


def sketch_photo(planes: Sequence[Array], size: Sequence[int]) -> Sketch:
    """Each plane is grey, or has its channels last. `size` is the height and width before any thinning."""
    pictures = [_as_picture(plane) for plane in planes]
    small = np.stack([_shrunk(picture) for picture in pictures])
    noise = _NOISE if small.dtype == np.uint8 else 0
    is_flat = _is_flat([small[0, ::16, ::16]], noise + 1e-3) and _is_flat(pictures, noise)
    if not is_flat and (small.dtype != np.uint8 or np.ptp(small) < _FAINT):
        low, high = np.percentile(small, (0.2, 99.8))
        small = _stretched(small, low, high) if high > low else _stretched(small, small.min(), small.max())
    small = small.astype(np.uint8, copy=False)
    as_bgr = (cv2.cvtColor(plane, cv2.COLOR_RGB2BGR) if plane.ndim == 3 else plane for plane in small)
    return Sketch(_encoded(as_bgr, *_JPEG), size[0], size[1], is_flat)


def sketch_label(planes: Sequence[Array], size: Sequence[int], *, is_soft: bool) -> Sketch:
    """Each plane has one value for each pixel. Ids are painted in colours. Two values, or soft ones, stay grey."""
    values = np.stack(planes) if len(planes) > 1 else planes[0][None]
    if values.dtype.kind == "f":
        values = np.nan_to_num(values, posinf=0, neginf=0)
    low, high = values.min(), values.max()
    if low == high:
        small = np.full((len(values), SIDE, SIDE), 255 * (high > 0), np.uint8)
    elif is_soft:
        small = _stretched(np.stack([_shrunk(_as_picture(plane), finest=8) for plane in values]), low, high)
    elif all(((part == low) | (part == high)).all() for part in (values[:, ::16, ::16], values)):
        small = np.stack([_shrunk((plane == high) * np.uint8(255), finest=8) for plane in values])
    else:
        small = np.stack([_painted(plane) for plane in values])
    return Sketch(_encoded(small, *_PNG), size[0], size[1], bool(low == high))


def pixels_of(sketch: Sketch, *, gray: bool = False) -> Array:
    """Bytes, by plane, row, column and channel. There is one channel, or three: B, G and R."""
    flag = cv2.IMREAD_GRAYSCALE if gray else cv2.IMREAD_UNCHANGED
    turn = [*TURNS.values()][sketch.orientation - 1]
    planes = [turn(np.asarray(cv2.imdecode(np.frombuffer(plane, np.uint8), flag))) for plane in sketch.planes]
    return np.stack(planes).reshape(len(planes), SIDE, SIDE, -1)


def _is_flat(pictures: Sequence[Array], noise: float) -> bool:
    lows, highs = [x.min(axis=(0, 1)) for x in pictures], [x.max(axis=(0, 1)) for x in pictures]
    return bool(np.all(np.max(highs, axis=0) - np.min(lows, axis=0) <= noise))


def _as_picture(plane: Array) -> Array:
    """In a type that OpenCV can resize, with one channel or three."""
    if plane.ndim == 3:
        plane = plane[..., :3] if plane.shape[2] >= 3 else plane[..., 0]
    return plane if plane.dtype == np.uint8 else np.nan_to_num(plane.astype(np.float32), posinf=0, neginf=0)


def _halved(square: Array) -> Array:
    """Halving is the one way of averaging that OpenCV does quickly."""
    while len(square) > SIDE:
        square = cv2.resize(square, (len(square) // 2,) * 2, interpolation=cv2.INTER_AREA)
    return square


def _shrunk(plane: Array, finest: int = 4) -> Array:
    if plane.ndim == 3 and plane.strides[2] < 0:  # OpenCV would copy all of it, only to reverse the channels.
        return _shrunk(plane[..., ::-1], finest)[..., ::-1]
    side = SIDE
    while side < SIDE * finest and 1.5 * side < max(plane.shape[:2]):
        side *= 2
    return _halved(cv2.resize(plane, (side, side), interpolation=cv2.INTER_LINEAR))


def _painted(ids: Array) -> Array:
    """With the channels B, G and R, as OpenCV encodes them."""
    side = 4 * SIDE if max(ids.shape) > 8 * SIDE else 2 * SIDE
    rows, columns = (((np.arange(side) + 0.5) * (full / side)).astype(np.intp) for full in ids.shape)
    chosen = ids.take(rows, 0).take(columns, 1)
    if chosen.dtype != np.uint8:
        chosen = (chosen.astype(np.int64) % _FOLD).astype(np.uint8)
    return cv2.cvtColor(_halved(_PAINTS.take(chosen).view(np.uint8).reshape(side, side, 4)), cv2.COLOR_RGBA2BGR)


def _stretched(values: Array, low: float, high: float) -> Array:
    scale = 255 / ((float(high) - float(low)) or 1)
    return np.asarray(np.clip((values.astype(np.float64) - float(low)) * scale + 0.5, 0, 255), np.uint8)


def _encoded(planes: Iterable[Array], extension: str, options: Sequence[int]) -> tuple[bytes, ...]:
    return tuple(cv2.imencode(extension, plane, options)[1].tobytes() for plane in planes)
