"""What a label means to the loss. A copy is finished only if each of its labels means what the original's did."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import tee
from typing import Any, NamedTuple

from msgspec import Struct

from labelcheck.files.address import Ref
from labelcheck.find.source import Source
from labelcheck.model.facts import Facts, Number, View
from labelcheck.model.loader import HARMLESS, Fate, Loader
from labelcheck.model.samples import Dataset, Sample
from labelcheck.settings.options import Settings

_VOID = -(1 << 62)
"""Stands for every ignored value. No label holds it."""


class Steps(Struct, frozen=True):
    """What `fix` does to the values that the loader gives."""

    void: int
    """What ignored values become, and on request invalid ones."""
    invalid_to_void: bool = False

    def value_for(self, value: Number | None, fate: Fate) -> Number | None:
        """None for a value that stays invalid."""
        return self.void if fate == "ignored" else value if fate == "fine" else None


class Meaning(NamedTuple):
    exact: int | None
    """A hash of how many pixels or shapes each class has, and where the first is. None if there are too many."""
    shape: tuple[int, ...] = ()
    total: float = 0
    """Of targets from 0 to 1, which a narrower type may round."""

    def is_like(self, other: "Meaning") -> bool:
        is_same = self.exact == other.exact and math.isclose(self.total, other.total, rel_tol=1e-5, abs_tol=1e-6)
        return self.shape == other.shape and (is_same or other.exact is None)


def meaning_of(facts: Facts, loader: Loader) -> Meaning:
    if shapes := facts.shapes:
        classes = Counter(shapes.categories) + Counter({use.label: use.count for use in shapes.uses})
        return Meaning(hash(frozenset(classes.items())))
    if not (counts := facts.counts) or counts.truncated or (facts.channels > 1 and not facts.colored):
        return Meaning(None, facts.shape)
    divisor, total = loader.divisor(facts), 0.0
    regions: dict[Number | None, tuple[int, int]] = {}
    marked = Steps(_VOID)
    for seen, pixels, first in zip(loader.see(counts.values, facts), counts.pixels, counts.firsts, strict=True):
        value = marked.value_for(seen, loader.fate(seen, divisor))
        if value is None or value == _VOID or loader.has_ids:
            size, start = regions.get(key := _VOID if value is None else value, (0, first))
            regions[key] = size + pixels, min(start, first)
        else:
            total += pixels * value / divisor
    return Meaning(hash(frozenset(regions.items())), facts.shape, total)


@dataclass
class Witness:
    """A source that notes the meaning of each label, as a scan goes by."""

    source: Source
    settings: Settings
    meanings: dict[tuple[str, str | None], Meaning] = field(default_factory=dict)
    """By the path and the member."""
    final: set[str] = field(default_factory=set)
    """The labels that a rewriting would leave as they are."""
    photos: dict[Ref, Facts] = field(default_factory=dict)
    """Those that have a digest of their own file."""
    _storages: set[object] = field(default_factory=set)
    _tops: Counter[Number] = field(default_factory=Counter)
    _whites: set[Number] = field(default_factory=set)
    """The tops of the labels that have one value besides 0."""

    @property
    def are_mixed(self) -> bool:
        """Whether some labels may be stored unlike the rest."""
        ((usual, count),) = self._tops.most_common(1) or [(0, 0)]
        return len(self._storages) > 1 or (2 * count > self._tops.total() and bool(self._whites - {usual}))

    @property
    def dataset(self) -> Dataset:
        return self.source.dataset

    @property
    def implied(self) -> Mapping[str, Any]:
        return self.source.implied

    def facts(self, requests: Iterable[tuple[Ref, View]]) -> Iterator[Facts]:
        every, ahead = tee(requests)
        for (ref, view), facts in zip(every, self.source.facts(ahead), strict=True):
            if view == self.settings.view:
                self._note(ref, facts, self.settings.loader_for(ref.path))
            elif view == "image" and facts.digest and not ref.key:
                self.photos[ref] = facts
            yield facts

    def _note(self, ref: Ref, facts: Facts, loader: Loader) -> None:
        self.meanings[ref.path, ref.member] = meaning_of(facts, loader)
        if not facts.counts:
            return
        values = facts.counts.values
        self._storages.add((facts.mode, facts.alpha))
        if top := values[-1]:
            self._tops[top] += 1
            self._whites.update([top] * ({*values} <= {0, top}))
        is_plain = (facts.format, facts.mode, facts.depth, facts.orientation) == ("PNG", "L", 8, 1) and not facts.alpha
        is_plain &= (
            ref.path.endswith(".png")
            and self.settings.reader != "pillow-alpha"
            and not (facts.divisor or facts.stored or len(self.settings.ignored) > 1)
        )
        if is_plain and loader.see(values, facts) == values and all(loader.fate(x, 255) in HARMLESS for x in values):
            self.final.add(ref.path)


def differences(before: Witness, after: Witness, kept: Iterable[Sample], renamed: Mapping[str, str]) -> Iterator[str]:
    """How the copy differs from what was meant, for the samples that it should hold."""
    images = {(ref.path, ref.member): sample.images for sample in after.dataset.samples for ref in sample.labels}
    for sample in kept:
        for ref in sample.labels:
            old, new = (ref.path, ref.member), (renamed.get(ref.path, ref.path), ref.member)
            name = f"{new[0]} ({ref.member})" if ref.member else new[0]
            if new not in images:
                yield f"{name} is no longer read as a label"
            elif images[new] != sample.images:
                yield f"{name} has another image"
            elif not after.meanings[new].is_like(before.meanings[old]):
                yield f"{name} gives the loss other values"
