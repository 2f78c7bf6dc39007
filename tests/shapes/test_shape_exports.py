"""Exports of polygons and boxes are found with no flags, and nothing beside them is passed in silence."""

import json
import shutil

import numpy as np
import pytest
from make import photo, put, run, stripes
from shape_sets import BOX, coco, every, labelme, labelme_text, voc, voc_text, yolo

import labelcheck
from labelcheck.errors import LabelcheckError


def scan(path, **flags):
    return labelcheck.scan(path, jobs=1, **flags)


def outcome(report):
    """The pairs, the findings, and what was not checked."""
    findings = {(finding.rule, finding.path) for finding in report.findings}
    return report.to_dict()["summary"]["pairs"], findings, [item.what for item in report.unchecked]


def followed(root, flags):
    return scan(root, **{flags[0].lstrip("-"): list(flags[1::2])})


@pytest.mark.parametrize(
    ("images", "file", "stored"),
    [
        ("train", "train/_annotations.coco.json", "{}.jpg"),
        ("train2017", "annotations/instances_train2017.json", "{}.jpg"),
        ("images/default", "annotations/instances_default.json", "{}.jpg"),
        ("images", "result.json", "images\\{}.jpg"),
        ("images", "result.json", "/home/someone/media/upload/3/{}.jpg"),
        ("JPEGImages", "annotations.json", "JPEGImages/{}.jpg"),
    ],
)
def test_coco_as_tools_write_it(data, images, file, stored):
    coco(data, images=images, file=file, stored=stored)
    of_windows = {("trainer-refuses", file)} if "\\" in stored else set()
    assert outcome(scan(data)) == outcome(scan(data / file)) == (5, of_windows, [])


def test_splits_that_repeat_names_and_ids_stay_apart(data):
    coco(data, images="train", file="annotations/train.json", count=8)
    coco(data, images="val", file="annotations/val.json", first=20)
    (data / "val/1.jpg").unlink()
    report = scan(data)
    assert outcome(report) == (12, {("missing-image", "annotations/val.json")}, [])
    assert report.split_sizes() == {"train": 8, "val": 5}
    assert len({sample.id for sample in report.dataset.samples}) == 13


def test_an_image_in_two_splits_leaks_but_folds_do_not(data):
    coco(coco(data, file="a/train_1.json"), file="a/val_2.json")
    assert outcome(scan(data)) == (5, set(), [])
    (data / "a/val_2.json").rename(data / "a/val_1.json")
    assert {finding.rule for finding in scan(data).findings} == {"split-leak"}


def test_images_elsewhere_are_one_error_with_a_cure(data):
    report = scan(coco(data) / "annotations")
    assert outcome(report)[1] == {("missing-image", "train.json")} and not report.quarantined
    assert [diagnosis.cause for diagnosis in report.diagnoses] == ["images-elsewhere"]
    assert outcome(followed(data / "annotations", report.diagnoses[0].flags)) == (5, set(), [])


def test_other_pictures_are_accounted_for(data):
    for path in ("images/unlisted.jpg", "Visualization/0.jpg", "extra/a.jpg"):
        put(coco(data) / path, photo(9))
    report = scan(data)
    assert {item.pattern: item.is_guess for item in report.dataset.passed_over} == {
        "images/unlisted.jpg": False,
        "Visualization/0.jpg": False,
        "extra/a.jpg": True,
    }
    assert outcome(report) == (5, {("unlisted-image", "images/unlisted.jpg")}, ["unpaired"])


def test_masks_stay_the_labels_and_the_advice_checks_the_shapes(data):
    coco(data, every("annotations", category_id=7))
    for index in range(5):
        put(data / f"masks/{index}.png", stripes(index))
    report = scan(data, classes=4, ignore=255)
    assert outcome(report) == (5, set(), ["unread-data"])
    assert outcome(followed(data, report.unchecked[0].flags))[1] == {("class-out-of-range", "annotations/train.json")}


@pytest.mark.parametrize("other", ["xml", "labels_old"])
def test_a_second_export_is_unchecked_with_its_command(data, other):
    yolo(data)
    for index in range(4):
        name, text = (
            (f"{index}.xml", voc_text(box=(9, 9, 9, 20))) if other == "xml" else (f"{index}.txt", "0 .5 .5 0 .2")
        )
        put(data / other / "train" / name, text)
    report = scan(data)
    assert outcome(report) == (6, set(), ["unread-data"])
    assert [finding.rule for finding in followed(data, report.unchecked[0].flags).findings] == ["invalid-box"] * 4


def test_panoptic_masks_are_unchecked_and_no_error(data):
    coco(data, every("annotations", segments_info=[]), file="annotations/panoptic_val.json")
    for index in range(5):
        put(data / f"annotations/panoptic_val/{index}.png", stripes(index)[..., None] * np.uint8([1, 7, 31]))
    assert outcome(scan(data)) == (5, set(), ["shapes", "unpaired"])


def test_annotated_photos_are_no_masks(data):
    labelme(data / "data_annotated")
    report = scan(coco(data, count=4, images="coco/JPEGImages", file="coco/annotations.json"))
    assert report.dataset.shape_kind and not report.findings and report.unchecked


def test_captions_are_unchecked_and_no_error(data):
    document = json.loads((coco(data) / "annotations/train.json").read_text())
    document["annotations"] = [{"image_id": 0, "caption": "a cat"}]
    put(data / "annotations/other.json", json.dumps(document))
    assert outcome(scan(data)) == (5, set(), ["unread-data"])


def test_keypoints_without_kpt_shape_are_named_as_unchecked(data):
    for name, description in (("b", "train: images/train\nval: images/val\nnc: 2"), ("c", "")):
        root = yolo(data / name, row=f"{BOX} 0.4 0.4 2 0 0 0", description=description)
        assert outcome(scan(root, classes=2)) == (6, set(), ["shapes"])


@pytest.mark.parametrize(
    "description",
    [
        "path: C:\\Users\\me\\set\ntrain: images/train\nval: images/val\nnames:\n  0: cat\n  1: dog",
        "train: ../images/train\nval: ../images/val\ntest: ../images/test\nnc: 2\nnames: ['cat', 'dog']",
        "train: [/content/set/images/train]\nval: /content/set/images/val/\nnc: 2",
    ],
)
def test_yolo_descriptions(data, description):
    yolo(data, f"2 {BOX}", BOX, description)
    for path in (data, data / "data.yaml"):
        report = scan(path)
        of_another_machine = set() if "../" in description else {("trainer-refuses", "data.yaml")}
        assert outcome(report) == (6, {("class-out-of-range", "labels/train/2.txt"), *of_another_machine}, [])
        assert report.split_sizes() == {"train": 4, "val": 2}


@pytest.mark.parametrize(
    ("description", "rule", "line"),
    [
        ("train: images/train\nval: images/val\nnc: 3\nnames: [a, b]", "malformed-annotation", 3),
        ("train: images/train\nval: images/val\nnames: {1: a, 2: b}", "malformed-annotation", 3),
        ("train: images/train\nval: images/gone\nnames: [a, b]", "missing-image", 2),
    ],
)
def test_a_description_that_ultralytics_refuses(data, description, rule, line):
    (finding,) = scan(yolo(data, description=description)).findings
    assert (finding.rule, finding.path, finding.line, finding.severity) == (rule, "data.yaml", line, "error")


def test_a_description_beside_its_dataset(data):
    yolo(data / "sets/pets", description="")
    put(data / "code/pets.yaml", "path: ../sets/pets\ntrain: images/train\nval: images/val\nnc: 2")
    assert outcome(scan(data / "code/pets.yaml")) == (6, set(), [])


def test_labels_where_yolo_does_not_look(data):
    (yolo(data) / "labels").rename(data / "annotations")
    assert outcome(scan(data))[1] == {("missing-label", "data.yaml")}


def test_backgrounds_are_checked_and_an_orphan_is_reported(data):
    (yolo(data, "") / "labels/train/1.txt").unlink()
    put(data / "images/train/1.jpg", b"")
    (data / "images/train/3.jpg").unlink()
    assert outcome(scan(data))[1] == {("corrupt-file", "images/train/1.jpg"), ("missing-image", "labels/train/3.txt")}


def test_darknet_with_its_names_and_lists(data):
    for index in range(4):
        put(data / f"obj_train_data/{index}.jpg", photo(index))
        put(data / f"obj_train_data/{index}.txt", f"{index % 3} {BOX}")
    put(data / "obj.names", "cat\ndog\n")
    put(data / "train.txt", "".join(f"data/obj_train_data/{index}.jpg\n" for index in range(5)))
    _, findings, unchecked = outcome(scan(data))
    assert {rule for rule, _ in findings} == {"class-out-of-range", "missing-image"} and not unchecked


def test_yolo_without_a_class_list_says_so(data):
    assert outcome(scan(yolo(data, description=""))) == (6, set(), ["class-range"])
    assert outcome(scan(data / "labels", classes=2)) == (0, set(), [])
    put(data / "labels/train/2.txt", "cat 1 2")
    assert outcome(scan(data / "labels", classes=2))[1] == {("malformed-annotation", "train/2.txt")}


def test_voc_with_its_image_sets(data):
    put(voc(data) / "ImageSets/Main/train.txt", "0\n1\n2\n")
    put(data / "ImageSets/Main/val.txt", "3\n")
    (data / "Annotations/1.xml").unlink()
    report = scan(data)
    assert outcome(report) == (3, {("missing-label", "JPEGImages/1.jpg")}, [])
    assert report.split_sizes() == {"train": 3, "val": 1}


def test_labelme_may_name_or_hold_its_photo(data):
    (labelme(data) / "1.jpg").rename(data / "other.jpg")
    put(data / "1.json", labelme_text("..\\photos\\other.jpg"))
    put(data / "9.json", labelme_text("9.jpg", imageData="/9j/4AAQ"))
    assert outcome(scan(data)) == (4, {("trainer-refuses", "1.json"), ("trainer-refuses", "9.json")}, [])


def test_excluding_a_part_raises_no_alarm(data):
    assert outcome(scan(yolo(data), exclude="labels/val")) == (4, set(), [])
    shutil.rmtree(data)
    assert outcome(scan(coco(data), exclude="2.jpg")) == (4, set(), [])


def test_a_named_file_that_holds_no_shapes(data):
    with pytest.raises(LabelcheckError, match="--split-file"):
        scan(put(data / "train.json", '["a.jpg"]'))


def test_annotations_in_another_format_are_named(data):
    for index in range(3):
        put(data / f"images/{index}.jpg", photo(index))
    put(data / "masks.csv", "filename,xmin,ymin,xmax,ymax\n0.jpg,1,3,10,5\n")
    for flags in ({}, {"labels": "masks.csv"}):
        with pytest.raises(LabelcheckError, match=r"not read: masks\.csv"):
            scan(data, **flags)


def test_images_under_another_extension(data):
    assert [diagnosis.cause for diagnosis in scan(coco(data, stored="{}.png")).diagnoses] == ["images-renamed"]


@pytest.mark.parametrize("kind", ["jpg", "png"])
def test_annotated_photos_are_no_masks_in_any_format(data, kind):
    for index in range(4):
        put(data / f"semantic/drawn/{index}.{kind}", photo(index))
        put(data / f"semantic/drawn/{index}.json", labelme_text(f"{index}.{kind}"))
        put(data / f"export/images/{index}.jpg", photo(index))
    report = scan(data)
    assert report.dataset.shape_kind and not report.findings


def test_masks_with_annotation_files_beside_them_stay_masks(data):
    for index in range(4):
        put(data / f"images/{index}.jpg", photo(index))
        put(data / f"masks/{index}.png", stripes(index))
        put(data / f"masks/{index}.json", labelme_text(f"{index}.jpg"))
    assert {path for sample in scan(data).dataset.samples for path in sample.label_files} == {
        f"masks/{index}.png" for index in range(4)
    }


def test_a_description_outweighs_a_few_masks(data):
    for index in range(2):
        put(data / f"demo/images/{index}.jpg", photo(20 + index)), put(data / f"demo/masks/{index}.png", stripes(index))
    report = scan(yolo(data))
    assert report.dataset.shape_kind == "YOLO shapes" and len(report.dataset.samples) == 6 and report.unchecked


def test_photos_beside_real_masks_are_no_masks(data):
    labelme(data / "semantic_segmentation/data_annotated")
    coco(data / "instances", count=4, images="JPEGImages", file="annotations.json")
    for index in range(4):
        put(data / f"semantic_segmentation/voc/JPEGImages/{index}.jpg", photo(index))
        put(data / f"semantic_segmentation/voc/SegmentationClass/{index}.png", stripes(index))
    report = scan(data)
    labels = {path.rpartition("/")[0] for sample in report.dataset.samples for path in sample.label_files}
    assert labels == {"semantic_segmentation/voc/SegmentationClass"}
    assert not report.quarantined and report.unchecked


def test_keep_lists_name_images_that_count_from_zero_in_each_split(data, tmp_path):
    for split, count in (("train", 3), ("valid", 2)):
        coco(data, count=count, images=split, file=f"{split}/_annotations.coco.json", first=3 * count)
    run("scan", data, "--keep-lists", tmp_path / "lists")
    assert (tmp_path / "lists/train.txt").read_text().split() == ["0", "1", "2"]
    assert (tmp_path / "lists/val.txt").read_text().split() == ["0", "1"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_class_list_as_windows_saves_it(data, encoding):
    put(yolo(data, f"2 {BOX}", BOX, description=None) / "classes.txt", "café\r\ndog\r\n".encode(encoding))
    report = scan(data, task="segmentation")
    assert report.dataset.class_names == {0: "café", 1: "dog"}
    assert [(each.rule, each.path) for each in report.findings] == [("class-out-of-range", "labels/train/2.txt")]


def test_keep_lists_hold_yolo_backgrounds(data, tmp_path):
    (yolo(data, "7 0.5 0.5 0.1 0.1 0.2") / "labels/train/1.txt").unlink()
    put(data / "images/train/9.jpg", b"")
    run("scan", data, "--keep-lists", tmp_path / "lists")
    assert (tmp_path / "lists/train.txt").read_text().split() == ["0", "1", "3"]


@pytest.mark.parametrize(
    "damage", [lambda text: text[:-40], lambda text: json.dumps(json.loads(text) | {"annotations": 3})]
)
def test_keep_lists_do_not_vouch_for_an_annotation_file_that_was_not_read(data, tmp_path, damage):
    for first, split in enumerate(("train", "valid", "test")):
        coco(data, count=2, images=split, file=f"{split}/_annotations.coco.json", first=2 * first)

    def listed():
        run("scan", data, "--keep-lists", tmp_path / "lists")
        return {file.stem: len(file.read_text().split()) for file in (tmp_path / "lists").glob("[!.]*.txt")}

    assert listed() == {"train": 2, "val": 2, "test": 2}
    for file in (data / "valid/_annotations.coco.json", data / "test/_annotations.coco.json"):
        file.write_text(damage(file.read_text()))
    assert listed() == {"train": 2, "val": 0, "test": 0}


@pytest.mark.parametrize("row", [BOX, f"{BOX}\\n", "0,5 0,5 0,2 0,4"])
def test_each_text_in_a_folder_of_yolo_labels_is_checked_or_named(data, tmp_path, row):
    yolo(data, row=BOX)
    for index in range(10, 30):
        put(data / f"images/train/{index}.jpg", photo(index))
        put(data / f"labels/train/{index}.txt", f"0 {row}")
    lone = {"4": f"0 {BOX}", "bag": f"0 {BOX}", "empty": "", "headed": f"# class x y w h\n0 {BOX}"}
    for name, text in {**lone, "notes": "Labelled in 2020."}.items():
        put(data / f"labels/train/{name}.txt", text)
    report = scan(data)
    missing = {finding.path for finding in report.findings if finding.rule == "missing-image"}
    assert missing == {f"labels/train/{name}.txt" for name in lone} and not report.unchecked
    assert [each.files for each in report.dataset.passed_over] == [1]
    run("fix", data, "--output", tmp_path / "copy")
    assert not scan(tmp_path / "copy").findings


@pytest.mark.parametrize("make", [coco, voc, labelme, lambda root: yolo(root, description=None)])
def test_init_asks_for_classes_only_where_they_apply(data, make):
    make(data)
    assert ("classes" in run("init", data).stdout.replace(str(data), "")) == (make not in (coco, voc, labelme))


def test_photos_that_are_named_like_masks_leave_the_shapes_in_place(data):
    coco(data)
    for index in range(5):
        put(data / f"images/segment_{index}.jpg", photo(9 + index))
    report = scan(data)
    assert report.dataset.shape_kind and {each.rule for each in report.findings} == {"unlisted-image"}


def test_images_one_folder_down_are_a_cause_and_not_to_be_excluded(data):
    (coco(data) / "images/more").mkdir()
    (data / "images/1.jpg").rename(data / "images/more/1.jpg")
    report = scan(data)
    assert [finding.rule for finding in report.findings] == ["missing-image"]
    assert [diagnosis.cause for diagnosis in report.diagnoses] == ["images-misplaced"]
    assert [item.files for item in report.unchecked if "--exclude" not in item.message] == [1]


def test_the_pictures_of_a_broken_file_are_not_to_be_excluded(data):
    file = coco(data) / "annotations/train.json"
    file.write_bytes(file.read_bytes()[:-40])
    (note,) = scan(data).unchecked
    assert note.files == 5 and "--exclude" not in note.message and "train.json" in note.message


@pytest.mark.parametrize("folder", ["runs/segment/train{}", "my_project/try{}"])
def test_the_plots_of_a_training_run_are_no_masks(data, folder):
    yolo(data)
    for index in range(4):
        put(data / folder.format(index) / "train_batch0.jpg", photo(20 + index))
        put(data / folder.format(index) / "labels.jpg", stripes(index))
    report = scan(data)
    assert report.dataset.shape_kind and outcome(report) == (6, set(), [])
    assert [(item.files, item.is_guess) for item in report.dataset.passed_over] == [(8, False)]


def test_a_list_that_the_description_does_not_name_is_not_the_split(data):
    lines = [f"images/train/{index}.jpg\n" for index in range(5)]
    put(yolo(data) / "old/train.txt", "".join([*lines[:4], "images/val/4.jpg\n"]))
    report = scan(data)
    assert outcome(report) == (6, set(), []) and report.split_sizes() == {"train": 4, "val": 2}
    put(data / "old/train.txt", "".join([*lines[:4], "images/train/9.jpg\n"]))
    report = scan(data)
    assert outcome(report) == (6, set(), ["split-file"])
    assert [finding.rule for finding in scan(data, split_file=report.unchecked[0].flags[1]).findings] == [
        "missing-image"
    ]


@pytest.mark.parametrize(("lines", "expected"), [(4, set()), (3, {"missing-image"}), (5, {"missing-image"})])
def test_a_label_without_an_image_is_harmless_only_where_full_lists_omit_it(data, lines, expected):
    for index in range(4):
        put(data / f"obj/{index}.jpg", photo(index))
    for index in range(5):
        put(data / f"obj/{index}.txt", f"0 {BOX}")
    put(data / "train.txt", "".join(f"obj/{index}.jpg\n" for index in range(lines)))
    report = scan(data, classes=1)
    assert {finding.rule for finding in report.findings} == expected
    assert [item.pattern for item in report.dataset.passed_over] == ([] if expected else ["obj/4.txt"])


def test_a_train_folder_without_annotations_is_not_to_be_excluded(data):
    coco(data, images="val", file="annotations/val.json")
    put(data / "train/a.jpg", photo(9))
    assert outcome(scan(data))[1:] == ({("missing-label", "train/a.jpg")}, [])


def test_init_stores_no_task_for_shapes(data):
    run("init", yolo(data, row=BOX))
    assert "task" not in (data / "labelcheck.toml").read_text()
    assert outcome(scan(data)) == (6, set(), [])


def test_a_broken_file_of_named_shapes_asks_for_no_classes(data):
    assert not labelcheck.scan(labelme(data, labelme_text("2.jpg")[:-20]), classes=2, jobs=1).unchecked


def test_a_description_that_names_the_folders_of_the_labels(data):
    report = scan(yolo(data, description="train: labels/train\nval: labels/val\nnc: 2"))
    assert outcome(report)[1] == {("missing-image", "data.yaml")}


def test_a_val_split_without_any_shape(data):
    for path in yolo(data).glob("labels/val/*"):
        put(path, "")
    assert [(each.rule, each.severity) for each in scan(data).findings] == [("constant-labels", "warning")]


def test_two_photos_with_one_yolo_label(data):
    put(yolo(data) / "images/train/1.png", photo(77))
    assert outcome(scan(data))[1] == {("trainer-refuses", "images/train/1.png")}


@pytest.mark.parametrize(("name", "rule"), [("C:\\set\\2.jpg", "trainer-refuses"), ("1.jpg", "duplicate-annotation")])
def test_the_file_name_of_a_coco_image(data, name, rule):
    report = scan(coco(data, lambda document: document["images"][2].update(file_name=name)))
    assert [each.rule for each in report.findings if each.severity != "note"] == [rule]


def test_a_coco_file_of_crowds_alone(data):
    assert [each.rule for each in scan(coco(data, every("annotations", iscrowd=1))).findings] == ["trainer-refuses"]


def test_a_class_in_another_spelling(data):
    assert outcome(scan(voc(data, voc_text(label="CAT"))))[1] == {("odd-label", "Annotations/2.xml")}
