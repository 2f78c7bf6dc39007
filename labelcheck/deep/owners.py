"""Try some labels on the images of other samples."""

import numpy as np
from msgspec import Struct

from labelcheck.deep import edges
from labelcheck.formats.raster import Array
from labelcheck.formats.refusals import Budget
from labelcheck.measure.sketches.sketching import pixels_of
from labelcheck.model.facts import Problem
from labelcheck.model.fits import Owner
from labelcheck.model.sketches import Sketch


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
