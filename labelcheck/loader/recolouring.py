"""Notice a step for photos, such as a change of brightness, that was applied to the labels too.

It keeps the order of the values. Unlike an id map, it gives one stored value different values in different items, or
makes values that no map would give.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from labelcheck.loader.records import Observation
from labelcheck.model.facts import Number
from labelcheck.model.loader import Loader


def recoloured(compared: Sequence[Observation], loader: Loader) -> set[int]:
    """The indices of the items that show it."""
    maps = {seen.index: seen.appearance.value_map for seen in compared if seen.appearance and seen.appearance.value_map}
    if sum([*found.values()] != sorted(found.values()) for found in maps.values()) > len(maps) / 10:
        return set()  # The loader picks one object or one class for each item.
    outcomes: dict[Number, Counter[Number]] = defaultdict(Counter)
    for found in maps.values():
        for old, new in found.items():
            outcomes[old][new] += 1
    # A stored value that stays as it is in some items was not mapped.
    usual = {old: old if old in new else new.most_common(1)[0][0] for old, new in outcomes.items()}

    def is_odd(old: Number, new: Number) -> bool:
        is_normalised = bool(new % 1 and not 0 < new < 1) if loader.has_ids else new < 0
        return new not in loader.ignored and (is_normalised or abs(new - usual[old]) > 0.02)

    odd = {index for index, found in maps.items() if any(map(is_odd, found, found.values()))}
    return odd if len(odd) >= max(3, len(maps) / 5) else set()
