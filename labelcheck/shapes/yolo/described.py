"""Hold the samples of a YOLO dataset against its descriptions."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import structs

from labelcheck.files.paths import by_folder, folder_of, is_below
from labelcheck.find.draft import Draft
from labelcheck.model.shapes import Fault, KeypointShape
from labelcheck.phrases import listing
from labelcheck.shapes.protocol import Search, add_images_alone
from labelcheck.shapes.yolo.description import YoloDescription, keypoints_of, label_folder


def splits_of(folder: str, descriptions: Sequence[YoloDescription]) -> list[str]:
    """By the first description that names the folder."""
    for description in descriptions:
        places = description.places
        if found := [split for split, place in places if is_below(folder, place)]:
            return found
    return []


def keypoints_by_label(labels: Sequence[str], descriptions: Sequence[YoloDescription]) -> dict[str, KeypointShape]:
    """The descriptions that name a label's folder speak for it. Or else those above it that name no folder."""
    found: dict[str, KeypointShape] = {}
    unplaced = [each for each in descriptions if all(place.endswith(".txt") for _, place in each.places)]
    for folder, paths in by_folder(labels).items():
        own = [
            each
            for each in descriptions
            if any(is_below(folder, home) for _, place in each.places for home in (place, label_folder(place)))
        ]
        if declared := keypoints_of(own or [each for each in unplaced if each.places or is_below(folder, each.folder)]):
            found |= dict.fromkeys(paths, declared)
    return found


def take_classes(draft: Draft, descriptions: Sequence[YoloDescription]) -> YoloDescription | None:
    """From the description that has the most, which is returned."""
    widest = max(descriptions, key=lambda each: each.classes or 0, default=None)
    if not (widest and widest.classes):
        return None
    draft.implied["classes"], draft.dataset.class_names = widest.classes, widest.names
    return widest


def apply_descriptions(draft: Draft, descriptions: Sequence[YoloDescription], search: Search) -> None:
    dataset, ledger, named = draft.dataset, draft.ledger, search.target.named
    splits = {folder: splits_of(folder, descriptions) for folder in search.images.folders}
    taken = {ref.path for sample in dataset.samples for ref in sample.images}
    if not search.target.settings.labels:
        add_images_alone(draft, (path for path in search.images.paths if path not in taken and splits[folder_of(path)]))
    labelled: dict[str, bool] = defaultdict(bool)
    for sample in dataset.samples:
        if sample.images and (own := splits[folder := folder_of(sample.images[0].path)]):
            sample.add_splits(*own)
            for split in own:
                labelled[split] |= any(folder_of(ref.path) in (folder, label_folder(folder)) for ref in sample.labels)
    for description in descriptions:
        ledger.enter([description.path], "read")
        draft.outside += [each for place in description.outside for each in (place, label_folder(place))]
        ledger.blame(description.path, *description.faults)
        if not search.is_narrowed and (description.places or named):
            # Training takes one description, so a sound one beside it may be the one in use.
            has_rival = any(each.places and not (each.absent or each.faults) for each in descriptions)
            absent = (structs.replace(each, severity="warning") if has_rival else each for each in description.absent)
            ledger.blame(description.path, *absent)
            for split, place in description.places:
                if split != "test" and not labelled.get(split, True):
                    message = f"no image has a label in {label_folder(place)}, where YOLO looks"
                    ledger.blame(description.path, Fault("missing-label", message, split))
        if description.outside:
            ledger.not_checked(
                "outside", f"what {description.path} names outside this folder. Scan that file to check it"
            )
    take_classes(draft, descriptions)
    if len({each.classes for each in descriptions if each.classes}) > 1:
        names = listing([each.path for each in descriptions], 3)
        message = f"the class ids, except against the longest list: {names} differ. Scan each of these files by itself"
        ledger.not_checked("class-range", message)
    if named and not any(place.endswith(".txt") for each in descriptions for _, place in each.places):
        homes = {label_folder(folder) for folder, own in splits.items() if own}
        dataset.samples = [s for s in dataset.samples if splits.get(f := folder_of(s.files[0])) or f in homes]
