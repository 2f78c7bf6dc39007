"""Identical images conflict if their shapes differ, and not if those are only written in another way."""

import json

import pytest
from make import HEIGHT, WIDTH, photo, put
from shape_sets import BOX, TRIANGLE, annotation, coco, coco_document, labelme, labelme_text, voc, voc_text, yolo

import labelcheck

OTHER_BOX = "0.2 0.2 0.1 0.1"


def conflicts(root):
    return [finding for finding in labelcheck.scan(root, jobs=1).findings if finding.rule == "conflicting-labels"]


@pytest.mark.parametrize(
    ("first", "second", "differs"),
    [
        (f"0 {BOX}", f"1 {BOX}", True),
        (f"0 {BOX}", f"0 {OTHER_BOX}", True),
        (f"0 {BOX}", f"0 {BOX}\n0 {OTHER_BOX}", True),
        (f"0 {BOX}", "", True),
        (f"0 {BOX}\n1 {OTHER_BOX}", f"1 {BOX}\n0 {OTHER_BOX}", True),
        (f"0 {TRIANGLE}", "0 0.2 0.7 0.8 0.7 0.5 0.2", True),
        (f"0 {BOX}\n1 {OTHER_BOX}", f"1 {OTHER_BOX}\r\n0 0.50 0.504 0.2 0.4\r\n", False),
        (f"0 {TRIANGLE}", "0 0.5 0.7 0.8 0.2 0.2 0.2 0.5 0.7", False),
        (f"0 {BOX}", "0 0,5 0,5 0,2 0,4", False),
    ],
)
def test_yolo(data, first, second, differs):
    put(yolo(data, second, BOX) / "labels/train/1.txt", first)
    put(data / "images/train/2.jpg", photo(1))
    expected = [("labels/train/2.txt", ("labels/train/1.txt",))] * differs
    assert [(finding.path, finding.related) for finding in conflicts(data)] == expected


@pytest.mark.parametrize(
    ("fields", "differs"),
    [
        ({"category_id": 3}, True),
        ({"segmentation": [[10, 5, 40, 5, 40, 25]]}, True),
        ({"segmentation": {"size": [HEIGHT, WIDTH], "counts": [9, HEIGHT * WIDTH - 9]}}, True),
        ({"segmentation": [[40, 25, 10.4, 25, 10, 5, 40, 5]], "area": 599}, False),
    ],
)
def test_coco(data, fields, differs):
    put(coco(data, annotation(**fields)) / "images/2.jpg", photo(1))
    found = conflicts(data)
    assert [(finding.sample, finding.member) for finding in found] == [("2", "image 2")] * differs
    assert all("1.jpg" in finding.message and "2.jpg" in finding.message for finding in found)


def test_a_split_without_annotations_contradicts_nothing(data):
    put(coco(data) / "images/9.jpg", photo(1))
    put(data / "annotations/test.json", json.dumps(coco_document(["9.jpg"]) | {"annotations": []}))
    assert [finding.rule for finding in labelcheck.scan(data, jobs=1).findings] == ["split-leak"]


@pytest.mark.parametrize("differs", [False, True])
def test_voc_and_labelme(data, differs):
    put(voc(data / "a", voc_text("2.jpg", label="dog" if differs else "cat")) / "JPEGImages/2.jpg", photo(1))
    points = ((40, 25), (10, 25 if differs else 5), (40, 5))
    put(labelme(data / "b", labelme_text("2.jpg", points=points)) / "2.jpg", photo(1))
    assert len(conflicts(data / "a")) == len(conflicts(data / "b")) == differs
