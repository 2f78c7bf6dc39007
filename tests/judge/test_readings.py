"""Classes are not taken for soft targets, nor soft targets for classes, and no rare class is dropped."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from make import binary, dotted, found, pairs, put, run, scan, stripes, with_palette
from PIL import Image, ImageFilter

COLORS = np.array([(0, 0, 0), (255, 0, 0), (0, 255, 74), (149, 0, 255)], np.uint8)


def soft(seed):
    y, x = np.ogrid[:40, :60]
    disc = (np.hypot(x - 24 - seed, y - 20) < 15).astype(np.uint8) * 255
    return np.array(Image.fromarray(disc).filter(ImageFilter.GaussianBlur(0.7)))


def test_the_check_for_blank_labels_finds_them(data):
    other = scan(pairs(data, lambda seed: with_palette(binary(seed) // 255), 3), task=None).other_reading
    assert other.flags == ["--task", "binary", "--reader", "to-tensor"]
    assert run(*shlex.split(other.command)[1:]).returncode == 1


def test_the_other_reading_of_a_palette_counts_its_indices(data):
    assert "up to 255" in scan(pairs(data, lambda seed: with_palette(binary(seed)), 3), task=None).other_reading.message


def test_ids_are_faint_targets_and_a_soft_rim_is_not(data):
    put(pairs(data, lambda seed: stripes(seed, (0, 1, 2)), 4) / "masks/0.png", stripes(0, (0, 1)))
    report = scan(data, task="binary")
    assert len(report.quarantined) == 4 and report.diagnoses[0].flags[-2:] == ["--classes", "3"]
    put(pairs(data, soft, 4) / "masks/0.png", soft(0) * (soft(0) < 30))
    report = scan(data, task="binary", strict=True)
    assert report.ok and not report.diagnoses


@pytest.mark.parametrize("stored", [with_palette, COLORS.__getitem__], ids=["palette", "colours"])
def test_the_brightness_of_classes_is_neither_passed_nor_written(data, stored):
    report = scan(pairs(data, lambda seed: stored(stripes(seed, (0, 1, 2))), 3), task="binary")
    assert ("classes-as-target", None) in found(report, "warning")
    assert report.diagnoses[0].flags[report.diagnoses[0].flags.index("--classes") + 1] == "3"
    assert run("fix", data, "--task", "binary", "--output", "out", "--jobs", 1).returncode
    assert not Path("out/masks/0.png").exists()


def test_a_few_grey_masks_among_white_ones_are_named_and_are_no_cause(data):
    put(pairs(data, binary, 12) / "masks/4.png", binary(4) // 255 * 38)
    report = scan(data, task="binary")
    assert found(report, "warning") == {("classes-as-target", "masks/4.png")} and not report.diagnoses


def test_soft_masks_are_the_cause_where_several_classes_are_expected(data):
    (cause,) = scan(pairs(data, soft, 4), classes=4).diagnoses
    assert (cause.cause, cause.flags, cause.fix_command) == ("soft-mask", [], None)


def two_whites(data):
    return pairs(data, lambda seed: binary(seed) // 255 * (251 if seed < 3 else 255), 8)


def test_two_whites_are_one_foreground(data):
    assert scan(two_whites(data), classes=2).diagnoses[0].flags == ["--map", "251=1,255=1"]


def test_labels_that_fail_do_not_hide_an_ignored_foreground(data):
    assert ("foreground-ignored", None) in found(scan(two_whites(data), classes=2, ignore=255), "error")
    assert run("fix", data, "--classes", 2, "--ignore", 255, "--output", "out").returncode == 2
    assert not Path("out").exists()


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_a_channel_for_each_class_is_named_once(data, dtype):
    pairs(data, lambda seed: np.eye(4, dtype=dtype)[stripes(seed, range(4))], 4, labels="masks/{}.npy")
    (cause,) = scan(data, classes=4).diagnoses
    assert cause.cause == "channel-per-class" and scan(data, task="binary", disable=["multi-channel"]).ok


def test_a_rare_colour_is_kept_or_named(data):
    pairs(data, lambda seed: COLORS[stripes(seed, (0, 1, 2, 3) if seed == 4 else (0, 1, 2))], 8)
    assert scan(data, task=None).suggested_flags[-2:] == ["--classes", "4"]
    assert "#9500ff" in scan(data, classes=3).diagnoses[0].effect


def test_a_rare_shade_of_a_class_is_stray(data):
    colors = np.array([*COLORS[:3], (245, 8, 0)], np.uint8)
    pairs(data, lambda seed: colors[stripes(seed, (0, 1, 2, 3) if seed == 4 else (0, 1, 2))], 8)
    assert scan(data, task=None).suggested_flags[-2:] == ["--classes", "3"]


def test_mattes_with_a_grey_palette_are_targets(data):
    matte = np.pad(np.arange(120, dtype=np.uint8).reshape(2, 60) * 2, ((19, 19), (0, 0)), constant_values=(0, 255))
    assert scan(pairs(data, lambda seed: Image.fromarray(matte).convert("P"), 3), task=None).settings.task == "binary"


def test_soft_masks_with_a_tint_are_targets(data):
    pairs(data, lambda seed: np.dstack([soft(seed).clip(7), soft(seed).clip(7), soft(seed).clip(5)]), 3)
    report = scan(data, task=None)
    assert report.settings.task == "binary" and report.findings == []


def test_palettes_of_black_and_white_are_targets(data):
    def label(seed):
        image = Image.fromarray(soft(seed) // 2 if seed < 3 else binary(seed) // 255)
        image.putpalette([0] * 3 + [255, 249, 249] * 255)
        return image

    assert scan(pairs(data, label, 8), task=None).suggested_flags == ["--task", "binary"]


def test_a_few_colour_files_among_palettes_get_one_table(data):
    pairs(data, lambda seed: with_palette(stripes(seed, (0, 1, 2))).convert("RGB" if seed < 2 else "P"), 20)
    assert scan(data, task=None).suggested_flags == ["--colors", "voc", "--classes", "3"]


def test_a_header_with_a_number_is_no_class(data):
    pairs(data, lambda seed: stripes(seed, (0, 1, 2)), 3)
    put(data / "class_dict.csv", "name,r,g,b,class_11\nsky,1,2,3,1\nroad,4,5,6,0\ncar,7,8,9,1\n")
    assert scan(data, task=None).suggested_flags == ["--classes", "3"]


@pytest.mark.parametrize(("other", "is_doubted"), [((0, 255), True), ((0, 76, 255), False)])
def test_two_encodings_are_pointed_out(data, other, is_doubted):
    pairs(data, lambda seed: stripes(seed, (0, 76, 226) if seed % 3 else other), 6)
    assert ("4 labels with 76" in scan(data, task=None).suggestion.message) == is_doubted


def test_a_foreground_is_not_called_void(data):
    assert not any("void" in finding.message for finding in scan(pairs(data, binary, 3), classes=2).findings)


def test_ids_that_count_from_one(data):
    pairs(
        data,
        lambda seed: np.pad(np.full((10, 10 + seed), 2, np.uint8), ((15, 15), (9, 41 - seed)), constant_values=1),
        3,
    )
    assert scan(data, task=None).suggested_flags[:2] == ["--classes", "2"]


def test_camvids_void_comes_first(data):
    assert scan(pairs(data, lambda seed: stripes(seed, range(12)), 3), classes=11).diagnoses[0].flags == [
        "--ignore",
        "11",
    ]


@pytest.mark.parametrize(("holders", "flags"), [(8, [["--ignore", "255"]]), (1, [])])
def test_specks_of_void_in_most_labels_are_a_cause(data, holders, flags):
    report = scan(pairs(data, lambda seed: dotted(stripes(seed, range(4)), 255 * (seed < holders))), classes=4)
    assert [diagnosis.flags for diagnosis in report.diagnoses] == flags
