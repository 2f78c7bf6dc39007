"""Detection targets are judged by the rules of annotation files."""

import numpy as np
import pytest
from live_sets import causes, check

IMAGE = np.zeros((3, 40, 60), np.float32)
GOOD = {"boxes": np.array([[42.0, 5, 55, 25]]), "labels": np.array([1])}


def mask(left=42):
    planes = np.zeros((1, 40, 60), np.uint8)
    planes[0, 5:25, left:55] = 1
    return planes


def found(report):
    return [(finding.rule, finding.sample) for finding in report.findings if finding.severity != "note"]


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        ({"masks": mask()}, None),
        ({"boxes": np.zeros((0, 4)), "labels": np.zeros(0, int)}, None),
        ({"boxes": np.array([[0.8, 0.4, 0.2, 0.5]])}, None),
        ({"boxes": np.zeros((1, 4)), "labels": np.array([-1])}, None),
        ({"boxes": np.array([[42.0, 5, 42, 25]])}, "invalid-box"),
        ({"boxes": np.array([[42.0, 5, np.nan, 25]])}, "invalid-box"),
        ({"boxes": np.array([[42.0, 5, 13, 20]])}, "invalid-box"),
        ({"boxes": np.array([[42.0, 5, 75, 25]])}, "outside-image"),
        ({"labels": np.array([2])}, "class-out-of-range"),
        ({"labels": np.array([1, 1])}, "malformed-annotation"),
        ({"boxes": np.array([]), "labels": np.array([])}, "malformed-annotation"),
        ({"masks": mask() * 255}, "malformed-annotation"),
        ({"masks": mask()[:, ::2]}, "malformed-annotation"),
        ({"masks": mask(left=20)}, "box-mismatch"),
    ],
)
def test_one_target(change, rule):
    report = check([(IMAGE, GOOD | change if index == 2 else GOOD) for index in range(5)], classes=2, ignore=-1)
    assert found(report) == [(rule, "2")] * bool(rule)
    assert not report.unchecked and not report.quarantined


@pytest.mark.parametrize(
    "item",
    [
        {"image": IMAGE.transpose(1, 2, 0), "bboxes": [(42.0, 5, 13, 20)], "class_labels": [3]},
        {"pixel_values": IMAGE, "labels": {"class_labels": np.array([3]), "boxes": np.array([[0.5, 0.5, 0.2, 0.2]])}},
        {"pixel_values": IMAGE, "mask_labels": mask(), "class_labels": np.array([3])},
        {"img": IMAGE, "cls": np.array([[3.0]]), "bboxes": np.array([[0.5, 0.5, 0.2, 0.2]])},
    ],
    ids=["albumentations", "detr", "mask2former", "ultralytics"],
)
def test_the_forms_of_other_libraries(item):
    assert found(check([item], classes=4)) == []
    assert found(check([item], classes=3)) == [("class-out-of-range", "0")]


def test_swapped_axes_are_one_finding_with_their_cause_and_a_picture():
    report = check([(IMAGE, GOOD | {"boxes": GOOD["boxes"][:, [1, 0, 3, 2]]})] * 5, classes=2)
    assert (found(report), causes(report)) == ([("outside-image", "0")], ["swapped-axes"])
    assert "Marked: object 0" in report._repr_html_()


def test_boxes_beside_one_mask_are_not_the_target():
    report = check([{"image": IMAGE, "gt": mask()[0].astype(np.int64) * 7, "bbox": np.array([42.0, 5, 55, 25])}])
    assert found(report) == [("class-out-of-range", "0")] and "item['bbox']" in report.unchecked[0].message
