"""Find the files that the rows of a split file name."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache

from msgspec import Struct

from labelcheck.files.paths import folder_of, folders_above, name_of, tails_of
from labelcheck.find.splits.parsing import ListFile, Row
from labelcheck.find.tokens import folded, split_of
from labelcheck.formats import split_extension, stem_of
from labelcheck.model.samples import Role
from labelcheck.sampling import spread

_SUFFIX = re.compile(r"[-_. ][^\W_]*[^\W\d_][^\W_]*\Z")
_MOST_NAMESAKES = 16
_Place = tuple[str, bool]
"""The tail of some folders, and whether it is their whole path."""


class Cell(Struct, gc=False):
    """What one path or id in a row stands for."""

    candidates: Sequence[str]
    """The files that it could be. Empty if there is none."""
    expected: str
    """Where it would be."""
    is_folder: bool = False
    """The id is a folder's name, and stands for all that is in it."""
    namesakes: Sequence[str] = ()
    """All files with this id, also outside the list's own split."""


def _join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


@dataclass
class SplitFile:
    file: ListFile
    cells: list[list[Cell]]
    is_named: bool
    """The user has named it, so what is unclear in it is an error."""
    split: str | None = None
    """Where a description gives it."""
    roles: dict[int, list[Role | None]] = field(default_factory=dict)
    """Of each column, in the rows that have so many. Pairing fills it in."""

    def rows(self) -> Iterator[tuple[Row, list[Cell]]]:
        return zip(self.file.rows, self.cells, strict=True)


class Resolver:
    """Paths resolve by their longest tail that exists. Folders are resolved first, so that a label which is absent
    is never taken for the image of the same name.
    """

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths
        self._with_id = lru_cache(1 << 12)(lambda stem: _Namesakes(self._with_stem(stem)))
        self._with_name = lru_cache(1 << 12)(self._ending_in)

    @cached_property
    def _in_folder(self) -> dict[str, dict[str, str]]:
        folders: dict[str, dict[str, str]] = defaultdict(dict)
        for path in self._paths:
            folder, _, name = path.rpartition("/")
            folders[folder][name] = path
            folders[folder].setdefault(folded(name), path)
        return dict(folders)

    @cached_property
    def _by_tail(self) -> dict[str, list[str]]:
        return _index(self._in_folder, lambda folder: tails_of(folded(folder)) or [""])

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        return _index(self._in_folder, lambda folder: [folded(folder)])

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        """The folders that hold each name."""
        return _index(self._in_folder, self._in_folder.__getitem__)

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        return _index(self._paths, lambda path: [folded(stem_of(path))])

    @cached_property
    def _by_core(self) -> dict[str, list[str]]:
        """By the stem without its last words, such as `_leftImg8bit`."""

        def cores(path: str) -> Iterable[str]:
            stem = folded(stem_of(path))
            for _ in range(3):
                stem, count = _SUFFIX.subn("", stem)
                if count:
                    yield stem

        return _index(self._paths, cores)

    @cached_property
    def _by_number(self) -> dict[str, list[str]]:
        """A loader may pad the id 7 to `007`."""
        padded = (stem for stem in {**self._by_core, **self._by_stem} if stem.isdecimal())
        stems = _index(padded, lambda stem: [stem.lstrip("0") or "0"])
        return {number: [path for stem in each for path in self._with_stem(stem)] for number, each in stems.items()}

    @cached_property
    def _by_folder_name(self) -> dict[str, list[str]]:
        return _index(self._paths, lambda path: set(folded(path).split("/")[:-1]))

    def resolve(self, file: ListFile) -> list[list[Cell]]:
        """For each row, a cell for each path, or one for its id."""
        reading = self._best_reading(file)
        strict = self._resolve(file, reading, loosely=False)
        if any(cell.candidates for cells in strict for cell in cells):
            return strict
        return self._resolve(file, reading, loosely=True)

    def _resolve(self, file: ListFile, reading: int, *, loosely: bool) -> list[list[Cell]]:
        # Thousands of folders may share a tail, and thousands of files a name. So no row searches through either.
        @cache
        def place_of(folder: str) -> _Place:
            return self._place(folder, file.folder or "", loosely=loosely)

        @cache
        def folders_at(place: _Place) -> dict[str, None]:
            tail, is_whole = place
            return dict.fromkeys((self._by_folder if is_whole else self._by_tail).get(tail, ()))

        @cache
        def usual_folder(place: _Place, extension: str) -> str | None:
            """One that holds files of this type."""
            folders = folders_at(place)
            alike = (f for f in folders if split_extension(next(iter(self._in_folder[f])))[1] == extension)
            return next(alike, next(iter(folders), None))

        @cache
        def files_at(place: _Place | None, name: str) -> _Namesakes:
            if place is None:
                return self._with_name(name)
            folders = folders_at(place)
            for spelling in (name, folded(name)):
                holders = self._holders.get(spelling, []) if len(folders) > _MOST_NAMESAKES else folders
                if hits := [
                    self._in_folder[f][spelling] for f in holders if f in folders and spelling in self._in_folder[f]
                ]:
                    return _Namesakes(hits)
            return _Namesakes([])

        spelt = {column for row in file.rows for column in enumerate(row.paths)} if loosely else ()
        namesakes = Counter((column, name_of(path)) for column, path in spelt)
        repeated = {name for (_, name), count in namesakes.items() if count > 1}

        def by_path(path: str, row: Row) -> Cell:
            folder, _, name = path.rpartition("/")
            place = place_of(folder)
            found = files_at(place if folder and (folders_at(place) or not loosely) else None, name)
            if (
                loosely
                and folder
                and (len(found.paths) > _MOST_NAMESAKES or (name in repeated and not folders_at(place)))
            ):
                found = _Namesakes([])  # The folder is not here, and the name alone tells nothing.
            usual = usual_folder(place, split_extension(name)[1]) if folder and not found.paths else None
            return Cell(found.nearest(file, row), path if usual is None else _join(usual, name))

        return [
            [by_path(path, row) for path in row.paths]
            or [self._by_id(row.ids[min(reading, len(row.ids) - 1)], file, row)]
            for row in file.rows
        ]

    def _place(self, folder: str, home: str, *, loosely: bool) -> _Place:
        tails = tails_of(folded(folder)) or [""]
        if tails[0] in self._by_tail:
            return tails[0], False
        parts = folded(home).split("/")
        anchors = ["/".join(parts[:end]) for end in range(len(parts), -1, -1)]
        for tail in [*tails[1:], ""]:
            for anchor in anchors:
                if (whole := _join(anchor, tail)) in self._by_folder:
                    return whole, True
        return next((tail for tail in tails if loosely and tail in self._by_tail), tails[0]), False

    def _named(self, stem: str) -> list[str]:
        return self._by_stem.get(folded(stem)) or []

    def _ending_in(self, name: str) -> "_Namesakes":
        return _Namesakes([other for other in self._named(stem_of(name)) if folded(other).endswith(folded(name))])

    def _with_stem(self, stem: str) -> list[str]:
        found = self._named(stem) or self._by_core.get(folded(stem), [])
        return [path for path in found if stem in path] or found

    def _by_id(self, identity: str, file: ListFile, row: Row) -> Cell:
        folder, _, stem = identity.rpartition("/")
        found = self._with_id(stem).by_tail.get(folded(folder), _Namesakes([])) if folder else self._with_id(stem)
        if not found.paths and (inside := self._by_folder_name.get(folded(stem))):
            return Cell(inside, identity, is_folder=True)
        if not found.paths and identity.isdecimal():
            found = _Namesakes(self._by_number.get(identity, []))
        return Cell(found.nearest(file, row), identity, namesakes=found.paths)

    def _best_reading(self, file: ListFile) -> int:
        """Whether an id is the whole line, its first word or another column: whichever names the most files."""
        rows = spread([row for row in file.rows if row.ids], 200)

        def hits(reading: int) -> int:
            ids = {row.ids[min(reading, len(row.ids) - 1)]: row for row in rows}
            return sum(bool(self._by_id(identity, file, row).candidates) for identity, row in ids.items())

        return max(range(max((len(row.ids) for row in rows), default=1)), key=hits)


def _index(paths: Iterable[str], keys: Callable[[str], Iterable[str]]) -> dict[str, list[str]]:
    index = defaultdict(list)
    for path in paths:
        for key in keys(path):
            index[key].append(path)
    return dict(index)


class _Namesakes:
    """The files that one name or id may mean. Thousands of videos may each have a `0001.jpg`."""

    def __init__(self, paths: list[str]) -> None:
        self.paths = paths

    def nearest(self, file: ListFile, row: Row) -> list[str]:
        """Those in the list's own split and its own part of the tree."""
        if len(self.paths) < 2:
            return self.paths
        split = row.split or file.split
        index = self._by_split_and_folder.get(split) or self._by_folder
        return next(filter(None, map(index.get, folders_above(f"{file.folder or ''}/"))))

    @cached_property
    def by_tail(self) -> dict[str, "_Namesakes"]:
        """By each tail of their folder."""
        index = _index(self.paths, lambda path: tails_of(folder_of(folded(path))))
        return {tail: _Namesakes(paths) for tail, paths in index.items()}

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        return _index(self.paths, folders_above)

    @cached_property
    def _by_split_and_folder(self) -> dict[str | None, dict[str, list[str]]]:
        splits = defaultdict(list)
        for path in self.paths:
            splits[split_of(folder_of(path))].append(path)
        return {split: _index(paths, folders_above) for split, paths in splits.items()}
