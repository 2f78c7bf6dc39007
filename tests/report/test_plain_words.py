"""What a tired reader needs of the terminal: each mistake once, one command, and no standing notice."""

import re

import pytest
from make import FOUR, pairs, photo, put, run, scan, stripes
from shape_sets import coco
from versions import committed

from labelcheck import LabelcheckError


def commands(text):
    return re.findall(r"labelcheck (?:scan|fix) .*", text)


@pytest.mark.parametrize(
    "wrong", ["frame_003_x.png", "frame_003 (1).png", "frame_003.jpg.png", "farme_003.png", "frame_0033.png"]
)
def test_a_misnamed_mask_is_one_mistake(data, wrong):
    pairs(data, count=12, images="images/frame_{:03}.jpg", labels="masks/frame_{:03}.png")
    (data / "masks/frame_003.png").rename(data / "masks" / wrong)
    done = run("scan", data, *FOUR)
    assert "1 of 12 samples would break training" in done.stdout
    assert f"masks/{wrong}" in done.stdout and "missing-image" not in done.stdout


def test_two_files_that_have_each_lost_their_partner_are_two_mistakes(data):
    pairs(data, count=12, images="images/{:03}.jpg", labels="masks/{:03}.png")
    (data / "masks/003.png").unlink(), (data / "images/005.jpg").unlink()
    text = run("scan", data, *FOUR).stdout
    assert "2 of 12 samples would break training" in text and "It may be" not in text


def test_a_misnamed_mask_is_still_checked_and_listed(data):
    pairs(data, count=12, images="images/frame_{:03}.jpg", labels="masks/frame_{:03}.png")
    (data / "masks/frame_003.png").unlink(), put(data / "masks/farme_003.png", stripes(3, (0, 9)))
    found = {
        (each.rule, each.path, each.related)
        for each in scan(data, classes=4, ignore=255).findings
        if each.severity == "error"
    }
    assert found == {
        ("missing-label", "images/frame_003.jpg", ("masks/farme_003.png",)),
        ("missing-image", "masks/farme_003.png", ("images/frame_003.jpg",)),
        ("class-out-of-range", "masks/farme_003.png", ()),
    }


def test_one_command_is_offered_and_its_rivals_are_named(data):
    pairs(data, lambda seed: stripes(seed, (1, 2, 3, 4)))
    short, long = (run("scan", data, *FOUR, *more).stdout for more in ([], ["-v"]))
    assert len(commands(short)) == 1 and len(commands(long)) > 2
    assert short.count("Or else:") == long.count("Or else:") > 0 and "the other cures" in short


def test_a_scan_without_settings_offers_one_command(data):
    pairs(data, lambda seed: stripes(seed, (0, 255)))
    pairs(data, lambda seed: stripes(seed + 1, (0, 255)), labels="second_masks/{}.png")
    short, long = (run("scan", data, *more).stdout for more in ([], ["-v"]))
    assert [each.split()[-2:] for each in commands(short)] == [["--task", "binary"]] and len(commands(long)) == 3


def test_a_clean_run_ends_with_its_verdict(data):
    assert run("scan", pairs(data), *FOUR).stdout.splitlines()[-1].startswith("No errors in ")


def test_the_hook_has_no_standing_notice(data, monkeypatch):
    monkeypatch.chdir(committed(pairs(data)))
    put(data / "images/3.jpg", photo(33))
    short, long = (run("hook", *FOUR, *more, "images/3.jpg").stdout for more in ([], ["-v"]))
    assert "Not checked" not in short and "rules about the whole dataset" in long


def test_the_ignore_value_is_not_called_an_id(data):
    put(pairs(data, lambda seed: stripes(seed, (0, 1, 2, 3, 4))) / "masks/3.png", stripes(3, (0, 9)))
    (finding,) = (each for each in scan(data, classes=4, ignore=[4]).findings if each.severity == "error")
    assert finding.message.endswith("valid ids are 0..3, and 4 is ignored")


@pytest.mark.parametrize("has_masks", [False, True])
def test_a_coco_file_past_the_limit_is_told_the_limit(data, has_masks):
    coco(data)
    (path,) = data.rglob("*.json")
    with open(path, "ab") as file:
        file.truncate((1 << 32) + 1)  # It takes no room on the disk.
    if has_masks:
        pairs(data, images="photos/{}.jpg")
        assert any("over 4 GiB" in item.message for item in scan(data, classes=4).unchecked)
    else:
        with pytest.raises(LabelcheckError, match="over 4 GiB"):
            scan(data)


@pytest.mark.parametrize("command", ["scan", "fix", "diff", "audit", "probe", "hook", "init"])
def test_the_short_help_has_ten_options(command):
    short, long = (
        re.findall(r"^  (?:-\w, )?(--[a-z-]+)", run(command, flag).stdout.partition("Options:")[2], re.M)
        for flag in ("-h", "--help")
    )
    assert len(short) == 10 and "--classes" in short and set(short) < set(long)
