"""Workers, seeds, and the forms that a dataset and its items can have."""

import ctypes
import json
import multiprocessing
import os
import random
import re
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from live_sets import Files, as_ids, check, errors, listed
from make import FOUR, dotted, pairs, photo, put, run, stripes

import labelcheck
from labelcheck import LabelcheckError


def item(index):
    return photo(index), as_ids(stripes(index))


class Troubled:
    def __init__(self, trouble, at=(3,)):
        self.trouble, self.at = trouble, at

    def __len__(self):
        return 20

    def __getitem__(self, index):
        if index in self.at:
            self.trouble()  # the line at fault
        return photo(index), dotted(item(index)[1], 37 if index == 19 else 0)


@pytest.mark.parametrize("trouble", [lambda: 1 / 0, lambda: ctypes.string_at(0), exit])
def test_a_failure_costs_one_finding_with_the_users_line(trouble):
    report = check(Troubled(trouble, at=(3, 11)), jobs=2)
    assert errors(report) == [("loader-error", "3", None), ("class-out-of-range", "19", None)]
    assert "test_running.py:" in report.findings[0].message and not multiprocessing.active_children()


def test_a_hang_costs_one_finding_with_the_users_line():
    report = check(Troubled(lambda: time.sleep(600)), timeout=5)
    assert errors(report) == [("loader-error", "3", None), ("class-out-of-range", "19", None)]
    assert "test_running.py:" in report.findings[0].message


def test_the_check_gives_up_when_every_item_kills_its_worker():
    report = check(Troubled(lambda: os._exit(1), at=range(20)))
    assert len(errors(report)) == 1 and [each.what for each in report.unchecked] == ["items"]


@pytest.mark.parametrize("folder", ["plain", "fold-0", "0"])  # The first sample is called 0 too.
def test_a_damaged_photo_leaves_with_the_label_that_was_never_opened(data, folder):
    data = data / folder
    put(pairs(data) / "images/4.jpg", (data / "images/4.jpg").read_bytes()[:700])
    (data / "masks/6.png").unlink()
    assert listed(check(Files(data))) == {"images/4.jpg", "masks/4.png", "images/6.jpg"}


def test_a_wrong_path_is_the_loaders_fault(data):
    report = check(Files(pairs(data), labels="mask/{}.png"))
    assert (len(errors(report)), listed(report)) == (1, set())


class Rare:
    def __init__(self):
        self.generator = np.random.default_rng()

    def __len__(self):
        return 12

    def __getitem__(self, index):
        draws = random.random(), np.random.rand(), self.generator.random()
        return photo(index), dotted(item(index)[1], 4 + int(1e6 * sum(draws)) if sum(draws) < 0.8 else 0)


def test_seeds_give_the_same_report_and_the_same_item():
    dataset = Rare()
    states = random.getstate(), np.random.get_state()[1].tolist(), dataset.generator.bit_generator.state
    report = check(dataset, passes=4, seed=5)
    assert report.to_dict() == check(dataset, passes=4, seed=5, jobs=3).to_dict() != check(dataset, passes=4).to_dict()
    for finding in (bad := [each for each in report.findings if each.severity == "error"]):
        _, target = eval(
            re.search(r"labelcheck.replay.*", finding.message)[0], {"labelcheck": labelcheck, "data": dataset}
        )
        assert [str(target.max())] == list(finding.values)
    assert bad and states == (
        random.getstate(),
        np.random.get_state()[1].tolist(),
        dataset.generator.bit_generator.state,
    )


def test_a_generator_that_no_seed_reaches_is_noted():
    class Unseeded(Rare):
        def __init__(self):
            pass

        def __getitem__(self, index):
            return photo(index) + np.random.default_rng().random(), item(index)[1]

    assert "own-generator" in {finding.rule for finding in check(Unseeded()).findings}


@pytest.fixture
def start_with():
    before = multiprocessing.get_start_method(allow_none=True)
    yield lambda method: multiprocessing.set_start_method(method, force=True)
    multiprocessing.set_start_method(before, force=True)


def test_spawned_workers_get_a_local_class(data, start_with):
    class Local(Files):
        def __getitem__(self, index):
            return super().__getitem__(index + 0 // (index - 5))

    put(pairs(data) / "masks/3.png", dotted(stripes(3), 37))
    forked = check(Local(data)).to_dict()
    start_with("spawn")
    assert check(Local(data)).to_dict() == forked


def test_the_start_method_is_left_open(start_with):
    start_with(None)
    check([item(0)])
    assert multiprocessing.get_start_method(allow_none=True) is None


def test_an_iterable(data):
    put(pairs(data) / "masks/9.png", dotted(stripes(9), 37))
    items = (Files(data)[index] for index in range(10))
    assert errors(check(items, passes=2)) == [("class-out-of-range", "9", "masks/9.png")]
    assert len(list(items)) == 10


def test_what_was_not_reached_is_unchecked():
    endless = check((item(index) for index in iter(int, 1)), limit=11)
    broken = check(item(index + 0 // (index - 9)) for index in range(20))
    assert [(len(each.dataset.samples), each.unchecked[0].what) for each in (endless, broken)] == [
        (11, "items"),
        (10, "items"),
    ]


@pytest.mark.parametrize(
    ("form", "pick"),
    [
        (lambda image, target: (image, target, "name"), None),
        (lambda image, target: ("name", image, target), None),
        (lambda image, target: {"image": image, "label": 1, "mask": target}, None),
        (lambda image, target: (image, {"masks": target}), None),
        (lambda image, target: (np.stack([image.transpose(2, 0, 1)] * 2), np.stack([target] * 2)), None),
        (lambda image, target: {"photo": image, "truth": target}, lambda each: (each["photo"], each["truth"])),
    ],
)
def test_forms_of_an_item(form, pick):
    items = [form(*item(0)), form(photo(1), dotted(item(1)[1], 37))]
    assert errors(check(items, pick=pick)) == [("class-out-of-range", "1", None)]


@pytest.mark.parametrize(
    ("form", "spare"),
    [
        (lambda image, target: (image, target > 0, target), "item[2]"),
        (lambda image, target: {"image": image, "mask": target > 0, "label": target}, "item['label']"),
        (lambda image, target: (image, target, np.zeros((5, 4)), "name"), None),
    ],
)
def test_an_array_that_may_be_the_target_is_named_as_unchecked(form, spare):
    items = [form(*item(index)) for index in range(3)]
    assert [each.message.split(":")[0] for each in check(items).unchecked] == [spare] * bool(spare)
    assert not check(items, pick=lambda each: item(0)).unchecked


@pytest.mark.parametrize("odd", [{"truth": stripes(0)}, (photo(0), 3), None, (photo(0), "a.png")])
def test_an_unreadable_item_names_pick(odd):
    with pytest.raises(LabelcheckError, match="pick="):
        check([odd] * 3)
    assert errors(check([item(0), odd])) == [("loader-error", "1", None)]


@pytest.mark.parametrize(
    ("dataset", "settings"),
    [([], {}), ("folder", {}), (7, {}), (Rare, {}), (Rare(), {"passes": 0}), (Rare(), {"map": "1=2"})],
)
def test_bad_arguments(dataset, settings):
    with pytest.raises(LabelcheckError):
        check(dataset, **settings)


def test_the_list_replaces_no_other_file():
    Path("notes.json").write_text("mine")
    with pytest.raises(LabelcheckError):
        check([item(0)]).write_quarantine("notes.json")
    assert Path("notes.json").read_text() == "mine"


@pytest.mark.new_processes
def test_probe(data):
    put(pairs(data) / "masks/3.png", dotted(stripes(3), 37))
    Path("train.py").write_text(
        f"import argparse, pathlib, sys\nsys.path.append({str(Path(__file__).parents[1])!r})\n"
        "from live_sets import Files\nargparse.ArgumentParser().parse_args()\nprint('loading')\n"
        f"def build(): return Files(pathlib.Path({str(data)!r}))\n"
    )
    done = run("probe", "train.py:build", *FOUR, "--format", "json", "--html", "page.html", "--keep-lists", "keep")
    assert (done.returncode, json.loads(done.stdout)["summary"]["errors"]) == (1, 1)
    assert data / "masks/3.png" in labelcheck.load_quarantine("labelcheck-quarantine.json")
    assert 'class="zoom"' in Path("page.html").read_text() and len(Path("keep/all.txt").read_text().split()) == 9
    assert run("probe", "train:absent").returncode == 2


def test_an_object_that_poses_as_a_module_fails_no_item(data, monkeypatch):
    class Library:
        __slots__ = ()
        __class__ = type(json)

    pytest.importorskip("cv2")
    monkeypatch.setitem(sys.modules, "library", Library())
    assert errors(check(Files(pairs(data, count=3)))) == []
