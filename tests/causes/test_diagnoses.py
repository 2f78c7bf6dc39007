"""One cause behind many findings, and flags that give exactly what they promise."""

import numpy as np
import pytest
from make import FOUR, LFS_POINTER, binary, dotted, pairs, photo, put, run, run_json, scan, stripes, with_palette
from PIL import Image

RAW_CITYSCAPES = (0, 1, 7, 8, 11, 21, 23, 26)
OWN_COLORS = np.array([[0, 0, 0], [9, 200, 30], [250, 50, 83]], np.uint8)


def of(*values):
    return lambda seed: stripes(seed, values)


def shuffled_greys(seed):
    white = 1 + seed % 2
    image = Image.fromarray(binary(seed) // 255 * white)
    image.putpalette(bytes(3 * white) + b"\xff" * 3)
    return image


def soft(seed):
    y, x = np.ogrid[:40, :60]
    return (np.clip(7 - np.hypot(x - 20 - seed, y - 20) / 2, 0, 1) * 255).astype(np.uint8)


CASES = {
    "cityscapes-label-ids": (of(*RAW_CITYSCAPES), "--classes 19", "--map cityscapes --ignore 255"),
    "binary-255": (binary, "--classes 2", "--map 255=1"),
    "binary-255 ignored": (binary, "--classes 2 --ignore 255", "--map 255=1"),
    "binary-255 mixed": (lambda s: binary(s) // (255 if s % 2 else 1), "--classes 2", "--map 255=1"),
    "sparse-ids ignored": (of(0, 128, 255), "--classes 3 --ignore 255", "--map 128=1,255=2"),
    "unmapped-ignore beside 1": (of(0, 1, 255), "--classes 2", "--ignore 255"),
    "unmapped-ignore": (stripes, "--classes 4", "--ignore 255"),
    "unmapped-ignore second": (of(0, 1, 254, 255), "--classes 2 --ignore 255", "--map 254=255"),
    "one-based-ids": (of(1, 2, 3), "--classes 3", "--reduce-zero-label"),
    "too-few-classes": (of(0, 1, 2, 3, 4), "--classes 3", "--classes 5"),
    "too-few-classes and void": (of(0, 1, 2, 3, 4, 255), "--classes 3", "--classes 5 --ignore 255"),
    "sparse-ids": (of(0, 100, 200), "--classes 3", "--map 100=1,200=2"),
    "sparse-ids and void": (of(0, 10, 20, 255), "--classes 3", "--map 10=1,20=2 --ignore 255"),
    "palette-as-gray": (
        lambda s: with_palette(stripes(s, (0, 1))),
        "--classes 2 --reader opencv-gray",
        "--reader pillow",
    ),
    "gray-as-palette": (shuffled_greys, "--classes 2", "--reader pillow-gray --map 255=1"),
    "soft-mask": (soft, "--classes 2", "--task binary"),
    "gray-as-rgb": (lambda s: np.dstack([binary(s)] * 3), "--classes 2", "--reader pillow-gray --map 255=1"),
    "color-labels": (lambda s: with_palette(stripes(s)).convert("RGB"), "--classes 4", "--colors voc --ignore 255"),
    "color-labels own": (
        lambda s: OWN_COLORS[stripes(s, range(3))],
        "--classes 3",
        "--colors 000000=0,09c81e=1,fa3253=2",
    ),
    "unscaled-mask": (binary, "--task edge --scale 1", "--scale 255"),
    "unscaled-mask 16-bit": (lambda s: binary(s).astype(np.uint16) * 257, "--task edge", "--scale 65535"),
    "already-scaled": (of(0, 1), "--task binary", "--scale 1"),
}


@pytest.mark.parametrize("name", CASES)
def test_the_cure_is_named_and_exact(data, name):
    label, given, cure = CASES[name]
    put(pairs(data, label) / "images/4.jpg", b"")
    before = run_json(data, *given.split())
    diagnosis = before["diagnoses"][0]
    assert (diagnosis["cause"], diagnosis["flags"]) == (name.split()[0], cure.split())
    after = run_json(data, *given.split(), *diagnosis["flags"])
    assert after["summary"]["errors"] == after["summary"]["quarantined"] == diagnosis["remaining"] == 1
    assert diagnosis["explains"] == before["summary"]["quarantined"] - 1


def test_a_tie_prints_the_runners_up(data):
    report = scan(pairs(data, of(0, 1, 2, 3)), classes=3)
    assert [each.flags for each in report.diagnoses] == [["--classes", "4"], ["--ignore", "3"], ["--reduce-zero-label"]]


def test_a_cure_keeps_what_the_config_ignores(data):
    put(pairs(data, of(0, 1, 254, 255)) / "labelcheck.toml", "classes = 2\nignore = [255]")
    assert run("scan", data, *run_json(data)["diagnoses"][0]["flags"]).returncode == 0


def test_a_table_beside_the_data_is_found(data):
    table = put(
        pairs(data, lambda s: OWN_COLORS[stripes(s, range(3))]) / "colors.csv", "a,250,50,83\nb,0,0,0\nc,9,200,30"
    )
    assert scan(data, classes=3).diagnoses[0].flags == ["--colors", str(table)]


@pytest.mark.parametrize("value", [4, 37, 254])
def test_a_lone_bad_file_never_loosens_the_settings(data, value):
    put(pairs(data) / "masks/3.png", dotted(stripes(3), value))
    assert scan(data).diagnoses == scan(data / "masks/3.png").diagnoses == []


def test_blank_test_labels_do_not_hide_raw_ids(data):
    pairs(data / "train", of(*RAW_CITYSCAPES), count=3)
    pairs(data / "test", of(0, 1, 3), count=4, first=3)
    assert scan(data, preset="cityscapes").diagnoses[0].flags == ["--map", "cityscapes"]


def test_a_few_raw_files_do_not_get_the_rest_mapped(data):
    pairs(data, of(0, 5, 7, 18), count=20)
    pairs(data, of(*RAW_CITYSCAPES), count=2)
    assert scan(data, classes=19, ignore=255).diagnoses == []
    (diagnosis,) = scan(pairs(data, of(*RAW_CITYSCAPES), count=6), classes=19, ignore=255).diagnoses
    assert (diagnosis.cause, diagnosis.flags) == ("cityscapes-label-ids", [])


@pytest.mark.parametrize(
    ("cause", "label", "name"),
    [
        ("jpeg-noise", lambda seed: stripes(seed, (0, 100, 150, 255)), "{}.jpg"),
        ("other-resolution", lambda seed: stripes(seed, (0, 1))[::2], "{}.png"),
        ("not-a-mask", photo, "{}.png"),
        ("lfs-not-pulled", lambda _: LFS_POINTER, "{}.png"),
        (
            "smooth-resize",
            lambda s: Image.fromarray(stripes(s, (0, 9, 18))[:, ::3]).resize((60, 40), Image.Resampling.BILINEAR),
            "{}.png",
        ),
    ],
)
def test_causes_that_no_flag_cures(data, cause, label, name):
    (diagnosis,) = scan(pairs(data, label, labels="masks/" + name), classes=2).diagnoses
    assert (diagnosis.cause, diagnosis.flags, diagnosis.explains) == (cause, [], 0)


def test_the_cause_leads_the_report(data):
    text = run("scan", pairs(data, of(1, 2, 3, 4)), *FOUR).stdout
    assert text.index("--reduce-zero-label") < text.index("class-out-of-range")


@pytest.mark.parametrize(
    ("label", "task"),
    [
        (binary, "binary"),
        (lambda seed: dotted(binary(seed), 140), "binary"),
        (lambda seed: np.dstack([binary(seed)] * 3), "binary"),
        (of(0, 0, 0, 15, 255), "segmentation"),
        (of(0, 1), "segmentation"),
    ],
)
def test_the_task_is_inferred(data, label, task):
    assert scan(pairs(data, label, count=3), task=None).settings.task == task


def test_classes_are_suggested_and_never_assumed(data):
    report = scan(pairs(data), task=None)
    assert report.to_dict()["summary"]["unchecked"] == ["class-range"]
    assert report.suggested_flags == ["--classes", "4", "--ignore", "255"]
    put(data / "class_names.txt", "__ignore__\nsky\nroad\ncar\ntree\nbus\n")
    assert scan(data, task=None).suggested_flags[:2] == ["--classes", "5"]


@pytest.mark.parametrize("first", [0, 1])
def test_more_classes_are_advised_with_a_doubt_if_no_id_is_zero(data, first):
    (diagnosis,) = scan(pairs(data, of(*range(first, 5))), classes=2).diagnoses
    assert "5 output channels" in diagnosis.advice and ("start at 1" in diagnosis.advice) == bool(first)
