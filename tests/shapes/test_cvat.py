"""CVAT's XML for images, through every command."""

from pathlib import Path

import numpy as np
import pytest
from make import photo, put, run
from shape_sets import cvat_text

import labelcheck
from labelcheck.shapes.cvat import Cvat
from labelcheck.shapes.raster import fill

BOX = '<box label="cat" xtl="10" ytl="15" xbr="{}" ybr="25" rotation="{}"/>'
MASK = '<mask label="cat" left="4" top="2" width="3" height="2" rle="{}"/>'


def cvat(root, shape=None):
    for index in range(3):
        put(root / f"images/{index}.jpg", photo(index))
    put(root / "annotations.xml", cvat_text([f"{index}.jpg" for index in range(3)], shape))
    return root


@pytest.mark.parametrize(
    ("shape", "rule"),
    [
        (BOX.format(30, 0), None),
        ('<tag label="cat"/><ellipse label="cat" cx="20" cy="20" rx="9" ry="4"/>', None),
        ('<polyline label="cat" points="1,1;9,9"/><points label="cat" points="3,3"/>', None),
        (MASK.format("1, 3, 2"), None),
        (MASK.format("1, 3"), "invalid-rle"),
        (BOX.format(10, 0), "invalid-box"),
        (BOX.format("wide", 0), "malformed-annotation"),
        (BOX.format(58, 90), "outside-image"),
        ('<polygon label="cat" points="1,1;9,9"/>', "invalid-polygon"),
        ('<polygon label="cat" points="1,1,5;5;7,20"/>', "invalid-polygon"),
        ('<ellipse label="cat" cx="20" cy="20" rx="0" ry="4"/>', "invalid-box"),
        ('<tag label="dog"/>', "class-out-of-range"),
    ],
)
def test_each_shape(data, shape, rule):
    report = labelcheck.scan(cvat(data, shape), jobs=1)
    assert [(each.rule, each.sample, each.line) for each in report.findings] == [(rule, "1", 7)] * bool(rule)


def test_a_mask_runs_across_its_own_box(data):
    with open(cvat(data, MASK.format("1, 3, 2")) / "annotations.xml", "rb") as file:
        spans = Cvat().measure(file).annotations.entries[1].spans
        canvas = np.zeros((40, 60), np.uint8)
        fill(canvas, Cvat().shapes_of(file, spans, canvas.shape), canvas.shape, lambda _: 1)
    assert np.argwhere(canvas).tolist() == [[2, 5], [2, 6], [3, 4]]


def test_what_is_not_read_is_unchecked(data):
    assert [each.what for each in labelcheck.scan(cvat(data, '<cuboid label="cat"/>'), jobs=1).unchecked] == ["shapes"]


def test_fix_clips_and_keeps_every_other_byte(data):
    assert run("fix", cvat(data, BOX.format(63, 0)), "--output", "out").returncode == 0
    expected = BOX.format("60.00", 0).replace('"10"', '"10.00"').replace('"15"', '"15.00"').replace('"25"', '"25.00"')
    assert Path("out/annotations.xml").read_text() == cvat_text(["0.jpg", "1.jpg", "2.jpg"], expected)


def test_filter_drops_a_listed_image(data):
    assert run("scan", cvat(data, BOX.format(10, 0)), "--html", "page.html").returncode == 1
    run("quarantine", "filter", "labelcheck-quarantine.json", data / "annotations.xml", "--output", "kept.xml")
    assert [name in Path("kept.xml").read_text() for name in ("0.jpg", "1.jpg", "2.jpg")] == [True, False, True]


def project(root, subsets=("Train", "Validation"), blank=""):
    """Each subset has a folder, and counts its frames from 0."""
    images = ""
    for place, subset in enumerate(subsets):
        for index in range(3):
            put(root / f"images/{subset}/{index}.jpg", photo(3 * place + index))
            shape = "" if subset == blank else BOX.format(30 + index, 0)
            images += f'<image id="{index}" name="{index}.jpg" subset="{subset}" width="60" height="40">{shape}</image>'
    put(root / "annotations.xml", f"<annotations><version>1.1</version>{images}</annotations>")
    return root


def errors(root):
    return [(each.rule, each.path) for each in labelcheck.scan(root, jobs=1).findings if each.severity == "error"]


@pytest.mark.parametrize("subsets", [("Train", "Validation"), ("day", "night")])
def test_each_subset_has_its_own_images(data, subsets):
    report = labelcheck.scan(project(data, subsets), jobs=1)
    assert report.to_dict()["summary"]["pairs"] == 6 and not report.findings
    assert run("show", data / "annotations.xml", "--image", data / f"images/{subsets[1]}/1.jpg").returncode == 0
    for gone in range(3):
        (data / f"images/{subsets[1]}/{gone}.jpg").unlink()
        assert errors(data) == [("missing-image", "annotations.xml")] * (gone + 1)


def test_no_export_takes_the_images_of_another(data):
    cvat(data / "task_a")
    put(data / "task_b/annotations.xml", (data / "task_a/annotations.xml").read_text())
    assert errors(data) == [("missing-image", "task_b/annotations.xml")]


def test_a_train_subset_without_a_shape(data):
    assert errors(project(data, blank="Train")) == [("constant-labels", None)]
