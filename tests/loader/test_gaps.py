"""A loader passes only for what it has shown."""

import random
import sys

import numpy as np
import pytest
from make import dotted, pairs, put, stripes
from PIL import Image

import labelcheck


class Crops:
    """It never reaches the left edge."""

    def __init__(self, root, clean=False, is_random=True):
        self.root, self.clean, self.is_random = root, clean, is_random

    def __len__(self):
        return 10

    def __getitem__(self, index):
        image, mask = (np.array(Image.open(self.root / name)) for name in (f"images/{index}.jpg", f"masks/{index}.png"))
        left = random.randint(10, 30) if self.is_random else 10
        mask = np.where(mask == 255, 0, mask) if self.clean else mask
        return image[:, left : left + 25], mask[:, left : left + 25].astype("int64")


def errors(data, **settings):
    report = labelcheck.check_dataset(data, classes=4, jobs=1, **settings)
    return {(each.rule, each.path) for each in report.findings if each.severity == "error"}


def test_a_random_crop_does_not_hide_a_bad_file(data):
    label = stripes(3)
    label[0, 0] = 37
    put(pairs(data) / "masks/3.png", label)
    assert errors(Crops(data), ignore=255) == {("class-out-of-range", "masks/3.png")}
    assert ("class-out-of-range", "masks/3.png") not in errors(Crops(data, is_random=False), ignore=255)


def test_an_id_that_the_loader_replaces_is_no_fault(data):
    assert not errors(Crops(pairs(data), clean=True))
    put(pairs(data, lambda seed: stripes(seed, range(4))) / "masks/3.png", dotted(stripes(3, range(4)), 255))
    assert not errors(Crops(data, clean=True))


def test_a_loader_that_ends_the_process_does_not_pass():
    class Leaves(Crops):
        def __len__(self):
            sys.exit()

    with pytest.raises(labelcheck.LabelcheckError, match="SystemExit"):
        errors(Leaves(None))


class CannotStart:
    def __iter__(self):
        raise FileNotFoundError("list.txt")


class NeverGives:
    def __iter__(self):
        return self

    def __next__(self):
        raise KeyError("mask")


@pytest.mark.parametrize("data_set", [CannotStart(), NeverGives()], ids=["iter", "next"])
def test_an_iterable_that_only_fails_comes_to_an_end(data_set):
    assert errors(data_set) == {("loader-error", None)}


def test_a_loader_that_replaces_one_id_still_has_its_odd_file_named(data):
    label = stripes(3)
    label[0, 0] = 37
    put(pairs(data) / "masks/3.png", label)
    report = labelcheck.check_dataset(Crops(data, clean=True), classes=4, jobs=1)
    assert [(each.severity, each.path) for each in report.findings if each.rule == "class-out-of-range"] == [
        ("warning", "masks/3.png")
    ]
