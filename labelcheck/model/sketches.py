"""What `--deep` keeps of each picture, and what it learns by comparing."""

from dataclasses import dataclass, field

from msgspec import Struct

from labelcheck.model.copies import NearCopy
from labelcheck.model.fits import Fit, LabelKey, Owner

SIDE = 128


class Sketch(Struct, frozen=True, array_like=True, gc=False):
    """A photo or a label, squeezed into a square of `SIDE` pixels. `measure/deep/sketching.py` makes and opens it."""

    planes: tuple[bytes, ...]
    """Small picture files: one for a picture, and some evenly spaced slices for a volume."""
    height: int
    width: int
    """Of one plane, before it was squeezed."""
    is_flat: bool = False
    """The whole picture is one colour, or the whole label one value."""
    orientation: int = 1
    """An EXIF orientation that is applied on opening."""


@dataclass
class Comparisons:
    """Samples are named by their place in the dataset. In a plain scan, all is empty."""

    fits: dict[LabelKey, Fit | None] = field(default_factory=dict)
    """None for a label that holds nothing, or that has no image to be compared with."""
    owners: dict[LabelKey, Owner] = field(default_factory=dict)
    probes: list[LabelKey] = field(default_factory=list)
    """The labels that were tried on every image, where most of a large dataset fits poorly."""
    flat_images: list[tuple[int, int]] = field(default_factory=list)
    """By sample, and by the image's place in it."""
    copies: list[NearCopy] = field(default_factory=list)
    """Enough links to join each group of near copies."""


def stored_fit(found: Comparisons, key: LabelKey) -> float:
    """0 where it was not measured, and never less."""
    return max(0, fit.stored) if (fit := found.fits.get(key)) else 0
