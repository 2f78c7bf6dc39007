"""Write a copy of a dataset in which the labels hold what the loss should see."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from labelcheck.errors import LabelcheckError
from labelcheck.files.new_folder import NewFolder, filling
from labelcheck.files.paths import PathLike
from labelcheck.files.quarantine import DEFAULT_NAME
from labelcheck.find.target import Target
from labelcheck.formats import TEXTS, split_extension
from labelcheck.formats.table import companions_of
from labelcheck.measure.measurer import Measurer
from labelcheck.model.findings import Finding
from labelcheck.model.samples import Sample
from labelcheck.pipeline import Progress, no_progress, scan_target, target_of
from labelcheck.repair.copies import LEFT_OUT_NAME, Copy, FixOptions, describe, rewritten_lists
from labelcheck.repair.copy_config import void_value
from labelcheck.repair.rewriting import Rewrite, Written
from labelcheck.repair.shape_fixing import copy_shapes
from labelcheck.report.result import Report
from labelcheck.sampling import spread

_TRIED = 256
_OF_VALUES = {"class-out-of-range", "unmapped-ignore", "non-integer-class", "unknown-color", "value-out-of-range"}
_OF_LOST_INFORMATION = {"constant-labels", "foreground-ignored", "mapped-twice"}


class Fixed(NamedTuple):
    before: Report
    copy: Copy
    after: Report | None
    """The scan of the copy. None if no sample could be repaired."""


def fix(
    paths: Sequence[PathLike],
    flags: Mapping[str, Any],
    options: FixOptions,
    config: PathLike | None = None,
    progress: Progress = no_progress,
) -> Fixed:
    """Scans a dataset, writes its copy, and scans that."""
    target = target_of(paths, flags, config)
    options.check(target)
    with Measurer(target.settings) as measurer:
        before = scan_target(target, measurer, progress)
        copy = write_copy(target, before, options, measurer, progress)
        if len(copy.left_out) == len(before.dataset.samples):
            return Fixed(before, copy, None)
        return Fixed(before, copy, scan_target(target_of([options.output], {}), measurer, progress))


def write_copy(target: Target, report: Report, options: FixOptions, measurer: Measurer, progress: Progress) -> Copy:
    """Where no sample can be repaired, nothing is written."""
    if report.root != target.store.root:
        described = report.dataset.description or target.scope.descriptions[0]
        raise LabelcheckError(f"fix copies one folder, but {described} names files outside it")
    if report.dataset.shape_kind:
        return copy_shapes(target, report, options, measurer)
    copy = Copy([(sample, found) for sample, found in report.quarantined if not _may_mend(sample, found, options)])
    hopeless = {sample.id for sample, _ in copy.left_out}
    samples = [sample for sample in report.dataset.samples if sample.id not in hopeless]
    if not samples:
        return copy
    _require_information(samples, report, options, measurer)
    others = _other_files(target, report, copy)
    with filling(options.output) as folder:
        answers = measurer.run(_jobs(samples, report, options))
        _write_samples(progress(samples, "writing"), answers, others, report, options, folder, copy)
        if len(copy.left_out) == len(report.dataset.samples):
            return copy
        lists = rewritten_lists(target, report, copy)
        for path in others:
            if path not in lists:
                bring = folder.link if options.link and split_extension(path)[1] not in TEXTS else folder.copy
                bring(target.store.locate(path), path)
        for path, content in lists.items():
            folder.write(path, [content])
        describe(folder, report, options, copy)
    return copy


def _require_information(samples: Sequence[Sample], report: Report, options: FixOptions, measurer: Measurer) -> None:
    """Refuses, before anything is written, to make a copy that passes because its labels no longer say anything."""
    advice = "".join(f"\n  Likely cause: {each.message}" for each in report.diagnoses[:1])
    advice += "".join(f"\n    {each.fix_command}" for each in report.diagnoses[:1] if each.fix_command)
    for finding in report.findings:
        is_undone = options.threshold is not None and finding.rule == "foreground-ignored"
        if finding.rule in _OF_LOST_INFORMATION and not is_undone:
            raise LabelcheckError(f"nothing was written, because of {finding.rule}: {finding.message}{advice}")
    if not options.is_lossy:
        return
    tried = spread(samples, _TRIED)
    answers = [each for each in measurer.run(_jobs(tried, report, options)) if not each.problem]
    blanked = sum(each.kept < 2 and each.dropped > 0 for each in answers)
    is_blank = all(each.kept < 2 for each in answers)
    if is_blank and len(tried) < len(samples):  # Foreground may be rare.
        is_blank = all(each.kept < 2 for each in measurer.run(_jobs(samples, report, options)))
    erased = sum(each.is_erased for each in answers)
    if len(answers) > 1 and (is_blank or 2 * max(blanked, erased) > len(answers)):
        flag = "--invalid-to-ignore" if blanked > erased else "--threshold"
        raise LabelcheckError(f"nothing was written, because {flag} would leave the labels blank{advice}")


def _other_files(target: Target, report: Report, copy: Copy) -> list[str]:
    """Those that belong to no sample, and go into the copy as they are."""
    listing = target.listing
    owned = {path for sample in report.dataset.samples for path in sample.files}
    # In a copy of a part, the other labels would lie unconverted among the converted ones.
    is_part = report.settings.split_file or report.settings.exclude
    unchecked = sum(path not in owned for path in listing.pictures)
    copy.omitted, copy.unconverted = (unchecked, 0) if is_part else (0, unchecked)
    others = [*(() if is_part else listing.pictures), *listing.texts, *listing.pickles, *listing.others]
    owned |= {DEFAULT_NAME, LEFT_OUT_NAME}
    return [path for path in others if path not in owned and os.path.isfile(target.store.locate(path))]


def _write_samples(
    samples: Iterable[Sample],
    answers: Iterator[Written],
    others: Sequence[str],
    report: Report,
    options: FixOptions,
    folder: NewFolder,
    copy: Copy,
) -> None:
    """A sample is written whole or left out, and a file that samples share is written once."""
    errors = {sample.id: findings for sample, findings in report.quarantined}
    bring = folder.link if options.link else folder.copy
    # For each name in the copy, the label that it is made from. None for the files that are not rewritten.
    sources: dict[str, str | None] = dict.fromkeys(others)
    sources |= dict.fromkeys(path for sample in report.dataset.samples for path in _unchanged_files(sample))
    done: set[str] = set()
    for sample in samples:
        labels = dict(zip(sample.label_files, islice(answers, len(sample.label_files)), strict=True))
        # Channels are mended by making one flat picture of them. A stack of pages stays a stack.
        found = errors.get(sample.id, [])
        if any(e.rule == "multi-channel" and labels[e.path or ""].extension not in ("", "png") for e in found):
            copy.left_out.append((sample, found))
            continue
        reasons = [reason for path in labels if (reason := _obstacle(sample, path, labels[path], sources))]
        if reasons:
            copy.left_out.append((sample, [*found, *reasons]))
            continue
        for path in _unchanged_files(sample):
            if path not in done:
                bring(report.dataset.store.locate(path), path)
        for path, written in labels.items():
            if path not in done:
                folder.write(name := _new_name(path, written.extension), [written.content])
                copy.labels += 1
                copy.voided_pixels += written.dropped
                copy.renamed |= {path: name} if name != path else {}
        done.update(sample.files)


def _unchanged_files(sample: Sample) -> list[str]:
    """A rewritten label holds its own voxels, and any image that was in its file."""
    images = [path for path in sample.image_files if path not in sample.label_files]
    return images + [name for path in images for name in companions_of(path) if name in sample.companions]


def _obstacle(sample: Sample, path: str, written: Written, sources: dict[str, str | None]) -> Finding | None:
    """Why the label cannot go into the copy. If it can, it claims its name in `sources`."""
    if problem := written.problem:
        if not problem.lasting:  # The scan has just read it, so the machine is at fault.
            raise LabelcheckError(f"cannot rewrite {path}: {problem.message}")
        return Finding(problem.rule, "error", path, sample.id, problem.message)
    if written.is_erased:
        message = "cannot be rewritten: its foreground is stored far below --threshold, and would be lost"
        return Finding("unreadable-file", "error", path, sample.id, message)
    if sources.setdefault(name := _new_name(path, written.extension), path) != path:
        message = f"cannot be rewritten: its new name, {os.path.basename(name)}, is another file's"
        return Finding("unreadable-file", "error", path, sample.id, message)
    return None


def _may_mend(sample: Sample, errors: Iterable[Finding], options: FixOptions) -> bool:
    """Whether it is worth a try. The worker has the last word, since it sees the pixels."""
    rules = {"multi-channel"}
    if options.is_lossy:
        rules |= _OF_VALUES | {"non-finite"}
    return all(error.rule in rules and error.path in sample.label_files for error in errors)


def _jobs(samples: Iterable[Sample], report: Report, options: FixOptions) -> Iterator[Rewrite]:
    settings = report.settings
    for sample, path in ((each, path) for each in samples for path in each.label_files):
        first, *more = (report.dataset.store.resolve(ref) for ref in sample.labels if ref.path == path)
        yield Rewrite(
            first,
            settings.view,
            settings.loader_for(path),
            void_value(settings),
            options.invalid_to_ignore,
            options.threshold,
            tuple(more),
        )


def _new_name(path: str, extension: str) -> str:
    stem, old = split_extension(path)
    return path if old == extension else f"{stem}.{extension}"
