"""The settings that follow from an nnU-Net dataset's description."""

import math
from dataclasses import replace
from typing import Any

from labelcheck.errors import BadInput
from labelcheck.files import textfile
from labelcheck.files.paths import folder_of
from labelcheck.files.stores import Store
from labelcheck.find.draft import Draft
from labelcheck.find.tokens import split_of
from labelcheck.formats import split_extension
from labelcheck.model.samples import Dataset
from labelcheck.model.shapes import Fault
from labelcheck.nnunet.description import Description, read_description
from labelcheck.settings import Settings
from labelcheck.settings.nnunet_loader import TIFF_3D, NnunetLoader, Spacing


def implied_settings(draft: Draft, settings: Settings, first_image: str) -> dict[str, Any]:
    """What the description cannot vouch for is noted in the ledger."""
    dataset = draft.dataset
    name, store = settings.description, dataset.store
    # A folder of labels may be scanned by itself, with the description beside it.
    places = [name] if not store.is_local else [name, f"../{name}"]
    path = dataset.description or next((place for place in places if store.state(place)[0]), None)
    if path is None:
        if settings.classes:
            return {}
        raise BadInput(f"the preset takes the classes from {name}, which is not in {store.root}")
    description = read_description(store, path)
    if path == name and not (dataset.description or description.is_decathlon):
        _note_other_layout(draft, description, settings)
    return {
        "classes": settings.classes or max(description.names) + 1,
        "ignore": settings.ignore or (() if description.ignored is None else (description.ignored,)),
        "names": description.names,
        "nnunet": None if description.is_decathlon else _loader(draft, description, first_image),
    }


def _note_other_layout(draft: Draft, description: Description, settings: Settings) -> None:
    """The samples were paired by name, so they are not known to be nnU-Net's."""
    dataset = draft.dataset
    if any(sample.images for sample in dataset.samples) and not (settings.images or settings.labels):
        dataset.description = settings.description
        texts = *description.faults, "nnU-Net needs the cases in imagesTr and labelsTr"
        dataset.faults += [(dataset.description, Fault("invalid-description", text)) for text in texts]
    elif not (settings.images or settings.labels or settings.exclude) and _has_only_labels(dataset):
        fault = Fault("missing-image", "labelsTr has labels, and imagesTr has no image", is_absence=True)
        dataset.faults.append((settings.description, fault))
    elif any(sample.images or split_of(folder_of(sample.files[0])) == "train" for sample in dataset.samples):
        message = f"whether nnU-Net finds the cases of {settings.description}, because other files were scanned"
        draft.ledger.not_checked("description", message)


def _has_only_labels(dataset: Dataset) -> bool:
    is_in_place = any(path.startswith("labelsTr/") for sample in dataset.samples for path in sample.files)
    return is_in_place and dataset.whole


def _loader(draft: Draft, description: Description, first_image: str) -> NnunetLoader:
    dataset = draft.dataset
    loader = replace(description.loader(), first_image=first_image)
    if description.reader and not loader.readers:
        message = f"what the reader {description.reader} accepts, because it is not one of nnU-Net's own"
        draft.ledger.not_checked("description", message)
    if TIFF_3D not in loader.readers:
        return loader
    spacings = {}
    for sample in dataset.samples:
        for paths, end in ((sample.image_files, -len("_0000")), (sample.label_files, None)):
            if paths and dataset.store.state(sidecar := split_extension(paths[0])[0][:end] + ".json")[0]:
                spacings[paths[0]] = _spacing(dataset.store, sidecar)
    return replace(loader, spacings=spacings)


def _spacing(store: Store, path: str) -> Spacing | None:
    data = store.read(path)
    try:
        spacing = tuple(textfile.parse_json(textfile.decode(data, path), path)["spacing"])
        return tuple(map(float, spacing)) if len(spacing) == 3 and all(0 < x < math.inf for x in spacing) else None
    except (BadInput, KeyError, TypeError, OverflowError):
        return None
