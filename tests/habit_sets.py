"""Textured scenes without a background class, and the mistakes that a loader can make with them."""

import numpy as np
from live_sets import check
from make import put
from PIL import Image

COUNT = 8


def street(seed):
    """Cells around random points, each with a class and a mottled colour."""
    rng = np.random.default_rng(seed)
    rows, columns = np.indices((120, 160))
    points = rng.uniform(0, (120, 160), (14, 2))
    label = (np.argmin([(rows - y) ** 2 + (columns - x) ** 2 for y, x in points], axis=0) % 4).astype(np.uint8)
    colors = np.array([(60, 70, 160), (200, 120, 70), (90, 170, 200), (170, 200, 90)])
    mottle = Image.fromarray(rng.integers(0, 100, (30, 40), np.uint8)).resize((160, 120), Image.Resampling.BICUBIC)
    return np.clip(colors[label] + np.array(mottle)[..., None] - 50.0, 0, 255).astype(np.uint8), label


def streets(root):
    for number in range(COUNT):
        for path, pixels in zip((f"images/{number}.jpg", f"masks/{number}.png"), street(number), strict=True):
            put(root / path, pixels)
    return root


class Steps:
    """`step` takes and gives the image and the label, as arrays."""

    def __init__(self, root, step):
        self.root, self.step = root, step

    def __len__(self):
        return COUNT

    def __getitem__(self, index):
        files = f"images/{index}.jpg", f"masks/{index}.png"
        image, mask = self.step(*(np.array(Image.open(self.root / name)) for name in files))
        return np.asarray(image, np.float32), np.asarray(mask, np.int64)


def streets_through(root, step, **settings):
    return check(Steps(streets(root), step), deep=True, **settings)


def unchanged(image, mask):
    return image, mask


def swapped_in_place(image, mask):
    for old, new in {1: 2, 2: 1}.items():
        mask[mask == old] = new
    return image, mask


def padded_with(value):
    return lambda image, mask: (np.pad(image, ((9, 9), (9, 9), (0, 0))), np.pad(mask, 9, constant_values=value))


def zoomed(pixels):
    return np.array(Image.fromarray(pixels[15:-15, 20:-20]).resize((160, 120), Image.Resampling.NEAREST))


MISTAKES = {
    "merged-classes": swapped_in_place,
    "class-as-padding": padded_with(0),
    "lost-image": lambda image, mask: ((image / 256).astype(np.uint8), mask),
    "bgr-images": lambda image, mask: (zoomed(image)[:, ::-1, ::-1] / 255, zoomed(mask)[:, ::-1]),
    "image-moved-alone": lambda image, mask: (zoomed(image), mask),
    "photometric-label": lambda image, mask: (image, mask + np.random.randint(1, 90)),
}
