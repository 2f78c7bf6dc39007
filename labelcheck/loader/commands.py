"""Repeat a check with other settings, in the form in which it was asked for."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from labelcheck.model.findings import Diagnosis, Suggestion
from labelcheck.report.public import Report
from labelcheck.settings.commands import as_flags
from labelcheck.settings.layers import parse
from labelcheck.settings.options import OPTIONS

_OF_THE_LOSS = ("--task", "--classes", "--ignore")


@dataclass(frozen=True)
class Call:
    """How the check was asked for, apart from the settings."""

    passes: int = 1
    limit: int | None = None
    seed: int = 0
    words: Sequence[str] = ()
    """What follows `labelcheck probe`, to name the dataset. Empty for `check_dataset`."""

    def text(self, flags: Mapping[str, Any], config: str | None) -> str:
        own = {
            name: value for name in ("passes", "limit", "seed") if (value := getattr(self, name)) != getattr(Call, name)
        }
        own |= {"config": config} if config else {}
        shown = {name: value for name, value in flags.items() if OPTIONS[name].section != "execution"}
        if self.words:
            more = [word for name, value in own.items() for word in (f"--{name}", str(value))]
            return shlex.join(["labelcheck", "probe", *self.words, *as_flags(shown), *more])
        keywords = [
            f"{name}={[*value] if isinstance(value, tuple) else value!r}" for name, value in (shown | own).items()
        ]
        return f"labelcheck.check_dataset({', '.join(['data', *keywords])})"


def readdressed(report: Report, call: Call) -> Report:
    """Turns the report's commands into calls of this check. Flags that model a loader's steps are dropped."""
    given = report.settings.invocation

    def command(flags: Sequence[str]) -> str | None:
        if not flags or any(flag not in _OF_THE_LOSS for flag in flags[::2]):
            return None
        changes = parse({flag[2:]: value for flag, value in zip(flags[::2], flags[1::2], strict=True)}, Path(), "--")
        kept = {name: value for name, value in given.flags.items() if name != "classes" or "task" not in changes}
        return call.text(kept | changes, given.config)

    def cure(old: Diagnosis) -> Diagnosis:
        text = command(old.flags)
        return msgspec.structs.replace(old, command=text, fix_command=None, flags=old.flags if text else [])

    def suggested(old: Suggestion | None) -> Suggestion | None:
        return msgspec.structs.replace(old, command=text) if old and (text := command(old.flags)) else None

    return replace(
        report,
        diagnoses=list(map(cure, report.diagnoses)),
        suggestion=suggested(report.suggestion),
        other_reading=suggested(report.other_reading),
    )
