"""Labels whose meaning is not where a plain reader looks, or that saving has changed."""

import numpy as np
from make import HEIGHT, WIDTH, photo, raw_png, stripes
from PIL import Image, ImageFilter

PAINTS = np.uint8([(10, 90, 200), (230, 120, 20), (40, 200, 60)])


def painted(seed):
    return PAINTS[stripes(seed, range(3))]


def smoothed(seed):
    return Image.fromarray(painted(seed)).filter(ImageFilter.GaussianBlur(0.6))


def dithered(seed):
    return Image.fromarray(painted(seed)).convert("P")


def matte(seed):
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    return (np.clip(7 - np.hypot(x - 20 - seed, y - 20) / 2, 0, 1) * 255).astype(np.uint8)


def cut_out(seed):
    return np.dstack([photo(seed), matte(seed)])


def framed(color, opacity):
    """A mask of black and white, whose top rows have this colour and opacity."""
    label = np.dstack([matte(1) // 255 * 255] * 3 + [np.full((HEIGHT, WIDTH), 255, np.uint8)])
    label[:5] = (color, color, color, opacity)
    return label


def in_four_bits(ids):
    rows = b"".join(b"\0" + (row[::2] << 4 | row[1::2]).tobytes() for row in ids)
    return raw_png(rows, WIDTH, HEIGHT, depth=4)
