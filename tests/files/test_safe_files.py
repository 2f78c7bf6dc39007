"""Outputs, moves and locks in the face of links, namesakes and other runs."""

import errno
import json
import os
import pickle
import shutil
import warnings
from pathlib import Path

import pytest
from make import FOUR, contents, dotted, pairs, photo, put, run, stripes

import labelcheck
from labelcheck import LabelcheckError
from labelcheck.files import drafts, locking, moving, new_folder
from labelcheck.files.writing import OutputKind, write
from labelcheck.find.target import locate
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Problem
from labelcheck.repair import fixing
from labelcheck.repair.rewriting import Written

LIST = "labelcheck-quarantine.json"


@pytest.fixture
def flawed(data):
    put(pairs(data, count=6) / "masks/3.png", dotted(stripes(3), 9))
    return data


@pytest.fixture
def other_device(monkeypatch):
    def rename_new(source, target):
        if source.parent != target.parent:
            raise OSError(errno.EXDEV, "another device")
        drafts.rename_new(source, target)

    monkeypatch.setattr(moving, "rename_new", rename_new)


@pytest.mark.parametrize("lacks", [(), ("renameat2",), ("renameat2", "link")])
def test_a_move_never_replaces(monkeypatch, lacks):
    def no_link(*_, **__):
        raise PermissionError

    if "renameat2" in lacks:
        monkeypatch.setattr(drafts, "_renameat2", lambda: None)
    if "link" in lacks:
        monkeypatch.setattr(os, "link", no_link)
    source, target = put(Path("a/x"), "mine"), put(Path("b/x"), "ours")
    Path("b/y").symlink_to("../a/x")
    Path("alias").symlink_to("a")
    for taken in (target, Path("b/y"), Path("alias/x")):
        with pytest.raises(FileExistsError):
            moving.move(source, taken)
    moving.move(Path("b/y"), Path("c/y"))
    assert (source.read_text(), target.read_text(), os.readlink("c/y")) == ("mine", "ours", "../a/x")


@pytest.mark.parametrize("victim", ["source", "copy", "target"])
def test_what_changes_during_a_copy_is_kept(monkeypatch, other_device, victim):
    source, target, copyfile = put(Path("a/x"), "old"), Path("b/x"), shutil.copyfile

    def disturbed(origin, draft, **options):
        copyfile(origin, draft, **options)
        put({"source": source, "copy": draft, "target": target}[victim], "new")

    monkeypatch.setattr(shutil, "copyfile", disturbed)
    with pytest.raises(OSError):
        moving.move(source, target)
    assert source.read_text() == ("new" if victim == "source" else "old")
    assert contents(Path("b")) == ({"x": b"new"} if victim == "target" else {})


def test_a_file_that_appears_during_a_write_is_kept():
    def pieces():
        yield b"report"
        put(Path("out"), "notes")

    with pytest.raises(LabelcheckError):
        write("out", pieces(), OutputKind("report", lambda path: Path(path).read_bytes() == b"report"))
    assert contents(Path()) == {"out": b"notes"}


@pytest.mark.parametrize(("first_can", "second_can"), [(True, True), (False, False)])
def test_a_lock_holds_with_or_without_the_systems_help(monkeypatch, first_can, second_can):
    def no_lock(descriptor, operation):
        raise OSError(errno.ENOSYS, "no locks here")

    real = pytest.importorskip("fcntl").flock
    monkeypatch.setattr("fcntl.flock", real if first_can else no_lock)
    with locking.locked(Path("a")):
        monkeypatch.setattr("fcntl.flock", real if second_can else no_lock)
        for _ in range(2):
            with pytest.raises(LabelcheckError, match="another labelcheck"), locking.locked(Path("a")):
                pass
    with locking.locked(Path("a")):
        pass
    assert not os.listdir("a")


def test_apply_refuses_a_folder_that_another_run_fills(flawed):
    run("scan", flawed, *FOUR)
    with locking.locked(Path("out")):
        assert run("quarantine", "apply", LIST, "--to", "out").returncode == 2
    assert (flawed / "masks/3.png").exists()


def test_fix_writes_no_list_through_a_link(flawed):
    listed = put(flawed / "train.flist", "".join(f"images/{i}.jpg masks/{i}.png\n" for i in range(6)))
    before = contents(flawed)
    run("fix", flawed, *FOUR, "--split-file", listed, "--link", "--output", "out")
    assert contents(flawed) == before and len(Path("out/train.flist").read_text().splitlines()) == 5


@pytest.mark.parametrize(
    "command",
    [
        "scan view --keep-lists view/splits",
        "scan view --keep-lists ../set/splits",
        "scan view --keep-lists view/masks",
        "scan view --html dangling.html",
        f"quarantine filter {LIST} all.txt --output ../set/splits/val.txt",
        f"quarantine filter {LIST} all.txt --output ../set/ids.txt",
        f"quarantine apply {LIST} --force --to ../set/splits",
        "fix view --output view/masks/fixed",
        "fix view --output ../set/masks/fixed",
    ],
)
def test_no_output_reaches_an_original_through_a_link(flawed, command):
    put(flawed / "splits/train.txt", "0\n1\n2\n3\n")
    put(flawed / "splits/val.txt", "4\n5\n")
    put(flawed / "ids.txt", "4\n5\n")
    put(Path("all.txt"), "0\n1\n2\n3\n4\n5\n")
    Path("view").mkdir()
    for name in ("images", "masks", "splits", "ids.txt"):
        Path("view", name).symlink_to(flawed / name)
    Path("dangling.html").symlink_to(flawed / "masks/9.png")
    document = {"version": 1, "root": os.path.abspath("view"), "scanned": 6, "samples": [{"files": ["masks/3.png"]}]}
    put(Path(LIST), json.dumps(document))
    before = contents(flawed)
    done = run(*command.split(), *(() if command.startswith("quarantine") else FOUR))
    assert done.returncode == 2 and contents(flawed) == before


def test_an_output_replaces_only_its_own_kind(flawed):
    mine = {"train.py": "import torch\n", "val.txt": "4\n5\n", "index.html": "<html>", "mine/all.txt": "milk\neggs\n"}
    for name, text in mine.items():
        put(Path(name), text)
    split = put(Path("train.txt"), "1\n2\n3\n")
    for _ in range(2):
        assert run("scan", flawed, *FOUR, "--html", "page.html", "--keep-lists", "lists").returncode == 1
        assert run("quarantine", "filter", LIST, split, "--output", "kept.txt").returncode == 0
    for name in ("train.py", "val.txt", LIST):
        assert run("quarantine", "filter", LIST, split, "--output", name).returncode == 2
    for flags in (("--html", "index.html"), ("--keep-lists", "mine")):
        assert run("scan", flawed, *FOUR, *flags).returncode == 2
    assert {name: Path(name).read_text() for name in mine} == mine


def test_a_shared_mask_stays_with_its_good_sample(data):
    rows = [(f"images/{i}.jpg", f"masks/{i % 3}.png") for i in range(6)]
    for index, (image, mask) in enumerate(rows):
        put(data / image, photo(index) if index != 4 else b"")
        put(data / mask, stripes(index % 3))
    put(data / "train.txt", "".join(f"{image} {mask}\n" for image, mask in rows))
    good = rows[:4] + rows[5:]
    run("scan", data, *FOUR)
    assert labelcheck.load_quarantine(LIST).filter(rows) == good
    run("quarantine", "filter", LIST, data / "train.txt", "--output", "kept.txt")
    run("fix", data, *FOUR, "--output", "out")
    for listed in ("kept.txt", "out/train.txt"):
        assert [tuple(line.split()) for line in Path(listed).read_text().splitlines()] == good
    assert "masks/1.png" in run("quarantine", "apply", LIST, "--to", "aside").stderr
    assert contents(Path("aside")).keys() == {"images/4.jpg", "labelcheck-moved.json"}
    assert Path("out/masks/1.png").exists()


def test_a_filtered_pickle_replaces_only_an_earlier_copy(data):
    def infos(path, *tokens):
        return put(path, pickle.dumps({"infos": [{"token": token} for token in tokens]}))

    source, other, earlier = infos(data / "a.pkl", "x", "y"), infos(Path("b.pkl"), "z"), Path("c.pkl")
    put(Path(LIST), json.dumps({"version": 1, "root": str(data), "samples": []}))
    assert run("quarantine", "filter", LIST, source, "--output", earlier).returncode == 0
    put(Path(LIST), json.dumps({"version": 1, "root": str(data), "samples": [{"id": "x", "files": []}]}))
    assert [run("quarantine", "filter", LIST, source, "--output", to).returncode for to in (other, earlier)] == [2, 0]
    assert [pickle.loads(path.read_bytes())["infos"] for path in (other, earlier)] == [[{"token": t}] for t in "zy"]


def test_a_mask_that_a_good_sample_links_to_stays(data):
    put(pairs(data, count=4) / "images/1.jpg", b"")
    (data / "masks/2.png").unlink()
    (data / "masks/2.png").symlink_to("1.png")
    run("scan", data, *FOUR)
    run("quarantine", "apply", LIST, "--to", "aside")
    assert (data / "masks/2.png").exists() and not (data / "images/1.jpg").exists()


def test_a_failing_worker_is_not_the_labels_fault(flawed, monkeypatch):
    failure = Written(Problem("unreadable-file", "no memory", lasting=False))
    monkeypatch.setattr(Measurer, "run", lambda self, jobs: (failure for _ in jobs))
    with pytest.raises(LabelcheckError, match="no memory"):
        flags = {"classes": 4, "ignore": 255, "map": "0=1,1=0", "jobs": 1}
        fixing.fix([flawed], flags, fixing.FixOptions(Path("all/out")))
    with pytest.raises(LabelcheckError, match="not finished"):
        locate([pairs(Path("all"), count=2)], {})
    assert len(locate(["all"], {"exclude": ["out"]}).listing.pictures) == 4


def test_a_list_warns_of_another_dataset_but_not_of_a_moved_one(flawed, tmp_path):
    run("scan", flawed, *FOUR)
    with pytest.warns(UserWarning, match="another folder"):
        labelcheck.load_quarantine(LIST, root=pairs(tmp_path / "other", count=1))
    Path("link").symlink_to(flawed)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert "masks/3.png" in labelcheck.load_quarantine(LIST, root="link")
        assert "masks/3.png" in labelcheck.load_quarantine(LIST, root=flawed.rename(tmp_path / "moved"))


def test_a_name_with_a_line_break_is_not_two_entries(flawed):
    for index, name in enumerate(["x\n3", "y\r3", "3 "], 10):
        put(flawed / f"images/{name}.jpg", photo(index))
        put(flawed / f"masks/{name}.png", stripes(index))
    done = run("scan", flawed, *FOUR, "--keep-lists", "lists")
    assert Path("lists/all.txt").read_bytes() == b"0\n1\n2\n4\n5\n" and r"x\n3" in done.stderr


@pytest.mark.parametrize("has_one_call", [True, False])
def test_a_copy_is_on_the_disk_before_its_mark_goes(monkeypatch, has_one_call):
    flushed, folder = [], Path("copy")

    def flush(descriptor):
        flushed.append((os.fstat(descriptor).st_ino, (folder / new_folder.UNFINISHED).exists()))
        return 0

    with new_folder.filling(folder) as new:
        new.write("masks/1.png", [b"pixels"])
        inode = (folder / (new_folder.UNFINISHED if has_one_call else "masks/1.png")).stat().st_ino
        monkeypatch.setattr(new_folder, "_syncfs", lambda: flush if has_one_call else None)
        monkeypatch.setattr(os, "fsync", flush)
    assert (inode, True) in flushed
