"""`labelcheck diff`, and its rules in the hook."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from make import FOUR, HEIGHT, WIDTH, binary, contents, dotted, encoded, found, pairs, photo, put, run, stripes
from packed_sets import zipped
from shape_sets import BOX, annotation, coco, yolo
from versions import committed, compared, git, relabelled, two

SWAP = {1: 2, 2: 1}


def changes(report):
    return {key: value for key, value in report.to_dict()["changes"].items() if value and key != "since"}


def rules(report):
    return {(each.rule, each.sample) for each in report.findings if each.severity == "warning"}


def test_transitions_count_the_pixels_as_the_loss_sees_them(data):
    old, new = two(data, {3: {1: 0}})
    put(new / "masks/4.png", stripes(4), compress_level=0)
    lost = int((stripes(3) == 1).sum())
    (label,) = changes(compared(old, new))["labels"]
    assert (label["sample"], label["share"]) == ("3", lost / (HEIGHT * WIDTH))
    assert [(x["from"], x["to"], x["pixels"]) for x in label["transitions"]] == [(1, 0, lost)]


def test_a_redrawn_label_is_not_taken_for_a_renumbered_one(data):
    old, new = two(data, {})
    put(new / "masks/3.png", np.roll(stripes(3), 7, axis=1))
    report = compared(old, new)
    assert [label["sample"] for label in changes(report)["labels"]] == ["3"] and not rules(report)


def test_only_labels_with_other_bytes_are_decoded(data, monkeypatch):
    from labelcheck.changes.comparing import Comparison

    asked, job_for = [], Comparison.job_for
    monkeypatch.setattr(Comparison, "job_for", lambda self, *refs: asked.append(refs[1].path) or job_for(self, *refs))
    compared(*two(data, {3: SWAP}))
    assert asked == ["masks/3.png"]


def test_a_changed_config_changes_the_same_bytes(data):
    old, new = two(data)
    put(old / "labelcheck.toml", "classes = 4\nignore = [255]\n")
    put(new / "labelcheck.toml", 'classes = 4\nignore = [255]\nmap = "1=2,2=1"\n')
    assert len(rules(compared(old, new, no_cache=False))) == 10


def test_names_that_all_shift_are_renames_and_a_namesake_is_none(data):
    old, new = pairs(data / "v1", images="images/train/{}.jpg", labels="masks/train/{}.png"), data / "v2"
    for name, content in contents(old).items():
        put((new / name).with_stem(str(int(Path(name).stem) + 1)), content)
    assert changes(compared(old, new)) == {
        "renamed": sorted(({"from": str(n), "to": str(n + 1)} for n in range(10)), key=lambda each: each["to"])
    }
    newer = shutil.copytree(old, data / "v3")
    put(newer / "images/val/1.jpg", photo(40)), put(newer / "masks/val/1.png", stripes(40))
    for name in ("images/{}/2.jpg", "masks/{}/2.png"):
        (newer / name.format("train")).rename(newer / name.format("val"))
    assert changes(compared(old, newer)) == {
        "added": ["images/val/1"],
        "moved": [{"sample": "2", "from": "train", "to": "val"}],
    }


def test_a_swap_shows_in_labels_with_one_of_the_two_and_is_said_once(data):
    def label(index):
        return stripes(index, (0, 1, 3) if index == 2 else (0, 1, 2, 3))

    old, new = two(data, label=label)
    for root in (old, new):
        put(root / "class_names.txt", "sky\nroad\nsidewalk\ncar\n")
        for index in range(3):
            put(root / f"images/acme_{index}.jpg", photo(50 + index))
            put(root / f"masks/acme_{index}.png", relabelled(label(index), SWAP if root == new else {}))
    report = compared(old, new)
    assert rules(report) == {("classes-swapped", f"acme_{index}") for index in range(3)}
    assert report.changes.shared == ["road (1) and sidewalk (2) changed places in 3 masks, which all begin with acme_"]


def test_ids_that_all_move_by_one(data):
    report = compared(*two(data, {3: {0: 1, 1: 2, 2: 3, 3: 4}}), classes=5, ignore=255)
    assert rules(report) == {("classes-swapped", "3")}


def test_a_repair_and_a_new_photo_are_no_accidents(data):
    old, new = two(data, {4: dict.fromkeys([1, 2, 3, 255], 0)})
    put(old / "masks/2.png", dotted(stripes(2), 9)), put(old / "masks/3.png", b""), put(new / "images/4.jpg", photo(44))
    report = compared(old, new, classes=4, ignore=255, strict=True)
    assert report.ok and [each.sample for each in report.changes.labels] == ["2", "3", "4"]


def test_an_inverted_binary_mask(data):
    assert rules(compared(*two(data, {3: {0: 255, 255: 0}}, binary), task="binary")) == {("classes-swapped", "3")}


def test_an_archive_against_a_folder(data):
    old, new = two(data, {3: SWAP})
    assert rules(compared(put(data / "v1.zip", zipped(contents(old))), new)) == {("classes-swapped", "3")}


def test_shapes_are_followed_by_their_place(data):
    first, second = "0.2 0.2 0.2 0.2", "0.7 0.7 0.2 0.2"
    old = yolo(data / "v1", f"0 {first}\n1 {second}\n", row=BOX)
    cases = {f"0 {second}\n1 {first}\n": "classes-swapped", f"0 {first}\n": "class-erased", "": "label-blanked"}
    for text, rule in cases.items():
        assert rules(compared(old, yolo(data / "v2", text, row=BOX), no_cache=True)) == {(rule, "2")}
    assert not changes(compared(old, yolo(data / "v2", f"1 {second}0\r\n0 {first}", row=BOX), no_cache=True))


def test_one_entry_of_a_coco_file(data):
    report = compared(
        coco(data / "v1"), coco(data / "v2", annotation(segmentation=[[10, 5, 40, 5, 10, 24]])), deep=False
    )
    ((transition,),) = [each.transitions for each in report.changes.labels]
    assert transition.old == transition.new and transition.shapes == 1 and not rules(report)


def test_a_class_list_in_another_order(data):
    new = yolo(data / "v2", description="train: images/train\nval: images/val\nnames: [dog, cat]\n")
    assert found(compared(yolo(data / "v1"), new, deep=False), "warning") == {("classes-swapped", None)}


@pytest.fixture
def repository(data):
    put(pairs(data / "set") / "labelcheck.toml", 'classes = 4\nignore = [255]\nmap = "ids.txt"\n')
    put(data / "set/ids.txt", "7 3\n")
    return data


def test_since_a_commit_reads_its_own_config_and_leaves_the_tree_alone(repository):
    root = committed(repository) / "set"
    for index in range(10):
        put(root / f"masks/{index}.png", relabelled(stripes(index), {3: 8} | (SWAP if index == 4 else {})))
    put(root / "ids.txt", "8 3\n"), (root / "masks/0.png").unlink(), (root / "images/0.jpg").unlink()
    pairs(root, count=1, first=20)
    before = contents(repository)
    report = compared(root, since="HEAD", deep=False)
    assert rules(report) == {("classes-swapped", "4")} and contents(repository) == before
    assert (report.changes.added, report.changes.removed, len(report.changes.labels)) == (["20"], ["0"], 1)
    assert "no commit" in run("diff", root, "--since", "nowhere").stderr


def test_images_that_git_ignores_are_no_change(repository):
    put(repository / ".gitignore", "images/\n")
    put(committed(repository) / "set/masks/4.png", relabelled(stripes(4), SWAP))
    assert changes(compared(repository / "set", since="HEAD")).keys() == {"labels"}


def test_an_older_label_in_git_lfs(repository):
    content = encoded(stripes(4), "PNG")
    name = hashlib.sha256(content).hexdigest()
    put(
        repository / "set/masks/4.png",
        f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize {len(content)}\n",
    )
    put(committed(repository) / "set/masks/4.png", relabelled(stripes(4), SWAP))
    assert "git lfs fetch" in compared(repository / "set", since="HEAD").unchecked[0].message
    put(repository / f".git/lfs/objects/{name[:2]}/{name[2:4]}/{name}", content)
    assert rules(compared(repository / "set", since="HEAD")) == {("classes-swapped", "4")}


def test_the_hook_says_a_swap_once_and_fails_only_under_strict(repository):
    committed(repository)
    for index in (3, 4):
        put(repository / f"set/masks/{index}.png", relabelled(stripes(index), SWAP))
    git(repository, "add", "-A")
    done = run("hook", cwd=repository)
    assert done.returncode == 0 and "class 1 and class 2 changed places in 2 masks" in done.stdout
    assert run("hook", "--strict", cwd=repository).returncode == 1


def test_the_page_shows_old_new_and_the_difference(data):
    compared(*two(data, {3: SWAP}), html="page.html")
    page = Path("page.html").read_text()
    assert all(page.count(f"<figcaption>{caption}") == 1 for caption in ("Old.", "New.", "The difference."))


def test_an_image_beside_its_label_in_one_file_has_not_changed(data):
    for version, table in (("v1", {}), ("v2", SWAP)):
        (data / version).mkdir(parents=True)
        for index in range(4):
            np.savez(data / version / f"{index}.npz", image=photo(index), label=relabelled(stripes(index), table))
    done = run("diff", data / "v1", data / "v2", *FOUR, "--format", "json")
    assert [len(json.loads(done.stdout)["changes"][key]) for key in ("images", "labels")] == [0, 4]


def test_a_swap_shows_though_the_photos_were_saved_again(data):
    old, new = two(data, {3: SWAP})
    put(new / "images/3.jpg", photo(3), quality=50)
    assert rules(compared(old, new)) == {("classes-swapped", "3")}


def test_labels_that_follow_their_class_list_are_told_once(data):
    old, new = two(data, dict.fromkeys(range(10), SWAP))
    put(old / "class_names.txt", "sky\nroad\ncar\ncar\n"), put(new / "class_names.txt", "sky\ncar\nroad\ncar\n")
    assert rules(compared(old, new)) == {("classes-swapped", None)}


def test_labels_that_went_to_their_neighbours(data):
    old, new = two(data, label=lambda index: dotted(stripes(index), 0) * (np.arange(WIDTH) > index).astype(np.uint8))
    for index in (3, 4):
        shutil.copy(old / f"masks/{index + 1}.png", new / f"masks/{index}.png")
    assert compared(old, new).changes.shared[0].startswith("2 samples got another's old label: 3 has that of 4")


def test_the_hook_follows_a_rename_and_heeds_a_keep(repository):
    root = committed(repository) / "set"
    git(root, "mv", "images/3.jpg", "images/new.jpg"), git(root, "rm", "masks/3.png")
    put(root / "masks/new.png", relabelled(stripes(3), SWAP)), git(root, "add", "-A")
    assert "classes-swapped" in run("hook", cwd=root).stdout
    run("review", root, "--keep", "new")
    assert run("hook", "--strict", cwd=root).returncode == 0
