"""Say which values offend, on how many pixels, and where the first one is."""

import math
import sys
from collections.abc import Callable, Iterable, Sequence

from labelcheck import phrases
from labelcheck.judge.registry import Hit
from labelcheck.model.facts import Facts

_MOST_VALUES = 32

FAILS = Hit("")
"""Slim facts are judged only to learn whether they fail, so they need no message."""


def spot(facts: Facts, offenders: Sequence[int], name: Callable[[int], str], what: str, remark: str = "") -> Hit:
    """`offenders` are indices into the counts, and `name` gives the value at such an index."""
    assert facts.counts
    if not facts.counts.tally:
        return FAILS
    pixels = facts.counts.pixels
    total = sum(map(pixels.__getitem__, offenders))
    first = _position(min(map(facts.counts.firsts.__getitem__, offenders)), facts.shape)
    values: dict[str, int] = {}
    for index in sorted(sorted(offenders, key=pixels.__getitem__, reverse=True)[:_MOST_VALUES]):
        key = sys.intern(name(index))
        values[key] = values.get(key, 0) + pixels[index]

    bands = 1 if facts.colored else facts.channels
    share = total / math.prod(facts.shape) / bands
    unit = "value" if bands > 1 else "voxel" if len(facts.shape) > 2 else "pixel"
    extent = phrases.plural(total, unit) + (f" ({share:.0%})" if share > 0.01 else "")
    where = " ".join([f"{axis}={at}" for axis, at in first.items()])
    message = f"{what} on {'at least ' * facts.counts.truncated}{extent}, first at {where}"
    return Hit(f"{message}; {remark}" if remark else message, values=values, first=first)


def valid_ids(classes: int, ignored: Iterable[int] = ()) -> str:
    """Such as "valid ids are 0..18, and 255 is ignored"."""
    valid = {1: "the only valid id is 0", 2: "valid ids are 0 and 1"}.get(classes, f"valid ids are 0..{classes - 1}")
    others = [str(value) for value in sorted(ignored) if not 0 <= value < classes]
    return f"{valid}, and {' and '.join(others)} {'is' if len(others) == 1 else 'are'} ignored" if others else valid


def _position(offset: int, shape: tuple[int, ...]) -> dict[str, int]:
    position = {}
    for axis, side in zip("xyz", reversed(shape), strict=False):
        offset, position[axis] = divmod(offset, side)
    return position
