"""Rules about labels that are shapes, and have no pixels. Measuring finds most faults, and these rules report them."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import structs

from labelcheck import phrases
from labelcheck.files.address import Ref
from labelcheck.judge.offenders import valid_ids
from labelcheck.judge.registry import Hit, declare_rule, each_sample, has_shapes
from labelcheck.judge.subjects import Case
from labelcheck.model.shapes import Fault
from labelcheck.settings.table_files import IGNORED_NAME


def hit_for(case: Case, ref: Ref, faults: Sequence[Fault]) -> Hit:
    """One finding for all the faults of one kind in a label. Its place is that of the first."""
    first = faults[0]
    if not case.format:  # The boxes of an info pickle.
        return Hit(
            f"{ref.member}: {phrases.listing([fault.message for fault in faults], 3)}", ref.path, count=len(faults)
        )
    message = f"{first.member}: {first.message}" if first.member else first.message
    if others := [member for member in dict.fromkeys(fault.member for fault in faults) if member != first.member]:
        message += f"; also {phrases.listing(others, 2)}"
    images = tuple(image.path for image in case.sample.images)
    if ref.is_shared and images:
        message += f" ({images[0].rpartition('/')[2]})"
    member, line, more = first.member or ref.member, first.line or None, tuple(others)
    return Hit(
        message,
        ref.path,
        member=member,
        related=images,
        line=line,
        severity=first.severity,
        more_members=more,
        count=len(faults),
    )


def measured(case: Case, rule: str) -> list[Hit]:
    hits = []
    for ref, shapes in case.shapes:
        if shapes.faults and (faults := [fault for fault in shapes.faults if fault.rule == rule]):
            hits.append(hit_for(case, ref, faults))
    return hits


@each_sample.rule("malformed-annotation", "error", when=has_shapes)
def malformed_annotation(case: Case) -> list[Hit]:
    """An annotation file does not parse, a needed key or tag is absent, a row has the wrong columns, or box rows and
    polygon rows are mixed.

    pycocotools stops with a `KeyError` or a JSON error that names no entry. Ultralytics drops the image, and goes on.
    What only some trainers need, such as COCO's `area`, is one warning for the whole file.

    Correct the entry, or export the labels again.
    """
    return measured(case, "malformed-annotation")


@each_sample.rule("invalid-polygon", "error", when=has_shapes)
def invalid_polygon(case: Case) -> list[Hit]:
    """A polygon has under three points, an odd number of coordinates, or a number that is not finite. Or a COCO
    annotation has no polygon, though most others do.

    pycocotools takes four numbers for a box, and raises `Argument 'bb' has incorrect type`. On an empty list it raises
    an `IndexError`. It reads an odd number without a word.

    Draw the object again, or delete the annotation.
    """
    return measured(case, "invalid-polygon")


@each_sample.rule("invalid-rle", "error", when=has_shapes)
def invalid_rle(case: Case) -> list[Hit]:
    """The runs of a mask do not fit its image. In COCO they must fill it exactly. In a CSV they must be pairs of whole
    numbers, and end within it.

    pycocotools raises `Invalid RLE mask representation`, or returns a mask of another size or with stray pixels. The
    usual decoders of a CSV cut a run off without a word, so a mask that was drawn on another size comes out as stripes.

    Encode the mask again. COCO's `size` is the height, and then the width.
    """
    return measured(case, "invalid-rle")


@each_sample.rule("invalid-box", "error", when=has_shapes)
def invalid_box(case: Case) -> list[Hit]:
    """A box has a size that is negative or zero, or a NaN or infinity that reaches the loss. Or the arrays of 3D boxes
    differ in length.

    torchvision stops with `All bounding boxes should have positive height and width`. Other losses take the logarithm
    of each size, and turn NaN. In 3D, NaN in vx is normal, since the loader then zeroes the velocity, and boxes that
    the loader drops are not checked. fp16 overflow gives the same assert, and no scan can see it.

    Delete the box. Or write a COCO file or a pickle without these samples with `labelcheck quarantine filter`.
    """
    return measured(case, "invalid-box")


@each_sample.rule("invalid-radar-box", "warning", when=has_shapes)
def invalid_radar_box(case: Case) -> list[Hit]:
    """An invalid 3D box that holds radar points, and no lidar point.

    mmdetection3d drops such boxes by default. With `use_valid_flag=True` it keeps them, and the loss turns NaN.

    If your config sets that flag, make this rule an error under `[severity]`, and filter the pickle.
    """
    return measured(case, "invalid-radar-box")


@each_sample.rule("duplicate-id", "error", when=has_shapes)
def duplicate_id(case: Case) -> list[Hit]:
    """Two images, two annotations or two categories of one COCO file share an id.

    pycocotools keeps only the last of them, without a word. So an image is trained with the objects of another.

    Number them again. Ids start anew in each export, so files cannot be merged by joining their lists.
    """
    return measured(case, "duplicate-id")


declare_rule(
    __name__,
    "annotation-id-zero",
    "warning",
    """An annotation of a COCO file has the id 0.

    pycocotools stores the id of the object that a detection matches, and reads 0 as no match. So a right detection of
    that object counts as wrong. On a small validation set, the scores of a perfect model drop far.

    Number the annotations from 1. `labelcheck fix` gives this one a new id.
    """,
)


@each_sample.rule("duplicate-annotation", "warning", when=has_shapes)
def duplicate_annotation(case: Case) -> list[Hit]:
    """An image has the same shape twice, with the same class.

    Ultralytics removes the second. Other trainers learn to find the object twice, and count one as missed.

    Delete one of them.
    """
    return measured(case, "duplicate-annotation")


@each_sample.rule("box-mismatch", "warning", when=has_shapes)
def box_mismatch(case: Case) -> list[Hit]:
    """A COCO box does not hold its polygon, by more than two pixels.

    Mask R-CNN and its kin cut each mask to its box, so they learn only a part of the object.

    Compute the box from the polygon: its left, its top, its width and its height.
    """
    return measured(case, "box-mismatch")


@each_sample.also("missing-image", when=has_shapes)
def unlisted_image(case: Case) -> list[Hit]:
    return measured(case, "missing-image")


@each_sample.also("class-out-of-range", when=has_shapes)
def class_of_shape(case: Case) -> Iterator[Hit]:
    yield from measured(case, "class-out-of-range")
    classes, ignored = case.settings.classes, case.settings.ignored
    for ref, shapes in case.shapes:
        bad = [v for v in shapes.classes if not (0 <= v < (classes or v + 1) or (v in ignored and not case.format))]
        if bad and case.format:
            valid = valid_ids(classes) if classes else "ids start at 0"
            uses = [use for use in shapes.uses if use.label in bad for _ in range(use.count)]
            hit = hit_for(case, ref, [Fault("", f"class {u.label}, and {valid}", u.member, u.line) for u in uses])
            yield structs.replace(hit, values=dict(Counter(str(use.label) for use in uses)))
        elif bad and classes:
            message = f"{ref.member}: box label {phrases.ranges(bad)}; {valid_ids(classes, [-1])}"
            yield Hit(message, ref.path, count=len(bad))


@each_sample.also("class-out-of-range", when=has_shapes)
def name_of_shape(case: Case) -> Iterator[Hit]:
    """Only a warning, since nothing says that training reads the class list beside the labels."""
    names = [*case.settings.names.values(), IGNORED_NAME] if case.settings.names else []
    for ref, shapes in case.shapes if names else ():
        faults = [
            Fault("", f"the class list has no '{use.label}'", use.member, use.line, "warning")
            for use in shapes.uses
            # labelme numbers the objects of a class, as in `person-2`.
            if isinstance(use.label, str) and use.label not in names and use.label.rpartition("-")[0] not in names
            for _ in range(use.count)
        ]
        if faults:
            yield hit_for(case, ref, faults)
