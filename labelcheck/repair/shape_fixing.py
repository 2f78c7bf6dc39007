"""Copy a dataset of shapes: decide what is mended, and what is left out."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from labelcheck.errors import LabelcheckError
from labelcheck.files.address import Ref
from labelcheck.files.new_folder import filling
from labelcheck.files.quarantine import DEFAULT_NAME
from labelcheck.find.listing import files_of
from labelcheck.find.shapes.yolo_description import is_description
from labelcheck.find.target import Target
from labelcheck.measure.measurer import Measurer
from labelcheck.model.findings import Finding
from labelcheck.model.samples import Sample
from labelcheck.repair.copies import LEFT_OUT_NAME, Copy, FixOptions, describe, rewritten_lists
from labelcheck.repair.shape_mending import Mend, Mended, Mending
from labelcheck.report.result import Report

log = logging.getLogger("labelcheck")

_MALFORMED = "malformed-annotation"
_SPOILS_ALL = {"ids-from-one", "corner-boxes", "centre-boxes"}
"""With these causes, the samples that pass are wrong too."""
_MISREAD = {"pixel-coordinates", "resized"}
"""With these causes, a shape lies outside its image because all the numbers are wrong."""


def copy_shapes(target: Target, report: Report, options: FixOptions, measurer: Measurer) -> Copy:
    """No label changes its meaning, so all else is copied too."""
    if options.is_lossy:
        raise LabelcheckError(f"--invalid-to-ignore and --threshold are for masks, not {report.dataset.shape_kind}")
    for each in report.diagnoses:
        if each.cause in _SPOILS_ALL:
            raise LabelcheckError(
                f"nothing was written, because a copy would still be wrong: {each.message}. {each.advice}"
            )
    repairs, samples = Repairs(report, measurer), report.dataset.samples
    errors = {sample.id: found for sample, found in report.quarantined}
    copy = Copy([(sample, errors[sample.id]) for sample in samples if sample.id in repairs.hopeless])
    if len(copy.left_out) == len(samples):
        return copy
    kept = {path for sample in samples if sample.id not in repairs.hopeless for path in sample.files}
    done = {path for sample, _ in copy.left_out for path in sample.files} - kept
    done |= {DEFAULT_NAME, LEFT_OUT_NAME, *target.listing.configs}
    with filling(options.output) as folder:
        for path, mended in repairs.files():
            folder.write(path, [mended.content])
            done.add(path)
            copy.labels += bool(mended.clipped or mended.renumbered or path in repairs.edited)
            copy.clipped += mended.clipped
            copy.renumbered += mended.renumbered
        copy.resized = repairs.resized
        for path, content in descriptions_for(target, options.output, rewritten_lists(target, report, copy)).items():
            folder.write(path, [content])
            done.add(path)
        pictures = set(target.listing.pictures)
        for path in files_of(target.listing):
            if path not in done and os.path.isfile(location := target.store.locate(path)):
                (folder.link if options.link and path in pictures else folder.copy)(location, path)
        describe(folder, report, options, copy)
    return copy


@dataclass
class Repairs:
    report: Report
    measurer: Measurer

    def __post_init__(self) -> None:
        report = self.report
        self._quoted = self._only_quoted()
        self.hopeless = {
            sample.id
            for sample, errors in report.quarantined
            for error in errors
            if not (_may_mend(error) or (error.rule == _MALFORMED and self._is_quoted(sample, error.path)))
        }
        """The ids of the samples that are left out."""
        self._plans = dict(self._planned())
        # A sample leaves every file that lists it, so all refusals must be known before any file is written.
        doubtful = {ref.path for ref, plan in self._plans.items() if plan.resize}
        refused = {(path, member) for path, answer in self._mended(doubtful) for member in answer.refused}
        for sample in report.dataset.samples if refused else ():
            if any((ref.path, ref.member or "") in refused for ref in sample.labels):
                self.hopeless.add(sample.id)

    @property
    def resized(self) -> int:
        kept = (sample for sample in self.report.dataset.samples if sample.id not in self.hopeless)
        return sum(ref in self._plans and self._plans[ref].resize for sample in kept for ref in sample.labels)

    @cached_property
    def edited(self) -> set[str]:
        """The files that lose a sample or the quotes of their numbers, or get a new size for one."""
        refs = [ref for sample in self.report.dataset.samples if sample.id in self.hopeless for ref in sample.labels]
        paths = {ref.path for ref in refs} | {path for path, _ in self._quoted}
        return paths | {ref.path for ref, plan in self._plans.items() if plan.resize}

    def files(self) -> Iterator[tuple[str, Mended]]:
        """Those that may change. One that does not parse is not among them."""
        kept = (sample for sample in self.report.dataset.samples if sample.id not in self.hopeless)
        planned = {ref.path for sample in kept for ref in sample.labels if ref in self._plans}
        listing = {ref.path for sample in self.report.dataset.samples for ref in sample.labels if ref.is_shared}
        return self._mended(planned | listing)

    def _only_quoted(self) -> set[tuple[str, str | None]]:
        """The entries of COCO files that are malformed only by numbers in quotes."""
        dataset = self.report.dataset
        malformed = {finding.path for finding in self.report.findings if finding.rule == _MALFORMED}
        paths = [path for path in dataset.annotation_files if path in malformed]
        return {
            (path, entry.name)
            for path, facts in zip(paths, self.measurer.facts(dataset.store, [(p, "coco") for p in paths]), strict=True)
            for entry in (facts.annotations.entries if facts.annotations else ())
            if {fault.sign for fault in entry.shapes.faults if fault.rule == _MALFORMED} == {"quoted-numbers"}
        }

    def _is_quoted(self, sample: Sample, path: str | None) -> bool:
        return {(ref.path, ref.member) in self._quoted for ref in sample.labels if ref.path == path} == {True}

    def _planned(self) -> Iterator[tuple[Ref, Mending]]:
        report, rules = self.report, defaultdict(set)
        for finding in report.findings:
            if finding.rule in ("size-mismatch", "outside-image", "box-mismatch"):
                rules[finding.sample].add((finding.path, finding.rule))
        samples = [sample for sample in report.dataset.samples if sample.id in rules and sample.id not in self.hopeless]
        samples = [sample for sample in samples if sample.images]
        failing = {sample.id for sample, _ in report.quarantined}
        may_clip = _MISREAD.isdisjoint(diagnosis.cause for diagnosis in report.diagnoses)
        photos = self.measurer.facts(report.dataset.store, ((sample.images[0], "image") for sample in samples))
        for sample, photo in zip(samples, photos, strict=True):
            is_sure = len(photo.shape) == 2 and photo.orientation <= 4  # Of a turned photo, no size is the right one.
            for ref in sample.labels:
                resize, clip = ((ref.path, rule) in rules[sample.id] for rule in ("size-mismatch", "outside-image"))
                resize &= sample.id in failing  # As a warning, it could not be left out where it is not safe.
                clip &= may_clip and ref.form != "yolo-pose" and (ref.path, "box-mismatch") not in rules[sample.id]
                if is_sure and (resize or clip):
                    yield ref, Mending(photo.shape, resize, clip, ref.spans)
                elif resize:
                    self.hopeless.add(sample.id)

    def _mended(self, paths: Collection[str]) -> Iterator[tuple[str, Mended]]:
        dataset, forms = self.report.dataset, {}
        plans: Mapping[str, dict[str, Mending]] = defaultdict(dict)
        dropped = defaultdict(set)
        for sample in dataset.samples:
            for ref in sample.labels:
                if ref.form and ref.path in paths:
                    forms[ref.path] = ref.form
                    if sample.id in self.hopeless and ref.member:
                        dropped[ref.path].add(ref.member)
                    elif ref in self._plans:
                        plans[ref.path][ref.member or ""] = self._plans[ref]
        jobs = (
            Mend(dataset.store.resolve(Ref(path)), form, frozenset(dropped[path]), plans[path], True)
            for path, form in forms.items()
        )
        for path, answer in zip(forms, self.measurer.run(jobs), strict=True):
            if answer.problem:  # The scan has just read it.
                raise LabelcheckError(f"cannot rewrite {path}: {answer.problem.message}")
            yield path, answer


def descriptions_for(target: Target, output: Path, lists: Mapping[str, bytes]) -> dict[str, bytes]:
    """The split files and each `data.yaml`. A path in them that leads into the original would undo the repair."""
    store = target.store
    described = [path for path in target.listing.texts if path.endswith((".yaml", ".yml"))]
    texts = {path: store.read(path) for path in described if is_description(store, path)}
    old = re.compile(rb"(?<![^\s'\"\[,])%b(?![^/\s'\",\]])" % re.escape(os.fsencode(store.root)))
    new = os.fsencode(output.absolute().as_posix())
    texts = {path: old.sub(lambda _: new, content) for path, content in {**texts, **lists}.items()}
    for path in texts.keys() - lists.keys():
        if (base := re.search(rb"(?m)^path\s*:[ \t]*['\"]?([^\s#'\"]+)", texts[path])) and new not in base[1]:
            log.warning("%s has `path: %s`. Make it lead to the copy before you train", path, os.fsdecode(base[1]))
    return texts


def _may_mend(error: Finding) -> bool:
    """Of two images with one id, nothing tells which annotations belong to which."""
    is_annotation = (error.member or "").startswith("annotation")
    return error.rule == "size-mismatch" or (error.rule == "duplicate-id" and is_annotation)
