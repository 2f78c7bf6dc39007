"""Every data file is checked, or counted as unchecked, unless convention makes it a by-product."""

import random
from contextlib import suppress

import numpy as np
import pytest
from make import FOUR, found, pairs, photo, put, run, scan, stripes, with_palette

from labelcheck import LabelcheckError

LAYOUTS = [
    ("images/{}.jpg", "masks/{}.png"),
    ("train/{}.png", "trainannot/{}.png"),
    ("cases/c{}/scan.png", "cases/c{}/mask.png"),
    ("Bilder/{}.jpg", "Bilder/{}.png"),
    ("rgb/val/{}_left.png", "gt/val/{}_labelTrainIds.png"),
]
PHOTOS = ["depth/{}.png", "thermal/t_{}.png", "test/{}.jpg", "docs/logo.png", "images/output/{}.jpg", "B/{}.png"]
MASKS = ["masks_v2/{}.png", "runs/1/labels/{}.png", "results/{}.png", "edges/{}.png", "masks/{}_old.png", "roi.bmp"]
BY_PRODUCTS = ["predictions/{}.png", "overlays/{}.png"]


@pytest.mark.parametrize("seed", range(12))
def test_no_spoilt_file_passes_a_strict_scan(data, seed):
    rng = random.Random(seed)
    images, labels = LAYOUTS[seed % len(LAYOUTS)]
    count = rng.choice([1, 2, 5, 9])
    pairs(data, count=count, images=images, labels=labels)
    for pattern in rng.sample(PHOTOS + MASKS + BY_PRODUCTS, rng.randrange(4)):
        for index in range(rng.randint(1, count)):
            put(data / pattern.format(index), photo(50 + index) if pattern in PHOTOS else stripes(50 + index))
    files = [path for path in sorted(data.rglob("*.*")) if path.parent.name not in ("predictions", "overlays")]
    for path in rng.sample(files, min(len(files), 8)):
        content = path.read_bytes()
        path.write_bytes(content[:40])
        with suppress(LabelcheckError):  # To refuse the job is no all-clear either.
            assert not scan(data, strict=True, disable="absent-class,sort-order").ok, path
        path.write_bytes(content)


def test_by_products_raise_no_doubt(data):
    pairs(data, labels="gt/{}_labelTrainIds.png")
    for index in range(10):
        put(data / f"gt/{index}_labelIds.png", stripes(index, (7, 8)))
        put(data / f"gt/{index}_instanceIds.png", stripes(index, (7, 26001), np.uint16))
        put(data / f"gt/{index}_color.png", with_palette(stripes(index)).convert("RGB"))
        put(data / f"predictions/{index}.png", stripes(index))
    report = scan(data)
    assert not report.unchecked and not found(report) and sum(item.files for item in report.dataset.passed_over) == 40


@pytest.mark.parametrize("shown", ["human", "object"])
def test_a_binary_mask_is_no_colour_preview_and_no_instance_map(data, shown):
    pairs(data, labels="masks_car/{}.png")
    pairs(data, lambda seed: stripes(seed, (0, 1)), labels=f"masks_{shown}/{{}}.png")
    assert [item.files for item in scan(data).unchecked] == [10]


def test_a_region_mask_loses_to_the_classes(data):
    for index in range(3):
        put(data / f"p{index}/flair.png", photo(index))
        put(data / f"p{index}/tumour.png", stripes(index))
        put(data / f"p{index}/brainmask.png", stripes(index, (0, 1)))
    assert [pairing.labels for pairing in scan(data).dataset.pairings] == ["*/tumour.png"]


def test_layout_shows_the_rules_and_a_way_to_the_runner_up(data):
    pairs(pairs(data), lambda seed: stripes(seed, (0, 9)), labels="runs/exp1/labels/{}.png")
    lines = run("layout", data).stdout.splitlines()
    assert any("images/{}.* -> masks/{}.*" in line for line in lines[: lines.index("Runners-up")])
    flag, pattern = next(line for line in lines if "to use it" in line).split()[-2:]
    assert run("scan", data, *FOUR).returncode == 0
    assert run("scan", data, *FOUR, flag, pattern.strip("'")).returncode == 1


def test_init_stores_the_rules_and_a_later_rival_does_not_win(data):
    pairs(data, images="train/images/{}.jpg", labels="train/masks/{}.png")
    assert run("init", data, *FOUR).returncode == 0
    pairs(data, lambda seed: stripes(seed, (0, 9)), images="train/images/{}.jpg", labels="train/gt/{}.png")
    for folder in (data, data / "train"):
        report = scan(folder)
        assert not found(report) and [item.files for item in report.unchecked] == [10]


def test_lists_of_tags_are_no_labels(data):
    for index in range(9):
        put(data / f"photos/{index}.jpg", photo(index))
        name, content = ("pixels", stripes(index)) if index < 4 else ("tags", np.arange(3))
        put(data / f"annotations/{name}/{index}.npy", content)
    report = scan(data)
    assert report.to_dict()["summary"]["pairs"] == 4 and report.unchecked
    assert found(report) == {("missing-label", f"photos/{index}.jpg") for index in range(4, 9)}
    assert [each.cause for each in report.diagnoses] == ["few-labels"]


def test_an_export_with_one_object_in_each_picture_has_instance_maps(data):
    pairs(data, labels="SegmentationClass/{}.png")
    pairs(data, lambda seed: stripes(seed, (0, 1)), labels="SegmentationObject/{}.png")
    report = scan(data)
    assert not report.unchecked and [item.files for item in report.dataset.passed_over] == [10]


def test_masks_beat_lists_of_tags_with_a_better_name(data):
    pairs(pairs(data), lambda seed: np.zeros(3, np.uint8), labels="gt/{}.npy")
    assert [pairing.labels for pairing in scan(data).dataset.pairings] == ["masks/*.png"]


def test_a_trial_whose_files_are_all_called_test_is_no_test_split(data):
    pairs(data, lambda seed: stripes(seed, (0,)), images="images/test{:03}.jpg", labels="masks/test{:03}.png")
    assert [finding.rule for finding in scan(data).findings if finding.severity == "error"] == ["constant-labels"]
