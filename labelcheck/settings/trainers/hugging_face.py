"""The settings of a Hugging Face model folder, as `save_pretrained` writes it. Only JSON is read."""

import json
import logging
from pathlib import Path
from typing import Any

from labelcheck.errors import LabelcheckError
from labelcheck.files import textfile
from labelcheck.settings.presets import Preset, reducing
from labelcheck.settings.tables import VOID

FILES = ("config.json", "preprocessor_config.json", "processor_config.json")
_IGNORE_KEYS = ("semantic_loss_ignore_index", "loss_ignore_index")
_BY_MASKS = ("mask2former", "maskformer", "oneformer")
_DEFAULT_CLASSES = 2  # `save_pretrained` leaves out the labels if they are the default two.

log = logging.getLogger("labelcheck")


def read(folder: Path) -> Preset:
    model, preprocessor, processor = (_document(folder / name) for name in FILES)
    if not model.keys() & {"id2label", "num_labels", "model_type"}:
        raise LabelcheckError(f"{folder} has no config.json that describes a Hugging Face model")
    if isinstance(nested := processor.get("image_processor"), dict):
        preprocessor = nested
    if not preprocessor:
        log.warning("%s has no preprocessor_config.json; if labels are reduced, add --reduce-zero-label", folder)
    if "Classification" in str(model.get("architectures")):
        log.warning("%s holds a classifier; if you train it with other classes, add --classes", folder)
    names = _names(model.get("id2label") or {}, folder)
    classes = len(names) or model.get("num_labels", _DEFAULT_CLASSES)
    reduces = preprocessor.get("do_reduce_labels", preprocessor.get("reduce_labels")) or False
    if model.get("model_type") in _BY_MASKS and preprocessor:
        settings = _of_mask_models(preprocessor.get("ignore_index"), reduces, folder)
    else:
        ignored = [*map(model.get, _IGNORE_KEYS), preprocessor.get("ignore_index")]
        settings = reducing(reduces, next((value for value in ignored if value is not None), VOID))
    settings["reader"] = "pillow"
    if classes == 1 and model.get("model_type") == "segformer":  # It then takes BCE on the stored values.
        return Preset(settings | {"task": "binary", "scale": 1})
    return Preset(settings | {"classes": classes}, names=names)


def _of_mask_models(ignored: Any, reduces: Any, folder: Path) -> dict[str, Any]:
    """Their loss ignores nothing. The processor drops its `ignore_index`, and takes one from 255 too."""
    if reduces and ignored is None:
        raise LabelcheckError(f"the processor in {folder} has do_reduce_labels, which fails without an ignore_index")
    if reduces:
        return {"ignore": [VOID, ignored], "map": "minus-one"}
    return {"ignore": [] if ignored is None else [ignored]}


def _names(id2label: Any, folder: Path) -> dict[int, str]:
    try:
        names = {int(key): str(name) for key, name in id2label.items()}
    except (AttributeError, ValueError):
        raise LabelcheckError(f"id2label in {folder / FILES[0]} must give a name for each id") from None
    if names.keys() != set(range(len(names))):
        log.warning("id2label in %s has gaps, but the model's ids are 0..%d", folder / FILES[0], len(names) - 1)
    return names


def _document(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    text = textfile.decode(textfile.read_bytes(path), str(path))
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise LabelcheckError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(document, dict):
        raise LabelcheckError(f"{path} does not hold a JSON object")
    return document
