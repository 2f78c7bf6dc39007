"""The list that training reads forgets a sample only once that has been checked again."""

import json
import os
from pathlib import Path

import pytest
from make import FOUR, dotted, pairs, photo, put, run, scan, stripes
from shape_sets import annotation, coco

import labelcheck
from labelcheck.repair import moving
from labelcheck.repair.quarantining import apply_list

LIST = Path("labelcheck-quarantine.json")
BAD = {"images/3.jpg", "masks/3.png"}
APPLY = ("quarantine", "apply", LIST, "--to", "aside")


def listed():
    return labelcheck.load_quarantine(LIST).files


@pytest.fixture
def flawed(data):
    put(pairs(data) / "masks/3.png", dotted(stripes(3), 37))
    scan(data).write_quarantine(LIST)
    return data


@pytest.mark.parametrize(
    "weaker",
    [{"task": None}, {"task": "segmentation"}, {"exclude": "3.jpg"}, {"disable": "class-out-of-range"}],
    ids=str,
)
def test_a_weaker_scan_clears_nothing_and_the_full_one_does(flawed, weaker):
    for _ in range(2):
        scan(flawed, **weaker).write_quarantine(LIST)
        assert listed() == BAD
    put(flawed / "masks/3.png", stripes(3))
    scan(flawed).write_quarantine(LIST)
    assert not listed()


def test_a_declared_reading_makes_a_rule_moot(flawed):
    scan(flawed, task="instance").write_quarantine(LIST)
    assert not listed()


def test_a_bare_scan_clears_what_it_can_tell(data):
    put(pairs(data) / "masks/3.png", b"cut")
    scan(data).write_quarantine(LIST)
    put(data / "masks/3.png", stripes(3))
    scan(data, task=None).write_quarantine(LIST)
    assert not listed()


def test_one_fault_does_not_replace_another_that_was_not_checked(flawed):
    put(flawed / "images/3.jpg", b"cut")
    scan(flawed, task=None).write_quarantine(LIST)
    put(flawed / "images/3.jpg", photo(3))
    scan(flawed, task=None).write_quarantine(LIST)
    (entry,) = json.loads(LIST.read_text())["samples"]
    assert [reason["rule"] for reason in entry["reasons"]] == ["class-out-of-range"]


def test_an_annotation_goes_once_it_is_mended(data):
    labelcheck.scan(coco(data, annotation(category_id=9)), jobs=1).write_quarantine(LIST)
    assert len(listed()) == 1
    labelcheck.scan(coco(data), jobs=1).write_quarantine(LIST)
    assert not listed()


@pytest.mark.parametrize("reasons", [[], [{"rule": "blurred"}], [{"rule": "empty-mask", "path": "masks/5.png"}]])
def test_a_persons_entry_stays_as_it_is(flawed, reasons):
    document, own = json.loads(LIST.read_text()), {"files": ["masks/5.png"], "reasons": reasons, "by": "Q"}
    LIST.write_text(json.dumps(document | {"samples": [own]}))
    scan(flawed).write_quarantine(LIST)
    assert json.loads(LIST.read_text())["samples"][-1] == own and listed() == BAD | {"masks/5.png"}


def test_keep_lists_leave_out_what_the_list_keeps(flawed):
    assert "keeps 1 earlier entry" in run("scan", flawed, "--keep-lists", "lists").stdout
    assert Path("lists/all.txt").read_text().split() == list("012456789")


def test_a_restored_sample_is_still_listed(flawed):
    run(*APPLY), run("scan", flawed, *FOUR), run("quarantine", "restore", "aside")
    assert listed() == BAD and (flawed / "masks/3.png").exists()


def test_the_list_follows_a_dataset_that_has_moved(flawed):
    moved = flawed.rename(flawed.with_name("new"))
    run("scan", moved)
    assert moved / "masks/3.png" in labelcheck.load_quarantine(LIST)


def test_scans_of_a_part_and_of_the_whole_share_a_list(data):
    for split in ("train", "val"):
        put(pairs(data / split) / "masks/3.png", dotted(stripes(3), 37))
    scan(data / "train").write_quarantine(LIST)
    scan(data, task=None).write_quarantine(LIST)
    scan(data / "val").write_quarantine(LIST)
    assert listed() == {f"{split}/{path}" for split in ("train", "val") for path in BAD}
    put(data / "train/masks/3.png", stripes(3))
    scan(data / "train").write_quarantine(LIST)
    assert listed() == {f"val/{path}" for path in BAD}


def test_another_datasets_list_is_replaced_where_it_is_named(flawed):
    scan(pairs(flawed.with_name("other"))).write_quarantine(LIST)
    assert not listed()


def test_a_list_that_cannot_be_written_is_status_2(data):
    LIST.symlink_to("nowhere/list.json")
    assert run("scan", pairs(data), *FOUR).returncode == 2


@pytest.mark.parametrize("spell", [str, os.path.basename, lambda path: path.stem], ids=["paths", "names", "stems"])
def test_filter_takes_paths_names_and_stems(flawed, spell):
    names = [spell(path) for path in sorted(flawed.glob("images/*"))]
    assert labelcheck.load_quarantine(LIST).filter(names) == names[:3] + names[4:]


def test_filter_raises_where_it_would_guess(flawed):
    with pytest.raises(ValueError, match="names no file"):
        labelcheck.load_quarantine(LIST).filter(["case_3", "case_4"])
    pairs(flawed / "val")
    with pytest.raises(ValueError, match="whole path"):
        labelcheck.load_quarantine(LIST).filter(["3.jpg"])


@pytest.mark.parametrize("gone", ["masks/2.png", "images/2.jpg"])
def test_filter_raises_on_listings_that_have_shifted(data, gone):
    (pairs(data) / gone).unlink()
    scan(data).write_quarantine(LIST)
    quarantine = labelcheck.load_quarantine(LIST)
    images, masks = sorted(data.glob("images/*")), sorted(data.glob("masks/*"))
    with pytest.raises(ValueError, match="belongs to"):
        quarantine.filter(zip(images, masks, strict=False))
    assert [path.stem for path in quarantine.filter(images)] == [path.stem for path in quarantine.filter(masks)]


def test_apply_leaves_a_sample_that_was_mended(flawed):
    (flawed / "masks/5.png").unlink(), put(flawed / "masks/6.png", b"cut")
    scan(flawed).write_quarantine(LIST)
    put(flawed / "masks/3.png", stripes(3)), put(flawed / "masks/5.png", stripes(5))
    done = run(*APPLY)
    assert done.returncode == 1 and "images/3.jpg" in done.stdout and "images/5.jpg" in done.stdout
    assert sorted(path.name for path in Path("aside").glob("*/*")) == ["6.jpg", "6.png"]


def test_apply_leaves_no_half_sample(flawed, monkeypatch):
    def move(source, target, move=moving.move):
        if source.parent == flawed / "masks":
            raise PermissionError(13, "Permission denied")
        move(source, target)

    monkeypatch.setattr(moving, "move", move)
    with pytest.raises(labelcheck.LabelcheckError, match="Permission denied"):
        apply_list(str(LIST), Path("aside"))
    assert all((flawed / path).exists() for path in BAD)


@pytest.mark.parametrize(("value", "rows", "is_known"), [(37, 0, True), (37, 9, False), (38, 1, False)])
def test_a_baseline_excuses_the_fault_as_it_was(flawed, value, rows, is_known):
    label = dotted(stripes(3), 37)
    label[:rows] = value
    put(flawed / "masks/3.png", label)
    assert scan(flawed, baseline=LIST).ok == is_known


def test_a_baseline_without_values_still_opens(flawed):
    document = json.loads(LIST.read_text())
    del document["samples"][0]["reasons"][0]["values"], document["samples"][0]["stamps"]
    LIST.write_text(json.dumps(document))
    assert scan(flawed, baseline=LIST).ok
