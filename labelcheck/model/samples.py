"""What finding learns about a dataset, without looking at pixels. Paths are relative to the root, with `/`."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

from msgspec import Struct

from labelcheck.files.address import Ref
from labelcheck.files.stores import Store
from labelcheck.model.decisions import Decision
from labelcheck.model.findings import Told
from labelcheck.model.shape_format import ShapeFormat
from labelcheck.model.shapes import Fault

Role = Literal["image", "label"]
FileFate = Literal["read", "at fault", "left out", "no data"]
"""A list, a table or a description is read. `--exclude` and `--split-file` leave out."""


SKIMMED = "pixels"
"""What `--quick` leaves unchecked."""


class Missing(Struct, frozen=True, gc=False):
    """A file that a sample should have."""

    role: Role
    why: str
    path: str | None = None
    """Where a list says that it is. With a `member`: the annotation file that names it."""
    member: str | None = None
    line: int | None = None
    partner: str | None = None
    """Another lone file, which is likely the one, under a wrong name."""


class Sample(Struct, gc=False):
    """What a loader reads together, and what is quarantined together."""

    images: tuple[Ref, ...] = ()
    labels: tuple[Ref, ...] = ()
    id: str = ""
    splits: tuple[str, ...] = ()
    missing: tuple[Missing, ...] = ()
    rivals: tuple[str, ...] = ()
    """Files that claim a place which one of the sample's other files holds."""

    companions: tuple[str, ...] = ()
    """Files that are read with its images and labels, such as the `.raw` file of a header."""
    key: str | None = None
    """What its loader calls it, where that repeats and so cannot be its id."""
    faults: tuple[tuple[str, Fault], ...] = ()
    """What finding has seen to be wrong with it, and in which file."""

    @property
    def split(self) -> str | None:
        return self.splits[0] if self.splits else None

    @property
    def is_pair(self) -> bool:
        return bool(self.images and self.labels)

    def add_splits(self, *splits: str | None) -> None:
        """`train` comes first, and `trainval` last."""
        found = {*self.splits, *filter(None, splits)}
        self.splits = tuple(sorted(found, key=lambda name: (name == "trainval", name != "train", name)))

    @property
    def files(self) -> tuple[str, ...]:
        """Its own files, each once."""
        own = {ref.path: None for ref in self.images + self.labels if not (ref.key and ref.is_shared)}
        return (*own, *self.rivals, *self.companions)

    @property
    def image_files(self) -> list[str]:
        return [*{ref.path: None for ref in self.images if not ref.is_shared}]

    @property
    def label_files(self) -> list[str]:
        return [*{ref.path: None for ref in self.labels if not ref.is_shared}]

    @property
    def is_entry(self) -> bool:
        """Whether it is an entry of an annotation file."""
        return any(ref.is_shared for ref in self.labels)


class Pairing(Struct, frozen=True):
    """One line of the layout: which images go with which labels."""

    images: str | None
    labels: str | None
    samples: int


class PassedOver(Struct, frozen=True):
    """Files that belong to no sample."""

    pattern: str
    files: int
    why: str
    is_guess: bool = False
    """Then they also count as unchecked."""


class Unchecked(Struct, frozen=True):
    """Something that the scan could not vouch for."""

    what: str
    message: str
    files: int | None = None
    flags: tuple[str, ...] = ()
    """With these, a scan checks it."""
    paths: tuple[str, ...] = ()
    """Or with these in place of PATH."""


class AppliedRule(Struct, frozen=True):
    """A rename rule, and what became of the files that it matched."""

    rule: str
    files: int
    example: tuple[str, str]
    score: dict[str, float]
    """Its terms. Empty for a rule that was given."""
    outcome: str
    is_used: bool
    flags: tuple[str, ...] = ()
    """With these, a scan uses it."""


class ClassList(Struct, frozen=True):
    """The classes, as some files beside the labels give them."""

    names: dict[int, str]
    colors: dict[int, str]
    """The name of each colour, where the files give colours."""
    paths: list[str]
    has_blank_lines: bool = False
    """Between names without ids. Some tools count such a line as a class, and others do not."""


@dataclass
class Dataset:
    store: Store
    samples: list[Sample]
    _: KW_ONLY
    format: ShapeFormat | None = None
    """Of labels that are polygons and boxes."""
    shape_kind: str = ""
    """What the labels are called where they have no pixels, such as "3D boxes"."""
    pairings: list[Pairing] = field(default_factory=list)
    renames: list[AppliedRule] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)
    fates: dict[str, PassedOver | FileFate] = field(default_factory=dict)
    """What became of each file that is in no sample."""
    faults: list[tuple[str, Fault]] = field(default_factory=list)
    """What is wrong with a file or a folder, and with no one sample."""
    rows: dict[str, str] = field(default_factory=dict)
    """For `layout`: by its pattern, the row of the table of fates that passed over a set of pictures."""
    causes: list[tuple[str, Told]] = field(default_factory=list)
    """Of those faults, where the source can tell."""
    strays: list[str] = field(default_factory=list)
    bystanders: list[str] = field(default_factory=list)
    """Empty folders, and hidden and other files that are no data."""
    split_files: list[str] = field(default_factory=list)
    annotation_files: list[str] = field(default_factory=list)
    """The files that the samples are entries of."""
    description: str = ""
    """The file in which the dataset describes itself, if the samples were held against one."""
    texts: list[str] = field(default_factory=list)
    """Other text files near the top, which may name the classes."""
    class_names: dict[int, str] = field(default_factory=dict)
    class_lists: list[ClassList] = field(default_factory=list)
    skeleton: set[tuple[str, str]] = field(default_factory=set)
    """What the descriptions say about keypoints, by the name of each field."""
    bands: int = 0
    """How many each image has, where the description says so."""
    decisions: dict[str, tuple[Decision, bool]] = field(default_factory=dict)
    """By the id of its sample: what a person has decided, and whether the sample has changed since."""
    start: str = ""
    """Where PATH lies below the root, if it is an archive. The layout's patterns start there."""
    has_keys: bool = False
    """A loader knows the samples by their keys or rows, and not by the names of files."""
    whole: bool = True
    """False for some files out of a dataset, where dataset-wide rules would mislead."""

    @property
    def root(self) -> str:
        return self.store.root

    def files_that_are(self, fate: FileFate) -> list[str]:
        return [path for path, own in self.fates.items() if own == fate]
