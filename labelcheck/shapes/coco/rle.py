"""COCO's run-length masks, read without expanding them to pixels."""

from typing import Any

import numpy as np

from labelcheck.shapes.values import whole_number

_MORE, _NEGATIVE, _MOST_DIGITS = 0x20, 0x10, 7


class InvalidRle(Exception):
    pass


def runs_of(rle: dict[str, Any], size: tuple[int, ...]) -> list[int]:
    """`size` is the image's height and width, if they are known."""
    own, counts = rle.get("size"), rle.get("counts")
    sides = [whole_number(side) or 0 for side in own] if isinstance(own, list) else []
    if len(sides) != 2 or min(sides) < 1:
        raise InvalidRle("the RLE has no `size` of [height, width]")
    height, width = sides
    if size and (height, width) != size:
        raise InvalidRle(f"the RLE is {width}x{height}, the image {size[1]}x{size[0]}")
    if isinstance(counts, str):
        runs = _unpacked(counts)
    elif isinstance(counts, list) and {*map(type, counts)} <= {int}:
        runs = counts
    elif isinstance(counts, list) and None not in map(whole_number, counts):
        runs = list(map(int, counts))
    else:
        raise InvalidRle("the RLE's `counts` are neither text nor a list of whole numbers")
    if min(runs, default=0) < 0:
        raise InvalidRle("the RLE has a run of negative length")
    if sum(runs) != height * width:
        raise InvalidRle(f"the runs cover {sum(runs):,} pixels, and the image has {height * width:,}")
    return runs


def _unpacked(text: str) -> list[int]:
    """Each character holds five bits of a number. From the fourth on, a number is added to the run two before it."""
    codes = np.frombuffer(text.encode(errors="replace"), np.uint8).astype(np.int64) - 48
    if not codes.size or not text.isascii() or codes.min() < 0 or codes.max() > 63 or codes[-1] & _MORE:
        raise InvalidRle("the RLE's `counts` are not in COCO's compressed form")
    ends = np.flatnonzero(codes & _MORE == 0)
    lengths = np.diff(ends, prepend=-1)
    if lengths.max() > _MOST_DIGITS:
        raise InvalidRle("the RLE has a run that is longer than any image")
    starts = ends - lengths + 1
    places = np.arange(codes.size) - np.repeat(starts, lengths)
    runs = np.add.reduceat((codes & 0x1F) << 5 * places, starts)
    runs -= (codes[ends] & _NEGATIVE != 0).astype(np.int64) << 5 * lengths
    for first in (1, 2):
        runs[first::2] = np.cumsum(runs[first::2])
    return list(runs.tolist())
