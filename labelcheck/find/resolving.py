"""Find the files that the rows of a split file name."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from msgspec import Struct

from labelcheck import textfile
from labelcheck.find.list_files import ListFile, Row
from labelcheck.find.names import folded, read_folder
from labelcheck.formats import split_extension, stem_of

_SUFFIX = re.compile(r"[-_. ][^\W_]*[^\W\d_][^\W_]*\Z")


class Cell(Struct, gc=False):
    """What one path or id in a row stands for."""

    candidates: Sequence[str]
    """The files that it could be. Empty if there is none."""
    expected: str
    """Where it would be."""
    is_folder: bool = False
    """The id is a folder's name, and stands for all that is in it."""


def _tails(folder: str) -> list[str]:
    parts = folder.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


class Resolver:
    """Paths resolve by their longest tail that exists. Folders are resolved first, so that a label which is absent
    is never taken for the image of the same name.
    """

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths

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
        return _index(self._in_folder, lambda folder: _tails(folded(folder)))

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
        places: dict[str, list[str]] = {}

        def by_path(path: str, row: Row) -> Cell:
            folder, _, name = path.rpartition("/")
            if folder not in places:
                places[folder] = self._folders(folder, file.folder or "", loosely=loosely)
            if folder and (places[folder] or not loosely):
                spellings = dict.fromkeys((name, folded(name), folded(textfile.as_windows_text(name))))
                hits = ([self._in_folder[f][s] for f in places[folder] if s in self._in_folder[f]] for s in spellings)
                found = next(filter(None, hits), [])
            else:
                found = [other for other in self._named(stem_of(name)) if folded(other).endswith(folded(name))]
            expected = path if found or not folder else self._expected(places[folder], name) or path
            return Cell(_nearest(found, file, row), expected)

        return [
            [by_path(path, row) for path in row.paths]
            or [self._by_id(row.ids[min(reading, len(row.ids) - 1)], file, row)]
            for row in file.rows
        ]

    def _expected(self, folders: list[str], name: str) -> str | None:
        """In the folder that holds files of its type."""
        extension = split_extension(name)[1]
        ranked = sorted(
            folders, key=lambda folder: split_extension(next(iter(self._in_folder[folder])))[1] != extension
        )
        return _join(ranked[0], name) if ranked else None

    def _folders(self, folder: str, home: str, *, loosely: bool) -> list[str]:
        tails = _tails(folded(folder))
        if tails[0] in self._by_tail:
            return self._by_tail[tails[0]]
        parts = folded(home).split("/")
        anchors = ["/".join(parts[:end]) for end in range(len(parts), -1, -1)]
        for tail in [*tails[1:], ""]:
            for anchor in anchors:
                whole = _join(anchor, tail)
                if exact := [other for other in self._by_tail.get(whole, ()) if folded(other) == whole]:
                    return exact
        return next((self._by_tail[tail] for tail in tails if tail in self._by_tail), []) if loosely else []

    def _named(self, stem: str) -> list[str]:
        return self._by_stem.get(folded(stem)) or self._by_stem.get(folded(textfile.as_windows_text(stem))) or []

    def _by_id(self, identity: str, file: ListFile, row: Row) -> Cell:
        folder, _, stem = identity.rpartition("/")
        found = self._named(stem) or self._by_core.get(folded(stem), [])
        found = [path for path in found if stem in path] or found
        if folder:
            found = [path for path in found if f"/{folded(path).rpartition('/')[0]}".endswith(f"/{folded(folder)}")]
        if not found and (inside := self._by_folder_name.get(folded(stem))):
            return Cell(inside, identity, is_folder=True)
        return Cell(_nearest(found, file, row), identity)

    def _best_reading(self, file: ListFile) -> int:
        """Whether an id is the whole line, its first word or another column: whichever names the most files."""
        rows = [row for row in file.rows if row.ids]
        rows = rows[:: max(1, len(rows) // 200)]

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


def _nearest(paths: list[str], file: ListFile, row: Row) -> list[str]:
    """Of several namesakes, those in the list's own split and its own part of the tree."""
    if len(paths) < 2:
        return paths
    split = row.split or file.split
    paths = [path for path in paths if read_folder(path.rpartition("/")[0]).split == split] or paths
    parts = (file.folder or "").split("/")
    for end in range(len(parts), 0, -1):
        if below := [path for path in paths if path.startswith("/".join(parts[:end]) + "/")]:
            return below
    return paths
