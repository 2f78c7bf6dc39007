"""Tell the greys that stand for classes from those of a soft mask. Classes fill regions, and softness lies on edges."""

from collections.abc import Iterable, Sequence

from labelcheck.model.facts import Number

_LEAST_PIXELS, _THIN_RUN, _FEW_VALUES = 16, 4, 64
_NOISE = 12
_NEAR, _NEARLY_WHITE = 0.05, 0.9


def is_flat(pixels: int, runs: int) -> bool:
    return pixels >= _LEAST_PIXELS and pixels > _THIN_RUN * runs


def flat_greys(tally: Sequence[tuple[Number, int, int]], white: float) -> list[Number]:
    """The targets between black and white that fill much of what is labelled. Each comes with its pixels and runs."""
    sizes = [pixels for _, pixels, _ in tally]
    labelled = sum(sizes) - max(sizes, default=0)
    is_clean = len(tally) <= _FEW_VALUES and any(value == 0 and is_flat(*rest) for value, *rest in tally)
    black, least = (0, 0.02) if is_clean else (_NEAR * white, 0.25)
    greys = {
        value: pixels
        for value, pixels, runs in tally
        if black < value < _NEARLY_WHITE * white and is_flat(pixels, runs) and pixels >= least * labelled
    }
    return sorted(greys) if sum(greys.values()) >= 0.25 * labelled else []


def cuts_a_region(pixels: Iterable[tuple[Number | None, int]], threshold: float) -> bool:
    """Whether much of the foreground lies just below the threshold, as a noisy grey of 128 does."""
    rows = [(value, count) for value, count in pixels if value and value >= threshold - _NOISE]
    lost = sum(count for value, count in rows if value < threshold)
    return threshold > 2 * _NOISE and lost > max(_LEAST_PIXELS, 0.15 * sum(count for _, count in rows))
