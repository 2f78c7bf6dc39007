"""Polygons and boxes as a source. Where raster masks lie beside them, the masks stay the labels."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from labelcheck import phrases
from labelcheck.errors import BadInput, LabelcheckError
from labelcheck.files import globs
from labelcheck.files.paths import by_folder, folder_of
from labelcheck.find import folder
from labelcheck.find.draft import Draft, NothingToCheck
from labelcheck.find.file_kinds import annotations_among, is_no_data
from labelcheck.find.roles import head_of
from labelcheck.find.split_files import named_lists
from labelcheck.find.target import Target
from labelcheck.find.tokens import words_in
from labelcheck.formats import FORMATS, split_extension
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Flatness
from labelcheck.sampling import spread
from labelcheck.shapes.images import Images
from labelcheck.shapes.other_pictures import account_for_pictures, written_by_training
from labelcheck.shapes.protocol import AnnotationFormat, Search, resolver_of
from labelcheck.shapes.table import ANNOTATION_FORMATS, FORMAT_NAMES

_FEW_MASKS, _FEW_BESIDE_A_DESCRIPTION = 0.05, 0.5
"""Masks for a smaller share of the images are not what the dataset is trained on."""
_MOST_GLANCED = 8


def find(target: Target, measurer: Measurer) -> Draft | None:
    search = _search(target, measurer)
    drafts = list(_drafts(search)) if search else []
    if not (search and drafts):
        if named := target.scope.descriptions:
            raise LabelcheckError(
                f"{os.path.relpath(named[0])} is not a label file or a folder, nor does it hold {FORMAT_NAMES} shapes; "
                "a list of samples goes after --split-file"
            )
        return None
    format, draft = max(drafts, key=lambda each: each[1].pairs)
    readable = {path: each.name for each, other in drafts for path in _label_files(other)}
    masks: list[str] = []
    if not (target.named or target.settings.labels) and draft.pairs < len(target.listing.pictures):
        with suppress(BadInput):
            rasters = folder.find(target, measurer)
            masks = _masks(rasters, [other for _, other in drafts], search, may_be_alone=not draft.pairs)
            if len(masks) > (_FEW_BESIDE_A_DESCRIPTION if "classes" in draft.implied else _FEW_MASKS) * draft.pairs:
                rasters.other_labels = readable
                _excuse_other_exports(rasters, [other for _, other in drafts])
                _pass_over_restatements(rasters, [other for each, other in drafts if each.restates_masks])
                return rasters
    draft.other_labels, draft.implied = readable, format.implied(draft, target.settings)
    if not target.named:
        account_for_pictures(draft, target, masks)
    if paths := target.settings.split_file:
        draft.lists = named_lists(paths, target.store, resolver_of(search, draft))
    return draft


def refuse_other_formats(target: Target) -> None:
    """Where no label was found, says so if annotations lie there in a format that is not read. No flag would help."""
    store, chosen = target.store, target.settings.labels
    paths = [path for path in (*target.listing.texts, *target.listing.others) if not is_no_data(path)]
    paths = list(filter(globs.matcher(chosen, store.root), paths)) if chosen else paths
    if target.past_limit:
        path, why = min(target.past_limit.items())
        raise NothingToCheck(f"{path} cannot be checked: {why}. Split it into smaller files.")
    if found := annotations_among(paths, partial(head_of, store)):
        raise NothingToCheck(
            f"no label found in {store.root} that can be checked. These annotations are in a format that is not read: "
            f"{phrases.listing(found, 3)}. Draw them as masks, or export them image by image as {FORMAT_NAMES} files."
        )


def _label_files(draft: Draft) -> set[str]:
    """Those that --labels could name."""
    own = (ref.path for sample in draft.dataset.samples for ref in sample.labels)
    return {*draft.dataset.annotation_files, *draft.other_labels, *own}


def _search(target: Target, measurer: Measurer) -> Search | None:
    """None where the settings say that the labels are pictures."""
    settings, listing, root = target.settings, target.listing, target.store.root
    if not target.named and (settings.pair or any(map(globs.matcher(settings.labels, root), listing.pictures))):
        return None
    # An excluded image is matched too, so that it leaves with its label.
    pictures = list(filter(globs.matcher(settings.images, root), listing.pictures)) if settings.images else None
    files = target.included((*listing.texts, *listing.others))
    return Search(target, measurer, Images(pictures or listing.pictures), files)


def _drafts(search: Search) -> Iterator[tuple[AnnotationFormat, Draft]]:
    """In the order in which they are preferred."""
    store, chosen, named = search.target.store, search.target.settings.labels, search.target.named
    paths = list(filter(globs.matcher(chosen, store.root), named or search.files)) if chosen else named or search.files
    by_extension = defaultdict(list)
    for path in paths:
        by_extension[split_extension(path)[1]].append(path)
    for format in ANNOTATION_FORMATS:
        folders = by_folder(by_extension[format.extension])
        groups = [files for name, files in folders.items() if chosen or named or not _is_output(name)]
        recognised = [path for files in groups for path in format.recognise(store, files)]
        if draft := format.find(search, [path for files in groups for path in files], recognised):
            yield format, draft


def _excuse_other_exports(rasters: Draft, drafts: Sequence[Draft]) -> None:
    """A folder of images without any mask, and with shapes, is another export."""
    annotated = {
        path for draft in drafts for each in draft.dataset.samples if each.is_pair for path in each.image_files
    }
    homes = {folder_of(path) for each in rasters.dataset.samples if each.is_pair for path in each.image_files}
    for sample in rasters.dataset.samples:
        if not sample.labels and any(path in annotated and folder_of(path) not in homes for path in sample.image_files):
            sample.missing = ()


def _pass_over_restatements(rasters: Draft, drafts: Sequence[Draft]) -> None:
    masked = {ref.path for sample in rasters.dataset.samples if sample.is_pair for ref in sample.images}
    for dataset in (draft.dataset for draft in drafts):
        if all(ref.path in masked for sample in dataset.samples for ref in sample.images):
            rasters.ledger.pass_over(
                dataset.annotation_files, f"{dataset.format and dataset.format.name} copies of the masks"
            )


def _is_output(folder: str) -> bool:
    return "runs" in folder.split("/") or any(word.startswith("predict") for word in words_in(folder))


def _is_told(target: Target) -> bool:
    """Whether the settings say how to read masks of many colours."""
    return bool(target.settings.colors) or target.settings.task == "instance"


def _masks(rasters: Draft, drafts: list[Draft], search: Search, *, may_be_alone: bool) -> list[str]:
    """What pairing took for labels, but for photos, a trainer's plots, and painted segments."""
    annotated = {ref.path for each in drafts for sample in each.dataset.samples for ref in sample.images}
    painted = () if _is_told(search.target) else [name for each in drafts for name in each.by_products]
    plots = written_by_training(search.target.listing.pictures)
    labels = [
        path
        for sample in rasters.dataset.samples
        if not any(map(search.target.is_excluded, sample.files))
        for path in (sample.label_files if sample.images or may_be_alone else ())
        if path not in plots and not any(name in f"/{folder_of(path)}" for name in painted)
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
