"""The jobs on an info pickle. Its reader needs NumPy, so only a worker imports it."""

from msgspec import Struct

from labelcheck.formats.refusals import Budget
from labelcheck.model.facts import Annotations, Problem
from labelcheck.workers.jobs import FileJob


class ReadAnnotations(FileJob, frozen=True):
    def run(self, budget: Budget) -> Annotations:
        from labelcheck.boxes3d import reading

        return reading.read(self.file.path)


class FilteredPickle(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    content: bytes = b""
    dropped: int = 0
    kept: int = 0


class FilterAnnotations(FileJob, frozen=True):
    """Copy it without some entries."""

    names: frozenset[str]

    def run(self, budget: Budget) -> FilteredPickle:
        from labelcheck.boxes3d import reading

        return FilteredPickle(None, *reading.without_entries(self.file.path, self.names))
