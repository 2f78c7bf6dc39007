"""A fault and a near miss for each rule about a running loader."""

import random
from contextlib import suppress

import numpy as np
from habit_sets import MISTAKES, padded_with, streets_through, unchanged
from live_sets import Files, as_ids, check
from make import pairs, put, stripes
from PIL import Image
from rule_case import Case


def step_case(fault, near_miss=as_ids, path="masks/0.png", severity="error"):
    return Case(lambda root, step: check(Files(pairs(root, count=3), step)), fault, near_miss, path, severity)


def flipped_by(generator):
    return lambda mask: as_ids(mask)[:, :: generator.choice([1, -1])]


def one_hot(mask):
    return np.eye(4, dtype=np.float32)[:, np.array(mask)]


def with_a_spare(root, content):
    def read(path):
        with suppress(OSError):
            return Image.open(root / "masks/new.png" if path.endswith("1.png") else path)
        return Image.open(path)

    put(pairs(root, count=3) / "masks/new.png", content)
    return check(Files(root, read=read))


CASES = {
    "hidden-read-error": Case(with_a_spare, b"broken", stripes(1), "masks/new.png", "warning"),
    "classless-pixels": Case(
        lambda root, step: check(Files(pairs(root, lambda seed: stripes(seed, range(4)), count=3), step)),
        lambda mask: np.pad(one_hot(mask), [(0, 0), (1, 1), (1, 1)]),
        one_hot,
        "masks/0.png",
        "warning",
    ),
    "mismatched-pair": Case(streets_through, MISTAKES["image-moved-alone"], unchanged, "masks/0.png"),
    "suspect-transform": Case(streets_through, padded_with(0), padded_with(255), "masks/0.png", "warning"),
    "loader-error": step_case(lambda mask: mask.no_such_method()),
    "altered-label": step_case(lambda mask: as_ids(np.array(mask) / 255)),
    "target-dtype": step_case(np.array, severity="warning"),
    "target-shape": step_case(lambda mask: as_ids(mask)[None], severity="warning"),
    "own-generator": step_case(flipped_by(random.Random()), flipped_by(random), None, "note"),
    "untraced-label": Case(
        lambda root, wrap: check(wrap(Files(pairs(root)))), lambda data: [data[0]], lambda data: data, None, "note"
    ),
}
