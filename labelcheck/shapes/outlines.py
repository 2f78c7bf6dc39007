"""Reduce shapes to outlines, which can be compared whatever their order and their spelling."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence

import xxhash
from msgspec import Struct

from labelcheck.files.address import Ref
from labelcheck.formats.opening import open_file
from labelcheck.formats.refusals import Budget
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Facts, Problem
from labelcheck.model.samples import Dataset
from labelcheck.model.shape_format import ShapeFormat
from labelcheck.model.shapes import Shape
from labelcheck.shapes.mending import area_of
from labelcheck.workers.jobs import FileJob

_FARTHEST = 1 << 30
_ENTRIES = 1024


class Outline(Struct, frozen=True, array_like=True, gc=False):
    label: int | str
    corners: bytes
    """The x and y of each, in whole pixels, as 32-bit integers. They are sorted, so their order in the file is lost."""
    runs: int = 0
    """Of an RLE, a hash."""
    area: int = 0
    keypoints: tuple[float, ...] = ()


class Outlines(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    labels: tuple[frozenset[Outline], ...] = ()


class EntriesJob(FileJob, frozen=True):
    """A job on the shapes of some samples of one file."""

    format: ShapeFormat
    entries: tuple[tuple[bytes, tuple[int, ...]], ...]
    """Each sample's spans, and the height and width of its image."""

    def drawings(self) -> Iterator[tuple[list[Shape], tuple[int, ...]]]:
        with open_file(self.file) as file:
            for spans, size in self.entries:
                file.seek(0)
                yield list(self.format.shapes_of(file, spans, size)), size


class OutlineShapes(EntriesJob, frozen=True):
    def run(self, budget: Budget) -> Outlines:
        return Outlines(labels=tuple(frozenset(map(_outline, shapes)) for shapes, _ in self.drawings()))


def _outline(shape: Shape) -> Outline:
    if shape.runs:
        return Outline(
            shape.label,
            b"",
            xxhash.xxh3_64_intdigest(repr(list(map(int, shape.runs))).encode()),
            int(sum(shape.runs[1::2])),
        )
    points = [point for part in shape.parts for point in zip(part[::2], part[1::2], strict=False)]
    if shape.kind == "circle" and len(points) == 2:  # Any point of the rim gives the same circle.
        (x, y), radius = points[0], math.dist(*points)
        points = [(x - radius, y), (x + radius, y)]
    elif shape.box and not points:
        points = [(x, y) for x in shape.box[::2] for y in shape.box[1::2]]
    corners = {(round(x), round(y)) for x, y in points if abs(x) + abs(y) < _FARTHEST}
    packed = array("i", [value for corner in sorted(corners) for value in corner]).tobytes()
    paths = [path for path in shape.parts or [shape.box or ()] if not len(path) % 2 and sum(map(abs, path)) < _FARTHEST]
    keypoints = tuple(round(value, 4) for value in shape.keypoints if math.isfinite(value))
    return Outline(shape.label, packed, 0, round(sum(map(area_of, paths))), keypoints)


def upright_size(image: Facts) -> tuple[int, ...]:
    """As labelling tools show it."""
    return image.shape[-2:][:: -1 if image.orientation > 4 else 1]


def outlines_of(
    dataset: Dataset, labels: Sequence[tuple[Ref, tuple[int, ...]]], measurer: Measurer
) -> list[frozenset[Outline] | None]:
    """Of each label, on an image of the given size. None where its file cannot be read.

    A job takes many of one file, which may have to be downloaded.
    """
    assert dataset.format
    by_file: dict[str, list[int]] = defaultdict(list)
    for place, (ref, _) in enumerate(labels):
        by_file[ref.path].append(place)
    chunks = [own[start : start + _ENTRIES] for own in by_file.values() for start in range(0, len(own), _ENTRIES)]
    jobs = (
        OutlineShapes(
            dataset.store.resolve(labels[chunk[0]][0]),
            dataset.format,
            tuple((labels[place][0].spans, labels[place][1]) for place in chunk),
        )
        for chunk in chunks
    )
    found: list[frozenset[Outline] | None] = [None] * len(labels)
    for chunk, answer in zip(chunks, measurer.run(jobs), strict=True):
        for place, outlines in zip(chunk, answer.labels, strict=False):
            found[place] = outlines
    return found
