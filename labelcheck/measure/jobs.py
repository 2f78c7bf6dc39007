"""The jobs of a plain scan. They import the decoders when they run, so the calling process needs none."""

from typing import BinaryIO

from msgspec import Struct

from labelcheck.files.address import Ref
from labelcheck.formats.opening import Load, open_file
from labelcheck.formats.refusals import Budget
from labelcheck.model.facts import Facts, Problem, View
from labelcheck.model.shape_format import ShapeFormat
from labelcheck.workers.jobs import FileJob


class Measure(FileJob, frozen=True):
    view: View | ShapeFormat
    sketch: bool = False

    def run(self, budget: Budget) -> Facts:
        from labelcheck.measure.file_facts import measure

        if isinstance(self.view, ShapeFormat):
            with open_file(self.file) as file:
                return self.view.measure(file)
        return measure(self.file, self.view, budget, sketch=self.sketch)


class Skim(FileJob, frozen=True):
    """The view "ends"."""

    size: int

    @property
    def load(self) -> Load:
        return self._load_ends

    def _load_ends(self, ref: Ref) -> BinaryIO:
        from labelcheck.formats.skimming import load_ends

        return load_ends(ref, self.size)

    def run(self, budget: Budget) -> Facts:
        from labelcheck.formats.skimming import skimmed

        with open_file(self.file, self.load) as ends:
            facts = None if self.file.key else skimmed(ends.read(), budget)
        return facts or Measure(self.file, "image").run(budget)


class ArrayList(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    shapes: dict[str, tuple[int, ...] | None] = {}
    """Of the arrays that may be pictures, by their keys."""


class ListArrays(FileJob, frozen=True):
    def run(self, budget: Budget) -> ArrayList:
        from labelcheck.measure.file_facts import list_arrays

        return ArrayList(shapes=list_arrays(self.file, budget))
