"""Weigh each value by its files, its pixels and where it lies, and tell the regular values from the stray ones.

Say the labels hold 0, 128 and 255, and five files also hold a few pixels of 7. Then 7 is stray: a cure maps the other
three, and the five files stay in the quarantine list. A value is regular if it covers more than a speck in many files.
So is an id in one file that fills a region and lies near the other ids, and a small mark that nearly every file holds.
A value that fills most labels and their first corner is the background. One that runs between all others is a border.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from labelcheck.model.facts import Counts
from labelcheck.model.flat_greys import is_flat
from labelcheck.model.loader import VOID_MARKERS

_SPECK_PIXELS = 16
_THIN_RUN = 3
_BLUR_VALUES = 8
_FEW_LABELS = 5
_LOW_IDS = 32
_NEAR_COLOR, _NEAR_GRAY = 32, 8
_LEAST_PAINTED, _MOST_PAINTED = 0.0005, 0.75


@dataclass
class ValueExtent:
    """How much of the labels one value takes. All but `files` are estimated from examples."""

    files: int = 0
    weighed: float = 0
    """The files that the other figures stand for."""
    pixels: float = 0
    runs: float = 0
    corners: float = 0
    """The files whose first pixel it is."""

    @property
    def is_thin(self) -> bool:
        return self.pixels <= _THIN_RUN * self.runs


class Census:
    """The ids, or the colours, of all labels. Fill `extents` before asking anything."""

    def __init__(self) -> None:
        self.labels = 0
        self.merged = 0.0
        """The pixels that were stored apart, and now share their value with a larger region of their label."""
        self.extents: dict[int, ValueExtent] = defaultdict(ValueExtent)
        self.held: Counter[frozenset[int]] = Counter()
        """The labels, by the values that they hold."""

    def files(self, value: int) -> int:
        return self.extents[value].files if value in self.extents else 0

    def is_many(self, count: int) -> bool:
        """Whether so many files point to a setting, and not to themselves."""
        return count >= max(2, min(0.2 * self.labels, 3 + 0.01 * self.labels))

    @cached_property
    def pixels(self) -> float:
        return sum(extent.pixels for extent in self.extents.values())

    @cached_property
    def blur(self) -> frozenset[int]:
        """The many thin values that smoothing or compression leaves along edges."""
        thin = [value for value, extent in self.extents.items() if extent.is_thin]
        is_minor = 2 * sum(self.extents[value].pixels for value in thin) < self.pixels
        return frozenset(thin if is_minor and len(thin) > max(_BLUR_VALUES, len(self.extents) / 2) else ())

    @property
    def is_blurred(self) -> bool:
        """Whether the blur is how the labels were made, and not a fault of a few."""
        files = max(map(self.files, self.blur), default=0)
        return self.is_many(files) or 2 * files > self.labels

    @cached_property
    def drawn(self) -> list[int]:
        """The values that someone drew: they cover more than a speck, or are in nearly every file."""
        return sorted(
            value
            for value, extent in self.extents.items()
            if value not in self.blur
            and (extent.pixels >= _SPECK_PIXELS * extent.weighed or extent.files >= max(2, 0.9 * self.labels))
        )

    @cached_property
    def common(self) -> list[int]:
        return [value for value in self.drawn if self.labels < _FEW_LABELS or self.is_many(self.files(value))]

    def families(self, values: list[int]) -> list[tuple[list[int], int]]:
        """These values in groups that never share a label, each with its number of labels."""
        groups: dict[frozenset[int], int] = {}
        for held, count in self.held.items():
            if own := held.intersection(values):
                joined = [group for group in groups if group & own]
                total = count + sum(groups.pop(group) for group in joined)
                groups[own.union(*joined)] = total
        return sorted((sorted(group), count) for group, count in groups.items())

    @property
    def has_rare_classes(self) -> bool:
        """One or two values that few files hold are slips. More of them are the nature of the dataset."""
        return len(self.drawn) - len(self.common) > 3

    @cached_property
    def top(self) -> int | None:
        """The last id, if the values count up as class ids do. A rare class counts if it is near the others."""
        top, ids = None, [value for value in self.drawn if value >= 0]
        for rank, (before, value) in enumerate(pairwise([-1, *ids]), 1):
            if value in VOID_MARKERS and before != value - 1:
                break
            if self._is_class_id(value, rank, before if top == before else None):
                top = value
        return top

    def _is_class_id(self, value: int, rank: int, before: int | None) -> bool:
        """`rank` counts the drawn values from 1. `before` is the one before it, if that is a class id."""
        is_common, is_dense = value in self.common, 5 * rank > value
        if is_common and (value <= _LOW_IDS or is_dense):
            return True
        if before is None:
            return False
        usual_gap = (before + 1) / max(1, rank - 1)
        is_near = value - before <= 3 * usual_gap + (before + 1) / 10
        # A small part of a dataset with many classes has wide gaps, but it starts with low ids.
        continues_a_sparse_series = rank > 4 and value <= 3 * before and (is_common or self.has_rare_classes)
        return (is_dense and is_near) or continues_a_sparse_series

    @cached_property
    def regular(self) -> list[int]:
        """The values that mean something. All others are stray."""
        top = -1 if self.top is None else self.top
        return sorted({*self.common, *(value for value in self.drawn if 0 <= value <= top)})

    @cached_property
    def background(self) -> int | None:
        """The value that fills most of the labels, and reaches their frame."""
        for value, extent in self.extents.items():
            if extent.pixels > 0.5 * self.pixels and extent.corners > 0.8 * extent.weighed:
                return value
        return None

    def is_border(self, value: int) -> bool:
        """Whether it lies between the other values wherever they meet, as VOC's void does."""
        own, others = self.extents[value], [self.extents[other] for other in self.regular if other != value]
        lengths = [other.pixels / other.runs for other in others if other.runs]
        is_thinnest = len(lengths) > 1 and own.pixels * len(lengths) < 0.25 * own.runs * sum(lengths)
        return is_thinnest and own.runs > 0.8 * sum(other.runs for other in others)

    @cached_property
    def voids(self) -> list[int]:
        """The customary markers that are used as such, and not as the last of some grey levels."""
        ids = [value for value in self.regular if value not in VOID_MARKERS]
        step = max((b - a for a, b in pairwise(ids)), default=0)

        def is_void(value: int) -> bool:
            is_apart = len(ids) > 1 and (ids[-1] == self.top or value - ids[-1] > 3 * step)
            return value < 0 or is_apart or self.is_border(value)

        return [value for value in self.regular if value in VOID_MARKERS and value != self.top and is_void(value)]

    @cached_property
    def void_specks(self) -> list[int]:
        """Markers on a few pixels of most labels. The overshoot of a blur would have its neighbours beside it."""
        specks = sorted(VOID_MARKERS.intersection(self.extents).difference(self.regular))
        common = [value for value in specks if 2 * self.files(value) > max(2, self.labels)]
        return [value for value in common if value - 1 not in self.extents]

    def share(self, values: list[int]) -> float:
        """Of what is labelled, which is all but the background. The background itself is held against everything."""
        rest = 0 if self.background is None or self.background in values else self.extents[self.background].pixels
        return sum(self.extents[value].pixels for value in values) / max(1, self.pixels - rest)


class Paints:
    """The colours that fill regions of some labels, among however many others."""

    def __init__(self) -> None:
        self._flat: Counter[int] = Counter()
        self._pixels = 0.0

    def add(self, examples: Iterable[Counts]) -> None:
        for counts in examples:
            self._pixels += math.inf if counts.truncated else sum(counts.pixels)
            for color, pixels, runs in zip(counts.values, counts.pixels, counts.runs, strict=True):
                self._flat[int(color)] += pixels * is_flat(pixels, runs)

    @cached_property
    def colors(self) -> list[int]:
        """The largest first, without the shades of a larger one. Empty unless they cover nearly everything."""
        own: list[int] = []
        for color, pixels in self._flat.most_common(4 * _LOW_IDS):
            if pixels > _LEAST_PAINTED * self._pixels and not is_shade(color, own):
                own.append(color)
        is_enough = sum(self._flat[color] for color in own) > _MOST_PAINTED * self._pixels
        return own if is_enough and 1 < len(own) <= _LOW_IDS else []

    @property
    def blended(self) -> float:
        """The share of the pixels that have none of these colours."""
        return 1 - sum(self._flat[color] for color in self.colors) / self._pixels


def is_shade(color: int, others: Iterable[int]) -> bool:
    gaps = (max(abs((color >> bit & 255) - (other >> bit & 255)) for bit in (0, 8, 16)) for other in others)
    return any(gap <= _NEAR_COLOR for gap in gaps)


def is_tinted(color: int) -> bool:
    channels = color.to_bytes(3, "big")
    return max(channels) - min(channels) > _NEAR_GRAY
