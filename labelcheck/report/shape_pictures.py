"""Decide what to draw of a sample whose labels are polygons and boxes."""

from collections.abc import Iterator

from labelcheck.report.pictures import Picture, Subject
from labelcheck.report.shape_drawing import DrawShapes


def shapes_on_photo(subject: Subject) -> Iterator[Picture]:
    """Of several labels, one that is at fault."""
    settings, findings = subject.report.settings, subject.findings
    labels = [ref for ref in subject.sample.labels if ref.form]
    label = min(labels, key=lambda ref: all(finding.path != ref.path for finding in findings), default=None)
    if label and label.form:
        own = (finding for finding in findings if finding.path == label.path)
        bad = frozenset(member for finding in own for member in (finding.member, *finding.more_members) if member)
        turns = settings.image_library == "opencv" or label.form.startswith("yolo")
        place, photo = subject.resolve(label), subject.photo and subject.resolve(subject.photo)
        options = subject.side, bad, turns, subject.move
        yield Picture(DrawShapes(place, label.form, photo, *options))
