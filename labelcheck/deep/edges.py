"""The edges of a sketch as a field of directions, and how well two such fields agree.

An edge is a complex number with twice its gradient's angle. So dark-to-light and light-to-dark are the same edge, and
edges that cross at a right angle cancel. Fields are kept as spectra, where one product tries every shift at once.
"""

from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np

from labelcheck.formats.raster import Array
from labelcheck.model.sketches import SIDE

_TINY = 1e-6
_DAMPING = 0.2


def photo_edges(pixels: Array) -> Array:
    """Each edge is weighed against its surroundings, so that a faint outline counts for more than busy texture."""
    field, energy = _gradients(pixels, blur=0.6)
    strength = np.sqrt(energy)
    around = cv2.GaussianBlur(strength, (9, 9), 2)
    return np.asarray(field * (1 / (strength * (around + 0.3 * strength + 0.4 * strength.mean()) + _TINY)))


def label_edges(pixels: Array) -> Array:
    """All outlines count about the same, whatever colours their classes were painted in."""
    field, energy = _gradients(pixels)
    return np.asarray(field * (1 / (cv2.GaussianBlur(energy, (9, 9), 2) + 0.1 * energy.max() + _TINY)))


def photo_spectra(images: Sequence[Array]) -> Array:
    """One for each plane. The images of one sample, such as the channels of a scan, add their edges."""
    return np.stack([spectrum(reduce(np.add, map(photo_edges, planes))) for planes in zip(*images, strict=True)])


def label_spectra(pixels: Array) -> Array:
    return np.stack([spectrum(label_edges(plane)) for plane in pixels])


def spectrum(field: Array) -> Array:
    """The strongest frequencies are damped. Otherwise one long straight line, such as a horizon, decides the fit."""
    waves = _transform(field, 0)
    waves[0, 0] = 0
    power = power_of(waves)
    around = cv2.blur(cv2.copyMakeBorder(power, 1, 1, 1, 1, cv2.BORDER_WRAP), (3, 3))[1:-1, 1:-1]
    return np.asarray(waves * cv2.pow(around * (1 / (float(power.mean()) + _TINY)) + 0.1, -_DAMPING))


def power_of(waves: Array) -> Array:
    return np.asarray(waves.real**2 + waves.imag**2)


def fits_by_shift(photo: Array, label: Array) -> Array:
    """The fit at each shift of the label, with no shift in the middle. Both are spectra, one for each plane."""
    agreement = _transform((photo * label.conj()).sum(axis=0), cv2.DFT_INVERSE).real
    return np.fft.fftshift(agreement / (agreement.std() + _TINY))


def in_place(fits: Array) -> float:
    """The fit without a shift. Labels are not drawn to the pixel, so the nearest shifts count too."""
    middle = slice(SIDE // 2 - 1, SIDE // 2 + 2)
    return round(float(fits[middle, middle].max()), 2)


def _gradients(pixels: Array, blur: float = 0) -> tuple[Array, Array]:
    """The field and its energy, summed over the channels."""
    xx, yy, xy = np.zeros((3, SIDE, SIDE), np.float32)
    for channel in cv2.split(pixels):
        plane = cv2.GaussianBlur(channel.astype(np.float32), (3, 3), blur) if blur else channel
        across, down = (
            cv2.Scharr(plane, cv2.CV_32F, *order, borderType=cv2.BORDER_REPLICATE) for order in ((1, 0), (0, 1))
        )
        xx += across * across
        yy += down * down
        xy += across * down
    return cv2.merge([xx - yy, 2 * xy]).view(np.complex64)[..., 0], xx + yy


def _transform(field: Array, flags: int) -> Array:
    pairs = np.ascontiguousarray(field, np.complex64).view(np.float32).reshape(SIDE, SIDE, 2)
    return np.asarray(cv2.dft(pairs, flags=flags)).view(np.complex64)[..., 0]
