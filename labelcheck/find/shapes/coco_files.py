"""The samples of COCO files. An image that several files list is one sample, with a label from each."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from glob import escape
from urllib.parse import unquote

from labelcheck.files.address import EntryKey, Ref
from labelcheck.files.paths import folder_of
from labelcheck.find.shapes.export import Export, Search
from labelcheck.find.shapes.images import folder_beside
from labelcheck.find.tokens import split_of
from labelcheck.formats import stem_of
from labelcheck.model.facts import UNSUPPORTED, Annotations, Entry, Facts
from labelcheck.model.findings import Diagnosis
from labelcheck.model.samples import Dataset, Missing, Sample, Unchecked
from labelcheck.model.shapes import ShapeFault
from labelcheck.phrases import listing


def find(search: Search, paths: Sequence[str]) -> Export:
    store = search.target.store
    export = Export("coco", Dataset(store, []))
    dataset, joiner = export.dataset, _Joiner(search, export)
    for path, facts in zip(paths, search.measurer.facts(store, [(path, "coco") for path in paths]), strict=True):
        if facts.problem and facts.problem.rule == UNSUPPORTED:
            continue  # It is accounted for with the other files that were not read.
        export.used.add(path)
        dataset.annotation_files.append(path)
        if facts.problem:
            dataset.file_faults.append((path, ShapeFault(facts.problem.rule, facts.problem.message)))
        elif found := facts.annotations:
            joiner.add(path, found)
            export.panoptic += [stem_of(path)] * found.is_panoptic
            dataset.file_faults += [(path, fault) for fault in found.faults]
            dataset.unchecked += [Unchecked("shapes", f"in {path}, {what}") for what in found.unread]
            names = zip(found.class_ids, found.class_names, strict=True)
            dataset.class_names |= {key: name for key, name in names if isinstance(key, int)}
    export.classes = len(dataset.class_names) or None
    if joiner.lost and search.target.whole:
        _report_lost(export, joiner.lost, search)
    return export


class _Joiner:
    def __init__(self, search: Search, export: Export) -> None:
        self._search, self._export = search, export
        self._samples: dict[str, Sample] = {}
        self._families: dict[str, object] = {}
        self.lost: dict[str, list[str]] = {}
        """The files of whose images none is here, with the paths that they store."""

    def add(self, path: str, annotations: Annotations) -> None:
        home, split = folder_of(path), _split_of(path)
        stored = [os.fsdecode(b"".join(entry.images)).replace("\\", "/") for entry in annotations.entries]
        places = self._locate(stored, home, split)
        is_lost = any(stored) and not any(places)
        if is_lost:
            self.lost[path] = list(filter(None, stored))
        # The folds of a cross-validation share images by design.
        family = home, tuple(re.findall(r"(?<!\d)\d{1,3}(?!\d)", stem_of(path)))
        splits = (split,) if split else ()
        for entry, name, image in zip(annotations.entries, stored, places, strict=True):
            label = Ref(path, EntryKey(entry.name, entry.spans), "coco")
            self._export.known[label] = Facts(shapes=entry.shapes)
            if image and (sample := self._samples.get(image)):
                sample.labels += (label,)
                sample.add_splits(split if self._families[image] == family else None)
                continue
            sample = Sample((Ref(image),) if image else (), (label,), stem_of(name) or entry.name, splits)
            if image:
                self._samples[image], self._families[image] = sample, family
            elif name and self._search.is_excluded(name):
                continue
            elif name and not is_lost:
                sample.missing = (_missing(path, entry, name),)
            self._export.dataset.samples.append(sample)

    def _locate(self, stored: Sequence[str], home: str, split: str | None) -> list[str | None]:
        images, groups = self._search.images, defaultdict(list)
        index = images.by_name
        keys = []
        for path in stored:
            folder, _, name = path.rpartition("/")
            name = unquote(name) if "%" in name and name not in index else name
            keys.append((folder, name))
            groups[folder].append(name)
        found = {folder: images.match(index, names, home, split, folder) for folder, names in groups.items()}
        return [found[folder][name][0] if name in found[folder] else None for folder, name in keys]


def _split_of(path: str) -> str | None:
    return split_of(stem_of(path)) or split_of(folder_of(path))


def _missing(path: str, entry: Entry, name: str) -> Missing:
    return Missing("image", f"{name}, which {entry.name} names", path, entry.name, entry.shapes.line or None)


def _report_lost(export: Export, lost: dict[str, list[str]], search: Search) -> None:
    """The labels may be fine, so nothing is quarantined."""
    dataset, root = export.dataset, search.target.store.root
    for path, stored in lost.items():
        message = f"no image that it lists is here ({len(stored):,}, such as {stored[0]})"
        dataset.file_faults.append((path, ShapeFault("missing-image", message)))
    first = next(iter(lost.values()))[0]
    if namesakes := search.images.by_stem.get(stem_of(first)):
        message = f"the images have been renamed: {first} is listed, and {namesakes[0]} is here"
        dataset.causes.append(Diagnosis("images-renamed", message, "Correct each `file_name`.", [], 0, 0))
        return
    near = (
        []
        if not dataset.store.is_local
        else [folder_beside(root, stored, _split_of(path)) for path, stored in lost.items()]
    )
    export.outside = sorted({folder for folder in near if folder})
    places = [os.path.relpath(folder, root).replace(os.sep, "/") for folder in export.outside]
    is_cure = places and not export.pairs and not search.target.settings.images
    advice = "Name their folder with --images, or scan a folder that holds both. --exclude a file that you do not use."
    dataset.causes.append(
        Diagnosis(
            "images-elsewhere",
            f"the images of {listing(list(lost), 2)} are somewhere else",
            f"They are in {listing(places, 3)}." if is_cure else advice,
            [word for place in places for word in ("--images", escape(place))] if is_cure else [],
            0,
            0,
        )
    )
