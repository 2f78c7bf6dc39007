"""The seams that a smooth resize leaves in a label.

Along a row or a column, a sound label jumps from one region to the next. A smooth resize turns the jump from 2 to 8
into a slope, such as 2, 4, 7, 8. So the borders are judged, and not the ids: 4 may be a true class elsewhere.

A scan has only the file, and needs `find_seams`. A probe also has the file before the resize, so it can compare the
weaker signs `step_ids` and `ramp_share`.
"""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from labelcheck.formats.raster import Array
from labelcheck.measure.counting import run_starts
from labelcheck.model.facts import Number

SEAM_SIGN = 0.13
"""The share of short, in-between runs from which `find_seams` is worth its cost."""

_REGION = 4
"""The shortest run that counts as a region."""
_WIDEST_SLOPE = 12
_MOST_LAYERS = 3
_CHANCE_SHARE = 0.1
_CHANCE_SLOPES = 32
"""Thin objects make slopes too: up to this share of the borders, and this many more."""
_PIXELS_AT_ONCE = 1 << 20
_SHORT_RUN, _WIDE_GAP, _FEWEST_RAMPS = 2, 4, 16
_FEWEST_STEPS = 8


def find_seams(strips: Iterable[Array]) -> tuple[int, ...]:
    """The ids on the slopes, if many of the label's borders are slopes."""
    borders = 0
    slopes: Counter[tuple[int, int]] = Counter()
    seams: set[int] = set()
    for strip in strips:
        for lines in (strip, strip.T):
            step = max(1, _PIXELS_AT_ONCE // lines.shape[1])
            for start in range(0, len(lines), step):
                count, border, ids = _cross_borders(lines[start : start + step])
                borders += count
                slopes.update(_spans(border, ids))
                seams.update(np.unique(ids).tolist())
    # One thin class may truly lie between two others, as the rim of a trimap does.
    rim = max((count for (lowest, highest), count in slopes.items() if lowest == highest), default=0)
    is_smooth = slopes.total() - rim > _CHANCE_SHARE * borders + _CHANCE_SLOPES
    return tuple(sorted(seams)) if is_smooth else ()


def _cross_borders(lines: Array) -> tuple[int, Array, Array]:
    """How many borders the lines cross. Then, for each run on a slope, the number of its border and its id."""
    flat, width = lines.ravel(), lines.shape[1]
    starts = np.union1d(run_starts(flat), np.arange(0, len(flat), width))
    ids = flat[starts].astype(np.int64)
    regions = np.flatnonzero(np.diff(starts, append=len(flat)) >= _REGION)
    before, after = regions[:-1], regions[1:]
    low, high = np.minimum(ids[before], ids[after]), np.maximum(ids[before], ids[after])
    is_near = (starts[before] // width == starts[after] // width) & (
        starts[after] - starts[before + 1] <= _WIDEST_SLOPE
    )
    is_border = is_near & (low < high)
    # Thin layers that are numbered in order, as in a retina, skip no id.
    is_layered = (high - low == after - before) & (high - low <= _MOST_LAYERS + 1)
    border = np.repeat(np.arange(len(before)), after - before)
    crossed = ids[regions[0] : regions[-1]] if len(regions) else ids[:0]
    on_slope = (is_border & ~is_layered)[border] & (low[border] < crossed) & (crossed < high[border])
    return int(is_border.sum()), border[on_slope], crossed[on_slope]


def _spans(border: Array, ids: Array) -> Iterable[tuple[int, int]]:
    """The lowest and the highest id on each slope."""
    firsts = run_starts(border)
    return zip(np.minimum.reduceat(ids, firsts).tolist(), np.maximum.reduceat(ids, firsts).tolist(), strict=True)


def _is_between(values: Array) -> Array:
    """For each but the first and the last along the last axis: whether it lies strictly between its neighbours."""
    left, middle, right = values[..., :-2], values[..., 1:-1], values[..., 2:]
    found: Array = ((left < middle) & (middle < right)) | ((left > middle) & (middle > right))
    return found


def on_slopes(plane: Array) -> Array:
    """The pixels that lie between their neighbours, across or down."""
    found = np.zeros(plane.shape, bool)
    found[:, 1:-1] = _is_between(plane)
    found[1:-1] |= _is_between(plane.T).T
    return found


def step_ids(pixels: Array) -> frozenset[Number]:
    """The ids that often lie in a thin line between a lower id and a higher one, as 1 between 0 and 2."""
    if pixels.dtype.kind == "f" and not (np.isfinite(pixels).all() and (pixels == pixels.round()).all()):
        return frozenset()
    found: set[Number] = set()
    for lines in (pixels, pixels.swapaxes(-1, -2)):
        flat, width = lines.ravel(), lines.shape[-1]
        values = flat[starts := run_starts(flat)]
        is_in_one_row = (starts[1:-1] - 1) // width == starts[2:] // width
        is_step = _is_between(values) & (np.diff(starts)[1:] <= _WIDEST_SLOPE) & is_in_one_row
        ids, counts = np.unique(values[1:-1][is_step], return_counts=True)
        every, runs = np.unique(values, return_counts=True)
        found.update(ids[(counts >= _FEWEST_STEPS) & (3 * counts >= runs[np.searchsorted(every, ids)])].tolist())
    return frozenset(found)


def ramp_share(pixels: Array) -> float:
    """Tells a smooth resize even where it makes no new value, because every class is in the file."""
    flat = pixels.ravel()
    starts = run_starts(flat)
    values = np.nan_to_num(flat[starts].astype(np.float32), posinf=0, neginf=0)
    is_short, is_between = np.diff(starts)[1:] <= _SHORT_RUN, _is_between(values)
    is_wide = abs(values[2:] - values[:-2]) >= _WIDE_GAP
    # Fine detail has short runs too, but as many of them are peaks as are steps.
    ramps = int((is_short & is_between & is_wide).sum() - (is_short & ~is_between).sum())
    return ramps / len(values) if ramps >= _FEWEST_RAMPS else 0
