"""The samples of a YOLO dataset: its label files, held against its description if it has one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from labelcheck.files.paths import by_folder, folder_of, is_below
from labelcheck.find.shapes import label_files
from labelcheck.find.shapes.export import Export, Search
from labelcheck.find.shapes.recognition import may_be_label
from labelcheck.find.shapes.yolo_description import (
    Description,
    is_description,
    keypoints_of,
    label_folder,
    read_description,
)
from labelcheck.formats import stem_of
from labelcheck.formats.table import is_yaml
from labelcheck.model.samples import Unchecked
from labelcheck.model.shapes import Form, KeypointShape, ShapeFault
from labelcheck.phrases import listing

_MOST_OPENED = 200


def descriptions_in(search: Search) -> list[Description]:
    """A repository may hold the descriptions of many datasets that are not here. Those are left out."""
    store = search.target.store
    paths = list(filter(is_yaml, search.named or search.files))
    paths.sort(key=lambda path: (path.count("/"), stem_of(path) != "data"))
    paths = [path for path in paths[:_MOST_OPENED] if is_description(store, path)]
    if not paths:
        return []
    folders = {str(above) for folder in search.images.folders for above in PurePosixPath(folder, "x").parents}
    present = {"", *folders, *(path for path in search.files if path.endswith(".txt"))}
    found = [read_description(store, path, present) for path in paths]
    return found if search.named or len(found) == 1 else [each for each in found if each.places]


def find(
    search: Search, candidates: Sequence[str], recognised: Mapping[Form, list[str]], descriptions: Sequence[Description]
) -> Export:
    paths = {*recognised.get("yolo", ()), *recognised.get("yolo-pose", ())}
    # Where a description says that labels are, they need not look like any.
    expected = {label_folder(folder) for folder in search.images.folders if _splits(folder, descriptions)}
    texts = by_folder(path for path in candidates if path.endswith(".txt")) if expected else {}
    stems = search.images.by_stem
    for folder in expected:
        paths.update(paired := [path for path in texts.get(folder, ()) if stem_of(path) in stems])
        if paired or folder not in search.images.folders:
            paths.update(filter(may_be_label, texts.get(folder, ())))
    is_pose = any(each.is_pose for each in descriptions) or "yolo-pose" in recognised
    export = label_files.find(search, "yolo-pose" if is_pose else "yolo", sorted(paths))
    folders = {folder_of(path) + "/" for path in export.used}
    own = [
        each
        for each in descriptions
        if search.named or each.places or any(f.startswith(each.folder and each.folder + "/") for f in folders)
    ]
    if own and (export.dataset.samples or search.named):
        _apply(export, own, search)
        export.keypoints = _keypoints(export, own) if is_pose else {}
    return export


def _splits(folder: str, descriptions: Sequence[Description]) -> list[str]:
    """By the first description that names the folder."""
    for description in descriptions:
        places = description.places
        if found := [split for split, place in places if is_below(folder, place)]:
            return found
    return []


def _keypoints(export: Export, descriptions: Sequence[Description]) -> dict[str, KeypointShape]:
    """The descriptions that name a label's folder speak for it. Or else those above it that name no folder."""
    found: dict[str, KeypointShape] = {}
    unplaced = [each for each in descriptions if all(place.endswith(".txt") for _, place in each.places)]
    for folder, paths in by_folder(export.label_files).items():
        own = [
            each
            for each in descriptions
            if any(is_below(folder, home) for _, place in each.places for home in (place, label_folder(place)))
        ]
        if declared := keypoints_of(own or [each for each in unplaced if each.places or is_below(folder, each.folder)]):
            found |= dict.fromkeys(paths, declared)
    return found


def _apply(export: Export, descriptions: Sequence[Description], search: Search) -> None:
    dataset = export.dataset
    splits = {folder: _splits(folder, descriptions) for folder in search.images.folders}
    taken = {ref.path for sample in dataset.samples for ref in sample.images}
    if not search.target.settings.labels:
        label_files.add_backgrounds(export, [p for p in search.images.paths if p not in taken and splits[folder_of(p)]])
    labelled: dict[str, bool] = defaultdict(bool)
    for sample in dataset.samples:
        if sample.images and (named := splits[folder := folder_of(sample.images[0].path)]):
            sample.splits = ()
            sample.add_splits(*named)
            for split in named:
                labelled[split] |= any(folder_of(ref.path) in (folder, label_folder(folder)) for ref in sample.labels)
    for description in descriptions:
        export.used.add(description.path)
        if description.places:
            export.described_by = export.described_by or description.path
        export.lists += [(place, split) for split, place in description.places if place.endswith(".txt")]
        export.outside += [each for place in description.outside for each in (place, label_folder(place))]
        faults = list(description.faults)
        if not search.is_narrowed and (description.places or search.named):
            faults += description.absent
            faults += [
                ShapeFault("missing-label", f"no image has a label in {label_folder(place)}, where YOLO looks", split)
                for split, place in description.places
                if split != "test" and not labelled.get(split, True)
            ]
        dataset.file_faults += [(description.path, fault) for fault in faults]
        if description.outside:
            message = f"what {description.path} names outside this folder. Scan that file to check it"
            dataset.unchecked.append(Unchecked("outside", message))
    widest = max(descriptions, key=lambda each: each.classes or 0)
    if widest.classes:
        export.classes, dataset.class_names = widest.classes, widest.names
    if len({each.classes for each in descriptions if each.classes}) > 1:
        names = listing([each.path for each in descriptions], 3)
        message = f"the class ids, except against the longest list: {names} differ. Scan each of these files by itself"
        dataset.unchecked.append(Unchecked("class-range", message))
    if search.named and not export.lists:
        homes = {label_folder(folder) for folder, named in splits.items() if named}
        dataset.samples = [s for s in dataset.samples if splits.get(f := folder_of(s.files[0])) or f in homes]
