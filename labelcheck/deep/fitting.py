"""Fit one label to its own image: as it is stored, and then moved in each way that a pipeline gets wrong."""

from collections.abc import Iterable, Iterator, Mapping

import cv2
import numpy as np
from msgspec import Struct

from labelcheck.deep import edges
from labelcheck.formats.raster import Array
from labelcheck.formats.refusals import Budget
from labelcheck.measure.moves import TURNS, moved
from labelcheck.measure.sketches.sketching import pixels_of
from labelcheck.model.facts import Problem
from labelcheck.model.fits import GOOD_FIT, Attempt, Fit, Move, OwnerSearch, Sides
from labelcheck.model.sketches import SIDE, Sketch

_SHIFTS = np.abs(np.arange(SIDE) - SIDE // 2)
_DISTANCE = np.maximum.outer(_SHIFTS, _SHIFTS)
_IS_SHIFT = (_DISTANCE >= 3) & (_DISTANCE <= SIDE // 3)
_PEAK_RADIUS = 4
_COMMON_ASPECTS = (3 / 4, 2 / 3, 9 / 16, 1 / 2)
_SHARES = (0.9, 0.85, 0.8, 0.75, 0.71, 2 / 3, 0.62, 9 / 16, 0.5)
"""The shares of a side that a padded picture may fill. One of them puts any outline within two pixels of its place."""
_STEP_WINDOW, _FLAT_WINDOW = np.ones((2, 2), np.uint8), np.ones((9, 9), np.uint8)

_Span = tuple[int, float, float]
"""An axis, and where the picture starts and ends on it between the padding."""
_Content = list[tuple[float, float]]


class Fitted(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    fit: Fit | None = None


class FitLabel(Struct, frozen=True):
    images: tuple[Sketch, ...]
    label: Sketch

    def run(self, budget: Budget) -> Fitted:
        images, label = [pixels_of(image) for image in self.images], pixels_of(self.label)
        photo = edges.photo_spectra(images)
        fits = edges.fits_by_shift(photo, edges.label_spectra(label))
        stored, attempts = edges.in_place(fits), dict[OwnerSearch, Attempt]()
        if stored < GOOD_FIT:
            scalings = _scalings(self.images[0], self.label, images[0], label)
            for attempt in (_best_shift("shift", Move(), fits), *_attempts(photo, label, scalings)):
                if attempt.search not in attempts or attempt.fit > attempts[attempt.search].fit:
                    attempts[attempt.search] = attempt
        better = tuple(attempt for attempt in attempts.values() if attempt.fit > stored)
        outline = np.stack([_range(plane, _STEP_WINDOW) > 32 for plane in label])
        length = int(np.count_nonzero(outline))
        on_flat = min(_count_on_flat(image, outline) for image in images) / max(1, length)
        return Fitted(fit=Fit(stored, better, round(on_flat, 2), _sides(images[0], label), length))


def _attempts(photo: Array, label: Array, scalings: Mapping[Move, OwnerSearch]) -> Iterator[Attempt]:
    def fits_after(move: Move) -> Array:
        planes = label[::-1] if move.reverse_slices else label
        return edges.fits_by_shift(photo, edges.label_spectra(np.stack([moved(plane, move) for plane in planes])))

    turns = [Move(turn) for turn in TURNS if turn != "none"] + [Move(reverse_slices=True)] * (len(label) > 1)
    for move in turns:
        fits = fits_after(move)
        yield Attempt("turn", move, edges.in_place(fits))
        yield _best_shift("turn-and-shift", move, fits)
    for move, search in scalings.items():
        yield Attempt(search, move, edges.in_place(fits_after(move)))


def _best_shift(search: OwnerSearch, move: Move, fits: Array) -> Attempt:
    y, x = divmod(int(np.where(_IS_SHIFT, fits, -np.inf).argmax()), SIDE)
    elsewhere = fits.copy()
    elsewhere[y - _PEAK_RADIUS : y + _PEAK_RADIUS + 1, x - _PEAK_RADIUS : x + _PEAK_RADIUS + 1] = 0
    shifted = Move(move.turn, shift=(x / SIDE - 0.5, y / SIDE - 0.5), reverse_slices=move.reverse_slices)
    return Attempt(search, shifted, round(float(fits[y, x]), 2), round(float(elsewhere.max()), 2))


def _scalings(image: Sketch, label: Sketch, image_pixels: Array, label_pixels: Array) -> dict[Move, OwnerSearch]:
    """A letterbox pads a picture to another shape. The moves take the padding off the label, or put it on.

    The likely paddings follow from the shapes of the two files, and from the photo's bars. Where both files are square,
    the common shapes of photos are tried. All other paddings are guesses, which cost too much for a volume.
    """
    aspects = {sketch.height / sketch.width for sketch in (image, label)}
    aspects = {aspect for aspect in aspects if not 0.95 < aspect < 1.05}
    on_image, on_label = _content(image_pixels), _content(label_pixels)
    likely = [(axis, *span) for axis, span in enumerate(on_image)]
    for aspect in sorted(aspects) or (*_COMMON_ASPECTS, *(1 / aspect for aspect in _COMMON_ASPECTS)):
        axis, share = (1, aspect) if aspect < 1 else (0, 1 / aspect)
        likely += [(axis, (1 - share) / 2, (1 + share) / 2), (axis, 0, share)]
    guessed = [(axis, *span) for axis, span in enumerate(on_label)]
    guessed += [(axis, (1 - share) / 2, (1 + share) / 2) for axis in (0, 1) for share in _SHARES]
    searches: dict[OwnerSearch, list[_Span]] = {"scale": guessed if len(label_pixels) == 1 else [], "letterbox": likely}
    return {move: search for search, spans in searches.items() for move in _paddings(spans, on_image, on_label)}


def _paddings(spans: Iterable[_Span], on_image: _Content, on_label: _Content) -> Iterator[Move]:
    """Padding is flat, which rules most spans out at no cost."""
    for axis, start, end in spans:
        share, offset = end - start, (start + end - 1) / 2
        if not 0.25 <= share <= 0.95:
            continue
        for content, scale, shift in ((on_image, share, offset), (on_label, 1 / share, -offset / share)):
            if start - 2 / SIDE <= content[axis][0] and content[axis][1] <= end + 2 / SIDE:
                scale, shift = round(scale, 3), round(shift, 3)
                yield Move(scale=(1, scale), shift=(0, shift)) if axis else Move(scale=(scale, 1), shift=(shift, 0))


def _content(pixels: Array) -> _Content:
    """Across and down: where the lines that are not flat start and end, as shares."""
    grey, spans = pixels[..., pixels.shape[-1] // 2], []
    for others in ((0, 1), (0, 2)):
        lines = np.flatnonzero(np.ptp(grey, axis=others) > 12)
        spans.append((int(lines[0]) / SIDE, (int(lines[-1]) + 1) / SIDE) if len(lines) else (0.0, 1.0))
    return spans


def _count_on_flat(image: Array, outline: Array) -> int:
    is_flat = np.stack([_range(plane, _FLAT_WINDOW) == 0 for plane in image])
    return int(np.count_nonzero(outline & is_flat))


def _range(picture: Array, window: Array) -> Array:
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) if picture.shape[2] == 3 else picture
    return np.asarray(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, window))


def _sides(image: Array, label: Array) -> Sides | None:
    if label.shape[-1] > 1:
        return None
    front = label[..., 0] > 127
    if front.all() or not front.any():
        return None
    frame = np.concatenate([front[:, 1], front[:, -2], front[:, :, 1], front[:, :, -2]])
    tall, mask = image.reshape(-1, SIDE, image.shape[-1]), front.reshape(-1, SIDE).astype(np.uint8)
    contrast = np.subtract(cv2.mean(tall, mask), cv2.mean(tall, 1 - mask))[: image.shape[-1]]
    return Sides(round(float(frame.mean()), 2), tuple(np.resize(contrast, 3).round(1).tolist()))
