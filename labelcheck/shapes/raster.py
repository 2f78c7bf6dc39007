"""The one rasteriser: from polygons, circles and run lengths to pixels."""

import math
from collections.abc import Callable, Iterable, Sequence

import cv2
import numpy as np

from labelcheck.formats.raster import Array
from labelcheck.model.shapes import Shape
from labelcheck.shapes.mending import clipped_polygon

_FRACTION_BITS = 4
_RIM_POINTS = 48


def fill(canvas: Array, shapes: Iterable[Shape], size: tuple[int, ...], value_of: Callable[[Shape], int]) -> None:
    """The canvas is stretched over an image of this height and width. Small shapes are drawn over large ones.

    Boxes, lines and points are left out, since they follow no outline. So is what is invalid.
    """
    stretch = np.array(canvas.shape[::-1]) / size[::-1]
    polygons = []
    for shape in shapes:
        if shape.runs and min(shape.runs) >= 0 and sum(shape.runs) == math.prod(size):
            # Only the pixels that are shown are looked up, so the mask is never expanded.
            x, y = (
                ((np.arange(n) + 0.5) / factor).astype(np.int64)
                for n, factor in zip(canvas.shape[::-1], stretch, strict=True)
            )
            canvas[np.searchsorted(np.cumsum(shape.runs), x * size[0] + y[:, None], "right") % 2 == 1] = value_of(shape)
        for path in paths_of(shape) if shape.kind in ("polygon", "circle") else ():
            if len(path) >= 6 and not len(path) % 2 and math.isfinite(sum(path)):
                is_inside = min(path) >= 0 and max(path[::2]) <= size[1] and max(path[1::2]) <= size[0]
                if inside := path if is_inside else clipped_polygon(path, size[::-1]):
                    points = np.clip(np.reshape(inside, (-1, 2)) * stretch - 0.5, -1, max(canvas.shape)) * (
                        1 << _FRACTION_BITS
                    )
                    polygons.append((points.astype(np.int32), value_of(shape)))
    for points, value in sorted(polygons, key=lambda polygon: -cv2.contourArea(polygon[0])):
        cv2.fillPoly(canvas, [points], (value,), shift=_FRACTION_BITS)


def paths_of(shape: Shape) -> list[Sequence[float]]:
    """Its parts, each as x, y, x, y and so on. A circle gives its rim."""
    return [_rim(part) if shape.kind == "circle" and len(part) == 4 else part for part in shape.parts]


def _rim(circle: Sequence[float]) -> list[float]:
    (x, y), radius = circle[:2], math.dist(circle[:2], circle[2:])
    turns = (step * math.tau / _RIM_POINTS for step in range(_RIM_POINTS))
    return [value for turn in turns for value in (x + radius * math.cos(turn), y + radius * math.sin(turn))]


def runs_in_image(runs: Sequence[int], box: tuple[int, int, int, int], size: tuple[int, ...]) -> list[int]:
    """From runs across a box (left, top, width, height) to runs down the columns of its image."""
    left, top, width, height = box
    mask = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width)
    x, y = np.diff(np.pad(mask.T, ((0, 0), (1, 1))), axis=1).nonzero()
    lengths: list[int] = np.diff((left + x) * size[0] + top + y, prepend=0, append=math.prod(size)).tolist()
    return lengths
