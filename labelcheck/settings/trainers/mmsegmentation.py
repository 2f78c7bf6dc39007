"""The settings of an MMSegmentation config, of version 1 or 0."""

import glob
import json
import logging
import posixpath
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from labelcheck.errors import LabelcheckError
from labelcheck.settings.presets import PRESETS, Preset, reducing
from labelcheck.settings.tables import VOID

Node = dict[str, Any]
_READERS = {"pillow": "pillow", "cv2": "opencv-unchanged"}

log = logging.getLogger("labelcheck")


def read(path: Path) -> Preset:
    config = _run(path)
    try:
        return preset_of(config)
    except (AttributeError, TypeError) as error:
        raise LabelcheckError(f"{path} is not laid out as an MMSegmentation config: {error}") from None


def _run(path: Path) -> Node:
    if not find_spec("mmengine"):
        raise LabelcheckError("an MMSegmentation config needs mmengine; run labelcheck where you train")
    command = [sys.executable, "-B", str(Path(__file__).with_name("mmseg_runner.py")), str(path)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode or not done.stdout:
        lines = done.stderr.decode(errors="replace").strip().splitlines()
        cause = next((line for line in reversed(lines) if "Error" in line), lines[-1] if lines else "it exited")
        raise LabelcheckError(f"cannot run {path}: {cause}")
    config: Node = json.loads(done.stdout)
    return config


def preset_of(config: Node) -> Preset:
    model, old = config.get("model"), config.get("data") or {}
    heads = [head for node in _having("decode_head", model) for head in _heads(node)]
    training = list(_having("pipeline", config.get("train_dataloader") or old.get("train"), innermost=True))
    if not heads or not training:
        raise LabelcheckError("the config needs a model with a decode_head, and a train_dataloader with a dataset")
    counts = sorted({head["num_classes"] for head in heads})
    if len(counts) > 1:
        log.warning("the heads differ in num_classes (%s); labels must suit the smallest", str(counts)[1:-1])
    classes = counts[0]
    if classes == 1 and any(loss["use_sigmoid"] for loss in _having("use_sigmoid", heads)):
        classes = 2  # One channel, for the ids 0 and 1.
    ignore = _agreed("ignore_index", (head.get("ignore_index", VOID) for head in heads))
    for node in _having("seg_pad_val", [model, training]):
        if (fill := node["seg_pad_val"]) != ignore and not 0 <= fill < classes:
            log.warning("%s pads labels with %s, but the loss ignores %s", node.get("type", "the model"), fill, ignore)
    base = PRESETS["mmseg"]
    loading = _agreed("the loading of labels", map(_loading, training))
    settings = {**base.settings, "classes": classes, **reducing(loading.pop("reduce-zero-label"), ignore), **loading}
    datasets = [*training, *_having("pipeline", config.get("val_dataloader") or old.get("val"), innermost=True)]
    names = dict(enumerate(_names(training[0]) or training[0].get("class_names", ())))
    images, labels = (_suffixes(datasets, key) for key in ("img_suffix", "seg_map_suffix"))
    return replace(
        base,
        settings=settings,
        names=names,
        labels=_label_globs(datasets),
        image_suffixes=images,
        label_suffixes=labels,
    )


def _suffixes(datasets: list[Node], key: str) -> tuple[str, ...]:
    """Empty unless those of all are known."""
    found = [dataset.get(key) for dataset in datasets]
    return tuple(dict.fromkeys(map(str, found))) if all(found) else ()


def _having(key: str, value: Any, *, innermost: bool = False) -> Iterator[Node]:
    """The tables that have this key, at any depth. Datasets and models are often wrapped in others."""
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    inner = [node for item in items for node in _having(key, item, innermost=innermost)]
    if isinstance(value, dict) and key in value and not (innermost and inner):
        yield value
    yield from inner


def _heads(model: Node) -> Iterator[Node]:
    for key in ("decode_head", "auxiliary_head"):
        for head in model[key] if isinstance(model.get(key), list) else [model.get(key) or {}]:
            # STDC's detail head learns borders, which it computes from the labels.
            if "num_classes" in head and head.get("type") != "STDCHead":
                yield head


def _agreed(what: str, values: Iterable[Any]) -> Any:
    first, *others = values
    for other in others:
        if other != first:
            raise LabelcheckError(f"the config's parts differ in {what} ({first} and {other}); use flags in its place")
    return first


def _loading(dataset: Node) -> Node:
    """The settings that follow from one dataset and its pipeline."""
    step = next((node for node in _having("type", dataset["pipeline"]) if "Annotations" in node["type"]), {})
    reduces = step.get("reduce_zero_label")
    if reduces is None:
        reduces = dataset.get("reduce_zero_label")
    elif bool(reduces) != bool(dataset.get("reduce_zero_label", reduces)):
        raise LabelcheckError("the dataset and its LoadAnnotations differ in reduce_zero_label, so training stops")
    if "class_names" not in dataset and dataset.get("type") != "BaseSegDataset":
        log.warning("cannot import the dataset class %s, so its defaults are not applied", dataset.get("type"))
    backend = step.get("imdecode_backend", "pillow")
    settings = {"reduce-zero-label": bool(reduces), "reader": _READERS.get(backend), **_image_loading(dataset)}
    # A choice among the class's own names renumbers them, and the others become void.
    known, chosen = dataset.get("class_names"), _names(dataset)
    if known and chosen and known != chosen and set(chosen) <= set(known):
        new = (chosen.index(name) if name in chosen else VOID for name in known)
        settings["map"] = ",".join(f"{old}={value}" for old, value in enumerate(new))
    return settings


def _image_loading(dataset: Node) -> Node:
    """With no reader, whatever library can open a file reads it. Only OpenCV's way applies an EXIF rotation."""
    step = next((node for node in _having("type", dataset["pipeline"]) if "ImageFromFile" in node["type"]), {})
    if "RSImage" in step.get("type", "") or step.get("imdecode_backend") == "tifffile":
        return {"image-reader": None, "reader": None}
    color = step.get("color_type", "")
    return {"image-reader": "pillow"} if color == "unchanged" or "ignore_orientation" in color else {}


def _names(dataset: Node) -> list[str]:
    names = (dataset.get("metainfo") or dataset).get("classes")
    return names if isinstance(names, list) else []


def _label_globs(datasets: list[Node]) -> tuple[str, ...]:
    """Tells the labels that are trained on from other sets beside them, wherever the dataset is."""
    folders = [(item.get("data_prefix") or {}).get("seg_map_path") or item.get("ann_dir") or "" for item in datasets]
    suffixes = {item.get("seg_map_suffix") for item in datasets}
    shared = posixpath.basename(posixpath.commonpath([folder.strip("/") for folder in folders]))
    if len(suffixes) > 1 or not (suffix := suffixes.pop()):
        return ()
    if not suffix.startswith("."):
        return (f"**/*{glob.escape(suffix)}",)
    # Images beside the labels may have the same extension.
    images = [(item.get("data_prefix") or {}).get("img_path") or item.get("img_dir") or "" for item in datasets]
    is_telling = shared and not any(shared in folder.split("/") for folder in images)
    return (f"**/{glob.escape(shared)}/**/*{glob.escape(suffix)}",) if is_telling else ()
