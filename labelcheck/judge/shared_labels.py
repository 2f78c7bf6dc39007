"""Find the detailed labels that several images share by mistake."""

import math
from array import array
from collections.abc import Iterator

from labelcheck.judge.subjects import Case
from labelcheck.model.facts import Counts

_FEWEST_RUNS, _LEAST_INTRICACY = 48, 3
_HABIT_GROUPS, _HABIT_SHARE = 4, 0.2
_STILL_FRAMES, _NEAR, _ALIKE = 4, 3, 0.05

Holder = tuple[int, str]
"""A sample's place in the dataset, and its label's path."""


class SharedLabels:
    """Labels are told apart by their size, by the count and the runs of each value, and by where runs start."""

    def __init__(self) -> None:
        self._first_with: dict[int, Holder] = {}
        self._groups: dict[int, list[Holder]] = {}
        self._run_tallies: list[bytes] = []
        self._images = array("q")

    def add(self, case: Case) -> None:
        sample, digests = len(self._images), [image.facts.digest for image in case.images]
        self._images.append(hash(tuple(digests)))
        first = case.labels[0].facts.counts if case.labels else None
        self._run_tallies.append(first.run_tally[:64] if first else b"")
        if not any(digests):  # There is no image, or it is blank.
            return
        for label in case.labels:
            if counts := label.facts.counts:
                key = hash((label.facts.shape, counts.packed, counts.tally, counts.run_tally, counts.run_places))
                holder = self._first_with.setdefault(key, (sample, label.path))
                is_repeated = holder[0] != sample and holder[1] != label.path
                if is_repeated and (key in self._groups or _is_detailed(counts, label.facts.shape)):
                    group = self._groups.setdefault(key, [holder])
                    if group[-1][0] != sample:
                        group.append((sample, label.path))

    def groups(self, originals: dict[int, int]) -> Iterator[list[Holder]]:
        """`originals` gives the first of each sample's near copies. Copies of an image rightly share a label."""
        groups = {tuple(sample for sample, _ in group): group for group in reversed(self._groups.values())}
        suspects = []
        for _, group in sorted(groups.items()):
            by_image: dict[int, Holder] = {}
            for holder in group:
                by_image.setdefault(self._images[originals.get(holder[0], holder[0])], holder)
            if len(by_image) > 1:
                suspects.append(list(by_image.values()))
        # Where it is common, the dataset holds recoloured versions of its images, or several views of one scene.
        if len(suspects) < _HABIT_GROUPS or sum(map(len, suspects)) < _HABIT_SHARE * len(self._images):
            yield from (group for group in suspects if not self._is_still(group))

    def _is_still(self, group: list[Holder]) -> bool:
        """Frames of a still scene follow each other. They are many, or the frame beside them has nearly their label."""
        first, last = group[0][0], group[-1][0]
        if last - first > _NEAR * (len(group) - 1):
            return False
        beside = (self._runs(sample) for sample in (first - 1, last + 1) if 0 <= sample < len(self._images))
        return len(group) >= _STILL_FRAMES or any(_are_alike(self._runs(first), runs) for runs in beside)

    def _runs(self, sample: int) -> list[int]:
        return memoryview(self._run_tallies[sample]).cast("I").tolist()


def _are_alike(runs: list[int], others: list[int]) -> bool:
    return len(runs) == len(others) and math.dist(runs, others) <= _ALIKE * math.hypot(*runs)


def _is_detailed(counts: Counts, shape: tuple[int, ...]) -> bool:
    """Runs squared over pixels is 1.3 for a disc, and grows with every leg and hole."""
    shapes = []
    for pixels, runs, first in sorted(zip(counts.pixels, counts.runs, counts.firsts, strict=True))[:-1]:
        is_rectangle, is_frame = pixels % runs == 0, first == 0 and runs <= math.prod(shape[:-1]) + 1
        if not (is_rectangle or is_frame):
            shapes.append((pixels, runs))
    pixels, runs = sum(pixels for pixels, _ in shapes), sum(runs for _, runs in shapes)
    return runs >= _FEWEST_RUNS and runs * runs >= _LEAST_INTRICACY * pixels
