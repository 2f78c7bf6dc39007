"""Decide what to draw of a sample whose labels are polygons and boxes."""

from collections.abc import Iterator

from labelcheck.report.pictures import Picture, Subject
from labelcheck.shapes.drawing import DrawShapes


def shapes_on_photo(subject: Subject) -> Iterator[Picture]:
    """Of several labels, one that is at fault."""
    settings, findings, format = subject.report.settings, subject.findings, subject.report.dataset.format
    if format and subject.sample.labels:
        label = min(subject.sample.labels, key=lambda ref: all(finding.path != ref.path for finding in findings))
        own = (finding for finding in findings if finding.path == label.path)
        bad = frozenset(member for finding in own for member in (finding.member, *finding.more_members) if member)
        turns = settings.image_library == "opencv" or format.turns_photos
        photo = subject.photo and subject.resolve(subject.photo)
        yield Picture(DrawShapes(subject.resolve(label), format, photo, subject.side, bad, turns, subject.move))
