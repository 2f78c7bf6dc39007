"""Find the items whose image and label are named as the files of two different samples."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from string import digits

from labelcheck.files.paths import folder_of
from labelcheck.formats import split_extension, stem_of


class _Names:
    """The stems of one role, without what they all begin and end with."""

    def __init__(self, paths: Sequence[str]) -> None:
        stems = list(map(stem_of, paths))
        self._start = os.path.commonprefix(stems).rstrip(digits)
        self._end = os.path.commonprefix([stem[::-1] for stem in stems]).rstrip(digits)[::-1]
        self._extensions = {split_extension(path)[1] for path in paths}
        self.in_folder = cache(self._in_folder)

    def key(self, path: str) -> str:
        return stem_of(path).removeprefix(self._start).removesuffix(self._end)

    def _in_folder(self, folder: str) -> set[str]:
        listed = os.listdir(folder) if os.access(folder, os.R_OK) else ()
        names = (name for name in listed if split_extension(name)[1] in self._extensions)
        return {self.key(x) for x in names if stem_of(x).startswith(self._start) and stem_of(x).endswith(self._end)}


def strangers(pairs: Mapping[int, tuple[str, str]]) -> list[int]:
    """`pairs` gives the image and the label that each item opened."""
    if len(pairs) < 2:
        return []
    images, labels = (_Names(paths) for paths in zip(*pairs.values(), strict=True))
    unlike = [index for index, (image, label) in pairs.items() if images.key(image) != labels.key(label)]

    def is_strange(image: str, label: str) -> bool:
        has_a_partner = labels.key(label) in images.in_folder(folder_of(image))
        # Where no names agree, images may count from 0 and labels from 1. Then each folder has a name of its own.
        return has_a_partner and (len(unlike) < len(pairs) or is_nested(folder_of(image), folder_of(label)))

    @cache
    def is_nested(image_folder: str, label_folder: str) -> bool:
        one, other = images.in_folder(image_folder), labels.in_folder(label_folder)
        return one <= other or other <= one

    return [index for index in unlike if is_strange(*pairs[index])]
