"""The pictures of a changed sample: as it was, as it is, and the difference."""

from collections.abc import Iterator
from dataclasses import replace

from labelcheck.changes.comparing import Comparison
from labelcheck.changes.pixels import DrawDifference
from labelcheck.report.page.pictures import AS_STORED, CardSubject, Picture


def old_and_new(comparison: Comparison, subject: CardSubject) -> Iterator[Picture]:
    """Nothing for a sample that is as it was."""
    changes, sample = comparison.changes, subject.sample
    change = next((each for each in changes.labels if each.sample == sample.id), None)
    if not (former := comparison.formers.get(sample.id)) or not (change or sample.id in changes.images):
        return
    report = replace(subject.report, dataset=comparison.old.dataset, settings=comparison.old.settings)
    for caption, own in (("Old.", replace(subject, report=report, sample=former, findings=[])), ("New.", subject)):
        yield from (Picture(picture.job, caption) for plan in AS_STORED for picture in plan(own))
    for before, after in zip(former.labels, sample.labels, strict=False) if not report.dataset.format else ():
        if change and after.path == change.path:
            job, photo = comparison.job_for(before, after), subject.photo and subject.resolve(subject.photo)
            yield Picture(DrawDifference(job.file, job, photo, subject.side), "The difference.")
