"""A file is blamed, or cleared, only as far as its values prove it."""

import random

import numpy as np
import pytest
from live_sets import Files, as_ids, causes, check, errors, listed
from make import binary, dotted, pairs, put, stripes
from PIL import Image

BAD = {"images/3.jpg", "masks/3.png"}


def plain(seed):
    return stripes(seed, (0, 1, 2))


def smooth(mask):
    return as_ids(mask.resize((97, 70), Image.Resampling.BILINEAR))


def by_equality(mask):
    return np.stack([np.array(mask) == value for value in range(3)]).astype(np.float32)


def found(report, rule):
    return [finding for finding in report.findings if finding.rule == rule]


@pytest.mark.parametrize("place", [2, 28])
def test_one_sample_can_prove_a_smooth_resize(data, place):
    for index in range(30):
        put(data / f"masks/{index}.png", stripes(index, (0, 2) if index == place else (0, 1)))
        put(data / f"images/{index}.jpg", np.zeros((40, 60, 3), np.uint8))
    report = check(Files(data, smooth), classes=3)
    assert (causes(report), listed(report)) == (["smooth-resize"], set())
    assert [sample for _, sample, _ in errors(report)] == [str(place)]


def test_padding_with_an_id_between_is_no_resize(data):
    pairs(data, lambda seed: stripes(seed, (0, 2)))
    assert check(Files(data, lambda mask: np.pad(as_ids(mask), 1, constant_values=1)), classes=3).ok


def test_a_smooth_resize_before_an_id_map(data):
    pairs(data, lambda seed: stripes(seed, (0, 10, 20, 30, 39)))
    report = check(Files(data, lambda mask: smooth(mask) // 2), classes=20)
    assert (causes(report), len(errors(report)), listed(report)) == (["smooth-resize"], 1, set())
    assert len([finding for finding in report.findings if finding.severity != "note"]) == 1


def test_seams_in_memory_are_not_laid_at_the_files(data):
    dataset = Files(pairs(data, lambda seed: stripes(seed, (0, 6, 12, 18))), smooth)
    (diagnosis,) = check([dataset[index] for index in range(10)], classes=19).diagnoses
    assert diagnosis.cause == "smooth-resize" and "loader" in diagnosis.advice


def test_a_smooth_resize_hides_no_bad_file(data):
    put(pairs(data, plain) / "masks/3.png", stripes(3, (0, 37, 1, 37, 2)))
    report = check(Files(data, smooth), classes=3)
    (diagnosis,) = report.diagnoses
    assert "37" in diagnosis.advice and "masks/3.png" in diagnosis.advice and "No file" not in diagnosis.advice


@pytest.mark.parametrize(
    "step", [lambda mask: np.array([0, 2, 1])[np.array(mask)], lambda mask: np.eye(3)[as_ids(mask)].T, by_equality]
)
def test_a_stray_id_that_never_reaches_the_target(data, step):
    put(pairs(data, plain) / "masks/3.png", dotted(plain(3), 37))
    report = check(Files(data, step), classes=3)
    (error,) = [finding for finding in report.findings if finding.severity == "error"]
    assert listed(report) == BAD and "holds 37" in error.message and not found(report, "target-dtype")


def test_a_raw_id_that_a_table_lacks_quarantines_nothing(data):
    put(pairs(data, lambda seed: stripes(seed, (7, 8, 26))) / "masks/3.png", stripes(3, (7, 8, 33)))
    report = check(Files(data, lambda mask: (np.arange(27) % 3)[np.array(mask)]), classes=3)
    assert listed(report) == set() and "holds 33" in found(report, "loader-error")[0].message


def test_a_table_that_most_files_outgrow_quarantines_nothing(data):
    put(pairs(data, lambda seed: stripes(seed, (0, 1, 3))) / "masks/3.png", plain(3))
    report = check(Files(data, lambda mask: np.arange(3)[np.array(mask)]), classes=3)
    assert (len(errors(report)), listed(report)) == (1, set())


def test_an_exception_that_sound_files_get_too_blames_none(data):
    def read(path):
        mask = Image.open(path)
        assert not path.endswith(("3.png", "5.png"))
        return mask

    put(pairs(data, plain) / "masks/3.png", dotted(plain(3), 37))
    assert listed(check(Files(data, read=read), classes=3)) == set()


def test_void_may_have_no_channel(data):
    dataset = Files(pairs(data, lambda seed: stripes(seed, (0, 1, 2, 255))), by_equality)
    assert [finding for finding in check(dataset, classes=3).findings if finding.severity != "note"] == []
    assert found(check([dataset[0]], classes=3), "classless-pixels")


def test_a_constant_file_does_not_answer_for_a_loader_that_flattens_all(data):
    put(pairs(data, plain) / "masks/3.png", plain(3) * 0)
    assert len(found(check(Files(data, lambda mask: as_ids(mask) * 0 + 255)), "all-ignored")) == 1
    assert listed(check(Files(data, lambda mask: as_ids(mask) * np.nan), task="binary")) == set()


@pytest.mark.parametrize("values", [(0, 255), (0, 90, 255)])
def test_divided_twice(data, values):
    pairs(data, lambda seed: stripes(seed, values))
    report = check(Files(data, lambda mask: np.array(mask, np.float32) / 255 / 255), task="binary")
    assert (causes(report), len(errors(report)), listed(report)) == (["divided-twice"], 1, set())


def test_nan_in_the_image_is_told_of_the_image(data):
    class Spoilt(Files):
        def __getitem__(self, index):
            image, target = super().__getitem__(index)
            return image * np.nan, target

    report = check(Spoilt(pairs(data)))
    assert errors(report) == [("non-finite", "0", "images/0.jpg")]
    assert "image" in found(report, "non-finite")[0].message and "%" not in found(report, "non-finite")[0].message


def test_more_passes_clear_a_crop_that_seldom_hits(data):
    pairs(data, binary)
    (finding,) = found(check(Files(data, lambda mask: as_ids(mask) * 0), classes=2), "constant-labels")
    assert "passes" in finding.message and "255" in finding.message
    seldom = Files(data, lambda mask: as_ids(mask) // 255 * (random.random() < 0.03))
    seed = next(seed for seed in range(9) if not check(seldom, classes=2, seed=seed).ok)
    assert check(seldom, classes=2, seed=seed, passes=20).ok


def test_no_ignore_value_is_assumed_for_a_fill(data):
    dataset = Files(pairs(data, plain), lambda mask: np.pad(as_ids(mask), 2, constant_values=-1))
    assert "valid id" in check(dataset, classes=3).diagnoses[0].advice
    assert "250" in check(dataset, classes=3, ignore=250).diagnoses[0].advice
