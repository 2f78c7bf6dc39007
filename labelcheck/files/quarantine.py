"""Read a quarantine list."""

import json
import os
import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any, TypeVar

from labelcheck.errors import BadInput, MachineFault
from labelcheck.files import textfile
from labelcheck.files.paths import is_url

DEFAULT_NAME = "labelcheck-quarantine.json"
LIST_VERSION = 1
Item = TypeVar("Item")


@dataclass(frozen=True)
class ListedSample:
    id: str
    files: tuple[str, ...]
    reasons: tuple[tuple[str, str], ...]
    """The path and the rule of each error."""
    shared: tuple[str, ...] = ()
    """Its files that a good sample needs too. They are never moved."""
    entries: tuple[tuple[str, str], ...] = ()
    """Each COCO file that lists it, with its member there."""
    counts: tuple[int | None, ...] = ()
    """Of a stored list: how many faults each reason stands for. None where it does not say."""


@dataclass(frozen=True)
class StoredList:
    root: str
    scanned: int
    samples: tuple[ListedSample, ...]
    split_files: tuple[str, ...]
    info_file: str | None
    annotation_files: tuple[str, ...] = ()

    @property
    def shared(self) -> list[str]:
        return list(dict.fromkeys(name for sample in self.samples for name in sample.shared))

    @property
    def movable(self) -> list[str]:
        shared = set(self.shared)
        return list(dict.fromkeys(name for sample in self.samples for name in sample.files if name not in shared))

    def doubt_about(self, root: str) -> str | None:
        """A dataset may move. But if the scanned folder is still there, `root` is likely to be another dataset."""
        if not os.path.isdir(self.root) or (os.path.isdir(root) and os.path.samefile(root, self.root)):
            return None
        return (
            f"the list was made for {self.root}, which still exists, and {root} is another folder. "
            "Unless that is an exact copy, scan it and use its own list"
        )


def read_list(path: str | os.PathLike[str]) -> StoredList:
    try:
        document = textfile.read_json(os.fspath(path))
        if (version := _whole(document["version"])) != LIST_VERSION:
            raise BadInput(f"{path} has version {version}, which needs a newer labelcheck")
        samples = tuple(map(_sample, _array(document["samples"])))
        stored = StoredList(
            as_path(document["root"]),
            _whole(document.get("scanned", len(samples))),
            samples,
            as_paths(document.get("split_files", [])),
            as_path(document["info_file"]) if document.get("info_file") else None,
            as_paths(document.get("annotation_files", [])),
        )
    except BadInput:
        raise
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError, RecursionError):
        raise BadInput(f"{path} is not a quarantine list") from None
    for sample in samples:
        for name in sample.files:
            if not stays_inside(name):
                raise BadInput(f"{path} is refused: '{name}' lies outside its root")
    return stored


def root_of(path: str) -> str | None:
    """None if the file is no list. A list may be huge, so only its start is read if a scan wrote it."""
    try:
        with open(path, "rb") as file:
            start = re.match(rb'\{\n  "version": 1,\n  "root": (".*"),\n.*\n  "scanned": ', file.read(1 << 16))
        return as_path(json.loads(start[1])) if start else read_list(path).root
    except MachineFault:
        raise
    except (OSError, ValueError):
        return None


def _sample(entry: Any) -> ListedSample:
    reasons = tuple((str(reason.get("path")), str(reason["rule"])) for reason in _array(entry.get("reasons", [])))
    entries = tuple((as_path(each["path"]), str(each["member"])) for each in _array(entry.get("entries", [])))
    files, shared = as_paths(entry["files"]), as_paths(entry.get("shared", []))
    counts = tuple(_whole(reason["count"]) if "count" in reason else None for reason in entry.get("reasons", []))
    return ListedSample(str(entry.get("id")), files, reasons, shared, entries, counts)


def _whole(value: Any) -> int:
    if isinstance(value, bool):
        raise TypeError
    return int(value)


def _array(value: object) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError
    return value


def as_path(value: object) -> str:
    """Raises `ValueError` unless this JSON value is a path that the system would take."""
    if not isinstance(value, str) or not value or b"\0" in os.fsencode(value):
        raise ValueError
    return value


def as_paths(value: object) -> tuple[str, ...]:
    return tuple(map(as_path, _array(value)))


def stays_inside(name: str) -> bool:
    path = PureWindowsPath(name) if os.name == "nt" else PurePosixPath(name)
    return bool(path.parts) and not path.anchor and ".." not in path.parts and "\0" not in name


class Quarantine:
    """The files of the quarantined samples. Made by `load_quarantine`."""

    def __init__(self, root: str, files: Iterable[str]) -> None:
        self.root = root
        self.files = frozenset(files)
        self._real_root = os.path.realpath(root)

    def __contains__(self, file: str | os.PathLike[str]) -> bool:
        """`file` is absolute, or relative to the root or to the current folder."""
        name = os.fspath(file)
        if not is_url(name) and not os.path.isabs(name):
            if os.path.normpath(name).replace(os.sep, "/") in self.files:
                return True
            if stays_inside(name) and os.path.lexists(os.path.join(self._real_root, name)):
                return False  # It is relative to the root, and not listed.
            return self._relative(os.path.abspath(name)) in self.files
        if (relative := self._relative(name)) is None:
            raise ValueError(f"{name} is outside {self.root}; pass root= to load_quarantine if the dataset has moved")
        return relative in self.files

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

    def filter(self, samples: Iterable[Item]) -> list[Item]:
        """Those that hold no quarantined file. Each is a path, or a tuple, list or dict with paths among its values."""
        return [sample for sample in samples if not any(path in self for path in _paths_in(sample))]

    def __len__(self) -> int:
        return len(self.files)

    def __repr__(self) -> str:
        return f"<Quarantine of {len(self.files)} files in {self.root}>"


def _paths_in(sample: object) -> list[str | os.PathLike[str]]:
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
    return Quarantine(where, (name for sample in stored.samples for name in sample.files))
