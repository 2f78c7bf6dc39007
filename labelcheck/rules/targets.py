"""Rules about what the [0,1] targets of a dataset mean."""

from collections import Counter
from collections.abc import Iterator

from labelcheck import phrases
from labelcheck.judge.registry import DatasetRule, Hit, whole_dataset
from labelcheck.judge.subjects import Case
from labelcheck.judge.survey import Survey
from labelcheck.model.facts import Number
from labelcheck.model.flat_greys import flat_greys
from labelcheck.rules.labels import is_faint

_SHARE = 0.1
_HARD_VALUES = 8
"""A label with no more values than this has no soft edges."""


@whole_dataset.rule("classes-as-target", "warning", needs=["reading"])
class ClassesAsTarget(DatasetRule):
    """Whole regions of binary targets are one grey, as when class ids or colours are read as brightness.

    Red becomes 0.30 and blue 0.11, so the model learns that these objects are probably background. The greys along
    the edges of a soft mask do not count. Where only a few labels are like this, each is named.

    For several classes, pass `--classes`. For one foreground, threshold in the loader, or run `labelcheck fix` with
    `--threshold`. If the loader does that already, disable this rule.
    """

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._greys: Counter[str] = Counter()
        self._drawn, self._flat, self._first = 0, 0, ""
        self._hard: list[Hit] = []

    def add(self, case: Case) -> None:
        for label in case.labels if case.settings.task == "binary" else ():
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
