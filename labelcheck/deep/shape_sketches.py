"""Draw the polygons of a sample as the sketch of a mask."""

from contextlib import suppress

import numpy as np
import xxhash
from msgspec import Struct

from labelcheck.formats.opening import open_file
from labelcheck.formats.refusals import Budget, Refusal
from labelcheck.measure.sketches.sketching import sketch_label
from labelcheck.model.facts import Problem
from labelcheck.model.shape_format import ShapeFormat
from labelcheck.model.shapes import Shape
from labelcheck.model.sketches import SIDE, Sketch
from labelcheck.shapes.raster import fill
from labelcheck.workers.jobs import FileJob

_CANVAS = 4 * SIDE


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
        with open_file(self.file) as file:
            for spans, size in self.entries:
                file.seek(0)
                canvas = np.zeros((_CANVAS, _CANVAS), np.uint8)
                with suppress(Refusal):  # The plain scan has reported it.
                    fill(canvas, self.format.shapes_of(file, spans, size), size, _value_of)
                sketches.append(sketch_label([canvas], size, is_soft=False))
        return Sketches(sketches=tuple(sketches))


def _value_of(shape: Shape) -> int:
    return 1 + xxhash.xxh32_intdigest(ascii(shape.label).encode()) % 255
