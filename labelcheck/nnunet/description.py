"""The `dataset.json` of nnU-Net v2, and the older form of the Medical Segmentation Decathlon."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from labelcheck import phrases
from labelcheck.errors import BadInput
from labelcheck.files import textfile
from labelcheck.files.stores import Store
from labelcheck.model.samples import Dataset
from labelcheck.settings.nnunet_loader import ENDINGS, NIBABEL, SIMPLE_ITK, NnunetLoader

_REQUIRED = ("channel_names", "numTraining", "file_ending")
_REORIENTING = {"SimpleITKIOWithReorient": SIMPLE_ITK, "NibabelIOWithReorient": NIBABEL}
_MALFORMED = (AttributeError, KeyError, TypeError, ValueError, OverflowError)


class CaseFiles(NamedTuple):
    images: tuple[str, ...]
    label: str


@dataclass(frozen=True)
class Description:
    names: dict[int, str]
    ignored: int | None
    is_decathlon: bool
    """nnU-Net converts this form before it checks it, so its own demands do not apply yet."""
    channels: int
    count: object
    """`numTraining`, as it is written."""
    ending: str
    reader: str
    cases: dict[str, CaseFiles] | None
    """Under the key `dataset`, with the paths as they are written."""
    training: list[str]
    """The images that the Decathlon form lists."""
    faults: list[str]
    """What nnU-Net refuses in the file itself."""

    def loader(self) -> NnunetLoader:
        named = _REORIENTING.get(self.reader, self.reader)
        readers = (name for name in ENDINGS if (name == named if named else self.ending.lower() in ENDINGS[name]))
        return NnunetLoader(self.channels, tuple(readers), self.reader in _REORIENTING)


def read_description(store: Store, path: str) -> Description:
    document = textfile.parse_json(textfile.decode(data := store.read(path), path), path)
    demand = "`labels` must map names to ids, or ids to names"
    try:
        labels = document["labels"]
        names = {value: name for key, entry in labels.items() for value, name in _named_ids(key, entry)}
        is_decathlon = not document.keys() & {"channel_names", "file_ending", "dataset"} and (
            "modality" in document or all(_is_id_to_name(*item) for item in labels.items())
        )
        demand = "`channel_names` must map numbers to names"
        channels = len(document.get("channel_names", {}).keys())
        demand = "each entry of `training` must name an `image`"
        training = [_text(case["image"]) for case in document.get("training", ())] if is_decathlon else []
        demand = "`dataset` must give each case a list of `images` and a `label`"
        cases = {name: _case(entry) for name, entry in document["dataset"].items()} if "dataset" in document else None
        demand = "`file_ending` and `overwrite_image_reader_writer` must be text"
        ending = _text(document.get("file_ending", ""))
        reader = _text(document.get("overwrite_image_reader_writer", "None")).removeprefix("None")
    except _MALFORMED:
        raise BadInput(f"{store.locate(path)}: {demand}") from None
    ignored = next((value for value, name in names.items() if name == "ignore"), None)
    classes = {value: name for value, name in sorted(names.items()) if value != ignored}
    if not classes or max(classes) < 0:
        raise BadInput(f"{store.locate(path)} names no classes")
    faults = [] if is_decathlon else [*_key_faults(document, ending, reader), *_label_faults(document)]
    faults += ["it starts with a byte order mark, which nnU-Net refuses"] * data.startswith((b"\xef", b"\xff", b"\xfe"))
    count = document.get("numTraining")
    return Description(classes, ignored, is_decathlon, channels, count, ending, reader, cases, training, faults)


def without_cases(data: bytes, name: str, gone: Collection[str]) -> bytes | None:
    """The description with fewer cases under its key `dataset`. None if it has no such key."""
    document = textfile.parse_json(textfile.decode(data, name), name)
    if "dataset" not in document:
        return None
    kept = {case: files for case, files in document["dataset"].items() if case not in gone}
    return json.dumps(document | {"dataset": kept}, indent=4).encode()


def _text(value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise TypeError
    return value


def _case(entry: dict[str, Any]) -> CaseFiles:
    if not isinstance(entry["images"], list) or not entry["images"]:
        raise TypeError
    return CaseFiles(tuple(map(_text, entry["images"])), _text(entry["label"]))


def _is_id_to_name(key: str, entry: object) -> bool:
    return key.isdecimal() and isinstance(entry, str) and not entry.isdecimal()


def _named_ids(key: str, entry: Any) -> list[tuple[int, str]]:
    if _is_id_to_name(key, entry):
        return [(int(key), entry)]
    return [(int(each), key) for each in (entry if isinstance(entry, list) else [entry])]  # A list is a region.


def _key_faults(document: dict[str, Any], ending: str, reader: str) -> Iterator[str]:
    if absent := [key for key in _REQUIRED if document.get(key) in (None, "", {})]:
        yield f"nnU-Net needs {' and '.join(f'`{key}`' for key in absent)}"
    known = sorted({each for endings in ENDINGS.values() for each in endings})
    if ending and not reader and ending.lower() not in known:
        yield f"nnU-Net has no reader for the `file_ending` {ending}, only for {', '.join(known)}"


def _label_faults(document: dict[str, Any]) -> Iterator[str]:
    labels = document["labels"]
    if any(_is_id_to_name(*item) for item in labels.items()):
        yield '`labels` must map names to ids, as in "background": 0'
        return
    if labels.get("background") not in (0, "0"):
        yield '`labels` must hold "background": 0'
    entries = {name: [value for value, _ in _named_ids(name, labels[name])] for name in labels if name != "ignore"}
    ids = {value for values in entries.values() for value in values} or {0}
    if max(ids) - min(ids) >= len(ids):
        yield f"the ids in `labels` must have no gaps, but they are {phrases.ranges(ids)}"
    if "ignore" in labels and not (isinstance(labels["ignore"], int) and labels["ignore"] == max(ids) + 1):
        yield f"the label `ignore` must be the number {max(ids) + 1}, one above the highest class"
    if any(len(values) > 1 for values in entries.values()):
        regions, order = sum(set(values) != {0} for values in entries.values()), document.get("regions_class_order")
        if not isinstance(order, list) or len(order) != regions:
            yield f"`labels` has {phrases.plural(regions, 'region')}, so `regions_class_order` must list as many ids"


def take_class_names(dataset: Dataset) -> None:
    """Also where the cases were paired by their names alone."""
    if not dataset.shape_kind and "dataset.json" in dataset.texts:
        with suppress(BadInput):
            dataset.class_names = read_description(dataset.store, "dataset.json").names
