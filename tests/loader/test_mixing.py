"""Items that open the files of other samples. Only the owner of a bad file is set aside."""

import random

import numpy as np
import pytest
from live_sets import Files, as_ids, causes, check, errors, listed
from make import dotted, pairs, put, stripes
from PIL import Image

BAD = {"images/3.jpg", "masks/3.png"}


class Mixed(Files):
    """Joins the samples that `choose` names. The last one covers the left half, where the dots are."""

    def __init__(self, root, choose, with_images=True):
        super().__init__(root)
        self.choose, self.with_images = choose, with_images

    def __getitem__(self, index):
        first, *others = (each % len(self) for each in self.choose(index))
        image, target = super().__getitem__(first)
        for other in others:
            if self.with_images:
                target[:, :30] = super().__getitem__(other)[1][:, :30]
            else:
                target[:, :30] = as_ids(Image.open(self.root / f"masks/{other}.png"))[:, :30]
        return image, target


def quarantined(report):
    return [sample.id for sample, _ in report.quarantined]


@pytest.fixture
def spoilt(data):
    put(pairs(data) / "masks/3.png", dotted(stripes(3), 37))
    return data


@pytest.mark.parametrize(
    ("choose", "with_images"),
    [
        (lambda i: [i, i + 1], True),
        (lambda i: [i, i + 1], False),
        (lambda i: [i + 1, i], True),
        (lambda i: [i, i ^ 1], True),
        (lambda i: [i, i + 1] if i == 2 else [i], True),
        (lambda i: [*random.sample([i, i + 4], 2), i + 1], True),
    ],
)
def test_the_owner_of_the_bad_file_is_set_aside(spoilt, choose, with_images):
    report = check(Mixed(spoilt, choose, with_images), passes=2)
    assert errors(report) == [("class-out-of-range", "3", "masks/3.png")]
    assert (quarantined(report), listed(report)) == (["3"], BAD)


@pytest.mark.parametrize("with_images", [False, True])
def test_no_sample_answers_for_a_file_whose_owner_was_not_fetched(spoilt, with_images):
    report = check(Mixed(spoilt, lambda i: [i, i + 3], with_images), limit=2)
    assert [path for _, _, path in errors(report)] == ["masks/3.png"] and listed(report) == set()
    assert "1 error, and no sample is quarantined for it." in str(report).splitlines()


@pytest.mark.parametrize("name", sorted(BAD))
def test_a_damaged_file_of_a_neighbour(data, name):
    put(pairs(data) / name, b"broken")
    report = check(Mixed(data, lambda i: [i, i + 1]))
    assert (quarantined(report), listed(report)) == (["3"], BAD)


def test_all_labels_of_one_sample_leave_together(spoilt):
    def with_edges(path):
        Image.open(path.replace("masks", "labels"))
        return Image.open(path)

    pairs(spoilt, labels="labels/{}.png")
    assert listed(check(Files(spoilt, read=with_edges))) == {*BAD, "labels/3.png"}


def test_a_file_that_two_items_show_counts_once(data):
    for index in range(13):
        label = stripes(index, (0, 1, 37) if index in (3, 11) else (0, 1))
        put(data / f"masks/{index}.png", label)
        put(data / f"images/{index}.jpg", np.dstack([label] * 3))
    report = check(Mixed(data, lambda i: [i, i + 1] if i in (2, 10) else [i]), classes=3)
    assert (quarantined(report), causes(report)) == (["3", "11"], [])
