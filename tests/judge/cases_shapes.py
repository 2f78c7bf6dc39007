"""A fault and a near miss for the rules about polygons and boxes."""

from make import photo, put
from rule_case import Case
from shape_sets import TRIANGLE, annotation, coco, yolo

import labelcheck

FILE, LABEL = "annotations/train.json", "labels/train/2.txt"


def in_coco(root, fields):
    return labelcheck.scan(coco(root, annotation(**fields)), jobs=1)


def in_yolo(root, text):
    return labelcheck.scan(yolo(root, text), jobs=1)


def polygon(*numbers):
    return {"segmentation": [numbers]}


def runs(*counts):
    return {"segmentation": {"size": [40, 60], "counts": counts}}


def with_image(root, path):
    put(coco(root) / path, photo(9))
    return labelcheck.scan(root, jobs=1)


CASES = {
    "trainer-refuses": Case(in_coco, {"area": 0}, {"area": 1}, FILE, "warning"),
    "unused-flag": Case(
        lambda root, flags: labelcheck.scan(coco(root), jobs=1, **flags), {"classes": 2}, {}, None, "note"
    ),
    "annotation-id-zero": Case(in_coco, {"id": 0}, {"id": 99}, FILE, "warning"),
    "unlisted-image": Case(with_image, "images/9.jpg", "test/9.jpg", "images/9.jpg", "note"),
    "malformed-annotation": Case(in_yolo, f"cat {TRIANGLE}", f"\ufeff1.0 {TRIANGLE}\r\n\r\n", LABEL),
    "invalid-polygon": Case(in_coco, polygon(10, 5, 40, 25), polygon(10, 5, 40, 25, 10, 25), FILE),
    "invalid-rle": Case(in_coco, runs(2000, 399), runs(2000, 400), FILE),
    "duplicate-id": Case(
        lambda root, number: labelcheck.scan(
            coco(root, lambda document: document["annotations"].append(document["annotations"][0] | {"id": number})),
            jobs=1,
        ),
        100,
        99,
        FILE,
    ),
    "duplicate-annotation": Case(
        in_yolo, f"0 {TRIANGLE}\n0 {TRIANGLE}", f"0 {TRIANGLE}\n1 {TRIANGLE}", LABEL, "warning"
    ),
    "box-mismatch": Case(in_coco, {"bbox": [10, 5, 27, 20]}, {"bbox": [10, 5, 29, 20]}, FILE, "warning"),
    "outside-image": Case(in_coco, {"bbox": [10, 5, 52, 20]}, {"bbox": [10, 5, 50.9, 20]}, FILE, "warning"),
}
