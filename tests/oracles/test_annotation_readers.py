"""COCO, VOC and labelme files, as pycocotools, torchvision, MMDetection, Albumentations and labelme read them."""

import base64
import json

import numpy as np
import pytest
from differential import Dropped, cutting, hold, moving, removing, swapping, writing
from make import HEIGHT, WIDTH, encoded, photo, put
from shape_sets import annotation, coco, every, labelme, voc, yolo

COCO = "annotations/train.json"
OPERATORS = "mmcv.ops", "mmcv.ops.nms", "mmcv.ops.roi_align"


def editing(path, change):
    def mutate(root, rng):
        document = json.loads((root / path).read_text())
        change(document)
        put(root / path, json.dumps(document))

    return mutate


def text_ids(document):
    for image, entry in zip(document["images"], document["annotations"], strict=True):
        image["id"] = entry["image_id"] = f"photo{image['id']}"


RUNS = {"size": [HEIGHT, WIDTH], "counts": [400, 800, 1200]}
OF_COCO = {
    "area 0": annotation(area=0),
    "no area": lambda document: document["annotations"][2].pop("area"),
    "thin": annotation(bbox=[10, 5, 0.6, 20], segmentation=[[10, 5, 10.6, 5, 10.6, 25]]),
    "shares": every("annotations", bbox=[0.1, 0.1, 0.5, 0.5], segmentation=[[0.1, 0.1, 0.6, 0.1, 0.6, 0.6]]),
    "beside the image": annotation(bbox=[70, 5, 9, 9], segmentation=[[70, 5, 79, 5, 79, 14]]),
    "crowd as text": annotation(iscrowd="0"),
    "crowd as false": annotation(iscrowd=False),
    "ignored": annotation(ignore=1),
    "not ignored": annotation(ignore=0),
    "runs": annotation(segmentation=RUNS),
    "runs in a list": annotation(segmentation=[RUNS | {"counts": "`<Pi0`U1"}]),
    "two points": annotation(segmentation=[[10, 5, 40, 25]]),
    "other category": annotation(category_id=2),
    "repeated id": annotation(id=101),
    "text ids": text_ids,
    "float ids": annotation(category_id=1.0, image_id=2.0),
    "no categories": lambda document: document.pop("categories"),
    "more keys": annotation(attributes={"occluded": True}, score=0.5),
}


def test_coco(tmp_path, library):
    torchvision, detection = library("torchvision.datasets"), library("mmdet.datasets", OPERATORS)
    library("pycocotools")

    def ask(root):
        plain = torchvision.CocoDetection(root / "images", root / COCO)
        for entry in plain.coco.dataset["annotations"]:
            plain.coco.annToMask(entry)
        boxes = [target["boxes"] for _, target in torchvision.wrap_dataset_for_transforms_v2(plain)]
        names = {"classes": ("cat", "dog")}
        dataset = detection.CocoDataset(ann_file=str(root / COCO), data_prefix={"img": "images"}, metainfo=names)
        kept = [each for index in range(len(dataset)) for each in dataset.get_data_info(index)["instances"]]
        if not len(boxes) == sum(not each["ignore_flag"] for each in kept) == 5:
            raise Dropped

    mutations = {name: editing(COCO, change) for name, change in OF_COCO.items()}
    mutations |= {"cut": cutting(COCO), "lost image": removing("images/1.jpg"), "mark": swapping(COCO, "{", "\ufeff{")}
    hold(tmp_path, coco, mutations, ask, explained=["two points", "repeated id", "mark"])


def test_coco_keypoints(tmp_path, library):
    api, evaluation = library("pycocotools.coco"), library("pycocotools.cocoeval")

    def posed(document):
        every("annotations", keypoints=[12, 8, 2, 30, 20, 1], num_keypoints=2)(document)
        every("categories", keypoints=["nose", "tail"])(document)

    def ask(root):
        truth = api.COCO(root / COCO)
        truth.dataset["info"] = {}
        found = [{"image_id": i, "category_id": 1, "keypoints": [12, 8, 2, 30, 20, 1], "score": 1} for i in range(5)]
        scores = evaluation.COCOeval(truth, truth.loadRes(found), "keypoints")
        scores.params.kpt_oks_sigmas = np.full(2, 0.1)
        scores.evaluate()
        if any(any(each["gtIgnore"]) for each in scores.evalImgs[:5]):
            raise Dropped

    changes = {
        "one point": annotation(keypoints=[12, 8, 2]),
        "pairs": annotation(keypoints=[12, 8, 30, 20]),
        "text": annotation(keypoints=["12", 8, 2, 30, 20, 1]),
        "none counted": annotation(num_keypoints=0),
        "unlabelled": annotation(keypoints=[12, 8, 2, 0, 0, 0], num_keypoints=1),
    }
    mutations = {name: editing(COCO, change) for name, change in changes.items()}
    hold(tmp_path, lambda root: coco(root, posed), mutations, ask, wrong=["one point"])


def test_voc(tmp_path, library):
    torchvision, detection = library("torchvision.datasets"), library("mmdet.datasets", OPERATORS)

    def build(root):
        put(voc(root / "VOCdevkit/VOC2012") / "ImageSets/Main/train.txt", "0\n1\n2\n3\n")
        return root

    def ask(root):
        list(torchvision.wrap_dataset_for_transforms_v2(torchvision.VOCDetection(root)))
        paths = {"ann_file": "ImageSets/Main/train.txt", "data_prefix": {"sub_data_root": ""}}
        dataset = detection.XMLDataset(
            data_root=str(root / "VOCdevkit/VOC2012"), metainfo={"classes": ["cat"]}, **paths
        )
        if sum(len(dataset.get_data_info(index)["instances"]) for index in range(len(dataset))) != 4:
            raise Dropped

    label = "VOCdevkit/VOC2012/Annotations/1.xml"
    swaps = {
        "decimals": (">10<", ">10.5<"),
        "a word": (">10<", ">ten<"),
        "no side": ("<xmin>10</xmin>", ""),
        "no name": ("<name>cat</name>", ""),
        "padded name": (">cat<", "> cat\n<"),
        "padded side": (">10<", "> 10 <"),
        "decimal size": (f">{WIDTH}<", f">{WIDTH}.0<"),
        "no size": (f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>", ""),
        "empty difficult": ("<bndbox>", "<difficult/><bndbox>"),
        "difficult in words": ("<bndbox>", "<difficult>Unspecified</difficult><bndbox>"),
        "difficult": ("<bndbox>", "<difficult>1</difficult><bndbox>"),
        "stale name": ("1.jpg", "IMG_7.jpg"),
        "junk": ("</annotation>", "</annotation><a/>"),
    }
    mutations = {name: swapping(label, *swap) for name, swap in swaps.items()}
    mutations |= {"cut": cutting(label), "renamed": moving(label, label.replace("1.xml", "one.xml"))}
    hold(tmp_path, build, mutations, ask, explained=["no side", "junk", "cut"])


def test_labelme(tmp_path, library):
    files = library("labelme._label_file", ["PyQt5", "onnxruntime"])

    def ask(root):
        for path in sorted(root.glob("*.json")):
            label = files.read_label_file(str(path))
            is_own = json.loads(path.read_text())["imageData"] or label.image_path.endswith(f"{path.stem}.jpg")
            if not is_own:
                raise Dropped

    def having(**fields):
        return editing("2.json", lambda document: document.update(fields))

    def shape(**fields):
        return editing("2.json", lambda document: document["shapes"][0].update(fields))

    def embedded(pixels, end=None):
        return having(imageData=base64.b64encode(encoded(pixels, "JPEG")).decode()[:end], imagePath="D:\\old\\2.jpg")

    mutations = {
        "renamed image": having(imagePath="IMG_7.jpg"),
        "another image": having(imagePath="1.jpg"),
        "another folder": having(imagePath="../photos/2.jpg"),
        "backslash": having(imagePath=".\\2.jpg"),
        "embedded": embedded(photo(2)),
        "embedded and cut": embedded(photo(2), 8),
        "embedded, badly padded": embedded(photo(2), 301),
        "embedded, other size": embedded(photo(2, 20, 30)),
        "empty data": having(imageData=""),
        "no data": swapping("2.json", '"imageData"', '"data"'),
        "no path": swapping("2.json", '"imagePath"', '"path"'),
        "no type": swapping("2.json", '"shape_type"', '"type"'),
        "mark": swapping("2.json", "{", "\ufeff{"),
        "number as label": shape(label=1),
        "text as group": shape(group_id="1"),
        "list as flags": shape(flags=[]),
        "no points": shape(points=[]),
        "more keys": shape(score=0.5, description=None, flags={}),
        "no size": having(imageHeight=None, imageWidth=None),
        "lost image": removing("2.jpg"),
    }
    hold(tmp_path, labelme, mutations, ask, explained=["renamed image", "no data", "mark"])


@pytest.mark.parametrize("form", ["yolo", "coco"])
def test_albumentations(tmp_path, library, form):
    albumentations = library("albumentations")
    pipeline = albumentations.Compose([albumentations.HorizontalFlip()], albumentations.BboxParams(form, ["labels"]))
    pixels = [-0.01, 5, 30, 20], [30.5, 5, 30, 20], [0, 0, 60, 40], [10, 5, 0, 20], [40, 5, 30, 20], [10, 5, 30, 20]

    def row(x, y, width, height):
        return f"0 {(x + width / 2) / WIDTH} {(y + height / 2) / HEIGHT} {width / WIDTH} {height / HEIGHT}"

    def ask(root):
        if form == "yolo":
            box = list(map(float, (root / "labels/train/2.txt").read_text().split()[1:]))
        else:
            box = json.loads((root / COCO).read_text())["annotations"][2]["bbox"]
        pipeline(image=photo(0), bboxes=[box], labels=[0])

    if form == "yolo":
        mutations = {str(box): writing("labels/train/2.txt", row(*box)) for box in pixels}
    else:
        mutations = {str(box): editing(COCO, annotation(bbox=box)) for box in pixels}
    build = {
        "yolo": lambda root: yolo(root, row=row(*pixels[-1])[2:]),
        "coco": lambda root: coco(root, every("annotations", segmentation=[])),
    }
    hold(tmp_path, build[form], mutations, ask, least="note", explained=[str(pixels[0])])
