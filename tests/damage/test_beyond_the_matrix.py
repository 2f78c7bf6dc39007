"""Damage that the matrix does not make, and sound files that look like damage."""

import os
import subprocess

import pytest
from make import FOUR, encoded, found, pairs, photo, put, run, scan, stripes
from shape_sets import coco, labelme, labelme_text, voc, yolo

import labelcheck


def git(root, *words):
    subprocess.run(["git", "-C", root, "-c", "user.name=a", "-c", "user.email=a@b", *words], check=True)


@pytest.mark.parametrize(("make", "labels"), [(voc, "*.xml"), (coco, "*.json"), (labelme, "*.json")])
def test_the_hook_refuses_a_commit_that_deletes_every_annotation(data, make, labels):
    run("init", make(data))
    git(data, "init", "-q"), git(data, "add", "."), git(data, "commit", "-qm", "Add"), git(data, "rm", "-q", labels)
    assert run("hook", cwd=data).returncode


def test_two_masks_that_are_left_are_no_family_of_one_image(data):
    pairs(data / "train", count=30, images="image/{}.png", labels="label/{}.png")
    for index in range(2, 30):
        (data / f"train/label/{index}.png").unlink()
    assert found(scan(data)) == {("missing-label", f"train/image/{index}.png") for index in range(2, 30)}


def test_filter_raises_on_names_that_have_shifted(data):
    (pairs(data, images="images/{}.png") / "masks/2.png").unlink()
    scan(data).write_quarantine("list.json")
    names = zip(sorted(os.listdir(data / "images")), sorted(os.listdir(data / "masks")), strict=False)
    with pytest.raises(ValueError, match="belongs to"):
        labelcheck.load_quarantine("list.json").filter(names)


def test_a_label_of_shapes_in_another_letter_case(data):
    yolo(data)
    (data / "images/train/1.jpg").rename(data / "images/train/a.jpg")
    (data / "labels/train/1.txt").rename(data / "labels/train/A.txt")
    assert {rule for rule, _ in found(labelcheck.scan(data, jobs=1))} >= {"missing-image"}


def test_a_list_that_is_cut_or_emptied(data):
    text = "".join(f"images/{i}.jpg masks/{i}.png\n" for i in range(4))
    put(pairs(data, count=6) / "train.txt", text), put(data / "test.txt", "images/5.jpg masks/5.png\n")
    run("init", data, *FOUR)
    put(data / "train.txt", text[:-8]), put(data / "test.txt", "")
    assert found(scan(data)) >= {("corrupt-file", "train.txt"), ("config-mismatch", "test.txt")}


def test_a_class_table_among_the_lists_is_no_list(data):
    put(pairs(data, first=10) / "ImageSets/Segmentation/train.txt", "10\n11\n")
    put(data / "ImageSets/Segmentation/class.txt", "Class R G B\n1 0 0 0 soil\n2 128 0 0 grain\n")
    assert not found(scan(data))


def test_labelmes_ignored_class_is_known(data):
    put(
        labelme(data, labelme_text().replace('"cat"', '"__ignore__"')) / "labels.txt", "__ignore__\n_background_\ncat\n"
    )
    assert "class-out-of-range" not in {each.rule for each in labelcheck.scan(data, jobs=1).findings}


def test_a_coco_file_that_is_cut_before_its_keys(data):
    put(coco(data, file="_annotations.coco.json") / "_annotations.coco.json", '{"info": {"year')
    assert ("malformed-annotation", "_annotations.coco.json") in found(labelcheck.scan(data, jobs=1))


def test_a_full_disk_hides_no_damage(data):
    """OpenCV's decoder only warns of this damage, and the warning must not pass through a file."""
    resource = pytest.importorskip("resource")
    whole = encoded(photo(3, 400, 600), "JPEG")
    put(pairs(data, count=4) / "images/3.jpg", whole[:2000] + whole[4000:])
    put(data / "masks/3.png", stripes(3).repeat(10, 0).repeat(10, 1))
    done = run(
        "scan", data, *FOUR, "--no-quarantine", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    )
    assert done.returncode == 1 and "corrupt-file" in done.stdout
