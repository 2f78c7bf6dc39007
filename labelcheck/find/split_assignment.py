"""Give each listed sample its split, and mark what the lists name and the dataset lacks."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from labelcheck import phrases
from labelcheck.errors import BadInput
from labelcheck.files.paths import folder_of, name_of
from labelcheck.find import words
from labelcheck.find.draft import Draft
from labelcheck.find.splits.parsing import ListFile, Row, problem_in
from labelcheck.find.splits.resolving import Cell, SplitFile
from labelcheck.find.target import Target
from labelcheck.find.tokens import split_of, words_in
from labelcheck.formats.table import is_picture, stem_of
from labelcheck.model.samples import Dataset, Missing, Role, Sample

_Listed = tuple[Row, list[Cell], list[Sample]]
_MOST_NAMESAKES = 16


def apply_lists(draft: Draft, target: Target) -> set[str]:
    """Returns the pools: the folders from which the lists choose images. Only listed ones need a label there."""
    dataset, ledger = draft.dataset, draft.ledger
    if not draft.lists:
        return set()
    assignment = _Assignment(dataset, target.is_excluded)
    for split_file in draft.lists:
        try:
            assignment.apply(split_file)
        except BadInput as error:
            if split_file.is_named:
                raise
            ledger.not_checked("split-file", f"a split file was not used: {error}")
        else:
            dataset.split_files.append(split_file.file.name)
    listed = [sample for sample in dataset.samples if id(sample) in assignment.listed]
    unlisted = [sample for sample in dataset.samples if id(sample) not in assignment.listed]
    if target.settings.split_file:
        dataset.samples = listed
        left = {path for sample in unlisted for path in sample.files}.difference(*(each.files for each in listed))
        ledger.pass_over(target.included(sorted(left)), "not in --split-file", "left out")
        return set()
    pools = {folder_of(path) for sample in listed for path in sample.image_files}
    for sample in unlisted:
        if sample.images and not sample.labels and folder_of(sample.images[0].path) in pools:
            sample.missing = ()
    if dataset.format:
        _pass_over_leftovers(draft, unlisted)
    return pools


def _pass_over_leftovers(draft: Draft, unlisted: Sequence[Sample]) -> None:
    """Where the lists name every image of a folder's labels, a label without an image and a line is never read."""
    samples = draft.dataset.samples
    folders = {folder_of(path) for sample in samples if sample.is_pair for path in sample.label_files}
    folders -= {folder_of(path) for sample in unlisted if sample.is_pair for path in sample.label_files}
    left = {id(s): s for s in unlisted if s.missing and s.label_files and folder_of(s.label_files[0]) in folders}
    paths = [path for sample in left.values() for path in sample.files]
    draft.ledger.pass_over(paths, "without an image, and in no split file")
    draft.dataset.samples = [sample for sample in samples if id(sample) not in left]


class _Assignment:
    def __init__(self, dataset: Dataset, is_excluded: Callable[[str], bool]) -> None:
        self.listed: dict[int, object] = {}
        """For the `id` of each listed sample, the family of lists that gave it its splits."""
        self._samples, self._format, self._is_excluded = dataset.samples, dataset.format, is_excluded
        self._has_images = any(sample.images for sample in dataset.samples)
        self._owners = {path: sample for sample in dataset.samples for path in sample.files}
        self._absent: dict[tuple[str, ...], Sample] = {}
        self._lone_labels: dict[str, list[Sample]] = defaultdict(list)
        for sample in dataset.samples:
            if not sample.images and sample.label_files:
                self._lone_labels[stem_of(sample.label_files[0])].append(sample)

    def apply(self, split_file: SplitFile) -> None:
        file = split_file.file
        rows = [(row, cells, self._samples_in(file, row, cells)) for row, cells in split_file.rows()]
        if not any(sample.is_pair for _, _, samples in rows for sample in samples):
            rows = self._in_the_pool(rows) or rows
        wants_labels = self._wanting_labels(file, rows)
        wants_images = any(sample.images for _, _, samples in rows for sample in samples)
        family = family_of(file.name)
        # An id also matches files beside its sample, such as a preview. They may stay when the sample is gone.
        found = (path for _, cells, samples in rows if samples for cell in cells for path in cell.candidates)
        asides = {folder_of(path) for path in found if path not in self._owners}
        for row, cells, samples in rows:
            where = f"{file.name} (line {row.line})"
            if not samples:
                candidates = [path for cell in cells for path in cell.candidates]
                is_gone = all(folder_of(path) in asides for path in candidates) and (
                    self._has_images or not self._format
                )
                if is_gone and not any(self._is_excluded(cell.expected) for cell in cells):
                    samples = [
                        self._absent_sample(cells, where, "lists it" + ", and no label either" * (not self._format))
                    ]
            elif not cells[0].candidates and len(cells) > 1 and all(sample.is_pair for sample in samples):
                samples = [self._absent_sample(cells, where, "lists it")]  # Its label is a good sample's too.
            expected = dict(zip(split_file.roles.get(len(cells), ()), cells, strict=False))
            for sample in samples:
                if self.listed.setdefault(id(sample), family) == family:
                    sample.add_splits(split_file.split or row.split or file.split)
                wants = {"label": row.split in wants_labels, "image": wants_images}
                sample.missing = _lacking(sample, where, expected, wants)

    def _in_the_pool(self, rows: Sequence[_Listed]) -> list[_Listed]:
        """A folder such as `Validation/` may hold copies of the listed photos, whose pairs lie in no split's folder."""
        found = []
        for row, cells, _ in rows:
            paths = cells[0].namesakes if len(cells[0].namesakes) <= _MOST_NAMESAKES else ()
            owners = (self._owners.get(path) for path in paths if not split_of(folder_of(path)))
            pairs = {id(owner): owner for owner in owners if owner and owner.is_pair}
            if len(pairs) != 1:
                return []
            found.append((row, cells, list(pairs.values())))
        return found

    def _wanting_labels(self, file: ListFile, rows: Sequence[_Listed]) -> set[str | None]:
        """The values of the split column whose rows need labels. A test list needs them if any of its rows has one."""
        if self._format and (self._format.has_backgrounds or self._format.lists_many):
            return set()
        is_unlabelled = not words.UNLABELLED.isdisjoint(words_in(file.name))
        return {
            row.split
            for row, _, samples in rows
            if not is_unlabelled
            and ((row.split or file.split) in ("train", "val", "trainval") or any(each.labels for each in samples))
        }

    def _samples_in(self, file: ListFile, row: Row, cells: list[Cell]) -> list[Sample]:
        for cell in cells:
            owners = {id(owner): owner for path in cell.candidates if (owner := self._owners.get(path))}
            found = [sample for sample in owners.values() if sample.is_pair] or list(owners.values())
            if len(found) > 1 and not cell.is_folder:
                names = phrases.listing([sample.files[0] for sample in found], 3)
                raise problem_in(file, row, f"'{cell.expected}' could be any of {names}; give its folder too")
            if found:
                return found
        # The row names only the image, which is gone. Its label may still be here.
        name = cells[0].expected
        namesakes = self._lone_labels.get(stem_of(name) if is_picture(name) else name_of(name), [])
        return namesakes if len(namesakes) == 1 and len(cells) == 1 else []

    def _absent_sample(self, cells: list[Cell], where: str, how: str) -> Sample:
        key = tuple(cell.expected for cell in cells)
        if key not in self._absent:
            self._absent[key] = Sample(missing=(Missing("image", f"though {where} {how}", key[0]),))
            self._samples.append(self._absent[key])
        return self._absent[key]


def family_of(path: str) -> object:
    """Equal for the lists of one fold. The folds of a cross-validation share samples by design."""
    return folder_of(path), tuple(re.findall(r"(?<!\d)\d{1,3}(?!\d)", stem_of(path)))


def _lacking(
    sample: Sample, where: str, expected: Mapping[Role | None, Cell], wants: Mapping[str, bool]
) -> tuple[Missing, ...]:
    """What a listed sample lacks. `expected` has the row's cell for each role that it names."""

    def missing(role: Role) -> tuple[Missing, ...]:
        if (cell := expected.get(role)) and not cell.candidates:
            return (Missing(role, f"at {cell.expected}, where {where} lists it", cell.expected),)
        return (Missing(role, f"though {where} lists the sample"),)

    if sample.images and not sample.labels:
        return missing("label") if wants["label"] or "label" in expected else ()
    if sample.labels and not sample.images and (wants["image"] or "image" in expected):
        return missing("image")
    gone = [role for role, cell in expected.items() if role and not cell.candidates]
    return sample.missing or (missing(gone[0]) if gone else ())
