"""Labels, photos and predictions, shrunk to the cells at which they are compared. The jobs run in workers."""

import math
from collections.abc import Iterable

import cv2
import numpy as np
from msgspec import Struct, structs

from labelcheck import phrases
from labelcheck.drawing.layers import read_photo, resampled, turned
from labelcheck.formats.opening import open_file
from labelcheck.formats.raster import Array
from labelcheck.formats.reading import identify, open_raster
from labelcheck.formats.refusals import Budget, Refusal, corrupt
from labelcheck.measure.pixel_fates import see_pixels
from labelcheck.model.facts import UNSUPPORTED, Problem, View
from labelcheck.model.loader import Loader
from labelcheck.model.shapes import Shape
from labelcheck.shapes.outlines import EntriesJob
from labelcheck.shapes.raster import fill
from labelcheck.workers.jobs import FileJob

VOID = -1
BACKGROUND = ""
"""The class of what no shape covers."""
_CELLS = 96 * 96

Class = int | str


def grid_for(size: tuple[int, ...], cells: int = _CELLS) -> tuple[int, int]:
    """Rows and columns, in the proportions of `size`."""
    scale = math.sqrt(cells / math.prod(size))
    rows = min(max(1, round(size[0] * scale)), cells)
    return rows, min(max(1, round(size[1] * scale)), cells)


def on_cells(ids: Array, shape: tuple[int, ...]) -> Array:
    return resampled(ids, (shape[1], shape[0]))


class Packed(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    shape: tuple[int, ...] = ()
    type: str = ""
    data: bytes = b""
    classes: tuple[Class | None, ...] = ()
    """Of a label, whose cells are places in this. None is ignored."""

    @property
    def array(self) -> Array:
        return np.frombuffer(self.data, self.type).reshape(self.shape)


def packed(array: Array, classes: Iterable[Class | None] = ()) -> Packed:
    return Packed(None, array.shape, array.dtype.str, array.tobytes(), tuple(classes))


class ShrinkMask(FileJob, frozen=True):
    view: View
    loader: Loader
    cells: tuple[int, int]
    is_binary: bool
    """Targets are cut at a half. Object numbers say only that something is there."""

    def run(self, budget: Budget) -> Packed:
        with open_file(self.file) as file:
            seen = see_pixels(open_raster(identify(file, self.file, self.view, budget)), self.loader)
        least = 1 if self.loader.has_ids else seen.divisor / 2
        values = (int(value >= least if self.is_binary else value) if value else 0 for value in seen.values)
        classes = (value if fate == "fine" else None for value, fate in zip(values, seen.fates, strict=True))
        return packed(on_cells(seen.places, self.cells), classes)


class Grids(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    grids: tuple[Packed, ...] = ()


class ShrinkShapes(EntriesJob, frozen=True):
    def run(self, budget: Budget) -> Grids:
        return Grids(None, tuple(_grid_of(list(map(_filled, shapes)), size) for shapes, size in self.drawings()))


def _grid_of(shapes: list[Shape], size: tuple[int, ...]) -> Packed:
    classes = list(dict.fromkeys([BACKGROUND, *(shape.label for shape in shapes)]))
    canvas = np.zeros(grid_for(size), np.uint16)
    fill(canvas, shapes, size, lambda shape: classes.index(shape.label))
    return packed(canvas, classes)


def _filled(shape: Shape) -> Shape:
    """A box stands for its object, where nothing says more."""
    if shape.kind != "box" or not (box := shape.box):
        return shape
    return structs.replace(shape, kind="polygon", parts=[(*box[:2], box[2], box[1], *box[2:], box[0], box[3])])


class ShrinkPhoto(FileJob, frozen=True):
    size: tuple[int, int]
    """The height and the width to give it."""
    orientation: int
    """The EXIF orientation to apply."""

    def run(self, budget: Budget) -> Packed:
        if not (photo := read_photo(self.file, budget)):
            raise corrupt("the image cannot be read")
        pixels = np.asarray(turned(photo, self.orientation))
        how = cv2.INTER_AREA if self.size[0] < len(pixels) else cv2.INTER_CUBIC
        return packed(cv2.resize(pixels, self.size[::-1], interpolation=how))


class ShrinkPrediction(FileJob, frozen=True):
    """It gives ids, or probabilities with the classes first."""

    size: tuple[int, ...]
    any_size: bool
    classes: int
    ignored: frozenset[int]

    def run(self, budget: Budget) -> Packed:
        with open_file(self.file) as file:
            raster = open_raster(identify(file, self.file, "ids", budget))
            values, is_colored = raster.whole(), raster.facts.colored
        values = values[0] if values.ndim > 2 and len(values) == 1 else values
        if is_colored or values.ndim not in (2, 3):
            raise Refusal(UNSUPPORTED, "it is neither a picture of ids nor an array of probabilities")
        if values.ndim == 3 and len(values) != self.classes:
            raise Refusal(
                UNSUPPORTED, f"its shape is {values.shape}, and the first axis must have {self.classes} classes"
            )
        if values.shape[-2:] != self.size and not self.any_size:
            sizes = f"it is {phrases.size(values.shape[-2:])}, and its sample {phrases.size(self.size)}"
            raise Refusal(UNSUPPORTED, f"{sizes}. If it is only scaled, pass --resizes")
        if not np.isfinite(values).all():
            raise Refusal(UNSUPPORTED, "it holds NaN or infinity")
        if values.ndim == 2 and self.classes == 2 and (values.dtype.kind == "f" or values.max() > 1):
            values = values / (1 if values.dtype.kind == "f" else np.iinfo(values.dtype).max)
            values = (
                np.stack([1 - values, values])
                if 0 <= values.min() <= values.max() <= 1
                else np.stack([0 * values, values])
            )
        return packed(self._ids(values) if values.ndim == 2 else _probabilities(values, grid_for(self.size)))

    def _ids(self, values: Array) -> Array:
        ids = on_cells(values, grid_for(self.size))
        if (
            odd := {value for value in np.unique(ids).tolist() if value % 1 or not 0 <= value < self.classes}
            - self.ignored
        ):
            raise Refusal(UNSUPPORTED, f"it holds {phrases.ranges(odd)}, and there are {self.classes} classes")
        return ids.astype(np.int32)


def _probabilities(values: Array, cells: tuple[int, int]) -> Array:
    """What does not lie from 0 to 1 is taken for logits."""
    planes = stretched(values, cells)
    if planes.min() < -1e-3 or planes.max() > 1 + 1e-3:
        planes = np.exp(planes - planes.max(-1, keepdims=True))
    shares: Array = np.moveaxis(planes.clip(0) / (planes.clip(0).sum(-1, keepdims=True) + 1e-9), -1, 0)
    return shares.astype(np.float16)


def stretched(planes: Array, cells: tuple[int, ...]) -> Array:
    """From the classes first to the classes last."""
    how = cv2.INTER_AREA if planes.shape[1] > cells[0] else cv2.INTER_LINEAR
    return np.stack([cv2.resize(plane.astype(np.float32), cells[::-1], interpolation=how) for plane in planes], -1)
