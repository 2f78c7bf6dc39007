"""What every format's reader returns, and how it refuses."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from labelcheck.formats.refusals import Budget
from labelcheck.model.facts import Facts, View

Array = NDArray[Any]
STRIP_PIXELS = 1 << 22


class OpenFile(NamedTuple):
    """What a format's `read` is given. The file is at its start."""

    file: BinaryIO
    format: str
    extension: str
    view: View
    budget: Budget
    path: str = ""
    member: str | None = None
    """The key of the array that is wanted, in a file that holds several."""


@dataclass(frozen=True)
class Raster:
    facts: Facts
    """What is known before counting."""
    strips: Callable[[], Iterator[Array]]
    """The pixels in order, in pieces along the slowest axis. Colours come as R, G, B."""
    planes: Literal["none", "first", "last"] = "none"
    """Where the strips have an axis that `facts.shape` lacks."""
    alpha: Callable[[], Array | None] = lambda: None
    """The opacity of each pixel, unless all are opaque."""
    encode: Callable[[Array], bytes] | None = None
    """Makes a file with this header and other pixels. `fix` uses it where the header must be kept."""

    nodata: float | None = None
    """The header's marker of missing data."""

    def whole(self) -> Array:
        return np.concatenate(list(self.strips()))


def rows_per_strip(shape: Sequence[int]) -> int:
    return max(1, STRIP_PIXELS // max(1, math.prod(shape[1:])))


def in_strips(array: Array) -> Iterator[Array]:
    step = rows_per_strip(array.shape)
    for top in range(0, len(array), step):
        yield array[top : top + step]


def countable(pixels: Array) -> Array:
    """In a type that the `struct` module can unpack."""
    if pixels.dtype == bool:
        return np.asarray(pixels.view(np.uint8) != 0, np.uint8)  # Pillow's True is the byte 255.
    if pixels.dtype.kind == "f":
        return pixels.astype(np.float32 if pixels.itemsize <= 4 else np.float64, copy=False)
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
