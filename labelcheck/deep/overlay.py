"""Lay one sketch on another, and measure what differs."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from labelcheck.formats.raster import Array
from labelcheck.model.sketches import SIDE

NO_WARP = np.eye(2, 3, dtype=np.float32)
_STAGES = ((32, 0.85), (64, 0.9))
"""The side at which the warp is refined, and the correlation below which the pictures are given up as different."""
_STOP = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 3e-4
_NO_MASK: Any = None
_MOST_MOVED = 0.25
_CORNERS = np.array([[0, 0, 1], [SIDE, 0, 1], [0, SIDE, 1], [SIDE, SIDE, 1]], np.float32).T
_RIM = np.ones((7, 7), np.uint8)
_FAINT, _PLAIN = 1.0, 5.0
"""In grey levels: detail that compression may leave or take, and detail that it cannot."""


class Difference(NamedTuple):
    """0 where the fine detail is the same, and about 1 where it is unrelated."""

    overall: float
    """Faint detail counts as much as strong. So the vessels of a retina outweigh its rim."""
    worst_spot: float
    """Tells apart two frames of a fixed camera, in which one small thing has moved."""
    detail: float
    """The share of the picture that has any detail to compare."""


def align(moving: Array, fixed: Array) -> Array | None:
    """The affine warp that lays one grey picture on the other. None if there is no slight one."""
    warp: Array = NO_WARP
    for side, least in _STAGES:
        small = [cv2.resize(x, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32) for x in (fixed, moving)]
        template, other = (x - cv2.blur(x, (side // 4 + 1,) * 2) for x in small)
        try:
            likeness, found = cv2.findTransformECC(
                template, other, _rescaled(warp, side / SIDE), cv2.MOTION_AFFINE, _STOP, _NO_MASK, 3
            )
        except cv2.error:  # It does not converge.
            return None
        warp = _rescaled(found, SIDE / side)
        if not (likeness >= least and moved_by(warp) <= _MOST_MOVED):
            return None
    return warp


def moved_by(warp: Array) -> float:
    """How far the corners move, as a share of the side."""
    return float(np.abs(warp @ _CORNERS - _CORNERS[:2]).max()) / SIDE


def warped(picture: Array, warp: Array, interpolation: int = cv2.INTER_CUBIC) -> Array:
    flags = interpolation | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, warp, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def overlap(warp: Array) -> Array:
    """Where both pictures have pixels, without a rim."""
    inside = cv2.warpAffine(np.ones((SIDE, SIDE), np.uint8), warp, (SIDE, SIDE), flags=cv2.WARP_INVERSE_MAP)
    return np.asarray(cv2.erode(inside, _RIM, borderValue=(0,)), bool)


def difference(one: Array, other: Array, shared: Array) -> Difference:
    """Brightening clips, which cannot be undone. So each picture in turn is given the tones of the other."""
    return min(_difference(_toned(a, b, shared), b, shared) for a, b in ((one, other), (other, one)))


def detail_of(gray: Array) -> float:
    """The `detail` of a picture's difference from itself."""
    energy = cv2.blur(_detail(gray.astype(np.float32)) ** 2, (9, 9))
    return float((energy / (energy + _FAINT**2)).mean())


def _difference(one: Array, other: Array, shared: Array) -> Difference:
    a, b = (_detail(x.astype(np.float32)) * shared for x in (one, other))
    unlike, both = (cv2.blur(x, (9, 9))[shared] for x in ((a - b) ** 2, a * a + b * b))
    weights = 1 / (both + 2 * _FAINT**2)
    detail = float((both * weights).mean())
    overall = float((unlike * weights).mean()) / max(detail, 1e-6)
    return Difference(overall, float((unlike / (both + 2 * _PLAIN**2)).max()), detail)


def _detail(gray: Array) -> Array:
    return np.asarray(cv2.GaussianBlur(gray, (7, 7), 1.1) - cv2.GaussianBlur(gray, (13, 13), 2.5))


def _toned(gray: Array, model: Array, shared: Array) -> Array:
    """Matches the histograms, by a smooth curve. Unlike a regression, that never flattens what the model lacks."""
    levels, targets = (np.sort(x[shared], kind="stable") for x in (gray, model))
    columns = np.stack([np.bincount(levels, weights, 256) for weights in (None, levels, targets)], axis=1)
    pixels, sources, sums = cv2.GaussianBlur(columns, (1, 25), 4, borderType=cv2.BORDER_CONSTANT).T
    seen = pixels > 1e-3
    table = np.interp(np.arange(256), sources[seen] / pixels[seen], sums[seen] / pixels[seen])
    return np.asarray(table.astype(np.float32)[gray])


def _rescaled(warp: Array, factor: float) -> Array:
    """The same warp for pictures that are `factor` times as large. A pixel's centre is half a pixel from its corner."""
    offset = (factor - 1) / 2
    shift = factor * warp[:, 2] + offset - warp[:, :2].sum(axis=1) * offset
    return np.column_stack([warp[:, :2], shift]).astype(np.float32)
