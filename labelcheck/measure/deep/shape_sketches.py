"""Draw the polygons of a sample as the sketch of a mask."""

import math
from collections.abc import Iterable
from contextlib import suppress

import cv2
import numpy as np
import xxhash
from msgspec import Struct

from labelcheck.formats.opening import open_file
from labelcheck.formats.raster import Array
from labelcheck.formats.refusals import Budget, Refusal
from labelcheck.measure.deep.sketching import sketch_label
from labelcheck.measure.workers.jobs import FileJob
from labelcheck.model.facts import Problem
from labelcheck.model.shape_format import ShapeFormat
from labelcheck.model.shapes import Shape
from labelcheck.model.sketches import SIDE, Sketch

_CANVAS = 4 * SIDE
_FRACTION_BITS = 4


class Sketches(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    sketches: tuple[Sketch, ...] = ()


class SketchShapes(FileJob, frozen=True):
    """Sketch the polygons of some samples of one file."""

    format: ShapeFormat
    entries: tuple[tuple[bytes, tuple[int, int]], ...]
    """Each sample's spans, and the height and width of its image."""

    def run(self, budget: Budget) -> Sketches:
        sketches = []
        with open_file(self.file.path) as file:
            for spans, size in self.entries:
                file.seek(0)
                canvas = np.zeros((_CANVAS, _CANVAS), np.uint8)
                with suppress(Refusal):  # The plain scan has reported it.
                    _draw(canvas, self.format.shapes_of(file, spans, size), size)
                sketches.append(sketch_label([canvas], size, is_soft=False))
        return Sketches(sketches=tuple(sketches))


def _draw(canvas: Array, shapes: Iterable[Shape], size: tuple[int, int]) -> None:
    """Boxes, lines and points are left out: they follow no outline. Small shapes are drawn over large ones."""
    height, width = size
    stretch = np.array([_CANVAS / width, _CANVAS / height])
    polygons = []
    for shape in shapes:
        value = 1 + xxhash.xxh32_intdigest(ascii(shape.label).encode()) % 255
        if shape.kind == "rle" and shape.runs and min(shape.runs) >= 0 and sum(shape.runs) == height * width:
            x, y = (((np.arange(_CANVAS) + 0.5) / factor).astype(np.int64) for factor in stretch)
            canvas[np.searchsorted(np.cumsum(shape.runs), x * height + y[:, None], "right") % 2 == 1] = value
        for corners in _corners(shape):
            points = np.clip(corners * stretch - 0.5, -4 * _CANVAS, 4 * _CANVAS) * (1 << _FRACTION_BITS)
            polygons.append((points.astype(np.int32), value))
    for points, value in sorted(polygons, key=lambda polygon: -cv2.contourArea(polygon[0])):
        cv2.fillPoly(canvas, [points], (value,), shift=_FRACTION_BITS)


def _corners(shape: Shape) -> Iterable[Array]:
    for part in shape.parts:
        if len(part) % 2 or not math.isfinite(sum(part)):
            continue
        points = np.reshape(part, (-1, 2))
        if shape.kind == "polygon" and len(points) > 2:
            yield points
        elif shape.kind == "circle" and len(points) == 2:
            angles = np.linspace(0, 2 * np.pi, 48)
            yield points[0] + math.dist(*points) * np.column_stack([np.cos(angles), np.sin(angles)])
