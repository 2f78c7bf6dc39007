"""Compare a target's values with its files' values, to tell a bad file from a bad transform."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from labelcheck.loader.recolouring import recoloured
from labelcheck.loader.records import Observation, OpenedFile
from labelcheck.model.facts import Facts, Number
from labelcheck.model.loader import HARMLESS, VOID_MARKERS, Loader

Mistake = Literal[
    "label-scaled",
    "smooth-resize",
    "fill-value",
    "incomplete-map",
    "palette-as-gray",
    "divided-twice",
    "photometric-label",
    "merged-classes",
    "class-as-padding",
    "lost-image",
    "bgr-images",
    "image-moved-alone",
    "pairs-shuffled",
    "swapped-axes",
]
RAMPS_OF_A_RESIZE, _SHARE_OF_A_HABIT = 0.15, 0.2
_MORE_RUNS = 1.05
_GRAY = 0x010101
_IGNORED_BY_DEFAULT = -100


def given_ignored(loader: Loader) -> frozenset[int]:
    return loader.ignored - {_IGNORED_BY_DEFAULT}


def values_of(facts: Facts | None) -> set[Number]:
    """The finite ones. Grey that is stored as colour counts as grey."""
    values = {value for value in facts.counts.values if math.isfinite(value)} if facts and facts.counts else set()
    return {v if v % _GRAY else v // _GRAY for v in values} if facts and facts.colored else values


def stored_in(seen: Observation) -> set[Number]:
    return set().union(*(values_of(file.facts) for file in seen.labels))


class Comparison:
    """What the loader does to values, as far as the compared items show it."""

    def __init__(self, observations: Sequence[Observation], loader: Loader) -> None:
        self.loader = loader
        compared = [seen for seen in observations if seen.target and seen.labels]
        stored: set[Number] = set()
        through: set[Number] = set()
        made: set[Number] = set()
        self._sound: set[Number] = set()
        """The stored values that have given a valid target."""
        changed = 0
        for seen in compared:
            in_file, in_tensor = stored_in(seen), values_of(seen.target)
            new = in_tensor - in_file - loader.ignored - self._refused(in_tensor)
            gone = self._refused(in_file - in_tensor)
            stored, through, made = stored | in_file, through | (in_file & in_tensor), made | new | gone
            changed += bool(new or gone)
            if not self._refused(in_tensor) and not seen.classless:
                self._sound |= in_file
        # One new value may be a fill, and a crop may lose any value. A map shows in most items.
        self._changes_values = 2 * changed > len(compared) and len(made) > 1
        self.maps_ids = self._changes_values and len(stored - self._refused(through)) > len(self._refused(through))
        self._cuts_to_zero = loader.has_ids and self._all_cut_to_zero(compared)
        smooth = sum(map(self._is_smoothed, compared)) if loader.has_ids else 0
        self._smooths = smooth >= max(min(2, len(compared)), _SHARE_OF_A_HABIT * len(compared), 1)
        self._adds_seams = loader.has_ids and sum(map(_has_new_seams, compared)) > max(1, len(compared) / 2)
        self._smooths |= self._adds_seams or (loader.has_ids and any(map(_has_a_new_step, compared)))
        self._divides_twice = not loader.has_ids and _all_divided_twice(compared)
        self._recoloured = recoloured(compared, loader)
        self._in_targets = set[Number]().union(*(values_of(seen.target) for seen in observations))
        holders = Counter(value for seen in compared for value in self._refused(stored_in(seen)))
        many = max(2, _SHARE_OF_A_HABIT * len(compared))
        self._renumbers = 2 * sum(not values_of(x.target) - loader.ignored <= stored_in(x) for x in compared) > len(
            compared
        )
        self._replaced = {value for value, files in holders.items() if files > many} - self._in_targets
        """Many files hold these and no target does, so the loader gives them another id."""
        self.keeps_detail = any(len(values_of(seen.target)) > 1 for seen in observations)
        """Whether some target holds several values."""
        self._failing_anyway = {
            (seen.failure.name, seen.failure.place) for seen in observations if seen.failure and not self.novel(seen)
        }

    def cropped_away(self, seen: Observation) -> set[Number]:
        """The refused ids of an item's files that another crop will show."""
        if not seen.is_crop or self._renumbers or any(x.facts and x.facts.channels > 1 for x in seen.labels):
            return set()
        return self._refused(stored_in(seen)) - values_of(seen.target) - self._replaced

    def may_be_replaced(self, values: set[Number]) -> bool:
        """No target holds them. They are void values, which loaders often replace, or this one replaces others."""
        return values.isdisjoint(self._in_targets) and bool(self._replaced or values <= VOID_MARKERS)

    def novel(self, seen: Observation) -> set[Number]:
        """The ids in an item's files that have given no valid target in any compared item."""
        is_plain = all(file.facts and file.facts.channels == 1 for file in seen.labels)
        return stored_in(seen) - self._sound if self.loader.has_ids and self._sound and is_plain else set()

    def strays(self, seen: Observation) -> set[Number]:
        """The novel ids that the loss refuses. Behind an id map there are none: any id may be right."""
        return set() if self._refused(self._sound) else self._refused(self.novel(seen))

    def fails_on_values(self, seen: Observation) -> bool:
        """Whether each item that raised as this one did has novel ids."""
        failure = seen.failure
        return bool(failure and failure.kind == "raised" and (failure.name, failure.place) not in self._failing_anyway)

    def voids(self, seen: Observation) -> set[Number]:
        return stored_in(seen) & (self.loader.ignored | self._refused(set(VOID_MARKERS)))

    def refused_as_stored(self, seen: Observation) -> set[Number]:
        """What the loss would still refuse if the loader's mistake were cured."""
        refused = self._refused(stored_in(seen))
        return refused & values_of(seen.target) if self.maps_ids or not self.loader.has_ids else refused

    def cause_of_seams(self, seen: Observation) -> Mistake | None:
        """What the loader did to put false ids along this target's borders."""
        are_new = bool(seen.labels) and not any(file.facts and file.facts.seams for file in seen.labels)
        return self.cause(seen) or self.silent_cause(seen) or ("smooth-resize" if self._smooths and are_new else None)

    def refused(self, seen: Observation) -> set[Number]:
        return self._refused(values_of(seen.target))

    def silent_cause(self, seen: Observation) -> Mistake | None:
        """What has turned this item's ids into other valid ids."""
        if self._divides_twice and _top(seen.target) > 0 and max(stored_in(seen), default=0) > 1:
            return "divided-twice"
        if self._cuts_to_zero and stored_in(seen) - {0, 255}:
            return "label-scaled"
        if seen.index in self._recoloured:
            return "photometric-label"
        if self._adds_seams and _has_new_seams(seen):
            return "smooth-resize"
        return "smooth-resize" if self._smooths and self._is_smoothed(seen) else None

    def cause(self, seen: Observation) -> Mistake | None:
        """What the loader did to make the values that the loss refuses."""
        refused, in_file, outline = self.refused(seen), stored_in(seen), seen.outline
        if not refused or not outline:
            return None
        new = refused - in_file
        if new and self._recoloured:
            return "photometric-label"
        if self.loader.has_ids:
            if new and all(0 < value < 1 for value in new) and self._is_scaled(seen):
                return "label-scaled"
            if new and new <= _brightness(seen.labels):
                return "palette-as-gray"
            if seen.labels and (new & outline.seams or (len(new) > 2 and self._is_smoothed(seen))):
                return "smooth-resize"
        if not seen.labels:
            return None
        if len(new) == 1 and new <= outline.on_frame and not self._origins(new, in_file, seen):
            return "fill-value"
        is_let_through = self.loader.has_ids and self.maps_ids and not new and not self._is_shift(seen)
        return "incomplete-map" if is_let_through else None

    def file_behind(self, values: set[Number], seen: Observation) -> OpenedFile | None:
        """The label file from which some of these refused values came."""
        for file in seen.labels:
            in_file = values_of(file.facts)
            if values & in_file or (self._sound and self._origins(values, in_file, seen) - self._sound):
                return file
        return None

    def _refused(self, values: set[Number]) -> set[Number]:
        whole = (int(value) if value % 1 == 0 else value for value in values)
        return {value for value in whole if self.loader.fate(value, 1) not in HARMLESS}

    def _origins(self, values: set[Number], in_file: set[Number], seen: Observation) -> set[Number]:
        """The stored values that arithmetic on the whole label would turn into these."""
        if not self.loader.has_ids:
            return {old for old in in_file if any(math.isclose(old / 255, new, rel_tol=1e-3) for new in values)}
        return {old for old in in_file if old > 0 and old - 1 in values} if self._is_shift(seen) else set()

    def _is_shift(self, seen: Observation) -> bool:
        """Whether all ids dropped by one, as with `reduce_zero_label`."""
        in_tensor = values_of(seen.target) - self.loader.ignored
        return self._changes_values and {value + 1 for value in in_tensor} <= stored_in(seen)

    def _is_scaled(self, seen: Observation) -> bool:
        in_tensor, in_file = values_of(seen.target), stored_in(seen)
        if max(in_tensor) > 1 or any(value % 1 for value in in_file):
            return False
        is_in_steps = all(abs(255 * value - round(255 * value)) < 0.01 for value in in_tensor)
        # Fractions between the file's own 0 and 1 are a smooth resize.
        if in_file:
            return max(in_tensor) <= max(in_file) / 255 + 0.01 and (is_in_steps or max(in_file) > 1)
        return is_in_steps

    def _all_cut_to_zero(self, compared: Sequence[Observation]) -> bool:
        """`ToTensor().long()` gives 1 for 255, and 0 for all else. A threshold of a soft mask looks alike."""
        ids: set[Number] = set()
        for seen in compared:
            in_file = stored_in(seen)
            if not values_of(seen.target) <= ({0, 1} if 255 in in_file else {0}):
                return False
            ids |= in_file - {0, 255}
        return bool(ids) and ((self.loader.classes or 0) > 2 or ids == {1})

    def _is_smoothed(self, seen: Observation) -> bool:
        if not seen.outline or not seen.labels:
            return False
        ignored, seams = self.loader.ignored, seen.outline.seams
        in_file, in_tensor = stored_in(seen) | ignored, values_of(seen.target) | ignored
        # A map never adds to the number of values.
        is_blend = len(in_tensor) > len(in_file) and any(v % 1 for v in in_tensor) and not any(v % 1 for v in in_file)
        if is_blend or _has_a_new_step(seen):
            return True
        if seams - in_file and (in_tensor - seams <= in_file or len(in_tensor) > len(in_file) + 1):
            return True
        return seen.outline.ramps > RAMPS_OF_A_RESIZE + 3 * max(file.ramps for file in seen.labels)


def _has_a_new_step(seen: Observation) -> bool:
    """All the file's ids are kept, and a new one lies between them, along borders. One such item is proof."""
    in_file, in_tensor = stored_in(seen), values_of(seen.target)
    new = in_tensor - in_file
    is_inside = set() < in_file < in_tensor and all(min(in_file) < value < max(in_file) for value in new)
    return bool(is_inside and seen.outline and new <= seen.outline.steps)


def _has_new_seams(seen: Observation) -> bool:
    """Behind an id map, values prove nothing. A map can make seams by chance, but it adds no border to a row."""
    stored = [file.facts for file in seen.labels if file.facts]
    if not stored or not seen.target or not seen.target.seams or any(facts.seams for facts in stored):
        return False
    return _runs_in_a_row(seen.target) > _MORE_RUNS * sum(map(_runs_in_a_row, stored))


def _runs_in_a_row(facts: Facts) -> float:
    return sum(facts.counts.runs if facts.counts else ()) / math.prod(facts.shape[:-1])


def _top(target: Facts | None) -> float:
    return max(values_of(target), default=0) / ((target.divisor if target else 0) or 1)


def _all_divided_twice(compared: Sequence[Observation]) -> bool:
    tops = [_top(seen.target) for seen in compared if max(stored_in(seen), default=0) > 127]
    return math.isclose(max(tops, default=0), 1 / 255, rel_tol=0.05)


def _brightness(labels: Iterable[OpenedFile]) -> set[Number]:
    """The greys that readers make of a palette's colours."""
    palettes = [file.facts.palette for file in labels if file.facts]
    colors = [palette[start : start + 3] for palette in palettes for start in range(0, len(palette), 3)]
    return {
        round(0.299 * r + 0.587 * g + 0.114 * b) + off for r, g, b in colors if not r == g == b for off in (-1, 0, 1)
    }
