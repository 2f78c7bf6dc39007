"""The quarantine list, as it is stored."""

import json
import os
import re
import zlib
from functools import reduce
from itertools import filterfalse
from typing import Any

import msgspec
from msgspec import Struct

from labelcheck.errors import BadInput, MachineFault
from labelcheck.files import textfile
from labelcheck.files.paths import is_path, stays_inside

DEFAULT_NAME = "labelcheck-quarantine.json"
LIST_VERSION = 1


class ListedReason(Struct, frozen=True):
    rule: str
    path: str | None = None
    count: int | None = None
    """How many faults it stands for."""
    values: dict[str, int] | None = None
    listed_with: dict[str, Any] | None = None
    """The settings of the scan that found it, where they are not the list's."""


class ListedEntry(Struct, frozen=True):
    """A sample's place in a file that lists many."""

    path: str
    member: str


class ListedSample(Struct, frozen=True, kw_only=True):
    id: str | int | None = None
    key: str | None = None
    """What its loader calls it, where that is not its id."""
    files: tuple[str, ...]
    reasons: tuple[ListedReason, ...] = ()
    shared: tuple[str, ...] = ()
    """Its files that a good sample needs too. They are never moved."""
    entries: tuple[ListedEntry, ...] = ()
    stamps: dict[str, str] = {}
    """What `stamp_of` gave for each file at the time of the scan."""
    by_hand: bool = False
    """A person had listed it before it failed."""

    @property
    def lacks_partner(self) -> bool:
        return any(reason.rule in ("missing-label", "missing-image") for reason in self.reasons)


class StoredList(Struct, frozen=True):
    root: str
    samples: tuple[ListedSample, ...]
    scanned: int | None = None
    settings: dict[str, Any] = {}
    split_files: tuple[str, ...] = ()
    info_file: str | None = None
    annotation_files: tuple[str, ...] = ()
    start: str = ""
    """The archive below the root, if only that was scanned."""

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
    return as_list(textfile.read_json(os.fspath(path)), path)


def as_list(document: Any, path: str | os.PathLike[str]) -> StoredList:
    try:
        if (version := msgspec.convert(document, _Versioned, strict=False).version) != LIST_VERSION:
            raise BadInput(f"{path} has version {version}, which needs a newer labelcheck")
        stored = msgspec.convert(document, StoredList, strict=False)
    except (msgspec.ValidationError, UnicodeError):
        raise BadInput(f"{path} is not a quarantine list") from None
    files = [name for sample in stored.samples for name in sample.files]
    others = [name for sample in stored.samples for name in (*sample.shared, *(each.path for each in sample.entries))]
    if not all(
        map(
            is_path,
            (stored.root, stored.info_file or ".", *stored.split_files, *stored.annotation_files, *files, *others),
        )
    ):
        raise BadInput(f"{path} is not a quarantine list")
    if outside := next(filterfalse(stays_inside, files), None):
        raise BadInput(f"{path} is refused: '{outside}' lies outside its root")
    return stored


class _Versioned(Struct):
    version: int


def stamp_of(location: str, *, by_content: bool) -> str:
    """The size, and then a checksum. It is the same in every copy of the file, and empty if that cannot be read."""
    try:
        if not (by_content and os.path.isfile(location)):
            return str(os.stat(location).st_size)
        with open(location, "rb") as file:
            checksum = reduce(lambda value, piece: zlib.crc32(piece, value), iter(lambda: file.read(1 << 20), b""), 0)
            return f"{file.tell()}:{checksum:08x}"
    except OSError:
        return ""


def root_of(path: str) -> str | None:
    """None if the file is no list. A list may be huge, so only its start is read if a scan wrote it."""
    try:
        with open(path, "rb") as file:
            start = re.match(rb'\{\n  "version": 1,\n  "root": (".*"),\n.*\n  "scanned": ', file.read(1 << 16))
        return json.loads(start[1]) if start else read_list(path).root
    except MachineFault:
        raise
    except (OSError, ValueError):
        return None
