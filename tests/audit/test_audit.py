"""`labelcheck audit`."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from audit_sets import COLORS, audited, painted, scenes, tiny_backbone, truth
from make import put, run

from labelcheck.audit import backbone
from labelcheck.audit.features import folds_of


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    pytest.importorskip("transformers")
    return tiny_backbone(tmp_path_factory.mktemp("backbone"))


def first(report):
    top = report.ranking[0]
    return top.sample, top.labelled, top.looks_like, top.box


def is_the_planted_block(report):
    sample, labelled, looks_like, box = first(report)
    real = int(truth(7)[0, 32])
    return (sample, labelled, looks_like) == ("7", (real + 1) % 4, real) and np.allclose(box, (32, 0, 64, 32), atol=8)


@pytest.mark.parametrize("form", ["ids", "probabilities", "logits"])
def test_predictions_in_each_form(data, form):
    scenes(data)
    for index in range(30) if form != "ids" else ():
        (data.parent / f"predicted/{index}.png").unlink()
        planes = np.eye(4, dtype=np.float32)[truth(index)].transpose(2, 0, 1)
        put(data.parent / f"predicted/{index}.npy", planes * 9 - 4 if form == "logits" else planes)
    report = audited(data, html="page.html")
    assert is_the_planted_block(report) and len(report.ranking) == 30 and report.ok and not report.listed
    assert Path("page.html").read_text().count("The suspect region.") == len(report.findings) > 0


def test_what_the_model_always_gets_wrong_is_allowed_for(data):
    scenes(data)
    for index in range(30):
        put(
            data.parent / f"predicted/{index}.png",
            np.where(truth(index) == (truth(7)[0, 32] + 2) % 4, 0, truth(index)).astype(np.uint8),
        )
    assert first(audited(data))[0] == "7"


@pytest.mark.parametrize(
    ("content", "name", "said"),
    [
        (truth(3)[::2, ::2], "3.png", "64x48, and its sample 128x96"),
        (np.zeros((5, 96, 128), np.float32), "3.npy", "must have 4 classes"),
        (truth(3) + 9, "3.png", "there are 4 classes"),
        (COLORS[truth(3)], "3.png", "neither"),
        (b"", "3.png", "empty"),
    ],
    ids=["size", "planes", "ids", "colours", "empty"],
)
def test_a_prediction_that_does_not_fit_is_named(data, content, name, said):
    put(scenes(data, 6).parent / f"predicted/{name}", content)
    with pytest.raises(ValueError, match=f"predicted/{name} cannot be used: .*{said}"):
        audited(data)


def test_predictions_of_other_samples_give_no_ranking(data):
    scenes(data)
    for index in range(30):
        put(data.parent / f"predicted/{index}.png", truth(index + 100))
    report = audited(data)
    assert report.ranking == [] and "no better than chance" in str(report)


def test_what_is_left_out_is_counted_and_a_kept_sample_does_not_return(data):
    put(scenes(data) / "masks/1.png", b""), (data.parent / "predicted/2.png").unlink()
    run("review", data, "--classes", 4, "--keep", "7", "--drop", "8")
    done = run("audit", data, "--classes", 4, "--predictions", data.parent / "predicted")
    assert (
        done.returncode == 0
        and "1 sample with errors" in done.stdout
        and "1 sample without a prediction" in done.stdout
    )
    assert {each.sample for each in audited(data).ranking} == {*map(str, range(30))} - {*"1278"} and not os.listdir()


def test_a_binary_target_with_an_object_left_out(data):
    for index in range(20):
        mask = (truth(index) == 1).astype(np.uint8) * 255
        (
            put(data / f"images/{index}.jpg", painted(truth(index), index)),
            put(data.parent / f"predicted/{index}.png", mask),
        )
        put(data / f"masks/{index}.png", mask * (index != 7))
    assert first(audited(data, task="binary"))[:3] == ("7", 0, 1)


def test_a_box_of_another_class_with_no_model_of_the_users(data, tiny):
    for index in range(30):
        label, left = truth(index) // 2 * 3, 16 * (index * 7 % 5)
        label[24:72, left : left + 48] = 1 + index % 2
        put(data / f"images/{index}.jpg", painted(label, index))
        put(data / f"labels/{index}.txt", f"{(index + (index == 7)) % 2} {(left + 24) / 128} 0.5 0.375 0.5\n")
    assert first(audited(data, backbone=tiny, deep=False))[:3] == ("7", 0, 1)


@pytest.mark.parametrize("kind", ["vit", "resnet"])
def test_features_are_computed_once_for_each_photo(data, tiny, tmp_path, monkeypatch, kind):
    model = tiny if kind == "vit" else tiny_backbone(tmp_path / "model", kind)
    assert is_the_planted_block(audited(scenes(data), backbone=model))
    monkeypatch.delattr(backbone.Backbone, "features")
    assert first(audited(scenes(data, wrong=(9,)), backbone=model))[0] == "9"


def test_a_backbone_that_cannot_be_had(data, tiny, monkeypatch):
    with pytest.raises(ValueError, match="Name a folder that"):
        audited(scenes(data), backbone=data)
    monkeypatch.setattr(backbone, "find_spec", lambda _: None)
    with pytest.raises(ValueError, match=r"labelcheck\[audit\]"):
        audited(data, backbone=tiny)


def test_neighbours_and_near_copies_share_a_fold():
    wholes = np.random.default_rng(0).normal(size=(50, 64))
    wholes[47] = wholes[2] + 0.01
    assert folds_of(wholes).tolist() == [0 if index == 47 else index // 10 for index in range(50)]


def test_look_alikes_do_not_all_share_a_fold():
    assert np.bincount(folds_of(np.eye(2)[np.arange(50) % 2])).max() == 25


def test_neither_a_scan_nor_an_audit_of_predictions_imports_torch(data):
    code = "import sys, atexit; atexit.register(lambda: print('torch' in sys.modules))"
    code += "; from labelcheck.cli import main; main()"
    for words in (["scan"], ["audit", "--predictions", data.parent / "predicted"]):
        done = subprocess.run([sys.executable, "-c", code, *words, scenes(data, 4)], capture_output=True, text=True)
        assert done.stdout.endswith("False\n"), done.stderr


def test_predictions_that_equal_the_labels_accuse_none(data):
    assert [each.sample for each in audited(scenes(data)).findings] == ["7"]


def test_a_missing_folder_is_not_downloaded(data):
    with pytest.raises(ValueError, match="no such folder"):
        audited(scenes(data, 4), backbone="./absent")
