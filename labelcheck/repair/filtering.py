"""Drop samples from a split file, and keep everything else in it byte for byte."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

from labelcheck import phrases
from labelcheck.boxes3d.measure import FilterAnnotations
from labelcheck.errors import BadInput
from labelcheck.files import textfile
from labelcheck.files.address import Ref
from labelcheck.files.originals import Originals
from labelcheck.files.paths import folder_of, is_url, name_of, slashed
from labelcheck.files.quarantine import ListedSample, StoredList
from labelcheck.files.receipts import ReceiptedList
from labelcheck.files.stores import RemoteStore, read_anywhere
from labelcheck.find.listing import Listing, files_of, listing_of, walk
from labelcheck.find.split_files import likely_lists
from labelcheck.find.splits.parsing import ListFile, Row, parse_list, problem_in
from labelcheck.find.splits.resolving import Cell, Resolver
from labelcheck.find.tokens import words_in
from labelcheck.find.words import ROLE
from labelcheck.formats import PICKLES, split_extension
from labelcheck.measure.measurer import Measurer
from labelcheck.repair import entry_filtering
from labelcheck.settings import Settings

_FOR_LARGE_FILES = Settings(no_cache=True, jobs=1, timeout=3600)
Answer = TypeVar("Answer")


@dataclass
class Filtered:
    content: bytes
    dropped: int
    kept: int


@dataclass
class SplitFilter:
    root: str
    listing: Listing
    samples: Sequence[ListedSample]
    renamed: Mapping[str, str] = field(default_factory=dict)
    """Files that stay, under another extension."""

    def __post_init__(self) -> None:
        self._owners = {name: sample for sample in self.samples for name in sample.files}
        self._at_fault = {reason.path for sample in self.samples for reason in sample.reasons}
        self._absent = {reason.path for sample in self.samples if not sample.files for reason in sample.reasons}
        # The samples may have been moved out already.
        self._resolver = Resolver(sorted({*self.listing.pictures, *self._owners}))

    def originals(self, *inputs: str) -> Originals:
        return Originals(self.root, files_of(self.listing), inputs=inputs)

    def filter(self, location: str, data: bytes | None = None) -> Filtered:
        data = read_anywhere(location) if data is None else data
        file, rows = self._parse(data, location)
        dropped = [row for row, cells in rows if self._is_dropped(file, row, cells)]
        if rows and not dropped and not any(cell.candidates for _, cells in rows for cell in cells):
            raise BadInput(f"{location} names no sample of {self.root}")
        text = self._with_new_names(file, rows).without(dropped)
        return Filtered(textfile.edited(data, file.text, text), len(dropped), len(rows) - len(dropped))

    def borrowed_in(self, location: str) -> set[str]:
        """The listed files that this split file gives to other samples, which the scan may not have seen."""
        return {
            path for _, cells in self._parse(read_anywhere(location), location)[1] for path in self._borrowed(cells)
        }

    def _parse(self, data: bytes, location: str) -> tuple[ListFile, list[tuple[Row, list[Cell]]]]:
        location = slashed(location)
        inside = location.removeprefix(slashed(self.root) + "/")
        file = parse_list(data, location, None if inside == location else folder_of(inside))
        return file, list(zip(file.rows, self._resolver.resolve(file), strict=True))

    def _borrowed(self, cells: list[Cell]) -> set[str]:
        """The row's listed files that it pairs with other partners than the list does. Another sample uses them."""
        paths = {cell.candidates[0] for cell in cells if len(cell.candidates) == 1}
        listed = {path for path in paths if path in self._owners}
        others = {role_words(path) for path in paths - listed} if listed else set()
        return {path for path in listed if others & {*map(role_words, {*self._owners[path].files} - paths)}}

    def _is_dropped(self, file: ListFile, row: Row, cells: list[Cell]) -> bool:
        sound = self._borrowed(cells) - self._at_fault
        return any(sound.isdisjoint(cell.candidates) and self._is_listed(file, row, cell) for cell in cells)

    def _is_listed(self, file: ListFile, row: Row, cell: Cell) -> bool:
        listed = [path for path in cell.candidates if path in self._owners]
        if not listed:
            return not cell.candidates and cell.expected in self._absent
        roles = set(map(_role, listed))
        others = [path for path in cell.candidates if path not in self._owners and _role(path) in roles]
        if others and not cell.is_folder:
            names = phrases.listing([listed[0], *others], 3)
            raise problem_in(file, row, f"'{cell.expected}' could be any of {names}, and not all are quarantined")
        return True

    def _with_new_names(self, file: ListFile, rows: Iterable[tuple[Row, list[Cell]]]) -> ListFile:
        """Rewrites extensions, and moves the rows' places to match."""
        if not self.renamed:
            return file
        parts, at, shift = [], 0, 0
        for row, cells in rows:
            text = file.text[row.start : row.end]
            for path, cell in reversed(list(zip(row.paths, cells, strict=False))):
                if len(cell.candidates) == 1 and (new := self.renamed.get(cell.candidates[0])):
                    stem = split_extension(name := name_of(path))[0]
                    before, found, after = text.rpartition(name)
                    text = f"{before}{stem}.{split_extension(new)[1]}{after}" if found else text
            parts += [file.text[at : row.start], text]
            at, growth = row.end, len(text) - (row.end - row.start)
            row.start, row.end, shift = row.start + shift, row.end + shift + growth, shift + growth
        return replace(file, text="".join([*parts, file.text[at:]]))


def _role(path: str) -> tuple[object, ...]:
    return split_extension(path)[1], role_words(path)


def role_words(path: str) -> tuple[str, ...]:
    return tuple(word for word in words_in(path) if word in ROLE)


def filter_for(stored: StoredList, root: str) -> SplitFilter:
    if is_url(root):
        return SplitFilter(root, listing_of(RemoteStore(root).paths), stored.samples)
    if not os.path.isdir(root):
        raise BadInput(f"the dataset is not at {root}; say where it is with --root")
    return SplitFilter(root, walk(root, [""], lambda _: False), stored.samples)


def write_filtered(stored: StoredList, root: str, location: str, output: str) -> Filtered:
    """Writes a split file or an annotation file without the listed samples. Only an earlier such copy is replaced."""
    if split_extension(location)[1] in PICKLES:
        filtered, originals = _filter_pickle(stored, location), Originals(root, inputs=[location])
    elif name := entry_filtering.name_in_list(stored, root, location):
        filtered, originals = _filter_entries(stored, name, location), filter_for(stored, root).originals(location)
    else:
        split_filter = filter_for(stored, root)
        filtered, originals = split_filter.filter(location), split_filter.originals(location)
    ReceiptedList(output, filtered.content, location, originals).write()
    return filtered


def _filter_entries(stored: StoredList, name: str, location: str) -> Filtered:
    with Measurer(_FOR_LARGE_FILES) as measurer:
        answer = entry_filtering.without_samples(stored, name, location, measurer)
    return Filtered(answer.content, len(answer.dropped), answer.kept)


def _filter_pickle(stored: StoredList, location: str) -> Filtered:
    """The pickle is loaded in a worker."""
    tokens = frozenset(str(sample.id).partition("#")[0] for sample in stored.samples)
    job = FilterAnnotations(Ref(location), tokens)
    with Measurer(_FOR_LARGE_FILES) as measurer:
        (written,) = measurer.run([job])
    if written.problem:
        raise BadInput(f"cannot filter {location}: {written.problem.message}")
    return Filtered(written.content, written.dropped, written.kept)


def ask_split_files(stored: StoredList, split_filter: SplitFilter, ask: Callable[[str], Answer]) -> dict[str, Answer]:
    """The answer for each split file of the dataset, by its location."""
    answers = {}
    for name in dict.fromkeys([*stored.split_files, *likely_lists(split_filter.listing.texts)]):
        if name in stored.annotation_files:
            continue
        location = os.path.join(split_filter.root, name)
        with suppress(BadInput):  # It is no list of this dataset.
            answers[location] = ask(location)
    return answers
