"""In a worker: hold an item's image and target against its files, for what leaves every value legal."""

from collections.abc import Sequence
from functools import cache, partial

import cv2
import numpy as np

from labelcheck.files.address import Ref
from labelcheck.formats.arrays import squeezed
from labelcheck.formats.opening import open_file
from labelcheck.formats.raster import Array
from labelcheck.formats.reading import identify, open_raster
from labelcheck.formats.refusals import Budget, Refusal
from labelcheck.loader import alignment
from labelcheck.loader.records import Appearance, OpenedFile
from labelcheck.model.facts import Number

_SIDE = 256
_FAINTEST = 0.02
"""The least range of an image that shows something. Two divisions by 255 leave 0.004."""
_LEAST_PADDING, _MOST_ON_THE_FRAME = 0.01, 0.7


def appearance_of(
    image: Array, target: Array, files: Sequence[OpenedFile], max_pixels: int, *, deep: bool
) -> Appearance | None:
    """Only for a flat picture that came from one photo and one label. The photo is decoded only if need be."""
    image = image.reshape(squeezed(image.shape))
    image = np.moveaxis(image, 0, -1) if image.shape[1:] == target.shape else image
    paths = {file.is_label: file.path for file in files if not file.is_absent}
    if target.ndim != 2 or image.shape[:2] != target.shape or image.shape[2:] not in ((), (3,)):
        return None
    if len(files) != 2 or len(paths) != 2:
        return None
    photo, label = (cache(partial(_pixels, paths[is_label], max_pixels)) for is_label in (False, True))
    image, target = _small(image), _small(target)
    try:
        if _is_blank(image):
            return Appearance(is_blank=not _is_blank(photo()))
        value = _value_under(_padding(image), target)
        has_background = value is not None and _has_a_background(label())
        if value is not None and (has_background or _padding(photo()).mean() > _LEAST_PADDING):
            value = None
        is_bgr, is_moved_alone = alignment.compare(image, target, photo(), label()) if deep else (None, None)
        value_map = alignment.value_map(target, label())
    except (Refusal, OSError):
        return None
    return Appearance(False, value, has_background, value_map, is_bgr, is_moved_alone)


def _pixels(path: str, max_pixels: int) -> Array:
    with open_file(Ref(path)) as file:
        raster = open_raster(identify(file, Ref(path), "ids", Budget(max_pixels)))
        pixels = raster.whole()
    if len(raster.facts.shape) != 2:
        raise OSError("a volume")
    return _small(np.moveaxis(pixels, 0, -1) if raster.planes == "first" else pixels)


def _small(pixels: Array) -> Array:
    """Height, width and up to three channels. Pixels are left out, and none is blended."""
    step = -(-max(pixels.shape[:2]) // _SIDE)
    return np.atleast_3d(pixels[step // 2 :: step, step // 2 :: step])[..., :3].astype(np.float32)


def _is_blank(image: Array) -> bool:
    if not image.size:
        return False
    lows, highs = np.quantile(image[::4, ::4], [0.02, 0.98], axis=(0, 1))
    return bool((highs - lows).max() < _FAINTEST)


def _padding(image: Array) -> Array:
    """Where one flat colour surrounds the picture. A burnt-out sky is flat too, but leaves no convex rest."""
    for corner in (image[0, 0], image[-1, -1]):
        is_flat = (image == corner).all(axis=2)
        if _LEAST_PADDING < is_flat.mean() < 1:
            content = np.zeros(is_flat.shape, np.uint8)
            cv2.fillConvexPoly(content, cv2.convexHull(cv2.findNonZero((~is_flat).view(np.uint8))), 1)
            if (is_flat & (content > 0)).sum() < 0.1 * is_flat.sum():
                return np.asarray(content == 0)
    return np.zeros(image.shape[:2], bool)


def _value_under(padding: Array, target: Array) -> Number | None:
    if padding.mean() <= _LEAST_PADDING:
        return None
    value = float(np.median(target[padding]))
    return value if (target[padding] == value).mean() > 0.9 else None


def _has_a_background(label: Array) -> bool:
    """One value fills most of its frame. To pad with that is no mistake."""
    frame = np.concatenate([label[0], label[-1], label[:, 0], label[:, -1]])
    return bool(np.unique(frame, axis=0, return_counts=True)[1].max() > _MOST_ON_THE_FRAME * len(frame))
