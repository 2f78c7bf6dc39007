"""What may be mended in a file of shapes, and the geometry of it. Each format writes the result in its own way."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec import Struct, field

from labelcheck.model.facts import Problem
from labelcheck.model.shapes import SLACK, Shape

_MOST_OVERSHOOT = 0.1
"""Of the image's side. A shape that lies further out was not drawn on this image, and clipping would hide that."""
Point = tuple[float, float]


class Mending(Struct, frozen=True):
    """What may be mended in the shapes of one image."""

    size: tuple[int, ...]
    """Its real height and width."""
    resize: bool
    clip: bool


class Changes(Struct, frozen=True):
    """For one file. Images are named by their members, which is empty in a file of one image."""

    dropped: frozenset[str] = frozenset()
    plans: dict[str, Mending] = field(default_factory=dict)
    cures_faults: bool = False
    """Also mend the faults that the format marks as mendable."""


class Mended(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    content: bytes = b""
    kept: int = 0
    dropped: tuple[tuple[str, bytes], ...] = ()
    """The member and the file name of each image that was left out."""
    clipped: int = 0
    renumbered: int = 0


def is_slip(declared: Sequence[int], size: tuple[int, ...], shapes: Iterable[Shape]) -> bool:
    """Whether only the declared size is wrong, and the shapes were drawn on the photo as it is.

    Shapes that fit both sizes prove nothing: the photo may have been stretched or turned since.
    """
    shapes = list(shapes)

    def fit(height: int, width: int) -> bool:
        paths = (path for shape in shapes for path in (*shape.parts, shape.box) if path)
        return all(max(path[0::2]) <= width + SLACK and max(path[1::2]) <= height + SLACK for path in paths)

    if any(shape.runs for shape in shapes) or not fit(*size):
        return False
    offsets = [abs(stated - real) for stated, real in zip(declared, size, strict=True)]
    if min(declared) <= 0 or max(offsets) <= SLACK or not shapes:
        return True
    return (min(offsets) <= SLACK or tuple(declared) == size[::-1]) and not fit(*declared)


@dataclass
class Clipper:
    plan: Mending
    least: int = 0
    """What a negative coordinate becomes. VOC counts from 1."""
    count: int = 0

    def clipped(self, *paths: Sequence[float], is_relative: bool = False) -> list[list[float]] | None:
        """What is inside the image of one shape's outlines. None if it need not be clipped, or should not.

        Four numbers are the corners of a box.
        """
        if not self.plan.clip:
            return None
        sides = self.plan.size[::-1]
        limits = (1, 1) if is_relative else sides
        ends = [(path[axis::2], axis) for path in paths for axis in (0, 1) if path[axis::2]]
        spills = [(max(-min(values), max(values) - limits[axis]) / limits[axis], axis) for values, axis in ends]
        if all(share * sides[axis] <= SLACK for share, axis in spills) or not max(spills)[0] <= _MOST_OVERSHOOT:
            return None
        inside = [
            [min(self.least if value < 0 else value, limits[i % 2]) for i, value in enumerate(path)]
            if len(path) == 4
            else clipped_polygon(path, limits)
            for path in paths
        ]
        if not all(map(area_of, inside)):
            return None  # Nothing of some outline is inside.
        self.count += 1
        return inside


def clipped_polygon(path: Sequence[float], limits: Sequence[float]) -> list[float]:
    """By Sutherland and Hodgman: each edge of the image cuts in turn. To move the corners would bend the sides."""
    points: list[Point] = list(zip(path[::2], path[1::2], strict=True))
    for axis, edge, sign in ((0, 0, 1), (1, 0, 1), (0, limits[0], -1), (1, limits[1], -1)):
        kept = []
        for start, end in zip(points[-1:] + points[:-1], points, strict=True):
            before, after = sign * (start[axis] - edge), sign * (end[axis] - edge)
            if before * after < 0:
                along = round(start[1 - axis] + (end[1 - axis] - start[1 - axis]) * before / (before - after), 6)
                kept.append((along, edge) if axis else (edge, along))
            if after >= 0:
                kept.append(end)
        points = kept
    return [value for point in points for value in point]


def area_of(path: Sequence[float]) -> float:
    """Of a polygon, or of a box by two corners."""
    if len(path) == 4:
        return abs((path[2] - path[0]) * (path[3] - path[1]))
    return abs(math.fsum(path[i - 2] * path[i + 1] - path[i] * path[i - 1] for i in range(0, len(path), 2))) / 2
