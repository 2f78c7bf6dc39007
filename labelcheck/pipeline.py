"""Join the stages: find a source, and judge its facts as they arrive."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import Any

from labelcheck import phrases
from labelcheck.causes import suggestions
from labelcheck.causes.diagnoses import diagnose
from labelcheck.causes.guessing import guess, unchecked_guess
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
from labelcheck.model.facts import Facts, ProblemCause, View
from labelcheck.model.findings import Finding
from labelcheck.model.samples import SKIMMED, Dataset, Sample, Unchecked
from labelcheck.passes import PASSES, Progress, no_progress
from labelcheck.report.public import Report
from labelcheck.settings import Settings
from labelcheck.settings.class_names import names_after_loading
from labelcheck.shapes.census import ShapeCensus

_FEW = 100
"""Samples that are done before a progress bar could be read."""


def target_of(paths: Sequence[PathLike], flags: Mapping[str, Any], config: PathLike | None = None) -> Target:
    target = locate(paths, flags, config, RULES)
    invocation = replace(target.settings.invocation, paths=tuple(os.fspath(path) for path in paths))
    return replace(target, settings=replace(target.settings, invocation=invocation))


def scan_target(target: Target, measurer: Measurer, progress: Progress = no_progress) -> Report:
    source = discover(target, measurer)
    return check(source, settings_for(source, target.settings, progress), progress, measurer)


def settings_for(source: Source, given: Settings, progress: Progress = no_progress) -> Settings:
    """The user's settings, with what the source implies. Where the task is still open, the reading is guessed."""

    def trials_on(samples: list[Sample], settings: Settings) -> Trials:
        part = replace(source.dataset, samples=[Sample((), each.labels, each.id, each.splits) for each in samples])
        shown = progress if len(samples) > _FEW else no_progress
        again = partial(_judge_labels, source, part, [()] * len(samples), shown)
        return Trials(again(settings), again, partial(color_tables, part))

    settings = given.taking(source.implied, "dataset")
    if not settings.task:
        settings, unused = guess(source, settings, trials_on)
        source.dataset.unchecked += unused
    return replace(settings, names=names_after_loading(settings, source.dataset.class_names))


def _judge_labels(
    source: Source, dataset: Dataset, images: Sequence[Sequence[Facts]], progress: Progress, settings: Settings
) -> Judge:
    """With the facts of the images as they are known already."""
    judge, samples = Judge(dataset, settings), dataset.samples
    labels = source.facts((ref, settings.view) for sample in samples for ref in sample.labels)
    for sample, known in zip(progress(samples, f"trying {settings.view}"), images, strict=True):
        judge.add(sample, known, list(islice(labels, len(sample.labels))))
    return judge


def check(
    source: Source, settings: Settings, progress: Progress = no_progress, measurer: Measurer | None = None
) -> Report:
    """`settings` come from `settings_for`. Passes across samples use the workers of `measurer`, or else start some."""
    dataset, samples = source.dataset, source.dataset.samples
    known = baseline.known_errors(settings.baseline, dataset) if settings.baseline else {}

    judge, facts = Judge(dataset, settings), source.facts(_requests(samples, settings))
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

    again = partial(_judge_labels, source, dataset, judge.survey.images, progress)
    trials = Trials(judge, again, partial(color_tables, dataset))
    diagnoses = diagnose(judge, trials)
    lacks_classes = settings.task == "segmentation" and not settings.classes and judge.has_label_content
    is_inferred = settings.is_guessed("task")
    best = suggestions.suggested(trials, {}) if lacks_classes or (is_inferred and not dataset.shape_kind) else None
    if best and dataset.whole:
        judge.record("odd-label", suggestions.strays_under(best.trial, trials))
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
        suggestion=best and suggestions.suggestion_of(best, trials),
        other_reading=suggestions.other_reading(trials) if is_inferred else None,
        mended=mended,
        silenced=judge.silenced,
        tallies=judge.survey.tallies,
        coverage=coverage,
    )


def _requests(samples: Iterable[Sample], settings: Settings) -> Iterator[tuple[Ref, View]]:
    of_images: View = "ends" if settings.quick else "image"
    view = settings.view
    for sample in samples:
        for ref in sample.images:
            yield ref, of_images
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
    if judge.signs["own-reader"] and not judge.survey.labels:
        first = next(each for each in judge.findings if each.rule == "unreadable-file")
        raise LabelcheckError(f"--reader gave no target for any label. For {first.path}, {first.message}")
    reasons = [reason for what, reason in judge.skipped if what == "format"]
    unread = sum(judge.skipped["format", reason] for reason in reasons)
    if unread and unread == sum(len(sample.image_files) + len(sample.label_files) for sample in dataset.samples):
        raise LabelcheckError(f"nothing could be checked: {'; '.join(reasons)}")


def _unchecked(judge: Judge, *, lacks_classes: bool) -> Iterable[Unchecked]:
    for (what, reason), files in judge.skipped.items():
        yield Unchecked(what, f"{phrases.plural(files, 'file')}: {reason}", files)
    if judge.survey.settings.group_by and judge.survey.dataset.whole:
        yield from grouping.ungrouped(judge.survey.dataset, judge.survey.settings.group_by)
    if judge.skimmed:
        what = f"the pixels of {phrases.plural(judge.skimmed, 'photo')}, and whether some are copies (--quick)"
        yield Unchecked(SKIMMED, what, judge.skimmed)
    yield from judge.unchecked
    if not judge.survey.dataset.shape_kind:
        yield from unchecked_guess(judge.survey.settings)
    if lacks_classes:
        yield Unchecked("class-range", "whether the ids are in range, because --classes was not given")


def _quarantined(samples: Sequence[Sample], findings: Iterable[Finding]) -> list[tuple[Sample, list[Finding]]]:
    errors = defaultdict(list)
    for finding in findings:
        if finding.severity == "error" and finding.sample is not None:
            errors[finding.sample].append(finding)
    return [(sample, errors[sample.id]) for sample in samples if sample.id in errors]
