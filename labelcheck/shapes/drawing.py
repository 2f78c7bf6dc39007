"""Draw polygons and boxes on their photo, with the bad ones marked."""

import math
import zlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

import cv2
import numpy as np
from msgspec.structs import replace
from PIL import Image, ImageDraw, ImageOps

from labelcheck.drawing import layers
from labelcheck.files.address import Ref
from labelcheck.formats.opening import open_file
from labelcheck.formats.raster import Array
from labelcheck.formats.refusals import Budget, Refusal
from labelcheck.measure.moves import moved
from labelcheck.model.drawings import Drawing, Swatch
from labelcheck.model.facts import UNSUPPORTED
from labelcheck.model.fits import Move
from labelcheck.model.shape_format import ShapeFormat
from labelcheck.model.shapes import Shape
from labelcheck.phrases import listing
from labelcheck.shapes.mending import Point
from labelcheck.shapes.raster import fill, paths_of
from labelcheck.workers.jobs import FileJob

Color = tuple[int, ...]
_BLANK_SIZE = 480, 640
_MOST_SHAPES, _LEGEND_ENTRIES = 2000, 100
_FARTHEST = 1 << 20
_SMALL = 12
"""A bad shape of fewer pixels across gets a ring, so that it can be found."""


class DrawShapes(FileJob, frozen=True):
    """Draw a label of polygons and boxes on its photo."""

    format: ShapeFormat
    photo: Ref | None
    side: int
    bad: frozenset[str]
    """The members to mark."""
    turns: bool
    """Whether the loader applies the photo's EXIF rotation."""
    move: Move | None = None

    def run(self, budget: Budget) -> Drawing:
        photo = _photo(self, budget)
        size = photo.size[::-1] if photo else _BLANK_SIZE
        shapes: list[Shape] = []
        with (
            suppress(Refusal, OSError),
            open_file(self.file) as file,
        ):  # A file that does not parse leaves the photo.
            shapes += self.format.shapes_of(file, self.file.spans, size)
        if not (photo or shapes):
            raise Refusal(UNSUPPORTED, "there is neither a photo nor a shape to draw")
        if not (photo or self.format.is_relative):  # A canvas that holds the shapes.
            values = [value for shape in shapes for path in (*shape.parts, shape.box or ()) for value in path]
            size = (math.ceil(max([1, *filter(math.isfinite, values)]) * 1.05),) * 2
        scale = self.side / max(size)
        frame = max(1, round(size[1] * scale)), max(1, round(size[0] * scale))
        marked = [shape.member for shape in shapes if shape.member in self.bad]
        shown = sorted(shapes, key=lambda shape: shape.member in self.bad)[-_MOST_SHAPES:]
        colors = [layers.ALARM if shape.member in self.bad else _color(shape.label) for shape in shown]
        places = {id(shape): place for place, shape in enumerate(shown, 1)}
        canvas, marks = np.zeros(frame[::-1], np.uint16), Image.new("RGBA", frame)
        for _, group in groupby(shown, key=lambda shape: shape.member in self.bad):
            fill(canvas, group, size, lambda shape: places[id(shape)])
        areas = Image.fromarray(np.array([(0, 0, 0, 0), *((*color, 255) for color in colors)], np.uint8)[canvas])
        for shape, color in zip(shown, colors, strict=True):
            _outline(ImageDraw.Draw(marks), shape, scale, frame, color, is_bad=shape.member in self.bad)
        if move := self.move:
            areas, marks = (Image.fromarray(moved(np.asarray(layer), move)).resize(frame) for layer in (areas, marks))
        drawing = layers.stacked(photo and photo.resize(frame), areas, marks)
        drawn = {shape.label for shape in shapes if shape.member not in self.bad}
        labels = sorted(drawn, key=lambda label: (isinstance(label, str), label))[:_LEGEND_ENTRIES]
        legend = tuple(Swatch(str(label), "#" + bytes(_color(label)).hex(), 0, is_valid=True) for label in labels)
        return replace(drawing, legend=legend, caption=f"Marked: {listing(marked, 3)}." if marked else "")


def _photo(job: DrawShapes, budget: Budget) -> Image.Image | None:
    """Turned by its EXIF tag where the loader does that."""
    if not job.photo:
        return None
    try:
        with open_file(job.photo) as file, Image.open(file) as photo:
            budget.admit_for_drawing(photo.size[::-1], layers.MOST_PIXELS)
            budget.admit(photo.size[::-1])
            return ((job.turns and ImageOps.exif_transpose(photo)) or photo).convert("RGB")
    except (Refusal, OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return None


def _color(label: int | str) -> Color:
    """The same on every card."""
    return layers.class_color(1 + (abs(label) if isinstance(label, int) else zlib.crc32(label.encode())))


def _outline(
    pen: ImageDraw.ImageDraw,
    shape: Shape,
    scale: float,
    frame: tuple[int, int],
    color: Color,
    *,
    is_bad: bool,
) -> None:
    def placed(values: Sequence[float]) -> list[Point]:
        pairs = zip(values[::2], values[1::2], strict=False)
        return [(x * scale, y * scale) for x, y in pairs if abs(x) + abs(y) < _FARTHEST]

    paths = paths_of(shape)
    if box := shape.box:
        paths.append((*box[:2], box[2], box[1], *box[2:], box[0], box[3]))
    outlines = list(filter(None, map(placed, paths)))
    for points in outlines:
        starts = points + points[: shape.kind != "line"]
        for start, end in zip(points, points if shape.kind == "point" else starts[1:] or starts, strict=False):
            is_seen, *ends = cv2.clipLine(
                (0, 0, frame[0] + 1, frame[1] + 1), *((round(x), round(y)) for x, y in (start, end))
            )
            if is_seen and shape.kind == "point":
                pen.circle(start, 3, fill=color)
            elif is_seen:
                pen.line([(x, y) for x, y in ends], fill=color, width=4 if is_bad else 2)
    if is_bad and outlines:
        corners = np.concatenate(outlines)
        farthest = corners[np.abs(corners / frame - 0.5).max(axis=1).argmax()]
        if (np.abs(farthest - np.clip(farthest, 0, frame)) > _SMALL / 4).any():
            _point_to(pen, farthest, frame, color)
        elif np.ptp(corners, axis=0).max() < _SMALL:
            pen.circle(tuple(corners.mean(axis=0)), _SMALL, outline=color, width=3)


def _point_to(pen: ImageDraw.ImageDraw, spot: Array, frame: tuple[int, int], color: Color) -> None:
    """An arrow at the picture's edge, towards what lies outside."""
    middle = np.array(frame) / 2
    way = (spot - middle) / np.abs((spot - middle) / middle).max()
    along = way / np.hypot(*way)
    tip, aside = middle + way - 3 * along, np.array([-along[1], along[0]])
    pen.line([tuple(tip - 44 * along), tuple(tip - 16 * along)], fill=color, width=5)
    pen.polygon(
        [tuple(tip), *(tuple(tip - 20 * along + side * aside) for side in (11, -11))], fill=color, outline="white"
    )
