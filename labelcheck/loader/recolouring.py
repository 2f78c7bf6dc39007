"""Notice a step for photos, such as a change of brightness, that was applied to the labels too.

It keeps each region's area and gives it another value. So regions are matched by their areas. Unlike an id map, it
gives one stored value different values in different items, or makes values that are no ids at all.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from labelcheck.loader.records import Observation
from labelcheck.model.facts import Facts, Number
from labelcheck.model.loader import Loader

_SAME_AREA = 0.003
"""As a share of the picture. A resize changes areas a little."""
_MOST_VALUES = 200


def recoloured(compared: Sequence[Observation], loader: Loader) -> set[int]:
    """The indices of the items that show it."""
    maps = {seen.index: found for seen in compared if (found := _map_of(seen))}
    outcomes: dict[Number, Counter[Number]] = defaultdict(Counter)
    for found in maps.values():
        for old, new in found.items():
            outcomes[old][new] += 1
    # A stored value that stays as it is in some items was not mapped.
    usual = {old: old if old in new else new.most_common(1)[0][0] for old, new in outcomes.items()}
    odd = {
        index
        for index, found in maps.items()
        if any(new != usual[old] or (loader.has_ids and new % 1 and not 0 < new < 1) for old, new in found.items())
    }
    return odd if len(odd) >= max(3, len(compared) / 5) else set()


def _map_of(seen: Observation) -> dict[Number, Number]:
    """From stored values to the target's, where the regions have the same areas in the same order."""
    if len(seen.labels) != 1:
        return {}
    before, after = _areas(seen.labels[0].facts), _areas(seen.target)
    if not 1 < len(before) == len(after) <= _MOST_VALUES:
        return {}
    pairs = list(zip(before.items(), after.items(), strict=True))
    if any(abs(old - new) > min(_SAME_AREA, old / 4) for (_, old), (_, new) in pairs):
        return {}
    # Regions of one size could have changed places.
    is_alone = {old: sum(abs(area - x) <= 2 * _SAME_AREA for x in before.values()) == 1 for old, area in before.items()}
    return {old: new for (old, _), (new, _) in pairs if is_alone[old]}


def _areas(facts: Facts | None) -> dict[Number, float]:
    if not facts or not facts.counts or facts.counts.truncated or facts.colored:
        return {}
    total = sum(facts.counts.pixels)
    return {value: pixels / total for value, pixels in zip(facts.counts.values, facts.counts.pixels, strict=True)}
