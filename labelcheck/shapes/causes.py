"""The one cause behind many findings about polygons and boxes. Nearly all are mended in the files, not by a flag."""

from labelcheck.causes.registry import declare_cause, of_findings
from labelcheck.judge.verdicts import Judge
from labelcheck.model.findings import Told
from labelcheck.phrases import plural
from labelcheck.shapes.census import ShapeCensus

_MANY, _SHARE = 3, 0.1
_BY_SIGN = {
    "pixel-coordinates": (
        "the YOLO labels hold pixels, and not shares of the image from 0 to 1",
        "Divide each x by the image's width, and each y by its height. A box is its centre, its width and its height.",
    ),
    "corner-rows": (
        "the YOLO rows hold two corners (xyxy), where YOLO has the centre, the width and the height",
        "Write (x1 + x2) / 2, (y1 + y2) / 2, x2 - x1 and y2 - y1.",
    ),
    "relative-boxes": (
        "the boxes hold shares of the image from 0 to 1, where COCO has pixels",
        "Multiply each x and width by the image's width, and each y and height by its height.",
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


def _by_sign(sign: str, judge: Judge) -> Told | None:
    census = judge.survey.tracker(ShapeCensus)
    count = len(census.signs[sign])
    # By chance, a few boxes that overshoot would also fit as corners.
    is_chance = sign in ("corner-boxes", "corner-rows") and count < 4 * len(census.signs["overhang"])
    is_many = count >= max(_MANY, _SHARE * census.labels)
    return Told(_BY_SIGN[sign][0]) if +judge.fired and is_many and not is_chance else None


for _sign, (_message, _advice) in _BY_SIGN.items():
    declare_cause(_sign, f"{_message[0].upper()}{_message[1:]}.\n\n{_advice}")
    of_findings.also(_sign)(lambda judge, sign=_sign: _by_sign(sign, judge))

declare_cause(
    "images-renamed",
    """The images have another extension than the annotation file gives.

    Correct the names in the annotation file.
    """,
)
declare_cause(
    "images-misplaced",
    """Some missing images lie in another folder of the dataset, under the same names.

    If these are the same photos, move them to the folder of the other images.
    """,
)
declare_cause(
    "images-elsewhere",
    """The images of an annotation file are outside the scanned folder.

    Name their folder with --images, or scan a folder that holds both. --exclude a file that you do not use.
    """,
)


@of_findings.cause("ids-from-one")
def ids_from_one(judge: Judge) -> Told | None:
    """YOLO class ids start at 1.

    Subtract 1 from the first number of each row.
    """
    census, top = judge.survey.tracker(ShapeCensus), judge.survey.settings.classes
    is_shifted = census.labels >= _MANY and census.classes and min(census.classes) >= 1 and max(census.classes) == top
    if is_shifted and judge.fired["class-out-of-range"]:
        return Told(f"the class ids end at {top}, and none is 0, though YOLO counts from 0")
    return None


@of_findings.also("exif-rotation")
def exif_rotation(judge: Judge) -> Told | None:
    signs = judge.survey.tracker(ShapeCensus).signs
    if not ((turned := signs["turned"]) and judge.fired["size-mismatch"]):
        return None
    message = f"an EXIF tag turns {plural(len(turned), 'photo')}, which swaps the width and the height"
    errors = [finding for finding in judge.findings if finding.severity == "error"]
    cured = turned.intersection(each.sample for each in errors if each.rule == "size-mismatch")
    cured -= {each.sample for each in errors if each.rule != "size-mismatch"}
    if signs["fits-this-reader"] or not cured:  # The other reader is a cure only if no photo fits this one.
        return Told(message)
    other = "pillow" if judge.survey.settings.image_library == "opencv" else "opencv"
    advice = (
        f"The labels fit if your loader reads the photos as {other} does. If not: turn the pixels of those photos as "
        "the labelling tool showed them, and drop the tag."
    )
    return Told(message, advice, ("--image-reader", other), len(cured))
