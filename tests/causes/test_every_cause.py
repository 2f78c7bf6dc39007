"""Each cause where it is named, and a near miss where it must not be. A new cause needs a line in `CASES`."""

import cv2
import numpy as np
import pytest
from habit_sets import MISTAKES, padded_with, streets_through
from live_sets import Files, as_ids, causes, check
from make import HEIGHT, LFS_POINTER, WIDTH, binary, encoded, pairs, photo, put, scan, stripes, turned, with_palette
from odd_labels import cut_out, dithered, in_four_bits, matte, painted, smoothed
from PIL import Image
from scenes import deep_scan, scenes
from shape_sets import BOX, coco, every, yolo

from labelcheck.explain.answer import explain
from labelcheck.features import CAUSES

COLORS = np.uint8([(0, 0, 0), (200, 0, 0), (0, 200, 0)])
RAW_CITYSCAPES = (0, 1, 7, 8, 11, 21, 23, 26)


def masks(name="masks/{}.png", **settings):
    return lambda root, label: scan(pairs(root, label, labels=name), **settings)


def values(**settings):
    return lambda root, held: scan(pairs(root, of(*held)), **settings)


def loader(label=stripes, **settings):
    return lambda root, step: check(Files(pairs(root, label), step), **settings)


def boxes(root, box):
    return check([(np.zeros((3, 40, 60)), {"boxes": np.array([box]), "labels": np.array([1])})] * 4)


def documents(root, change):
    return scan(coco(root, change), task=None)


def rows(root, row):
    for path in yolo(root).glob("labels/*/*.txt"):
        put(path, row + "\n")
    return scan(root, task=None)


def moved_labels(root, move):
    photos, labels = scenes()
    return deep_scan(root, photos, move(labels))


def moved_images(root, moves):
    coco(root)
    for old, new in moves.items():
        put(root / new, (root / old).read_bytes())
        (root / old).unlink()
    return scan(root, task=None)


def part_of_coco(root, part):
    return scan(coco(root) / part, task=None)


def tagged_photo(root, orientation):
    put(coco(root) / "images/2.jpg", photo(2), exif=turned(orientation))
    return scan(root, task=None, image_reader="opencv")


def lost_labels(root, count):
    pairs(root)
    for index in range(count):
        (root / f"masks/{index}.png").unlink()
    return scan(root)


def pinned_pairs(root, labels):
    put(pairs(root, labels=labels) / "labelcheck.toml", 'pair = ["images/{} -> masks/{}"]\n')
    return scan(root)


def two_sets(root, second):
    pairs(pairs(root, of(0, 128, 255), labels="trimaps/{}.png"), of(*second))
    return scan(root, classes=3, labels=["masks", "trimaps"])


def two_jobs(root, second):
    for job, names in enumerate([("cat", "dog"), second]):
        pairs(root / f"job{job}", colored, 3, first=3 * job)
        put(root / f"job{job}/labelmap.txt", "background:0,0,0::\n{}:200,0,0::\n{}:0,200,0::\n".format(*names))
    return scan(root, classes=3)


def of(*held):
    return lambda seed: stripes(seed, held)


def colored(seed):
    return COLORS[stripes(seed, range(3))]


def grey_in_rgb(seed):
    return np.dstack([stripes(seed, range(3))] * 3)


def in_red(dtype):
    return lambda seed: cv2.imencode(".png", stripes(seed, range(4), dtype)[..., None] * dtype([0, 0, 1]))[1].tobytes()


def planes(on):
    return lambda seed: on * np.eye(4, dtype=np.uint8)[stripes(seed, range(4))]


def white_at(*indices):
    def label(seed):
        white = indices[seed % len(indices)]
        image = Image.fromarray(binary(seed) // 255 * white)
        image.putpalette(bytes(3 * white) + b"\xff" * 3)
        return image

    return label


def enlarged(how):
    return lambda seed: Image.fromarray(stripes(seed, (0, 9, 18))[:, ::3]).resize((WIDTH, HEIGHT), how)


def padded(fill):
    return lambda mask: np.pad(as_ids(mask), 3, constant_values=fill)


def mapped(table):
    return lambda mask: np.array([table.get(value, value) for value in range(256)])[np.array(mask)]


def divided(by):
    return lambda mask: np.array(mask, np.float32) / by


def each(move):
    return lambda labels: [move(label) for label in labels]


def only_first(move):
    return lambda labels: [move(labels[0]), *labels[1:]]


def shifted(label):
    return np.roll(label, 12, 1)


def first(key, count, **fields):
    return lambda document: [entry.update(fields) for entry in document[key][:count]]


def listed_as(name):
    return lambda document: [entry.update(file_name=name.format(entry["id"])) for entry in document["images"]]


# How to make a report, what to make it from for a hit, and what for a near miss.
CASES = {
    # Loaders.
    **{cause: (streets_through, step, padded_with(255)) for cause, step in MISTAKES.items()},
    "swapped-axes": (boxes, [5.0, 42, 25, 55], [42.0, 5, 75, 25]),
    "fill-value": (loader(), padded(254), padded(255)),
    "incomplete-map": (
        loader(of(0, 7, 8, 11, 26, 33)),
        mapped({0: 255, 7: 0, 8: 1, 11: 2, 26: 3}),
        mapped({0: 255, 7: 0, 8: 1, 11: 2, 26: 3, 33: 255}),
    ),
    "divided-twice": (loader(binary, task="binary"), divided(255 * 255), divided(255)),
    # Files and their pairs.
    "layout-changed": (pinned_pairs, "labels/{}.png", "masks/{}.png"),
    "lfs-not-pulled": (masks(), lambda _: LFS_POINTER, lambda _: b"version 1\nsize 9\n"),
    "few-labels": (lost_labels, 6, 5),
    "other-resolution": (masks(), lambda s: stripes(s)[::2], lambda s: stripes(s)[:: 1 + s % 2]),
    # Labels that do not fit their images.
    "pairs-shuffled": (moved_labels, lambda x: [*x[1:], x[0]], lambda x: [x[1], x[0], *x[2:]]),
    "labels-flipped": (moved_labels, each(np.fliplr), only_first(np.fliplr)),
    "labels-shifted": (moved_labels, each(shifted), only_first(shifted)),
    # Polygons and boxes.
    "pixel-coordinates": (rows, "0 30 20 12 16", "0 1.2 0.5 0.2 0.4"),
    "escaped-line-breaks": (rows, f"0 {BOX}\\n1 {BOX}", f"0 {BOX};1 {BOX}"),
    "ids-from-one": (rows, f"1 {BOX}\n2 0.2 0.2 0.1 0.1", f"0 {BOX}\n2 0.2 0.2 0.1 0.1"),
    "corner-boxes": (documents, every("annotations", bbox=[10, 5, 40, 25]), every("annotations", bbox=[10, 5, 50, 35])),
    "centre-boxes": (
        documents,
        every("annotations", bbox=[25, 15, 30, 20]),
        every("annotations", bbox=[25, 5, 30, 20]),
    ),
    "repeated-ids": (documents, every("annotations", id=100), first("annotations", 2, id=100)),
    "quoted-numbers": (documents, every("annotations", area="600"), every("annotations", area="large")),
    "two-point-polygons": (
        documents,
        every("annotations", segmentation=[[10, 5, 40, 25]]),
        every("annotations", segmentation=[[10, 5]]),
    ),
    "swapped": (documents, every("images", width=HEIGHT, height=WIDTH), every("images", width=HEIGHT, height=80)),
    "resized": (documents, every("images", width=120, height=80), every("images", width=HEIGHT, height=WIDTH)),
    "images-renamed": (documents, listed_as("{}.png"), listed_as("other_{}.png")),
    "images-misplaced": (moved_images, {"images/1.jpg": "images/more/1.jpg"}, {"images/1.jpg": "images/more/9.jpg"}),
    "images-elsewhere": (part_of_coco, "annotations", "."),
    "exif-rotation": (tagged_photo, 6, 3),
    # What the ids mean.
    "mapped-twice": (values(preset="gta5"), range(19), RAW_CITYSCAPES),
    "cityscapes-label-ids": (values(classes=19), RAW_CITYSCAPES, (0, 1, 7, 8, 11, 19, 20, 21)),
    "instance-ids": (masks(classes=2), lambda s: stripes(s, range(4 + s)), of(*range(13))),
    "colors-as-gray": (values(classes=3), (0, 38, 75), (0, 40, 80)),
    "soft-mask": (masks(classes=2), matte, lambda s: matte(s) // 128 * 255),
    "binary-255": (values(classes=2), (0, 0, 255), (0, 1, 255)),
    "unmapped-ignore": (values(classes=4), (0, 1, 2, 3, 255), (0, 1, 2, 3, 4)),
    "sparse-ids": (values(classes=3), (0, 100, 200), (1, 2, 3)),
    "one-based-ids": (values(classes=3), (1, 2, 3), (1, 2, 3, 4)),
    "too-few-classes": (values(classes=3), (0, 1, 2, 3, 4), (0, 1, 2, 255)),
    # Values that no flag cures.
    "wide-color": (masks(), in_red(np.uint16), in_red(np.uint8)),
    "channel-per-class": (masks("masks/{}.npy", classes=4), planes(1), planes(7)),
    "tables-disagree": (two_jobs, ("dog", "cat"), ("cat", "dog")),
    "jpeg-noise": (
        masks("masks/{}.jpg", classes=2),
        lambda s: encoded(binary(s), "JPEG"),
        lambda s: encoded(binary(s), "PNG"),
    ),
    "not-a-mask": (masks(classes=3), photo, colored),
    "smooth-resize": (masks(classes=19), enlarged(Image.Resampling.BILINEAR), enlarged(Image.Resampling.NEAREST)),
    "smoothed-colors": (masks(classes=3), smoothed, painted),
    "dithered-palette": (masks(classes=3), dithered, lambda s: with_palette(stripes(s, range(5)))),
    "scaled-ids": (masks(classes=6), lambda s: in_four_bits(stripes(s, (0, 1, 5))), of(0, 17, 85)),
    "several-meanings": (two_sets, (0, 255), (0, 128, 255)),
    "labels-turned": (masks(), lambda s: stripes(s).T, lambda s: stripes(s)[::2, ::2]),
    "too-few-bits": (masks(classes=4), lambda s: Image.frombytes("P", (WIDTH, HEIGHT), stripes(s).tobytes()), of(0, 1)),
    "nodata-in-labels": (
        masks("masks/{}.tif"),
        lambda s: stripes(s, (0, 1, 2, 3, -3.4e38), np.float32),
        lambda s: stripes(s, (0, 1, 2, 3, -9999), np.float32),
    ),
    "corner-rows": (rows, "0 0.1 0.2 0.6 0.7", "0 0.9 0.9 0.3 0.3"),
    "relative-boxes": (
        documents,
        every("annotations", bbox=[0.1, 0.1, 0.5, 0.5], segmentation=[]),
        every("annotations", bbox=[10, 10, 0.5, 0.5], segmentation=[]),
    ),
    # How the labels are read.
    "shape-in-alpha": (masks(task="binary"), cut_out, matte),
    "label-scaled": (lambda root, reader: scan(pairs(root), reader=reader), "to-tensor", "pillow"),
    "palette-as-gray": (masks(classes=2, reader="opencv-gray"), lambda s: with_palette(stripes(s, (0, 1))), of(0, 38)),
    "gray-as-palette": (masks(classes=2), white_at(1, 2), white_at(2)),
    "gray-as-rgb": (masks(classes=3), grey_in_rgb, colored),
    "color-labels": (masks(classes=3), colored, grey_in_rgb),
    "unscaled-mask": (values(task="binary", scale=1), (0, 0, 255), (0, 0, 1)),
    "already-scaled": (values(task="binary"), (0, 0, 1), (0, 1, 2)),
    "classes-as-target": (values(task="binary"), (0, 76, 150), (0, 0, 255)),
}


def test_every_cause_has_a_case():
    assert CASES.keys() == CAUSES.keys()


@pytest.mark.parametrize("cause", CASES)
def test_the_cause_is_named(data, cause):
    report_of, hit, _ = CASES[cause]
    assert cause in causes(report_of(data, hit))


@pytest.mark.parametrize("cause", CASES)
def test_the_cause_is_not_named_in_a_near_miss(data, cause):
    report_of, _, near_miss = CASES[cause]
    report = report_of(data, near_miss)
    assert report.dataset.samples or report.findings, "nothing was checked"
    assert cause not in causes(report)


@pytest.mark.parametrize("cause", CAUSES)
def test_the_cause_says_what_it_is_and_what_to_do(cause):
    assert len(CAUSES[cause].doc.split("\n\n")) == 2


@pytest.mark.parametrize("cause", CAUSES)
def test_the_cause_is_explained(cause):
    first_words = " ".join(CAUSES[cause].summary.split()[:6])
    assert first_words in " ".join(explain(cause).split())
