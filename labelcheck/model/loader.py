"""A model of the training code: what the loss sees for each value that the reader gives."""

import math
from array import array
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from labelcheck.model.facts import Facts, Number

VOID_MARKERS = frozenset([255, 254, 250, 65535, -1, -100])
Fate = Literal["fine", "ignored", "unknown-color", "non-finite", "fractional", "void", "out-of-range"]
HARMLESS: tuple[Fate, ...] = ("fine", "ignored")
_GRAY = 0x010101


class Loader(Struct, frozen=True):
    """The steps, in order: cast, colours, reduce-zero-label, map, threshold, then classes and ignore (or scale)."""

    has_ids: bool = True
    classes: int | None = None
    ignored: frozenset[int] = frozenset()
    colors: dict[int, int] | None = None
    reduce_zero_label: bool = False
    map: dict[int, int] | None = None
    scale: float | None = None
    threshold: float | None = None
    cast_uint8: bool = False
    """Ids wrap to 0..255, as in MMSegmentation: 300 becomes 44, and -1 becomes 255."""

    cast_float32: bool = False
    """As in nnU-Net. That makes whole numbers again of ids that a header has scaled."""

    def see(self, values: Sequence[Number], facts: Facts) -> list[Number | None]:
        """What each value has become before scaling. None stands for a colour that is not in the table."""
        if self.has_ids and facts.divisor > 1 and not (facts.colored or self.colors):
            values = [v / facts.divisor for v in values]
        if self.cast_float32 and facts.is_scaled:
            values = array("f", values).tolist()
        if values and isinstance(values[0], float):
            values = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]
        if self.cast_uint8 and not facts.colored:
            values = [v % 256 if isinstance(v, int) else v for v in values]
        seen = self._uncolored(values, facts)
        if self.reduce_zero_label:
            seen = [v if v is None else 255 if v in (0, 255) else v - 1 for v in seen]
        if table := self.map:
            seen = [table.get(v, v) if isinstance(v, int) else v for v in seen]
        return seen if self.threshold is None else self._thresholded(seen, self.threshold, facts)

    def _thresholded(self, seen: list[Number | None], threshold: float, facts: Facts) -> list[Number | None]:
        """An ignored value stays as it is, unless it is 255, which is the usual foreground."""
        white, kept = 1 if self.has_ids else self.divisor(facts), self.ignored - {255}
        return [v if v is None or v in kept or not math.isfinite(v) else white * (v >= threshold) for v in seen]

    def _uncolored(self, values: Sequence[Number], facts: Facts) -> list[Number | None]:
        if not self.colors:
            return [max(int(v).to_bytes(3, "big")) for v in values] if facts.colored else [*values]
        if facts.colored:
            return [self.colors.get(int(v)) for v in values]
        if facts.palette:
            return [
                self.colors.get(int.from_bytes(facts.palette[3 * i : 3 * i + 3], "big")) for i in range(len(values))
            ]
        # A grey file is either drawn in the table's greys, or holds ids already.
        greys = [self.colors.get(v * _GRAY) if isinstance(v, int) else None for v in values]
        is_drawn = all(grey is not None for grey in greys) or any(
            v and grey is not None for v, grey in zip(values, greys, strict=True)
        )
        return [*(greys if is_drawn else values)]

    def divisor(self, facts: Facts) -> float:
        is_float = facts.counts is not None and facts.counts.code in "fd"
        return self.scale or facts.divisor or (1 if is_float or facts.is_array else 255)

    def fate(self, seen: Number | None, divisor: float) -> Fate:
        if seen is None:
            return "unknown-color"
        if seen in self.ignored:
            return "ignored"
        if not math.isfinite(seen):
            return "non-finite"
        if not self.has_ids:
            return "fine" if 0 <= seen <= divisor else "out-of-range"
        if isinstance(seen, float):
            return "fractional"
        if self.classes is None or 0 <= seen < self.classes:
            return "fine"
        return "void" if seen in VOID_MARKERS else "out-of-range"


def is_gray(colors: Sequence[Number]) -> bool:
    return all(color % _GRAY == 0 for color in colors)
