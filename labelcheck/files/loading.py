"""Use a quarantine list in a loader."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import TypeVar

from labelcheck.files.paths import is_url, name_of, slashed, stays_inside, tails_of
from labelcheck.files.quarantine import ListedSample, read_list

Item = TypeVar("Item")


class Quarantine:
    """The files of the quarantined samples. Made by `load_quarantine`."""

    def __init__(self, root: str, samples: Sequence[ListedSample]) -> None:
        self.root = root
        self._owners = {path: sample for sample in samples for path in sample.files}
        self.files = frozenset(self._owners)
        self.ids = frozenset(str(name) for sample in samples for name in (sample.id, sample.key) if name is not None)
        """For data that has keys or rows, and no files."""
        self._real_root = os.path.realpath(root)

    def __contains__(self, file: str | os.PathLike[str]) -> bool:
        """`file` is a path, a name or a stem. Raises `ValueError` where the answer would be a guess."""
        path = self._path(name := os.fspath(file))
        return self._is_listed_name(name) if path is None else path in self.files

    def filter(self, samples: Iterable[Item]) -> list[Item]:
        """Those that hold no quarantined file. Each is a path, or a tuple, list or dict with paths among its values."""
        items = list(samples)
        names = [[os.fspath(name) for name in _names_in(item)] for item in items]
        paths = [[path for path in map(self._path, own) if path is not None] for own in names]
        # Beside a path, a text such as "3" is a class or a remark, and no stem.
        are_bad = [
            not self.files.isdisjoint(own) if own else any(map(self._is_listed_name, texts))
            for own, texts in zip(paths, names, strict=True)
        ]
        if items and self.files and not (any(are_bad) or any(paths) or any(self._is_known(*own) for own in names)):
            raise ValueError(f"{items[0]!r} names no file of {self.root}, nor does any other; pass the files' paths")
        rows = [own or texts for own, texts in zip(paths, names, strict=True)]
        for index in (index for index, is_bad in enumerate(are_bad) if is_bad):
            self._require_in_step(rows[index], rows[max(index - 1, 0) : index + 2])
        return [item for item, is_bad in zip(items, are_bad, strict=True) if not is_bad]

    def _path(self, name: str) -> str | None:
        """Relative to the root. None if it leads to no file, so that it may be only the end of a path."""
        if not is_url(name) and not os.path.isabs(name):
            if (path := slashed(os.path.normpath(name))) in self.files:
                return path
            if stays_inside(name) and _is_file(os.path.join(self._real_root, name)):
                return path
            relative = self._relative(os.path.abspath(name))
            if relative in self.files or not _is_file(name):
                return relative if relative in self.files else None
        else:
            relative = self._relative(name)
        if relative is None:
            raise ValueError(f"{name} is outside {self.root}; pass root= to load_quarantine if the dataset has moved")
        return relative

    def _relative(self, location: str) -> str | None:
        if is_url(location):
            return location[len(self.root) + 1 :] if location.startswith(self.root + "/") else None
        folder, name = os.path.split(os.path.normpath(location))
        # The root may be reached through a link, and the dataset's own folders may be links too.
        below = [name]
        while True:
            if folder == self.root or os.path.realpath(folder) == self._real_root:
                return "/".join(reversed(below))
            folder, name = os.path.split(folder)
            if not name:
                return None
            below.append(name)

    def _is_listed_name(self, name: str) -> bool:
        if not (listed := self._listed_names.get(name := slashed(name))):
            return name in self.ids and name not in self._other_names
        endings = {os.path.splitext(path)[1] for path in listed}
        if others := [path for path in self._other_names.get(name, ()) if os.path.splitext(path)[1] in endings]:
            raise ValueError(f"'{name}' may be {listed[0]}, which is listed, or {others[0]}; pass the whole path")
        return True

    def _is_known(self, *names: str) -> bool:
        """A dataset that is not on this machine cannot tell."""
        return not os.path.isdir(self.root) or any(slashed(name) in self._other_names for name in names)

    @cached_property
    def _listed_names(self) -> dict[str, list[str]]:
        return _by_name(sorted(self.files))

    @cached_property
    def _other_names(self) -> dict[str, list[str]]:
        return _by_name(path for path in _files_below(self.root) if path not in self.files)

    def _owner_of(self, name: str) -> ListedSample | None:
        return self._owners.get(name) or self._owners.get(self._listed_names.get(name, [""])[0])

    def _require_in_step(self, paths: Sequence[str], neighbours: Sequence[Sequence[str]]) -> None:
        """Zipped listings shift after a file that lacks its partner. It then stands beside its neighbour's."""
        for place, path in enumerate(paths):
            if not (sample := self._owner_of(path)):
                continue
            rivals = [row[place] for row in neighbours if len(row) == len(paths)]
            strangers = [other for other in paths if self._owner_of(other) is not sample and other not in sample.shared]
            for other in strangers:
                best = max(rivals, key=lambda rival: _likeness(rival, other))
                if _likeness(best, other) > _likeness(path, other):
                    raise ValueError(
                        f"{path} is paired with {other}, which belongs to {best}. The pairs after it are likely wrong "
                        "too. Derive each label's name from its image's, or filter each listing before you zip them"
                    )

    def __len__(self) -> int:
        return len(self.files)

    def __repr__(self) -> str:
        return f"<Quarantine of {len(self.files)} files in {self.root}>"


def _is_file(location: str) -> bool:
    return os.path.lexists(location) and not os.path.isdir(location)


def _files_below(root: str) -> Iterator[str]:
    seen = set()
    for folder, folders, names in os.walk(root, followlinks=True):
        is_new = (real := os.path.realpath(folder)) not in seen
        seen.add(real)
        folders[:] = [name for name in folders if is_new and not name.startswith(".")]
        yield from (slashed(os.path.join(folder, name))[len(root) :].lstrip("/") for name in names)


def _by_name(paths: Iterable[str]) -> dict[str, list[str]]:
    """Under each end of the path, with its extension and without."""
    found = defaultdict(list)
    for path in paths:
        for tail in tails_of(path):
            for name in {tail, os.path.splitext(tail)[0], tail.removesuffix(".nii.gz")}:
                found[name].append(path)
    return dict(found)


def _likeness(one: str, other: str) -> float:
    first, second = (os.path.splitext(name_of(path))[0] for path in (one, other))
    return SequenceMatcher(None, first, second).ratio()


def _names_in(sample: object) -> list[str | os.PathLike[str]]:
    if isinstance(sample, str | os.PathLike):
        return [sample]
    if isinstance(sample, Iterable) and not isinstance(sample, bytes):
        parts = sample.values() if isinstance(sample, Mapping) else sample
        return [part for part in parts if isinstance(part, str | os.PathLike)]
    raise TypeError(f"expected a path, or a tuple, list or dict of paths, not {type(sample).__name__}")


def load_quarantine(path: str | os.PathLike[str], root: str | os.PathLike[str] | None = None) -> Quarantine:
    """Reads the list that a scan wrote. `root` says where the dataset is now, if it has moved."""
    stored = read_list(path)
    where = stored.root if root is None else os.fspath(root)
    where = where.rstrip("/") if is_url(where) else os.path.abspath(where)
    if root is not None and (doubt := stored.doubt_about(where)):
        warnings.warn(f"{os.fspath(path)}: {doubt}", stacklevel=2)
    return Quarantine(where, stored.samples)
