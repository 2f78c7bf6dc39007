"""Turn, scale and shift a label."""

from collections.abc import Callable

import numpy as np

from labelcheck.formats.raster import Array
from labelcheck.model.fits import Move, Turn

TURNS: dict[Turn, Callable[[Array], Array]] = {
    "none": lambda x: x,
    "mirror": lambda x: x[:, ::-1],
    "rotate-180": lambda x: x[::-1, ::-1],
    "flip": lambda x: x[::-1],
    "transpose": lambda x: x.swapaxes(0, 1),
    "rotate-right": lambda x: np.rot90(x, -1),
    "transverse": lambda x: x[::-1, ::-1].swapaxes(0, 1),
    "rotate-left": np.rot90,
}
"""In the order of the EXIF orientations 1 to 8."""


def moved(plane: Array, move: Move) -> Array:
    """The values at the border fill what comes into view. No new value is made."""
    plane = TURNS[move.turn](plane)
    for axis, scale, shift in zip((1, 0), move.scale, move.shift, strict=True):
        if scale != 1 or shift:
            side = plane.shape[axis]
            source = ((np.arange(side) + 0.5) / side - 0.5 - shift) / scale + 0.5
            plane = plane.take(np.floor(source * side).astype(int), axis, mode="clip")
    return plane
