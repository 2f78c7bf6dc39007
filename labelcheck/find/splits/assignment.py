"""Give each listed sample its split, and mark what the lists name and the dataset lacks."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence

from labelcheck import phrases
from labelcheck.errors import BadInput
from labelcheck.files.paths import folder_of
from labelcheck.find import words
from labelcheck.find.path_samples import PathDataset, PathSample
from labelcheck.find.splits.parsing import Row, problem_in
from labelcheck.find.splits.resolving import Cell
from labelcheck.find.splits.split_files import SplitFile
from labelcheck.find.tokens import words_in
from labelcheck.model.samples import Missing, Role, Unchecked


class Assignment:
    """Gives samples their splits, and marks what the lists name and the dataset lacks."""

    def __init__(self, samples: list[PathSample], is_left_out: Callable[[str], bool]) -> None:
        self.samples = samples
        self.listed: dict[int, object] = {}
        """For the `id` of each listed sample, the family of lists that gave it its splits."""
        self._is_left_out = is_left_out
        self._owners = {path: sample for sample in samples for path in sample.files}
        self._absent: dict[tuple[str, ...], PathSample] = {}

    def apply(self, split_file: SplitFile) -> None:
        file = split_file.file
        rows = [
            (row, cells, self._samples_in(split_file, row, cells))
            for row, cells in split_file.rows()
            if not any(self._is_left_out(path) for cell in cells for path in cell.candidates or [cell.expected])
        ]
        # A test list, or a list of unlabelled images, needs labels only if most of it has them.
        is_for_training = file.split in ("train", "val", "trainval") and not words.UNLABELLED & {*words_in(file.name)}
        surplus: Counter[str | None] = Counter()
        for row, _, samples in rows:
            surplus[row.split] += sum(1 if sample.labels else -1 for sample in samples)
        wants_images = any(sample.images for _, _, samples in rows for sample in samples)
        # The folds of a cross-validation share samples by design.
        family = file.folder, tuple(re.findall(r"\d+", os.path.basename(file.name)))
        # An id also matches files beside its sample, such as a preview. They may stay when the sample is gone.
        asides = {
            folder_of(path)
            for _, cells, samples in rows
            if samples
            for cell in cells
            for path in cell.candidates
            if path not in self._owners
        }
        for row, cells, samples in rows:
            wants_labels = is_for_training or surplus[row.split] > 0
            where = f"{file.name} (line {row.line})"
            if not samples and all(folder_of(path) in asides for cell in cells for path in cell.candidates):
                samples = [self._absent_sample(cells, where)]
            elif not cells[0].candidates and len(cells) > 1 and all(sample.is_pair for sample in samples):
                samples = [self._absent_sample(cells, where, "lists it")]  # Its label is a good sample's too.
            for sample in samples:
                if self.listed.setdefault(id(sample), family) == family:
                    sample.add_splits(row.split or file.split)
                expected = dict(zip(split_file.roles.get(len(cells), ()), cells, strict=False))
                if sample.images and not sample.labels and (wants_labels or "label" in expected):
                    sample.missing = (_missing("label", where, expected.get("label")),)
                elif sample.images and not sample.labels:
                    sample.missing = ()
                elif sample.labels and not sample.images and (wants_images or "image" in expected):
                    sample.missing = (_missing("image", where, expected.get("image")),)
                else:
                    gone = [
                        _missing(role, where, cell) for role, cell in expected.items() if role and not cell.candidates
                    ]
                    sample.missing = sample.missing or tuple(gone[:1])

    def _samples_in(self, split_file: SplitFile, row: Row, cells: list[Cell]) -> list[PathSample]:
        for cell in cells:
            owners = {id(owner): owner for path in cell.candidates if (owner := self._owners.get(path))}
            found = [sample for sample in owners.values() if sample.is_pair] or list(owners.values())
            if len(found) > 1 and not cell.is_folder:
                names = phrases.listing([sample.files[0] for sample in found], 3)
                raise problem_in(
                    split_file.file, row, f"'{cell.expected}' could be any of {names}; give its folder too"
                )
            if found:
                return found
        return []

    def _absent_sample(self, cells: list[Cell], where: str, how: str = "lists it, and no label either") -> PathSample:
        key = tuple(cell.expected for cell in cells)
        if key not in self._absent:
            gone = Missing("image", f"though {where} {how}", key[0])
            self._absent[key] = PathSample(missing=(gone,))
            self.samples.append(self._absent[key])
        return self._absent[key]


def _missing(role: Role, where: str, cell: Cell | None) -> Missing:
    if cell and not cell.candidates:
        return Missing(role, f"at {cell.expected}, where {where} lists it", cell.expected)
    return Missing(role, f"though {where} lists the sample")


def apply_lists(
    samples: list[PathSample], lists: Sequence[SplitFile], dataset: PathDataset, is_excluded: Callable[[str], bool]
) -> tuple[list[PathSample], list[str]]:
    """The samples to check, and the files that a named list leaves out."""
    if not lists:
        return samples, []
    assignment = Assignment(samples, is_excluded)
    for split_file in lists:
        try:
            assignment.apply(split_file)
        except BadInput as error:
            if split_file.is_named:
                raise
            dataset.unchecked.append(Unchecked("split-file", f"a split file was not used: {error}"))
        else:
            dataset.split_files.append(split_file.file.name)
    unlisted = [sample for sample in samples if id(sample) not in assignment.listed]
    if lists[0].is_named:
        listed = [sample for sample in samples if id(sample) in assignment.listed]
        return listed, [path for sample in unlisted for path in sample.files]
    # A list chooses from a pool of images, as in VOC. It says nothing about the folders that it does not draw on.
    dataset.listed_folders = {
        folder_of(path) for sample in samples if id(sample) in assignment.listed for path in sample.files
    }
    for sample in unlisted:
        if sample.images and not sample.labels and folder_of(sample.images[0]) in dataset.listed_folders:
            sample.missing = ()
    return samples, []
