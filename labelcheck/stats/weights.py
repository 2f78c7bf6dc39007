"""Class weights, from the labels as the loss sees them."""

import math
from collections import Counter
from statistics import median

from labelcheck import phrases
from labelcheck.judge.subjects import Label, Readings
from labelcheck.model.facts import Facts
from labelcheck.model.loader import VOID_MARKERS
from labelcheck.settings import Settings

_LOG_OFFSET = 1.02
"""As in ENet. It keeps the weights between about 1 and 50."""
_MOST_UNDECLARED = 4096


class ClassTotals:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._readings = {is_mapped: Readings(loader) for is_mapped, loader in settings.loaders.items()}
        self._pixels: Counter[int] = Counter()
        self._areas: Counter[int] = Counter()
        """For each class, all pixels of the labels that hold it."""
        self._labels = 0
        self._refused: list[str] = []

    def add(self, path: str, facts: Facts) -> None:
        if not facts.counts:
            return
        settings, reading = self._settings, self._readings[self._settings.is_mapped(path)].of(facts)
        self._labels += 1
        has_values = Label(path, facts, settings, reading, None).has_values or not settings.has_ids
        if not has_values or facts.counts.truncated or not reading.present <= {"fine", "ignored"}:
            self._refused.append(path)
            return
        held: Counter[int] = Counter()
        for value, fate, pixels in zip(reading.seen, reading.fates, facts.counts.pixels, strict=True):
            if fate == "fine" and value is not None:
                held[int(value) if settings.has_ids else int(2 * value >= reading.divisor)] += pixels
        self._pixels.update(held)
        self._areas.update(dict.fromkeys(held, sum(facts.counts.pixels)))

    def weights(self) -> tuple[dict[str, list[float]] | None, list[str]]:
        """The lists by class id, and what the user should know about them."""
        classes = self._settings.classes if self._settings.has_ids else 2
        if why := self._obstacle(classes):
            return None, [f"no class weights: {why}"]
        notes = []
        if self._refused:
            count = phrases.plural(len(self._refused), "label")
            notes.append(f"the weights leave out {count} with values that the loss refuses, such as {self._refused[0]}")
        if not classes:
            classes = max(self._pixels) + 1
            notes.append(f"--classes was not given, so the weights end at the highest id, {classes - 1}")
        if absent := [c for c in range(classes) if c not in self._pixels and c not in self._settings.ignored]:
            notes.append(f"these classes have no pixels, and get the weight 0: {phrases.ranges(absent)}")
        total = self._pixels.total()
        frequencies = {c: pixels / self._areas[c] for c, pixels in self._pixels.items()}
        middle = median(frequencies.values())
        tables = {
            "median_frequency": {c: middle / frequency for c, frequency in frequencies.items()},
            "inverse_log": {c: 1 / math.log(_LOG_OFFSET + pixels / total) for c, pixels in self._pixels.items()},
        }
        return {name: [table.get(c, 0.0) for c in range(classes)] for name, table in tables.items()}, notes

    def pos_weight(self) -> float | None:
        """For `BCEWithLogitsLoss`: the pixels of the background for each of the foreground."""
        is_binary = not self._settings.has_ids or self._settings.classes == 2
        return self._pixels[0] / self._pixels[1] if is_binary and self._pixels[0] and self._pixels[1] else None

    def _obstacle(self, classes: int | None) -> str | None:
        if self._settings.task == "instance":
            return "the ids number objects"
        if not self._labels:
            return "there are no masks to count pixels in"
        if 2 * len(self._refused) > self._labels:
            return "most labels hold values that the loss refuses. `labelcheck scan` tells why"
        if not self._pixels:
            return "every pixel is ignored"
        if not classes:
            for value in (min(self._pixels), max(self._pixels)):
                if not 0 <= value < _MOST_UNDECLARED or (value in VOID_MARKERS and 2 * len(self._pixels) < value):
                    return f"{value} may be no class. Give --classes, and --ignore if the loss skips it"
        elif not self._settings.has_ids and len(self._pixels) < classes:
            return "all targets lie on one side of 0.5. `labelcheck scan` tells why"
        return None
