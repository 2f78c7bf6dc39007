"""Say which values offend, on how many pixels, and where the first one is."""

import math
import sys
from collections.abc import Sequence

from labelcheck import phrases
from labelcheck.facts import Facts
from labelcheck.judge.registry import Hit

_MOST_VALUES = 32


def spot(facts: Facts, offenders: Sequence[tuple[int, str]], what: str, remark: str = "") -> Hit:
    """`offenders` are indices into the counts, each with the name of its value."""
    assert facts.counts
    if not facts.counts.tally:  # Slim facts are judged only to learn whether they fail.
        return Hit(what)
    pixels, firsts = facts.counts.pixels, facts.counts.firsts
    values: dict[str, int] = {}
    for index, name in offenders:
        values[name] = values.get(name, 0) + pixels[index]
    total = sum(values.values())
    if len(values) > _MOST_VALUES:
        values = dict(sorted(values.items(), key=lambda item: -item[1])[:_MOST_VALUES])
    first = _position(min([firsts[index] for index, _ in offenders]), facts.shape)

    share = total / math.prod(facts.shape)
    extent = phrases.plural(total, "voxel" if len(facts.shape) > 2 else "pixel") + (
        f" ({share:.0%})" if share > 0.01 else ""
    )
    where = " ".join([f"{axis}={at}" for axis, at in first.items()])
    message = f"{what} on {'at least ' * facts.counts.truncated}{extent}, first at {where}"
    values = {sys.intern(name): count for name, count in values.items()}
    return Hit(f"{message}; {remark}" if remark else message, values=values, first=first)


def _position(offset: int, shape: tuple[int, ...]) -> dict[str, int]:
    position = {}
    for axis, side in zip("xyz", reversed(shape), strict=False):
        offset, position[axis] = divmod(offset, side)
    return position
