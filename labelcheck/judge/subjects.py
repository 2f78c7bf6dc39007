"""What rules are asked about: a file, a label as the loss sees it, and a sample."""

from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct

from labelcheck.facts import Facts, Number
from labelcheck.loader import Fate, Loader
from labelcheck.samples import Sample
from labelcheck.settings import Settings

SOFT = "between"
"""In class counts: the targets that lie between 0 and 1."""

Bucket = int | str


class Reading(Struct, frozen=True, gc=False):
    """A label's values under one loader. The lists run parallel to the label's counts."""

    stored: Sequence[Number]
    seen: Sequence[Number | None]
    fates: Sequence[Fate]
    present: frozenset[Fate]
    counted: frozenset[Number | None]
    """What the loss sees and does not ignore."""
    divisor: float
    buckets: Sequence[tuple[Bucket, int, int]]
    """For class counts: each bucket, with the start and end of a stretch of values that fall into it."""


def read(facts: Facts, loader: Loader) -> Reading:
    stored = facts.counts.values if facts.counts else []
    seen, divisor = loader.see(stored, facts), loader.divisor(facts)
    fates = [loader.fate(value, divisor) for value in seen]

    def bucket(value: Number | None, fate: Fate) -> Bucket:
        if loader.has_ids or fate == "ignored":
            return value if isinstance(value, int) else fate
        return fate if fate != "fine" else 0 if value == 0 else 1 if value == divisor else SOFT

    buckets, start = [], 0
    for key, stretch in groupby(map(bucket, seen, fates)):
        buckets.append((key, start, start := start + len(list(stretch))))
    counted = frozenset([value for value, fate in zip(seen, fates, strict=True) if fate != "ignored"])
    return Reading(stored, seen, fates, frozenset(fates), counted, divisor, buckets)


class File(Struct, gc=False):
    path: str
    facts: Facts
    settings: Settings


class Label(File, gc=False):
    reading: Reading
    split: str | None

    @property
    def has_values(self) -> bool:
        """Whether the loss gets one value for each pixel."""
        return self.facts.channels == 1 or bool(self.facts.colored and self.settings.colors)


class Case(Struct, gc=False):
    """A sample, with those of its files that could be read."""

    sample: Sample
    images: list[File]
    labels: list[Label]
    settings: Settings
