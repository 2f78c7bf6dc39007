"""A source gives samples and their facts. Nothing after it needs to know where they come from."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import tee
from typing import Any, Protocol

from labelcheck.files.address import Ref
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Facts, View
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
    """Samples that are stored in files, which the workers measure."""

    dataset: Dataset
    measurer: Measurer
    implied: Mapping[str, Any] = field(default_factory=dict)
    known: Mapping[Ref, Facts] = field(default_factory=dict)
    """The facts that are there already, such as those that came with an annotation file."""

    def facts(self, requests: Iterable[tuple[Ref, View]]) -> Iterator[Facts]:
        store, known = self.dataset.store, self.known
        if not known:
            return self.measurer.facts(store, ((ref, ref.form or view) for ref, view in requests))
        every, ahead = tee(requests)
        measured = self.measurer.facts(store, ((ref, ref.form or view) for ref, view in ahead if ref not in known))
        return (known[ref] if ref in known else next(measured) for ref, _ in every)
