"""The files that the examples in the docs name. A page gets those that it mentions."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from make import pairs, photo, put, run, stripes
from shape_sets import coco, yolo
from versions import committed, git

FIXTURES = Path(__file__).parents[1] / "fixtures"

CLASSES = ["sky", "road", "car", "tree", *(f"class {number}" for number in range(4, 19))]
DATASET = """
import numpy as np

IMAGE, MASK = np.ones((8, 8, 3), np.float32), np.eye(8, dtype=np.int64)


class Pairs:
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return IMAGE, MASK


train_set = Pairs()
data = [{"photo": IMAGE, "truth": MASK}]


def build():
    return train_set
"""

MMSEG_CONFIG = """
model = dict(decode_head=dict(num_classes=150))
train_dataloader = dict(dataset=dict(type="BaseSegDataset", pipeline=[dict(type="LoadAnnotations")]))
"""


def demo(root):
    shutil.copytree(FIXTURES / "demo", root, dirs_exist_ok=True)


def raw_cityscapes_ids(root):
    """With one bad label."""
    pairs(root, lambda seed: stripes(seed, (7, 8, 11, 21, 23, 26)))
    put(root / "masks/3.png", stripes(3, (7, 8, 99)))


def split_file(path):
    put(path, "".join(f"{image.stem}\n" for image in sorted(path.parent.rglob("*.jpg"))[:10]))


def shapes(root):
    coco(yolo(root), count=4, images="images/train")


def quarantine_list(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    run("scan", "data", "--classes", 40, "--ignore", 255, "--quarantine", path)


def nnunet(root):
    nibabel = pytest.importorskip("nibabel")
    description = {"channel_names": {"0": "T2"}, "labels": {"background": 0, "gland": 1}, "numTraining": 1}
    put(root / "dataset.json", json.dumps(description | {"file_ending": ".nii.gz"}))
    for name in ("imagesTr/case_0000.nii.gz", "labelsTr/case.nii.gz"):
        (root / name).parent.mkdir()
        nibabel.save(nibabel.Nifti1Image(np.stack([stripes(0, (0, 1))] * 5), np.eye(4)), root / name)


def slices(root):
    root.mkdir()
    for index in range(3):
        image, label = photo(index), stripes(index, (0, 1, 2, 3))
        np.savez(root / f"{index}.npz", image, label, image=image, label=label)


def info_pickle(path):
    put(path.parent / "samples/CAM_FRONT/0.jpg", photo(0))
    entry = {"token": "a", "cams": {"CAM_FRONT": {"data_path": f"{path.parent}/samples/CAM_FRONT/0.jpg"}}}
    boxes = {"gt_boxes": np.ones((1, 7)), "gt_names": np.array(["car"]), "gt_velocity": np.zeros((1, 2))}
    put(path, pickle.dumps({"infos": [entry | boxes], "metadata": {}}))


def mmseg_config(path):
    pytest.importorskip("mmengine")
    put(path, MMSEG_CONFIG)


def hugging_face_folder(root):
    put(root / "config.json", json.dumps({"id2label": {index: f"class {index}" for index in range(19)}}))


def named_classes(root):
    put(pairs(root) / "class_names.txt", "sky\nroad\ncar\ntree\n")
    put(root / "labelcheck.toml", "classes = 4\nignore = [255]\n")


def history(root):
    named_classes(root)
    for index in (7, 12):
        put(root / f"images/{index:04}.jpg", photo(20 + index)), put(root / f"masks/{index:04}.png", stripes(index))
    git(committed(root), "commit", "--allow-empty", "-m", "Again")


def without_config(root):
    """A repository in which nothing has been set up yet."""
    put(pairs(root, lambda seed: stripes(seed, (*range(19), 255)), count=12) / "class_names.txt", "\n".join(CLASSES))
    committed(Path())


def delivery(path):
    named_classes(folder := Path("delivered"))
    shutil.make_archive(path.stem, "zip", folder)


def download(path):
    run("review", shutil.copytree("data", "copy"), "--drop", "0001")
    put(path, Path("copy/labelcheck-review.json").read_bytes())


# What `data` is, where a page needs something other than the demo.
DATA = {"README.md": without_config, "repair.md": raw_cityscapes_ids, "shapes.md": shapes, "changes.md": history}

NAMED = {
    "fixtures/": lambda root: shutil.copytree(FIXTURES, root),
    "data/train.txt": split_file,
    "labelcheck-quarantine.json": quarantine_list,
    "~/Downloads/labelcheck-decisions.json": download,
    "delivery.zip": delivery,
    "v1": pairs,
    "v2": pairs,
    "predicted": lambda root: [
        put(root / path.name, path.read_bytes()) for path in Path("data/masks/val").glob("*.png")
    ],
    "train.py": lambda path: put(path, DATASET),
    "mypackage": lambda root: put(root / "data.py", DATASET),
    "train.log": lambda path: put(path, "IndexError: Target 255 is out of bounds.\n"),
    "Dataset005_Prostate": nnunet,
    "slices": slices,
    "data/nuscenes/nuscenes_infos_train.pkl": info_pickle,
    "configs/pspnet_ade20k.py": mmseg_config,
    "runs/segformer/checkpoint-500": hugging_face_folder,
}


def make_files(page_name, code):
    DATA.get(page_name, demo)(Path("data"))
    for name, make in NAMED.items():
        if name in code:
            make(Path(name).expanduser())
