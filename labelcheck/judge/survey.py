"""What the class counts and the diagnoses remember of each sample, in well under 2 kB."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple, Protocol, TypeVar

import msgspec
from msgspec.structs import replace

from labelcheck.files.paths import folder_of
from labelcheck.judge.subjects import SOFT, Bucket, Case, Label
from labelcheck.model.facts import Counts, Facts
from labelcheck.model.findings import ClassCount, split_order
from labelcheck.model.fits import LabelKey, Misfit
from labelcheck.model.samples import Dataset, Sample
from labelcheck.model.sketches import Comparisons
from labelcheck.settings import Settings

_pack = msgspec.msgpack.Encoder().encode
_MOST_BUCKETS = 70_000
_EXAMPLES_OF_A_PATTERN, _VALUES_IN_EXAMPLES = 64, 20_000


class ValuePattern(NamedTuple):
    """All that the label rules' verdict on a sample depends on, apart from the settings."""

    labels: tuple[tuple[Facts, bool], ...]
    """Each label's slim facts, and whether the map applies to it."""
    disabled: frozenset[str]
    split: str | None


class Tracker(Protocol):
    """State that several dataset rules need."""

    def add(self, case: Case) -> None: ...


AnyTracker = TypeVar("AnyTracker", bound=Tracker)


class Survey:
    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        self.dataset, self.settings = dataset, settings
        self.images: list[tuple[Facts, ...]] = []
        """Each sample's slim image facts. Equal ones are one object."""
        self.tallies: list[bytes] = []
        """Each sample's size, and the pixels or the shapes of each class, as MessagePack."""
        self.comparisons = Comparisons()
        """What `--deep` found. It is there when the dataset rules finish."""
        self.misfits: dict[LabelKey, Misfit] = {}
        self.shape_conflicts: dict[int, int] = {}
        """Each sample whose shapes differ from those of an identical image, with the sample of that image."""
        self.patterns: dict[ValuePattern, int] = {}
        self.pattern_of = array("I")
        self.examples: dict[int, list[tuple[Counts | None, ...]]] = {}
        """For the patterns' numbers: the full counts of some samples. They tell how much each value covers."""
        self._room = _VALUES_IN_EXAMPLES
        self._exemplified: set[float] = set()
        self.files: dict[str | None, dict[Bucket, int]] = defaultdict(lambda: defaultdict(int))
        self.pixels: dict[str | None, dict[Bucket, int]] = defaultdict(lambda: defaultdict(int))
        self.labels = 0
        """How many labels with pixels could be read."""
        # Where no table can move a value, a target's verdict under any scale follows from its extremes.
        is_plain = not (settings.has_ids or settings.colors or settings.map or settings.reduce_zero_label)
        is_plain &= not settings.threshold
        self._ends = 3 + len(settings.ignored) if is_plain else None
        self._shared: dict[tuple[Facts, ...], tuple[Facts, ...]] = {}
        self._trackers: dict[object, Any] = {}

    def tracker(self, kind: type[AnyTracker]) -> AnyTracker:
        """The one tracker of this kind. Ask for it before the first sample."""
        tracker: AnyTracker = self._trackers.setdefault(kind, kind())
        return tracker

    def add(self, case: Case, images: Sequence[Facts], disabled: frozenset[str]) -> None:
        slim = tuple([facts.slim() for facts in images])
        self.images.append(self._shared.setdefault(slim, slim))
        labels = tuple(
            [
                (replace(x.facts.slim(self._ends), shape=(), geometry=None), self.settings.is_mapped(x.path))
                for x in case.labels
            ]
        )
        pattern = ValuePattern(labels, disabled, case.sample.split)
        self.pattern_of.append(number := self.patterns.setdefault(pattern, len(self.patterns)))
        if self.settings.has_ids:
            self._keep_example(number, case.labels)
        for tracker in self._trackers.values():
            tracker.add(case)
        amounts: dict[Bucket, int] = {}
        for label in case.labels:
            own = self._count(label)
            amounts = {**amounts, **{key: amounts.get(key, 0) + own[key] for key in own}} if amounts else own
        for _, shapes in case.shapes:
            for name in shapes.categories or [use.label for use in shapes.uses for _ in range(use.count)]:
                amounts[name] = amounts.get(name, 0) + 1
        files = case.images or case.labels
        self.tallies.append(_pack((files[0].facts.shape if files else (), amounts)))

    def _keep_example(self, number: int, labels: Sequence[Label]) -> None:
        """Once the room is used up, as much again is left for samples that bring a new value."""
        kept = self.examples.get(number, ())
        if len(kept) == _EXAMPLES_OF_A_PATTERN or self._room < (0 if kept else -_VALUES_IN_EXAMPLES):
            return
        values = [value for label in labels for value in label.reading.stored]
        if self._room >= 0 or not self._exemplified.issuperset(values):
            self.examples.setdefault(number, []).append(tuple([label.facts.counts for label in labels]))
            self._exemplified.update(values)
            self._room -= len(values)

    def _count(self, label: Label) -> dict[Bucket, int]:
        """Returns the label's own pixels in each bucket."""
        facts, reading = label.facts, label.reading
        self.labels += 1
        files, pixels = self.files[label.split], self.pixels[label.split]
        if not label.has_values or not facts.counts or len(pixels) > _MOST_BUCKETS:
            return {}
        tally = facts.counts.pixels
        if reading.has_own_buckets:
            own = dict(zip(reading.buckets, tally, strict=True))
        else:
            own, start = {}, 0
            for bucket, stretch in groupby(reading.buckets):
                own[bucket] = own.get(bucket, 0) + sum(tally[start : (start := start + len(list(stretch)))])
        for bucket, amount in own.items():
            pixels[bucket] += amount
            files[bucket] += 1
        if facts.counts.truncated:
            pixels["other" if self.settings.has_ids else SOFT] += max(0, math.prod(facts.shape) - sum(tally))
        return own

    @cached_property
    def pairs_by_folder(self) -> list[list[tuple[str, str, Sample]]]:
        """The path of each image with that of a mask, for each two folders."""
        folders = defaultdict(list)
        for sample in () if self.dataset.shape_kind or self.dataset.has_keys else self.dataset.samples:
            if len(sample.images) == 1:
                image = sample.images[0].path
                for slot, label in enumerate(sample.label_files):
                    folders[folder_of(image), folder_of(label), slot].append((image, label, sample))
        return list(folders.values())

    def all_files(self) -> Counter[Bucket]:
        """How many labels hold each value, over all splits."""
        return sum(map(Counter, self.files.values()), Counter[Bucket]())

    def class_counts(self) -> list[ClassCount]:
        names = (self.settings.names or self.dataset.class_names) if self.settings.has_ids else {}

        def name(bucket: Bucket) -> str | None:
            if not isinstance(bucket, int):
                return None
            return "(ignored)" if bucket in self.settings.ignored else names.get(bucket)

        return [
            ClassCount(split, str(bucket), name(bucket), self.files[split][bucket], self.pixels[split][bucket])
            for split in sorted(self.pixels, key=split_order)
            for bucket in sorted(self.pixels[split], key=lambda bucket: (isinstance(bucket, str), bucket))
        ]
