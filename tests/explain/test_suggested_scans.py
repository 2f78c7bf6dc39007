"""Each scan that `explain` suggests finds each fault that it names, and blames no sound file."""

import json
import pickle
import zlib

import nibabel
import numpy as np
import pytest
import shape_sets
from make import (
    bad_filter_png,
    binary,
    dotted,
    encoded,
    pairs,
    photo,
    png_chunk,
    put,
    raw_png,
    run_json,
    stripes,
    turned,
)
from PIL import Image
from repair.test_shape_commands import coco, setting, yolo

from labelcheck.explain.symptom import NNUNET
from labelcheck.explain.symptoms import SYMPTOMS, annotations

MASK, IMAGE = "masks/3.png", "images/3.jpg"
GOOD = stripes(3, (0, 4, 8))
SCANS = {
    (scan.flags, rule)
    for symptom in SYMPTOMS
    if symptom not in annotations.SYMPTOMS
    for scan in symptom.scans
    for rule in scan.finds
}


def write(name, content, instead_of=None, **options):
    def plant(root):
        if instead_of:
            (root / instead_of).unlink()
        put(root / name, content, **options)

    return plant


def with_huge_text(png):
    return png[:33] + png_chunk(b"zTXt", b"note\0\0" + zlib.compress(bytes(1 << 22))) + png[33:]


PICTURE_FAULTS = {
    "class-out-of-range": write(MASK, dotted(GOOD, 37)),
    "unmapped-ignore": write(MASK, dotted(GOOD, 254)),
    "interpolated-label": write(
        MASK, Image.fromarray(GOOD[:, ::3]).resize(GOOD.shape[::-1], Image.Resampling.BILINEAR)
    ),
    "lossy-label": write("masks/3.jpg", GOOD * 0, MASK),
    "empty-mask": write(MASK, GOOD * 0),
    "full-mask": write(MASK, GOOD * 0 + 255),
    "all-ignored": write(MASK, GOOD * 0 + 255),
    "value-out-of-range": write(MASK, binary(3).astype(np.uint16) * 257),
    "non-finite": write("masks/3.tif", dotted(np.zeros(GOOD.shape, np.float32), np.nan), MASK),
    "multi-channel": write(MASK, np.dstack([GOOD] * 3)),
    "size-mismatch": write(MASK, GOOD[:-4]),
    "exif-orientation": write(IMAGE, photo(3), exif=turned(3)),
    "mixed-image-mode": write(IMAGE, photo(3)[..., 0]),
    "corrupt-file": write(MASK, bad_filter_png(GOOD)),
    "not-fetched": write(MASK, f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"),
    "wrong-extension": write(MASK, encoded(GOOD, "BMP")),
    "over-pillow-limit": write(MASK, with_huge_text(encoded(GOOD, "PNG"))),
    "too-large": write(MASK, raw_png(b"", 1 << 20, 1 << 20)),
    "stray-file": write("masks/._3.png", b"\0\5\26\7"),
    "ambiguous-pair": write("masks/3.bmp", GOOD),
    "missing-label": lambda root: (root / MASK).unlink(),
    "missing-image": lambda root: (root / IMAGE).unlink(),
    "foreground-ignored": lambda root: pairs(root, lambda seed: stripes(seed, (0, 255)), count=20),
    "absent-class": lambda root: None,
    "nodata": write("images/3.tif", dotted(np.zeros(GOOD.shape, np.float32), -3e38), IMAGE),
}


def volume(path, value=1, affine=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    voxels = np.zeros((6, 6, 6), np.uint8)
    voxels[: 1 + int(path.name[2])] = value
    nibabel.save(nibabel.Nifti1Image(voxels, np.eye(4) if affine is None else affine), path)


def describe(root, cases):
    description = {"channel_names": {"0": "CT"}, "labels": {"background": 0, "organ": 1}, "file_ending": ".nii.gz"}
    put(root / "dataset.json", json.dumps({**description, "numTraining": cases}))


SEGMENTS, VOXELS = "labelsTr/c_3.nii.gz", "imagesTr/c_3_0000.nii.gz"
VOLUME_FAULTS = {
    "class-out-of-range": lambda root: volume(root / SEGMENTS, 7),
    "geometry-mismatch": lambda root: volume(root / SEGMENTS, affine=np.eye(4) + 9 * np.eye(4, k=3)),
    "unreadable-file": lambda root: volume(root / VOXELS, affine=np.eye(4) + 0.1 * np.eye(4, k=1)),
    "missing-label": lambda root: (root / SEGMENTS).unlink(),
    "missing-image": lambda root: (root / VOXELS).unlink(),
    "invalid-description": lambda root: describe(root, 9),
}


def row(text):
    return lambda root: put(yolo(root) / "labels/train/1.txt", text)


SHAPE_FAULTS = {
    "duplicate-id": lambda root: coco(root, change=setting("annotations", 1, id=10)),
    "invalid-polygon": lambda root: coco(root, change=setting("annotations", 1, segmentation=[[1, 2, 3, 4]])),
    "malformed-annotation": row("0 0.5 0.5 0.2 0.2 0.9"),
    "outside-image": row("0 30 20 10 10"),
    "invalid-box": row("0 0.5 0.5 -0.2 0.2"),
    "class-out-of-range": row("2 0.5 0.5 0.2 0.2"),
    "missing-image": lambda root: (yolo(root) / "images/train/1.jpg").unlink(),
    "missing-label": lambda root: (yolo(root) / "labels/train/1.txt").rename(root / "images/train/1.txt"),
    "trainer-refuses": lambda root: coco(root, change=setting("annotations", 1, ignore=1)),
    "box-mismatch": lambda root: coco(root, change=setting("annotations", 1, bbox=[1, 1, 2, 2])),
    "odd-label": lambda root: shape_sets.voc(root, shape_sets.voc_text("2.jpg", size=None)),
    "inconsistent-classes": lambda root: shape_sets.coco(
        shape_sets.coco(root), lambda each: each["categories"].reverse(), 2, "val", "annotations/val.json", first=9
    ),
}


@pytest.mark.parametrize("rule", sorted({rule for each in annotations.SYMPTOMS for rule in each.scans[0].finds}))
def test_the_scan_finds_the_fault_in_shapes(data, rule):
    SHAPE_FAULTS[rule](data)
    findings = run_json(data)["findings"]
    assert rule in {each["rule"] for each in findings}
    assert {each["rule"] for each in findings if each["severity"] == "error"} <= {rule}


def sound_label(flags):
    if "--task" not in flags:
        return lambda seed: stripes(seed, (0, 4, 8))
    return (lambda seed: binary(seed) // 255) if "--scale 1" in flags else binary


@pytest.mark.parametrize(("flags", "rule"), sorted(SCANS))
def test_the_scan_finds_the_fault(data, flags, rule):
    if flags == NNUNET:
        for case in range(5):
            volume(data / f"imagesTr/c_{case}_0000.nii.gz")
            volume(data / f"labelsTr/c_{case}.nii.gz")
        describe(data, 5)
        VOLUME_FAULTS[rule](data)
    elif rule == "invalid-box":
        box = {"bbox_3d": [0, 0, 0, -1, 1, 1, 0], "bbox_label_3d": 0, "num_lidar_pts": 5, "bbox_3d_isvalid": True}
        data = put(data / "infos.pkl", pickle.dumps({"data_list": [{"token": "a", "instances": [box]}]}))
    else:
        PICTURE_FAULTS[rule](pairs(data, sound_label(flags), count=20))
    settings = [{"N": 9, "V": 255}.get(word, word) for word in flags.split()]
    findings = run_json(data, *settings)["findings"]
    assert rule in {finding["rule"] for finding in findings}
    assert len({finding["path"] for finding in findings if finding["severity"] == "error"}) <= 2


def test_the_first_scan_for_a_bad_target_blames_only_the_empty_mask(data):
    (symptom,) = (symptom for symptom in SYMPTOMS if symptom.name == "target-out-of-range")
    PICTURE_FAULTS["empty-mask"](pairs(data, binary))
    findings = run_json(data, *symptom.scans[0].flags.split())["findings"]
    assert [finding["path"] for finding in findings if finding["severity"] == "error"] == [MASK]
