"""The scan command, its outputs, and the Python API."""

import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest
from make import (
    COMMAND,
    FOUR,
    LFS_POINTER,
    contents,
    dotted,
    pairs,
    photo,
    put,
    run,
    run_json,
    scan,
    stripes,
    with_palette,
)
from PIL import Image

import labelcheck

LIST = Path("labelcheck-quarantine.json")


@pytest.fixture
def flawed(data):
    put(pairs(data) / "masks/3.png", dotted(stripes(3), 9))
    return data


@pytest.mark.new_processes
def test_the_report_and_the_list(flawed):
    before = contents(flawed)
    done = run("scan", flawed, *FOUR)
    assert (done.returncode, done.stderr, contents(flawed)) == (1, "", before)
    for value in ("images/*.jpg", "masks/*.png", "class-out-of-range", "x=7 y=5", "0..3", "1 of 10", LIST.name):
        assert value in done.stdout
    assert re.findall(r"\S+/\d\.\w+", done.stdout) == ["../set/masks/3.png"]
    (sample,) = json.loads(LIST.read_text())["samples"]
    assert (sample["id"], sample["files"]) == ("3", ["images/3.jpg", "masks/3.png"])


@pytest.mark.new_processes
def test_json_is_the_same_however_it_was_measured(flawed):
    outputs = {
        run("scan", flawed, *FOUR, "--format", "json", *flags).stdout for flags in ([], [], ["--no-cache", "--jobs", 3])
    }
    assert [json.loads(output) for output in outputs] == [scan(flawed).to_dict()]


def test_class_counts(data):
    pairs(data / "train", count=2)
    put(data / "classes.txt", "sky\nroad\ncar\ntree\n")
    assert run_json(data, *FOUR)["classes"][1] == {
        "split": "train",
        "value": "1",
        "name": "road",
        "files": 2,
        "pixels": 960,
    }
    assert ["1", "road", "2", "960", "20.00%"] in map(str.split, run("scan", data, *FOUR, "-v").stdout.splitlines())


def test_many_findings_fit_a_screen(data):
    pairs(data, count=60)
    assert len(run("scan", data, "--classes", 2).stdout.splitlines()) < 25
    assert run("scan", data, "--classes", 2, "--verbose").stdout.count("masks/") > 120


def test_lfs_pointers_get_one_line(data):
    pairs(data, lambda seed: LFS_POINTER if seed else stripes(seed))
    assert run("scan", data, *FOUR).stdout.count("git lfs pull") == 1
    report = scan(data, disable="not-fetched")
    assert report.ok and [(item.what, item.files) for item in report.unchecked] == [("not-fetched", 9)]


@pytest.mark.new_processes
def test_names_stay_text(data):
    name = os.fsdecode(b"a,%\n::error::\x1b[2J##[x]\xff")
    put(pairs(data) / f"images/{name}.jpg", photo(77))
    put(data / f"masks/{name}.png", b"")
    assert run_json(data, *FOUR)["findings"][0]["path"] == f"masks/{name}.png"
    assert f"masks/{name}.png" in labelcheck.load_quarantine(LIST)
    assert r"a,%\n::error::\x1b[2J##[x]\xff.png" in run("scan", data, *FOUR).stdout
    first, *rest = run("scan", data, *FOUR, "--format", "github").stdout.splitlines()
    assert first.startswith(r"::error file=../set/masks/a%2C%25%0A%3A%3Aerror%3A%3A\x1b[2J")
    assert not any(line.lstrip().startswith("::") or "##[" in line for line in rest)


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colour_and_a_bar(flawed, no_color):
    reader, writer = pty.openpty()
    environment = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    subprocess.run(["stty", "cols", "100", "rows", "30"], stdin=writer, check=True)
    subprocess.run([*COMMAND, "scan", flawed, "--classes", "4"], stdout=writer, stderr=writer, env=environment)
    os.close(writer)
    shown = b""
    while b"List:" not in shown:
        shown += os.read(reader, 1 << 16)
    os.close(reader)
    assert b"checking" in shown and (b"\x1b[1;31m" in shown) != bool(no_color)


def test_no_output_replaces_a_users_file(flawed):
    put(flawed / "train.txt", "1\n2\n")
    put(LIST, "my notes")
    before = contents(flawed)
    assert LIST.name in run("scan", flawed, *FOUR).stderr and LIST.read_text() == "my notes"
    for flags in (["--quarantine", flawed / "train.txt"], ["--html", flawed / "masks/1.png"], ["--keep-lists", flawed]):
        assert run("scan", flawed, *FOUR, *flags).returncode == 2
    assert run("show", flawed / "masks/1.png", "--output", flawed / "masks/2.png").returncode == 2
    assert contents(flawed) == before


def test_the_default_list_stays_its_datasets(flawed, tmp_path):
    run("scan", flawed, *FOUR)
    first = LIST.read_text()
    assert str(flawed) in run("scan", pairs(tmp_path / "other"), *FOUR).stderr
    run("scan", flawed / "masks/1.png", *FOUR)
    assert LIST.read_text() == first
    put(flawed / "masks/3.png", stripes(3))
    run("scan", flawed, *FOUR)
    assert json.loads(LIST.read_text())["samples"] == []


def test_keep_lists_leave_out_the_shared_suffix(data):
    pairs(data, count=3, images="leftImg8bit/val/ulm/u_{}_leftImg8bit.png", labels="gtFine/val/ulm/u_{}_gtFine.png")
    put(data / "gtFine/val/ulm/u_1_gtFine.png", b"")
    run("scan", data, *FOUR, "--keep-lists", "lists")
    assert {path.name: path.read_bytes() for path in Path("lists").glob("*.txt")} == {"val.txt": b"ulm/u_0\nulm/u_2\n"}


def test_the_baseline(flawed, tmp_path):
    run("scan", flawed, *FOUR, "--quarantine", "known.json")
    moved = flawed.rename(tmp_path / "moved")
    assert run("scan", moved, *FOUR, "--baseline", "known.json").returncode == 0
    assert "masks/3.png" in labelcheck.load_quarantine(LIST)
    assert scan(moved / "masks", baseline="known.json").ok
    put(moved / "masks/3.png", b"")
    assert run("scan", moved, *FOUR, "--baseline", LIST).returncode == 1
    assert run("scan", moved, *FOUR, "--baseline", LIST).returncode == 1, "a baseline must not absorb new errors"
    put(moved / "masks/3.png", stripes(3))
    assert "masks/3.png" in run("scan", moved, *FOUR, "--baseline", "known.json").stdout, "it is named as mended"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent"], "no such file"),
        (["."], "no label found"),
        ([".", "--ignore", "void"], "--ignore: expected a whole number"),
        ([".", "--reader", "opencv"], "did you mean 'opencv-gray'"),
        ([".", "--map", "absent.csv"], "is no id map"),
        ([".", "--baseline", "absent.json", "--labels", "x"], "matches no picture"),
        ([".", "--clases", "3"], "--classes"),
    ],
)
def test_what_cannot_be_done_is_status_2(arguments, words):
    done = run("scan", *arguments)
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr


def test_unread_formats_are_counted(data):
    pairs(data, count=3)
    for path in (data / "images").iterdir():
        path.rename(path.with_suffix(".dcm"))
    assert [(item.what, item.files) for item in scan(data).unchecked] == [("format", 3)]


def test_links_are_followed_once(data, tmp_path):
    (pairs(data) / "masks").rename(tmp_path / "store")
    (data / "masks").symlink_to(tmp_path / "store")
    (data / "images/loop").symlink_to("..")
    assert len(scan(data).dataset.samples) == 10
    (data / "extra").symlink_to("unmounted")
    assert [(finding.rule, finding.path) for finding in scan(data).findings if finding.severity != "note"] == [
        ("not-fetched", "extra")
    ]


@pytest.mark.parametrize("arguments", [["--help"], ["scan", "SET", "--classes", "4"]])
def test_the_main_process_loads_no_decoder(flawed, arguments):
    arguments = [str(flawed) if word == "SET" else word for word in arguments]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded and not loaded & {"numpy", "cv2", "PIL"}


def test_version():
    assert run("--version").stdout == f"labelcheck {labelcheck.__version__}\n"


def test_the_api_needs_no_main_guard(flawed):
    script = put(
        Path("train.py"), f"import labelcheck\nprint(repr(labelcheck.scan({str(flawed)!r}, classes=4, ignore=255)))"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert done.stdout == f"<Report of {flawed}: 1 of 10 samples quarantined>\n" and os.listdir() == ["train.py"]
    with pytest.raises(labelcheck.LabelcheckError, match="did you mean 'classes'"):
        labelcheck.scan(flawed, clases=4)


def test_a_loaded_list(flawed, tmp_path):
    run("scan", flawed, *FOUR)
    (tmp_path / "link").symlink_to(flawed)
    skip = labelcheck.load_quarantine(LIST)
    for path in (
        "masks/3.png",
        "./images/3.jpg",
        "../set/masks/3.png",
        flawed / "masks/3.png",
        tmp_path / "link/masks/3.png",
    ):
        assert path in skip and str(path).replace("3.", "4.") not in skip
    assert skip.filter([{"img": "images/3.jpg", "weight": 1}, ("images/4.jpg", 0)]) == [("images/4.jpg", 0)]
    with pytest.warns(UserWarning):
        assert "/new/masks/3.png" in labelcheck.load_quarantine(LIST, root="/new")
    with pytest.raises(ValueError, match="outside"):
        assert "/new/masks/3.png" in skip


def test_a_list_of_version_1_opens():
    put(
        LIST,
        '{"version": 1, "root": "/d", "scanned": 2, "samples": [{"id": "7", "files": ["a/7.png"], "reasons": []}]}',
    )
    assert "/d/a/7.png" in labelcheck.load_quarantine(LIST)


def test_show(data):
    label = put(data / "a.png", with_palette(stripes(1, (0, 1))))
    for _ in range(2):
        lines = run("show", label, "--output", "view.png").stdout.splitlines()
    assert lines[1].endswith("0, 1") and lines[3].endswith("0, 38") and "1: 1,200 pixels (50.0%)" in lines[8]
    assert len(Image.open("view.png").getcolors(10**6)) > 3


def test_show_tells_what_is_ignored_and_what_the_loss_cannot_take(data):
    assert "255: 480 pixels (20.0%), ignored" in run("show", put(data / "a.png", stripes(1)), *FOUR).stdout
    shown = run("show", put(data / "b.png", with_palette(stripes(1)).convert("RGB")), *FOUR).stdout
    assert "--colors" in shown and "As the loss sees it" not in shown


def test_the_demo_has_its_planted_faults():
    report = scan(Path(__file__).parents[2] / "fixtures/demo", classes=19, ignore=255)
    assert sorted(finding.rule for finding in report.findings) == [
        "class-out-of-range",
        "corrupt-file",
        "corrupt-file",
        "missing-label",
        "size-mismatch",
        "unmapped-ignore",
    ]
