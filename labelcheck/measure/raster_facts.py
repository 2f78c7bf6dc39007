"""Reduce a raster's pixels to facts."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from msgspec.structs import replace

from labelcheck.formats.raster import Array, Raster, countable
from labelcheck.formats.refusals import Refusal
from labelcheck.measure import seams
from labelcheck.measure.alpha import alpha_in
from labelcheck.measure.counting import Counter, pack_colors
from labelcheck.model.facts import Counts, Facts, Flatness, Look, View

_ABSURD = 1e30
"""Only a marker of missing data is so far from 0."""


def summarise(raster: Raster, view: View) -> Facts:
    facts = raster.facts
    if view == "image":
        return replace(facts, counts=_non_finite(raster), palette=b"")
    if view == "glance":
        return Facts(look=look_of(raster, values_of(raster)))
    counter = Counter()
    for strip in values_of(raster):
        counter.add(strip)
    counts = counter.counts(lambda offsets: _pixel_offsets(raster, offsets))
    may_have_seams = view != "target" and len(facts.shape) == 2 and raster.planes == "none" and counts.code not in "fd"
    has_sign = may_have_seams and not counts.truncated and counter.step_share > seams.SEAM_SIGN
    return replace(
        facts,
        counts=counts,
        palette=colors_of(counts, facts.palette) if facts.palette else b"",
        alpha=alpha_in(raster, values_of(raster), is_plain=len(counts.values) == 1),
        seams=seams.find_seams(values_of(raster)) if has_sign else (),
    )


def values_of(raster: Raster) -> Iterator[Array]:
    """The strips with one countable value for each pixel, or for each channel where they are not colours."""
    for strip in raster.strips():
        if strip.dtype.kind == "c":
            raise Refusal("unreadable-file", "it holds complex numbers")
        yield pack_colors(strip) if raster.facts.colored else countable(strip)


def _pixel_offsets(raster: Raster, offsets: Array) -> Array:
    if raster.planes == "last" and not raster.facts.colored:
        return offsets // raster.facts.channels
    return offsets % math.prod(raster.facts.shape)


def colors_of(counts: Counts, palette: bytes) -> bytes:
    return b"".join(palette[3 * index : 3 * index + 3] for index in counts.packed)


def _non_finite(raster: Raster) -> Counts | None:
    """Reads every strip, which is also what proves a streamed file intact. Usual values are counted as 0."""
    counter, found = Counter(), False
    for strip in raster.strips():
        if strip.dtype.kind == "f" or raster.nodata:
            real = countable(strip)
            if not raster.nodata and real.min() > -_ABSURD and real.max() < _ABSURD:
                counter.add_runs(np.zeros(1, real.dtype), np.zeros(1, np.intp), real.size)
                continue
            is_odd = ~((real > -_ABSURD) & (real < _ABSURD)) | (real == (raster.nodata or np.nan))
            counter.add(np.where(is_odd, real, 0).astype(real.dtype, copy=False))
            found |= bool(is_odd.any())
    return counter.counts(lambda offsets: _pixel_offsets(raster, offsets)) if found else None


_ROWS_OF_A_PICTURE, _ROWS_OF_A_VOLUME = 96, 768
_FEW_VALUES = 24


def look_of(raster: Raster, strips: Iterable[Array]) -> Look:
    """Colours arrive packed. Of other channels, the first is judged."""
    facts, chosen = raster.facts, []
    wanted = _ROWS_OF_A_PICTURE if len(facts.shape) == 2 else _ROWS_OF_A_VOLUME
    step = math.prod(facts.shape[:-1]) // wanted | 1  # An even step could meet the same row of every slice.
    for strip in strips:
        plane = strip[..., 0] if raster.planes == "last" and not facts.colored else strip
        chosen.append(plane.reshape(-1, plane.shape[-1])[::step, :8192])
    rows = np.nan_to_num(np.concatenate(chosen), posinf=0, neginf=0)
    values, counts = np.unique(rows, return_counts=True)
    levels = (values & 0xFF if facts.colored else values).astype(float)
    levels = (levels - levels.min()) / (np.ptp(levels) or 1)
    low, high = counts[levels < 1 / 16].sum(), counts[levels > 15 / 16].sum()
    # The commonest value is left out, or the black surround of a scan would make it flat.
    in_front = rows[:, 1:] != values[counts.argmax()]
    is_flat = len(values) <= _FEW_VALUES or (rows[:, 1:] == rows[:, :-1])[in_front].mean() > 0.75
    is_soft = low + high > 0.75 * rows.size
    return Look(
        Flatness.FLAT if is_flat else Flatness.SOFT if is_soft else Flatness.PHOTO,
        facts.shape,
        values=int((counts > 0.001 * rows.size).sum()),
        colored=bool(facts.colored and counts[values % 0x010101 != 0].sum() > 0.002 * rows.size),
        has_palette=bool(facts.palette),
        is_two_toned=bool(len(values) <= 2 or (is_soft and 4 * min(low, high) > rows.size - low - high)),
    )
