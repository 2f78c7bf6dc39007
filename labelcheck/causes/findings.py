"""The causes that show in the findings of any dataset. No flag cures them."""

from collections import defaultdict

from labelcheck.causes.registry import declare_cause, of_findings
from labelcheck.judge.verdicts import Judge
from labelcheck.model.findings import Told
from labelcheck.phrases import plural

declare_cause(
    "layout-changed",
    """The files are no longer where the config's `pair` rule looks for them.

    Move them back. If the new layout is meant, change the loader, and then the config.
    """,
)


@of_findings.cause("lfs-not-pulled")
def lfs_not_pulled(judge: Judge) -> Told | None:
    """The files are Git LFS pointers.

    Run `git lfs pull`.
    """
    pointers = judge.signs["lfs-pointer"]
    return Told(plural(pointers, "file is a Git LFS pointer", "files are Git LFS pointers")) if pointers else None


@of_findings.cause("few-labels")
def few_labels(judge: Judge) -> Told | None:
    """Most images have no label.

    Look for a copy that was cut short. If your loader lists the labels, pass --disable missing-label.
    """
    dataset = judge.survey.dataset
    is_most = 2 * judge.fired["missing-label"] > len(dataset.samples) > 0
    return Told("most images have no label") if is_most and dataset.whole and not dataset.causes else None


@of_findings.cause("other-resolution")
def other_resolution(judge: Judge) -> Told | None:
    """Many masks have another size than their images.

    Make your loader resize both to one size, and the label with the nearest neighbour.
    """
    scaled, labels = judge.signs["other-resolution"], judge.survey.labels
    if judge.signs["other-proportions"] >= max(3, 0.9 * labels - scaled):
        advice = "If one side was cropped or padded, export it again. Only if it was stretched, and your loader "
        advice += "resizes both to one size, pass --disable size-mismatch."
        return Told("the labels have another size and other proportions than their images", advice)
    if scaled < max(3, labels / 10):
        return None
    rules = defaultdict(set)
    for finding in judge.findings:
        if finding.severity == "error" and finding.sample:
            rules[finding.sample].add(finding.rule)
    cured = sum(own == {"size-mismatch"} for own in rules.values())
    is_all = scaled == judge.fired["size-mismatch"]
    message = f"{plural(scaled, 'label has', 'labels have')} another size than the image, in the same proportions"
    return Told(message, flags=("--resizes",), explains=cured) if is_all else Told(message)


def _is_most_mismatches(judge: Judge, sign: str) -> bool:
    """Square pictures would show nothing."""
    return judge.signs[sign] >= max(2, judge.fired["size-mismatch"] / 2)


@of_findings.cause("labels-turned")
def labels_turned(judge: Judge) -> Told | None:
    """The labels have their images' sides in another order: they are turned by a quarter, or their axes are swapped.

    Look at one with `labelcheck show LABEL --image IMAGE`, and mend the step that wrote them. A resize would hide the
    fault, and train on labels that do not fit.
    """
    is_seen = _is_most_mismatches(judge, "labels-turned")
    return Told("the labels are turned by a quarter, or have their axes swapped") if is_seen else None


@of_findings.cause("exif-rotation")
def exif_rotation(judge: Judge) -> Told | None:
    """An EXIF tag swaps the width and the height of photos. `--image-reader` may cure it.

    Turn the pixels of those photos as the labelling tool showed them, and drop the tag.
    """
    is_seen = _is_most_mismatches(judge, "exif-rotation")
    return Told("an EXIF tag turns the photos, which swaps the width and the height") if is_seen else None


@of_findings.cause("too-few-bits")
def too_few_bits(judge: Judge) -> Told | None:
    """The files have too few bits for the classes, so only the lowest bits of each id were saved.

    Export the labels again. Pillow does this to mode P without a palette, so call putpalette, or save mode L.
    """
    survey = judge.survey
    depths = {facts.depth for pattern in survey.patterns for facts, _ in pattern.labels}
    is_raw = not (survey.settings.colors or survey.settings.map)
    if judge.fired["absent-class"] and is_raw and (survey.settings.classes or 0) > 1 << max(depths):
        return Told(f"the labels are {max(depths)}-bit files, which hold only {1 << max(depths)} different ids")
    return None
