"""Errors that are already known: they stay quarantined, and do not fail the run."""

import os

from msgspec.structs import replace

from labelcheck.findings import Finding
from labelcheck.quarantine import read_list
from labelcheck.samples import Dataset

Key = tuple[str, str, str | None]
"""The path, the rule and, for an error inside an info pickle, the sample."""


def known_errors(location: str, dataset: Dataset) -> set[Key]:
    stored = read_list(location)
    files = [name for sample in stored.samples for name in sample.files][:20]
    prefix, cut = _alignment(stored.root, dataset.root, files)
    return {
        (prefix + path.removeprefix(cut), rule, sample.id if path == dataset.info_file else None)
        for sample in stored.samples
        for path, rule in sample.reasons
        if path.startswith(cut)
    }


def _alignment(old: str, new: str, files: list[str]) -> tuple[str, str]:
    """What to put before the list's paths, and to cut from them. It may stem from another folder or machine."""
    old_tails, new_tails = (
        ["".join(part + "/" for part in parts[start:]) for start in range(len(parts), 0, -1)]
        for parts in (old.split("/"), new.split("/"))
    )
    choices = [(prefix, "") for prefix in old_tails] + [("", cut) for cut in new_tails]

    def present(choice: tuple[str, str]) -> int:
        prefix, cut = choice
        return sum(name.startswith(cut) and os.path.lexists(f"{new}/{prefix}{name[len(cut) :]}") for name in files)

    return max(choices, key=present)


def apply_baseline(findings: list[Finding], known: set[Key], dataset: Dataset) -> list[tuple[str, str]]:
    """Marks the known errors in place, and returns the paths and rules that have been mended."""
    unseen = set(known)
    for index, finding in enumerate(findings):
        key = finding.path or "", finding.rule, finding.sample if finding.path == dataset.info_file else None
        if key in known:
            unseen.discard(key)
            findings[index] = replace(finding, baselined=True)
    if not unseen:
        return []
    checked = {path for sample in dataset.samples for path in sample.files}
    checked -= {finding.path for finding in findings if finding.severity == "error" and not finding.baselined}
    return sorted((path, rule) for path, rule, _ in unseen if path in checked)
