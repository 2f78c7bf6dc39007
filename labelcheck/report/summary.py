"""The sentences and groupings that the terminal, annotation and HTML reports share."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from labelcheck.files.paths import from_here, name_of
from labelcheck.model.findings import OTHER_READER, SEVERITIES, Diagnosis, Finding
from labelcheck.model.samples import SKIMMED, Dataset, Pairing, Unchecked
from labelcheck.phrases import number, plural
from labelcheck.report.result import ScanResult, split_sizes
from labelcheck.settings.commands import scan_command
from labelcheck.settings.options import OPTIONS

FIX_TEXT = "Or write a converted copy:"


def by_rule(findings: Iterable[Finding]) -> list[list[Finding]]:
    """The gravest and largest groups first."""
    groups = defaultdict(list)
    for finding in findings:
        groups[finding.severity, finding.rule].append(finding)
    return sorted(groups.values(), key=lambda group: (SEVERITIES.index(group[0].severity), -len(group), group[0].rule))


def echoes(findings: Sequence[Finding]) -> list[Finding]:
    """A misnamed label is one mistake, and its image's finding tells it. These would tell it again."""
    told = {
        (each.path, *each.related) for each in findings if each.rule == "missing-label" and each.severity == "error"
    }
    return [each for each in findings if each.rule == "missing-image" and (*each.related, each.path) in told]


def in_turns(groups: Sequence[Sequence[Finding]]) -> Iterator[Finding]:
    """One from each group in turn, so that a limit does not crowd a rare rule out."""
    return filter(None, chain.from_iterable(zip_longest(*groups)))


def pairing_text(pairing: Pairing) -> str:
    if pairing.images and pairing.labels:
        return f"{plural(pairing.samples, 'pair')} in {pairing.images} + {pairing.labels}"
    if pairing.labels:
        return f"{plural(pairing.samples, 'label')} without images in {pairing.labels}"
    return f"{plural(pairing.samples, 'image')} without labels in {pairing.images}"


def passed_over_texts(dataset: Dataset) -> list[str]:
    """Without the guesses, which are told as not checked."""
    certain = (item for item in dataset.passed_over if not item.is_guess)
    return [f"{plural(item.files, 'file')} in {item.pattern}: {item.why}" for item in certain]


def _without_doubles(dataset: Dataset) -> Dataset:
    """A misnamed label counts with its image."""
    own = [each for each in dataset.samples if each.images or not (each.missing and each.missing[0].partner)]
    return replace(dataset, samples=own)


def splits_text(dataset: Dataset) -> str:
    return ", ".join(f"{split} {size:,}" for split, size in split_sizes(_without_doubles(dataset)).items())


def settings_text(report: ScanResult) -> str:
    settings = report.settings
    if report.dataset.shape_kind:
        return f"judged as {report.dataset.shape_kind}" + (
            f" of {plural(settings.classes, 'class', 'classes')}" if settings.classes else ""
        )
    if settings.task == "instance":
        parts = ["object numbers"]
    elif settings.has_ids:
        parts = [plural(settings.classes, "class", "classes") if settings.classes else "class ids"]
    else:
        parts = [f"{settings.task} targets from 0 to 1"]
    parts[0] += " (a guess; see --task)" * report.task_inferred
    parts += [f"ignore {' and '.join(map(str, sorted(settings.ignored)))}"] * bool(settings.ignored)
    parts += [f"scale {number(settings.scale)}"] if settings.scale else []
    if settings.reader or settings.view == "ids":
        has_others = not settings.reader and any(finding.rule == OTHER_READER for finding in report.findings)
        parts += [f"read with {settings.reader or 'pillow'}" + " where it can" * has_others] * report.has_picture_labels
    for name, table in (("colours", settings.colors), ("map", settings.map)):
        if table:
            source = name_of(table.source)
            parts.append(f"{name} {source}" if len(source) <= 60 else f"{name} by a table of {len(table.ids):,} rows")
    parts += ["reduce-zero-label"] * settings.reduce_zero_label
    parts += [f"threshold {number(settings.threshold)}"] if settings.threshold else []
    sources = [f"preset {name}" for name in settings.preset]
    sources += [from_here(path) for path in (settings.from_, settings.config_file) if path]
    return "judged as " + ", ".join(parts) + (f" ({', '.join(sources)})" if sources else "")


def cure_text(diagnosis: Diagnosis, report: ScanResult) -> str | None:
    if not diagnosis.flags:
        return None
    flags, failing = shlex.join(diagnosis.flags), len(report.quarantined)
    if diagnosis.explains > failing:  # A fault of a running loader fails samples, and quarantines none.
        failing = diagnosis.explains + diagnosis.remaining
    if diagnosis.cause == "images-elsewhere":
        outcome = "the scan finds the images. Your loader must look there too"
    elif not failing:
        outcome = "the labels reach the loss as they were drawn"
    elif diagnosis.explains == failing:
        outcome = "the failing sample passes" if failing == 1 else f"all {failing:,} failing samples pass"
    else:
        outcome = f"{diagnosis.explains:,} of the {failing:,} failing samples pass"
    newly = diagnosis.remaining - (failing - diagnosis.explains)
    outcome += f", and {newly:,} more would fail" * bool(newly)
    return f"With {flags if len(flags) < 60 else 'these settings'}, {outcome}. {diagnosis.effect}".rstrip()


def verdict_text(report: ScanResult) -> str:
    if report.ranking:
        shown = f"Look at the first {len(report.findings):,}" if report.findings else "None stands out"
        return f"Ranked {plural(len(report.ranking), 'sample')}. {shown}: a high place is a hint, and no proof."
    if report.ranking is not None:
        return "No sample is ranked."
    doubles = len(echoes(report.findings))
    total, failing = len(report.dataset.samples) - doubles, len(report.quarantined) - doubles
    errors = [finding for finding in report.findings if finding.severity == "error"]
    warnings = sum(finding.severity == "warning" for finding in report.findings)
    breaking = f"{failing:,} of {plural(total, 'sample')} would break training."
    if report.is_of_loader and (others := len(errors) - sum(len(own) for _, own in report.quarantined)):
        text = f"{breaking} {plural(others, 'more error')}" if failing else plural(others, "error")
        text += f", and no sample is quarantined for {'it' if others == 1 else 'them'}."
    elif failing:
        text = breaking
    elif errors:
        text = f"{plural(len(errors), 'error')} in the dataset as a whole; no sample is quarantined."
    else:
        text = f"No {'new ' * bool(report.kept)}errors" + f" in {plural(total, 'sample')}" * bool(total)
        text += ", but some things were not checked." if report.unchecked else "."
    if known := sum(finding.baselined for finding in errors):
        text += f" The baseline knows {known:,} of {plural(len(errors), 'error')}."
    text += f" {plural(warnings, 'warning')}." if warnings else ""
    if dropped := len(report.listed) - len(report.quarantined):
        text += f" The review drops {dropped:,}{' more' * bool(failing)}."
    if report.silenced:
        text += f" The review silences {plural(len(report.silenced), 'warning')}."
    if not errors and report.diagnoses:
        text += " Nothing will crash, but look at the likely cause before you train."
    return text


def check_command(item: Unchecked, report: ScanResult) -> str | None:
    """The scan that checks what this one did not."""
    settings = report.settings
    if item.what == SKIMMED:
        return scan_command(settings, report.root, {"quick": False})
    if item.paths:
        flags = {name: value for name, value in settings.invocation.flags.items() if OPTIONS[name].section != "layout"}
        settings = replace(settings, invocation=replace(settings.invocation, paths=item.paths, flags=flags))
    return scan_command(settings, report.root, more=item.flags) if item.flags or item.paths else None
