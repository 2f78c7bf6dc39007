"""Is it the files, or is it the loader?"""

import random

import cv2
import nibabel
import numpy as np
import pytest
from cv2 import imread
from live_sets import Files, as_ids, causes, check, errors, listed
from make import binary, dotted, pairs, put, stripes, with_palette
from PIL import Image

NEAREST, BILINEAR, BICUBIC = Image.Resampling.NEAREST, Image.Resampling.BILINEAR, Image.Resampling.BICUBIC


def blocks(values):
    def label(seed):
        cells = np.random.default_rng(seed).permutation(np.resize(np.array(values, np.uint8), 48))
        return cells.reshape(6, 8).repeat(8, 0).repeat(8, 1)

    return label


def resized(how, size=(90, 70)):
    return lambda mask: as_ids(mask.resize(size, how))


def mapped(table):
    return lambda mask: np.array([table.get(value, value) for value in range(256)])[np.array(mask)]


def reduced(mask):
    ids = as_ids(mask)
    return np.where((ids == 0) | (ids == 255), 255, ids - 1)


CITY, RAW = [*range(19), 255], {0: 255, 7: 0, 8: 1, 11: 2, 26: 3}
MISTAKES = {
    "divided": (CITY, lambda mask: np.array(mask, np.float32) / 255, "label-scaled"),
    "divided and cut": (range(19), lambda mask: as_ids(np.array(mask) / 255), "label-scaled"),
    "divided and cut, with void": (CITY, lambda mask: as_ids(np.array(mask) / 255), "label-scaled"),
    "bilinear": (CITY, resized(BILINEAR), "smooth-resize"),
    "bicubic": (CITY, resized(BICUBIC), "smooth-resize"),
    "bilinear, smaller": (CITY, resized(BILINEAR, (45, 35)), "smooth-resize"),
    "bilinear, in range": ([0, 6, 12, 18], resized(BILINEAR), "smooth-resize"),
    "bilinear, no new value": (range(19), resized(BILINEAR), "smooth-resize"),
    "bilinear floats": ([0, 1], lambda mask: cv2.resize(np.array(mask, np.float32), (90, 70)), "smooth-resize"),
    "padded": (CITY, lambda mask: np.pad(as_ids(mask), 3, constant_values=-1), "fill-value"),
    "rotated": (CITY, lambda mask: as_ids(mask.rotate(4, fillcolor=250)), "fill-value"),
    "mapped, then padded": (list(RAW), lambda mask: np.pad(mapped(RAW)(mask), 3, constant_values=-1), "fill-value"),
    "map": ([*RAW, 33], mapped(RAW), "incomplete-map"),
}
SOUND = {
    "nearest": (CITY, resized(NEAREST)),
    "nearest, tiny": (CITY, resized(NEAREST, (11, 9))),
    "rotated": (CITY, lambda mask: as_ids(mask.rotate(random.uniform(-30, 30), fillcolor=255))),
    "padded with class 0": (range(1, 19), lambda mask: np.pad(as_ids(mask), 1)),
    "cropped": (CITY, lambda mask: as_ids(mask)[4:20, 4:20]),
    "mapped": (list(RAW), mapped(RAW)),
    "reduced": (range(20), reduced),
    "one-hot": (range(19), lambda mask: np.eye(19, dtype=np.float32)[np.array(mask)].transpose(2, 0, 1)),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_one_error_and_no_file_is_blamed(data, name):
    values, step, cause = MISTAKES[name]
    report = check(Files(pairs(data, blocks(values)), step), classes=19, ignore=255)
    assert (causes(report), len(errors(report)), listed(report)) == ([cause], 1, set())


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_transform_passes(data, name):
    values, step = SOUND[name]
    report = check(Files(pairs(data, blocks(values)), step), classes=19, ignore=255, passes=2)
    assert (errors(report), causes(report)) == ([], [])


def test_a_threshold_is_no_mistake(data):
    pairs(data, blocks([0, 3, 250, 255]))
    assert check(Files(data, lambda mask: as_ids(np.array(mask) > 127)), classes=2).ok


def test_a_palette_that_is_read_as_gray(data):
    pairs(data, lambda seed: with_palette(stripes(seed, (0, 1, 2, 3))))
    report = check(Files(data, lambda mask: as_ids(mask.convert("L"))))
    assert (causes(report), listed(report)) == (["palette-as-gray"], set())


def nifti(path):
    return np.asarray(nibabel.load(path).dataobj)


@pytest.mark.parametrize(
    ("extension", "read"),
    [
        ("png", Image.open),
        ("png", lambda p: cv2.imread(p, 0)),
        ("png", lambda p: imread(p, 0)),
        ("npy", np.load),
        ("nii.gz", nifti),
    ],
)
def test_a_bad_file_is_named_whoever_reads_it(data, extension, read):
    pairs(data, labels="unused/{}.png")
    (data / "b").mkdir()
    for index in range(10):
        label, path = dotted(stripes(3), 37) if index == 3 else stripes(index), data / f"b/{index}.{extension}"
        nibabel.save(nibabel.Nifti1Image(label, np.eye(4)), path) if read is nifti else put(path, label)
    report = check(Files(data, read=read, labels=f"b/{{}}.{extension}"))
    assert errors(report) == [("class-out-of-range", "3", f"b/3.{extension}")]
    assert listed(report) == {"images/3.jpg", f"b/3.{extension}"}


@pytest.mark.parametrize(
    ("values", "step", "classes"),
    [(range(5), reduced, 4), ([0, 255], mapped({255: 1}), 2), ([1, 2, 3], lambda mask: np.pad(as_ids(mask), 2), 4)],
)
def test_a_bad_file_is_named_behind_a_transform(data, values, step, classes):
    put(pairs(data, blocks(values)) / "masks/3.png", dotted(blocks(values)(3), 37))
    report = check(Files(data, step), classes=classes, ignore=255)
    assert listed(report) == {"images/3.jpg", "masks/3.png"}


def test_a_bad_file_beside_a_bad_transform(data):
    put(pairs(data) / "masks/3.png", dotted(stripes(3), 37))
    report = check(Files(data, lambda mask: np.pad(as_ids(mask), 2, constant_values=99)))
    assert (causes(report), listed(report)) == (["fill-value"], {"images/3.jpg", "masks/3.png"})


def test_a_value_of_the_loaders_own_making_blames_no_file(data):
    report = check(Files(pairs(data), lambda mask: dotted(as_ids(mask), 37)))
    assert (len(errors(report)), listed(report)) == (1, set())


def test_without_files_nothing_is_quarantined(data):
    put(pairs(data) / "masks/3.png", dotted(stripes(3), 37))
    report = check([Files(data)[index] for index in range(10)])
    assert (errors(report), listed(report)) == ([("class-out-of-range", "3", None)], set())
    assert "untraced-label" in {finding.rule for finding in report.findings}


def test_a_mosaic_sets_aside_only_the_bad_pair(data):
    class Mosaic(Files):
        def __getitem__(self, index):
            parts = [Files.__getitem__(self, (index + step) % 10) for step in (0, 1)]
            return tuple(np.concatenate(part, -1) for part in zip(*parts, strict=True))

    put(pairs(data) / "masks/3.png", dotted(stripes(3), 37))
    assert listed(check(Mosaic(data))) == {"images/3.jpg", "masks/3.png"}


def test_targets_are_judged_unscaled(data):
    pairs(data, binary)
    report = check(Files(data, lambda mask: np.array(mask, np.float32)), task="binary")
    assert [rule for rule, _, _ in errors(report)] == ["value-out-of-range"] and listed(report) == set()

    put(data / "masks/3.png", binary(3) // 255)
    report = check(Files(data, lambda mask: np.array(mask, np.float32)[None] / 255), task=None)
    assert errors(report) == [("faint-mask", "3", "masks/3.png")] and report.settings.task == "binary"


def test_a_cure_is_a_call_that_passes(data):
    import labelcheck

    dataset = Files(pairs(data))
    command = check(dataset, classes=4).diagnoses[0].command
    assert eval(command, {"labelcheck": labelcheck, "data": dataset}).ok
