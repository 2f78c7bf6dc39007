"""The mean and the spread of each channel of one image."""

from collections.abc import Iterator

import cv2
import numpy as np

from labelcheck.formats import decoders
from labelcheck.formats.raster import Array, OpenFile, Raster, countable, in_strips
from labelcheck.formats.reading import open_raster
from labelcheck.formats.refusals import Refusal
from labelcheck.measure.shortcuts import SHORTCUTS, intact_photo
from labelcheck.model.facts import Facts
from labelcheck.model.moments import Moments

_NOT_RGB = ("CMYK", "YCbCr")
_WITH_ALPHA = {"LA": 1, "RGBA": 3, "RGBX": 3}


def moments_of(opened: OpenFile) -> Facts:
    raster = _pixels_of(opened)
    channels: dict[int, Moments] = {}
    white = 0
    for channel, values in _by_channel(raster):
        white = _white(values, raster)
        channels[channel] = channels.get(channel, Moments()) + _moments(values, white or 1)
    if not all(moments.count for moments in channels.values()):
        raise Refusal("unreadable-file", "a channel holds no finite value")
    kept = tuple(channels.values())[: _WITH_ALPHA.get(raster.facts.mode)]
    return Facts(shape=raster.facts.shape, divisor=white, moments=kept)


def _pixels_of(opened: OpenFile) -> Raster:
    if opened.format in SHORTCUTS:
        kept: list[Array] = []
        if facts := intact_photo(opened.file.read(), opened.format, opened.budget, kept):
            return Raster(facts, lambda: in_strips(kept[0]), "last" if kept[0].ndim == 3 else "none")
        opened.file.seek(0)
    raster = open_raster(opened._replace(view="ids"))
    if raster.facts.mode not in _NOT_RGB:
        return raster
    opened.file.seek(0)
    with decoders.pillow_unlimited():
        rgb = np.asarray(decoders.pillow_open(opened.file.read(), opened.format).convert("RGB"))
    return Raster(raster.facts, lambda: in_strips(rgb), "last")


def _by_channel(raster: Raster) -> Iterator[tuple[int, Array]]:
    facts = raster.facts
    plane, done = int(np.prod(facts.shape)), 0
    for strip in raster.strips():
        if strip.dtype.kind == "c":
            raise Refusal("unreadable-file", "it holds complex numbers")
        values = countable(strip) * np.uint8(255) if facts.mode == "1" else countable(strip)
        if facts.palette:
            values = np.frombuffer(facts.palette, np.uint8).reshape(-1, 3)[values]
        if facts.palette or raster.planes == "last":
            is_rgb = values.dtype == np.uint8 and values.shape[2:] == (3,)  # OpenCV parts those faster.
            yield from enumerate(map(np.ravel, cv2.split(values)) if is_rgb else values.reshape(-1, values.shape[-1]).T)
            continue
        values = values.ravel()
        while len(values):  # A strip may end one channel and begin the next.
            channel, offset = divmod(done, plane)
            piece, values = values[: plane - offset], values[plane - offset :]
            done += len(piece)
            yield channel, piece


def _white(values: Array, raster: Raster) -> int:
    """What stands for 1. It is 0 for measurements such as CT numbers, which have no white."""
    facts = raster.facts
    if values.dtype == np.uint8 and len(facts.shape) == 2:
        return 255
    is_wide_picture = facts.depth == 16 and not facts.is_array and len(facts.shape) == 2
    return 65535 if is_wide_picture and (values.dtype.kind == "u" or facts.format == "PNG") else 0


def _moments(values: Array, divisor: int) -> Moments:
    if values.dtype == np.uint8:
        mean, std = (part.item() for part in cv2.meanStdDev(np.ascontiguousarray(values)[None]))
    elif len(values := values[np.isfinite(values)].astype(np.float64)):
        mean, std = float(values.mean()), float(values.std())
    else:
        return Moments()
    return Moments(len(values), mean / divisor, len(values) * (std / divisor) ** 2)
