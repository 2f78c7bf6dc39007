"""Decisions live with the dataset, and hold by content."""

import json
import shutil
from pathlib import Path

import pytest
from make import FOUR, contents, dotted, found, pairs, photo, put, run, scan, stripes
from packed_sets import zipped
from shape_sets import annotation, coco
from versions import committed, git

import labelcheck

LIST, REVIEW = "labelcheck-quarantine.json", "labelcheck-review.json"


@pytest.fixture
def reviewed(data):
    """Sample 3 is kept with a warning, and 5 is dropped."""
    put(pairs(data) / "masks/3.png", stripes(0, (255,)))
    assert (
        run("review", data, *FOUR, "--keep", "3", "--drop", data / "masks/5.png", "--comment", 'é\n"').returncode == 0
    )
    return data


def listed(root):
    done = run("scan", root, *FOUR)
    return done.returncode, labelcheck.load_quarantine(LIST).ids


def rename(root, old, new):
    for name in ("images/{}.jpg", "masks/{}.png"):
        (root / name.format(old)).rename(root / name.format(new))


def test_a_stored_file_of_version_1_holds(data):
    """The hashes are part of the format."""
    put(data / "images/a.jpg", b"image"), put(data / "masks/a.png", b"label")
    record = {
        "sample": "old",
        "decision": "drop",
        "content": {"images": "4f8cb17eaf664c63", "labels": "5fcbb2f8b8df6a6e"},
    }
    put(pairs(data) / REVIEW, json.dumps({"version": 1, "decisions": [record]}))
    assert found(scan(data), "note") == {("dropped", "masks/a.png")}


def test_they_follow_their_samples_when_names_change_places(reviewed):
    rename(reviewed, 5, "x"), rename(reviewed, 3, 5), rename(reviewed, "x", 3)
    assert listed(reviewed) == (0, {"3"}) and scan(reviewed, strict=True).ok


def test_a_keep_ends_with_a_change_and_a_drop_does_not(reviewed):
    put(reviewed / "images/3.jpg", photo(33)), put(reviewed / "masks/5.png", stripes(0, (255,)))
    put(reviewed / "images/5.jpg", photo(5), quality=50)
    report = scan(reviewed)
    assert found(report, "warning") >= {("all-ignored", "masks/3.png")} and listed(reviewed) == (0, {"5"})
    assert "changed since" in next(each.message for each in report.findings if each.rule == "dropped")


def test_a_keep_silences_no_error_and_no_later_warning(reviewed):
    assert found(scan(reviewed, classes=4)) >= {("unmapped-ignore", "masks/3.png")}
    assert ("all-ignored", "masks/3.png") in found(scan(reviewed, severity={"all-ignored": "error"}))
    assert ("full-mask", "masks/3.png") in found(scan(reviewed, task="saliency"), "warning")


def test_the_twin_of_a_dropped_copy_is_not_dropped_when_that_is_moved(data, tmp_path):
    for name in ("images/{}.jpg", "masks/{}.png"):
        shutil.copy(pairs(data) / name.format(1), data / name.format("copy"))
    run("review", data, *FOUR, "--drop", "copy")
    assert (
        listed(data) == (0, {"copy"}) and run("quarantine", "apply", LIST, "--to", tmp_path / "aside").returncode == 0
    )
    assert not (data / "masks/copy.png").exists() and listed(data) == (0, set())


def test_forget_takes_it_out_of_the_list_and_other_records_stay(reviewed):
    document = json.loads((reviewed / REVIEW).read_text())
    document["decisions"][0]["by"] = document["team"] = "ours"
    put(reviewed / REVIEW, json.dumps(document))
    assert listed(reviewed) == (0, {"5"})
    run("review", reviewed, *FOUR, "--forget", "5")
    assert listed(reviewed) == (0, set())
    after = json.loads((reviewed / REVIEW).read_text())
    assert (after["team"], after["decisions"][0]) == ("ours", document["decisions"][0])


def test_a_scan_of_a_part_or_from_above_heeds_them(reviewed):
    for root in (reviewed / "masks", reviewed.parent):
        report = scan(root)
        assert not found(report, "warning") and [sample.id for sample, _ in report.listed] == ["5"]


def test_a_review_file_with_a_conflict_stops_every_command(reviewed):
    before = put(reviewed / REVIEW, "<<<<<<< HEAD\n" + (reviewed / REVIEW).read_text()).read_bytes()
    for done in (run("scan", reviewed), run("review", reviewed, "--drop", "1")):
        assert done.returncode == 2 and f"{REVIEW}, line 1" in done.stderr
    assert (reviewed / REVIEW).read_bytes() == before


def test_an_entry_of_a_coco_file_is_kept_until_its_own_shapes_change(data):
    outside = {"bbox": [10, 5, 55, 20]}
    run("review", coco(data, annotation(**outside)), "--keep", "2")

    def also_another(document):
        annotation(**outside)(document)
        document["annotations"][0]["segmentation"] = [[10, 5, 40, 5, 10, 24]]

    assert not labelcheck.scan(coco(data, also_another)).findings
    assert labelcheck.scan(coco(data, annotation(**outside, segmentation=[[10, 5, 40, 5, 10, 24]]))).findings


def test_decisions_about_an_archive_lie_beside_it(data, tmp_path):
    archive = put(tmp_path / "in/v1.zip", zipped(contents(pairs(data))))
    run("review", archive, *FOUR, "--drop", "5")
    assert (archive.parent / REVIEW).is_file() and listed(archive) == (0, {"5"})


def test_fix_and_the_keep_lists_leave_a_dropped_sample_out(reviewed, tmp_path):
    assert run("fix", reviewed, *FOUR, "--output", tmp_path / "out").returncode == 0
    run("scan", reviewed, *FOUR, "--keep-lists", "lists")
    assert not (tmp_path / "out/masks/5.png").exists() and "5" not in Path("lists/all.txt").read_text().split()


def test_the_hook_heeds_a_keep(reviewed):
    put(reviewed / "labelcheck.toml", "classes = 4\nignore = [255]\nstrict = true\n")
    git(reviewed, "init", "--template="), git(reviewed, "add", "-A")
    assert run("hook", cwd=reviewed).returncode == 0
    put(committed(reviewed) / "images/3.jpg", photo(33)), git(reviewed, "add", "-A")
    assert run("hook", cwd=reviewed).returncode == 1


def test_an_import_yields_to_newer_decisions_and_refuses_another_datasets(reviewed, tmp_path):
    older = shutil.copy(reviewed / REVIEW, tmp_path / "older.json")
    run("review", reviewed, *FOUR, "--keep", "5")
    assert "newer decision: 5" in run("review", reviewed, *FOUR, "--import", older).stdout and listed(reviewed) == (
        0,
        set(),
    )
    other = pairs(tmp_path / "other", lambda index: dotted(stripes(index), 1), first=40)
    assert run("review", other, "--import", older).returncode == 2 and not (other / REVIEW).exists()
