"""The samples of formats that have a file for each image: YOLO, VOC and labelme."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

from labelcheck.errors import BadInput
from labelcheck.files.address import Ref
from labelcheck.files.paths import by_folder, folder_of, name_of
from labelcheck.files.stores import Store
from labelcheck.find import words
from labelcheck.find.layout import pattern_of
from labelcheck.find.shapes.export import Export, Search
from labelcheck.find.shapes.recognition import is_coco, is_of_form
from labelcheck.find.shapes.yolo_description import label_folder
from labelcheck.find.tokens import split_of, words_in
from labelcheck.formats import stem_of
from labelcheck.model.samples import Dataset, Missing, Sample, Unchecked
from labelcheck.model.shapes import Form, Shapes
from labelcheck.phrases import plural
from labelcheck.settings.table_files import parse_class_names

CLASS_LIST = re.compile(r"(?:^|/)(?:(?:classes|labels|(?:class|label)_?names)\.txt|[^/]*\.(?:names|labels))$", re.I)
_VOC_LIST = re.compile(r"(?:^|/)imagesets/main/(?:train|val|trainval|test)\.txt$", re.IGNORECASE)
_MOST_BYTES = 1 << 20
_MOST_DOUBTED = 64
"""Of so few files without an image, each must show by its content that it is a label."""


def find(search: Search, form: Form, paths: Sequence[str]) -> Export:
    export = Export(form, Dataset(search.target.store, []))
    twins = {label_folder(folder): folder for folder in search.images.folders if label_folder(folder) != folder}
    owners: dict[str, Sample] = {}
    folders = by_folder(paths)
    for folder in sorted(folders, key=lambda each: (each not in twins, _is_second_choice(each), len(each), each)):
        partners, are_expected = _partners(search, form, folders[folder], twins.get(folder))
        repeated = sum(images[0] in owners for images in partners.values() if images)
        if 2 * repeated > len(partners) and not (search.named or search.target.settings.labels):
            export.rivals.update(partners)
        else:
            export.used.update(partners)
            _add(export, search, partners, owners, are_expected=are_expected)
    homes = {folder_of(path) for path in owners} | {twins[folder] for folder in folders if folder in twins}
    add_backgrounds(export, [p for p in search.images.paths if p not in owners and folder_of(p) in homes])
    read_class_list(export, search.target.store, search.files)
    if form.startswith("yolo"):
        export.among_labels = {*paths} - export.used - export.rivals
    if form == "voc":
        export.lists += [(path, None) for path in search.files if _VOC_LIST.search(path)]
    return export


def add_backgrounds(export: Export, images: Collection[str]) -> None:
    for image in images:
        split = split_of(folder_of(image))
        export.dataset.samples.append(Sample((Ref(image),), (), stem_of(image), (split,) if split else ()))


def _is_second_choice(folder: str) -> bool:
    return not words.DEMOTING.isdisjoint(words_in(folder))


def _partners(search: Search, form: Form, files: Sequence[str], twin: str | None) -> tuple[dict[str, list[str]], bool]:
    """The images of each label of one folder, and whether each should have one.

    `twin` is the folder that YOLO's convention gives the images.
    """
    images, store, folder = search.images, search.target.store, folder_of(files[0])
    stems = [stem_of(path) for path in files]
    if twin is None:
        found = images.match(images.by_stem, stems, folder, split_of(folder))
    else:
        found = {stem: [p for p in images.by_stem.get(stem, ()) if folder_of(p) == twin] for stem in stems}
    partners = {path: own for path, stem in zip(files, stems, strict=True) if (own := found.get(stem))}
    lone = [path for path in files if path not in partners and stem_of(path).lower() not in words.SPLITS]
    if len(lone) <= _MOST_DOUBTED:
        # Without images, only the other files of the folder can tell that a damaged one is a label.
        lone = [path for path in lone if is_of_form(store, path, form) or not (partners or is_coco(store, path))]
    partners |= {path: [] for path in lone}
    if form in ("voc", "labelme"):
        _follow_stored_names(search, form, lone, partners)
    return partners, twin is not None or 2 * sum(map(bool, partners.values())) >= len(partners)


def _add(
    export: Export, search: Search, partners: dict[str, list[str]], owners: dict[str, Sample], *, are_expected: bool
) -> None:
    lone = [path for path, images in partners.items() if not images]
    stored = _stored(search, export.form, lone) if export.form == "labelme" else {}
    embedded = {path for path, shapes in stored.items() if shapes.embeds_image}
    for path, images in partners.items():
        label = Ref(path, form=export.form)
        if images and images[0] in owners:
            owners[images[0]].labels += (label,)
            continue
        lead = images[0] if images else path
        split = split_of(folder_of(path)) or split_of(folder_of(lead))
        sample = Sample(tuple(map(Ref, images)), (label,), stem_of(lead), (split,) if split else ())
        if not images and are_expected and path not in embedded:
            sample.missing = (Missing("image", "for this label, though most of its siblings have one"),)
        owners.update(dict.fromkeys(images, sample))
        export.dataset.samples.append(sample)
    if embedded:
        message = f"the photos inside {plural(len(embedded), 'file')} ({pattern_of(sorted(embedded))})"
        export.dataset.unchecked.append(Unchecked("shapes", f"{message}. Save them beside the files", len(embedded)))


def _stored(search: Search, form: Form, paths: Sequence[str]) -> dict[str, Shapes]:
    facts = search.measurer.facts(search.target.store, [(path, form) for path in paths])
    return {path: found.shapes for path, found in zip(paths, facts, strict=True) if found.shapes}


def _follow_stored_names(search: Search, form: Form, lone: Sequence[str], partners: dict[str, list[str]]) -> None:
    """A file that is not named after its image may say which it is."""
    if not (lone and search.images.paths):
        return
    stored, folder = _stored(search, form, lone), folder_of(lone[0])
    names = {path: name_of(shapes.image.replace("\\", "/")) for path, shapes in stored.items()}
    found = search.images.match(search.images.by_name, set(names.values()), folder, split_of(folder))
    taken = {image for images in partners.values() for image in images}
    for path, name in names.items():
        partners[path] = [image for image in found.get(name, ()) if image not in taken]
        taken.update(partners[path])


def read_class_list(export: Export, store: Store, files: Sequence[str]) -> None:
    """From a file with a name on each line, beside the labels or above them."""
    folders = {folder_of(path) + "/" for path in export.used}
    lists: dict[tuple[str, ...], list[str]] = {}
    for path in filter(CLASS_LIST.search, files):
        above = folder_of(path)
        if path not in export.used and any(folder.startswith(above and above + "/") for folder in folders):
            with suppress(BadInput):
                listed = parse_class_names(store.read(path, _MOST_BYTES), path)
                lists.setdefault(tuple(listed.values()), []).append(path)
    names = max(lists, key=len, default=())
    # labelImg adds to its list as it goes, so an earlier copy is a beginning of a later one.
    if names and all(other == names[: len(other)] for other in lists):
        export.dataset.class_names, export.classes = dict(enumerate(names)), len(names)
        export.used.update(path for paths in lists.values() for path in paths)
