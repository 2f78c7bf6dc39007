"""What a set of files is. The score only orders the rules; these two tables decide. The first row that fits wins.

`labelcheck layout` prints the name of that row.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from labelcheck.find import words
from labelcheck.find.pairing import reasons
from labelcheck.find.pairing.evidence import BesidePairs, MoreImages, MoreLabels, NewPairs, WithoutPairs
from labelcheck.find.pairing.pairs import FEW

Subject = TypeVar("Subject")


class FateRow(NamedTuple):
    name: str
    subject: type
    fits: Callable[[Any], object]
    verdict: Any
    """Or a function of the subject that gives it. None leaves the files open, for another rule."""


def decide(table: Iterable[FateRow], subject: object) -> tuple[str, Any]:
    row = next(row for row in table if isinstance(subject, row.subject) and row.fits(subject))
    return row.name, row.verdict(subject) if callable(row.verdict) else row.verdict


def _row(name: str, subject: type[Subject], fits: Callable[[Subject], object], verdict: object) -> FateRow:
    return FateRow(name, subject, fits, verdict)


def _always(_: object) -> bool:
    return True


ARE_PAIRS = (
    _row("objected", NewPairs, lambda new: new.candidate.objection, False),
    _row("mixed-family", NewPairs, lambda new: not new.is_one_family, False),
    _row("chance", NewPairs, lambda new: new.is_chance, False),
    _row("first-pairs", NewPairs, lambda new: not new.pairs.samples, True),
    _row("given-pairs", NewPairs, lambda new: new.candidate.is_given[1], True),
    # Beside real pairs, `test/7.png` with `test/7_out.png` is none, and neither is `ROI.jpg` with `ROI.bmp`.
    _row("no-picture", NewPairs, lambda new: new.candidate.may_hold_no_picture, False),
    _row("photos", NewPairs, lambda new: new.candidate.takes_photos_for_labels, False),
    _row("outputs", NewPairs, lambda new: new.takes_outputs_for_images, False),
    _row("demoted", NewPairs, lambda new: new.label_points < 0, False),
    _row("named-pairs", NewPairs, lambda new: new.candidate.names_say_label, True),
    _row("many-pairs", NewPairs, lambda new: len(new.matches) >= FEW, True),
    _row("too-few", NewPairs, _always, False),
)

LEFTOVERS = (
    # A depth map may look flat, and is an input all the same.
    _row("modality", MoreLabels, lambda more: more.is_modality, None),
    _row(
        "preview", MoreLabels, lambda more: more.candidate.objection and more.is_preview, lambda more: more.by_product
    ),
    _row("no-labels", MoreLabels, lambda more: more.candidate.objection, None),
    _row("companion", MoreLabels, lambda more: more.is_companion, "label"),
    _row(
        "odd-labels",
        MoreLabels,
        lambda more: not more.by_product and (more.candidate.takes_photos_for_labels or more.are_strays),
        None,
    ),
    _row("given-labels", MoreLabels, lambda more: more.candidate.is_given[1], "label"),
    _row("by-product", MoreLabels, lambda more: more.by_product, lambda more: more.by_product),
    _row("rival-labels", MoreLabels, _always, reasons.RIVAL_LABELS),
    _row("painted-images", MoreImages, lambda more: more.are_predictions, reasons.PREDICTIONS),
    _row("other-samples", MoreImages, lambda more: more.are_other_samples or more.are_strays, None),
    _row("given-images", MoreImages, lambda more: more.candidate.is_given[0], "image"),
    _row("unlike-images", MoreImages, lambda more: more.are_unlike, None),
    _row("channel", MoreImages, lambda more: more.are_channels, "image"),
    _row("rival-images", MoreImages, _always, reasons.RIVAL_IMAGES),
    _row("not-asked-for", BesidePairs, lambda lone: lone.is_not_asked_for, reasons.NOT_ASKED_FOR),
    _row("predictions", BesidePairs, lambda lone: lone.words & words.PREDICTION, reasons.PREDICTIONS),
    _row("unlabelled-images", BesidePairs, lambda lone: lone.are_images, "image"),
    _row("unpaired", BesidePairs, _always, reasons.UNPAIRED),
    _row("lone-predictions", WithoutPairs, lambda lone: lone.are_predictions, reasons.PREDICTIONS),
    # One logo beside a folder of labels is no set of images.
    _row("logo", WithoutPairs, lambda lone: lone.role == "image" and lone.are_images_rare, reasons.UNPAIRED),
    _row("images-alone", WithoutPairs, lambda lone: lone.role == "image", "image"),
    _row("lone-rival", WithoutPairs, lambda lone: lone.rival, lambda lone: lone.rival),
    _row("lone-output", WithoutPairs, lambda lone: lone.is_output, reasons.UNPAIRED),
    _row("labels-alone", WithoutPairs, _always, "label"),
)
