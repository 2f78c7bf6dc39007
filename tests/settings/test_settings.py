import sys

import pytest
from make import FOUR, dotted, found, pairs, photo, put, run, scan, stripes

from labelcheck import LabelcheckError
from labelcheck.features import RULES
from labelcheck.settings.layers import resolve

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def test_flags_replace_the_config_and_the_config_a_preset(data):
    put(data / "pyproject.toml", '[tool.labelcheck]\npreset = "pebal"\nignore = [7]\nclasses = 5')
    settings = resolve({"classes": "9"}, str(data / "below"))
    assert (settings.classes, settings.ignore, settings.reader) == (9, (7,), "opencv-gray")
    assert resolve({"task": "edge"}, str(data)).classes is None
    assert resolve({"preset": ["duts", "voc"], "classes": None}, str(data)).task == "segmentation"


def test_a_presets_map_skips_labels_that_are_mapped_already(data):
    pairs(data, lambda seed: stripes(seed, (0, 170)), labels="masks/{}_labelTrainIds.png")
    assert {count.value for count in scan(data, preset="coco-stuff").classes} == {"0", "170"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("clases = 3", "did you mean 'classes'"),
        ("classes = 0", "classes: expected a number from 1 up"),
        ("classes = true", "whole number"),
        ("classes = ", "line 1"),
        ('disable = ["empty-mak"]', "did you mean 'empty-mask'"),
        ('[severity]\nempty-mask = "fatal"', "unknown severity"),
        ('task = "edge"\nclasses = 19', "not 19 classes"),
    ],
)
def test_a_bad_config_names_the_file_and_the_cause(data, text, words):
    put(data / "labelcheck.toml", text)
    with pytest.raises(LabelcheckError, match=f"labelcheck.toml.*{words}"):
        resolve({}, str(data), rules=RULES)


def test_severities_and_rules_by_path(data):
    pairs(data)
    for name in (1, 2):
        put(data / f"masks/{name}.png", dotted(stripes(name), 9))
    put(data / "images/3.jpg", photo(3)[..., 0])
    config = '[severity]\nmixed-image-mode = "error"\n[per-path-disable]\n"masks/1.*" = ["class-out-of-range"]'
    put(data / "labelcheck.toml", config.encode("utf-16"))
    report = scan(data)
    assert found(report) == {("class-out-of-range", "masks/2.png"), ("mixed-image-mode", "images/3.jpg")}
    assert len(report.quarantined) == 2
    assert found(scan(data / "masks")) == {("class-out-of-range", "2.png")}


def test_labels_outside_the_path_widen_the_root(data):
    put(pairs(data) / "masks/1.png", b"")
    assert found(scan(data / "images", labels="../masks")) == {("corrupt-file", "masks/1.png")}


def test_pairs_outside_a_pinned_layout_are_no_all_clear(data):
    put(pairs(data / "a").parent / "labelcheck.toml", 'images = ["a/images"]\nlabels = ["a/masks"]')
    put(pairs(data / "b", first=10) / "masks/11.png", b"")
    assert [item.files for item in scan(data).unchecked] == [10]
    assert found(scan(data / "b")) == {("corrupt-file", "masks/11.png")}


def test_data_beside_a_marked_dataset_is_never_dropped_in_silence(data):
    put(pairs(data / "a", count=2) / "labelcheck.toml", "classes = 4")
    pairs(data / "b", count=2)
    assert run("scan", data / "a", data / "b").returncode == 2
    assert [item.files for item in scan(data).unchecked] == [4]


def test_several_datasets_below_are_named(data):
    for name in ("cells", "roads"):
        put(pairs(data / name, count=2) / "labelcheck.toml", "classes = 4")
    done = run("scan", data)
    assert done.returncode == 2 and "cells" in done.stderr and "roads" in done.stderr


def test_init_pins_what_it_found_and_new_files_still_match(data):
    pairs(data, images="train/img/{}.jpg", labels="train/gt/{}_a.png")
    table = put(data / "ids.csv", "3,2")
    assert run("init", data, *FOUR, "--map", table).returncode == 0
    assert tomllib.loads((data / "labelcheck.toml").read_text()) == {
        "task": "segmentation",
        "classes": 4,
        "ignore": [255],
        "map": "ids.csv",
        "pair": ["{}/img/{}.* -> {}/gt/{}_a.*"],
        "splits": ["train"],
        "encoding": ["8-bit grey .png"],
    }
    put(data / "train/gt/3_a.png", b"")
    assert run("scan", data).returncode == 1 and run("init", data).returncode == 2
