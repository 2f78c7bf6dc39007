"""quarantine apply, restore and filter."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from make import FOUR, contents, pairs, put, run

LIST = "labelcheck-quarantine.json"
APPLY = ("quarantine", "apply", LIST, "--to", "out")
RESTORE = ("quarantine", "restore", "out")

# Runs labelcheck as if `out` were on another file system, and kills it before its Nth change to a folder.
KILLED = """
import errno, os, signal, sys
from labelcheck.cli import main
from labelcheck.files import drafts

drafts._renameat2 = lambda: None

left = int(sys.argv.pop(1))

def watch(event, arguments):
    global left
    if event in ("os.link", "os.rename") and os.path.dirname(arguments[0]) != os.path.dirname(arguments[1]):
        raise OSError(errno.EXDEV, "another device")
    if event in ("os.rename", "os.remove", "shutil.copystat") and (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(watch)
main()
"""


@pytest.fixture
def scanned(data):
    put(pairs(data) / "masks/3.png", b"damaged")
    put(data / "images/7.jpg", b"damaged too")
    run("scan", data, *FOUR)
    return data


def test_samples_move_whole_and_come_back(scanned):
    before = contents(scanned)
    assert "Would move 4 files" in run(*APPLY, "--dry-run").stdout and not Path("out").exists()
    assert run(*APPLY).returncode == run(*APPLY).returncode == 0
    assert before.keys() - contents(scanned).keys() == {"images/3.jpg", "masks/3.png", "images/7.jpg", "masks/7.png"}
    assert run(*RESTORE).returncode == 0
    assert contents(scanned) == before and not list(Path("out").iterdir())


@pytest.mark.parametrize("steps", [3, 6])
def test_a_killed_run_leaves_no_lock_and_can_be_run_again(scanned, steps):
    before = contents(scanned)

    def killed(command):
        status = subprocess.run([sys.executable, "-B", "-c", KILLED, str(steps), *command]).returncode
        assert before.items() <= (contents(Path("out")) | contents(scanned)).items()
        return status == -signal.SIGKILL

    assert killed(APPLY)
    if steps % 2:
        assert run(*APPLY).returncode == 0 and len(contents(scanned)) == len(before) - 4
        assert killed(RESTORE)
    assert run(*RESTORE).returncode == 0
    assert contents(scanned) == before


def test_nothing_is_overwritten_either_way(scanned):
    run(*APPLY)
    put(scanned / "masks/3.png", b"mended")
    assert run(*APPLY, "--force").returncode == 2 and run(*RESTORE).returncode == 1
    assert (scanned / "masks/3.png").read_bytes() == b"mended" and Path("out/masks/3.png").read_bytes() == b"damaged"
    assert (scanned / "images/3.jpg").exists()


def test_a_store_inside_the_dataset_is_not_scanned(scanned):
    assert run("quarantine", "apply", LIST, "--to", scanned / "masks").returncode == 2
    assert run("quarantine", "apply", LIST, "--to", scanned / "bad").returncode == 0
    assert run("scan", scanned, *FOUR, "--strict").returncode == 0


def test_a_store_that_leads_back_into_the_dataset_deletes_nothing(scanned):
    before = contents(scanned)
    Path("out").mkdir()
    Path("out/masks").symlink_to(scanned / "masks")
    assert run(*APPLY).returncode == 2 and contents(scanned) == before


@pytest.mark.parametrize("path", ["../secret.png", "/secret.png", "masks/../../secret.png", "link/secret.png", "masks"])
def test_paths_that_leave_the_root_are_refused(scanned, tmp_path, path):
    secret = put(tmp_path / "secret.png", b"mine")
    (scanned / "link").symlink_to(tmp_path)
    document = json.loads(Path(LIST).read_text())
    document["samples"][0]["files"].append(path)
    put(Path(LIST), json.dumps(document))
    assert run(*APPLY).returncode == 2 and secret.exists() and not Path("out").exists()


def test_most_of_a_dataset_needs_force(data):
    run("scan", pairs(data), "--classes", 2)
    assert run(*APPLY).returncode == 2 and run(*APPLY, "--force").returncode == 0


def test_apply_names_the_split_files_to_filter(scanned):
    put(scanned / "train.txt", "1\n3\n")
    put(scanned / "val.txt", "2\n")
    (scanned / "images/8.jpg").unlink()
    (scanned / "images/8.jpg").symlink_to("3.jpg")
    assert run("quarantine", "filter", LIST, scanned / "train.txt", "--output", scanned / "val.txt").returncode == 2
    warning = run(*APPLY).stderr
    assert (scanned / "images/8.jpg").exists() and "images/3.jpg" in warning
    assert "train.txt still has 1 entry" in warning and "val.txt" not in warning


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (b"\xef\xbb\xbf3\r\n# note\r\n\r\n4 \r\n7", b"\xef\xbb\xbf# note\r\n\r\n4 \r\n"),
        ("2\r\n3\r\n4\r\n".encode("utf-16"), "2\r\n4\r\n".encode("utf-16")),
        (b"img,note\nimages/3.jpg,a\nimages/4.jpg,caf\xe9\n", b"img,note\nimages/4.jpg,caf\xe9\n"),
        (b'[\n "3",\n "4",\n "5",\n "7"\n]', b'[\n "4",\n "5"\n]'),
        (b'{"train": ["4", "3", "7"], "val": ["3"], "n": 3}', b'{"train": ["4"], "val": [], "n": 3}'),
    ],
)
def test_filter_keeps_every_other_byte(scanned, source, expected):
    run(*APPLY)
    assert run("quarantine", "filter", LIST, put(Path("in"), source), "--output", "kept").returncode == 0
    assert Path("kept").read_bytes() == expected


def test_filter_refuses_to_guess_or_overwrite(data):
    for folder in ("day", "night"):
        pairs(data, count=3, images=f"images/{folder}/{{}}.jpg", labels=f"masks/{folder}/{{}}.png")
    put(data / "masks/day/1.png", b"")
    run("scan", data, *FOUR)
    assert "line 2" in run("quarantine", "filter", LIST, put(Path("in"), "0\n1\n"), "--output", "kept").stderr
    assert run("quarantine", "filter", LIST, put(Path("in"), "day/1\nnight/1\n"), "--output", "in").returncode == 2
    run("quarantine", "filter", LIST, "in", "--output", "kept")
    assert Path("kept").read_text() == "night/1\n"


def test_a_backup_is_not_taken_for_a_move_that_was_cut_off(scanned):
    """`restore` would then take the files out of the backup."""
    shutil.copytree(scanned, "out")
    before = contents(scanned)
    done = run(*APPLY)
    assert done.returncode == 2 and "nothing was moved" in done.stderr
    assert contents(scanned) == contents(Path("out")) == before


def test_apply_names_a_set_of_labels_that_falls_out_of_step(data):
    pairs(pairs(data), labels="annotations/{}.png")
    put(pairs(data, labels="preview/{}.png") / "masks/1.png", b"")
    run("scan", data, *FOUR, "--labels", "masks")
    said = run(*APPLY).stderr
    assert "annotations/ keeps all its files" in said and "preview" not in said
