"""Parquet files as a source. A sample is a row, as Hugging Face's `datasets` reads it."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec import structs

from labelcheck.errors import BadInput
from labelcheck.files import globs, textfile
from labelcheck.files.address import Ref
from labelcheck.files.packed_store import PackedStore
from labelcheck.files.packs.index import Member
from labelcheck.files.packs.pack import ENDING, Pack
from labelcheck.files.packs.parquet import cell_name
from labelcheck.files.paths import folder_of, is_url, tails_of
from labelcheck.find.containers import Keys
from labelcheck.find.draft import Draft, NothingToCheck
from labelcheck.find.target import Target
from labelcheck.find.tokens import split_of
from labelcheck.formats.table import stem_of
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Facts
from labelcheck.model.samples import Dataset, Missing, Role, Sample
from labelcheck.model.shapes import TRAINER_REFUSES, Fault
from labelcheck.packed.fields import note_others, roles_of
from labelcheck.packed.series import find_gaps
from labelcheck.phrases import listing, plural

_CARD = "README.md"


def find(target: Target, measurer: Measurer) -> Draft | None:
    store = target.store
    packs = store.packs if isinstance(store, PackedStore) and not store.aliases else {}
    tables = {path: pack for path, pack in packs.items() if pack.index.columns}
    if not tables:
        return None
    draft = Draft(Dataset(store, [], has_keys=True), is_ordered=True, amend=_upright)
    rows = _Rows(draft, target, tables)
    alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for path, pack in tables.items():
        alike[tuple(column.name for column in pack.index.columns if column.has_files)].append(path)
    # A test split may lack the column of labels. So the tables with the most columns decide.
    known: dict[tuple[str, ...], Keys] = {}
    for columns in sorted(filter(None, alike), key=len, reverse=True):
        fields = {name: rows.paths_in(alike[columns], name) for name in columns}
        fields = {name: paths for name, paths in fields.items() if paths}
        wider = next((keys for others, keys in known.items() if {*columns} <= {*others}), None)
        keys = wider or (roles_of(fields, store, measurer, target.settings) if fields else Keys())
        if keys.labels:
            known[columns] = keys
            rows.add(alike[columns], keys)
            note_others(draft, keys, fields, "column")
    if not draft.dataset.samples:
        if target.listing.pictures or target.listing.closed_folders:
            return None
        path, pack = next(iter(tables.items()))
        held = [each.name for each in pack.index.columns if each.has_files and rows.paths_in([path], each.name)]
        named = next((cell.title for cell in pack.index.members if cell.link is not None), None)
        why = (
            f"It holds pictures only in {listing(held, 8)}. Name a column of masks with --label-key"
            if held
            else "It holds no pictures"
        )
        why += f". Its rows name files such as {named}: scan a folder that holds those" * bool(named)
        raise NothingToCheck(f"no label found in {store.locate(path)}. {why}.")
    rows.finish()
    draft.dataset.faults += _other_columns(tables, rows.split_of)
    find_gaps(draft, target, list(tables))
    return draft


def _other_columns(tables: Mapping[str, Pack], split_of: Callable[[str], str | None]) -> Iterator[tuple[str, Fault]]:
    firsts: dict[tuple[str, str | None], str] = {}
    for path, pack in tables.items():
        first = firsts.setdefault((folder_of(path), split_of(path)), path)
        if odd := {each.name for each in pack.index.columns} ^ {each.name for each in tables[first].index.columns}:
            message = (
                f"it differs from {first} in the columns {listing(sorted(odd), 4)}, so `datasets` cannot join them"
            )
            yield path, Fault(TRAINER_REFUSES, message)


def _upright(ref: Ref, facts: Facts) -> Facts:
    """`datasets` applies the EXIF rotation to images and labels alike."""
    if facts.orientation == 1:
        return facts
    return structs.replace(facts, orientation=1, shape=facts.shape[:: -1 if facts.orientation > 4 else 1])


class _Rows:
    def __init__(self, draft: Draft, target: Target, tables: Mapping[str, Pack]) -> None:
        self._draft, self._target, self._tables = draft, target, tables
        self._loose, self.split_of = set(target.listing.pictures), _splits_by_card(target)
        self._places: list[str] = []
        """Of each sample: its file and its row."""
        self._elsewhere: list[str] = []

    def paths_in(self, tables: Sequence[str], column: str) -> list[str]:
        cells = ((path, row) for path in tables for row in range(self._tables[path].index.rows))
        return [found for path, row in cells if (found := self._path(path, self._cell(path, column, row)))]

    def _cell(self, table: str, column: str, row: int) -> Member | None:
        return self._tables[table].members.get(cell_name(column, row))

    def _path(self, table: str, cell: Member | None) -> str | None:
        """A cell without bytes names a file."""
        if not cell or cell.link is None:
            return f"{table}/{os.fsdecode(cell.name)}" if cell else None
        return next((tail for tail in tails_of(cell.title) if tail in self._loose), None)

    def add(self, tables: Sequence[str], keys: Keys) -> None:
        for table in tables:
            index, split = self._tables[table].index, self.split_of(table)
            self._draft.ledger.enter([table], "read")
            modes = {column.mode for column in index.columns if column.name in keys.labels}
            if modes == {"L"} and not self._target.settings.reader:
                self._draft.implied["reader"] = "pillow-gray"
            has_labels = split != "test" and any(self._cell(table, keys.labels[0], row) for row in range(index.rows))
            for row in range(index.rows):
                sample = Sample(splits=(split,) if split else ())
                sample.images = self._refs(sample, table, row, "image", keys.images, is_needed=True)
                sample.labels = self._refs(sample, table, row, "label", keys.labels, is_needed=has_labels)
                if sample.images or sample.labels or sample.missing:
                    named = self._cell(table, (keys.images or keys.labels)[0], row)
                    sample.id = stem_of(named.title.replace("\\", "/")) if named else ""
                    self._draft.dataset.samples.append(sample)
                    self._places.append(f"{table}/row {row}")

    def _refs(
        self, sample: Sample, table: str, row: int, role: Role, columns: Sequence[str], *, is_needed: bool
    ) -> tuple[Ref, ...]:
        refs = []
        for column in columns:
            if path := self._path(table, cell := self._cell(table, column, row)):
                refs.append(Ref(path))
            elif cell and (is_url(cell.title) or os.path.isfile(cell.title)):
                self._elsewhere.append(cell.title)
            elif cell or is_needed:
                why = f"at {cell.title}, which the column {column} names" if cell else f"in the column {column}"
                sample.missing += (Missing(role, why, table, f"row {row}, {column}"),)
        return tuple(refs)

    def finish(self) -> None:
        samples = self._draft.dataset.samples
        repeats = Counter(sample.id for sample in samples)
        for sample, place in zip(samples, self._places, strict=True):
            sample.id = sample.id if sample.id and repeats[sample.id] == 1 else place
        if names := self._elsewhere:
            message = f"{plural(len(names), 'picture')} that rows name outside the dataset, such as {names[0]}"
            self._draft.ledger.not_checked("unread-data", message, len(names))


def _splits_by_card(target: Target) -> Callable[[str], str | None]:
    """The `configs` at the top of the dataset's card come first, and then the names."""
    import yaml

    declared = []
    with suppress(BadInput, yaml.YAMLError, RecursionError, LookupError, TypeError, AttributeError):
        text = textfile.decode(target.store.read(_CARD, 1 << 20), _CARD).lstrip()
        for config in yaml.safe_load(text.split("---", 2)[1])["configs"] if text.startswith("---") else ():
            for files in filter(lambda each: isinstance(each, dict), config.get("data_files", ())):
                patterns = [files["path"]] if isinstance(files["path"], str) else files["path"]
                declared.append((globs.matcher(patterns, target.store.root), str(files["split"])))

    def split(path: str) -> str | None:
        named = next((split_of(name) or name for matches, name in declared if matches(path)), None)
        return named or split_of(ENDING.sub("", path))

    return split
