"""Repair labels that have pixels: each is written as the loss should see it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from labelcheck.errors import LabelcheckError
from labelcheck.find.listing import files_of
from labelcheck.find.target import Target
from labelcheck.formats.table import split_extension
from labelcheck.measure.measurer import Measurer
from labelcheck.model.findings import Finding
from labelcheck.model.samples import Sample
from labelcheck.passes import Progress
from labelcheck.repair.copies import FixedCopy, FixOptions, Rewritten
from labelcheck.repair.copy_config import void_value
from labelcheck.repair.meanings import Steps
from labelcheck.repair.rewriting import Rewrite, Written
from labelcheck.report.public import Report
from labelcheck.sampling import spread

_TRIED = 256
_OF_VALUES = {"class-out-of-range", "unmapped-ignore", "non-integer-class", "unknown-color", "value-out-of-range"}
_OF_LOST_MEANING = {"constant-labels", "foreground-ignored", "mapped-twice", "inconsistent-classes"}


class MaskRepair:
    def __init__(
        self, target: Target, report: Report, options: FixOptions, measurer: Measurer, copy: FixedCopy, final: set[str]
    ) -> None:
        """`final` are the labels that are copied as they are."""
        self._final = final
        self._target, self._report, self._options, self._measurer, self._copy = target, report, options, measurer, copy
        copy.left_out += [
            (sample, found) for sample, found in report.quarantined if not _may_mend(sample, found, options)
        ]
        # A copy has no transparency, so it would hide what that has said.
        clear = {each.sample: each for each in report.findings if each.rule == "transparent-region"}
        for sample, _ in copy.left_out:
            clear.pop(sample.id, None)
        copy.left_out += [(sample, [clear[sample.id]]) for sample in report.dataset.samples if sample.id in clear]
        hopeless = {sample.id for sample, _ in copy.left_out}
        self._samples = [sample for sample in report.dataset.samples if sample.id not in hopeless]
        erased = sum(finding.rule == "faint-mask" for finding in report.findings)
        if report.settings.threshold and 2 * erased > max(2, len(report.dataset.samples)):
            raise _would_blank("--threshold", report)
        _require_one_meaning(report)
        if self._samples and options.invalid_to_ignore:
            _require_information(self._samples, report, options, measurer)

    def rewritten(self, progress: Progress) -> Iterator[Rewritten]:
        """A sample is written whole or left out, and a file that samples share is written once."""
        report, copy = self._report, self._copy
        samples = [sample for sample in self._samples if not self._final.issuperset(sample.label_files)]
        answers = self._measurer.run(_jobs(samples, report, self._options))
        errors = {sample.id: findings for sample, findings in report.quarantined}
        labels = {path for sample in report.dataset.samples for path in sample.label_files}
        # For each name in the copy, the label that it is made from. None for the files that are not rewritten.
        sources: dict[str, str | None] = dict.fromkeys({*files_of(self._target.listing)} - labels)
        sources |= {path: path for path in self._final}
        done: set[str] = set()
        for sample in progress(samples, "writing"):
            written = dict(zip(sample.label_files, islice(answers, len(sample.label_files)), strict=True))
            found = errors.get(sample.id, [])
            # Channels are mended by making one flat picture of them. A stack of pages stays a stack.
            is_stack = any(
                e.rule == "multi-channel" and written[e.path or ""].extension not in ("", "png") for e in found
            )
            reasons = [reason for path in written if (reason := _obstacle(sample, path, written[path], sources))]
            if is_stack or reasons:
                copy.left_out.append((sample, found if is_stack else [*found, *reasons]))
                continue
            for path in written.keys() - done:
                yield Rewritten(path, _new_name(path, written[path].extension), written[path].content)
                copy.labels += 1
                copy.voided_pixels += written[path].dropped
            done.update(written)


def _advice(report: Report) -> str:
    advice = "".join(f"\n  Likely cause: {each.message}" for each in report.diagnoses[:1])
    return advice + "".join(f"\n    {each.fix_command}" for each in report.diagnoses[:1] if each.fix_command)


def _require_one_meaning(report: Report) -> None:
    """Such a copy would pass, though its labels say nothing, or say different things by one id."""
    for finding in report.findings:
        is_kept_apart = finding.rule == "inconsistent-classes" and not (report.settings.colors or report.settings.map)
        if finding.rule in _OF_LOST_MEANING and not is_kept_apart:
            said = f"{finding.path} {finding.message}" if finding.path else finding.message
            raise LabelcheckError(f"nothing was written, because of {finding.rule}: {said}{_advice(report)}")


def _require_information(samples: Sequence[Sample], report: Report, options: FixOptions, measurer: Measurer) -> None:
    """Refuses, before anything is written, to make a copy that passes because its labels no longer say anything."""
    tried = spread(samples, _TRIED)
    answers = [each for each in measurer.run(_jobs(tried, report, options)) if not each.problem]
    blanked = sum(each.kept < 2 and each.dropped > 0 for each in answers)
    is_blank = all(each.kept < 2 for each in answers)
    if is_blank and len(tried) < len(samples):  # Foreground may be rare.
        is_blank = all(each.kept < 2 for each in measurer.run(_jobs(samples, report, options)))
    if len(answers) > 1 and (is_blank or 2 * blanked > len(answers)):
        raise _would_blank("--invalid-to-ignore", report)


def _would_blank(flag: str, report: Report) -> LabelcheckError:
    return LabelcheckError(f"nothing was written, because {flag} would leave the labels blank{_advice(report)}")


def _obstacle(sample: Sample, path: str, written: Written, sources: dict[str, str | None]) -> Finding | None:
    """Why the label cannot go into the copy. If it can, it claims its name in `sources`."""
    if problem := written.problem:
        if not problem.lasting:  # The scan has just read it, so the machine is at fault.
            raise LabelcheckError(f"cannot rewrite {path}: {problem.message}")
        return Finding(problem.rule, "error", path, sample.id, problem.message)
    if sources.setdefault(name := _new_name(path, written.extension), path) != path:
        message = f"cannot be rewritten: its new name, {os.path.basename(name)}, is another file's"
        return Finding("unreadable-file", "error", path, sample.id, message)
    return None


def _may_mend(sample: Sample, errors: Iterable[Finding], options: FixOptions) -> bool:
    """Whether it is worth a try. The worker has the last word, since it sees the pixels."""
    rules = {"multi-channel"}
    if options.invalid_to_ignore:
        rules |= _OF_VALUES | {"non-finite"}
    return all(error.rule in rules and error.path in sample.label_files for error in errors)


def _jobs(samples: Iterable[Sample], report: Report, options: FixOptions) -> Iterator[Rewrite]:
    settings, steps = report.settings, Steps(void_value(report), options.invalid_to_ignore)
    for sample, path in ((each, path) for each in samples for path in each.label_files):
        first, *more = (report.dataset.store.resolve(ref) for ref in sample.labels if ref.path == path)
        yield Rewrite(
            first,
            settings.view,
            settings.loader_for(path),
            steps,
            tuple(more),
        )


def _new_name(path: str, extension: str) -> str:
    stem, old = split_extension(path)
    return path if old == extension else f"{stem}.{extension}"
