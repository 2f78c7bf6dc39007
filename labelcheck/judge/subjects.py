"""What rules are asked about: a file, a label as the loss sees it, and a sample."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from msgspec import Struct

from labelcheck.files.address import Ref
from labelcheck.model.facts import Facts, Number
from labelcheck.model.loader import Fate, Loader
from labelcheck.model.samples import Sample
from labelcheck.model.shape_format import ShapeFormat
from labelcheck.model.shapes import Shapes
from labelcheck.settings import Settings

SOFT = "between"
"""In class counts: the targets that lie between 0 and 1."""

Bucket = int | str
Answer = TypeVar("Answer")
_RECENT_LABELS, _MOST_VALUES = 128, 1 << 16


class Reading(Struct, frozen=True, gc=False):
    """A label's values under one loader. The lists run parallel to the label's counts."""

    stored: Sequence[Number]
    seen: Sequence[Number | None]
    fates: Sequence[Fate]
    present: frozenset[Fate]
    counted: frozenset[Number | None]
    """What the loss sees and does not ignore."""
    divisor: float
    buckets: Sequence[Bucket]
    """For class counts."""
    has_own_buckets: bool
    """No two values share one."""


class Readings:
    """Reads labels under one loader. A soft mask has hundreds of values, so each is judged only once."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._tables: dict[float, tuple[_Memo[Fate], _Memo[Bucket]]] = {}
        self._recent: dict[object, Reading] = {}

    def of(self, facts: Facts) -> Reading:
        assert facts.counts
        key = (
            facts.counts.packed,
            facts.counts.code,
            facts.palette,
            facts.colored,
            facts.format,
            facts.divisor,
            facts.is_scaled,
        )
        if key not in self._recent:
            if len(self._recent) > _RECENT_LABELS:
                self._recent.clear()
            self._recent[key] = self._read(facts.counts.values, facts)
        return self._recent[key]

    def _read(self, stored: Sequence[Number], facts: Facts) -> Reading:
        loader = self._loader
        seen, divisor = loader.see(stored, facts), loader.divisor(facts)
        if divisor not in self._tables:
            self._tables[divisor] = _Memo(loader.fate, divisor), _Memo(self._bucket, divisor)
        fate_of, bucket_of = self._tables[divisor]
        fates, buckets = list(map(fate_of.__getitem__, seen)), list(map(bucket_of.__getitem__, seen))
        counted, are_apart = frozenset(seen) - loader.ignored, len(set(buckets)) == len(buckets)
        return Reading(stored, seen, fates, frozenset(fates), counted, divisor, buckets, are_apart)

    def _bucket(self, value: Number | None, divisor: float) -> Bucket:
        fate = self._loader.fate(value, divisor)
        if self._loader.has_ids or fate == "ignored":
            is_id = isinstance(value, int) and abs(value) < 1 << 63  # A float's no-data value is whole too.
            return int(value or 0) if is_id else fate
        return fate if fate != "fine" else 0 if value == 0 else 1 if value == divisor else SOFT


class _Memo(dict[Number | None, Answer]):
    def __init__(self, ask: Callable[[Number | None, float], Answer], divisor: float) -> None:
        self._ask, self._divisor = ask, divisor

    def __missing__(self, value: Number | None) -> Answer:
        if len(self) > _MOST_VALUES:
            self.clear()
        self[value] = answer = self._ask(value, self._divisor)
        return answer


class _Place(Struct, gc=False, kw_only=True):
    member: str | None = None
    """The key of the array, in a file that holds several."""


class MeasuredFile(_Place, gc=False):
    path: str
    facts: Facts
    settings: Settings


class Label(MeasuredFile, gc=False):
    reading: Reading
    split: str | None

    @property
    def has_values(self) -> bool:
        """Whether the loss gets one value for each pixel."""
        return self.facts.channels == 1 or bool(self.facts.colored and self.settings.colors) or self.may_have_planes

    @property
    def may_have_planes(self) -> bool:
        """The user's own reader may give a target for each channel."""
        return self.settings.has_own_reader and not self.settings.has_ids


class Case(Struct, gc=False):
    """A sample, with those of its files that could be read."""

    sample: Sample
    images: list[MeasuredFile]
    labels: list[Label]
    """Those that have pixels."""
    shapes: list[tuple[Ref, Shapes]]
    settings: Settings
    format: ShapeFormat | None = None
