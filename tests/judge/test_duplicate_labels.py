"""Labels that are shared for a good reason are not reported."""

import numpy as np
import pytest
from clouds import regions, scene
from make import put, scan


def duplicates(root, labels, images=None):
    for index, label in enumerate(labels):
        put(root / f"images/{index:02d}.jpg", scene(images[index] if images else index))
        put(root / f"masks/{index:02d}.png", label)
    return [(f.path, *f.related) for f in scan(root).findings if f.rule == "duplicate-label"]


@pytest.mark.parametrize(
    ("seeds", "expected"),
    [
        ((0, 1, 1, 3), [("masks/02.png", "masks/01.png")]),
        ((0, 1, 0, 3, 4, 0), [("masks/02.png", "masks/00.png", "masks/05.png")]),
        ((0, 1, 1, 1, 1, 5), []),
        ((0, 1, 2, 3) * 2, []),
    ],
    ids=["neighbours", "one finding for three", "a still scene", "a habit of the dataset"],
)
def test_shared_labels(data, seeds, expected):
    assert duplicates(data, map(regions, seeds)) == expected


def test_a_pause_in_a_video(data):
    assert duplicates(data, [np.roll(regions(0), shift, axis=0) for shift in (0, 1, 1, 2)]) == []


def test_copies_of_an_image_share_their_label(data):
    assert duplicates(data, map(regions, (0, 1, 2, 0)), images=(0, 1, 2, 0)) == []


def test_a_large_disc_is_a_simple_shape(data):
    disc = (np.hypot(*np.ogrid[-72:72, -96:96]) < 60).astype(np.uint8)
    assert duplicates(data, [disc, regions(1), regions(2), disc]) == []


def test_an_ignored_frame_is_a_simple_shape(data):
    frame = np.pad(np.zeros((140, 188), np.uint8), 2, constant_values=255)
    assert duplicates(data, [frame, regions(1), regions(2), frame]) == []


def test_a_turned_label_is_another_label(data):
    label = np.pad(regions(0)[2:-2, 2:-2], 2)
    label[1, 1:9] = (1, 1, 2, 2, 3, 3, 0, 0)
    label[-2] = label[1, ::-1]
    assert duplicates(data, [label, regions(1), regions(2), label[::-1, ::-1]]) == []
    assert duplicates(data, [label, regions(1), regions(2), label]) == [("masks/03.png", "masks/00.png")]
