"""Find the image and the target in an item, and turn them into arrays."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

import numpy as np

from labelcheck.formats.raster import Array
from labelcheck.loader.boxes import Layout, Objects
from labelcheck.loader.feeds import Pick
from labelcheck.phrases import listing

_IMAGE_KEYS = ("image", "img", "pixel_values", "inputs", "input", "images", "data", "x")
_TARGET_KEYS = (
    *("labels", "mask", "label", "target", "masks", "targets", "seg", "segmentation", "annotation", "gt"),
    *("data_samples", "gt_sem_seg", "gt_seg_map", "gt_semantic_seg", "sem_seg", "y"),
)

_BOX_KEYS: dict[str, tuple[Layout, ...]] = {"boxes": ("XYXY",), "bboxes": ("XYXY", "XYWH"), "bbox": ("XYXY", "XYWH")}
_CLASS_KEYS = ("class_labels", "labels", "label", "cls", "category_ids", "category")
_INSTANCE_KEYS = ("mask_labels", "masks")

Pair = tuple[Array | None, Array | Objects]


class Unreadable(Exception):
    """The item holds nothing that is known as a target."""


def pair_in(item: Any, pick: Pick | None) -> Pair:
    if pick:
        item = pick(item)
    if _is_several(item):
        return _side_by_side([pair_in(part, None) for part in item])
    image, target = _parts(item)
    pixels = _objects(target) or _objects(item) or _target(target)
    if pixels is None:
        raise Unreadable(f"no target with two or more axes in {_describe(item)}")
    return _array(image), pixels


def key_of(item: Any) -> str:
    """The name that an item gives itself, as in WebDataset."""
    return str(item.get("__key__", "")) if isinstance(item, Mapping) else ""


def is_of_monai(item: Any) -> bool:
    """Its losses take ids as floats, with a channel axis."""
    values = _places(item[0] if _is_several(item) else item).values()
    return any(type(value).__module__.startswith("monai") for value in values)


def _is_several(item: Any) -> bool:
    """MONAI's random crops give a list of items."""
    return isinstance(item, list) and bool(item) and all(_places(x).keys() & _IMAGE_KEYS for x in item)


def _side_by_side(pairs: Sequence[Pair]) -> Pair:
    images, targets = zip(*pairs, strict=True)
    return np.concatenate(images, axis=-1), np.concatenate(targets, axis=-1)


def _objects(value: Any) -> Objects | None:
    """Beside one mask, boxes are a prompt, and not the target."""
    if not isinstance(value, Mapping) or not value.keys() & {*_BOX_KEYS, "mask_labels"}:
        return None
    others = (_array(value[key]) for key in value.keys() & _TARGET_KEYS if key not in _INSTANCE_KEYS)
    if any(array is not None and sum(side > 1 for side in array.shape) > 1 for array in others):
        return None
    key = next((key for key in _BOX_KEYS if key in value), "")
    boxes = _rows(value.get(key))
    labels = next((rows for name in _CLASS_KEYS if (rows := _rows(value.get(name))) is not None), None)
    masks = next((rows for name in _INSTANCE_KEYS if (rows := _rows(value.get(name))) is not None), None)
    if (labels is not None and labels.size != len(labels)) or (key and boxes is None):
        return None
    stated = getattr(getattr(value.get(key), "format", None), "name", None)  # As torchvision's BoundingBoxes do.
    if stated and stated not in get_args(Layout):
        raise Unreadable(f"boxes in the format {stated}")
    if key == "bboxes" and boxes is not None and boxes.ndim == 2:
        boxes = boxes[:, :4]  # Albumentations lets the class follow.
    # Ultralytics paints all objects into one small mask.
    masks = masks if masks is not None and masks.ndim == 3 and "cls" not in value else None
    layouts = (stated,) if stated else _BOX_KEYS.get(key, ("XYXY",))
    return Objects(boxes, None if labels is None else labels.ravel(), masks, layouts)


def is_list_of(batch: Any, items: Sequence[Any]) -> bool:
    """Whether a collate step has only put the items into a list."""
    return isinstance(batch, Sequence) and any(part is item for part in batch for item in items)


def pairs_in(batch: Any, items: Sequence[Any], pick: Pick | None) -> list[Pair] | None:
    """A collated batch, taken apart again. None if it cannot be."""
    try:
        images, targets = _parts(batch := pick(batch) if pick else batch, axes=3)
        if isinstance(batch, Mapping) and batch.keys() & {*_BOX_KEYS, "mask_labels"}:
            columns = {key: rows for key, rows in batch.items() if hasattr(rows, "__len__") and len(rows) == len(items)}
            return [pair_in({key: rows[n] for key, rows in columns.items()}, None) for n in range(len(items))]
        if len(targets) == len(items):
            has_images = images is not None and len(images) == len(items)
            return [pair_in((images[n] if has_images else None, targets[n]), None) for n in range(len(items))]
    except Exception:  # `pick` was written for an item, and need not suit a batch.
        pass
    return None


def doubt_about(item: Any) -> str:
    """Says so if the item holds further arrays that may be the target. Otherwise it is empty."""
    places = _places(item := item[0] if _is_several(item) else item)
    image, target = _keys(item, places)
    if _objects(item) or _objects(places.get(target)) or (pixels := _target(places.get(target))) is None:
        return ""
    if boxes := places.keys() & _BOX_KEYS:
        return f"item[{min(boxes)!r}]: only item[{target!r}] was taken as the target. To choose, give pick="
    sides = set(sorted(pixels.shape)[-2:])
    others = (key for key in places if key not in (image, target))
    rivals = [f"item[{key!r}]" for key in others if sides <= set(getattr(_target(places[key]), "shape", ()))]
    if not rivals:
        return ""
    return f"{listing(rivals, 4)}: only item[{target!r}] was taken as the target. To choose, give pick="


def _parts(item: Any, axes: int = 2) -> tuple[Any, Any]:
    places = _places(item)
    image, target = _keys(item, places, axes)
    return places.get(image), places.get(target)


def _places(item: Any) -> Mapping[Any, Any]:
    return item if isinstance(item, Mapping) else dict(enumerate(item)) if isinstance(item, tuple | list) else {}


def _keys(item: Any, places: Mapping[Any, Any], axes: int = 2) -> tuple[Any, Any]:
    """Where the image and the target are."""
    if isinstance(item, Mapping):
        # `label` may be the class of the whole picture, beside a `mask`.
        found = [key for key in _TARGET_KEYS if key in item]
        large = (key for key in found if getattr(_target(item[key]), "ndim", 0) >= axes)
        return next((key for key in _IMAGE_KEYS if key in item), None), next(large, found[0] if found else None)
    # A name or an index may come first.
    first = next((key for key in range(len(places) - 1) if _target(places[key]) is not None), 0)
    return first, first + 1


def _target(value: Any) -> Array | None:
    if isinstance(value, Mapping):
        return _target(_parts(value)[1])
    if hasattr(value, "gt_sem_seg"):  # MMSegmentation's heads drop the first axis themselves.
        return _target(value.gt_sem_seg.data[0])
    array = _array(value)
    return array if array is not None and array.ndim >= 2 else None


def _array(value: Any) -> Array | None:
    return array if (array := _rows(value)) is not None and array.size else None


def _rows(value: Any) -> Array | None:
    """It may be empty."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        try:
            value = value.numpy()
        except TypeError:  # NumPy has no bfloat16.
            value = value.float().numpy()
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError):
        return None
    return array if array.dtype.kind in "biuf" and array.ndim else None


def _describe(item: Any, depth: int = 0) -> str:
    if isinstance(item, Mapping):
        return f"a {type(item).__name__} with the keys {', '.join(map(repr, list(item)[:8]))}"
    if isinstance(item, tuple | list) and not depth:
        return f"({', '.join(_describe(part, 1) for part in item[:6])})"
    return type(item).__name__ + (str(list(item.shape)) if hasattr(item, "shape") else "")
