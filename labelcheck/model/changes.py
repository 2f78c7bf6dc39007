"""What has changed between two versions of a dataset. The fields are the keys of `changes` in JSON."""

from msgspec import Struct, field

Value = int | float | str | None
"""A class or a target, as the loss sees it. Among shapes, None is no shape."""


class Transition(Struct, frozen=True):
    old: Value = field(name="from")
    new: Value = field(name="to")
    pixels: int
    shapes: int = 0


class LabelChange(Struct, frozen=True):
    sample: str
    path: str
    share: float
    """Of the pixels, or of the shapes."""
    transitions: tuple[Transition, ...]
    remark: str = ""
    """Why the two could not be compared as they are."""


class Renamed(Struct, frozen=True):
    old: str = field(name="from")
    new: str = field(name="to")


class Moved(Struct, frozen=True):
    sample: str
    old: str | None = field(name="from")
    new: str | None = field(name="to")


class Changes(Struct):
    since: str
    added: list[str] = []
    removed: list[str] = []
    images: list[str] = []
    renamed: list[Renamed] = []
    moved: list[Moved] = []
    labels: list[LabelChange] = []
    shared: list[str] = []
    """What many samples have in common, each said once."""
