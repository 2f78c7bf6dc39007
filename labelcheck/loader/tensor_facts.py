"""Reduce an item's image and target to facts. All that is learnt from their pixels is learnt here."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from labelcheck.formats.arrays import array_raster, squeezed
from labelcheck.formats.raster import Array, Raster, in_strips
from labelcheck.measure.raster_facts import summarise
from labelcheck.model.facts import Counts, Facts
from labelcheck.model.loader import Loader

FORMAT = "tensor"
_MOST_FRACTIONS, _AT_EACH_END = 64, 16


class Measured(NamedTuple):
    image: Facts | None
    target: Facts
    unfit: dict[str, str]
    pixels: Array
    """The target as it was counted."""
    classless: int


def measure(image: Array | None, target: Array, loader: Loader) -> Measured:
    pixels: Array = target.reshape(squeezed(target.shape))
    unfit, classless = {}, 0
    if loader.has_ids and _is_one_hot(pixels, loader):
        is_classless = ~pixels.any(0)
        classless = int(is_classless.sum())
        pixels = np.where(is_classless, max(loader.ignored, default=0), pixels.argmax(0))
    else:
        unfit = _unfit(target, pixels, loader)
    is_batch = image is not None and pixels.ndim == 3 and image.ndim == 4
    raster = _raster(pixels, has_channels=loader.has_ids and not (is_batch and pixels.shape[-1] > 4))
    facts = summarise(raster, "ids" if loader.has_ids else "target")
    assert facts.counts
    facts = replace(facts, counts=_thinned(facts.counts), is_array=True)
    image_facts = None if image is None else _image_facts(image, facts, loader)
    return Measured(image_facts, _as_divided(facts, loader), unfit, pixels, classless)


def _raster(pixels: Array, *, has_channels: bool) -> Raster:
    return array_raster(FORMAT, pixels.shape, pixels.dtype, lambda: in_strips(pixels), None if has_channels else "none")


def _is_one_hot(pixels: Array, loader: Loader) -> bool:
    """Cross-entropy also takes a probability for each class. `mask == c` gives none to a pixel of another id."""
    if pixels.ndim <= 2 or len(pixels) != loader.classes or not pixels.min() >= 0:
        return False
    sums = pixels.sum(0)
    is_whole = abs(sums - 1.0) <= 0.01
    # Whole numbers that are mostly 0 are more likely a thin volume.
    return bool((is_whole | (sums == 0)).all() and (pixels.dtype.kind == "f" or is_whole.mean() > 0.5))


def _unfit(target: Array, pixels: Array, loader: Loader) -> dict[str, str]:
    unfit = {}
    if loader.has_ids and target.dtype != np.int64:
        unfit["target-dtype"] = f"the target is {target.dtype}; cross-entropy needs int64, so call .long()"
    if not loader.has_ids and target.dtype.kind != "f":
        unfit["target-dtype"] = f"the target is {target.dtype}; binary cross-entropy needs floats, so call .float()"
    if loader.has_ids and target.ndim > pixels.ndim:
        unfit["target-shape"] = f"the target has the shape {target.shape}; cross-entropy needs {pixels.shape}"
    return unfit


def of_image(image: Array) -> Facts:
    image = image.reshape(squeezed(image.shape))
    raster = _raster(image, has_channels=True)
    # One sum proves that nearly every image is finite.
    with np.errstate(all="ignore"):
        is_finite = image.dtype.kind != "f" or np.isfinite(np.einsum("i->", image.ravel("K")))
    return replace(raster.facts if is_finite else summarise(raster, "image"), is_array=True)


def _image_facts(image: Array, target: Facts, loader: Loader) -> Facts:
    facts, image = of_image(image), image.reshape(squeezed(image.shape))
    # An item does not say which axes are channels, frames or a batch. So it is enough that two sides agree.
    sides, own = target.shape[-2:], (image.shape[-2:], image.shape[-3:-1])
    fits = sides in own or (not loader.has_ids and target.shape[-3:-1] in own)
    has_planes = loader.has_ids and target.shape != image.shape and len(target.shape) == image.ndim == 3
    shape = sides if has_planes and len(image) <= 4 and fits else target.shape if fits else facts.shape
    return replace(facts, shape=shape)


def _thinned(counts: Counts) -> Counts:
    """A soft target has thousands of values. The rules need only the extremes, the commonest and some fractions."""
    values = np.frombuffer(counts.packed, counts.code)
    if counts.code not in "fd" or len(values) <= (_MOST_FRACTIONS if (values % 1).any() else 1024):
        return counts
    tally = np.array([counts.pixels, counts.firsts])
    places = np.arange(len(values))
    ends, commonest = (*places[:_AT_EACH_END], *places[-_AT_EACH_END:]), np.argsort(tally[0])[-2 * _AT_EACH_END :]
    kept = np.unique([*ends, *commonest, *np.flatnonzero(values % 1)[:_AT_EACH_END]])
    packed_tally = tally[:, kept].astype(np.min_scalar_type(tally.max())).tobytes()
    return replace(counts, packed=values[kept].tobytes(), tally=packed_tally, run_tally=b"", truncated=True)


def _as_divided(facts: Facts, loader: Loader) -> Facts:
    """A target of 0 and 1/255 is told as what it was before the division, which is how `faint-mask` knows it."""
    counts = facts.counts
    if loader.has_ids or not counts or counts.code not in "fd" or len(counts.values) != 2:
        return facts
    if not np.allclose(counts.values, [0, 1 / 255]):
        return facts
    return replace(facts, divisor=255, counts=replace(counts, packed=np.array([0, 1], counts.code).tobytes()))
