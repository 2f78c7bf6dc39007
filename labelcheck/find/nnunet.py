"""The `dataset.json` of nnU-Net v2 and of the Medical Segmentation Decathlon."""

import posixpath
import re
from dataclasses import replace
from typing import NamedTuple

from labelcheck import textfile
from labelcheck.errors import LabelcheckError
from labelcheck.formats import stem_of
from labelcheck.samples import Dataset, Missing, Sample
from labelcheck.settings import Settings
from labelcheck.stores import Store


class Description(NamedTuple):
    names: dict[int, str]
    ignored: int | None
    channels: int
    """The files of each case, in v2."""
    training: list[str]
    """The images that the Decathlon form lists."""


def read_description(store: Store, path: str) -> Description:
    document = textfile.parse_json(textfile.decode(store.read(path), path), path)
    names: dict[int, str] = {}
    try:
        for key, value in document["labels"].items():
            if key.isdecimal() and isinstance(value, str) and not value.isdecimal():
                names[int(key)] = value
            else:  # A region is a list of ids.
                names |= {int(each): key for each in (value if isinstance(value, list) else [value])}
        channels = len(document.get("channel_names", ()))
        training = [posixpath.normpath(case["image"]) for case in document.get("training", ())]
    except (AttributeError, KeyError, TypeError, ValueError):
        raise LabelcheckError(f"{store.locate(path)}: `labels` must map names to ids, or ids to names") from None
    ignored = next((value for value, name in names.items() if name == "ignore"), None)
    classes = {value: name for value, name in sorted(names.items()) if value != ignored}
    if not classes:
        raise LabelcheckError(f"{store.locate(path)} names no classes")
    return Description(classes, ignored, channels, training)


def described(dataset: Dataset, settings: Settings) -> Settings:
    """The settings with what the preset's description adds. Cases that fall short of it are marked."""
    name, store = settings.description, dataset.store
    if not name or not settings.has_ids:
        return settings
    # A folder of labels may be scanned by itself, with the description beside it.
    places = [name] if "://" in store.root else [name, f"../{name}"]
    path = next((place for place in places if store.state(place)[0]), None)
    if path is None:
        if settings.classes:
            return settings
        raise LabelcheckError(f"the preset takes the classes from {name}, which is not in {store.root}")
    names, ignored, channels, training = read_description(store, path)
    if any(sample.is_pair for sample in dataset.samples):
        for sample in dataset.samples:
            sample.missing = sample.missing or _gaps(sample, channels, name)
        if dataset.whole and not (settings.exclude or settings.split_file):
            dataset.samples += _absent(dataset, training, name)
    ignore = settings.ignore or (() if ignored is None else (ignored,))
    return replace(settings, classes=settings.classes or max(names) + 1, ignore=ignore, names=names)


def _gaps(sample: Sample, channels: int, name: str) -> tuple[Missing, ...]:
    if sample.split == "train" and not sample.is_pair:
        return (Missing("label" if sample.images else "image", "though every training case needs one"),)
    if 0 < len(sample.images) < channels and re.search(r"_\d{4}$", stem_of(sample.images[0])):
        return (Missing("image", f"for one of its channels: it has {len(sample.images)}, and {name} names {channels}"),)
    return ()


def _absent(dataset: Dataset, listed: list[str], name: str) -> list[Sample]:
    present = {stem_of(path) for sample in dataset.samples for path in sample.files}
    present |= {re.sub(r"_\d{4}$", "", stem) for stem in present}
    why = f"though {name} lists it, and no label either"
    return [
        Sample(id=path, splits=("train",), missing=(Missing("image", why, path),))
        for path in dict.fromkeys(listed)
        if stem_of(path) not in present
    ]
