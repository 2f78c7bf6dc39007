"""Polygons and boxes as a source. Where raster masks lie beside them, the masks stay the labels."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from labelcheck.errors import BadInput, LabelcheckError
from labelcheck.files import globs
from labelcheck.files.paths import by_folder, folder_of
from labelcheck.files.stores import Store
from labelcheck.find import folder
from labelcheck.find.listing import walk
from labelcheck.find.scope import taking_in
from labelcheck.find.shapes import coco_files, label_files, yolo_files
from labelcheck.find.shapes.completion import complete
from labelcheck.find.shapes.export import Export, Search
from labelcheck.find.shapes.images import Images
from labelcheck.find.shapes.poses import PoseSource
from labelcheck.find.shapes.recognition import recognise
from labelcheck.find.shapes.runs import written_by_training
from labelcheck.find.source import FileSource
from labelcheck.find.target import Target
from labelcheck.find.tokens import words_in
from labelcheck.formats import FORMATS, split_extension
from labelcheck.formats.shapes import SHAPE_FORMATS
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Flatness
from labelcheck.model.shapes import Form
from labelcheck.sampling import spread
from labelcheck.settings import Settings

_FEW_MASKS = 0.05
"""Masks for a smaller share of the images are not what the dataset is trained on."""
_MOST_GLANCED = 8


def find(target: Target, measurer: Measurer, *, may_widen: bool = True) -> FileSource | None:
    search = _search(target, measurer)
    exports = [export for export in _exports(search) if export.used] if search else []
    if not (search and exports):
        if named := target.scope.descriptions:
            raise LabelcheckError(
                f"{os.path.relpath(named[0])} is not a label file or a folder, nor does it hold COCO, YOLO, VOC or "
                "labelme shapes; a list of samples goes after --split-file"
            )
        return None
    export = max(exports, key=lambda each: each.pairs)
    if search.named and export.outside and may_widen:
        scope, settings = taking_in(target.scope, target.settings, list(filter(os.path.exists, export.outside)))
        listing = walk(scope.root, scope.starts, settings.exclusion(scope.root))
        return find(Target(scope, Store(scope.root), listing, settings), measurer, may_widen=False)
    readable = {path: SHAPE_FORMATS[each.form].name for each in exports for path in each.label_files}
    search.target = target = replace(target, shape_files=readable)
    masks: list[str] = []
    if not (search.named or target.settings.labels) and (rasters := _rasters(export, search)):
        masks = _masks(rasters, exports, search, may_be_alone=not export.pairs)
        if len(masks) > _FEW_MASKS * export.pairs:
            return rasters
    complete(export, search, masks)
    return source_of(export, target.settings, measurer)


def source_of(export: Export, settings: Settings, measurer: Measurer) -> FileSource:
    implied = _implied_by(export.form, export.classes, settings)
    if export.form == "yolo-pose":
        return PoseSource(export.dataset, measurer, implied, export.known, export.keypoints)
    return FileSource(export.dataset, measurer, implied, export.known)


def _search(target: Target, measurer: Measurer) -> Search | None:
    """None where the settings say that the labels are pictures."""
    settings, listing, root = target.settings, target.listing, target.store.root
    named = [path[len(root) :].lstrip("/") for path in target.scope.descriptions]
    if not named and (settings.pair or any(map(globs.matcher(settings.labels, root), listing.pictures))):
        return None
    is_excluded = settings.exclusion(root)
    # An excluded image is matched too, so that it leaves with its label.
    pictures = list(filter(globs.matcher(settings.images, root), listing.pictures)) if settings.images else None
    files = [path for path in (*listing.texts, *listing.others) if not is_excluded(path)]
    return Search(target, measurer, Images(pictures or listing.pictures), files, is_excluded, named)


def _exports(search: Search) -> Iterator[Export]:
    """In the order in which they are preferred."""
    store, chosen = search.target.store, search.target.settings.labels
    descriptions = yolo_files.descriptions_in(search)
    paths = search.named if search.named and not descriptions else search.files
    if chosen:
        paths = list(filter(globs.matcher(chosen, store.root), paths))
    recognised = recognise(store, paths)
    if not (chosen or search.named):
        recognised = {form: _without_outputs(found) for form, found in recognised.items()}
    if descriptions or recognised.keys() & {"yolo", "yolo-pose"}:
        yield yolo_files.find(search, paths, recognised, descriptions)
    if descriptions and search.named:
        return
    if "coco" in recognised:
        yield coco_files.find(search, recognised["coco"])
    for form in ("voc", "labelme"):
        if form in recognised:
            yield label_files.find(search, form, recognised[form])


def _without_outputs(paths: list[str]) -> list[str]:
    return [path for folder, files in by_folder(paths).items() if not _is_output(folder) for path in files]


def _is_output(folder: str) -> bool:
    return "runs" in folder.split("/") or any(word.startswith("predict") for word in words_in(folder))


def _rasters(export: Export, search: Search) -> FileSource | None:
    """The folder, paired as images and masks, if any of its pictures could be a mask."""
    annotated = sum(sample.is_pair for sample in export.dataset.samples)
    if annotated < len(search.target.listing.pictures):
        with suppress(BadInput):
            return folder.find(search.target, search.measurer)
    return None


def _is_told(target: Target) -> bool:
    """Whether the settings say how to read masks of many colours."""
    return bool(target.settings.colors) or target.settings.task == "instance"


def _masks(rasters: FileSource, exports: list[Export], search: Search, *, may_be_alone: bool) -> list[str]:
    """What pairing took for labels, but for photos, a trainer's plots, and COCO's panoptic masks."""
    annotated = {ref.path for each in exports for sample in each.dataset.samples for ref in sample.images}
    panoptic = () if _is_told(search.target) else tuple(f"/{name}" for each in exports for name in each.panoptic)
    plots = written_by_training(search.target.listing.pictures)
    labels = [
        path
        for sample in rasters.dataset.samples
        for path in (sample.label_files if sample.images or may_be_alone else ())
        if path not in plots and not any(name in f"/{folder_of(path)}" for name in panoptic)
    ]
    alike = defaultdict(list)
    for path in labels:
        alike[path in annotated, FORMATS.get(split_extension(path)[1]) == "JPEG"].append(path)
    return [
        path
        for (has_shapes, is_jpeg), paths in alike.items()
        if not ((has_shapes and is_jpeg) or _are_photos(paths, search, may_be_grey=has_shapes))
        for path in paths
    ]


def _are_photos(paths: list[str], search: Search, *, may_be_grey: bool) -> bool:
    """A few files speak for all. A grey one may be a matte, unless shapes are drawn on it."""
    some = spread(paths, _MOST_GLANCED)
    seen = search.measurer.facts(search.target.store, [(path, "glance") for path in some])
    looks = [facts.look for facts in seen if facts.look]
    return 2 * sum(look.flatness == Flatness.PHOTO and (look.colored or may_be_grey) for look in looks) > len(looks)


def _implied_by(form: Form, classes: int | None, settings: Settings) -> dict[str, Any]:
    """`classes` is the number that the dataset declares."""
    implied = {"task": "segmentation", "classes": (settings.classes if form.startswith("yolo") else None) or classes}
    if form == "labelme":  # It turns a photo by its EXIF tag, as OpenCV does.
        implied["image_reader"] = settings.image_reader or "opencv"
    return implied
