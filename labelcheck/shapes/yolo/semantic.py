"""Ultralytics' semantic datasets: a YOLO description, with a mask for each image."""

from contextlib import suppress
from typing import Any

from labelcheck.files.address import Ref
from labelcheck.files.paths import folder_of, folders_above
from labelcheck.find.draft import Draft
from labelcheck.find.roles import damage_of, head_of
from labelcheck.find.split_files import declared_lists
from labelcheck.find.splits.resolving import Resolver
from labelcheck.find.target import Target
from labelcheck.formats.table import is_yaml, split_extension
from labelcheck.measure.measurer import Measurer
from labelcheck.model.samples import Dataset, Missing, Sample
from labelcheck.model.shapes import Fault
from labelcheck.settings.tables import VOID, inline_table
from labelcheck.shapes.values import MALFORMED
from labelcheck.shapes.yolo.described import splits_of
from labelcheck.shapes.yolo.description import YoloDescription, is_description, label_folder, read_yaml

_MOST_OPENED = 16


def find(target: Target, measurer: Measurer) -> Draft | None:
    settings, store = target.settings, target.store
    if settings.labels or settings.split_file or not (description := _description(target)):
        return None
    masks_dir = str(description.fields.get("masks_dir") or "masks")
    pictures = target.listing.pictures
    masks = {split_extension(path)[0]: path for path in sorted(pictures, key=lambda path: path.endswith(".png"))}
    draft = Draft(Dataset(store, [], class_names=description.names))
    lists = [(place, split) for split, place in description.places if place.endswith(".txt")]
    draft.lists = declared_lists(lists, store, Resolver(pictures), draft.ledger)
    listed = {cells[0].candidates[0] for each in draft.lists for _, cells in each.rows() if cells[0].candidates}
    splits = {folder: splits_of(folder, [description]) for folder in set(map(folder_of, pictures))}
    for image in (path for path in pictures if splits[folder_of(path)] or path in listed):
        stem = label_folder(split_extension(image)[0], masks_dir)
        sample = Sample((Ref(image),), (Ref(masks[stem]),) if masks.get(stem, image) != image else ())
        sample.add_splits(*splits[folder_of(image)])
        if not sample.labels and sample.splits != ("test",):
            sample.missing = (Missing("label", f"at {stem}.png, where Ultralytics looks", f"{stem}.png"),)
        draft.dataset.samples.append(sample)
    if not (draft.pairs or (draft.dataset.samples and description.fields.get("masks_dir"))):
        return None
    taken = {path for sample in draft.dataset.samples for path in sample.files}
    homes = {label_folder(folder, masks_dir): own for folder, own in splits.items() if own}
    for mask in (path for path in masks.values() if folder_of(path) in homes and path not in taken):
        lone = Sample((), (Ref(mask),), missing=(Missing("image", "was found for this label"),))
        lone.add_splits(*homes[folder_of(mask)])
        draft.dataset.samples.append(lone)
    draft.ledger.enter([description.path], "read")
    draft.ledger.blame(description.path, *description.faults, *description.absent, *description.doubts)
    if description.classes and settings.task in (None, "segmentation"):
        implied = _settings_of(description, draft)
        draft.implied = {name: value for name, value in implied.items() if name not in settings.origins}
    return draft


def _description(target: Target) -> YoloDescription | None:
    """One that has `masks_dir`. If it is named as PATH, a folder `masks` and no text labels are enough."""
    store, listing = target.store, target.listing
    paths = sorted(filter(is_yaml, target.named or target.included(listing.texts)), key=lambda path: path.count("/"))
    has_only_masks = bool(target.named) and not any("labels" in path.split("/") for path in listing.texts)
    for path in paths[:_MOST_OPENED]:
        if (has_only_masks or b"masks_dir" in head_of(store, path)) and is_description(store, path):
            homes = set(map(folder_of, listing.pictures))
            present = {"", *listing.texts, *(each for folder in homes for each in folders_above(f"{folder}/"))}
            description = read_yaml(store, path, present)
            if description.classes and (has_only_masks or description.fields.get("masks_dir")):
                return description
    return _damaged(target)


def _damaged(target: Target) -> YoloDescription | None:
    """A `data.yaml` that says nothing any more, above the folders in which Ultralytics has its masks."""
    listing, store = target.listing, target.store
    if "data.yaml" not in target.included([*listing.texts, *listing.others]):
        return None
    homes = set(map(folder_of, listing.pictures))
    if homes - {"images/test", "masks/test"} != {"images/train", "images/val", "masks/train", "masks/val"}:
        return None
    if any(path.startswith("labels/") for path in listing.texts) or not (damage := damage_of(store, "data.yaml")):
        return None
    places = [(split, f"images/{split}") for split in ("train", "val", "test")]
    return YoloDescription("data.yaml", places=places, faults=[damage])


def _settings_of(description: YoloDescription, draft: Draft) -> dict[str, Any]:
    classes = max(2, description.classes or 0)  # One class is trained as foreground, beside 0.
    settings = {"task": "segmentation", "classes": classes, "ignore": (VOID,), "reader": "ultralytics"}
    with suppress(AttributeError, TypeError, ValueError):
        pairs = (description.fields.get("label_mapping") or {}).items()
        ids = {int(old): VOID if new in (None, "ignore_label") else int(new) for old, new in pairs}
        return settings | {"image_reader": "opencv", "map": inline_table(ids) if ids else None}
    draft.ledger.blame(description.path, Fault(MALFORMED, "it must map ids to ids or to ignore_label", "label_mapping"))
    return settings
