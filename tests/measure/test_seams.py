"""A smooth resize is found even where every id is a true class too."""

import cv2
import numpy as np
import pytest
from make import found, put, scan
from PIL import Image

from labelcheck.measure.seams import find_seams

SIZES = [(150, 110), (410, 330)]


def scene(seed):
    """Discs and thin poles of twelve classes, each of which also has a large region."""
    rng = np.random.default_rng(seed)
    label = np.tile(rng.permutation(12).astype(np.uint8).repeat(24), (216, 1))
    for _ in range(30):
        x, y, radius, value = rng.integers((0, 0, 6, 0), (288, 170, 30, 12)).tolist()
        cv2.circle(label, (x, y), radius, value, -1)
    for x in rng.integers(0, 288, 6):
        label[40:120, x : x + 2] = 2
    return label


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("method", ["BILINEAR", "BICUBIC", "LANCZOS", "NEAREST"])
def test_pillow(method, size):
    label = np.asarray(Image.fromarray(scene(1)).resize(size, Image.Resampling[method]))
    assert bool(find_seams([label])) == (method != "NEAREST")


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("method", ["LINEAR", "CUBIC", "AREA", "LANCZOS4", "NEAREST"])
def test_opencv_in_strips(method, size):
    label = cv2.resize(scene(2), size, interpolation=getattr(cv2, f"INTER_{method}"))
    assert bool(find_seams(np.array_split(label, 3))) == (method != "NEAREST")


@pytest.mark.parametrize("values", [(0, 128, 255), (0, 1, 2), (0, 1, 2, 3)])
def test_true_rims_and_layers_are_no_seams(values):
    label = np.zeros((120, 120), np.uint8)
    for depth, value in enumerate(values[1:]):
        cv2.circle(label, (60, 60), 50 - 2 * depth, value, -1)
    assert find_seams([label]) == ()


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (50, 1), (3, 3)])
def test_tiny_labels(shape):
    assert find_seams([np.arange(np.prod(shape), dtype=np.uint8).reshape(shape)]) == ()


def test_a_scan_names_the_resized_label(data):
    for seed in range(4):
        method = cv2.INTER_LINEAR if seed == 2 else cv2.INTER_NEAREST
        put(data / f"masks/{seed}.png", cv2.resize(scene(seed), SIZES[0], interpolation=method))
    assert found(scan(data, classes=12), "warning") == {("interpolated-label", "masks/2.png")}
