"""`labelcheck show` draws files of polygons and boxes, and damaged masks."""

import numpy as np
import pytest
from make import contents, photo, put, run
from PIL import Image
from shape_sets import BOX, annotation, coco, labelme, voc, yolo

from labelcheck.drawing.layers import ALARM


def has_alarm(path):
    return bool((np.asarray(Image.open(path)) == ALARM[:3]).all(axis=2).any())


@pytest.mark.parametrize(
    ("make", "file", "image", "legend"),
    [
        (yolo, "labels/train/1.txt", "images/train/1.jpg", "  1 dog"),
        (voc, "Annotations/1.xml", "JPEGImages/1.jpg", "  cat"),
        (labelme, "1.json", "1.jpg", "  cat"),
        (coco, "annotations/train.json", "images/1.jpg", "  1 cat"),
    ],
)
def test_each_format_is_drawn(data, tmp_path, make, file, image, legend):
    result = run("show", make(data) / file, "--image", data / image, "--output", tmp_path / "view.png")
    assert result.returncode == 0 and result.stdout.splitlines()[1:3] == ["Classes:", legend]
    assert not has_alarm(tmp_path / "view.png")


def test_a_bad_shape_is_named_and_marked(data, tmp_path):
    file = yolo(data, f"0 {BOX}\n5 0.2 0.2 0.1 0.1") / "labels/train/2.txt"
    result = run("show", file, "--classes", "2", "--output", tmp_path / "view.png")
    assert "class-out-of-range  line 2" in result.stdout and has_alarm(tmp_path / "view.png")


@pytest.mark.parametrize(
    ("name", "text"), [("set.yaml", "train: images/train\nnames: [cat, dog]"), ("classes.txt", "cat\ndog")]
)
def test_the_classes_are_those_of_the_dataset(data, name, text):
    file = yolo(data, f"0 {BOX}\n2 0.2 0.2 0.1 0.1", description="") / "labels/train/2.txt"
    assert "class-out-of-range" not in run("show", file).stdout
    put(data / name, text)
    shown = run("show", file).stdout
    assert "class-out-of-range  line 2" in shown and "  0 cat" in shown
    assert "class-out-of-range" not in run("show", file, "--classes", "3").stdout


def test_keypoints_are_those_of_the_dataset(data):
    yolo(data, row=f"{BOX} 0.4 0.4", description="train: images/train\nnc: 2\nkpt_shape: [2, 2]")
    assert "needs 9" in run("show", data / "labels/train/2.txt").stdout


def test_the_photo_chooses_the_coco_entry(data):
    file = coco(data, annotation(bbox=[10, 5, 0, 20])) / "annotations/train.json"
    assert "Marked: annotation 102" in run("show", file, "--image", data / "images/2.jpg").stdout
    assert "Marked" not in run("show", file, "--image", data / "images/1.jpg").stdout
    assert "--image" in run("show", file).stderr
    assert "no image called a.jpg" in run("show", file, "--image", put(data / "a.jpg", photo(0))).stderr


def test_the_picture_replaces_no_original(data):
    put(voc(data) / "other.png", photo(0))
    before = contents(data)
    assert run("show", data / "Annotations/1.xml", "--output", data / "other.png").returncode == 2
    assert contents(data) == before


def test_a_file_that_does_not_parse(data):
    result = run("show", put(data / "0.xml", "<annotation>"))
    assert result.returncode == 1 and "malformed-annotation" in result.stdout


def test_a_damaged_mask_is_drawn_as_far_as_it_decodes(data, tmp_path):
    file = put(data / "0.png", np.random.default_rng(0).integers(0, 4, (200, 200), np.uint8))
    file.write_bytes(file.read_bytes()[:5000])
    result = run("show", file, "--output", tmp_path / "view.png")
    assert result.returncode == 1 and "Decoding stops in row" in result.stdout
    assert (tmp_path / "view.png").exists()
