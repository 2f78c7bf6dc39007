"""One file of shapes and one photo, as a source of a single sample."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from labelcheck.errors import LabelcheckError
from labelcheck.files.address import EntryKey, Ref
from labelcheck.files.paths import absolute, common_folder, shared_tail
from labelcheck.files.stores import Store
from labelcheck.find.shapes.export import Export
from labelcheck.find.shapes.label_files import CLASS_LIST, read_class_list
from labelcheck.find.shapes.recognition import recognise
from labelcheck.find.shapes.source import source_of
from labelcheck.find.shapes.yolo_description import image_folder, is_description, keypoints_of, read_description
from labelcheck.find.source import FileSource
from labelcheck.formats import split_extension, stem_of
from labelcheck.formats.shapes import SHAPE_FORMATS
from labelcheck.formats.table import is_yaml
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Facts
from labelcheck.model.samples import Dataset, Sample
from labelcheck.model.shapes import Form
from labelcheck.phrases import plural
from labelcheck.settings import Settings

_BY_EXTENSION: dict[str, Form] = {"txt": "yolo", "xml": "voc", "json": "labelme"}
"""For a file that is too damaged to be recognised."""
_MOST_LEVELS = 4
"""From `data/labels/train` up to the folder that holds `data`."""


def one_sample(file: str, photo: str | None, settings: Settings, measurer: Measurer) -> FileSource:
    paths = [absolute(path) for path in (file, photo) if path]
    beside = list(_texts_above(paths[0]))
    store = Store(common_folder(list(map(os.path.dirname, paths + beside))))
    name, *photos = (path[len(store.root) :].lstrip("/") for path in paths)
    form = next(iter(recognise(store, [name])), _BY_EXTENSION[split_extension(name)[1]])
    dataset = Dataset(store, [], whole=False, shape_kind=f"{SHAPE_FORMATS[form].name} shapes")
    export, texts = Export(form, dataset, {name}), [path[len(store.root) :].lstrip("/") for path in beside]
    if form != "coco":
        read_class_list(export, store, texts)
    if form.startswith("yolo"):
        _describe(export, name, texts)
    dataset.samples.append(Sample(tuple(map(Ref, photos)), (Ref(name, form=export.form),), stem_of(name)))
    export.known = _choose_entry(dataset, name, photo, measurer) if form == "coco" else {}
    return source_of(export, settings, measurer)


def _texts_above(file: str) -> Iterator[str]:
    """The files that may declare its classes: those of the nearest folder with a description, and those on the way."""
    for folder in PurePosixPath(file).parents[:_MOST_LEVELS]:
        paths = []
        with suppress(OSError):
            paths = [(folder / name).as_posix() for name in sorted(os.listdir(folder))]
        yield from filter(CLASS_LIST.search, paths)
        store = Store(folder.as_posix())
        if found := [path for path in paths if is_yaml(path) and is_description(store, os.path.basename(path))]:
            yield from found
            return


def _describe(export: Export, name: str, texts: Sequence[str]) -> None:
    """As in a scan, the longest list of classes counts."""
    dataset = export.dataset
    folders = {"", *map(str, PurePosixPath(name).parents)}
    present = folders | set(map(image_folder, folders))
    found = [read_description(dataset.store, path, present) for path in filter(is_yaml, texts)]
    found = [each for each in found if each.places] or found
    if (widest := max(found, key=lambda each: each.classes or 0, default=None)) and widest.classes:
        export.classes, dataset.class_names = widest.classes, widest.names
        dataset.shape_kind += f", with the classes of {dataset.store.locate(widest.path)}"
    if any(each.is_pose for each in found):
        export.form = "yolo-pose"
    if declared := keypoints_of(found):
        export.keypoints[name] = declared


def _choose_entry(dataset: Dataset, name: str, photo: str | None, measurer: Measurer) -> dict[Ref, Facts]:
    """Makes the photo's entry the label, and returns its facts."""
    (facts,) = measurer.facts(dataset.store, [(name, "coco")])
    if not (found := facts.annotations):
        raise LabelcheckError(f"{name} cannot be drawn: {facts.problem.message if facts.problem else 'it is empty'}")
    if not photo:
        raise LabelcheckError(f"{name} lists {plural(len(found.entries), 'image')}. Choose one with --image PHOTO")
    fits = [shared_tail(absolute(photo), os.fsdecode(b"".join(entry.images))) for entry in found.entries]
    if not (best := max(fits, default=0)) or fits.count(best) > 1:
        raise LabelcheckError(
            f"{name} lists {'several images' if best else 'no image'} called {os.path.basename(photo)}"
        )
    entry = found.entries[fits.index(best)]
    dataset.samples[0].labels = (label := Ref(name, EntryKey(entry.name, entry.spans), "coco"),)
    names = zip(found.class_ids, found.class_names, strict=True)
    dataset.class_names = {key: text for key, text in names if isinstance(key, int)}
    return {label: Facts(shapes=entry.shapes)}
