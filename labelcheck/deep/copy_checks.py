"""Decide on the sketches whether one sample's images are copies of another's."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from msgspec import Struct

from labelcheck.deep import overlay
from labelcheck.deep.overlay import Difference
from labelcheck.formats.raster import Array
from labelcheck.formats.refusals import Budget
from labelcheck.measure.moves import TURNS
from labelcheck.measure.sketches.gists import gist_of, likeliest_turns
from labelcheck.measure.sketches.sketching import pixels_of
from labelcheck.model.copies import Likeness
from labelcheck.model.facts import Problem
from labelcheck.model.fits import Turn
from labelcheck.model.sketches import Sketch

# Resampling changes fine detail, so it is allowed for. Any two discs are crops of each other: a crop needs more detail.
_IF_SAME_FRAME = Difference(overall=0.1, worst_spot=0.07, detail=0.1)
_IF_RESIZED = Difference(overall=0.2, worst_spot=0.2, detail=0.1)
_IF_CROPPED = Difference(overall=0.2, worst_spot=0.25, detail=0.35)
_SAME_FRAME = 0.98
_CROPPED, _RETONED = 0.01, 3
_OTHER_PAINT, _OTHER_GRAY = 24, 128
_OUTLINE = np.ones((3, 3), np.uint8)


class Confirmed(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    likeness: Likeness | None = None


class ConfirmCopy(Struct, frozen=True):
    """In each pair, the original comes first."""

    images: tuple[tuple[Sketch, ...], tuple[Sketch, ...]]
    labels: tuple[tuple[Sketch, Sketch], ...]

    def run(self, budget: Budget) -> Confirmed:
        """Every image of the sample, and every slice of a volume, must be a copy under one warp."""
        originals = _grays(self.images[0])
        if all(one == other for one, other in (self.images, *self.labels)):  # As where only the metadata differs.
            has_detail = any(overlay.detail_of(plane) >= _IF_SAME_FRAME.detail for plane in originals)
            return Confirmed(None, Likeness()) if has_detail else Confirmed()
        copies = _grays(self.images[1])
        if len(originals) != len(copies):
            return Confirmed()
        middle = len(self.images[0][0].planes) // 2
        is_resized = len({frozenset((side[0].height, side[0].width)) for side in self.images}) > 1
        for turn, warp in _placings(originals[middle], copies[middle]):
            is_cropped = overlay.moved_by(warp) > _CROPPED
            limits = _IF_CROPPED if is_cropped else _IF_RESIZED if is_resized else _IF_SAME_FRAME
            shared, laid = overlay.overlap(warp), [overlay.warped(TURNS[turn](plane), warp) for plane in originals]
            if _are_within([overlay.difference(*pair, shared) for pair in zip(laid, copies, strict=True)], limits):
                is_retoned = abs(float(laid[middle][shared].mean() - copies[middle][shared].mean())) > _RETONED
                shares = [(0.0, 0.0), *(share for pair in self.labels for share in _disagreements(pair, turn, warp))]
                by_value, by_region = map(max, zip(*shares, strict=True))
                return Confirmed(None, Likeness(turn, is_cropped, is_resized, is_retoned, by_value, by_region))
        return Confirmed()


def _grays(images: Sequence[Sketch]) -> Array:
    return np.concatenate([pixels_of(image, gray=True)[..., 0] for image in images])


def _placings(original: Array, copy: Array) -> Iterator[tuple[Turn, Array]]:
    """The ways in which the original may lie on the copy, the simplest first."""
    turns = likeliest_turns(gist_of(original), gist_of(copy))
    yield from ((turn, overlay.NO_WARP) for turn, likeness in turns if likeness > _SAME_FRAME)
    for turn, _ in turns:
        if (warp := overlay.align(TURNS[turn](original), copy)) is not None:
            yield turn, warp


def _are_within(planes: Sequence[Difference], limits: Difference) -> bool:
    detailed = [plane for plane in planes if plane.detail >= limits.detail]
    return (
        bool(detailed)
        and all(plane.overall <= limits.overall for plane in detailed)
        and all(plane.worst_spot <= limits.worst_spot for plane in planes)
    )


def _disagreements(labels: tuple[Sketch, Sketch], turn: Turn, warp: Array) -> Iterator[tuple[float, float]]:
    """For each plane, the share that differs by value and the share that differs by region."""
    shared = overlay.overlap(warp)

    def share(differs: Array) -> float:
        # Outlines never agree to the pixel after a resize, so thin differences do not count.
        return float(cv2.morphologyEx((differs & shared).astype(np.uint8), cv2.MORPH_OPEN, _OUTLINE)[shared].mean())

    for original, copy in zip(*map(pixels_of, labels), strict=False):
        laid = overlay.warped(TURNS[turn](original), warp, cv2.INTER_NEAREST).reshape(original.shape)
        by_value = None
        if laid.shape == copy.shape:  # A label of two values is grey, and says nothing about its ids.
            step = _OTHER_PAINT if copy.shape[2] > 1 else _OTHER_GRAY
            by_value = share((np.abs(laid.astype(np.int16) - copy) > step).any(axis=2))
        by_region = 0 if by_value == 0 else share(_splits(laid, copy) | _splits(copy, laid))
        yield by_region if by_value is None else by_value, by_region


def _splits(label: Array, other: Array) -> Array:
    """Where `other` is not what it mostly is under that colour of `label`."""
    own, theirs = (_colors(x) for x in (label, other))
    pairs, pixels = np.unique(own << 24 | theirs, return_counts=True)
    by_size = pairs[np.argsort(-pixels, kind="stable")]
    usual = by_size[np.unique(by_size >> 24, return_index=True)[1]]
    return np.asarray(~np.isin(own << 24 | theirs, usual))


def _colors(label: Array) -> Array:
    wide = label.astype(np.int64)
    return np.asarray(wide @ (1, 1 << 8, 1 << 16) if label.shape[2] > 1 else wide[..., 0] // _OTHER_GRAY)
