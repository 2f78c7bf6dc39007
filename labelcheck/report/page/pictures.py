"""Decide which pictures a sample's card gets.

A plan is a function of a `CardSubject` that yields a `Picture` for each thing to draw, or nothing. A card shows its
pictures side by side, in the order of `PLANS`.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from msgspec import structs

from labelcheck.drawing.damage import DrawDamaged
from labelcheck.drawing.labels import Draw, DrawPhoto
from labelcheck.files.address import ArrayKey, Ref
from labelcheck.formats import is_picture
from labelcheck.judge.fit_phrases import move_text
from labelcheck.model.drawings import Drawing
from labelcheck.model.facts import View
from labelcheck.model.findings import Finding
from labelcheck.model.fits import Move
from labelcheck.model.samples import Sample
from labelcheck.report.result import ScanResult
from labelcheck.shapes.drawing import DrawShapes
from labelcheck.workers.jobs import Job

_UNREAD_RULES = ("corrupt-file", "unreadable-file", "not-fetched", "too-large")
_MOST_OF_A_KIND = 2


class Picture(NamedTuple):
    job: Job[Drawing]
    """If its answer has a problem, the picture is left out."""
    caption: str = ""
    """Stands before the drawing's own caption."""


@dataclass(frozen=True)
class CardSubject:
    """What a plan is given."""

    report: ScanResult
    sample: Sample
    findings: list[Finding]
    side: int
    """The longer side of a picture, in pixels."""
    owners: Mapping[str, Sample]
    """The sample of each file that a finding names as related."""
    move: Move | None = None
    """What is done to the label before it is drawn."""

    def resolve(self, ref: Ref) -> Ref:
        return self.report.dataset.store.resolve(ref)

    @property
    def label(self) -> Ref | None:
        """The one to draw, if it has pixels."""
        return self._telling(self.sample.labels)

    @property
    def photo(self) -> Ref | None:
        return self._telling(self.sample.images)

    @property
    def unread(self) -> list[Ref]:
        faults = {(f.path, f.member) for f in self.findings if f.rule in _UNREAD_RULES}
        refs = self.sample.images + self.sample.labels
        return [ref for ref in refs if faults & {(ref.path, None), self._place(ref)} and self._has_pixels(ref)]

    def _place(self, ref: Ref) -> tuple[str, str | None]:
        """As a finding names it."""
        path, cell = self.report.dataset.store.place_of(ref.path)
        return path, cell or ref.member

    def _has_pixels(self, ref: Ref) -> bool:
        return is_picture(ref.path) or self._place(ref)[0] != ref.path

    def _telling(self, refs: tuple[Ref, ...]) -> Ref | None:
        """Of those that can be drawn, one that a finding is about."""
        named = {(finding.path, member) for finding in self.findings for member in (finding.member, None)}
        whole = (ref for ref in refs if self._has_pixels(ref) and ref not in self.unread)
        return min(whole, key=lambda ref: self._place(ref) not in named, default=None)


PicturePlan = Callable[[CardSubject], Iterator[Picture]]


def damaged_files(subject: CardSubject) -> Iterator[Picture]:
    for ref in subject.unread[:_MOST_OF_A_KIND]:
        view: View = "ids" if ref in subject.sample.labels else "image"
        yield Picture(DrawDamaged(subject.resolve(ref), view, subject.side))


def label_over_photo(subject: CardSubject) -> Iterator[Picture]:
    label, photo = subject.label, subject.photo
    if label or (photo and not (subject.report.dataset.format and subject.sample.labels)):
        has_seams = any(f.rule == "interpolated-label" for f in subject.findings)
        caption = f"The {'label' if label else 'image'}, which can be read." if subject.unread else ""
        settings, side = subject.report.settings, subject.side
        if label:
            loader, under = settings.loader_for(label.path), photo and subject.resolve(photo)
            yield Picture(
                Draw(subject.resolve(label), settings.view, loader, under, side, has_seams, subject.move), caption
            )
        elif photo:
            yield Picture(DrawPhoto(subject.resolve(photo), side), caption)


def related_samples(plans: tuple[PicturePlan, ...], subject: CardSubject) -> Iterator[Picture]:
    """The other side of a finding that is about two samples, such as a copy. `plans` draw it."""
    related = (path for f in subject.findings if not f.fit for path in f.related if path in subject.owners)
    others = {subject.owners[path].id: path for path in related if subject.owners[path].id != subject.sample.id}
    for path in list(others.values())[:_MOST_OF_A_KIND]:
        other = replace(subject, sample=subject.owners[path], findings=[])
        for picture in (picture for plan in plans for picture in plan(other)):
            yield Picture(picture.job, f"Related: {path}")


def best_fit(plans: tuple[PicturePlan, ...], subject: CardSubject) -> Iterator[Picture]:
    """The label once more: moved, or over the other image. `plans` draw it."""
    finding = next((finding for finding in subject.findings if finding.fit), None)
    if not (finding and (fit := finding.fit)):
        return
    images = (Ref(fit.image, ArrayKey(fit.member) if fit.member else None),) if fit.image else subject.sample.images
    other = replace(subject, sample=structs.replace(subject.sample, images=images), findings=[finding], move=fit.move)
    caption = f"The same label over {fit.image}." if fit.image else f"The same label, {move_text(fit.move)}."
    for picture in (picture for plan in plans for picture in plan(other)):
        yield Picture(picture.job, caption)


def shapes_on_photo(subject: CardSubject) -> Iterator[Picture]:
    """Of several labels, one that is at fault."""
    settings, findings, format = subject.report.settings, subject.findings, subject.report.dataset.format
    if format and subject.sample.labels:
        label = min(subject.sample.labels, key=lambda ref: all(finding.path != ref.path for finding in findings))
        own = (finding for finding in findings if finding.path == label.path)
        bad = frozenset(member for finding in own for member in (finding.member, *finding.more_members) if member)
        turns = settings.image_library == "opencv" or format.turns_photos
        photo = subject.photo and subject.resolve(subject.photo)
        yield Picture(DrawShapes(subject.resolve(label), format, photo, subject.side, bad, turns, subject.move))


AS_STORED = (label_over_photo, shapes_on_photo)

PLANS: tuple[PicturePlan, ...] = (
    damaged_files,
    *AS_STORED,
    partial(best_fit, AS_STORED),
    partial(related_samples, AS_STORED),
)
