"""The one cause behind many findings about polygons and boxes. Nearly all are mended in the files, not by a flag."""

from collections.abc import Iterator

from labelcheck.judge.shape_census import ShapeCensus
from labelcheck.judge.verdicts import Judge
from labelcheck.model.findings import Diagnosis
from labelcheck.phrases import plural
from labelcheck.settings.commands import scan_command

_MANY, _SHARE = 3, 0.1
_BY_SIGN = {
    "pixel-coordinates": (
        "the YOLO labels hold pixels, and not shares of the image from 0 to 1",
        "Divide each x by the image's width, and each y by its height. A box is its centre, its width and its height.",
    ),
    "escaped-line-breaks": (
        "the YOLO labels hold the two characters \\n in place of line breaks",
        "Replace each with a line break. The script that wrote them may have one backslash too many.",
    ),
    "corner-boxes": (
        "the boxes are stored as two corners, where COCO has the left, the top, the width and the height",
        "Write [x1, y1, x2 - x1, y2 - y1].",
    ),
    "centre-boxes": (
        "the boxes start with their centre, where COCO has the left and the top",
        "Write [x - width / 2, y - height / 2, width, height].",
    ),
    "repeated-ids": (
        "the ids repeat, as when the lists of two exports are joined",
        "Merge the exports again, and give new ids to the images and annotations of each.",
    ),
    "quoted-numbers": (
        "numbers are stored as text, in quotes, so a loader cannot make a tensor of them",
        "`labelcheck fix` writes a copy without the quotes.",
    ),
    "two-point-polygons": (
        "each rectangle is stored as a polygon of two corners, from which no mask can be drawn",
        "Write all four corners. If you train only boxes, set each `segmentation` to [].",
    ),
    "swapped": (
        "the declared widths and heights are swapped",
        "If the shapes fit the photos, swap the two numbers. If not, the photos were turned after they were labelled.",
    ),
    "resized": (
        "the images have other sizes than the labels declare",
        "If the images were resized, scale the shapes too, or go back to the originals.",
    ),
}


def shape_causes(judge: Judge) -> Iterator[Diagnosis]:
    settings = judge.survey.settings
    census = judge.survey.tracker(ShapeCensus)
    rules: dict[str, set[str]] = {}
    for finding in judge.findings:
        if finding.severity == "error" and finding.sample:
            rules.setdefault(finding.sample, set()).add(finding.rule)
    fired = {finding.rule for finding in judge.findings}

    for sign, (message, advice) in _BY_SIGN.items():
        count = len(census.signs[sign])
        # By chance, a few boxes that overshoot would also fit as corners.
        is_chance = sign == "corner-boxes" and count < 4 * len(census.signs["overhang"])
        if fired and count >= max(_MANY, _SHARE * census.labels) and not is_chance:
            yield Diagnosis(sign, message, advice, [], 0, len(rules))
    top = settings.classes
    is_shifted = census.labels >= _MANY and census.classes and min(census.classes) >= 1 and max(census.classes) == top
    if is_shifted and "class-out-of-range" in fired:
        message = f"the class ids end at {top}, and none is 0, though YOLO counts from 0"
        yield Diagnosis("ids-from-one", message, "Subtract 1 from the first number of each row.", [], 0, len(rules))
    if (turned := census.signs["turned"]) and "size-mismatch" in fired:
        yield _exif_rotation(judge, turned, census.signs["fits-this-reader"], rules)


def _exif_rotation(judge: Judge, turned: set[str], fitting: set[str], rules: dict[str, set[str]]) -> Diagnosis:
    """The other reader is a cure only if no photo fits this one."""
    settings, root = judge.survey.settings, judge.survey.dataset.root
    message = f"an EXIF tag turns {plural(len(turned), 'photo')}, which swaps the width and the height"
    advice = "Turn the pixels of those photos as the labelling tool showed them, and drop the tag."
    cured = sum(rules.get(sample) == {"size-mismatch"} for sample in turned)
    if fitting or not cured:
        return Diagnosis("exif-rotation", message, advice, [], 0, len(rules))
    other = "pillow" if settings.image_library == "opencv" else "opencv"
    advice = f"The labels fit if your loader reads the photos as {other} does. If not: {advice.lower()}"
    command = scan_command(settings, root, {"image_reader": other})
    return Diagnosis("exif-rotation", message, advice, ["--image-reader", other], cured, len(rules) - cured, command)
