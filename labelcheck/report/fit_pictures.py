"""Decide what to draw of a label that fits better elsewhere."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from labelcheck.files.address import ArrayKey, Ref
from labelcheck.judge.fit_phrases import move_text
from labelcheck.report.pictures import Picture, Plan, Subject


def best_fit(plans: tuple[Plan, ...], subject: Subject) -> Iterator[Picture]:
    """The label once more: moved, or over the other image. `plans` draw it."""
    finding = next((finding for finding in subject.findings if finding.fit), None)
    if not (finding and (fit := finding.fit)):
        return
    images = (Ref(fit.image, ArrayKey(fit.member) if fit.member else None),) if fit.image else subject.sample.images
    other = replace(subject, sample=structs.replace(subject.sample, images=images), findings=[finding], move=fit.move)
    caption = f"The same label over {fit.image}." if fit.image else f"The same label, {move_text(fit.move)}."
    for picture in (picture for plan in plans for picture in plan(other)):
        yield Picture(picture.job, caption)
