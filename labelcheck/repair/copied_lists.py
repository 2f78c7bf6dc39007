"""The lists and descriptions of a copy. They lose the samples that were left out, and lead into the copy."""

import os
import posixpath
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from labelcheck.errors import BadInput
from labelcheck.files import textfile
from labelcheck.files.paths import absolute, by_folder, folder_of, folders_above, joined, name_of, slashed, stays_inside
from labelcheck.find.split_files import likely_lists
from labelcheck.find.target import Target
from labelcheck.formats.table import is_picture, is_yaml
from labelcheck.model.samples import Dataset
from labelcheck.nnunet.description import without_cases
from labelcheck.repair.copies import FixedCopy
from labelcheck.repair.copy_config import list_names
from labelcheck.repair.filtering import SplitFilter
from labelcheck.report.list_document import listed_samples
from labelcheck.report.public import Report
from labelcheck.shapes.protocol import AnnotationFormat

_PATH = re.compile(r"""[^\s'",;|\[\]]*/[^\s'",;|\[\]]*""")
_ENDS = r"""(?![^/\s'",;|\]])"""


def lists_for_copy(target: Target, report: Report, copy: FixedCopy, output: Path) -> dict[str, bytes]:
    """The content of each one that differs from the original's, or that lay outside the dataset."""
    dataset, texts = report.dataset, target.listing.texts
    lists = _filtered(target, report, copy)
    labels = {ref.path for sample in dataset.samples for ref in sample.labels}
    others = [*likely_lists(texts), *filter(is_yaml, texts), *filter(texts.__contains__, [report.settings.description])]
    signposts = _Signposts(dataset, output)
    for path in dict.fromkeys([*lists, *(path for path in others if path not in labels)]):
        with suppress(BadInput):  # What is no text is copied as it is.
            data = lists[path] if path in lists else target.store.read(path)
            new = signposts.turned(text := textfile.decode(data, path), folder_of(path))
            if isinstance(dataset.format, AnnotationFormat) and dataset.fates.get(path) == "read":
                new = dataset.format.relocated(new, path, dataset.store, absolute(str(output)))
            if new != text:
                lists[path] = textfile.edited(data, text, new)
                copy.split_files += [] if path in copy.split_files else [path]
    return lists


def _filtered(target: Target, report: Report, copy: FixedCopy) -> dict[str, bytes]:
    gone = list(listed_samples(report.dataset, copy.left_out))
    split_filter = SplitFilter(report.root, target.listing, gone, copy.renamed)
    lists = {}
    for name, place in list_names(report).items():
        location = name if os.path.isabs(name) else target.store.locate(name)
        lists[place] = split_filter.filter(
            location, data := target.store.read_named(location, textfile.MOST_BYTES)
        ).content
        if lists[place] != data:
            copy.split_files.append(place)
    name = report.settings.description
    if name in target.listing.texts and gone:  # nnU-Net lists and counts its training cases.
        cases = sum(sample.split == "train" for sample in report.dataset.samples)
        cases -= sum(sample.split == "train" for sample, _ in copy.left_out)
        location = target.store.locate(name)
        content = without_cases(target.store.read(name), location, {sample.id for sample, _ in copy.left_out})
        content = content or split_filter.filter(location, target.store.read(name)).content
        lists[name] = re.sub(rb'("numTraining"\s*:\s*)\d+', rb"\g<1>%d" % cases, content)
        copy.split_files += [] if name in copy.split_files else [name]
    return lists


class _Signposts:
    """A path that leads into the original would undo the repair."""

    def __init__(self, dataset: Dataset, output: Path) -> None:
        self._root, self._output = dataset.root, absolute(str(output))
        homes = by_folder(path for sample in dataset.samples for path in sample.files)
        folders = {above for folder in homes for above in folders_above(f"{folder}/")}
        entrances = [folder for folder in folders if not folder or os.path.islink(dataset.store.locate(folder))]
        self._places = {
            slashed(os.path.realpath(dataset.store.locate(folder))): f"{self._output}/{folder}".rstrip("/")
            for folder in entrances
        }
        """Where each part of the original really is, and where it is in the copy."""
        self._turned = cache(self._turn)

    def turned(self, text: str, home: str) -> str:
        """`home` is the folder of the list."""
        spaced = {
            old: new for old, new in {self._root: self._output, **self._places}.items() if not _PATH.fullmatch(old)
        }
        for old, new in spaced.items():
            text = re.sub(re.escape(old) + _ENDS, new.replace("\\", r"\\"), text)

        def turn(path: re.Match[str]) -> str:
            if is_picture(path[0]):
                return f"{self._turned(folder_of(path[0]), home)}/{name_of(path[0])}"
            return self._turned(path[0], home)

        return _PATH.sub(turn, text)

    def _turn(self, path: str, home: str) -> str:
        """A relative path may start at the list, beside the dataset, or in the current folder."""
        names, bases = path.split("/"), (joined(self._root, home), folder_of(self._root), os.getcwd())
        if not os.path.isabs(path) and ".." not in names and os.path.exists(joined(self._root, path)):
            return path
        for end in range(1, len(names) + 1):
            if (start := "/".join(names[:end])).strip("./"):
                for base in bases:
                    is_inside = not os.path.isabs(start) and stays_inside(posixpath.normpath(joined(home, start)))
                    place = self._places.get(slashed(os.path.realpath(joined(base, start))))
                    if place and not (is_inside and base == bases[0]):
                        return "/".join([place, *names[end:]])
        return path
