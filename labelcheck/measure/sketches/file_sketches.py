"""Get from a file the few pixels that its sketch needs."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from labelcheck.formats import decoders, jpeg
from labelcheck.formats.picture import open_picture
from labelcheck.formats.raster import Array, OpenFile, Raster, countable
from labelcheck.formats.reading import open_raster
from labelcheck.formats.refusals import Refusal
from labelcheck.measure.counting import pack_colors
from labelcheck.measure.sketches.sketching import sketch_label, sketch_photo
from labelcheck.model.facts import MOST_CHANNELS, Facts
from labelcheck.model.sketches import Sketch

_SLICES = 7
_MOST_ROWS = 2048


def sketch_file(opened: OpenFile, facts: Facts, kept: Sequence[Array] = ()) -> Sketch | None:
    """`facts` are those of the plain measurement, which has found the file intact. It may have `kept` the pixels."""
    is_soft = opened.view == "target" or opened.format == "JPEG"
    if kept and opened.view == "image":
        return sketch_photo(kept, facts.shape)
    if kept:
        return sketch_label(kept, facts.shape, is_soft=is_soft)
    opened.file.seek(0)
    try:
        if opened.view != "image":
            return of_label(_reopened(opened, facts), is_soft=is_soft)
        if opened.format == "JPEG" and not facts.refused_by:
            return sketch_photo([_draft(opened.file.read())], facts.shape)
        return of_photo(_reopened(opened._replace(view="ids"), facts))
    except Refusal:  # It is a valid file, whose values cannot be drawn.
        return None


def slices_of(depth: int) -> list[int]:
    """They lie evenly about the middle, so a volume that is flipped gives the same slices in reverse."""
    if depth <= _SLICES:
        return list(range(depth))
    half = [(2 * number + 3) * depth // (2 * _SLICES + 4) for number in range(_SLICES // 2)]
    return [*half, depth // 2, *(depth - 1 - index for index in reversed(half))]


def _reopened(opened: OpenFile, facts: Facts) -> Raster:
    if opened.format == "PNG" and not facts.refused_by:
        return open_picture(opened.file.read(), opened.format, opened.view, opened.budget, intact=facts)
    return _with_channels(open_raster(opened))


def _with_channels(raster: Raster) -> Raster:
    """A volume that is only a few voxels wide holds a flat picture, with its channels last."""
    *sides, last = raster.facts.shape
    if raster.planes != "none" or len(sides) != 2 or last > MOST_CHANNELS:
        return raster
    return replace(raster, facts=structs.replace(raster.facts, shape=tuple(sides), channels=last), planes="last")


def _draft(data: bytes) -> Array:
    """A JPEG can be decoded at a half, a quarter or an eighth of its size."""
    with decoders.pillow_unlimited():
        image = decoders.pillow_open(data, "JPEG")
        image.draft(None, (jpeg.draft_side(image.size),) * 2)
        return np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))


def of_photo(raster: Raster) -> Sketch:
    planes = _planes(raster)
    if palette := raster.facts.palette:
        planes = [np.frombuffer(palette, np.uint8).reshape(-1, 3)[plane] for plane in planes]
    return sketch_photo(planes, raster.facts.shape[-2:])


def of_label(raster: Raster, *, is_soft: bool) -> Sketch:
    planes = _planes(raster)
    if planes[0].ndim == 3:
        if is_soft:
            planes = [plane[..., :3].max(axis=2) for plane in planes]
        elif raster.facts.colored:
            planes = [pack_colors(plane) for plane in planes]
        else:  # One channel for each class.
            planes = [plane @ np.arange(1, plane.shape[2] + 1) for plane in planes]
    return sketch_label(planes, raster.facts.shape[-2:], is_soft=is_soft or _has_fractions(planes))


def _has_fractions(planes: Sequence[Array]) -> bool:
    return planes[0].dtype.kind == "f" and any((np.nan_to_num(plane) % 1).any() for plane in planes)


def _planes(raster: Raster) -> list[Array]:
    """The picture, or some slices of the volume, with any channels last. A huge one is thinned as it streams by."""
    *slower, height, width = raster.facts.shape
    depth = math.prod(slower)
    channels = raster.facts.channels if raster.planes == "first" else 1
    tail = (raster.facts.channels,) if raster.planes == "last" else ()
    down, across = (math.ceil(side / _MOST_ROWS) for side in (height, width))
    slices = slices_of(depth)
    pieces: dict[int, list[Array]] = {c * depth + index: [] for index in slices for c in range(channels)}
    top = 0
    for strip in raster.strips():
        if strip.dtype.kind == "c":
            raise Refusal("unreadable-file", "it holds complex numbers")
        rows = strip.reshape(-1, width, *tail)
        for number, kept in pieces.items():
            start, end = number * height - top, (number + 1) * height - top
            if len(piece := rows[start if start >= 0 else start % down : max(0, end) : down, ::across]):
                kept.append(countable(piece if piece.size == rows.size else piece.copy()))
        top += len(rows)
    planes = [kept[0] if len(kept) == 1 else np.concatenate(kept) for kept in pieces.values()]
    if channels == 1:
        return planes
    return [np.stack(planes[start : start + channels], axis=-1) for start in range(0, len(planes), channels)]
