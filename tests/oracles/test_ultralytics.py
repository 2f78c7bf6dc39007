"""Ultralytics: where it looks for labels, and which descriptions, lists and images it loads."""

import shutil

import cv2
import numpy as np
import pytest
from differential import Dropped, hold, moving, removing, swapping, writing
from make import dotted, encoded, photo, put, stripes, with_palette
from shape_sets import BOX, yolo

LISTS = "train: train.txt\nval: val.txt\nnames: [cat, dog]\n"


@pytest.fixture
def load(library, monkeypatch):
    utils, datasets = library("ultralytics.data.utils"), library("ultralytics.data.dataset")
    monkeypatch.setattr(utils, "check_font", lambda name: None)  # It would download one.
    settings = library("ultralytics.cfg").get_cfg(overrides={"mosaic": 0, "fliplr": 1.0})

    def load(root, task="detect"):
        data = utils.check_det_dataset(root / "data.yaml", autodownload=False)
        kind = datasets.SemanticDataset if task == "semantic" else datasets.YOLODataset
        more = {} if task == "semantic" else {"task": task}
        labels = []
        for split in ("train", "val"):
            dataset = kind(data[split], data=data, imgsz=64, hyp=settings, **more)
            if {len(item["img"]) for item in map(dataset.__getitem__, range(len(dataset)))} != {data["channels"]}:
                raise ValueError("the model's first layer has other channels")
            labels += dataset.labels
        if len(labels) != 6 or (task != "semantic" and not all(len(each["cls"]) for each in labels)):
            raise Dropped

    return load


def describing(old, new):
    return swapping("data.yaml", old, new)


def image_as(name, format="PNG", pixels=None):
    def mutate(root, rng):
        (root / "images/train/1.jpg").unlink()
        put(root / "images/train" / name, encoded(photo(1) if pixels is None else pixels, format))

    return mutate


def linked(folder):
    def mutate(root, rng):
        pool = root.with_name(f"{root.name}-{folder}-pool")
        shutil.move(root / folder, pool)
        (root / folder).symlink_to(pool)

    return mutate


def labels_beside_the_images(root, rng):
    for path in list(root.glob("labels/*/*")):
        path.rename(root / "images" / path.parent.name / path.name)


def in_bands(count, declared):
    def mutate(root, rng):
        for path in list(root.glob("images/*/*.jpg")):
            cv2.imwritemulti(str(path.with_suffix(".tiff")), [photo(int(path.stem))[..., 0]] * count)
            path.unlink()
        describing("names", f"channels: {declared}\nnames")(root, rng)

    return mutate


OF_FOLDERS = {
    "stale path": describing("train:", "path: /home/someone/set\ntrain:"),
    "own path": lambda root, rng: describing("train:", f"path: {root}\ntrain:")(root, rng),
    "path is a number": describing("train:", "path: 7\ntrain:"),
    "stale split": describing("images/val", "C:/work/set/images/val"),
    "folder too many": describing("images/val", "set/images/val"),
    "dots": describing("images/val", "../images/val"),
    "dots in a list": describing("images/train", "[../images/train]"),
    "a list": describing("images/train", "[images/train]"),
    "valid": describing("val:", "valid:"),
    "validation": describing("val:", "validation:"),
    "empty val": describing("images/val", ""),
    "tabs": describing("images/train", "images/train\t# photos"),
    "nc alone": describing("names: [cat, dog]", "nc: 2"),
    "nc as text": describing("names", "nc: '2'\nnames"),
    "other nc": describing("names", "nc: 3\nnames"),
    "one name": describing("[cat, dog]", "[cat]"),
    "names from one": describing("[cat, dog]", "{1: cat, 2: dog}"),
    "absent test": describing("names", "test: images/test\nnames"),
    "labels beside the images": labels_beside_the_images,
    "one label beside its image": moving("labels/train/1.txt", "images/train/1.txt"),
    "capital label": moving("labels/train/1.txt", "labels/train/1.TXT"),
    "capital folder": moving("labels", "Labels"),
    "capital image": moving("images/train/1.jpg", "images/train/1.JPG"),
    "lost image": removing("images/train/1.jpg"),
    "linked images": linked("images"),
    "linked labels": linked("labels"),
    "mpo": image_as("1.mpo", "JPEG"),
    "dng": image_as("1.dng", "TIFF"),
    "avif": image_as("1.avif", "AVIF"),
    "jp2": image_as("1.jp2", "JPEG2000"),
    "gif": image_as("1.gif", "GIF"),
    "gif in disguise": image_as("1.png", "GIF"),
    "float": image_as("1.tif", "TIFF", photo(1)[..., 0].astype(np.float32)),
    "16 bits": image_as("1.png", "PNG", photo(1)[..., 0].astype(np.uint16)),
    "tiny": image_as("1.png", "PNG", photo(1, 9, 30)),
    "six bands": in_bands(6, 6),
    "too few bands": in_bands(5, 6),
}


def test_folders(tmp_path, load):
    explained = "stale path", "valid", "other nc", "labels beside the images"
    hold(tmp_path, lambda root: yolo(root, row=BOX), OF_FOLDERS, load, explained=explained)


def test_lists(tmp_path, load):
    def build(root):
        for split, indices in (("train", range(4)), ("val", (4, 5))):
            put(root / f"{split}.txt", "".join(f"./images/{split}/{index}.jpg\n" for index in indices))
        return yolo(root, row=BOX, description=LISTS)

    def line(text):
        return lambda root, rng: swapping("train.txt", "./images/train/1.jpg", text.format(root))(root, rng)

    spellings = [
        *("{}/images/train/1.jpg", "/home/someone/images/train/1.jpg", "./images/train/1.JPG", "./train/1.jpg"),
        *("./images/train/1.jpg ", "./images/train/1", '"./images/train/1.jpg"', " ./images/train/1.jpg"),
        *(r".\images\train\1.jpg", "./images/train/1.jpg\r", "./images/train/1.jpg 0", "./images/val/../train/1.jpg"),
    ]
    mutations = {text: line(text) for text in spellings}
    mutations |= {"empty": writing("val.txt", ""), "mark": swapping("val.txt", "./", "\ufeff./")}
    mutations |= {name: OF_FOLDERS[name] for name in ("labels beside the images", "linked images", "lost image")}
    hold(tmp_path, build, mutations, load, explained=["empty"])


def test_keypoints(tmp_path, load):
    def build(root):
        text = "train: images/train\nval: images/val\nkpt_shape: [2, 3]\nnames: [cat, dog]\n"
        return yolo(root, row=f"{BOX} 0.5 0.5 2 0.45 0.4 1", description=text)

    flips = "[1, 0]", "[0, 1]", "[]", "[0]", "[1, 2]", "[0, 0]", "[-1, 0]", "[a, b]", "3"
    mutations = {text: describing("names", f"flip_idx: {text}\nnames") for text in flips}
    mutations["other shape"] = describing("[2, 3]", "[3, 3]")
    hold(tmp_path, build, mutations, lambda root: load(root, "pose"), wrong=["[0, 0]"], explained=["[0]"])


def test_semantic_masks(tmp_path, load):
    def build(root):
        yolo(root, description="train: images/train\nval: images/val\nmasks_dir: masks\nnames: [a, b, c, d]\n")
        for path in root.glob("labels/*/*"):
            put(root / f"masks/{path.parent.name}/{path.stem}.png", stripes(int(path.stem)))
        shutil.rmtree(root / "labels")
        return root

    masks = {
        "stray id": dotted(stripes(1), 4),
        "palette": with_palette(stripes(1)),
        "grey as RGB": np.dstack([stripes(1)] * 3),
        "colours": with_palette(stripes(1)).convert("RGB"),
        "16 bits": stripes(1, dtype=np.uint16),
        "one bit": stripes(1) > 1,
        "halved": stripes(1)[::2, ::2],
    }
    mutations = {name: writing("masks/train/1.png", mask) for name, mask in masks.items()}
    mutations |= {
        "lost mask": removing("masks/val/4.png"),
        "mapped": describing("names", "label_mapping: {4: 0, 3: ignore_label}\nnames"),
        "mapped too far": describing("names", "label_mapping: {3: 9}\nnames"),
        "no mapping": describing("names", "label_mapping: [1]\nnames"),
        "other folder": describing("masks_dir: masks", "masks_dir: gt"),
    }
    hold(tmp_path, build, mutations, lambda root: load(root, "semantic"))
