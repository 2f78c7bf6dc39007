"""The jobs on an info pickle. Its reader needs NumPy, so only a worker imports it."""

from msgspec import Struct

from labelcheck.formats.refusals import Budget
from labelcheck.measure.workers.jobs import FileJob
from labelcheck.model.facts import Annotations, Problem


class ReadAnnotations(FileJob, frozen=True):
    def run(self, budget: Budget) -> Annotations:
        from labelcheck.formats import info_pickle

        return info_pickle.read(self.file.path)


class FilteredPickle(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    content: bytes = b""
    dropped: int = 0
    kept: int = 0


class FilterAnnotations(FileJob, frozen=True):
    """Copy it without some entries."""

    names: frozenset[str]

    def run(self, budget: Budget) -> FilteredPickle:
        from labelcheck.formats import info_pickle

        return FilteredPickle(None, *info_pickle.without_entries(self.file.path, self.names))
