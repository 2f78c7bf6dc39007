"""Masks and volumes, as MMSegmentation, transformers and nnU-Net's integrity check take them."""

import json
import types
from multiprocessing.pool import ThreadPool

import numpy as np
import pytest
from differential import Dropped, cutting, hold, moving, removing, swapping, writing
from make import dotted, pairs, photo, put, stripes, with_palette
from PIL import Image

MASKS = {
    "stray id": dotted(stripes(1, range(4)), 7),
    "id 4": dotted(stripes(1, range(4)), 4),
    "void": stripes(1),
    "palette": with_palette(stripes(1, range(4))),
    "colours": with_palette(stripes(1, range(4))).convert("RGB"),
}
OF_MASKS = {name: writing("masks/1.png", mask) for name, mask in MASKS.items()}
MMSEG = """
model = dict(decode_head=dict(num_classes=4, ignore_index=255))
train_dataloader = dict(dataset=dict(
    type='BaseSegDataset', img_suffix='.jpg', seg_map_suffix='.png', reduce_zero_label=False,
    data_prefix=dict(img_path='images', seg_map_path='masks'),
    pipeline=[dict(type='LoadImageFromFile'), dict(type='LoadAnnotations')]))
"""


def four_pairs(root):
    return pairs(root, lambda seed: stripes(seed, range(4)), 4)


def test_mmsegmentation(tmp_path, library, monkeypatch):
    torch, datasets = library("torch"), library("mmseg.datasets", ["mmcv.ops"])
    library("mmengine").init_default_scope("mmseg")

    def config(root):
        names = {}
        exec((root / "config.py").read_text(), names)
        return {key: names[key] for key in ("model", "train_dataloader")}

    def ask(root):
        head, given = config(root)["model"]["decode_head"], config(root)["train_dataloader"]["dataset"]
        del given["type"]
        dataset = datasets.BaseSegDataset(data_root=str(root), **given)
        if len(dataset) != 4:
            raise Dropped
        for item in map(dataset.__getitem__, range(4)):
            scores = torch.zeros(1, head["num_classes"], *item["img"].shape[:2])
            target = torch.as_tensor(item["gt_seg_map"]).long()[None]
            torch.nn.functional.cross_entropy(scores, target, ignore_index=head["ignore_index"])

    # A process for each config would take seconds. `tests/settings` runs the real one.
    monkeypatch.setattr("labelcheck.settings.trainers.mmsegmentation._run", lambda path: config(path.parent))
    swaps = {
        "reduces": ("reduce_zero_label=False", "reduce_zero_label=True"),
        "only the step reduces": ("'LoadAnnotations'", "'LoadAnnotations', reduce_zero_label=True"),
        "OpenCV": ("'LoadAnnotations'", "'LoadAnnotations', imdecode_backend='cv2'"),
        "ignores 0": ("ignore_index=255", "ignore_index=0"),
        "three classes": ("num_classes=4", "num_classes=3"),
    }
    mutations = OF_MASKS | {name: swapping("config.py", *swap) for name, swap in swaps.items()}
    mutations |= {
        "capital image": moving("images/2.jpg", "images/2.JPG"),
        "other extension": moving("images/2.jpg", "images/2.jpeg"),
        "capital mask": moving("masks/2.png", "masks/2.PNG"),
        "lost mask": removing("masks/2.png"),
    }
    hold(
        tmp_path,
        lambda root: put(four_pairs(root) / "config.py", MMSEG).parent,
        mutations,
        ask,
        explained=["stray id"],
        from_=lambda root: root / "config.py",
    )


@pytest.mark.parametrize("name", ["Segformer", "Mask2Former"])
def test_transformers(tmp_path, library, name):
    torch, transformers = library("torch"), library("transformers")

    def build(root):
        put(root / "model/config.json", json.dumps({"model_type": name.lower(), "id2label": dict(enumerate("abcd"))}))
        put(root / "model/preprocessor_config.json", '{"do_resize": false}')
        return four_pairs(root)

    def ask(root):
        processor = getattr(transformers, f"{name}ImageProcessor").from_pretrained(root / "model")
        config = transformers.AutoConfig.from_pretrained(root / "model")
        for index in range(4):
            mask = np.array(Image.open(root / f"masks/{index}.png"))
            batch = processor(images=photo(index), segmentation_maps=mask, return_tensors="pt")
            if name == "Segformer":
                scores, ignored = torch.zeros(1, config.num_labels, *mask.shape[:2]), config.semantic_loss_ignore_index
                torch.nn.functional.cross_entropy(scores, batch["labels"], ignore_index=ignored)
            else:  # As its matcher does. One more output stands for "no object".
                torch.zeros(1, config.num_labels + 1)[:, batch["class_labels"][0]]

    def setting(file, key, value):
        return swapping(f"model/{file}.json", "{", f'{{"{key}": {value}, ')

    mutations = {name: mutate for name, mutate in OF_MASKS.items() if name != "colours"} | {
        "reduces": setting("preprocessor_config", "do_reduce_labels", "true"),
        "the processor ignores 255": setting("preprocessor_config", "ignore_index", 255),
        "the loss ignores 0": setting("config", "semantic_loss_ignore_index", 0),
        "ignore_value": setting("config", "ignore_value", 255),
    }
    hold(tmp_path, build, mutations, ask, wrong=["id 4"], explained=["stray id"], from_=lambda root: root / "model")


def test_nnunet(tmp_path, library, monkeypatch):
    check, nibabel = library("nnunetv2.experiment_planning.verify_dataset_integrity"), library("nibabel")
    threads = types.SimpleNamespace(get_context=lambda _: types.SimpleNamespace(Pool=ThreadPool))
    monkeypatch.setattr(check, "multiprocessing", threads)
    ids = np.stack([stripes(seed, range(4)) for seed in range(6)], -1)

    def volume(path, voxels, zoom=1.0, stored=None):
        def mutate(root, rng=None):
            image = nibabel.Nifti1Image(voxels, np.diag([zoom, 1, 1, 1]), dtype=stored or voxels.dtype)
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            nibabel.save(image, root / path)

        return mutate

    def build(root):
        for case in "ab":
            volume(f"imagesTr/{case}_0000.nii.gz", ids * np.int16(ord(case)))(root)
            volume(f"labelsTr/{case}.nii.gz", ids)(root)
        labels = {"background": 0, "one": 1, "two": 2, "three": 3}
        fields = {"channel_names": {"0": "CT"}, "labels": labels, "numTraining": 2, "file_ending": ".nii.gz"}
        return put(root / "dataset.json", json.dumps(fields)).parent

    image, label = "imagesTr/b_0000.nii.gz", "labelsTr/b.nii.gz"
    mutations = {
        "stray id": volume(label, dotted(ids, 7)),
        "float ids": volume(label, ids.astype(np.float32)),
        "scaled to bytes": volume(label, ids.astype(np.float32), stored=np.uint8),
        "scaled to words": volume(label, ids.astype(np.float32), stored=np.int16),
        "empty": volume(label, 0 * ids),
        "other shape": volume(label, ids[1:]),
        "other spacing": volume(label, ids, 1.5),
        "NaN": volume(image, np.where(ids == 3, np.nan, 1).astype(np.float32)),
        "channels in one file": volume(image, np.stack([ids, ids + 1], -1)),
        "surplus channel": volume("imagesTr/b_0001.nii.gz", ids),
        "two channels named": swapping("dataset.json", '"CT"', '"CT", "1": "MR"'),
        "other count": swapping("dataset.json", '"numTraining": 2', '"numTraining": 3'),
        "a gap": swapping("dataset.json", '"three": 3', '"three": 3, "five": 5'),
        "mark": swapping("dataset.json", "{", "\ufeff{"),
        "lost label": removing(label),
        "cut label": cutting(label),
    }
    ask, explained = (lambda root: check.verify_dataset_integrity(str(root), 1)), ["other count", "lost label"]
    hold(tmp_path, build, mutations, ask, wrong=["NaN"], explained=explained, preset="nnunet")
