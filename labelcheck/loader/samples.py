"""From the files that items opened to samples, as reports and lists know them."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from labelcheck.files.address import Ref
from labelcheck.files.paths import folder_of
from labelcheck.loader.opened_files import roles_by_name
from labelcheck.loader.ownership import own_files
from labelcheck.loader.records import Observation
from labelcheck.model.samples import Sample

_TOKENS = re.compile(r"([\W_])")


def root_of(observations: Iterable[Observation]) -> str:
    folders = {folder_of(path) or "/" for seen in observations for path in seen.paths}
    try:
        root = os.path.commonpath(list(folders))
    except ValueError:  # There are none, or they lie on several drives.
        root = os.path.commonpath([min(folders)]) if folders else os.getcwd()
    return root.replace(os.sep, "/")


class SampleFiles:
    def __init__(self, observations: Sequence[Observation], root: str) -> None:
        self.root = root
        self._prefix = self.root.rstrip("/") + "/"
        sound = [seen for seen in observations if seen.target and seen.files]
        layouts = Counter(tuple(file.is_label for file in seen.files or ()) for seen in sound)
        self._layouts = {len(layout): layout for layout, _ in reversed(layouts.most_common())}
        """By the number of files: which of them are labels, in most of the items that were compared."""
        self._example = sound[0].paths if sound else ()
        self._firsts = {seen.index: seen for seen in reversed(observations)}
        self._own = own_files({index: self._roles(self._firsts[index]) for index in sorted(self._firsts)})

    def relative(self, path: str) -> str:
        return path.removeprefix(self._prefix)

    def labels(self, seen: Observation) -> list[str]:
        return [path for path, is_label in self._roles(seen) if is_label]

    def pair(self, seen: Observation) -> tuple[str, str] | None:
        """The image and the label, if the item opened one of each."""
        if seen.annotation:
            return seen.paths[0], seen.annotation
        roles = sorted(self._roles(seen), key=lambda role: role[1])
        return (roles[0][0], roles[1][0]) if [is_label for _, is_label in roles] == [False, True] else None

    def path(self, seen: Observation, *, of_image: bool) -> str | None:
        """The file under which to report a fault of the loader."""
        roles = self._roles(seen)
        own = [role for role in self._own[seen.index] if role in roles]
        return next((path for path, is_label in (*own, *roles) if is_label != of_image), None)

    def owner(self, seen: Observation, path: str) -> int | None:
        """The sample to which a file of this item belongs."""
        if path in dict(self._own[seen.index]):
            return seen.index
        return self._owners.get(path, seen.index if len(self.labels(seen)) <= 1 else None)

    @cached_property
    def _owners(self) -> dict[str, int]:
        return {path: index for index, roles in reversed(self._own.items()) for path, _ in roles}

    def sample(self, index: int, guilty: Sequence[tuple[Observation, str]] = ()) -> Sample:
        """With `guilty` files, and the items that showed them, it is what to set aside."""
        roles = self._own[index] if guilty else self._own[index] or self._roles(self._firsts[index])
        if guilty and guilty[0][1] not in dict(roles):  # The item draws other files in each pass.
            roles = self._roles(guilty[0][0])
        if guilty:
            roles = [(path, is_label) for path, is_label in roles if os.path.lexists(path)]
        refs = [(Ref(self.relative(path)), is_label) for path, is_label in roles if path.startswith(self._prefix)]
        images, labels = (tuple(ref for ref, is_label in refs if is_label == wanted) for wanted in (False, True))
        return Sample(images, labels, id=str(index))

    def _roles(self, seen: Observation) -> list[tuple[str, bool]]:
        if seen.target and seen.files:
            return [(file.path, file.is_label) for file in seen.files]
        paths = self._completed(seen.paths) if seen.failure else seen.paths
        layout = self._layouts.get(len(paths)) or [role == "label" for role in roles_by_name(paths)]
        return list(zip(paths, layout, strict=True))

    def _completed(self, paths: Sequence[str]) -> Sequence[str]:
        """An item that failed on its photo never opened its label. The two must leave together."""
        example = self._example
        if not paths or len(paths) >= len(example):
            return paths
        rest = (_renamed(path, example[0], paths[0]) for path in example[len(paths) :])
        return [*paths, *(path for path in rest if path not in example and os.path.isfile(path))]


def _renamed(path: str, old: str, new: str) -> str:
    """`path` after the changes that turn `old` into `new`. A folder that it shares with `old` is taken from `new`."""
    before, after = _TOKENS.split(old), _TOKENS.split(new)
    if len(before) != len(after) or old.count("/") != new.count("/"):
        return path
    swaps = {a: b for a, b in zip(before, after, strict=True) if a != b}
    shared = dict(zip(enumerate(old.split("/")), new.split("/"), strict=True))
    return "/".join(
        shared.get((place, name)) or "".join(swaps.get(token, token) for token in _TOKENS.split(name))
        for place, name in enumerate(path.split("/"))
    )
