"""The info pickles of mmdetection3d, in the old form (`infos`) and the new (`data_list`)."""

import math
import os
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from labelcheck import phrases
from labelcheck.boxes3d.unpickling import Forbidden, Unpickler, bounded_memory
from labelcheck.files.address import Ref
from labelcheck.formats.opening import open_file
from labelcheck.formats.refusals import Refusal, corrupt, describe
from labelcheck.model.facts import Annotations, Entry
from labelcheck.model.shapes import Fault, Shapes

_FIELDS = ("x", "y", "z", "first size", "second size", "third size", "yaw")
_PER_BOX = ("gt_names", "gt_velocity", "valid_flag", "num_lidar_pts", "num_radar_pts")
_NUSCENES_CLASSES = frozenset(
    "car truck trailer bus construction_vehicle bicycle motorcycle pedestrian traffic_cone barrier".split()  # noqa: SIM905
)
_WAYMO_CAMERAS = ("CAM_FRONT", "CAM_FRONT_LEFT", "CAM_FRONT_RIGHT", "CAM_SIDE_LEFT", "CAM_SIDE_RIGHT")
_MALFORMED = (AttributeError, IndexError, KeyError, TypeError, ValueError, OverflowError)


def read(path: str) -> Annotations:
    document, key, _ = _load(path)
    entries = document[key]
    try:
        class_names = _class_names(document.get("metainfo") or {})
    except _MALFORMED as error:
        raise corrupt(f"the classes in `metainfo` are malformed ({describe(error)})") from None
    # The loader drops boxes of classes that it does not train on.
    is_nuscenes = any(name in _NUSCENES_CLASSES for entry in entries for name in _names(entry))
    scenes = []
    for index, entry in enumerate(entries):
        cameras: tuple[bytes, ...] = ()
        try:
            cameras = tuple(_cameras(entry))
            faults = tuple(_old_faults(entry, is_nuscenes) if key == "infos" else _new_faults(entry))
            labels = {_label(box) for _, _, box in _instances(entry) if not _is_radar_only(box)}
        except _MALFORMED as error:
            faults, labels = (_fault(_text(f"the entry is malformed ({describe(error)})")),), set()
        scenes.append(Entry(_token_of(entry, index), cameras, Shapes(faults, tuple(sorted(labels)))))
    return Annotations(entries=tuple(scenes), class_names=class_names)


def without_entries(path: str, names: Collection[str]) -> tuple[bytes, int, int]:
    """The new pickle, and how many entries were dropped and kept."""
    document, key, unpickler = _load(path)
    kept = [entry for index, entry in enumerate(document[key]) if _token_of(entry, index) not in names]
    return unpickler.dumps(document | {key: kept}), len(document[key]) - len(kept), len(kept)


def _load(path: str) -> tuple[dict[str, Any], str, Unpickler]:
    with open_file(Ref(path)) as file:
        if file.read(24).startswith(b"version https://git-lfs"):
            raise Refusal("not-fetched", "it is a Git LFS pointer; run `git lfs pull`")
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        unpickler = Unpickler(file)
        try:
            with bounded_memory(size):
                document = unpickler.load()
        except Forbidden as error:
            message = f"it names {error}; only plain data and NumPy arrays are loaded, and nothing in it was run"
            raise Refusal("unreadable-file", message) from None
        except MemoryError:
            raise Refusal("unreadable-file", "it is damaged, or too large for the memory", lasting=False) from None
        except Exception as error:
            raise corrupt(f"the pickle is damaged ({describe(error)})") from None
    for key in ("infos", "data_list"):
        entries = document.get(key) if isinstance(document, dict) else None
        if isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries):
            return document, key, unpickler
    raise Refusal("unreadable-file", "it is no mmdetection3d info file, which has a list `infos` or `data_list`")


def _token_of(entry: dict[str, Any], index: int) -> str:
    return _text(entry.get("token", entry.get("sample_idx"))) or str(index)


def _text(value: object) -> str:
    """Empty for a container: one that holds itself many times over would take for ever to spell."""
    is_plain = isinstance(value, str | bytes | float | np.generic) or (isinstance(value, int) and abs(value) < 1 << 64)
    return str(value).encode(errors="backslashreplace").decode() if is_plain else ""


def _names(entry: dict[str, Any]) -> list[str]:
    names = entry.get("gt_names")
    names = names.ravel() if isinstance(names, np.ndarray) else names
    return list(map(_text, names)) if isinstance(names, list | tuple | np.ndarray) else []


def _cameras(entry: dict[str, Any]) -> Iterator[bytes]:
    views = entry.get("cams") or entry.get("images") or {}
    for camera, view in views.items():
        if path := isinstance(view, dict) and (view.get("data_path") or view.get("img_path")):
            if not isinstance(path, str) or "\0" in path:
                raise TypeError("a camera's path is no text")
            folder = "" if "/" in path or "\\" in path else _folder(_text(camera), is_waymo="CAM_SIDE_LEFT" in views)
            yield os.fsencode(folder + path)


def _folder(camera: str, *, is_waymo: bool) -> str:
    """Where the stock configs look for a bare file name."""
    if kitti := re.fullmatch(r"CAM(\d)", camera):
        return f"training/image_{kitti[1]}/"
    if is_waymo and camera in _WAYMO_CAMERAS:
        return f"training/image_{_WAYMO_CAMERAS.index(camera)}/"
    return f"samples/{phrases.printable(camera)}/"


def _class_names(metainfo: dict[str, Any]) -> tuple[str, ...]:
    if isinstance(categories := metainfo.get("categories"), dict):
        return tuple(_text(name) for name in sorted(categories, key=categories.__getitem__) if categories[name] >= 0)
    return tuple(map(_text, metainfo.get("classes") or metainfo.get("CLASSES") or ()))


def _fault(message: str, *, is_radar_only: bool = False) -> Fault:
    """Only some loaders keep a box that no lidar point hit."""
    if is_radar_only:
        return Fault("invalid-radar-box", f"{message} (only radar saw it)")
    return Fault("invalid-box", message)


def _numbers(values: Any) -> list[float]:
    """KITTI writes the velocity that it lacks as one number."""
    return [float(values)] if isinstance(values, int | float | np.number) else [*map(float, values)]


def _old_faults(entry: dict[str, Any], is_nuscenes: bool) -> Iterator[Fault]:
    if "velo" in entry and not all(map(math.isfinite, _numbers(entry["velo"]))):
        yield _fault("the ego velocity `velo` is not finite")
    if "gt_boxes" not in entry:
        return
    boxes, names = entry["gt_boxes"], _names(entry)
    if unequal := [key for key in _PER_BOX if key in entry and len(entry[key]) != len(boxes)]:
        yield _fault(f"gt_boxes has {len(boxes)} rows, but {unequal[0]} has {len(entry[unequal[0]])}")
        return
    for index, box in enumerate(boxes):
        is_dropped = is_nuscenes and names and names[index] not in _NUSCENES_CLASSES
        is_valid = entry["valid_flag"][index] if "valid_flag" in entry else None
        has_lidar = entry["num_lidar_pts"][index] > 0 if "num_lidar_pts" in entry else is_valid is None or is_valid
        if not is_dropped and (has_lidar or is_valid):
            velocity = _numbers(entry["gt_velocity"][index]) if "gt_velocity" in entry else ()
            if cause := _box_fault(_numbers(box), velocity):
                yield _fault(f"box {index}: {cause}", is_radar_only=not has_lidar)


def _instances(entry: dict[str, Any]) -> Iterator[tuple[str, int, dict[str, Any]]]:
    """The boxes that a loader keeps, each with its camera, if it has one, and its place in its list."""
    for camera, boxes in [("", entry.get("instances")), *(entry.get("cam_instances") or {}).items()]:
        for index, box in enumerate(boxes or ()):
            if _label(box) != -1 and (box.get("bbox_3d_isvalid", True) or box.get("num_lidar_pts", 0) > 0):
                yield _text(camera), index, box


def _label(box: dict[str, Any]) -> int:
    return int(np.int64(int(box["bbox_label_3d"])))


def _is_radar_only(box: dict[str, Any]) -> bool:
    """Only nuScenes has the flag. KITTI's loader keeps boxes without points."""
    return bool("bbox_3d_isvalid" in box and box.get("num_lidar_pts", 1) <= 0)


def _new_faults(entry: dict[str, Any]) -> Iterator[Fault]:
    for camera, index, box in _instances(entry):
        if cause := _box_fault(_numbers(box["bbox_3d"]), _numbers(box.get("velocity", ()))):
            place = f"box {index} of {camera}" if camera else f"box {index}"
            yield _fault(f"{place}: {cause}", is_radar_only=_is_radar_only(box))


def _box_fault(box: Sequence[float], velocity: Sequence[float]) -> str | None:
    if len(box) < len(_FIELDS):
        return f"it has {len(box)} numbers, not {len(_FIELDS)}"
    for name, value in zip(_FIELDS, box, strict=False):
        if not math.isfinite(value) or ("size" in name and value <= 0):
            return f"its {name} is {phrases.number(value)}"
    velocity = velocity or box[len(_FIELDS) :]
    # Where vx is NaN the loader zeroes both parts.
    if velocity and not math.isnan(velocity[0]) and not all(map(math.isfinite, velocity)):
        return f"its velocity is ({', '.join(map(phrases.number, velocity))})"
    return None
