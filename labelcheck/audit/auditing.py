"""The command `audit`: scan, and then rank the valid labels."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from tempfile import TemporaryFile
from typing import Any

from labelcheck.audit import backbone, predictions
from labelcheck.audit.features import Features, Photo
from labelcheck.audit.grids import BACKGROUND, Class
from labelcheck.audit.labels import Labels
from labelcheck.audit.pictures import with_region
from labelcheck.audit.scoring import Seen, Suspect, rank
from labelcheck.audit.shelf import Shelf
from labelcheck.audit.stand_in import seen_by_other_folds
from labelcheck.errors import LabelcheckError
from labelcheck.files.paths import PathLike
from labelcheck.measure.measurer import Measurer
from labelcheck.model.findings import SUSPECT, Finding, Ranked
from labelcheck.model.samples import Sample, Unchecked
from labelcheck.passes import Progress, no_progress
from labelcheck.phrases import class_name, plural
from labelcheck.pipeline import scan_target, target_of
from labelcheck.report.outputs import Outputs
from labelcheck.report.public import Report
from labelcheck.review.contents import contents_of

_FEWEST = 10
"""Samples that a classifier needs."""


@dataclass(frozen=True)
class AuditOptions:
    predictions: str | None = None
    backbone: str | None = None
    top: int = 20


def audit(
    paths: Sequence[PathLike],
    flags: Mapping[str, Any],
    options: AuditOptions,
    outputs: Outputs,
    config: PathLike | None = None,
    progress: Progress = no_progress,
) -> tuple[Report, list[str]]:
    """The report, and a line for each output."""
    if options.predictions and options.backbone:
        raise LabelcheckError("--predictions and --backbone exclude each other")
    outputs.check()
    target = target_of(paths, flags, config)
    model = (
        predictions.predictions_in(options.predictions)
        if options.predictions
        else backbone.Backbone(options.backbone or backbone.DEFAULT)
    )
    with Measurer(target.settings) as measurer, ExitStack() as stack:
        scanned = scan_target(target, measurer, progress)
        report = replace(
            scanned, findings=[], quarantined=[], diagnoses=[], silenced=[], suggestion=None, other_reading=None
        )
        samples, photos = _choose(scanned, report.unchecked, measurer, model if isinstance(model, dict) else None)
        sizes, labels = [photo.size for photo in photos], Labels(Shelf(stack.enter_context(TemporaryFile())), report)
        labels.read(samples, sizes, measurer)
        views: Iterator[Seen]
        if isinstance(model, dict):
            files = [predictions.prediction_for(sample, model) or "" for sample in samples]
            views = predictions.seen_in(files, sizes, len(labels.classes), report.settings, measurer)
        else:
            features = Features(model, report.dataset.store, measurer, is_cached=not report.settings.no_cache)
            shelf = Shelf(stack.enter_context(TemporaryFile()))
            with closing(features):
                folds = features.shelve(photos, shelf, iter(progress(samples, "looking")))
            views = seen_by_other_folds(labels, shelf, folds, len(labels.classes))
        counted = (seen for _, seen in zip(progress(samples, "ranking"), views, strict=False))
        suspects = rank(labels, len(samples), counted, len(labels.classes))
        if suspects is None:
            who = "the predictions fit" if options.predictions else "a classifier on the backbone's features fits"
            message = f"which labels are wrong: {who} them no better than chance, so a ranking would mean nothing"
            report.unchecked.append(Unchecked("audit", message))
        _fill(report, samples, photos, labels.classes, suspects, options.top)
        return report, outputs.write(report, target.originals, measurer)


def _choose(
    report: Report, notes: list[Unchecked], measurer: Measurer, predicted: dict[str, list[str]] | None
) -> tuple[list[Sample], list[Photo]]:
    """The samples that can be ranked. `notes` gets a line for each kind of the others."""
    dataset, listed = report.dataset, {sample.id for sample, _ in report.listed}
    pairs = [sample for sample in dataset.samples if sample.is_pair and sample.id not in listed]
    facts = measurer.facts(dataset.store, [(sample.images[0], "image") for sample in pairs])
    turns = report.settings.image_library == "opencv" or bool(dataset.format and dataset.format.turns_photos)
    flat = [(sample, own) for sample, own in zip(pairs, facts, strict=True) if len(own.shape) == 2 and not own.problem]
    chosen = [each for each in flat if predicted is None or predictions.prediction_for(each[0], predicted)]
    reasons = {
        "with errors, which `labelcheck scan` names": len(report.quarantined),
        "that are no flat pictures": len(pairs) - len(flat),
        "without a prediction of the same stem": len(flat) - len(chosen),
    }
    left = [f"{plural(count, 'sample')} {why}" for why, count in reasons.items() if count]
    if len(chosen) < (_FEWEST if predicted is None else 1):
        needs = f"at least {_FEWEST} valid pairs" if predicted is None else "a valid pair with a prediction"
        raise LabelcheckError("; ".join([f"an audit needs {needs}, and there are {len(chosen)}", *left]))
    notes += [Unchecked("audit", each) for each in left]
    samples = [sample for sample, _ in chosen]
    contents = contents_of(dataset, [Sample(sample.images[:1]) for sample in samples], measurer)
    return samples, [
        Photo(
            sample.images[0],
            own.shape[:: -1 if turns and own.orientation > 4 else 1],
            own.orientation if turns else 1,
            x.images,
        )
        for (sample, own), x in zip(chosen, contents, strict=True)
    ]


def _fill(
    report: Report,
    samples: Sequence[Sample],
    photos: Sequence[Photo],
    classes: Sequence[Class],
    suspects: Sequence[Suspect] | None,
    top: int,
) -> None:
    """Gives the report its ranking, and a finding for each of the first. What a person has kept does not return."""
    dataset, settings = report.dataset, report.settings
    kept = {key for key, (decision, _) in dataset.decisions.items() if decision.decision == "keep"}

    def named(value: Class) -> str:
        if not settings.has_ids or settings.task == "instance" or value == BACKGROUND:
            return "foreground" if value else "background"
        return class_name(value, settings.names)

    report.ranking, regions = [], {}
    for suspect in (each for each in suspects or () if samples[each.sample].id not in kept):
        sample, photo = samples[suspect.sample], photos[suspect.sample]
        (path, cell), own, other = (
            dataset.store.place_of(sample.labels[0].path),
            classes[suspect.labelled],
            classes[suspect.looks_like],
        )
        box = tuple(round(share * side) for share, side in zip(suspect.box, photo.size[::-1] * 2, strict=True))
        labelled, looks_like = (None if value == BACKGROUND else value for value in (own, other))
        report.ranking.append(ranked := Ranked(sample.id, path, round(suspect.score, 5), labelled, looks_like, box))
        if len(report.ranking) <= top:
            whose = f"{cell or sample.id}: " * bool(cell or sample.is_entry)
            place = f"{whose}x={box[0]}..{box[2]} y={box[1]}..{box[3]}"
            message = f"{place} is labelled {named(own)}, and looks like {named(other)} (rank {len(report.ranking)})"
            report.findings.append(Finding(SUSPECT, "note", path, sample.id, message, member=cell, score=ranked.score))
            regions[sample.id] = ranked, photo.orientation
    if suspects is not None:
        done = kept | {each.sample for each in report.ranking}
        report.ranking += [Ranked(sample.id, sample.labels[0].path) for sample in samples if sample.id not in done]
    report.own_pictures = partial(with_region, regions)
