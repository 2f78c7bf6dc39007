"""Reduce a raster's pixels to facts."""

import math
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from labelcheck.formats.raster import Array, Raster, countable
from labelcheck.formats.refusals import Refusal
from labelcheck.measure import seams
from labelcheck.measure.counting import Counter, pack_colors
from labelcheck.measure.glance import look_of
from labelcheck.model.facts import Counts, Facts, View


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
        alpha_only=len(counts.values) == 1 and raster.alpha_varies(),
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
    """Reads every strip, which is also what proves a streamed file intact. Finite values are counted as 0."""
    counter, found = Counter(), False
    for strip in raster.strips():
        if strip.dtype.kind == "f":
            real = countable(strip)
            is_finite = np.isfinite(real)
            if is_finite.all():
                counter.add_runs(np.zeros(1, real.dtype), np.zeros(1, np.intp), real.size)
            else:
                counter.add(np.where(is_finite, 0, real))
                found = True
    return counter.counts(lambda offsets: _pixel_offsets(raster, offsets)) if found else None
