"""`--from`: a Hugging Face folder, and an MMSegmentation config."""

import json
from pathlib import Path

import pytest
from make import pairs, put, run, stripes

from labelcheck import LabelcheckError, scan
from labelcheck.loader.checking import settings_of
from labelcheck.settings.layers import resolve
from labelcheck.settings.trainers.mmsegmentation import preset_of

THREE = {"id2label": {"0": "sky", "1": "road", "2": "car"}}
CONFIG = """
print("loading")
model = dict(decode_head=dict(num_classes=3), auxiliary_head=None)
load = dict(type="LoadAnnotations", reduce_zero_label=True)
train_dataloader = dict(dataset=dict(type="BaseSegDataset", pipeline=[load]))
"""


def model(config, **others):
    for name, document in {"config": config, **others}.items():
        put(Path(f"model/{name}.json"), json.dumps(document))
    return "model"


def settings(**flags):
    return resolve(flags, str(Path.cwd()))


@pytest.fixture
def mmengine():
    pytest.importorskip("mmengine")


@pytest.mark.parametrize(
    ("config", "others", "expected"),
    [
        (THREE, {}, ("segmentation", 3, {255}, False)),
        (THREE | {"semantic_loss_ignore_index": 0}, {}, ("segmentation", 3, {0}, False)),
        (THREE | {"loss_ignore_index": -1}, {}, ("segmentation", 3, {-1}, False)),
        (THREE, {"preprocessor_config": {"ignore_index": 65}}, ("segmentation", 3, {65}, False)),
        (THREE, {"preprocessor_config": {"reduce_labels": True}}, ("segmentation", 3, {255}, True)),
        (
            THREE,
            {"processor_config": {"image_processor": {"do_reduce_labels": True}}},
            ("segmentation", 3, {255}, True),
        ),
        ({"model_type": "segformer"}, {}, ("segmentation", 2, {255}, False)),
        ({"model_type": "segformer", "id2label": {"0": "crack"}}, {}, ("binary", None, {255}, False)),
    ],
)
def test_a_hugging_face_folder(config, others, expected):
    found = settings(from_=model(config, **others))
    assert (found.task, found.classes, found.ignored, found.reduce_zero_label) == expected


@pytest.mark.parametrize(
    "text",
    ["{", "[]", "{}", '{"id2label": ["a"]}', '{"num_labels": "many"}', "[" * 100_000],
    ids=lambda text: text[:20],
)
def test_a_broken_folder_is_refused(text):
    with pytest.raises(LabelcheckError, match="--from"):
        settings(from_=put(Path("model/config.json"), text))


def test_a_trainer_lies_just_below_what_names_it():
    put(Path("labelcheck.toml"), f'from = "{model(THREE)}"\nclasses = 7\npreset = "ade20k"')
    assert (settings().classes, settings().reduce_zero_label, settings().names[2]) == (7, False, "car")
    assert settings(from_="model").classes == 3
    assert settings(from_="model", classes=9).classes == 9


def test_a_real_loader_gets_only_the_settings_of_the_loss():
    found = settings_of({"from_": model(THREE, preprocessor_config={"do_reduce_labels": True})}, None)
    assert (found.classes, found.ignored, found.reduce_zero_label, found.presets) == (3, {255}, False, [])


def test_init_keeps_following_the_folder(data):
    assert run("init", pairs(data), "--from", model(THREE | {"id2label": dict(enumerate("abcd"))})).returncode == 0
    assert scan(data).ok
    model(THREE)
    assert not scan(data).ok


@pytest.mark.parametrize("name", ["train.py", "train.yaml"])
def test_a_config_never_runs_code(data, name):
    put(pairs(data) / name, "open('ran', 'w')")
    config = put(data / "labelcheck.toml", f'from = "{name}"')
    for flags in ((), ("--config", config)):
        done = run("scan", data, *flags)
        assert done.returncode == 2 and "--from" in done.stderr
    assert not Path("ran").exists()


def test_an_mmsegmentation_config_with_a_base(data, mmengine):
    pairs(data, lambda seed: stripes(seed, (0, 1, 2, 3)))
    put(Path("configs/base.py"), CONFIG)
    put(Path("configs/two.py"), "_base_ = ['base.py']\nmodel = dict(decode_head=dict(num_classes=2))")
    assert not scan(data, from_="configs/two.py").ok
    assert run("init", data, "--from", "configs/base.py").returncode == 0
    report = scan(data)
    assert report.ok and report.settings.classes == 3 and report.settings.loader.cast_uint8


@pytest.mark.parametrize("text", ["raise SystemExit", "model = (", "model = dict(decode_head=3)", "import absent"])
def test_a_broken_mmsegmentation_config_is_refused(mmengine, text):
    with pytest.raises(LabelcheckError, match="--from"):
        settings(from_=put(Path("config.py"), text))


def mmseg(head=(), auxiliary=None, load=(), **dataset):
    """A config as the runner gives it, with the dataset in a wrapper."""
    inner = {"type": "BaseSegDataset", "pipeline": [{"type": "LoadAnnotations", **dict(load)}], **dataset}
    return {
        "model": {"decode_head": {"num_classes": 19, **dict(head)}, "auxiliary_head": auxiliary},
        "train_dataloader": {"dataset": {"type": "MultiImageMixDataset", "dataset": inner, "pipeline": []}},
    }


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        (mmseg(), {"classes": 19, "ignore": [255], "reduce-zero-label": False, "reader": "pillow"}),
        (mmseg({"ignore_index": 0}), {"ignore": [0]}),
        (mmseg({"num_classes": 1, "loss_decode": {"use_sigmoid": True}}), {"classes": 2}),
        (mmseg({"num_classes": 1, "loss_decode": [{"use_sigmoid": True}]}), {"classes": 2}),
        (mmseg(auxiliary={"num_classes": 5}), {"classes": 5}),
        (mmseg(auxiliary=[{"type": "STDCHead", "num_classes": 2}]), {"classes": 19}),
        (mmseg(reduce_zero_label=True), {"reduce-zero-label": True}),
        (mmseg(load={"imdecode_backend": "cv2"}), {"reader": "opencv-unchanged"}),
        (mmseg(class_names=["a", "b", "c"], metainfo={"classes": ["c", "a"]}), {"map": "0=1,1=255,2=0"}),
    ],
)
def test_what_an_mmsegmentation_config_implies(config, expected):
    assert expected.items() <= preset_of(config).settings.items()


def test_heads_that_ignore_different_values_are_refused():
    with pytest.raises(LabelcheckError, match="ignore_index"):
        preset_of(mmseg({"ignore_index": 0}, {"num_classes": 19}))


def test_the_labels_that_it_trains_on_are_the_ones_checked(data, mmengine):
    for index in range(6):
        put(data / f"images/{index}.jpg", stripes(index))
        put(data / f"masks/{index}_labelTrainIds.png", stripes(index, (1, 2, 3)))
        put(data / f"masks/{index}_labelIds.png", stripes(index, (7, 8, 26)))
    for suffix, is_fine in (("_labelTrainIds.png", True), ("_labelIds.png", False)):
        config = put(Path("config.py"), CONFIG + f"train_dataloader['dataset']['seg_map_suffix'] = '{suffix}'")
        assert scan(data, from_=config).ok == is_fine
