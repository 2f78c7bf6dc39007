"""Rules about whether the labels are of the kind that the task says."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from labelcheck import phrases
from labelcheck.judge.registry import DatasetRule, Hit, has_targets, whole_dataset
from labelcheck.judge.subjects import Case
from labelcheck.judge.survey import Survey
from labelcheck.model.facts import Number
from labelcheck.model.flat_greys import flat_greys
from labelcheck.rules.labels import is_faint

_SHARE = 0.1
_FEWEST_LABELS = 4
_HARD_VALUES = 8
"""A label with no more values than this has no soft edges."""


@whole_dataset.rule("classes-as-target", "warning", needs=["reading"], when=has_targets)
class ClassesAsTarget(DatasetRule):
    """Whole regions of binary targets are one grey, as when class ids or colours are read as brightness.

    Red becomes 0.30 and blue 0.11, so the model learns that these objects are probably background. The greys along
    the edges of a soft mask do not count. Where only a few labels are like this, each is named.

    For several classes, pass `--classes`. For one foreground on black, threshold in the loader, and pass `--threshold`.
    """

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._greys: Counter[str] = Counter()
        self._drawn, self._flat, self._first = 0, 0, ""
        self._hard: list[Hit] = []

    def add(self, case: Case) -> None:
        for label in case.labels if case.settings.task == "binary" and not case.settings.has_own_reader else ():
            counts, reading = label.facts.counts, label.reading
            if not (counts and label.has_values) or reading.counted <= {0}:
                continue
            self._drawn += 1
            if reading.counted <= {0, reading.divisor} or is_faint(label):
                continue
            rows = zip(reading.seen, counts.pixels, counts.runs, reading.fates, strict=True)
            tally: list[tuple[Number, int, int]] = [(v or 0, n, runs) for v, n, runs, fate in rows if fate == "fine"]
            if greys := flat_greys(tally, reading.divisor):
                self._flat, self._first = self._flat + 1, self._first or label.path
                targets = [f"{grey / reading.divisor:.2g}" for grey in greys]
                self._greys.update(targets)
                if len(tally) <= _HARD_VALUES:
                    self._hard.append(Hit(_message(targets), label.path, sample=case.sample, member=label.member))

    def finish(self) -> Iterator[Hit]:
        if self._flat > _SHARE * self._drawn:
            message = _message([target for target, _ in self._greys.most_common()])
            yield Hit(f"{message}, in {phrases.plural(self._flat, 'label')}, such as {self._first}")
        else:
            yield from self._hard


def _message(targets: list[str]) -> str:
    return f"whole regions get the target {phrases.listing(list(dict.fromkeys(targets)), 4)}, and not 0 or 1"


@whole_dataset.rule("one-object-number", "warning", needs=["whole", "reading"])
class OneObjectNumber(DatasetRule):
    """The task is `instance`, and no label holds more than one object number.

    These are probably binary masks, in which all objects share one value. The model then learns them as one object.

    Export the labels again with a number for each object. If each image does show just one, disable this rule.
    """

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._may_fire, self._drawn = survey.settings.task == "instance", 0

    def add(self, case: Case) -> None:
        if self._may_fire:  # Several labels for one image may each hold one of its objects.
            objects = sum(len(label.reading.counted - {0}) if label.has_values else 2 for label in case.labels)
            self._may_fire, self._drawn = objects < 2, self._drawn + objects

    def finish(self) -> Iterator[Hit]:
        if self._may_fire and self._drawn >= _FEWEST_LABELS:
            yield Hit(f"all objects share one number, in each of the {self._drawn:,} labels that hold any")


@whole_dataset.rule("inverted-split", "warning", needs=["whole", "reading"])
class InvertedSplit(DatasetRule):
    """Nearly all masks of one split are dark on white, and those of another are white on dark.

    One of the two was probably exported inverted. The model is then scored on the opposite of what it learns.

    Look at a mask of each split, and invert those that are wrong.
    """

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._may_fire = survey.settings.classes == 2 or not survey.settings.has_ids
        self._grounds: dict[str, Counter[bool | None]] = defaultdict(Counter)
        """For each split: in how many labels white, black or neither fills the corner and most of the rest."""

    def add(self, case: Case) -> None:
        for label in case.labels if self._may_fire else ():
            counts, reading = label.facts.counts, label.reading
            if label.split and counts and len(reading.counted) > 1 and 0 in (firsts := counts.firsts):
                corner, pixels = list(firsts).index(0), counts.pixels
                is_white = 2 * (reading.seen[corner] or 0) > (1 if case.settings.has_ids else reading.divisor)
                is_ground = 2 * pixels[corner] > sum(pixels) and reading.fates[corner] == "fine"
                self._grounds[label.split][is_white if is_ground else None] += 1

    def finish(self) -> Iterator[Hit]:
        splits = {
            is_white: split
            for split, grounds in self._grounds.items()
            for is_white in (True, False)
            if grounds[is_white] >= max(_FEWEST_LABELS, 0.9 * grounds.total())
        }
        if len(splits) == 2:
            yield Hit(f"the {splits[True]} masks are mostly foreground, and the {splits[False]} masks mostly not")
