"""Where a dataset's files really are, once links are followed."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from labelcheck.files.paths import folder_of, is_url, name_of

_MOST_HOPS = 40


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


class Originals:
    """The places that belong to a dataset. `paths` (its files) and `starts` are relative to the root."""

    def __init__(
        self, root: str, paths: Collection[str] = (), *, starts: Iterable[str] = ("",), inputs: Iterable[str] = ()
    ) -> None:
        """`inputs` are further files that the command reads, wherever they lie."""
        self._root = _real(root)
        self._places = {_real(path) for path in inputs}
        if is_url(root):
            return
        direct = {folder_of(path) for path in paths}
        folders = {Path(root, above) for folder in direct for above in (Path(folder), *Path(folder).parents[:-1])}
        folders.discard(Path(root))
        self._places |= {_real(Path(root, name)) for name in (*starts, *_links_among(root, paths))}
        self._places |= {_real(folder) for folder in folders if os.path.islink(folder)}

    def __contains__(self, path: str | Path) -> bool:
        """Whether the path lies in the dataset, or is reached by way of it."""
        steps = map(_real, (path, *Path(os.path.abspath(path)).parents))
        return any(not self._places.isdisjoint((step, *step.parents)) for step in steps)

    def lie_under(self, folder: str | Path) -> bool:
        real = _real(folder)
        return any(place.is_relative_to(real) for place in self._places)

    def is_entered_by_link(self, path: str | Path) -> bool:
        """Whether the path ends up in the dataset, other than by plain names below the root."""
        spelt, real = Path(os.path.abspath(path)), _real(path)
        is_plain = any(
            _real(above) == self._root and self._root / spelt.relative_to(above) == real for above in spelt.parents
        )
        return not is_plain and not self._places.isdisjoint(real.parents)


def reached_by(root: str, others: Collection[str], files: Iterable[str]) -> dict[str, list[str]]:
    """For each of `files`, the `others` that lead to it through links. They would break if it were moved."""
    by_entry = defaultdict(list)
    for file in files:
        by_entry[_entry(os.path.join(root, file))].append(file)
    if not by_entry:
        return {}
    names = {os.path.basename(entry) for entry in by_entry}
    namesakes = (path for path in others if name_of(path) in names)
    needed = defaultdict(list)
    for path in sorted({*namesakes, *_links_among(root, others)}):
        for entry in _hops(os.path.join(root, path)):
            for file in by_entry.get(entry, ()):
                needed[file].append(path)
    return dict(needed)


def _entry(path: str) -> str:
    """One spelling for a name in a folder. The name itself may be a link."""
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


def _hops(path: str) -> Iterator[str]:
    for _ in range(_MOST_HOPS):
        yield (path := _entry(path))
        try:
            path = os.path.join(os.path.dirname(path), os.readlink(path))
        except OSError:
            return


def _links_among(root: str, paths: Collection[str]) -> list[str]:
    """It lists each folder once, which is far quicker than to look at each file."""
    links: set[str] = set()
    for folder in {path[: path.rfind("/") + 1] for path in paths}:
        with suppress(OSError), os.scandir(os.path.join(root, folder)) as entries:
            links.update(folder + entry.name for entry in entries if entry.is_symlink())
    return [path for path in paths if path in links] if links else []
