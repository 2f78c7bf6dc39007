"""Reduce shapes to outlines, which can be compared whatever their order and their spelling."""

import math
from array import array

import xxhash
from msgspec import Struct

from labelcheck.formats.opening import open_file
from labelcheck.formats.refusals import Budget
from labelcheck.model.facts import Problem
from labelcheck.model.shape_format import ShapeFormat
from labelcheck.model.shapes import Shape
from labelcheck.workers.jobs import FileJob

_FARTHEST = 1 << 30


class Outline(Struct, frozen=True, array_like=True, gc=False):
    label: int | str
    corners: bytes
    """The x and y of each, in whole pixels, as 32-bit integers. They are sorted, so their order in the file is lost."""
    runs: int = 0
    """Of an RLE, a hash."""


class Outlines(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    labels: tuple[frozenset[Outline], ...] = ()


class OutlineShapes(FileJob, frozen=True):
    """Outline the shapes of some samples of one file."""

    format: ShapeFormat
    entries: tuple[tuple[bytes, tuple[int, ...]], ...]
    """Each sample's spans, and the height and width of its image."""

    def run(self, budget: Budget) -> Outlines:
        labels = []
        with open_file(self.file) as file:
            for spans, size in self.entries:
                file.seek(0)
                labels.append(frozenset(map(_outline, self.format.shapes_of(file, spans, size))))
        return Outlines(labels=tuple(labels))


def _outline(shape: Shape) -> Outline:
    if shape.runs:
        return Outline(shape.label, b"", xxhash.xxh3_64_intdigest(repr(list(map(int, shape.runs))).encode()))
    points = [point for part in shape.parts for point in zip(part[::2], part[1::2], strict=False)]
    if shape.kind == "circle" and len(points) == 2:  # Any point of the rim gives the same circle.
        (x, y), radius = points[0], math.dist(*points)
        points = [(x - radius, y), (x + radius, y)]
    elif shape.box and not points:
        points = [(x, y) for x in shape.box[::2] for y in shape.box[1::2]]
    corners = {(round(x), round(y)) for x, y in points if abs(x) + abs(y) < _FARTHEST}
    return Outline(shape.label, array("i", [value for corner in sorted(corners) for value in corner]).tobytes())
