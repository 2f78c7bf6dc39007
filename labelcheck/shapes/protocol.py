"""What an annotation format is. One subclass says all about it, and `table.py` lists it.

The calling process imports every format, to recognise it. So what needs NumPy is imported where it is used.
"""

import heapq
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any, ClassVar

from msgspec import Struct

from labelcheck.files.address import Ref
from labelcheck.files.stores import Store
from labelcheck.find.draft import Draft
from labelcheck.find.roles import text_head
from labelcheck.find.splits.resolving import Resolver
from labelcheck.find.target import Target
from labelcheck.formats.opening import open_file
from labelcheck.formats.refusals import Budget
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Problem
from labelcheck.model.samples import Dataset, Sample
from labelcheck.model.shape_format import ShapeFormat
from labelcheck.model.shapes import Fault
from labelcheck.sampling import spread
from labelcheck.settings.options import Settings
from labelcheck.shapes.images import Images
from labelcheck.shapes.mending import Changes, Mended, is_slip
from labelcheck.workers.jobs import FileJob

_MOST_HEARD, _MOST_OPENED = 8, 256


@dataclass
class Search:
    """What every format is given to find its samples."""

    target: Target
    measurer: Measurer
    images: Images
    files: list[str]
    """All that is no picture, and not excluded."""

    @property
    def is_narrowed(self) -> bool:
        """Whether some of the dataset's files are left out, so that their absence means nothing."""
        settings = self.target.settings
        return bool(settings.images or settings.labels or settings.exclude)


class AnnotationFormat(ShapeFormat):
    """Subclass `FilePerImage` or `FileOfMany`, which find the samples."""

    image_reader: ClassVar[str | None] = None
    """The library that turns photos as the labelling tool does."""
    can_resize: ClassVar[bool] = True
    """`rewrite` can correct a declared size."""
    restates_masks: ClassVar[bool] = False
    """Where each of its images also has a mask, it is made from those."""

    @abstractmethod
    def fits(self, head: bytes) -> bool:
        """Whether a file that starts so is of this format."""

    @abstractmethod
    def recognise(self, store: Store, files: Sequence[str]) -> list[str]:
        """Of the files with its extension in one folder, those that should be of this format, even if damaged."""

    @abstractmethod
    def find(self, search: Search, candidates: Sequence[str], recognised: Sequence[str]) -> Draft | None:
        """`candidates` are all the files with its extension. The draft's ledger tells which of them were read."""

    @abstractmethod
    def find_one(self, draft: Draft, label: str, beside: Sequence[str], measurer: Measurer) -> None:
        """Gives the draft's one sample its label, for `show`. `beside` are the text files in the folders above it."""

    @abstractmethod
    def rewrite(self, data: bytes, changes: Changes) -> Mended:
        """In a worker: the file in its own format, with every byte kept that needs no change."""

    def relocated(self, text: str, path: str, store: Store, copy: str) -> str:
        """A file that describes the dataset, as it must read in a copy at this place."""
        return text

    def new_draft(self, store: Store) -> Draft:
        return Draft(Dataset(store, [], format=self, shape_kind=f"{self.name} shapes"))

    def implied(self, draft: Draft, settings: Settings) -> dict[str, Any]:
        declared = draft.implied.get("classes") or len(draft.dataset.class_names) or None
        reader = {"image_reader": settings.image_reader or self.image_reader} if self.image_reader else {}
        return {"task": "segmentation", "classes": (self.takes_classes and settings.classes) or declared, **reader}


class Mend(FileJob, frozen=True):
    format: AnnotationFormat
    changes: Changes

    def run(self, budget: Budget) -> Mended:
        with open_file(self.file) as file:
            return self.format.rewrite(file.read(), self.changes)


class Slips(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    is_slip: bool = False


class CheckSlip(FileJob, frozen=True):
    """Whether one label's declared size can be corrected."""

    format: AnnotationFormat
    declared: tuple[int, ...]
    size: tuple[int, ...]

    def run(self, budget: Budget) -> Slips:
        with open_file(self.file) as file:
            shapes = self.format.shapes_of(file, self.file.spans, self.declared)
            return Slips(is_slip=self.format.can_resize and is_slip(self.declared, self.size, shapes))


def sound_heads(store: Store, files: Sequence[str]) -> list[bytes]:
    """The starts of a few files, which speak for their folder. Empty and damaged ones have no say."""
    some = dict.fromkeys([*spread(files, _MOST_HEARD), *spread(files, _MOST_OPENED)])
    heads = chain(map(partial(text_head, store), some), _heads_of_the_largest(store, files))
    return list(islice((head for head in heads if isinstance(head, bytes) and head.strip()), _MOST_HEARD))


def _heads_of_the_largest(store: Store, files: Sequence[str]) -> Iterator[bytes | Fault]:
    if len(files) > _MOST_OPENED:
        for path in heapq.nlargest(_MOST_HEARD, files, key=lambda path: store.state(path)[0]):
            yield text_head(store, path)


def add_images_alone(draft: Draft, images: Iterable[str]) -> None:
    draft.dataset.samples += [Sample((Ref(image),)) for image in images]


def resolver_of(search: Search, draft: Draft) -> Resolver:
    """For lists, which name the images of the samples."""
    target = search.target
    excluded = filter(target.is_excluded, target.all_pictures) if target.settings.exclude else ()
    return Resolver(sorted({*excluded, *(ref.path for sample in draft.dataset.samples for ref in sample.images)}))
