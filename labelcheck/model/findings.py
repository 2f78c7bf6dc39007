"""What judging produces."""

from typing import Literal, NamedTuple

from msgspec import Struct

from labelcheck.model.fits import BestFit

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
OTHER_READER = "other-reader"
"""The rule that says who read the files that Pillow could not."""


class Finding(Struct, frozen=True, gc=False):
    """One fault. `path` is relative to the report's root, and None where the whole dataset is at fault."""

    rule: str
    severity: Severity
    path: str | None
    sample: str | None
    message: str
    values: dict[str, int] | None = None
    first: dict[str, int] | None = None
    baselined: bool = False
    member: str | None = None
    """The place inside the file, such as `line 4`."""
    related: tuple[str, ...] = ()
    """The other files that are involved."""
    line: int | None = None
    """Where `path` is a text file."""
    fit: BestFit | None = None
    """Of a misfit: how the label fits best."""
    more_members: tuple[str, ...] = ()
    """The other places in the file that have the same fault."""
    count: int = 1
    """How many faults of an annotation file it stands for."""
    score: float | None = None
    """Where findings are ranked: from 0 to 1, and highest for the most suspect."""


SUSPECT = "suspect-label"


class Ranked(Struct, frozen=True):
    """A sample's most suspect region. Without one, its score is 0."""

    sample: str
    path: str
    score: float = 0
    labelled: int | str | None = None
    looks_like: int | str | None = None
    """Among shapes, None is the background."""
    box: tuple[int, ...] | None = None
    """Left, top, right and bottom, in the image's pixels."""


class Told(NamedTuple):
    """What was seen of a cause."""

    message: str
    advice: str = ""
    """Where it is not the cause's usual advice."""
    flags: tuple[str, ...] = ()
    explains: int = 0
    """How many failing samples the flags cure."""
    fix_flags: tuple[str, ...] = ()
    """With these, `fix` writes a copy that is rid of it."""


class Diagnosis(Struct, frozen=True):
    """One cause behind many findings, with the flags that cure it."""

    cause: str
    message: str
    advice: str
    flags: list[str]
    explains: int
    remaining: int
    command: str | None = None
    """The scan with these flags."""
    fix_command: str | None = None
    """Writes a copy of the dataset that needs no such cure."""
    effect: str = ""
    """What the cure keeps and loses."""


class Suggestion(Struct, frozen=True):
    """Settings that the user has not given."""

    message: str
    flags: list[str]
    command: str


class ClassCount(Struct, frozen=True):
    """How much of one split holds one value, as the loss sees it."""

    split: str | None
    value: str
    name: str | None
    files: int
    pixels: int


def split_order(split: str | None) -> tuple[int, str]:
    """Sorts splits in the order in which they are used."""
    return {"train": 0, "val": 1, "test": 2}.get(split or "", 3), split or ""
