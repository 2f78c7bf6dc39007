"""Hold the samples of a YOLO dataset against its descriptions."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import structs

from labelcheck.files.paths import by_folder, folder_of, is_below, slashed
from labelcheck.files.stores import Store
from labelcheck.find.draft import Draft
from labelcheck.find.splits.resolving import SplitFile
from labelcheck.formats.table import FORMATS, UNREAD, split_extension
from labelcheck.model.samples import ClassList, Missing, Sample
from labelcheck.model.shapes import TRAINER_REFUSES, Fault, KeypointShape
from labelcheck.phrases import listing, plural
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
    draft.dataset.class_lists += [ClassList(each.names, {}, [each.path]) for each in descriptions if each.names]
    draft.dataset.skeleton |= {
        (key, str(each.fields[key])) for each in descriptions for key in ("kpt_shape", "flip_idx") if key in each.fields
    }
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
                labelled[split] |= any(_is_found(ref.path, folder, dataset.store) for ref in sample.labels)
    for description in descriptions:
        ledger.enter([description.path], "read")
        draft.outside += [each for place in description.outside for each in (place, label_folder(place))]
        ledger.blame(description.path, *description.faults)
        if not search.is_narrowed and (description.places or named or description.names_labels):
            # Training takes one description, so a sound one beside it may be the one in use.
            has_rival = any(each.places and not (each.absent or each.faults) for each in descriptions)
            absent = (structs.replace(each, severity="warning") if has_rival else each for each in description.absent)
            ledger.blame(description.path, *absent, *description.doubts, *_behind_links(description, dataset.store))
            for split, place in description.places:
                if split != "test" and not labelled.get(split, True):
                    message = f"no image has a label in {label_folder(place)}, where YOLO looks"
                    ledger.blame(description.path, Fault("missing-label", message, split))
        if description.outside:
            ledger.not_checked(
                "outside", f"what {description.path} names outside this folder. Scan that file to check it"
            )
    mark_misplaced((sample for sample in dataset.samples if any(map(labelled.get, sample.splits))), dataset.store)
    bands = {each.fields.get("channels") for each in descriptions if type(each.fields.get("channels")) is int}
    dataset.bands = (bands.pop() or 0) if len(bands) == 1 else 0
    take_classes(draft, descriptions)
    if len({each.classes for each in descriptions if each.classes}) > 1:
        names = listing([each.path for each in descriptions], 3)
        message = f"the class ids, except against the longest list: {names} differ. Scan each of these files by itself"
        ledger.not_checked("class-range", message)
    if named and not any(place.endswith(".txt") for each in descriptions for _, place in each.places):
        homes = {label_folder(folder) for folder, own in splits.items() if own}
        dataset.samples = [s for s in dataset.samples if splits.get(f := folder_of(s.files[0])) or f in homes]


def _is_found(label: str, images: str, store: Store) -> bool:
    """Behind a link, the path of the folder `images` may lack that name. Then the labels are sought in it."""
    if folder_of(label) != images or not store.is_local:
        return folder_of(label) == label_folder(images)
    return label_folder(images) == images or "images" not in os.path.realpath(store.locate(images)).split(os.sep)


def mark_misplaced(samples: Iterable[Sample], store: Store) -> None:
    """Ultralytics trains an image as background if its label lies anywhere else than it looks."""
    for sample in samples:
        if sample.is_pair and not sample.missing:
            home = label_folder(images := folder_of(sample.images[0].path))
            if not any(_is_found(ref.path, images, store) for ref in sample.labels):
                sample.missing = (
                    Missing("label", f"in {home}, where Ultralytics looks: it is {sample.labels[0].path}"),
                )


def _behind_links(description: YoloDescription, store: Store) -> Iterator[Fault]:
    """Ultralytics resolves a folder's whole path, and only then puts `labels` for its last `images`."""
    for split, place in description.places if store.is_local else ():
        own = store.locate(label_folder(place))
        if split != "test" and os.path.isdir(own):
            sought = "/" + label_folder(slashed(os.path.realpath(store.locate(place))).lstrip("/"))
            if os.name != "nt" and not (os.path.isdir(sought) and os.path.samefile(sought, own)):
                message = f"Ultralytics looks for the labels in {sought}, and trains the images as background"
                yield Fault(TRAINER_REFUSES, message, split)


def line_faults(listed: SplitFile, store: Store) -> Iterator[Fault]:
    """Ultralytics takes the lines of a list as they are, and skips those that do not end in an image's extension."""
    file, dropped, lost = listed.file, [], []
    lines, extensions = file.text.rstrip().splitlines(), FORMATS.keys() | UNREAD
    for row, cells in listed.rows():
        line = lines[row.line - 1].lstrip("\ufeff" + " " * (row is file.rows[0])) if row.line <= len(lines) else ""
        if split_extension(line)[1] not in extensions:
            dropped.append(row.line)
        elif cells[0].candidates and not _opens(line, file.folder or "", cells[0].candidates[0], store):
            lost.append(row.line)
    for numbers, why in ((dropped, "does not end in an image's extension"), (lost, "is no path that opens here")):
        if numbers:
            count = plural(len(numbers), "line")
            yield Fault(TRAINER_REFUSES, f"Ultralytics drops {count}: line {numbers[0]} {why}", line=numbers[0])


def _opens(line: str, home: str, image: str, store: Store) -> bool:
    """A line without `./` starts at the working folder, which may be any above the image."""
    location = posixpath.normpath(store.locate(image))
    if line.startswith("./"):
        return posixpath.normpath(store.locate(posixpath.join(home, line))) == location
    if line.startswith("/"):
        return line == location or (store.is_local and os.path.exists(line))
    return location.endswith("/" + re.sub(r"^(\.\./)+", "", line))
