"""The labels of an audit, as grids of class numbers."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice

import numpy as np

from labelcheck.audit.grids import BACKGROUND, VOID, Class, Packed, ShrinkMask, ShrinkShapes, grid_for
from labelcheck.audit.shelf import Shelf
from labelcheck.errors import LabelcheckError
from labelcheck.formats.raster import Array
from labelcheck.measure.measurer import Measurer
from labelcheck.model.samples import Sample
from labelcheck.report.result import ScanResult

_ENTRIES, _MOST_CLASSES = 256, 1000


class Labels:
    def __init__(self, shelf: Shelf, report: ScanResult) -> None:
        """The classes are numbered in their order. Shapes have the background first."""
        settings, dataset = report.settings, report.dataset
        self._shelf, self._report = shelf, report
        self._is_binary = settings.task != "segmentation"
        self.classes: list[Class]
        if dataset.format:
            used = {count.label for count in report.shape_classes}
            declared = dataset.class_names if all(isinstance(each, int) for each in used) else ()
            self.classes = [BACKGROUND, *sorted({*used, *declared}, key=lambda each: (isinstance(each, str), each))]
        else:
            held = (
                int(x.value) for x in report.classes if x.value.isdecimal() and int(x.value) not in settings.ignored
            )
            self.classes = [*range(2 if self._is_binary else settings.classes or max(held, default=0) + 1)]
        if len(self.classes) > _MOST_CLASSES:
            raise LabelcheckError(f"an audit takes up to {_MOST_CLASSES:,} classes. Pass --classes and --ignore")

    def __call__(self, index: int) -> Array:
        return self._shelf[index].astype(np.int32)

    def read(self, samples: Sequence[Sample], sizes: Sequence[tuple[int, ...]], measurer: Measurer) -> None:
        numbers = {name: number for number, name in enumerate(self.classes)}
        for sample, grid in zip(samples, self._grids(samples, sizes, measurer), strict=True):
            if grid.problem:  # The scan has just read it.
                raise LabelcheckError(f"cannot read {sample.labels[0].path}: {grid.problem.message}")
            table = [VOID if name is None else numbers.get(name, VOID) for name in grid.classes]
            self._shelf.append(np.array(table, np.int16)[grid.array])

    def _grids(
        self, samples: Sequence[Sample], sizes: Sequence[tuple[int, ...]], measurer: Measurer
    ) -> Iterator[Packed]:
        settings, dataset = self._report.settings, self._report.dataset
        labels = [(sample.labels[0], size) for sample, size in zip(samples, sizes, strict=True)]
        if not dataset.format:
            yield from measurer.run(
                ShrinkMask(
                    dataset.store.resolve(ref),
                    settings.view,
                    settings.loader_for(ref.path),
                    grid_for(size),
                    self._is_binary,
                )
                for ref, size in labels
            )
            return
        chunks = []
        for _, group in groupby(labels, key=lambda label: label[0].path):
            while chunk := list(islice(group, _ENTRIES)):
                chunks.append(chunk)
        jobs = (
            ShrinkShapes(
                dataset.store.resolve(chunk[0][0]), dataset.format, tuple((ref.spans, size) for ref, size in chunk)
            )
            for chunk in chunks
        )
        for chunk, answer in zip(chunks, measurer.run(jobs), strict=True):
            yield from answer.grids or [Packed(answer.problem)] * len(chunk)
