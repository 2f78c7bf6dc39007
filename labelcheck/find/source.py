"""A source gives samples and their facts. Nothing after it needs to know where they come from."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import tee
from typing import Any, Protocol

from labelcheck.files.address import Ref
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import PHOTO_VIEWS, Facts, View
from labelcheck.model.samples import Dataset


class Source(Protocol):
    @property
    def dataset(self) -> Dataset: ...

    @property
    def implied(self) -> Mapping[str, Any]:
        """The settings that follow from the data itself, by the names of the fields of `Settings`."""

    def facts(self, requests: Iterable[tuple[Ref, View]]) -> Iterator[Facts]:
        """One answer for each request, in order."""


@dataclass
class FileSource:
    """Samples that are stored in files, which the workers measure. `Draft` explains the fields."""

    dataset: Dataset
    measurer: Measurer
    implied: Mapping[str, Any] = field(default_factory=dict)
    known: Mapping[Ref, Facts] = field(default_factory=dict)
    amend: Callable[[Ref, Facts], Facts] | None = None

    def facts(self, requests: Iterable[tuple[Ref, View]]) -> Iterator[Facts]:
        store, format, known = self.dataset.store, self.dataset.format, self.known
        if not (format or known or self.amend):
            return self.measurer.facts(store, requests)
        every, ahead = tee(requests)
        wanted = (
            (ref, format if format and view not in PHOTO_VIEWS else view) for ref, view in ahead if ref not in known
        )
        measured = self.measurer.facts(store, wanted)
        answers = ((ref, known[ref] if ref in known else next(measured)) for ref, _ in every)
        return (self.amend(ref, facts) if self.amend else facts for ref, facts in answers)
