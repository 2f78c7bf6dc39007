"""List the files below a root, sorted by what they could be."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from labelcheck.errors import failure, machine_cause
from labelcheck.files.paths import folder_of, joined, slashed
from labelcheck.files.waiting import overlapped
from labelcheck.formats import FORMATS, PICKLES, TEXTS, UNREAD, split_extension
from labelcheck.model.shapes import Fault
from labelcheck.settings.config import CONFIG_NAME

MOVE_RECORD = "labelcheck-moved.json"
_STRAYS = frozenset([".DS_Store", "Thumbs.db", "thumbs.db", "desktop.ini", "Desktop.ini"])
_NOT_DATA = frozenset(
    ["__MACOSX", "__pycache__", "node_modules", "site-packages", "@eaDir", "$RECYCLE.BIN", "lost+found"]
)
_MARKS_NOT_DATA = frozenset(["pyvenv.cfg", MOVE_RECORD])
_MOST_DETOURS = 16


@dataclass
class Listing:
    pictures: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    pickles: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)
    configs: list[str] = field(default_factory=list)
    closed_folders: list[tuple[str, Fault]] = field(default_factory=list)
    """What is wrong with folders and archives. Most could not be listed."""
    excluded_folders: list[str] = field(default_factory=list)
    """Those that were not entered."""
    skipped: list[str] = field(default_factory=list)
    """Hidden files, and the folders that hold no data or lead in a circle."""
    empty_folders: list[str] = field(default_factory=list)

    def add(self, folder: str, name: str) -> None:
        """`folder` is empty, or ends in a slash."""
        extension = split_extension(name)[1]
        if name.startswith("._") or name in _STRAYS:
            self.strays.append(folder + name)
        elif name.startswith("."):
            self.skipped.append(folder + name)
        elif extension in FORMATS or extension in UNREAD:
            self.pictures.append(folder + name)
        elif name == CONFIG_NAME:
            self.configs.append(folder + name)
        else:
            kind = self.texts if extension in TEXTS else self.pickles if extension in PICKLES else self.others
            kind.append(folder + name)

    def joined(self, other: "Listing") -> "Listing":
        return Listing(**{name: own + getattr(other, name) for name, own in vars(self).items()}).sort()

    def sort(self) -> "Listing":
        for paths in (self.pictures, self.texts, self.pickles, self.others, self.strays, self.configs):
            paths.sort()
        self.closed_folders.sort(key=lambda entry: entry[0])
        return self


def _is_data(folder_name: str) -> bool:
    return not folder_name.startswith(".") and folder_name not in _NOT_DATA


def listing_of(paths: Iterable[str]) -> Listing:
    """From names that git or an object store has listed."""
    listing, paths = Listing(), list(paths)
    marks = tuple(f"/{name}" for name in _MARKS_NOT_DATA)
    aside = tuple(folder_of(path) + "/" for path in paths if path.endswith(marks))
    verdicts: dict[str, bool] = {}
    for path in paths:
        folder, slash, name = path.rpartition("/")
        if folder not in verdicts:
            verdicts[folder] = all(map(_is_data, folder.split("/"))) and not f"{folder}/".startswith(aside)
        if verdicts[folder]:
            listing.add(folder + slash, name)
    return listing.sort()


_Folder = tuple[str, tuple[str, ...], bool]
"""Its path, the real paths of it and of those above it, and whether a link has led to it."""


def _listed(root: str, pending: list[_Folder]) -> Iterator[tuple[_Folder, list[os.DirEntry[str]] | OSError]]:
    """Level by level. The caller adds the next level to `pending` as it goes."""

    def entries_of(folder: _Folder) -> list[os.DirEntry[str]] | OSError:
        try:
            with os.scandir(os.path.join(root, folder[0])) as found:
                return list(found)
        except OSError as error:
            return error

    while level := pending.copy():
        pending.clear()
        yield from zip(level, overlapped(entries_of, level), strict=True)


def walk(root: str, starts: Iterable[str], is_excluded: Callable[[str], bool]) -> Listing:
    """Follows links to folders, except back into one that is being walked.

    Folders that link to each other give endless names for the same files. So one folder is entered only a few times
    by a detour, which is a link behind another link. The shortest names come first.
    """
    listing = Listing()
    pending: list[_Folder] = []
    detours: Counter[str] = Counter()
    for start in starts:
        if os.path.isdir(location := os.path.join(root, start)):
            pending.append((start and start + "/", (slashed(os.path.realpath(location)),), False))
        else:
            folder, slash, name = start.rpartition("/")
            listing.add(folder + slash, name)
    for (folder, ancestors, is_linked), entries in _listed(root, pending):
        if isinstance(entries, OSError):
            if len(ancestors) == 1 or machine_cause(entries):
                raise failure(f"list {os.path.join(root, folder)}", entries)
            listing.closed_folders.append(
                (folder[:-1], Fault("unreadable-file", f"cannot list this folder: {entries.strerror}"))
            )
            continue
        if len(ancestors) > 1 and any(entry.name in _MARKS_NOT_DATA for entry in entries):
            listing.skipped.append(folder[:-1])
            continue
        below = []
        listing.empty_folders += [folder[:-1]] * (not entries)
        leads_to_folder = overlapped(os.path.isdir, filter(os.DirEntry.is_symlink, entries))
        for entry in entries:
            is_link = entry.is_symlink()
            if not (next(leads_to_folder) if is_link else entry.is_dir()):
                listing.add(folder, entry.name)
                if is_link and "." not in entry.name and not os.path.exists(entry):
                    cause = f"a link to {os.readlink(entry)}, which is not there"
                    listing.closed_folders.append((folder + entry.name, Fault("not-fetched", cause)))
            elif _is_data(entry.name) and is_excluded(folder + entry.name):
                listing.excluded_folders.append(folder + entry.name)
            elif _is_data(entry.name):
                below.append((entry.name, is_link))
            else:
                listing.skipped.append(folder + entry.name)
        for name, is_link in sorted(below):
            real = joined(ancestors[-1], name)
            if is_link:
                real = slashed(os.path.realpath(real))
                is_circle = any((above + "/").startswith(real.rstrip("/") + "/") for above in ancestors)
                detours[real] += is_linked and not is_circle
                if is_circle or (is_linked and detours[real] > _MOST_DETOURS):
                    listing.skipped.append(folder + name)
                    continue
            pending.append((f"{folder}{name}/", (*ancestors, real), is_linked or is_link))
    return listing.sort()


def files_of(listing: Listing) -> list[str]:
    return [*listing.pictures, *listing.texts, *listing.pickles, *listing.others, *listing.configs]
