"""The one registry of rules. It feeds the scan, `labelcheck explain` and the rule page."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import Any, Generic, Literal, TypeVar

from msgspec import Struct

from labelcheck.judge.subjects import Case, Label, MeasuredFile
from labelcheck.judge.survey import Survey
from labelcheck.model.findings import Severity
from labelcheck.model.fits import BestFit
from labelcheck.model.samples import Sample
from labelcheck.settings import Settings

Check = TypeVar("Check", bound=Callable[..., Any])


Need = Literal["reading", "whole", "pair", "deep", "loader"]
"""What a rule needs in order to tell: how labels are read, every sample, both files, `--deep`, or a running loader."""


class Hit(Struct, gc=False):
    """What a rule says. The path defaults to the file that it was asked about."""

    message: str
    path: str | None = None
    values: dict[str, int] | None = None
    first: dict[str, int] | None = None
    sample: Sample | None = None
    member: str | None = None
    related: tuple[str, ...] = ()
    line: int | None = None
    severity: Severity | None = None
    """Where it is not the rule's own. The user's `[severity]` comes first."""
    fit: BestFit | None = None
    more_members: tuple[str, ...] = ()
    count: int = 1
    sign: str = ""
    """What it may be a sign of. The judge counts these for the causes."""


@dataclass(frozen=True)
class Rule:
    name: str
    severity: Severity
    doc: str
    """One line on what it finds, then why that hurts, then how to mend it."""
    module: str
    by_task: Mapping[str, Severity] = field(default_factory=dict)
    needs: frozenset[Need] = frozenset()
    stops: bool = False
    """Once it fires, the label's values mean nothing, so the rules after it are silent."""
    rests_on: frozenset[str] = frozenset()
    """The settings under another value of which the label would be sound."""

    @property
    def summary(self) -> str:
        return " ".join(self.doc.partition("\n\n")[0].split())

    @property
    def severity_text(self) -> str:
        others = [f"{level} for {task}" for task, level in self.by_task.items()]
        return "; ".join([self.severity, *others, *["warning under a guess"] * bool(self.rests_on)])

    def rests_on_a_guess(self, settings: Settings) -> bool:
        return any(map(settings.is_guessed, self.rests_on))

    def severity_under(self, settings: Settings) -> Severity:
        """A guess about the loader is never an error."""
        default = "warning" if self.rests_on_a_guess(settings) else self.by_task.get(settings.task or "", self.severity)
        return dict(settings.severity).get(self.name, default)  # type: ignore[return-value]


RULES: dict[str, Rule] = {}


class DatasetRule:
    """A rule about many samples. One is made for each scan, and keeps what it needs of each sample."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey

    def add(self, case: Case) -> None:
        """Takes the samples in the dataset's order. Keep little: there may be millions."""

    def finish(self) -> Iterable[Hit]:
        raise NotImplementedError


_ORDER: list[str] = []


def load_in_order(modules: Sequence[str]) -> None:
    """Imports modules of rules and causes. Their order here is that of the reports, whichever was imported first."""
    _ORDER.extend(modules)
    for module in modules:
        import_module(module)
    ordered = sorted(RULES.values(), key=lambda rule: _place(rule.module))
    RULES.clear()
    RULES.update((rule.name, rule) for rule in ordered)


def place_of(function: Callable[..., Any]) -> int:
    return _place(function.__module__)


def _place(module: str) -> int:
    return _ORDER.index(module) if module in _ORDER else len(_ORDER)


Condition = Callable[[Survey], object]
"""Whether a check can fire at all in a scan. One that cannot is not called, which only saves time."""


def always(survey: Survey) -> bool:
    return True


def has_shapes(survey: Survey) -> bool:
    return bool(survey.dataset.shape_kind)


def has_targets(survey: Survey) -> bool:
    return not survey.settings.has_ids


def with_setting(name: str) -> Condition:
    return lambda survey: getattr(survey.settings, name)


class Checks(Generic[Check]):
    """The checks that take one kind of subject."""

    def __init__(self, *needs: Need) -> None:
        self._needs = frozenset(needs)
        self._registered: list[tuple[str, Check, bool]] = []
        self._conditions: dict[Check, Condition] = {}

    @cached_property
    def checks(self) -> list[tuple[Rule, Check]]:
        """In the order in which they run."""
        assert _ORDER, "import labelcheck.features first"
        checks: list[tuple[Rule, Check]] = []
        for name, check, is_first in sorted(self._registered, key=lambda each: place_of(each[1])):
            place = [rule.name for rule, _ in checks].index(name) if is_first else len(checks)
            checks.insert(place, (RULES[name], check))
        return checks

    def for_scan(self, survey: Survey) -> list[tuple[Rule, Check]]:
        return [(rule, check) for rule, check in self.checks if self._conditions[check](survey)]

    def rule(
        self,
        name: str,
        severity: Severity,
        *,
        stops: bool = False,
        needs: Iterable[Need] = (),
        rests_on: Iterable[str] = (),
        when: Condition = always,
        **by_task: Severity,
    ) -> Callable[[Check], Check]:
        """Registers a function or a `DatasetRule` as a rule. Its docstring is the rule's page."""

        def register(check: Check) -> Check:
            doc = inspect.getdoc(check) or ""
            module, every_need = check.__module__, self._needs.union(needs)
            RULES[name] = Rule(name, severity, doc, module, by_task, every_need, stops, frozenset(rests_on))
            return self.also(name, when=when)(check)

        return register

    def also(self, name: str, *, first: bool = False, when: Condition = always) -> Callable[[Check], Check]:
        """Registers one more way in which an existing rule fires. With `first`, it runs before the rule's others."""

        def register(check: Check) -> Check:
            self._registered.append((name, check, first))
            self._conditions[check] = when
            vars(self).pop("checks", None)
            return check

        return register


def declare_rule(module: str, name: str, severity: Severity, doc: str, *needs: Need) -> None:
    """For a rule without a check of its own. Measuring decides it, or the check of a loader does."""
    RULES[name] = Rule(name, severity, inspect.cleandoc(doc), module, needs=frozenset(needs))


each_file: Checks[Callable[[MeasuredFile], Hit | None]] = Checks()
each_label: Checks[Callable[[Label], Hit | None]] = Checks("reading")
each_sample: Checks[Callable[[Case], Iterable[Hit]]] = Checks()
whole_dataset: Checks[type[DatasetRule]] = Checks()
