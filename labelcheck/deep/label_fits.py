"""Choose which labels are tried on which images. The work grows in step with the number of samples."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import tee, zip_longest

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from labelcheck.deep import edges
from labelcheck.deep.fitting import FitLabel
from labelcheck.deep.sketchbook import Page, Sketchbook
from labelcheck.formats.raster import Array
from labelcheck.formats.refusals import Budget
from labelcheck.measure.measurer import Measurer
from labelcheck.measure.sketches.sketching import pixels_of
from labelcheck.model.facts import MOST_CHANNELS, Problem
from labelcheck.model.fits import GOOD_FIT, POOR_FIT, Fit, LabelKey, Owner
from labelcheck.model.sketches import Sketch

_MOST_IMAGES = 4
_NEIGHBOURS, _RUN = 2, 32
_POOL_PLANES = 256
_PROBES = 24

_Group = tuple[Sequence[LabelKey], Sequence[int]]
"""Some labels, and the samples on whose images they are tried."""


def fit_labels(book: Sketchbook, measurer: Measurer, ticks: Iterable[object] = ()) -> dict[LabelKey, Fit | None]:
    fits: dict[LabelKey, Fit | None] = {}

    def jobs() -> Iterator[tuple[LabelKey, FitLabel]]:
        for sample, _ in zip_longest(range(len(book)), ticks):
            page = book[sample]
            for place, label in enumerate(page.labels):
                fits[sample, place] = None
                if label and not label.is_flat and (images := _images(page, len(label.planes))):
                    yield (sample, place), FitLabel(images=images, label=label)

    keys, work = tee(jobs())
    for (key, _), answer in zip(keys, measurer.compare((job for _, job in work), batch=16), strict=True):
        fits[key] = answer.fit
    return fits


def probes_of(fits: Mapping[LabelKey, Fit | None]) -> list[LabelKey]:
    """Where most labels fit poorly, the pairs may be shuffled. Then a few are tried on every image."""
    poor = [key for key, fit in fits.items() if fit and fit.stored < POOR_FIT]
    is_most = 2 * len(poor) > sum(fit is not None for fit in fits.values())
    return poor[:: len(poor) // _PROBES] if is_most and len(poor) > _POOL_PLANES else []


def find_owners(
    book: Sketchbook, fits: Mapping[LabelKey, Fit | None], probes: Sequence[LabelKey], measurer: Measurer
) -> dict[LabelKey, Owner]:
    by_depth: dict[int, dict[LabelKey, float]] = defaultdict(dict)
    for key, fit in fits.items():
        if fit and fit.stored < GOOD_FIT:
            by_depth[len(_label(book, key).planes)][key] = fit.stored

    def jobs() -> Iterator[tuple[_Group, FindOwners]]:
        for depth, suspects in by_depth.items():
            for keys, samples in _groups(suspects, [key for key in probes if key in suspects], len(book), depth):
                images = {sample: found for sample in samples if (found := _images(book[sample], depth))}
                places = {sample: place for place, sample in enumerate(images)}
                if images:
                    labels = tuple(_label(book, key) for key in keys)
                    own = tuple(places.get(sample) for sample, _ in keys)
                    yield (keys, [*images]), FindOwners(images=tuple(images.values()), labels=labels, own=own)

    owners: dict[LabelKey, Owner] = {}
    groups, work = tee(jobs())
    for ((keys, samples), _), answer in zip(groups, measurer.compare((job for _, job in work)), strict=True):
        for key, owner in zip(keys, answer.owners, strict=True):
            if owner.fit > (owners[key].fit if key in owners else POOR_FIT):
                owners[key] = Owner(samples[owner.sample], owner.fit)
    return owners


def _groups(suspects: Mapping[LabelKey, float], probes: Sequence[LabelKey], total: int, depth: int) -> Iterator[_Group]:
    """Each suspect meets its neighbours in name order, and the suspects that fit about as poorly."""
    size, run_size = _POOL_PLANES // depth, max(1, _RUN // depth)
    keys = [*suspects]
    for start in range(0, len(keys), run_size):
        run = keys[start : start + run_size]
        nearby = {sample + step for sample, _ in run for step in range(-_NEIGHBOURS, _NEIGHBOURS + 1)}
        yield run, sorted(sample for sample in nearby if 0 <= sample < total)
    worst = keys if len(keys) <= size else [key for key in keys if suspects[key] < POOR_FIT]
    for start in range(0, len(worst), size):
        pool = worst[start : start + size]
        yield pool, sorted({sample for sample, _ in pool})
    for start in range(0, total if probes else 0, size):
        yield probes, range(start, min(total, start + size))


def _label(book: Sketchbook, key: LabelKey) -> Sketch:
    label = book[key[0]].labels[key[1]]
    assert label
    return label


def _images(page: Page, depth: int) -> tuple[Sketch, ...]:
    """Beside a flat label, the few slices of a volume are the colours of one picture."""
    images = [image for image in page.images if image and not image.is_flat]
    if depth == 1:
        images = [replace(x, planes=(plane,)) for x in images if len(x.planes) <= MOST_CHANNELS for plane in x.planes]
    return tuple(image for image in images if len(image.planes) == depth)[:_MOST_IMAGES]


class Owners(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    owners: tuple[Owner, ...] = ()


class FindOwners(Struct, frozen=True):
    """Try each label on the images of each sample."""

    images: tuple[tuple[Sketch, ...], ...]
    labels: tuple[Sketch, ...]
    own: tuple[int | None, ...]
    """For each label, the place of its own sample in `images`."""

    def run(self, budget: Budget) -> Owners:
        """An owner's `sample` is a place in `self.images`."""
        photos = np.stack([edges.photo_spectra([pixels_of(image) for image in images]) for images in self.images])
        labels = np.stack([edges.label_spectra(pixels_of(label)) for label in self.labels])
        table = _unshifted_fits(labels, photos)
        owners = []
        for label, row, own in zip(labels, table, self.own, strict=True):
            if own is not None:
                row[own] = -np.inf
            best = int(row.argmax())
            owners.append(Owner(best, 0 if best == own else edges.in_place(edges.fits_by_shift(photos[best], label))))
        return Owners(owners=tuple(owners))


def _unshifted_fits(labels: Array, photos: Array) -> Array:
    """Of each label on each photo. By Parseval's theorem, the spread over all shifts needs no transform."""
    labels, photos = (spectra.reshape(len(spectra), -1) for spectra in (labels, photos))
    agreement = labels.view(np.float32) @ photos.view(np.float32).T
    return np.asarray(agreement / np.sqrt(edges.power_of(labels) @ edges.power_of(photos).T / 2 + 1e-6))
