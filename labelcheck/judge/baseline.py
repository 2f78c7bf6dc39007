"""Errors that are already known: they stay quarantined, and do not fail the run."""

import math
import os
from collections import Counter
from collections.abc import Callable, Collection, Mapping

from msgspec.structs import replace

from labelcheck.files import globs
from labelcheck.files.paths import tails_of
from labelcheck.files.quarantine import read_list
from labelcheck.judge.registry import each_label, each_sample, whole_dataset
from labelcheck.model.findings import Finding
from labelcheck.model.samples import Dataset, Sample
from labelcheck.settings import Settings

Key = tuple[str, str, str | None]
"""The path, the rule and, for an error inside an annotation file, the sample."""

_NEED_CLASSES = ("class-out-of-range", "unmapped-ignore")


def known_errors(location: str, dataset: Dataset) -> dict[Key, float]:
    """How many faults are known of each kind. A list without counts knows any number."""
    stored = read_list(location)
    files = [name for sample in stored.samples for name in sample.files][:20]
    prefix, cut = _alignment(stored.root, dataset.root, files)
    known: dict[Key, float] = {}
    for sample in stored.samples:
        for (path, rule), faults in zip(sample.reasons, sample.counts, strict=True):
            if path.startswith(cut):
                key = _key(prefix + path.removeprefix(cut), rule, sample.id, dataset)
                known[key] = known.get(key, 0) + (math.inf if faults is None else faults)
    return known


def _key(path: str | None, rule: str, sample: str | None, dataset: Dataset) -> Key:
    """Lines and the ids of annotations are left out, since they shift when a file is edited."""
    return path or "", rule, sample if path in dataset.annotation_files else None


def _alignment(old: str, new: str, files: list[str]) -> tuple[str, str]:
    """What to put before the list's paths, and to cut from them. It may stem from another folder or machine."""
    old_tails, new_tails = (["", *(f"{tail}/" for tail in reversed(tails_of(root)))] for root in (old, new))
    choices = [(prefix, "") for prefix in old_tails] + [("", cut) for cut in new_tails]

    def present(choice: tuple[str, str]) -> int:
        prefix, cut = choice
        return sum(name.startswith(cut) and os.path.lexists(f"{new}/{prefix}{name[len(cut) :]}") for name in files)

    return max(choices, key=present)


def apply_baseline(
    findings: list[Finding], known: Mapping[Key, float], dataset: Dataset, settings: Settings, unread: Collection[str]
) -> list[tuple[str, str]]:
    """Marks the known errors in place, and returns the paths and rules that were checked again, and passed."""
    keys = [_key(finding.path, finding.rule, finding.sample, dataset) for finding in findings]
    faults: Counter[Key] = Counter()
    for key, finding in zip(keys, findings, strict=True):
        if key in known and finding.severity == "error":
            faults[key] += finding.count
    for index, (key, finding) in enumerate(zip(keys, findings, strict=True)):
        if key not in known:
            continue
        if faults[key] <= known[key]:
            findings[index] = replace(finding, baselined=True)
        elif finding.severity == "error":
            note = f"the baseline knows only {known[key]:,} of these {faults[key]:,} faults"
            findings[index] = replace(finding, message=f"{finding.message}; {note}")
    unseen = set(known).difference(keys)
    if not unseen:
        return []
    owners = {path: sample for sample in dataset.samples for path in sample.files}
    failing = {finding.path for finding in findings if finding.severity == "error" and not finding.baselined}
    has_run = _rules_that_ran(dataset, settings, unread)
    return sorted(
        (path, rule)
        for path, rule, _ in unseen
        if path in owners and path not in failing and path not in unread and has_run(rule, owners[path])
    )


def _rules_that_ran(dataset: Dataset, settings: Settings, unread: Collection[str]) -> Callable[[str, Sample], bool]:
    of_dataset, of_samples, of_labels = (
        {rule.name for rule, _ in scope.checks} for scope in (whole_dataset, each_sample, each_label)
    )
    need_partners = (of_dataset | of_samples) - of_labels
    silent = set(settings.disable)
    if not dataset.whole:
        silent |= of_dataset - of_samples - of_labels
    if not settings.classes:
        silent.update(_NEED_CLASSES)
    per_path = [(globs.matcher([glob], dataset.root, anywhere=True), off) for glob, off in settings.per_path_disable]

    def has_run(rule: str, sample: Sample) -> bool:
        if rule in silent or any(rule in off and any(map(matches, sample.files)) for matches, off in per_path):
            return False
        return rule not in need_partners or not any(path in unread for path in sample.files)

    return has_run
