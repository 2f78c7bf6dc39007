"""Labels that are drawn as polygons and boxes: the shapes themselves, and the facts that are kept of them."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""

Sign = Literal[
    "",
    "pixel-coordinates",
    "corner-boxes",
    "centre-boxes",
    "repeated-ids",
    "quoted-numbers",
    "two-point-polygons",
    "escaped-line-breaks",
    "corner-rows",
    "relative-boxes",
]
"""What a fault looks like. If many look alike, that is their cause."""

KeypointShape = tuple[int, int]
"""YOLO's `kpt_shape`: how many keypoints a row has, and how many numbers make one."""

TRAINER_REFUSES = "trainer-refuses"
"""The rule for what one trainer or tool refuses, and another takes."""

SLACK = 1.0
"""So many pixels may lie outside the image. Tools round, and VOC counts from 1."""


class Shape(Struct, gc=False):
    """One object, as its file gives it. So it may be invalid."""

    kind: Literal["box", "polygon", "rle", "circle", "line", "point"]
    label: int | str
    """Its class: an id in COCO and YOLO, and a name in VOC and labelme."""
    member: str
    line: int = 0
    box: Box | None = None
    """The box that the file states. A polygon may have one too."""
    parts: Sequence[Sequence[float]] = ()
    """Each is x, y, x, y and so on. A circle has its centre, and a point on its rim."""
    runs: Sequence[int] = ()
    """Of an RLE: the lengths of background and object in turn, down each column."""
    keypoints: Sequence[float] = ()
    """Of a YOLO row: the numbers after its box, as they are stored."""


class Pose(Struct, frozen=True, array_like=True, gc=False):
    """A YOLO row of a dataset with keypoints."""

    line: int
    columns: int
    strays: tuple[tuple[int, float] | None, tuple[int, float] | None]
    """The place and the value of the first number out of range, if two numbers make a keypoint, and if three do."""


class Fault(Struct, frozen=True, array_like=True, gc=False):
    """What is wrong with a file that describes samples, or with one of its entries."""

    rule: str
    message: str
    member: str = ""
    line: int = 0
    severity: Literal["error", "warning", "note"] | None = None
    """Where it is not the rule's own."""
    sign: Sign = ""
    related: tuple[str, ...] = ()
    is_absence: bool = False
    """It only says that files are not here. The hook cannot tell that of files which are kept out of git."""
    is_mendable: bool = False
    """The format's `rewrite` cures it."""


class Drawn(Struct, gc=False):
    """All that a file says about one image."""

    shapes: list[Shape]
    faults: list[Fault]
    """Those that only this format can have, such as an entry that does not parse."""
    size: tuple[int, ...] = ()
    """The height and width that it declares."""
    is_relative: bool = False
    """The coordinates are shares of the image's width and height."""
    image: str = ""
    embeds_image: bool = False
    unread: tuple[str, ...] = ()
    """The kinds of content that were not checked."""
    quirks: tuple[str, ...] = ()
    poses: tuple[Pose, ...] = ()


class Extent(Struct, frozen=True, array_like=True, gc=False):
    box: Box
    member: str
    line: int
    sign: Sign = ""


class Use(Struct, frozen=True, array_like=True, gc=False):
    """The first shape of a class."""

    label: int | str
    member: str
    line: int
    count: int = 1
    """How many shapes have the class."""


class Shapes(Struct, frozen=True, array_like=True, gc=False):
    """The facts of one sample's shapes."""

    faults: tuple[Fault, ...] = ()
    classes: tuple[int, ...] = ()
    """The distinct class ids, ascending. Empty where the file declares its own classes."""
    uses: tuple[Use, ...] = ()
    size: tuple[int, ...] = ()
    """The height and width that the file declares."""
    line: int = 0
    """Where a shared file lists the image."""
    overhang: tuple[Extent, ...] = ()
    """The shapes that may lie outside the image. Its real size decides."""
    is_relative: bool = False
    kinds: tuple[str, ...] = ()
    image: str = ""
    embeds_image: bool = False
    unread: tuple[str, ...] = ()
    categories: tuple[int | str, ...] = ()
    """The class of each COCO annotation. Most are never looked at closely, so they have no `uses`."""
    poses: tuple[Pose, ...] = ()
    quirks: tuple[str, ...] = ()
    """What is legal, but stops a parser that was written for files without it. Such as "no <size>"."""
    run_ends: tuple[tuple[int, int], ...] = ()
    """Of runs that come without their image's size: each one's line, and the number of its last pixel."""


class ShapeCount(Struct, frozen=True):
    """How much of one split has one class."""

    split: str | None
    label: int | str
    files: int
    shapes: int
