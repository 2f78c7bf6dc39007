"""Mistakes that leave every value legal, and usual pipelines that must not be taken for them."""

import numpy as np
import pytest
from habit_sets import MISTAKES, streets_through
from live_sets import causes, check
from make import pairs, put, stripes
from PIL import Image


@pytest.mark.parametrize("cause", MISTAKES)
def test_the_mistake_is_named_once_and_quarantines_nothing(data, cause):
    report = streets_through(data, MISTAKES[cause])
    assert causes(report) == [cause]
    assert len([each for each in report.findings if each.severity != "note"]) == 1 and not report.quarantined


class Zipped:
    def __init__(self, root, labels="masks"):
        self.pairs = list(zip(*(sorted((root / name).iterdir()) for name in ("images", labels)), strict=False))

    def __len__(self):
        return len(self.pairs)

    def __getitem__(self, index):
        image, mask = (np.array(Image.open(path)) for path in self.pairs[index])
        return image, mask.astype(np.int64)


def renamed(root, image, mask):
    for number in range(12):
        (root / f"images/{number}.jpg").rename(root / "images" / image(number))
        (root / f"masks/{number}.png").rename(root / "masks" / mask(number))
    return root


@pytest.mark.parametrize("lost", ["masks/gt_00_m.png", "masks/gt_05_m.png", "images/im_00.jpg"])
def test_sorted_listings_with_one_file_missing(data, lost):
    (renamed(pairs(data, stripes, count=12), "im_{:02}.jpg".format, "gt_{:02}_m.png".format) / lost).unlink()
    report = check(Zipped(data))
    assert (causes(report), report.ok, report.quarantined) == (["pairs-shuffled"], False, [])


def test_listings_that_sort_apart(data):
    assert causes(check(Zipped(renamed(pairs(data, count=12), "{}.jpg".format, "{}_m.png".format)))) == [
        "pairs-shuffled"
    ]


@pytest.mark.parametrize("mask", [lambda n: f"{n + 1:02}.png", lambda n: f"{'abcdefghijkl'[n]}.png"])
def test_names_that_say_nothing_raise_no_alarm(data, mask):
    assert check(Zipped(renamed(pairs(data, count=12), "{:02}.jpg".format, mask))).ok


def test_sorted_listings_of_annotation_files(data):
    for number in (0, 1, 3, 4, 5):
        put(pairs(data, count=6) / f"boxes/{number}.xml", "<annotation/>")

    class Boxes(Zipped):
        def __getitem__(self, index):
            image, label = self.pairs[index]
            label.read_text()
            return np.array(Image.open(image)), {"boxes": np.array([[2.0, 2, 9, 9]]), "labels": np.array([1])}

    assert causes(check(Boxes(data, "boxes"))) == ["pairs-shuffled"]


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (lambda image, mask: (image, (mask * np.random.uniform(0.6, 1.2)).astype(int)), ["photometric-label"]),
        (lambda image, mask: (np.roll(image, 2, axis=1), mask), []),
    ],
    ids=["brightness merges ids", "a shift of two pixels"],
)
def test_near_cases(data, step, expected):
    assert causes(streets_through(data, step)) == expected


def test_one_class_for_each_item_is_no_photometric_step(data):
    assert not causes(streets_through(data, lambda image, mask: (image, mask == np.random.randint(4)), classes=2))
