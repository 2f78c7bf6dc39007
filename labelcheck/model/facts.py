"""What measuring learns about one file. Facts depend on the file and the view, never on classes or maps."""

import math
import re
import time
from collections.abc import Sequence
from enum import IntEnum
from struct import calcsize
from typing import Literal, get_args

from msgspec import Struct, field
from msgspec.structs import replace

from labelcheck.model.moments import Moments
from labelcheck.model.shapes import Fault, Shapes
from labelcheck.model.sketches import Sketch

Number = int | float
Reader = Literal["pillow", "pillow-gray", "opencv-gray", "opencv-unchanged", "to-tensor", "pillow-alpha", "ultralytics"]


class OwnReader(Struct, frozen=True):
    """The user's function from a label's path to its target."""

    name: str
    """As `--reader` takes it: FILE.py:NAME."""
    pickled: bytes = b""
    """The function, where it was passed in Python."""
    run: int = field(default_factory=time.time_ns)
    """Tells one job from the next. A cluster's workers outlive a job, and the file may have changed."""

    def __str__(self) -> str:
        return self.name


View = Literal["image", "ends", "moments", "ids", "target", "glance", "digest"] | Reader | OwnReader
"""How a file is read: as a photo, only at a photo's head and tail, for a photo's mean and spread, by the default reader
for ids or for [0,1] targets, briefly, only for the hash of its bytes, or by a given reader."""

PHOTO_VIEWS = ("image", "ends")

Alpha = Literal["", "shape", "cut-out", "merged", "bright", "absent"]
"""What is odd about a label's transparency. `measure/alpha.py` explains each."""

MOST_CHANNELS = 4
"""A longer axis of an array is taken for space, and not for channels."""

UNSUPPORTED = "unsupported"
"""In place of a rule: nothing installed can read the file, so it is counted as unchecked."""

ProblemCause = Literal[
    "lfs-pointer", "no-permission", "not-on-this-machine", "other-content", "own-reader", "past-limit"
]
"""The causes of a problem that a later stage acts on. No stage reads a message."""

_SLIM_BYTES = 512
_UNSIGNED: dict[int, Literal["B", "H", "I", "Q"]] = {1: "B", 2: "H", 4: "I", 8: "Q"}


def library_of(view: View) -> str | None:
    """The library that a named reader calls. None for the other views, which may use whatever reads the file."""
    return None if view not in get_args(Reader) else "opencv" if str(view).startswith("opencv") else "pillow"


class Flatness(IntEnum):
    """How much a picture resembles a label."""

    PHOTO = 0
    SOFT = 1
    FLAT = 2


class Look(Struct, frozen=True, array_like=True, gc=False):
    """What a glance at a picture tells about its role."""

    flatness: Flatness
    shape: tuple[int, ...] = ()
    values: int = 0
    """How many values cover more than a speck."""
    colored: bool = False
    has_palette: bool = False
    is_two_toned: bool = False
    """Nearly all of it is at one of two levels, as in a binary mask or a prediction of one."""

    def fits(self, other: "Look") -> bool:
        """Whether the sizes agree, apart from channels and a turn by EXIF."""
        small, large = sorted((sorted(self.shape), sorted(other.shape)), key=len)
        return small in (large, *(large[:i] + large[i + 1 :] for i in range(len(large))))


class Problem(Struct, frozen=True, array_like=True, gc=False):
    """Why a file gave no pixels."""

    rule: str
    message: str
    lasting: bool = True
    """False where another try could end differently. Only lasting problems are cached."""
    cause: ProblemCause | None = None


class Counts(Struct, frozen=True, array_like=True, gc=False):
    """Each distinct value in a label, packed as machine arrays. A colour is one value, 0xRRGGBB."""

    code: str
    """The `struct` code of `packed`."""
    packed: bytes
    """The values, ascending, with NaN last."""
    tally: bytes = b""
    """The pixels of each value, then the flat offset at which each first occurs, as unsigned integers of one size."""
    truncated: bool = False
    """There are more values than these, which include the extremes. The pixel counts are lower bounds."""
    run_tally: bytes = b""
    """For each value, in how many unbroken runs its pixels come, as 32-bit integers."""
    is_grainy: bool = False
    """It has many values, which change at nearly every pixel, as in a photo."""
    run_places: int = 0
    """The sum of the offsets at which runs start. It tells a label from its mirror image."""

    @property
    def values(self) -> Sequence[Number]:
        values: list[Number] = memoryview(self.packed).cast(self.code).tolist()  # type: ignore[call-overload]
        return values

    @property
    def pixels(self) -> Sequence[int]:
        return self._column(0)

    @property
    def firsts(self) -> Sequence[int]:
        return self._column(1)

    @property
    def runs(self) -> Sequence[int]:
        return memoryview(self.run_tally).cast("I") if self.run_tally else [1] * len(self.values)

    def _column(self, index: int) -> Sequence[int]:
        if not self.tally:
            return [1] * len(self.values)
        half = len(self.tally) // 2
        code = _UNSIGNED[half * calcsize(self.code) // len(self.packed)]
        return memoryview(self.tally[index * half : (index + 1) * half]).cast(code)

    def slim(self, ends: int | None) -> "Counts":
        """Enough to judge the label again under other settings: its values, or of many only some at either end."""
        end = ends * calcsize(self.code) if ends else _SLIM_BYTES // 2
        if len(self.packed) <= 2 * end:
            return Counts(self.code, self.packed, truncated=self.truncated, is_grainy=self.is_grainy)
        return Counts(self.code, self.packed[:end] + self.packed[-end:], truncated=True, is_grainy=self.is_grainy)


class Geometry(Struct, frozen=True, array_like=True, gc=False):
    """Where a volume lies in the world."""

    affine: tuple[float, ...]
    """The top three rows of its voxel-to-world matrix."""
    zooms: tuple[float, ...]
    """The spacing that its header states, which need not be the affine's."""
    has_qform: bool = False
    """The header also holds a matrix whose axes are at right angles."""
    millimetres: float = 1.0
    """In one of the header's units of length."""

    @property
    def axes(self) -> list[tuple[float, ...]]:
        return [self.affine[column::4] for column in range(3)]

    @property
    def origin(self) -> tuple[float, ...]:
        return self.affine[3::4]

    @property
    def spacing(self) -> tuple[float, ...]:
        return tuple(math.hypot(*axis) for axis in self.axes)


class Footprint(Struct, frozen=True, array_like=True, gc=False):
    """Where a map lies on the earth."""

    corners: tuple[float, ...]
    """The x and y of its first corner, and then of its last."""
    pixel: float
    """The longer side of one."""
    system: int = 0
    """The EPSG code of the coordinates, if it has one."""


class Facts(Struct, frozen=True, array_like=True, gc=False):
    """One image or label under one view.

    Whatever has pixels has the plain fields, which come from its header. `counts`, `look`, `geometry` and `shapes` are
    parts: each is None where it does not apply.
    """

    problem: Problem | None = None
    format: str = ""
    mode: str = ""
    """As stored: a Pillow mode, or the type of an array."""
    depth: int = 8
    shape: tuple[int, ...] = ()
    """Slowest axis first, without channels. Of an image, as Pillow sees it; of a label, as the view does."""
    channels: int = 1
    orientation: int = 1
    """An EXIF orientation that OpenCV applies and Pillow does not."""
    digest: int = 0
    """Of an image, a hash of its bytes."""
    counts: Counts | None = None
    """Of a label, all its values; of an image, only the non-finite ones and the markers of missing data."""
    colored: bool = False
    """The values are colours."""
    palette: bytes = b""
    """Where the values are palette indices: the R, G and B of each value."""
    alpha: Alpha = ""
    seams: tuple[int, ...] = ()
    """Ids that lie along the borders between other ids, as a smooth resize leaves them."""
    look: Look | None = None
    """All that a glance gives."""
    over_pillow_limit: str = ""
    refused_by: tuple[str, ...] = ()
    """The libraries that do not support this valid file."""
    geometry: Geometry | None = None
    shapes: Shapes | None = None
    """Of a label that is drawn as shapes, and so has no pixels."""
    read_by: str = ""
    """The library that read this valid file in Pillow's place."""
    ambiguity: str = ""
    """What makes common readers disagree about the values, beyond what the mode and depth say."""
    divisor: int = 0
    """What the reader itself divides the counted values by. 0 where that is left to the loader."""
    is_array: bool = False
    """Training code would load numbers, and not a picture."""
    annotations: "Annotations | None" = None
    """Of a file that holds the shapes of many samples."""
    sketch: Sketch | None = None
    """Only with `--deep`."""
    arrays: tuple[tuple[str, tuple[int, ...] | None], ...] = ()
    """Of a label in a file of several arrays: the key and the shape of each that may be a picture."""
    unread: str = ""
    """What else the file holds that may be data, and was not checked."""

    stored: "Facts | None" = None
    """Where the user's own reader gave the values: the header of the file itself."""
    is_scaled: bool = False
    """The reader multiplies or shifts the stored values, because the header says so."""

    footprint: Footprint | None = None
    tiff_orientation: int = 1
    """A tag that Pillow and OpenCV apply, and tifffile and GDAL do not."""
    is_skimmed: bool = False
    """Only its head and its tail were read."""
    moments: tuple[Moments, ...] = ()
    """Of each channel, after the division by `divisor`. That is 0 for measurements, which stay as stored."""

    @property
    def of_file(self) -> "Facts":
        return self.stored or self

    @property
    def alpha_only(self) -> bool:
        return self.alpha in ("shape", "cut-out")

    @property
    def is_wide_color(self) -> bool:
        return self.depth > 8 and self.mode in ("RGB", "RGBA")

    def slim(self, ends: int | None = None) -> "Facts":
        """Without what is unique to the file, so that many files can share one record."""
        return replace(
            self,
            digest=0,
            sketch=None,
            arrays=(),
            unread="",
            stored=None,
            footprint=None,
            counts=self.counts and self.counts.slim(None if self.colored else ends),
        )


class Entry(Struct, frozen=True, array_like=True, gc=False):
    """What an annotation file says about one sample."""

    name: str
    images: tuple[bytes, ...]
    """Their paths, as the file spells them."""
    shapes: Shapes
    spans: bytes = b""
    """For its `Ref`."""
    split: str = ""
    """Where the file gives one."""


class Annotations(Struct, frozen=True, array_like=True):
    """A file that holds the labels of many samples."""

    problem: Problem | None = None
    entries: tuple[Entry, ...] = ()
    class_names: tuple[str, ...] = ()
    class_ids: tuple[int | str, ...] = ()
    """Of each name, where the file numbers them itself."""
    faults: tuple[Fault, ...] = ()
    """Those of no one entry."""
    unread: tuple[str, ...] = ()
    has_painted_twin: bool = False
    """Its segments are painted in a folder of pictures that is named after it. Those are no masks of classes."""


def label_encoding(path: str, facts: Facts) -> str:
    """How a label stores its values, as far as a loader depends on it. Such as `8-bit grey .png`."""
    facts, ending = facts.of_file, "".join(re.findall(r"(?:\.nii)?\.[^./]+$", path, re.IGNORECASE))
    if facts.is_array:
        return f"array {ending}"
    if facts.mode in ("P", "PA"):
        return f"palette {ending}"
    return f"{facts.depth}-bit {'colour' if facts.mode.startswith(('RGB', 'CMYK')) else 'grey'} {ending}"
