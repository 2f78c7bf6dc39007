"""Apply the loader model to pixels, for the jobs that need more than counts."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from labelcheck.formats.raster import Array, Raster
from labelcheck.measure.counting import run_starts
from labelcheck.measure.raster_facts import values_of
from labelcheck.model.facts import Counts, Number
from labelcheck.model.loader import Fate, Loader


class Seen(NamedTuple):
    places: Array
    """For each pixel, an index into the three lists."""
    stored: list[Number]
    values: list[Number | None]
    fates: list[Fate]
    divisor: float


def _runs_of(strip: Array) -> tuple[Array, Array | int, tuple[int, ...]]:
    """A label has few runs, so they are far quicker to sort than its pixels. Noise stays as it is."""
    starts = run_starts(flat := strip.ravel())
    if 8 * len(starts) > len(flat):
        return flat.copy(), 1, strip.shape
    return flat[starts], np.diff(starts, append=len(flat)), strip.shape


def see_pixels(raster: Raster, loader: Loader) -> Seen:
    strips = [_runs_of(strip) for strip in values_of(raster)]
    stored = np.unique(np.concatenate([np.unique(values) for values, _, _ in strips]))
    small = np.min_scalar_type(len(stored))
    places = np.concatenate(
        [
            np.searchsorted(stored, values).astype(small).repeat(lengths).reshape(shape)
            for values, lengths, shape in strips
        ]
    )
    palette = raster.facts.palette
    facts = replace(
        raster.facts,
        counts=Counts(stored.dtype.char, b""),
        palette=palette and np.frombuffer(palette, np.uint8).reshape(-1, 3)[stored].tobytes(),
    )
    values, divisor = loader.see(stored.tolist(), facts), loader.divisor(facts)
    return Seen(places, stored.tolist(), values, [loader.fate(value, divisor) for value in values], divisor)
