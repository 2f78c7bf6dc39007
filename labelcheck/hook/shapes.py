"""The part of a dataset of polygons and boxes that a change touches."""

import os
from dataclasses import replace

from labelcheck.files.stores import Store
from labelcheck.find.shapes.label_files import CLASS_LIST
from labelcheck.find.shapes.recognition import recognise
from labelcheck.find.shapes.yolo_description import is_description
from labelcheck.find.source import FileSource
from labelcheck.formats import is_picture, split_extension, stem_of
from labelcheck.formats.table import is_yaml
from labelcheck.hook import unchecked
from labelcheck.hook.changes import Change
from labelcheck.model.samples import Dataset, Sample


def may_touch_shapes(change: Change) -> bool:
    """A damaged file may look like nothing, so its neighbours speak for it."""
    kinds = {_kind(path) for path in change.touched | change.deleted if _kind(path)[1] in ("txt", "json", "xml")}
    neighbours = [path for path in {*change.non_pictures, *change.touched} if _kind(path) in kinds] if kinds else []
    store = Store(change.root)
    is_yolo = any(extension == "txt" and "labels" in folder.split("/") for folder, extension in kinds)
    return is_yolo or _changes_classes(change) or bool(recognise(store, sorted(neighbours)))


def touched_part(source: FileSource, former: Dataset, change: Change, *, everything: bool) -> FileSource:
    """A file that lists many samples touches them all. `former` still has the deleted pictures."""
    dataset, touched = source.dataset, change.touched
    everything = everything or _changes_classes(change) or not touched.isdisjoint(dataset.split_files)
    gone = set(map(stem_of, change.deleted))
    orphans = {ref for each in former.samples if not change.deleted.isdisjoint(each.files) for ref in each.labels}

    def is_touched(sample: Sample) -> bool:
        paths = [ref.path for ref in sample.images + sample.labels]
        is_bereft = sample.missing and (orphans.intersection(sample.labels) or gone.intersection(map(stem_of, paths)))
        return bool(is_bereft) or not touched.isdisjoint(paths)

    samples = dataset.samples if everything else list(filter(is_touched, dataset.samples))
    part = Dataset(
        dataset.store,
        samples,
        class_names=dataset.class_names,
        shape_kind=dataset.shape_kind,
        annotation_files=dataset.annotation_files,
        file_faults=[(path, fault) for path, fault in dataset.file_faults if everything or path in touched],
        unchecked=[note for note in dataset.unchecked if samples and note.what in ("shapes", "class-range")],
        whole=False,
    )
    others = touched.difference(*(sample.files for sample in samples))
    part.unchecked += unchecked.passed_over(dataset, change, sorted(filter(is_picture, others)))
    return replace(source, dataset=part)


def _kind(path: str) -> tuple[str, str]:
    return os.path.dirname(path), split_extension(path)[1]


def _changes_classes(change: Change) -> bool:
    store = Store(change.root)
    described = filter(is_yaml, change.touched)
    return any(map(CLASS_LIST.search, change.touched)) or any(is_description(store, path) for path in described)
