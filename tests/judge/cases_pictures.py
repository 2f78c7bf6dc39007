"""A fault and a near miss for each rule about pictures."""

import json
import os
import pickle
from functools import partial

import numpy as np
import pytest
from make import (
    LFS_POINTER,
    bad_filter_png,
    binary,
    dotted,
    encoded,
    pairs,
    photo,
    put,
    raw_png,
    scan,
    stripes,
    turned,
    with_palette,
)
from PIL import Image, PngImagePlugin
from rule_case import Case


def one_file(path, fault, near_miss, severity="error", others=stripes, blamed=None, **settings):
    """Good pairs, and this content in one file. None removes the file."""
    labels = "masks/{}.npy" if path.endswith(".npy") else "masks/{}.png"

    def check(root, content):
        pairs(root, others, labels=labels)
        (root / path).unlink() if content is None else put(root / path, content)
        return scan(root, **settings)

    return Case(check, fault, near_miss, blamed or path, severity)


def all_labels(root, label, name="masks/{}.png", count=3, **settings):
    return scan(pairs(root, label, count, labels=name), **settings)


def holding(*values, dtype=np.uint8):
    return lambda seed: stripes(seed, values, dtype)


def sized_sample(root, rows):
    put(pairs(root) / "images/3.jpg", photo(3)[:rows])
    put(root / "masks/3.png", stripes(3)[:rows])
    return scan(root)


def own_class_lists(root, last):
    pairs(root, count=3, images="{}_json/img.png", labels="{}_json/label.png")
    for index, names in enumerate(["cat dog", "cat dog", last]):
        put(root / f"{index}_json/label_names.txt", "\n".join(["_background_", *names.split()]))
    return scan(root)


def renamed_label(root, name):
    (pairs(root) / "masks/3.png").rename(root / name)
    return scan(root)


def label_names(root, name, label=stripes, **options):
    return all_labels(root, label, name, **options)


def last_line(root, label):
    rows = [f"images/{index}.jpg masks/{index}.png\n" for index in range(9)]
    put(pairs(root) / "train.txt", "".join(rows) + f"images/9.jpg {label}")
    return scan(root)


def extra_file(root, name):
    put(pairs(root) / name, encoded(GOOD, "BMP"))
    return scan(root)


def made_by(root, make):
    (pairs(root) / MASK).unlink()
    put(root / "../real.png", GOOD)
    make(root / MASK)
    return scan(root)


def with_text(length):
    info = PngImagePlugin.PngInfo()
    info.add_text("note", "a" * length, zip=True)
    return encoded(GOOD, "PNG", pnginfo=info)


def colored(seed):
    return np.array(with_palette(stripes(seed)).convert("RGB"))


def resized(resampling):
    return lambda seed: Image.fromarray(stripes(seed, (0, 4, 8))[:, ::3]).resize((60, 40), resampling)


def copied_sample(root, change):
    """The first training image again, in this split and with this label."""
    split, label = change
    pairs(root / "train", count=3)
    pairs(root / "val", count=3, first=3)
    put(root / split / "images/9.jpg", photo(0))
    put(root / split / "masks/9.png", label)
    return scan(root)


def one_box(root, change):
    box = {"bbox_3d": [0, 0, 0, change[0], 1, 1, 0], "bbox_label_3d": 0}
    entry = {"token": "a", "instances": [box | {"num_lidar_pts": change[1], "bbox_3d_isvalid": True}]}
    return scan(put(root / "infos.pkl", pickle.dumps({"data_list": [entry]})), task=None)


def nnunet(root, change):
    nibabel = pytest.importorskip("nibabel")
    given = {"cases": 1, "channels": 1, "spacing": 1, "origin": 0} | change
    description = {"channel_names": {"0": "a"}, "labels": {"background": 0, "x": 1}, "file_ending": ".nii.gz"}
    put(root / "dataset.json", json.dumps(description | {"numTraining": given["cases"]}))
    affines = {f"imagesTr/c_{channel:04d}.nii.gz": np.eye(4) for channel in range(given["channels"])}
    affines[VOLUME] = np.diag([1, 1, given["spacing"], 1]) + given["origin"] * np.eye(4, k=3)
    for path, affine in affines.items():
        (root / path).parent.mkdir(exist_ok=True)
        nibabel.save(nibabel.Nifti1Image(np.stack([stripes(1, (0, 1))] * 5), affine), root / path)
    return scan(root, preset="nnunet")


def tiff_labels(root, dtype):
    tifffile = pytest.importorskip("tifffile")
    for path in (pairs(root, count=2, labels="masks/{}.tif") / "masks").iterdir():
        tifffile.imwrite(path, GOOD.astype(dtype))
    return scan(root)


MASK, ARRAY, IMAGE, VOLUME = "masks/1.png", "masks/1.npy", "images/1.jpg", "labelsTr/c.nii.gz"
GOOD, TARGET = stripes(1), binary(1)
BLACK, WHITE = np.zeros_like(GOOD), np.full_like(GOOD, 255)
floats = holding(0, 1, dtype=np.float32)
SALIENCY = {"others": binary, "task": "saliency"}


def painted(root, order):
    """The last label has the same colours as the others, in this order."""
    colors = np.uint8([(0, 0, 0), (200, 40, 90), (20, 160, 210), (240, 220, 30)])
    pairs(root, count=4)
    for index in range(4):
        label = Image.fromarray(stripes(index, range(4)))
        label.putpalette(colors[list(order if index == 3 else range(4))].tobytes())
        put(root / f"masks/{index}.png", label)
    return scan(root)


def pinned(root, split):
    put(pairs(root / "train", count=3).parent / "labelcheck.toml", f'splits = ["{split}"]')
    return scan(root)


CASES = {
    "palette-conflict": Case(painted, (0, 2, 1, 3), (0, 1, 2, 3), "masks/3.png"),
    "config-mismatch": Case(pinned, "val", "train", "labelcheck.toml"),
    # Files
    "corrupt-file": one_file(MASK, bad_filter_png(GOOD), bad_filter_png(GOOD, row=None)),
    "not-fetched": Case(
        made_by, lambda path: put(path, LFS_POINTER), lambda path: path.symlink_to("../../real.png"), MASK
    ),
    "unreadable-file": Case(made_by, os.mkfifo, lambda path: put(path, GOOD).chmod(0o400), MASK),
    "too-large": one_file(MASK, raw_png(bytes(61 * 41), 60, 41), GOOD, max_pixels=60 * 40),
    "non-finite": one_file(ARRAY, dotted(floats(1), np.nan), dotted(floats(1), -0.0), others=floats, classes=2),
    "wrong-extension": one_file(IMAGE, encoded(photo(1), "PNG"), encoded(photo(1), "JPEG"), "warning"),
    "over-pillow-limit": one_file(MASK, with_text(2 << 20), with_text(1 << 19), "warning"),
    "other-reader": Case(tiff_labels, np.float64, np.float32, None, "note"),
    # Labels
    "lossy-label": Case(
        partial(label_names, label=binary, count=1, task="binary"),
        "masks/{}.jpg",
        "masks/{}.bmp",
        "masks/0.jpg",
        "warning",
    ),
    "alpha-only": one_file(MASK, np.dstack([BLACK] * 3 + [TARGET]), np.dstack([TARGET] * 4), **SALIENCY),
    "multi-channel": one_file(MASK, colored(1), with_palette(GOOD)),
    "unknown-color": one_file(
        MASK, dotted(colored(1), (128, 0, 1)), dotted(colored(1), (128, 0, 0)), others=colored, colors="voc"
    ),
    "class-out-of-range": one_file(MASK, dotted(GOOD, 4), dotted(GOOD, 3)),
    "unmapped-ignore": one_file(MASK, dotted(GOOD, 254), dotted(GOOD, 255)),
    "non-integer-class": one_file(ARRAY, dotted(floats(1), 0.5), dotted(floats(1), 1.0), others=floats, classes=2),
    "value-out-of-range": one_file(ARRAY, dotted(floats(1), 1.01), dotted(floats(1), 0.99), others=floats, task="edge"),
    "faint-mask": one_file(MASK, TARGET // 255, dotted(TARGET // 255, 255), **SALIENCY),
    "empty-mask": one_file(MASK, BLACK, dotted(BLACK, 255), **SALIENCY),
    "full-mask": one_file(MASK, WHITE, dotted(WHITE, 0), "warning", **SALIENCY),
    "all-ignored": one_file(MASK, WHITE, dotted(WHITE, 0), "warning"),
    "interpolated-label": one_file(
        MASK, resized(Image.Resampling.BILINEAR)(1), resized(Image.Resampling.NEAREST)(1), "warning", classes=256
    ),
    "wrapped-id": one_file(
        MASK, *(dotted(GOOD.astype(np.uint16), id) for id in (256, 65535)), preset="mmseg", classes=4, ignore=255
    ),
    # Samples
    "missing-label": one_file(MASK, None, GOOD, blamed=IMAGE),
    "missing-image": one_file(IMAGE, None, photo(1), blamed=MASK),
    "ambiguous-pair": Case(extra_file, "masks/1.bmp", "masks/1.bmp.bak", "masks/1.bmp"),
    "size-mismatch": one_file(IMAGE, photo(1, 40, 61), photo(1, 40, 60), blamed=MASK),
    "exif-orientation": one_file(IMAGE, *(encoded(photo(1), "JPEG", exif=turned(way)) for way in (3, 1)), "warning"),
    "geometry-mismatch": Case(nnunet, {"origin": 1}, {"origin": 1e-9}, VOLUME, "warning"),
    "invalid-box": Case(one_box, (0, 5), (0.01, 5), "infos.pkl"),
    "invalid-radar-box": Case(one_box, (-1, 0), (1, 0), "infos.pkl", "warning"),
    # Datasets
    "stray-file": Case(extra_file, "masks/.DS_Store", ".DS_Store", "masks/.DS_Store", "warning"),
    "split-file-entry": Case(last_line, "masks/0.png", "masks/9.png", "train.txt"),
    "mixed-image-mode": one_file(IMAGE, photo(1)[..., 0], photo(1)[..., [0, 0, 0]], "warning"),
    "sort-order": Case(partial(label_names, count=12), "masks/{}_gt.png", "masks/{}.png", None, "warning"),
    "odd-name": Case(renamed_label, "masks/3.PNG", "masks/3.png", "masks/3.PNG", "warning"),
    "uneven-sizes": Case(sized_sample, 20, None, None, "note"),
    "inconsistent-classes": Case(own_class_lists, "dog cat", "cat", "2_json/label_names.txt", "warning"),
    "foreground-ignored": Case(partial(all_labels, classes=2, ignore=255), binary, holding(0, 1, 255), None),
    "constant-labels": Case(partial(all_labels, classes=2), holding(0), lambda seed: dotted(BLACK, seed == 2), None),
    "absent-class": Case(all_labels, holding(0, 1, 2), lambda seed: stripes(seed, (0, seed + 1)), None, "warning"),
    "split-leak": Case(copied_sample, ("val", stripes(0)), ("train", stripes(0)), "val/images/9.jpg", "warning"),
    "conflicting-labels": Case(
        copied_sample, ("train", stripes(9)), ("train", with_palette(stripes(0))), "train/masks/9.png", "warning"
    ),
    "reader-dependent": Case(all_labels, lambda seed: with_palette(stripes(seed)), stripes, None, "note"),
    # nnU-Net
    "invalid-description": Case(nnunet, {"cases": 2}, {"cases": 1}, "dataset.json"),
    "surplus-channel": Case(nnunet, {"channels": 2}, {"channels": 1}, "imagesTr/c_0001.nii.gz"),
    "spacing-mismatch": Case(nnunet, {"spacing": 1.0001}, {"spacing": 1.000005}, VOLUME),
}
