"""What all arrays of numbers share, whatever their format: which axes are space, and which are channels."""

import math
from collections.abc import Callable, Iterator
from typing import Any, Literal

import numpy as np

from labelcheck.formats.raster import Array, Raster
from labelcheck.formats.refusals import Refusal, corrupt
from labelcheck.model.facts import MOST_CHANNELS, Facts

Planes = Literal["none", "first", "last"]


def squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Without the axes of length one at either end, down to two axes, and without the one channel of a stack."""
    if len(shape) == 4 and shape[1] == 1:
        shape = (shape[0], *shape[2:])
    while len(shape) > 2 and 1 in (shape[0], shape[-1]):
        shape = shape[:-1] if shape[-1] == 1 else shape[1:]
    return (1,) * (2 - len(shape)) + shape


def array_raster(
    format: str,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    strips: Callable[[], Iterator[Array]],
    planes: Planes | None = None,
) -> Raster:
    """Where `planes` is not known, a short axis at either end is taken for channels."""
    if dtype.kind not in "biufc":
        raise Refusal("unreadable-file", f"it holds {dtype} items, not numbers")
    if not math.prod(shape):
        raise corrupt(f"the array is empty: its shape is {shape}")
    if planes is None:
        is_short = [len(shape) > 2 and side <= MOST_CHANNELS for side in (shape[-1], shape[0])]
        planes = "last" if is_short[0] else "first" if is_short[1] else "none"
    channels, spatial = {"none": (1, shape), "first": (shape[0], shape[1:]), "last": (shape[-1], shape[:-1])}[planes]
    colored = planes == "last" and channels in (3, 4) and dtype == np.uint8
    facts = Facts(
        format=format, mode=dtype.name, depth=8 * dtype.itemsize, shape=spatial, channels=channels, colored=colored
    )
    return Raster(facts, strips, planes)
