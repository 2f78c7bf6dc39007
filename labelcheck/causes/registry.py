"""The one registry of causes. It feeds the scan, `labelcheck explain` and the page of causes."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from labelcheck.causes.trials import Trial
from labelcheck.judge.registry import place_of
from labelcheck.judge.verdicts import Judge
from labelcheck.model.findings import Diagnosis, Told

Subject = TypeVar("Subject")
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Cause:
    """What may lie behind many findings."""

    name: str
    doc: str
    """Two paragraphs: what it is, and the usual advice."""

    @property
    def summary(self) -> str:
        return " ".join(self.doc.partition("\n\n")[0].split())

    @property
    def advice(self) -> str:
        return " ".join(self.doc.partition("\n\n")[2].split())

    def diagnosis(self, told: Told, failing: int) -> Diagnosis:
        advice = told.advice or self.advice
        return Diagnosis(
            self.name, told.message, advice, list(told.flags), told.explains, max(0, failing - told.explains)
        )


CAUSES: dict[str, Cause] = {}


def declare_cause(name: str, doc: str) -> None:
    """For a cause that a source notices, or a running loader, or a function that tells of several."""
    CAUSES[name] = Cause(name, inspect.cleandoc(doc))


def cause(name: str) -> Callable[[Function], Function]:
    """Makes a function's docstring the page of a cause. For functions that propose cures, which are then tried."""

    def register(function: Function) -> Function:
        declare_cause(name, function.__doc__ or "")
        return function

    return register


class Finders(Generic[Subject]):
    """The functions that tell a cause from one kind of evidence, with no search."""

    def __init__(self) -> None:
        self._finders: list[tuple[str, Callable[[Subject], Told | None]]] = []

    def cause(self, name: str) -> Callable[[Function], Function]:
        """Registers a function as a cause. Its docstring is the cause's page."""
        return lambda finder: self.also(name)(cause(name)(finder))

    def also(self, name: str) -> Callable[[Function], Function]:
        """Registers one more way in which a cause shows."""

        def register(finder: Function) -> Function:
            self._finders.append((name, finder))
            return finder

        return register

    def causes_in(self, subject: Subject) -> Iterator[tuple[str, Told]]:
        for name, finder in sorted(self._finders, key=lambda each: place_of(each[1])):
            if told := finder(subject):
                yield name, told


of_findings: Finders[Judge] = Finders()
of_values: Finders[Trial] = Finders()
"""Asked only where the labels' values are at fault. Any of these rules out the cures that are guesses."""
