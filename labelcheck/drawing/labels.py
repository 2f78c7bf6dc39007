"""Paint a label so that a person can see it: over its photo, with the offending pixels marked."""

import numpy as np
from msgspec.structs import replace
from PIL import Image

from labelcheck import phrases
from labelcheck.drawing import layers
from labelcheck.files.address import Ref
from labelcheck.formats.opening import open_file
from labelcheck.formats.raster import Array, Raster
from labelcheck.formats.reading import identify, open_raster
from labelcheck.formats.refusals import Budget, corrupt
from labelcheck.measure.moves import moved
from labelcheck.measure.pixel_fates import see_pixels
from labelcheck.measure.seams import on_slopes
from labelcheck.model.drawings import Drawing, Swatch
from labelcheck.model.facts import Number, View
from labelcheck.model.fits import Move
from labelcheck.model.loader import HARMLESS, Fate, Loader
from labelcheck.workers.jobs import FileJob

_IGNORED = (235, 235, 235)
_ZOOM_PIXELS, _ZOOM_FACTOR = 25, 8
_SMALL_SHARE = 0.02
"""Larger faults need no close-up."""
_LEGEND_ENTRIES = 40


class DrawPhoto(FileJob, frozen=True):
    side: int

    def run(self, budget: Budget) -> Drawing:
        if not (photo := layers.read_photo(self.file, budget)):
            raise corrupt("the image cannot be read")
        return layers.stacked(photo.resize(layers.scaled(photo.size, self.side / max(photo.size))))


class Draw(FileJob, frozen=True):
    """Paint a label over its photo."""

    view: View
    loader: Loader
    photo: Ref | None
    side: int
    """The longer side of the picture, in pixels."""
    marks_seams: bool = False
    """Also mark the false ids that a smooth resize leaves along borders."""
    move: Move | None = None
    """Move the label so, and stretch it over the photo, as `--deep` does to compare them."""

    def run(self, budget: Budget) -> Drawing:
        with open_file(self.file) as file:
            raster = open_raster(identify(file, self.file, self.view, budget))
            budget.admit_for_drawing(raster.facts.shape, layers.MOST_PIXELS)
            read = see_pixels(raster, self.loader)
        places, seen, fates = read.places, read.values, read.fates
        white = 0 if self.loader.has_ids else read.divisor
        colors = np.array([_color(value, fate, white) for value, fate in zip(seen, fates, strict=True)], np.uint8)
        is_bad = np.array([fate not in HARMLESS for fate in fates])

        planes = _planes(places, raster)
        index = _telling_plane(planes, is_bad)
        plane, is_volume = planes[index], len(raster.facts.shape) > 2
        under = len(planes) - 1 - index if self.move and self.move.reverse_slices else index
        photo = layers.read_photo(self.photo, budget, under if is_volume else None)
        if self.move and photo:
            plane = layers.resampled(moved(plane, self.move), photo.size)
        marked = is_bad[plane] | on_slopes(plane) if self.marks_seams else is_bad[plane]

        scale = self.side / max(*plane.shape, *(photo.size if photo else ()))
        size = layers.scaled((plane.shape[1], plane.shape[0]), scale)
        drawing = layers.stacked(
            photo and photo.resize(layers.scaled(photo.size, scale)),
            Image.fromarray(colors[layers.resampled(plane, size)]),
            layers.marks_on(marked, size, rings=not self.marks_seams) if marked.any() else None,
        )
        pixels = np.sum([np.bincount(part, minlength=len(seen)) for part in np.array_split(places.ravel(), 16)], 0)
        legend, values = _legend(seen, colors, pixels, is_bad), len(set(seen))
        remarks = []
        if len(planes) > 1:
            remarks.append(f"{'Slice' if is_volume else 'Channel'} {index} of 0-{len(planes) - 1}.")
        if photo and photo.size[::-1] != plane.shape:
            remarks.append(f"A label of {phrases.size(plane.shape)} on an image of {phrases.size(photo.size[::-1])}.")
        if self.loader.has_ids and len(legend) < values:
            remarks.append(f"The legend names {len(legend)} of {values:,} values.")
        return replace(
            drawing,
            zoom=_zoom(plane, colors, marked) if self.marks_seams or 0 < marked.mean() < _SMALL_SHARE else b"",
            legend=legend,
            caption=" ".join(remarks),
        )


def _color(value: Number | None, fate: Fate, white: float) -> tuple[int, ...]:
    """Targets are drawn in grey, up to the value `white`; ids, for which it is 0, in colour."""
    if fate != "fine" or value is None:
        return _IGNORED if fate == "ignored" else layers.ALARM
    return (round(255 * value / white),) * 3 if white else layers.class_color(int(value))


def _legend(seen: list[Number | None], colors: Array, pixels: Array, is_bad: Array) -> tuple[Swatch, ...]:
    swatches: dict[str, Swatch] = {}
    for index in sorted(np.lexsort((-pixels, ~is_bad))[:_LEGEND_ENTRIES]):
        value = seen[index]
        name = "unknown colour" if value is None else phrases.number(value)
        total = int(pixels[index]) + (swatches[name].pixels if name in swatches else 0)
        swatches[name] = Swatch(name, "#" + colors[index].tobytes().hex(), total, not is_bad[index])
    return tuple(swatches.values())


def _planes(places: Array, raster: Raster) -> Array:
    if raster.planes == "last" and not raster.facts.colored:
        places = np.moveaxis(places, -1, 0)
    return places.reshape(-1, *raster.facts.shape[-2:])


def _telling_plane(planes: Array, is_bad: Array) -> int:
    """Of a volume or several channels, the first plane with a fault, or else the one with the most in it."""
    faulty = is_bad[planes].any(axis=(1, 2))
    return int(faulty.argmax() if faulty.any() else np.count_nonzero(planes, axis=(1, 2)).argmax())


def _zoom(plane: Array, colors: Array, marked: Array) -> bytes:
    y, x = map(int, np.unravel_index(marked.argmax(), marked.shape))
    top = max(0, min(y - _ZOOM_PIXELS // 2, plane.shape[0] - _ZOOM_PIXELS))
    left = max(0, min(x - _ZOOM_PIXELS // 2, plane.shape[1] - _ZOOM_PIXELS))
    crop = colors[plane[top : top + _ZOOM_PIXELS, left : left + _ZOOM_PIXELS]]
    return layers.encoded(Image.fromarray(crop.repeat(_ZOOM_FACTOR, 0).repeat(_ZOOM_FACTOR, 1)), "PNG")
