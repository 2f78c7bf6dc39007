"""What a worker draws for the page."""

from msgspec import Struct

from labelcheck.model.facts import Problem


class Swatch(Struct, frozen=True, array_like=True):
    value: str
    color: str
    pixels: int
    is_valid: bool


class Drawing(Struct, frozen=True, array_like=True):
    """One picture of a card, in layers that the page lays over each other. Any layer may be empty.

    To draw something new, scale its layers alike and give them to `report.layers.stacked`. That module also reads
    photos, colours classes and marks spots. Then name the job in a plan: see `report/picture_table.py`.
    """

    problem: Problem | None = None
    size: tuple[int, int] = (1, 1)
    """The width and height of each layer."""
    photo: bytes = b""
    """A JPEG."""
    label: bytes = b""
    """A PNG, which may be transparent in places. The overlay shows it at half strength."""
    marks: bytes = b""
    """A transparent PNG, shown at full strength: the offending spots, and thin lines such as outlines."""
    zoom: bytes = b""
    """A PNG of the surroundings of the first marked pixel."""
    legend: tuple[Swatch, ...] = ()
    caption: str = ""
