"""Repair polygons and boxes: decide what is mended, and which samples are left out. No label changes its meaning."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter

from labelcheck.errors import LabelcheckError
from labelcheck.files.address import Ref
from labelcheck.find.source import Source
from labelcheck.measure.measurer import Measurer
from labelcheck.model.findings import Finding
from labelcheck.model.samples import Sample
from labelcheck.passes import Progress
from labelcheck.repair.copies import FixedCopy, FixOptions, Rewritten
from labelcheck.report.public import Report
from labelcheck.shapes.mending import Changes, Mending
from labelcheck.shapes.protocol import AnnotationFormat, CheckSlip, Mend

_SPOILS_ALL = {"ids-from-one", "corner-boxes", "centre-boxes"}
"""With these causes, the samples that pass are wrong too."""
_MISREAD = {"pixel-coordinates", "resized"}
"""With these causes, a shape lies outside its image because all the numbers are wrong."""


def require_sound_passes(report: Report) -> None:
    for each in report.diagnoses:
        if each.cause in _SPOILS_ALL:
            said = f"{each.message}. {each.advice}"
            raise LabelcheckError(f"nothing was written, because a copy would still be wrong: {said}")


class ShapeRepair:
    def __init__(
        self, source: Source, report: Report, options: FixOptions, measurer: Measurer, copy: FixedCopy
    ) -> None:
        dataset = report.dataset
        if options.invalid_to_ignore or report.settings.threshold:
            raise LabelcheckError(f"--invalid-to-ignore and --threshold are for masks, not {dataset.shape_kind}")
        require_sound_passes(report)
        assert isinstance(dataset.format, AnnotationFormat)
        self._source, self._report, self._measurer, self._copy = source, report, measurer, copy
        self._format, self._plans = dataset.format, dict[Ref, Mending]()
        self._cured = {path for path, fault in dataset.faults if fault.is_mendable}
        """The files in which the format mends faults by itself."""
        # A sample leaves every file that lists it, so all must be decided before any file is written.
        self._hopeless = {sample.id for sample, errors in report.quarantined if not self._may_mend(sample, errors)}
        self._plan()
        copy.left_out += [(sample, errors) for sample, errors in report.quarantined if sample.id in self._hopeless]

    def rewritten(self, progress: Progress) -> Iterator[Rewritten]:
        dataset, copy = self._report.dataset, self._copy
        dropped: dict[str, set[str]] = defaultdict(set)
        plans: dict[str, dict[str, Mending]] = defaultdict(dict)
        for sample, ref in ((each, ref) for each in dataset.samples for ref in each.labels):
            if sample.id in self._hopeless and ref.member:
                dropped[ref.path].add(ref.member)
            elif sample.id not in self._hopeless and ref in self._plans:
                plans[ref.path][ref.member or ""] = self._plans[ref]
                copy.resized += self._plans[ref].resize
        paths = sorted({*dropped, *plans, *self._cured})
        changes = (Changes(frozenset(dropped[path]), plans[path], cures_faults=True) for path in paths)
        jobs = (
            Mend(dataset.store.resolve(Ref(path)), self._format, own) for path, own in zip(paths, changes, strict=True)
        )
        for path, mended in zip(paths, self._measurer.run(jobs), strict=True):
            if mended.problem:  # The scan has just read it.
                raise LabelcheckError(f"cannot rewrite {path}: {mended.problem.message}")
            is_resized = any(plan.resize for plan in plans[path].values())
            copy.labels += bool(mended.clipped or dropped[path] or path in self._cured or is_resized)
            copy.clipped += mended.clipped
            copy.renumbered += mended.renumbered
            yield Rewritten(path, path, mended.content)

    def _may_mend(self, sample: Sample, errors: Sequence[Finding]) -> bool:
        """Whether a declared size is a slip is decided later."""
        mendable: dict[tuple[str | None, str], bool] = {}
        for ref in filter(attrgetter("is_shared"), sample.labels):
            (facts,) = self._source.facts([(ref, "ids")])
            for fault in facts.shapes.faults if facts.shapes else ():
                mendable[ref.path, fault.rule] = mendable.get((ref.path, fault.rule), True) and fault.is_mendable
        self._cured.update(path for (path, _), is_mendable in mendable.items() if path and is_mendable)
        return all(error.rule == "size-mismatch" or mendable.get((error.path, error.rule)) for error in errors)

    def _plan(self) -> None:
        report, fired = self._report, defaultdict(set)
        for finding in report.findings:
            if finding.rule in ("size-mismatch", "outside-image", "box-mismatch"):
                fired[finding.sample].add((finding.path, finding.rule))
        samples = [s for s in report.dataset.samples if s.id in fired and s.id not in self._hopeless and s.images]
        failing = {sample.id for sample, _ in report.quarantined}
        may_clip = _MISREAD.isdisjoint(diagnosis.cause for diagnosis in report.diagnoses)
        resized = []
        for sample, photo in zip(samples, self._source.facts((s.images[0], "image") for s in samples), strict=True):
            is_sure = len(photo.shape) == 2 and photo.orientation <= 4  # Of a turned photo, no size is the right one.
            for ref in sample.labels:
                resize, clip = ((ref.path, rule) in fired[sample.id] for rule in ("size-mismatch", "outside-image"))
                resize &= sample.id in failing  # As a warning, it could not be left out where it is not safe.
                clip &= may_clip and (ref.path, "box-mismatch") not in fired[sample.id]
                if is_sure and (resize or clip):
                    self._plans[ref] = Mending(photo.shape, resize, clip)
                    resized += [(sample, ref)] * resize
                elif resize:
                    self._hopeless.add(sample.id)
        declared = (
            facts.shapes.size if facts.shapes else () for facts in self._source.facts((r, "ids") for _, r in resized)
        )
        jobs = [
            CheckSlip(report.dataset.store.resolve(ref), self._format, size, self._plans[ref].size)
            for (_, ref), size in zip(resized, declared, strict=True)
        ]
        answers = zip(resized, self._measurer.run(jobs), strict=True)
        self._hopeless.update(sample.id for (sample, _), answer in answers if not answer.is_slip)
