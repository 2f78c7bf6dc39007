"""Errors that are already known: they stay quarantined, and do not fail the run."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from labelcheck.files.packs.pack import is_named_as_table
from labelcheck.files.paths import tails_of
from labelcheck.files.quarantine import read_list
from labelcheck.judge.coverage import Coverage
from labelcheck.model.decisions import DROPPED
from labelcheck.model.findings import Finding
from labelcheck.model.samples import Dataset
from labelcheck.phrases import plural

Key = tuple[str, str, str | None]
"""The path, the rule and, for an error inside an annotation file, the sample."""


@dataclass
class Known:
    """The errors of one kind in one file, as they were."""

    settings: Mapping[str, Any]
    faults: float = 0
    values: Counter[str] | None = None
    """The pixels of each wrong value. None where the list does not say, and then any are known."""

    def excess(self, faults: int, values: Mapping[str, int]) -> str | None:
        """What is worse now."""
        if faults > self.faults:
            return f"the baseline knows only {self.faults:,} of these {faults:,} faults"
        for value, amount in values.items():
            if self.values is not None and amount > (old := self.values[value]):
                return (
                    f"the baseline knows {value} only {plural(old, 'time')}"
                    if old
                    else f"{value} is new since the baseline"
                )
        return None


def known_errors(location: str, dataset: Dataset) -> dict[Key, Known]:
    stored = read_list(location)
    files = [name for sample in stored.samples for name in sample.files][:20]
    prefix, cut = _alignment(stored.root, dataset.root, files)
    known: dict[Key, Known] = {}
    for sample in stored.samples:
        for reason in sample.reasons:
            if reason.path and reason.path.startswith(cut) and reason.rule != DROPPED:
                key = _key(prefix + reason.path.removeprefix(cut), reason.rule, str(sample.id), dataset)
                entry = known.setdefault(key, Known(reason.listed_with or stored.settings))
                entry.faults += math.inf if reason.count is None else reason.count
                if reason.values:
                    entry.values = Counter(reason.values) + (entry.values or Counter())
    return known


def _key(path: str | None, rule: str, sample: str | None, dataset: Dataset) -> Key:
    """Lines and the ids of annotations are left out, since they shift when a file is edited."""
    return path or "", rule, sample if path in dataset.annotation_files or is_named_as_table(path or "") else None


def _alignment(old: str, new: str, files: list[str]) -> tuple[str, str]:
    """What to put before the list's paths, and to cut from them. It may stem from another folder or machine."""
    old_tails, new_tails = (["", *(f"{tail}/" for tail in reversed(tails_of(root)))] for root in (old, new))
    choices = [(prefix, "") for prefix in old_tails] + [("", cut) for cut in new_tails]

    def present(choice: tuple[str, str]) -> int:
        prefix, cut = choice
        return sum(name.startswith(cut) and os.path.lexists(f"{new}/{prefix}{name[len(cut) :]}") for name in files)

    return max(choices, key=present)


def apply_baseline(findings: list[Finding], known: Mapping[Key, Known], coverage: Coverage) -> list[tuple[str, str]]:
    """Marks the known errors in place, and returns the paths and rules that were checked again, and passed."""
    places = defaultdict(list)
    for index, finding in enumerate(findings):
        if (key := _key(finding.path, finding.rule, finding.sample, coverage.dataset)) in known:
            places[key].append(index)
    for key, indices in places.items():
        errors = [findings[index] for index in indices if findings[index].severity == "error"]
        values = sum((Counter(error.values) for error in errors), Counter[str]())
        excess = known[key].excess(sum(error.count for error in errors), values)
        for index in indices:
            if not excess:
                findings[index] = replace(findings[index], baselined=True)
            elif findings[index].severity == "error":
                findings[index] = replace(findings[index], message=f"{findings[index].message}; {excess}")
    if len(places) == len(known):
        return []
    owners = {path: sample for sample in coverage.dataset.samples for path in sample.files}
    failing = {finding.path for finding in findings if finding.severity == "error" and not finding.baselined}
    return sorted(
        (path, rule)
        for (path, rule, sample), entry in known.items()
        if (path, rule, sample) not in places and path in owners and path not in failing
        if coverage.has_checked(rule, owners[path], entry.settings)
    )
