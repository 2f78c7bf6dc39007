"""Find the images that annotations name. A stored path may be from another machine, and a name may repeat in each
split. So first the folder is chosen, by all its names together, and then each image must be in it.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice, takewhile

from labelcheck.files.paths import folder_of, folders_above, name_of, shared_tail, tails_of
from labelcheck.find import words
from labelcheck.find.tokens import split_of, words_in
from labelcheck.formats import FORMATS, split_extension, stem_of
from labelcheck.sampling import spread

_SCATTERED = 2 / 3
"""Where the best folder holds no more than this share of the images, they lie in several."""
_MOST_PROBED = 200

_MOST_NAMESAKES = 16
Index = dict[str, dict[str, list[str]]]
"""By a name or a stem, and then by the folder."""


class Images:
    def __init__(self, paths: Sequence[str]) -> None:
        self.paths = paths

    @cached_property
    def by_name(self) -> Index:
        return self._index(name_of)

    @cached_property
    def by_stem(self) -> Index:
        return self._index(stem_of)

    @cached_property
    def folders(self) -> set[str]:
        return {folder_of(path) for path in self.paths}

    def _index(self, key: Callable[[str], str]) -> Index:
        index: Index = {}
        for path in self.paths:
            index.setdefault(key(path), {}).setdefault(folder_of(path), []).append(path)
        return index

    @cached_property
    def _by_end(self) -> dict[str, list[str]]:
        """The folders by each start, which ends in a slash, and by each tail."""
        index = defaultdict(list)
        for folder in sorted(self.folders):
            for end in (*(f"{above}/" for above in folders_above(f"{folder}/")), *tails_of(folder)):
                index[end].append(folder)
        return dict(index)

    def _near(self, home: str, stored: str) -> set[str]:
        """A few folders that begin or end most like these. Thousands of videos may each have a `0001.jpg`."""
        starts = [f"{above}/" for above in folders_above(f"{home}/")]
        found = (
            next(filter(None, map(self._by_end.get, ends)), []) for ends in (starts, tails_of(home), tails_of(stored))
        )
        return {home, *(folder for folders in found for folder in folders[:_MOST_NAMESAKES])}

    def match(
        self, index: Index, keys: Collection[str], home: str, split: str | None, stored: str = ""
    ) -> dict[str, list[str]]:
        """The files for each key that has some.

        `home` is the folder of the annotations, and `stored` the folder that they give for the images.
        """
        counts, near = Counter[str](), self._near(home, stored)
        for holders in (index[key] for key in keys if key in index):
            is_crowd = len(holders) > _MOST_NAMESAKES
            counts.update(
                [*holders] if not is_crowd else [*filter(holders.get, near)] or islice(holders, _MOST_NAMESAKES)
            )
        fitting = {folder for folder in counts if folder == home or _may_hold(folder, stored)}
        fitting -= {folder for folder in fitting if folder != home and self._holds_masks(folder, stored)}
        if not fitting:
            return {}
        most = max(counts[folder] for folder in fitting)

        def rank(folder: str) -> tuple[object, ...]:
            said = _words(folder) - _words(home)
            return (
                shared_tail(stored, folder),
                folder == home or 2 * counts[folder] >= most,
                folder == home,
                _shared_start(home.split("/"), folder.split("/")),
                split_of(folder) == split,
                shared_tail(home, folder),
                said.isdisjoint(words.DEMOTING | words.LABEL.keys()),
                len(_words(folder) & _words(home)),
                counts[folder],
                not said.isdisjoint(words.IMAGE),
            )

        best = max(sorted(fitting), key=rank)
        present = [key for key in keys if key in index]
        is_scattered = counts[best] <= _SCATTERED * len(present) and not (stored and rank(best)[0])
        found = {}
        for key in present:
            paths = index[key].get(best)
            if not paths and is_scattered and len(index[key]) == 1 and fitting.issuperset(index[key]):
                (paths,) = index[key].values()
            if paths:
                found[key] = paths
        return found

    def _holds_masks(self, folder: str, stored: str) -> bool:
        name = name_of(folder)
        said = _words(name)
        is_called_so = not said.isdisjoint(words.LABEL) and said.isdisjoint(words.IMAGE)
        return is_called_so and name != name_of(stored) and folder not in self._photo_folders

    @cached_property
    def _photo_folders(self) -> set[str]:
        return {folder_of(path) for path in self.paths if FORMATS.get(split_extension(path)[1]) == "JPEG"}


def _words(folder: str) -> set[str]:
    return set(words_in(folder))


def _may_hold(folder: str, stored: str) -> bool:
    """Previews have the names of the images."""
    name = name_of(folder)
    return name == name_of(stored) or _words(name).isdisjoint(words.PREDICTION)


def _shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    """How many folders they begin with alike."""
    return sum(1 for _ in takewhile(lambda pair: pair[0] and pair[0] == pair[1], zip(one, other, strict=False)))


def folder_beside(root: str, stored: Sequence[str], split: str | None) -> str | None:
    """A local folder near `root` that holds most of a few of these images. Only names are looked at."""
    some = spread(stored, 8)
    parent, spelt = os.path.dirname(root), os.path.dirname(some[0])
    near = [os.path.normpath(os.path.join(base, spelt)) for base in (root, parent)]
    fitting = [
        folder
        for folder in (*near, *islice(_folders_below(parent), _MOST_PROBED))
        if not (folder + "/").startswith(root + "/")
        and 2 * sum(os.path.isfile(os.path.join(folder, os.path.basename(path))) for path in some) > len(some)
    ]
    return max(fitting, key=lambda folder: split_of(os.path.relpath(folder, parent)) == split, default=None)


def _folders_below(parent: str) -> Iterator[str]:
    """Two levels deep, by way of the folders whose names speak of images or splits."""
    first = _subfolders(parent)
    yield from first
    for folder in first:
        if not _words(os.path.basename(folder)).isdisjoint(words.IMAGE | words.SPLITS.keys()):
            yield from _subfolders(folder)


def _subfolders(folder: str) -> list[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        return sorted(entry.path for entry in islice(entries, 10 * _MOST_PROBED) if entry.is_dir())
    return []
