"""Find how the loader moved a file's pixels, so that they can be compared with the tensor's.

All pictures here are small, and have height, width and channels.
"""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from labelcheck.formats.raster import Array
from labelcheck.model.facts import Number

Warp = Callable[[Array], Array]
"""Moves a picture of the file's size as the loader moved the photo. Where the file does not reach, it gives NaN."""

_SAME_PICTURE, _SAME_COLOURS = 0.9, 0.6
_SAME_LABEL, _WORSE_BY = 0.9, 0.2
_SAME_REGIONS = 0.7
_LEAST_MOVE = 0.025
"""As a share of the side. A blur with a kernel off its centre moves the image by less."""
_FEWEST_MATCHES = 12
_MOST_VALUES = 64


def compare(image: Array, target: Array, photo: Array, label: Array) -> tuple[bool | None, bool | None]:
    """Whether red and blue have changed places, and whether the image was moved without the target."""
    size = image.shape[1::-1]
    if min(*size, *photo.shape[:2], *label.shape[:2]) < _FEWEST_MATCHES:
        return None, None
    label = _stretched(label, 0, size=photo.shape[1::-1])
    plain: list[Warp] = [partial(_stretched, turn=turn, size=size) for turn in range(8)]
    grey, stored = _grey(image), _grey(photo)
    warp: Warp | None = next((w for w in plain if _correlation(grey, w(stored)) > _SAME_PICTURE), None)
    if not (warp := warp or _matched(image, photo)):
        return None, None
    colours = _correlation(*_red_less_blue(image, warp(photo))) if image.shape[2] == photo.shape[2] == 3 else 0
    is_bgr = colours < 0 if abs(colours) > _SAME_COLOURS else None
    if (followed := _agreement(target, warp(label))) is None:
        return is_bgr, None
    stayed, turn = _best_turn(target, label)
    if stayed <= max(_SAME_LABEL, followed + _WORSE_BY):
        return is_bgr, False
    places = np.dstack(np.meshgrid(*(np.linspace(0, 1, side, dtype=np.float32) for side in photo.shape[1::-1])))
    return is_bgr, bool(np.nanmean(np.linalg.norm(warp(places) - plain[turn](places), axis=2)) > _LEAST_MOVE)


def value_map(target: Array, label: Array) -> dict[Number, Number]:
    """Empty unless the label, at most resized and flipped, explains the target."""
    agreement, turn = _best_turn(target, label) if label.shape[2] == 1 else (0, 0)
    if agreement < _SAME_REGIONS:
        return {}
    stored = _stretched(label, turn, target.shape[1::-1])
    values, counts = np.unique(stored, return_counts=True)
    parts = {old: target[stored == old] for old in values[counts > stored.size / 100].tolist()}
    return {old: new for old, part in parts.items() if (part == (new := float(np.median(part)))).mean() > 0.8}


def _best_turn(target: Array, label: Array) -> tuple[float, int]:
    size, some = target.shape[1::-1], np.s_[::3, ::3]
    return max((_agreement(target[some], _stretched(label, turn, size)[some]) or 0, turn) for turn in range(8))


def _stretched(pixels: Array, turn: int, size: tuple[int, ...]) -> Array:
    turned = np.rot90(pixels[:, ::-1] if turn % 2 else pixels, turn // 2)
    return np.atleast_3d(cv2.resize(np.ascontiguousarray(turned), size, interpolation=cv2.INTER_NEAREST_EXACT))


def _grey(image: Array) -> Array:
    """The same for any order of the channels, and for any normalisation of each."""
    even = (image - image.mean(axis=(0, 1))) / (image.std(axis=(0, 1)) + 1e-6)
    return np.atleast_3d(cv2.GaussianBlur(even.mean(axis=2), (0, 0), 1))


def _red_less_blue(image: Array, photo: Array) -> list[Array]:
    inside = np.isfinite(photo[..., 0])
    pixels = [picture[inside] for picture in (image, photo)]
    return [each[:, 0] / (each[:, 0].std() + 1e-6) - each[:, 2] / (each[:, 2].std() + 1e-6) for each in pixels]


def _correlation(one: Array, other: Array) -> float:
    return float(np.corrcoef(one.ravel(), other.ravel())[0, 1]) if min(one.std(), other.std()) > 1e-3 else 0


def _matched(image: Array, photo: Array) -> Warp | None:
    """By matching small features. They survive a turn and a zoom, but no mirror, so that is tried apart."""
    sift = cv2.SIFT.create(400, contrastThreshold=0.02)

    def features(picture: Array) -> tuple[Array, Array | None]:
        points, looks = sift.detectAndCompute(np.clip(_grey(picture) * 50 + 128, 0, 255).astype(np.uint8), None)
        return np.array([point.pt for point in points], np.float32), looks

    places, looks = features(image)
    best, most = None, _FEWEST_MATCHES - 1
    for step in (1, -1):
        origins, known = features(photo[:, ::step])
        if looks is None or known is None or len(known) < _FEWEST_MATCHES:
            return None
        rivals = cv2.BFMatcher().knnMatch(looks, known, k=2)
        pairs = np.array([(a.trainIdx, a.queryIdx) for a, b in rivals if a.distance < 0.8 * b.distance])
        if len(pairs) > most:
            matrix, agree = cv2.estimateAffine2D(origins[pairs[:, 0]], places[pairs[:, 1]], ransacReprojThreshold=2)
            if matrix is not None and agree.sum() > most:
                best, most = partial(_warped, step=step, matrix=matrix, size=image.shape[1::-1]), int(agree.sum())
    return best


def _warped(pixels: Array, step: int, matrix: Array, size: tuple[int, ...]) -> Array:
    source = np.ascontiguousarray(pixels[:, ::step])
    return np.atleast_3d(cv2.warpAffine(source, matrix, size, flags=cv2.INTER_NEAREST, borderValue=(np.nan,) * 3))


def _agreement(target: Array, label: Array) -> float | None:
    """How much of the target's entropy the label explains, from 0 to 1. An id map does not change that."""
    inside = np.isfinite(label[..., 0])
    stored = label[inside] @ (256.0 ** np.arange(label.shape[2]))
    (values, given), (_, held) = (np.unique(each, return_inverse=True) for each in (target[inside].ravel(), stored))
    if not 1 < len(values) <= _MOST_VALUES or (own := _entropy(given)) < 0.1:
        return None
    return 1 - (_entropy(held * len(values) + given) - _entropy(held)) / own


def _entropy(codes: Array) -> float:
    shares = np.bincount(codes) / len(codes)
    return float(-(shares * np.log(shares + 1e-12)).sum())
