"""Count a label's values by runs, strip by strip, in bounded memory."""

from collections.abc import Callable, Iterable

import numpy as np

from labelcheck.formats.raster import Array, countable
from labelcheck.model.facts import Counts

EXACT_VALUES = 4096
_KEPT = 32
_GRAINY_VALUES, _GRAINY_SHARE = 64, 0.3
_PENDING_RUNS = 1 << 18
_NOWHERE = np.iinfo(np.int64).max


def run_starts(flat: Array) -> Array:
    changes = np.empty(len(flat), bool)
    changes[:1] = True
    np.not_equal(flat[1:], flat[:-1], out=changes[1:])
    return changes.nonzero()[0]


def pack_colors(pixels: Array) -> Array:
    """0xRRGGBB for each pixel. Alpha is dropped."""
    if pixels.shape[-1] < 3:
        return np.asarray(pixels[..., 0].astype(np.uint32) * np.uint32(0x010101))
    packed = pixels[..., 0].astype(np.uint32)
    for channel in (1, 2):
        packed <<= 8
        packed |= pixels[..., channel]
    return packed


class Counter:
    """Takes the pixels in order."""

    def __init__(self) -> None:
        self._offset = 0
        self._pending: list[tuple[Array, Array]] = []
        self._pending_runs = 0
        self._table: tuple[Array, ...] | None = None
        self._last: object = None
        self._truncated = False
        self._runs = 0
        self._steps = 0
        self._run_places = 0

    def add(self, pixels: Array) -> None:
        flat = countable(pixels).ravel()
        step = 4 * _PENDING_RUNS  # Noise has a run for each pixel, and a run costs some 40 bytes.
        for start in range(0, len(flat), step):
            piece = flat[start : start + step]
            starts = run_starts(piece)
            self.add_runs(piece[starts], starts, len(piece))

    def add_runs(self, values: Array, starts: Array, pixels: int) -> None:
        self._pending.append((values, starts + self._offset))
        self._pending_runs += len(values)
        self._offset += pixels
        if self._pending_runs > _PENDING_RUNS:
            self._merge()

    def counts(self, locate: Callable[[Array], Array] = lambda offsets: offsets) -> Counts:
        self._merge()
        assert self._table is not None
        values, pixels, firsts, runs = self._table
        code: str = values.dtype.char
        if code in "lL":  # The size of a C long depends on the platform.
            code = {"l4": "i", "L4": "I", "l8": "q", "L8": "Q"}[f"{code}{values.itemsize}"]
        tally = np.concatenate([pixels, locate(firsts)])
        return Counts(
            code,
            values.tobytes(),
            tally.astype(np.min_scalar_type(tally.max())).tobytes(),
            self._truncated,
            runs.astype(np.uint32).tobytes(),
            len(values) > _GRAINY_VALUES and self._runs > _GRAINY_SHARE * self._offset,
            self._run_places % (1 << 32),
        )

    @property
    def step_share(self) -> float:
        """The share of runs that are short and lie between their neighbours: the cheap sign of a smooth resize."""
        self._merge()
        return self._steps / self._runs

    def _merge(self) -> None:
        if not self._pending:
            return
        values, starts = map(np.concatenate, zip(*self._pending, strict=True))
        lengths = np.empty_like(starts)
        np.subtract(starts[1:], starts[:-1], out=lengths[:-1])
        lengths[-1] = self._offset - starts[-1]
        self._pending, self._pending_runs = [], 0
        rises = values[1:] > values[:-1]
        self._steps += int(np.count_nonzero((rises[1:] == rises[:-1]) & (lengths[1:-1] <= 2)))
        self._runs += len(values)
        is_new = np.empty(len(values), bool)  # A run that a strip's end has cut counts once.
        np.not_equal(values[1:], values[:-1], out=is_new[1:])
        is_new[0], self._last = values[0] != self._last, values[-1]
        self._run_places += int(starts @ is_new)
        columns: Iterable[Array] = values, lengths, starts, is_new
        if self._table:
            columns = map(np.concatenate, zip(self._table, columns, strict=True))
        self._table = self._tabulate(*columns)

    def _tabulate(self, values: Array, lengths: Array, starts: Array, begun: Array) -> tuple[Array, ...]:
        if values.dtype == np.uint8:
            distinct, places = np.arange(256, dtype=np.uint8), values.astype(np.intp)
        else:
            distinct, runs = np.unique(values, return_counts=True)
            if len(distinct) > EXACT_VALUES:
                self._truncated = True
                distinct = _representatives(distinct, runs, values[np.argsort(lengths)[-_KEPT:]])
                is_kept = np.isin(values, distinct) | (values != values)
                values, lengths, starts, begun = values[is_kept], lengths[is_kept], starts[is_kept], begun[is_kept]
            places = np.searchsorted(distinct, values)
        pixels = np.bincount(places, lengths, len(distinct)).astype(np.int64)
        firsts = np.full(len(distinct), _NOWHERE)
        np.minimum.at(firsts, places, starts)
        present = pixels > 0
        return distinct[present], pixels[present], firsts[present], np.bincount(places, begun, len(distinct))[present]


def _representatives(distinct: Array, runs: Array, longest: Array) -> Array:
    """The values that decide the rules: the extremes, some fractions, and the commonest."""
    fractions = distinct[np.isfinite(distinct) & (np.trunc(distinct) != distinct)][:_KEPT]
    commonest = distinct[np.argpartition(runs, -_KEPT)[-_KEPT:]]
    return np.unique(np.concatenate([distinct[:_KEPT], distinct[-_KEPT:], fractions, commonest, longest]))
