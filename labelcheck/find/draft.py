"""A dataset under construction. A source fills a draft, and `finish` makes a dataset of it."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from labelcheck.errors import BadInput
from labelcheck.files.address import Ref
from labelcheck.find.layout import pattern_of
from labelcheck.find.splits.resolving import SplitFile
from labelcheck.model.facts import Facts
from labelcheck.model.samples import Dataset, FileFate, PassedOver, Unchecked
from labelcheck.model.shapes import Fault


class NothingToCheck(BadInput):
    """No label was found, or none that pairs."""

    def __init__(self, message: str, labels: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.labels = set(labels)


class Ledger:
    """Gives each file that is in no sample exactly one fate. The first that is entered stands."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    def __contains__(self, path: str) -> bool:
        return path in self._dataset.fates

    def enter(self, paths: Iterable[str], fate: FileFate | PassedOver) -> None:
        for path in paths:
            self._dataset.fates.setdefault(path, fate)

    def pass_over(self, paths: Sequence[str], why: str, fate: FileFate | None = None) -> None:
        """For a reason that is certain."""
        if paths:
            self._dataset.passed_over.append(passed := PassedOver(pattern_of(paths), len(paths), why))
            self.enter(paths, fate or passed)

    def doubt(
        self,
        paths: Sequence[str],
        why: str,
        message: str,
        flags: Sequence[str] = (),
        what: str = "unpaired",
        instead: Sequence[str] = (),
    ) -> None:
        """For a reason that is a guess. So the files also count as unchecked, and `message` says what to do."""
        self._dataset.passed_over.append(passed := PassedOver(pattern_of(paths), len(paths), why, is_guess=True))
        self.enter(paths, passed)
        self._dataset.unchecked.append(Unchecked(what, message, len(paths), tuple(flags), tuple(instead)))

    def not_checked(self, what: str, message: str, files: int | None = None, flags: Sequence[str] = ()) -> None:
        self._dataset.unchecked.append(Unchecked(what, message, files, tuple(flags)))

    def blame(self, path: str, *faults: Fault) -> None:
        self._dataset.faults += [(path, fault) for fault in faults]
        self.enter([path] if faults else [], "at fault")


@dataclass
class Draft:
    """The samples are raw: they need no id and no split, and excluded ones may be among them."""

    dataset: Dataset
    lists: list[SplitFile] = field(default_factory=list)
    implied: dict[str, Any] = field(default_factory=dict)
    """The settings that follow from the data itself, by the names of the fields of `Settings`."""
    known: dict[Ref, Facts] = field(default_factory=dict)
    """The facts that are there already, such as those that came with an annotation file."""
    amend: Callable[[Ref, Facts], Facts] | None = None
    """Adds what the source knows to the facts of a file, which are cached without it."""
    kinds: dict[str, Hashable] = field(default_factory=dict)
    """By the path of a pair's first image. Pairs of one kind share a line of the layout."""
    splits_by_name: Mapping[str, str] = field(default_factory=dict)
    """For files whose folder names no split."""
    other_labels: dict[str, str] = field(default_factory=dict)
    """Annotation files that another scan could read, each with the name of its format."""
    by_products: list[str] = field(default_factory=list)
    """How the names of folders begin whose pictures look like masks, and are none."""
    outside: list[str] = field(default_factory=list)
    """Folders beyond the root that hold its images or labels."""
    is_ordered: bool = False
    """The order of the samples matters to the trainer."""

    def __post_init__(self) -> None:
        self.ledger = Ledger(self.dataset)

    @property
    def pairs(self) -> int:
        return sum(sample.is_pair for sample in self.dataset.samples)
