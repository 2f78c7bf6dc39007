"""Local paths and URLs: how to tell them apart, and how to spell them.

Inside labelcheck, paths and globs have forward slashes, on Windows too. `os.path` would bring the others back.
"""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath, PureWindowsPath

from labelcheck.errors import LabelcheckError

PathLike = str | os.PathLike[str]


def is_url(location: str) -> bool:
    return "://" in location


def split_url(url: str) -> tuple[str, str]:
    """The protocol, and the rest."""
    protocol, _, path = url.partition("://")
    return protocol, path


def folder_of(path: str) -> str:
    """Empty for a file at the top."""
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def slashed(path: PathLike) -> str:
    return os.fspath(path).replace(os.path.sep, "/")


def absolute(location: str) -> str:
    return location if is_url(location) else slashed(os.path.abspath(location))


def joined(folder: PathLike, *paths: str) -> str:
    return slashed(os.path.join(folder, *paths))


def relative(path: PathLike, start: PathLike = ".") -> str:
    """It stays absolute if it is on another drive."""
    try:
        return slashed(os.path.relpath(path, start))
    except ValueError:
        return slashed(os.path.abspath(path))


def is_inside(path: str, folder: str) -> bool:
    """Both are absolute. A folder is inside itself."""
    inner, outer = (slashed(os.path.normcase(item)).rstrip("/") + "/" for item in (path, folder))
    return inner.startswith(outer)


def common_folder(folders: Iterable[str]) -> str:
    folders = list(folders)
    try:
        return slashed(os.path.commonpath(folders))
    except ValueError:
        drives = " and ".join(sorted({os.path.splitdrive(folder)[0] for folder in folders}))
        raise LabelcheckError(f"the files of one scan must be on one drive, but these are on {drives}") from None


def from_here(root: str, path: str = "") -> str:
    """A path that opens from the current folder."""
    location = f"{root.rstrip('/')}/{path}" if path else root
    if is_url(root):
        return location
    near = relative(location)
    shown = slashed(location) if near.startswith("../../") and len(location) < len(near) else near
    return f"./{shown}" if shown.startswith(("::", "-")) else shown


def tails_of(stored: str) -> list[str]:
    """The ends of a path from any machine, the longest first: `a/b`, then `b`. The first that exists here counts."""
    parts = [part for part in posixpath.normpath(stored.replace("\\", "/")).split("/") if part not in ("", ".", "..")]
    return ["/".join(parts[start:]) for start in range(len(parts))]


def shared_tail(one: str, other: str) -> int:
    """How many names the two paths end with alike."""
    return len({*tails_of(one)}.intersection(tails_of(other)))


def folders_above(path: str) -> list[str]:
    """Of a path below a root. The nearest comes first, and the root itself, which is empty, last."""
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in reversed(range(len(parts)))]


def is_below(path: str, folder: str) -> bool:
    """Both are relative to one root. A folder is below itself."""
    return not folder or f"{path}/".startswith(f"{folder}/")


def by_folder(paths: Iterable[str]) -> dict[str, list[str]]:
    folders = defaultdict(list)
    for path in paths:
        folders[folder_of(path)].append(path)
    return dict(folders)


def stays_inside(name: str) -> bool:
    path = PureWindowsPath(name) if os.name == "nt" else PurePosixPath(name)
    return bool(path.parts) and not path.anchor and ".." not in path.parts and "\0" not in name


def is_path(name: str) -> bool:
    """Whether the system would take it. A stored file may hold any text."""
    try:
        return bool(name) and b"\0" not in os.fsencode(name)
    except UnicodeError:
        return False
