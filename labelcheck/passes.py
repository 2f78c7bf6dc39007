"""Work across samples, which needs the workers again once every sample has been judged."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from labelcheck.judge.verdicts import Judge
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Facts
from labelcheck.model.samples import Sample

Progress = Callable[[Sequence[Sample], str], Iterable[Sample]]
"""Wraps a loop over samples, and is told what the loop does."""


def no_progress(samples: Sequence[Sample], activity: str) -> Iterable[Sample]:
    return samples


class SecondPass:
    """One is made for each scan. It leaves what it learns in the judge's survey, for the dataset rules."""

    def __init__(self, judge: Judge) -> None:
        self.judge, self.survey = judge, judge.survey

    def add(self, images: Sequence[Facts], labels: Sequence[Facts]) -> None:
        """Takes the facts of the samples in the dataset's order."""

    def finish(self, workers: Callable[[], Measurer], progress: Progress) -> None:
        """The workers start when they are first asked for."""
        raise NotImplementedError

    def close(self) -> None:
        """Also called if the scan fails."""


PASSES: list[type[SecondPass]] = []
AnyPass = TypeVar("AnyPass", bound=type[SecondPass])


def second_pass(kind: AnyPass) -> AnyPass:
    PASSES.append(kind)
    return kind
