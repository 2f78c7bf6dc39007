"""A fault and a near miss for the rules that say what a label is."""

import numpy as np
from make import binary, dotted, pairs, photo, put, scan, stripes, with_palette
from odd_labels import dithered, framed, matte
from rule_case import Case


def one_label(root, content):
    put(pairs(root, count=3) / "masks/1.png", content)
    return scan(root, classes=256)


def mapped(root, values):
    return scan(pairs(root, lambda seed: stripes(seed, values), count=3), classes=19, ignore=255, map="cityscapes")


def targets(root, values):
    return scan(pairs(root, lambda seed: stripes(seed, values), count=3), task="binary")


def one_target(root, content):
    put(pairs(root, binary, count=3) / "masks/1.png", content)
    return scan(root, task="binary")


def among_ids(root, content):
    put(pairs(root) / "masks/1.png", content)
    return scan(root, task=None)


def val_masks(root, label):
    pairs(root, matte, 5, "train/images/{}.jpg", "train/masks/{}.png")
    return scan(pairs(root, label, 5, "val/images/{}.jpg", "val/masks/{}.png", first=5), task="binary")


def float_photo(root, value):
    (pairs(root, count=1, first=1) / "images/1.jpg").unlink()
    put(root / "images/1.tif", dotted(photo(1)[..., 0].astype(np.float32), value))
    return scan(root)


def objects(root, values):
    return scan(pairs(root, lambda seed: stripes(seed, values)), task="instance")


def grey_photos(root, dtype):
    for index in range(3):
        put(root / f"images/{index}.png", photo(index)[..., 0].astype(dtype))
        put(root / f"masks/{index}.png", stripes(index))
    return scan(root)


NOISE = np.random.default_rng(0).integers(0, 256, (40, 60), np.uint8)
CASES = {
    "nodata": Case(float_photo, -3.4e38, -300, "images/1.tif", "warning"),
    "inverted-split": Case(val_masks, lambda seed: 255 - matte(seed), matte, None, "warning"),
    "transparent-region": Case(one_target, framed(0, 0), framed(0, 255), "masks/1.png", "warning"),
    "dithered-label": Case(one_label, dithered(1), with_palette(stripes(1)), "masks/1.png", "warning"),
    "odd-label": Case(among_ids, dotted(stripes(1), 77), dotted(stripes(1), 3), "masks/1.png", "warning"),
    "one-object-number": Case(objects, (0, 0, 1), (0, 1, 2), None, "warning"),
    "deep-image": Case(grey_photos, np.uint16, np.uint8, None, "note"),
    "classes-as-target": Case(targets, (0, 76, 150), (*[0] * 25, 76, 150, *[255] * 25), None, "warning"),
    "photo-as-label": Case(one_label, NOISE, NOISE[:10, :12].repeat(4, 0).repeat(5, 1), "masks/1.png", "warning"),
    "mapped-twice": Case(mapped, range(19), (0, 1, 7, 8, 11, 26), None, "warning"),
}
