"""What a worker is asked, and what it learns about one item. Paths are absolute."""

from msgspec import Struct

from labelcheck.model.drawings import Drawing
from labelcheck.model.facts import Facts, Number
from labelcheck.model.fits import Move
from labelcheck.usercode.failures import Failure

COLLATING = -1
"""In place of an index: the worker joins the items of a batch."""


class Batch(Struct, frozen=True):
    """Items that one worker fetches together."""

    epoch: int
    indices: tuple[int, ...]
    lost: dict[int, Failure] = {}
    """The items at which a worker has crashed or hung. They are not fetched again."""
    draw: bool = False
    moves: dict[int, Move] = {}
    """By index: draw the target a second time, moved like this."""


class ValuePlaces(Struct, frozen=True):
    """Where the values of a target lie."""

    on_frame: frozenset[Number] = frozenset()
    seams: frozenset[Number] = frozenset()
    """Values that lie only between other values, along borders."""
    steps: frozenset[Number] = frozenset()
    """Values that often lie in a thin line between a lower value and a higher one, as 1 between 0 and 2."""
    ramps: float = 0
    """The share of runs that are a short step on the way between two distant ids."""


class OpenedFile(Struct, frozen=True):
    path: str
    is_label: bool = False
    facts: Facts | None = None
    """None for a photo that was not worth decoding again."""
    ramps: float = 1
    """As in `ValuePlaces`. It is measured only where the target has many."""
    is_absent: bool = False


class Appearance(Struct, frozen=True):
    """How an item's tensors look beside its files. None is for what could not be told."""

    is_blank: bool | None = None
    """The image has lost what its file shows."""
    padded_as: Number | None = None
    """What the target holds where the loader padded the image."""
    has_background: bool = False
    """The image is padded, and one value fills most of the label file's frame."""
    value_map: dict[Number, Number] = {}
    """What the target holds in place of each stored value, if the label was at most resized and flipped."""
    is_bgr: bool | None = None
    is_moved_alone: bool | None = None
    """The image was turned, zoomed or cropped, and the target was not."""


class Observation(Struct, frozen=True):
    index: int
    epoch: int
    paths: tuple[str, ...] = ()
    """The pictures and arrays that the item opened, in order."""
    failure: Failure | None = None
    annotation: str = ""
    """The text file that it opened beside its one picture. Only the name is used."""
    image: Facts | None = None
    target: Facts | None = None
    shapes: Facts | None = None
    """In place of `target`, for boxes and instance masks."""
    fits_transposed: bool = False
    """Of those boxes."""
    key: str = ""
    """The name that the item gives itself."""
    appearance: Appearance | None = None
    unfit: dict[str, str] = {}
    """By rule: why the loss would refuse the target's type or shape."""
    classless: int = 0
    """The pixels of a one-hot target that are 0 in every channel."""
    outline: ValuePlaces | None = None
    files: tuple[OpenedFile, ...] | None = None
    """What the files hold. Like `outline`, it is learnt for suspect items and for some of the others."""
    generators: tuple[str, ...] = ()
    """The holders of random generators that the usual seeds do not reach."""
    is_repeatable: bool = True
    is_crop: bool = False
    """The target is a random part of a file that holds an id which the loss refuses."""
    doubt: str = ""
    """Names the item's other arrays that may be the target."""
    is_before_collate: bool = False
    """The user's collate step may change the target, but its batch could not be taken apart."""
    drawings: tuple[Drawing, ...] = ()
    files_fit: float | None = None
    """With `deep`, where the target fits its image poorly: how well the label file fits the image file."""

    @property
    def has_target(self) -> bool:
        return bool(self.target or self.shapes)

    @property
    def labels(self) -> list[OpenedFile]:
        """The label files whose values are known."""
        return [file for file in self.files or () if file.is_label and file.facts and file.facts.counts]
