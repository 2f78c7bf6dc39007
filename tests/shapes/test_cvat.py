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
