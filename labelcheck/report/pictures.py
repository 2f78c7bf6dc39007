"""Decide what to draw of a sample's files. `picture_table.py` lists the plans."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from labelcheck.drawing.damage import DrawDamaged
from labelcheck.drawing.labels import Draw, DrawPhoto
from labelcheck.files.address import Ref
from labelcheck.formats import is_picture
from labelcheck.model.drawings import Drawing
from labelcheck.model.facts import View
from labelcheck.model.findings import Finding
from labelcheck.model.fits import Move
from labelcheck.model.samples import Sample
from labelcheck.report.result import Report
from labelcheck.workers.jobs import Job

_UNREAD_RULES = ("corrupt-file", "unreadable-file", "not-fetched", "too-large")
_MOST_OF_A_KIND = 2


class Picture(NamedTuple):
    job: Job[Drawing]
    """If its answer has a problem, the picture is left out."""
    caption: str = ""
    """Stands before the drawing's own caption."""


@dataclass(frozen=True)
class Subject:
    """What a plan is given."""

    report: Report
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
        return [ref for ref in refs if faults & {(ref.path, None), (ref.path, ref.member)} and is_picture(ref.path)]

    def _telling(self, refs: tuple[Ref, ...]) -> Ref | None:
        """Of those that can be drawn, one that a finding is about."""
        named = {(finding.path, member) for finding in self.findings for member in (finding.member, None)}
        whole = (ref for ref in refs if is_picture(ref.path) and ref not in self.unread)
        return min(whole, key=lambda ref: (ref.path, ref.member) not in named, default=None)


Plan = Callable[[Subject], Iterator[Picture]]


def damaged_files(subject: Subject) -> Iterator[Picture]:
    for ref in subject.unread[:_MOST_OF_A_KIND]:
        view: View = "ids" if ref in subject.sample.labels else "image"
        yield Picture(DrawDamaged(subject.resolve(ref), view, subject.side))


def label_over_photo(subject: Subject) -> Iterator[Picture]:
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


def related_samples(plans: tuple[Plan, ...], subject: Subject) -> Iterator[Picture]:
    """The other side of a finding that is about two samples, such as a copy. `plans` draw it."""
    related = (path for f in subject.findings if not f.fit for path in f.related if path in subject.owners)
    others = {subject.owners[path].id: path for path in related if subject.owners[path].id != subject.sample.id}
    for path in list(others.values())[:_MOST_OF_A_KIND]:
        other = replace(subject, sample=subject.owners[path], findings=[])
        for picture in (picture for plan in plans for picture in plan(other)):
            yield Picture(picture.job, f"Related: {path}")
