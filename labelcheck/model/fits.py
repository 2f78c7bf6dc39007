"""How well a label's outlines lie on a photo's edges. A fit is in standard deviations above chance."""

from typing import Literal, NamedTuple

from msgspec import Struct

Turn = Literal["none", "mirror", "flip", "rotate-180", "rotate-left", "rotate-right", "transpose", "transverse"]
OwnerSearch = Literal["turn", "shift", "turn-and-shift", "letterbox", "scale"]
LabelKey = tuple[int, int]
"""A sample's place in the dataset, and a label's place in that sample."""

GOOD_FIT = 10
"""A label that fits this well needs no search."""
POOR_FIT = 4.5
"""Chance gives this much."""


class Move(Struct, frozen=True, gc=False):
    """What is done to a label: the turn, then the scaling about its centre, then the shift."""

    turn: Turn = "none"
    scale: tuple[float, float] = (1, 1)
    """Across and down."""
    shift: tuple[float, float] = (0, 0)
    """To the right and down, as shares of the width and the height."""
    reverse_slices: bool = False


class Attempt(Struct, frozen=True, array_like=True, gc=False):
    """The best that one search found."""

    search: OwnerSearch
    move: Move
    fit: float
    rival: float = 0
    """The best fit at a quite different shift. A shape that fits in several places proves nothing."""


class Sides(Struct, frozen=True, array_like=True, gc=False):
    """The foreground and the background of a label that has only those."""

    on_frame: float
    """The share of the picture's border that is foreground."""
    contrast: tuple[float, ...]
    """The photo's mean colour in the foreground, less that in the background."""


class Fit(Struct, frozen=True, array_like=True, gc=False):
    """One label on its own image."""

    stored: float
    attempts: tuple[Attempt, ...] = ()
    on_flat: float = 0
    """The share of the outline that lies where the photo is one flat colour."""
    sides: Sides | None = None
    outline: int = 0
    """Its length, in pixels of the sketch."""


class Owner(Struct, frozen=True, array_like=True, gc=False):
    """The sample whose image a label fits best, of the others that were tried."""

    sample: int
    fit: float


class BestFit(Struct, frozen=True, gc=False):
    """Where a label fits better than it does as stored. This is the `fit` of a finding."""

    stored: float
    best: float
    move: Move = Move()
    image: str | None = None
    """The other image that it fits."""
    member: str | None = None
    """Of that image, where its file holds several."""


class Misfit(NamedTuple):
    stored: float
    best: float
    move: Move = Move()
    owner: int | None = None
    """The sample whose image it fits."""
