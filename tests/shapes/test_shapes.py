"""What is reported about polygons and boxes, where, and with which cause."""

import json
import os
import time

import numpy as np
import pytest
from make import HEIGHT, LFS_POINTER, WIDTH, photo, put, run, turned
from shape_sets import BOX, TRIANGLE, annotation, coco, every, labelme, labelme_text, voc, voc_text, yolo

import labelcheck
from labelcheck.report.summary import verdict_text

FILE = "annotations/train.json"


def scan(path, **flags):
    return labelcheck.scan(path, jobs=1, **flags)


def found(report):
    return [(finding.rule, finding.severity, finding.member) for finding in report.findings]


def causes(report):
    return [diagnosis.cause for diagnosis in report.diagnoses]


@pytest.mark.parametrize(
    ("make", "text", "expected"),
    [
        (voc, voc_text(box=(1, 1, WIDTH, HEIGHT)), []),
        (voc, voc_text(box=(10, 5, 10, 25)), [("invalid-box", "error", "object 1")]),
        (voc, voc_text(box=(10, 5, "", 25)), [("malformed-annotation", "error", "object 1")]),
        (
            voc,
            voc_text(box=(10, 5, 70, 25), size=None),
            [("outside-image", "warning", "object 1"), ("odd-label", "warning", None)],
        ),
        (voc, voc_text(size=(0, 0)), [("size-mismatch", "error", "size")]),
        (voc, voc_text()[:-9], [("malformed-annotation", "error", None)]),
        (voc, '<!DOCTYPE a [<!ENTITY e "cat">]>' + voc_text(label="&e;"), [("malformed-annotation", "error", None)]),
        (voc, LFS_POINTER, [("not-fetched", "error", None)]),
        (labelme, labelme_text("2.jpg", kind="rectangle", points=[[40, 25], [10, 5]]), []),
        (labelme, labelme_text("2.jpg", kind="circle", points=[[3, 3], [20, 20]]), []),
        (labelme, labelme_text("2.jpg", kind="line", points=[[3, 3], [20, 3]]), []),
        (
            labelme,
            labelme_text("2.jpg", kind="rectangle", points=[[9, 5], [9, 8]]),
            [("invalid-box", "error", "shape 1")],
        ),
        (
            labelme,
            labelme_text("2.jpg", points=[[1, 1], [5, 5], [9, np.nan]]),
            [("invalid-polygon", "error", "shape 1")],
        ),
        (labelme, labelme_text("2.jpg", points=[1, 2, 3]), [("malformed-annotation", "error", "shape 1")]),
        (labelme, '{"shapes": ' + "[" * 100_000, [("malformed-annotation", "error", None)]),
        (yolo, "0 0.2 0.2 1.1 0.2 0.5 0.7", [("outside-image", "warning", "line 1")]),
        (yolo, "\n0 12 20 50 20 50 30", [("outside-image", "error", "line 2")]),
        (yolo, f"-1 {TRIANGLE}", [("class-out-of-range", "error", "line 1")]),
        (yolo, f"0 {BOX}", [("malformed-annotation", "error", "line 1")]),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_one_label(data, make, text, expected):
    assert found(scan(make(data, text))) == expected


def test_a_few_polygons_among_boxes_are_one_warning(data):
    assert found(scan(yolo(data / "a", f"0 {TRIANGLE}", BOX))) == [("malformed-annotation", "warning", None)]
    root = coco(data / "b", lambda document: [each.update(segmentation=[]) for each in document["annotations"][1:]])
    assert found(scan(root)) == [("invalid-polygon", "warning", None)]


def test_the_users_severity_comes_first(data):
    put(yolo(data, "0 12 20 50 20 50 30") / "labelcheck.toml", '[severity]\noutside-image = "note"')
    assert found(scan(data)) == [("outside-image", "note", "line 1")]


def test_labels_without_any_shape(data):
    assert found(scan(coco(data, lambda document: document.update(annotations=[])))) == [
        ("constant-labels", "error", None)
    ]


def test_a_name_that_the_class_list_lacks(data):
    put(voc(data, voc_text(label="Cat")) / "classes.txt", "cat\ndog\n")
    assert found(scan(data)) == [("class-out-of-range", "warning", "object 1")]


def test_truncated_json_names_the_byte(data):
    put(data / FILE, (coco(data) / FILE).read_bytes()[:900])
    report = scan(data)
    assert found(report) == [("malformed-annotation", "error", None)] and "900" in report.findings[0].message


def test_an_annotation_of_an_unlisted_image(data):
    report = scan(coco(data, annotation(image_id="2")))
    assert found(report) == [("missing-image", "error", "annotation 102")]


def test_the_outputs_name_the_entry_and_its_line(data):
    lines = (coco(data, annotation(bbox=[10, 5, 0, 20])) / FILE).read_text().splitlines()
    line = lines.index('   "id": 102,')  # The entry opens on the line before its first key.
    assert f"train.json,line={line}," in run("scan", data, "--format", "github").stdout
    assert "annotation 102" in run("scan", data).stdout


def test_a_baseline_knows_one_entry_and_not_its_file(data):
    run("scan", coco(data, annotation(category_id=2)), "--quarantine", "known.json")
    assert scan(data, baseline="known.json").ok
    coco(data, lambda document: [each.update(category_id=2) for each in document["annotations"][2:4]])
    assert [finding.sample for finding in scan(data, baseline="known.json").findings if not finding.baselined] == ["3"]


def test_the_cache_serves_a_coco_file_until_it_changes(data):
    def measured():
        time.sleep(0.05 if os.stat(data).st_ctime_ns % 10**9 else 2.1)  # Files of a moment ago are not cached.
        done = run("scan", data, "--verbose")
        return done.returncode, int(done.stderr.split()[2])

    coco(data)
    assert [measured(), measured()] == [(0, 6), (0, 0)]
    put(data / FILE, (data / FILE).read_text().replace('"category_id": 1', '"category_id": 2'))
    assert measured() == (1, 1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (every("annotations", bbox=[10, 5, 40, 25]), "corner-boxes"),
        (every("annotations", bbox=[30, 20, 50, 35], segmentation=[]), "corner-boxes"),
        (every("annotations", bbox=[25, 15, 30, 20]), "centre-boxes"),
        (every("annotations", id=1), "repeated-ids"),
        (every("images", width=HEIGHT, height=WIDTH), "swapped"),
        (every("images", width=2 * WIDTH, height=2 * HEIGHT), "resized"),
        (annotation(bbox=[10, 5, 40, 25]), None),
    ],
)
def test_causes_in_coco(data, change, cause):
    assert causes(scan(coco(data, change))) == [cause] * bool(cause)


def test_causes_in_yolo(data):
    assert causes(scan(yolo(data / "a", row="30 20 10 10"))) == ["pixel-coordinates"]
    for index, path in enumerate(sorted(yolo(data / "b").glob("labels/*/*"))):
        put(path, f"{1 + index % 2} {BOX}")
    assert causes(scan(data / "b")) == ["ids-from-one"]
    assert causes(scan(yolo(data / "c", f"2 {TRIANGLE}"))) == []


def test_the_cure_for_a_turned_photo_works(data):
    put(coco(data) / "images/2.jpg", photo(2, WIDTH, HEIGHT), exif=turned())
    (diagnosis,) = scan(data).diagnoses
    assert (diagnosis.cause, diagnosis.flags, diagnosis.remaining) == ("exif-rotation", ["--image-reader", "opencv"], 0)
    assert found(scan(data, image_reader="opencv")) == []


@pytest.mark.parametrize(
    ("make", "label", "member", "box", "parts"),
    [
        (coco, 1, "annotation 102", (10, 5, 40, 25), [[10, 5, 40, 5, 40, 25, 10, 25]]),
        (yolo, 0, "line 1", None, [[12, 8, 48, 8, 30, 28]]),
        (voc, "cat", "object 1", (10, 5, 40, 25), []),
        (labelme, "cat", "shape 1", None, [[10, 5, 40, 5, 40, 25]]),
    ],
)
def test_each_format_yields_one_samples_shapes_in_pixels(data, make, label, member, box, parts):
    report = scan(make(data))
    (ref,) = next(sample.labels for sample in report.dataset.samples if sample.id == "2")
    with open(data / ref.path, "rb") as file:
        (shape,) = report.dataset.format.shapes_of(file, ref.spans, (HEIGHT, WIDTH))
    assert (shape.label, shape.member, shape.box, list(shape.parts)) == (label, member, box, parts)


def test_the_list_stays_version_one_and_never_names_the_shared_file(data):
    run("scan", coco(data, annotation(category_id=2)), "--quarantine", "list.json")
    with open("list.json") as file:
        listed = json.load(file)
    assert (listed["version"], listed["info_file"], listed["annotation_files"]) == (1, None, [FILE])
    assert [(sample["id"], sample["files"]) for sample in listed["samples"]] == [("2", ["images/2.jpg"])]


def test_the_verdict_is_no_all_clear_where_all_boxes_are_misread(data):
    wrong, right = scan(coco(data / "a", every("annotations", bbox=[10, 5, 40, 25]))), scan(coco(data / "b"))
    assert wrong.ok and "cause" in verdict_text(wrong) and "cause" not in verdict_text(right)


def test_only_coco_boxes_are_taken_for_corners(data):
    assert causes(scan(yolo(data / "a", f"9 {BOX}", row="0.5 0.5 0.9 1.008"))) == []
    for index in range(4):
        put(data / f"b/{index}.jpg", photo(index))
        put(data / f"b/{index}.xml", voc_text(box=(15, 5, WIDTH + 9, 30)))
    report = scan(data / "b")
    assert len(report.findings) == 4 and causes(report) == []


def test_an_image_that_ultralytics_does_not_list(data):
    (yolo(data) / "images/train/1.jpg").rename(data / "images/train/1.jfif")
    (finding,) = scan(data).findings
    assert (finding.rule, finding.path) == ("wrong-extension", "images/train/1.jfif")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"bbox": [10, 5, "30.0", "20"]}, ["quoted-numbers"]),
        ({"area": "600"}, ["quoted-numbers"]),
        ({"bbox": [10, 5, "wide", 20]}, []),
        ({"segmentation": [[40, 5, 10, 25]]}, ["two-point-polygons"]),
        ({"segmentation": [[12, 9, 15, 25]]}, []),
    ],
)
def test_causes_in_the_entries_of_an_export(data, fields, expected):
    report = scan(coco(data, every("annotations", **fields)))
    assert len(report.quarantined) == 5 and causes(report) == expected


@pytest.mark.parametrize("description", ["train: images/train\nval: images/val\nnc: 2", ""])
@pytest.mark.parametrize("end", ["\\n", f"\\r\\n1 {BOX}"])
def test_escaped_line_breaks_are_one_cause(data, description, end):
    report = scan(yolo(data, row=BOX + end, description=description))
    assert len(report.quarantined) == 6 and causes(report) == ["escaped-line-breaks"]


POSES = "train: images/train\nval: images/val\nnc: 2\nkpt_shape: "
POSE = f"{BOX} 0.4 0.4 2 0 0 0"


@pytest.mark.parametrize(
    ("row", "rule", "words"),
    [
        (f"{BOX} 0.4 0.4 2", "malformed-annotation", "8 columns, and `kpt_shape: [2, 3]` needs 11"),
        (BOX, "malformed-annotation", "5 columns"),
        (f"{BOX} 0.4 0.4 2 0 nan 0", "malformed-annotation", "NaN"),
        (f"{BOX} 0.4 0.4 2 412 0.3 2", "outside-image", "keypoint 2 has x = 412"),
        (f"{BOX} 0.4 0.4 -1 0 0 0", "outside-image", "keypoint 1 has visibility = -1"),
        ("30 20 9 9 0.4 0.4 2 0 0 0", "outside-image", "30 in the box"),
    ],
)
def test_keypoints_are_held_to_kpt_shape(data, row, rule, words):
    report = scan(yolo(data, f"0 {POSE}\n1 {row}", POSE, POSES + "[2, 3]"))
    assert found(report) == [(rule, "error", "line 2")] and words in report.findings[0].message


def test_kpt_shape_decides_which_numbers_are_coordinates(data):
    yolo(data, f"0 {POSE}\n0 {BOX} 0.5 0.5 2 0 0 0", POSE, POSES + "[2, 3]")
    assert not (report := scan(data)).findings and not report.unchecked
    put(data / "data.yaml", POSES + "[3, 2]")
    assert found(scan(data)) == [("outside-image", "error", "line 1")] * 6
    put(data / "data.yaml", POSES + "[6, 1]")
    assert found(scan(data)) == [("malformed-annotation", "error", "kpt_shape")]


def test_each_description_speaks_for_its_own_keypoints(data):
    yolo(data / "a", row=POSE, description=POSES + "[2, 3]")
    yolo(data / "b", f"0 {POSE}", f"{BOX} 0.4 0.4", POSES + "[1, 2]")
    assert [each.path for each in scan(data).findings if each.rule == "malformed-annotation"] == [
        "b/labels/train/2.txt"
    ]


@pytest.mark.parametrize(
    ("absent", "empty", "is_doubted"), [((1,), (), False), ((1, 2, 3), (), True), ((1,), (6, 7, 8), True)]
)
def test_absent_yolo_labels_are_doubted_where_they_are_most_or_not_the_custom(data, absent, empty, is_doubted):
    yolo(data)
    for index in absent:
        (data / f"labels/train/{index}.txt").unlink()
    for index in empty:
        put(data / f"images/train/{index}.jpg", photo(index)), put(data / f"labels/train/{index}.txt", "")
    report = scan(data)
    assert found(report) == [("missing-label", "warning", None)] * is_doubted and report.ok
    assert all(len({each.path, *each.related}) == len(absent) for each in report.findings)
