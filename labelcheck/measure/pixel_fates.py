"""Apply the loader model to pixels, for the jobs that need more than counts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from labelcheck.formats.raster import Array, Raster
from labelcheck.measure.counting import run_starts
from labelcheck.measure.raster_facts import values_of
from labelcheck.model.facts import Counts, Number
from labelcheck.model.loader import Fate, Loader


@dataclass
class Seen:
    stored: list[Number]
    values: list[Number | None]
    fates: list[Fate]
    divisor: float
    strips: list[tuple[Array, Array | int, tuple[int, ...]]]
    """For the runs of each strip: their indices into the three lists, and their lengths. Then the strip's shape."""

    def painted(self, table: Array) -> Array:
        """The label, with the entry of `table` in place of each stored value."""
        strips = [
            table.take(places, 0).repeat(lengths, 0).reshape(shape + table.shape[1:])
            for places, lengths, shape in self.strips
        ]
        return strips[0] if len(strips) == 1 else np.concatenate(strips)

    @property
    def shape(self) -> tuple[int, ...]:
        return sum(shape[0] for _, _, shape in self.strips), *self.strips[0][2][1:]

    @cached_property
    def places(self) -> Array:
        """For each pixel, an index into the three lists."""
        return self.painted(np.arange(len(self.stored), dtype=np.min_scalar_type(len(self.stored))))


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
    strips = [(np.searchsorted(stored, values).astype(small), lengths, shape) for values, lengths, shape in strips]
    palette = raster.facts.palette
    facts = replace(
        raster.facts,
        counts=Counts(stored.dtype.char, b""),
        palette=palette and np.frombuffer(palette, np.uint8).reshape(-1, 3)[stored].tobytes(),
    )
    values, divisor = loader.see(stored.tolist(), facts), loader.divisor(facts)
    return Seen(stored.tolist(), values, [loader.fate(value, divisor) for value in values], divisor, strips)
