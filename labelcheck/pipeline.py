"""Join the stages: find a source, and judge its facts as they arrive."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

from labelcheck import phrases
from labelcheck.causes import suggestions
from labelcheck.causes.diagnoses import diagnose
from labelcheck.causes.trials import Trials
from labelcheck.discovery import discover
from labelcheck.errors import LabelcheckError, MachineFault
from labelcheck.features import RULES
from labelcheck.files.address import Ref
from labelcheck.files.paths import PathLike
from labelcheck.find.class_files import color_tables
from labelcheck.find.source import Source
from labelcheck.find.target import Target, locate
from labelcheck.judge import baseline, grouping
from labelcheck.judge.coverage import Coverage
from labelcheck.judge.registry import place_of
from labelcheck.judge.verdicts import Judge
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import ProblemCause, View
from labelcheck.model.findings import Finding
from labelcheck.model.samples import Dataset, Sample, Unchecked
from labelcheck.passes import PASSES, Progress, no_progress
from labelcheck.report.public import Report
from labelcheck.sampling import spread
from labelcheck.settings import Settings
from labelcheck.settings.class_names import names_after_loading
from labelcheck.shapes.census import ShapeCensus

_VOTERS = 48


def target_of(paths: Sequence[PathLike], flags: Mapping[str, Any], config: PathLike | None = None) -> Target:
    target = locate(paths, flags, config, RULES)
    invocation = replace(target.settings.invocation, paths=tuple(os.fspath(path) for path in paths))
    return replace(target, settings=replace(target.settings, invocation=invocation))


def scan_target(target: Target, measurer: Measurer, progress: Progress = no_progress) -> Report:
    return check(discover(target, measurer), target.settings, progress, measurer)


def settings_for(source: Source, given: Settings) -> Settings:
    """The user's settings, with what the source implies. Where the task is still open, some labels vote on it."""
    settings = replace(given, **source.implied)
    settings = replace(settings, names=names_after_loading(settings, source.dataset.class_names))
    if settings.task:
        return settings
    labels = [sample.labels[0] for sample in source.dataset.samples if sample.labels]
    voters = spread(labels, _VOTERS)
    return replace(settings, task=suggestions.infer_task(source.facts((ref, "ids") for ref in voters)))


def check(
    source: Source, given: Settings, progress: Progress = no_progress, measurer: Measurer | None = None
) -> Report:
    """Passes across samples use the workers of `measurer`, or else start some."""
    dataset, samples = source.dataset, source.dataset.samples
    known = baseline.known_errors(given.baseline, dataset) if given.baseline else {}
    settings = settings_for(source, given)

    judge, facts = Judge(dataset, settings), source.facts(_requests(samples, settings.view))
    unread: dict[str, ProblemCause | None] = {}
    with ExitStack() as stack:
        passes = [stack.enter_context(closing(make(judge))) for make in sorted(PASSES, key=place_of)]
        for sample in progress(samples, "checking"):
            images, labels = list(islice(facts, len(sample.images))), list(islice(facts, len(sample.labels)))
            for ref, found in zip(sample.images + sample.labels, images + labels, strict=True):
                if found.problem:
                    unread[ref.path] = found.problem.cause
            judge.add(sample, images, labels)
            for each in passes:
                each.add(images, labels)
        _require_access(dataset, unread)
        workers = cache(lambda: measurer or stack.enter_context(Measurer(settings)))
        for each in passes:
            each.finish(workers, progress)
    judge.finish()
    _require_something_checked(judge)

    def rejudge(other: Settings) -> Judge:
        again = Judge(dataset, other)
        labels = source.facts((ref, other.view) for sample in samples for ref in sample.labels)
        for sample, images in zip(progress(samples, f"trying {other.view}"), judge.survey.images, strict=True):
            again.add(sample, images, list(islice(labels, len(sample.labels))))
        return again

    trials = Trials(judge, rejudge, lambda: color_tables(dataset))
    diagnoses = diagnose(judge, trials)
    lacks_classes = settings.task == "segmentation" and not settings.classes and judge.has_label_content
    is_inferred = given.task is None and "task" not in source.implied
    coverage = Coverage(dataset, settings, set(unread), is_declared=not (is_inferred or lacks_classes))
    mended = baseline.apply_baseline(judge.findings, known, coverage) if known else []
    return Report(
        dataset,
        settings,
        judge.findings,
        _quarantined(samples, judge.findings),
        diagnoses,
        unchecked=[*dataset.unchecked, *_unchecked(judge, lacks_classes=lacks_classes)],
        classes=judge.survey.class_counts(),
        shape_classes=judge.survey.tracker(ShapeCensus).counts(),
        task_inferred=is_inferred,
        suggestion=suggestions.suggest(trials) if lacks_classes else None,
        other_reading=suggestions.other_reading(trials) if is_inferred else None,
        mended=mended,
        coverage=coverage,
    )


def _requests(samples: Iterable[Sample], view: View) -> Iterator[tuple[Ref, View]]:
    for sample in samples:
        for ref in sample.images:
            yield ref, "image"
        for ref in sample.labels:
            yield ref, view


def _require_access(dataset: Dataset, unread: Mapping[str, ProblemCause | None]) -> None:
    """One file that may not be read is a fault of that file. One in every sample means the wrong account."""
    denied = {path for path, cause in unread.items() if cause == "no-permission"}
    if len(denied) > 1 and all(denied.intersection(sample.files) for sample in dataset.samples if sample.files):
        first = dataset.store.locate(min(denied))
        raise MachineFault(f"no sample can be read by this user: permission is denied, as for {first}")


def _require_something_checked(judge: Judge) -> None:
    dataset = judge.survey.dataset
    reasons = [reason for what, reason in judge.skipped if what == "format"]
    unread = sum(judge.skipped["format", reason] for reason in reasons)
    if unread and unread == sum(len(sample.image_files) + len(sample.label_files) for sample in dataset.samples):
        raise LabelcheckError(f"nothing could be checked: {'; '.join(reasons)}")


def _unchecked(judge: Judge, *, lacks_classes: bool) -> Iterable[Unchecked]:
    for (what, reason), files in judge.skipped.items():
        yield Unchecked(what, f"{phrases.plural(files, 'file')}: {reason}", files)
    if judge.survey.settings.group_by and judge.survey.dataset.whole:
        yield from grouping.ungrouped(judge.survey.dataset, judge.survey.settings.group_by)
    yield from judge.unchecked
    if lacks_classes:
        yield Unchecked("class-range", "whether the ids are in range, because --classes was not given")


def _quarantined(samples: Sequence[Sample], findings: Iterable[Finding]) -> list[tuple[Sample, list[Finding]]]:
    errors = defaultdict(list)
    for finding in findings:
        if finding.severity == "error" and finding.sample is not None:
            errors[finding.sample].append(finding)
    return [(sample, errors[sample.id]) for sample in samples if sample.id in errors]
