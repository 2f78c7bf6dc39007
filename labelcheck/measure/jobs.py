"""What a worker can be asked to do. Paths are bytes, since a file name need not be UTF-8."""

import os

from msgspec import Struct

from labelcheck.files.stores import Store
from labelcheck.formats.table import is_container
from labelcheck.model.copies import Likeness
from labelcheck.model.facts import Problem, View
from labelcheck.model.fits import Fit, Move, Owner
from labelcheck.model.loader import Loader
from labelcheck.model.samples import Ref
from labelcheck.model.shapes import Form
from labelcheck.model.sketches import Sketch


def locate(store: Store, ref: Ref) -> bytes:
    """What a worker opens. The key of an array follows its file's path, after a zero byte."""
    key = b"\0" + ref.member.encode() if ref.member and is_container(ref.path) else b""
    return os.fsencode(store.locate(ref.path)) + key


class Job(Struct, frozen=True, array_like=True, tag=True, gc=False):
    path: bytes
    """As `locate` gives it."""
    view: View
    max_pixels: int


class Measure(Job, frozen=True):
    """Answered with `Facts`."""

    sketch: bool = False


class Draw(Job, frozen=True):
    """Paint a label over its photo. Either path may be empty. Answered with `Drawing`."""

    loader: Loader
    photo: bytes
    side: int
    """The longer side of the picture, in pixels."""
    marks_seams: bool = False
    """Also mark the false ids that a smooth resize leaves along borders."""
    move: Move | None = None
    """Move the label so, and stretch it over the photo, as `--deep` does to compare them."""


class DrawDamaged(Job, frozen=True):
    """Paint as much of a damaged file as decodes. Answered with `Drawing`."""

    side: int


class Rewrite(Job, frozen=True):
    """Encode a label as the loss sees it. Answered with `Written`."""

    loader: Loader
    void: int
    """What negative ignored ids become, and on request invalid values."""
    invalid_to_void: bool
    threshold: float | None
    more: tuple[bytes, ...] = ()
    """Further labels in the same file."""


class DrawShapes(Job, frozen=True):
    """Draw a label of polygons and boxes on its photo, whose path may be empty. Answered with `Drawing`."""

    view: Form
    spans: bytes
    photo: bytes
    side: int
    bad: frozenset[str]
    """The members to mark."""
    turns: bool
    """Whether the loader applies the photo's EXIF rotation."""
    move: Move | None = None


class Mending(Struct, frozen=True, array_like=True):
    """What may be mended in the shapes of one image."""

    size: tuple[int, ...]
    """Its real height and width."""
    resize: bool
    clip: bool
    spans: bytes


class Mend(Job, frozen=True):
    """Copy a file of shapes. Answered with `Mended`."""

    view: Form
    dropped: frozenset[str]
    """The images to leave out of a file that lists many, by their members."""
    plans: dict[str, Mending] = {}
    renumber: bool = False


class ListArrays(Job, frozen=True):
    """Answered with `ArrayList`."""


class Average(Job, frozen=True):
    """Answered with `ImageMoments`."""


class ReadAnnotations(Job, frozen=True):
    """Answered with `Annotations`."""


class FilterAnnotations(Job, frozen=True):
    """Copy an annotation file without some entries. Answered with `Written`."""

    names: frozenset[str]


class SketchShapes(Job, frozen=True):
    """Sketch the polygons of some samples of one file. Answered with `Sketches`."""

    form: Form
    entries: tuple[tuple[bytes, tuple[int, int]], ...]
    """Each sample's spans, and the height and width of its image."""


class OutlineShapes(Job, frozen=True):
    """Outline the shapes of some samples of one file. Answered with `Outlines`."""

    view: Form
    entries: tuple[tuple[bytes, tuple[int, ...]], ...]
    """Each sample's spans, and the height and width of its image."""


class Compare(Job, frozen=True):
    """Work on sketches. It opens no file, so its answer depends on nothing but its fields."""

    path: bytes = b""
    view: View = "image"
    max_pixels: int = 0


class FitLabel(Compare, frozen=True, kw_only=True):
    """Answered with `Fitted`."""

    images: tuple[Sketch, ...]
    label: Sketch


class FindOwners(Compare, frozen=True, kw_only=True):
    """Try each label on the images of each sample. Answered with `Owners`."""

    images: tuple[tuple[Sketch, ...], ...]
    labels: tuple[Sketch, ...]
    own: tuple[int | None, ...]
    """For each label, the place of its own sample in `images`."""


class TakeGists(Compare, frozen=True, kw_only=True):
    """Answered with `Gists`."""

    planes: tuple[bytes, ...]


class FindLookalikes(Compare, frozen=True, kw_only=True):
    """Search one random tree of gists. Answered with `Lookalikes`."""

    gists: bytes
    leaf: int
    each: int
    """How many lookalikes a gist may have."""
    seed: int


class ConfirmCopy(Compare, frozen=True, kw_only=True):
    """In each pair, the original comes first. Answered with `Confirmed`."""

    images: tuple[tuple[Sketch, ...], tuple[Sketch, ...]]
    labels: tuple[tuple[Sketch, Sketch], ...]


AnyJob = (
    SketchShapes
    | OutlineShapes
    | FitLabel
    | FindOwners
    | TakeGists
    | FindLookalikes
    | ConfirmCopy
    | Measure
    | Draw
    | DrawDamaged
    | Rewrite
    | Average
    | ListArrays
    | DrawShapes
    | Mend
    | ReadAnnotations
    | FilterAnnotations
)


class Failed(Struct, frozen=True, array_like=True):
    """Every answer starts with its problem, so this one decodes as any of them."""

    problem: Problem


class ArrayList(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    shapes: dict[str, tuple[int, ...] | None] = {}
    """Of the arrays that may be pictures, by their keys."""


class Sketches(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    sketches: tuple[Sketch, ...] = ()


class Outline(Struct, frozen=True, array_like=True, gc=False):
    label: int | str
    corners: bytes
    """The x and y of each, in whole pixels, as 32-bit integers. They are sorted, so their order in the file is lost."""
    runs: int = 0
    """Of an RLE, a hash."""


class Outlines(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    labels: tuple[frozenset[Outline], ...] = ()


class Fitted(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    fit: Fit | None = None


class Owners(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    owners: tuple[Owner, ...] = ()


class Gists(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    gists: bytes = b""


class Lookalikes(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    triples: bytes = b""
    """Little-endian 32-bit integers: the places of an earlier and a later gist, and a score for how alike they are."""


class Confirmed(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    likeness: Likeness | None = None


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


class Mended(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    content: bytes = b""
    kept: int = 0
    dropped: tuple[tuple[str, bytes], ...] = ()
    """The member and the file name of each image that was left out."""
    clipped: int = 0
    renumbered: int = 0
    refused: tuple[str, ...] = ()
    """The plans that are not safe. If there are any, the content is of no use."""


class Written(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    dropped: int = 0
    """Pixels that were set to the void value, or entries that were left out."""
    kept: int = 0
    extension: str = ""
    content: bytes = b""
    """Workers write no files."""
    is_erased: bool = False
    """The threshold is far above the label's foreground, which it turns into background."""
