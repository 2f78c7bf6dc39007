"""What a YOLO dataset says about itself, in `data.yaml` or under any other name."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from msgspec import structs

from labelcheck.errors import BadInput
from labelcheck.files.paths import folder_of, is_url, joined, tails_of
from labelcheck.files.stores import Store
from labelcheck.find import words
from labelcheck.find.roles import damage_of, head_of
from labelcheck.model.shapes import TRAINER_REFUSES, Fault, KeypointShape
from labelcheck.shapes.values import MALFORMED

_MOST_BYTES = 1 << 20
_MOST_CLASSES = 1 << 20
_CLASS_KEYS, _SPLIT_KEYS = (
    re.compile(rb"(?:\A(?:\xef\xbb\xbf)?|[\r\n{,])\s*[\"']?(?:%b)[\"']?\s*:" % keys)
    for keys in (b"names|nc", b"train|val")
)
_USUAL_NAME = re.compile(r"(^|/)data(set)?\.ya?ml$", re.IGNORECASE)
_IMAGES_OF_A_SPLIT = re.compile(rb"(?:\A|[\r\n])(?:train|val)\s*:[^\r\n]*images")


@dataclass
class YoloDescription:
    path: str
    names: dict[int, str] = field(default_factory=dict)
    classes: int | None = None
    is_pose: bool = False
    keypoints: KeypointShape | None = None
    places: list[tuple[str, str]] = field(default_factory=list)
    """Each split, with a folder of its images or a list of them."""
    absent: list[Fault] = field(default_factory=list)
    """For the places that training needs, and that are not here."""
    doubts: list[Fault] = field(default_factory=list)
    """For the places that are here, though not where Ultralytics looks."""
    fields: dict[Any, Any] = field(default_factory=dict)
    outside: list[str] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)

    @property
    def folder(self) -> str:
        return folder_of(self.path)

    @property
    def is_stock(self) -> bool:
        """It says how to download a public dataset."""
        return "download" in self.fields

    @property
    def names_labels(self) -> bool:
        """It gives the folders of the labels, where those of the images belong."""
        return any("labels" in stored.split("/")[-3:] for _, stored in _places(self.fields))


def keypoints_of(descriptions: Collection[YoloDescription]) -> KeypointShape | None:
    """None unless all agree."""
    declared = {each.keypoints for each in descriptions}
    return declared.pop() if len(declared) == 1 else None


def is_description(store: Store, path: str) -> bool:
    head = head_of(store, path)
    return bool(_CLASS_KEYS.search(head) and (_SPLIT_KEYS.search(head) or _USUAL_NAME.search(path)))


def may_be_description(store: Store, path: str) -> bool:
    """Of a file above YOLO labels, whose content may be damaged or lack the classes."""
    return bool(_USUAL_NAME.search(path) or _IMAGES_OF_A_SPLIT.search(head_of(store, path)))


def label_folder(images: str, name: str = "labels") -> str:
    """Where Ultralytics looks: in the same folder, but with `labels` in place of the last `images`."""
    return _swap_last(images, "images", name)


def image_folder(labels: str) -> str:
    return _swap_last(labels, "labels", "images")


def _swap_last(folder: str, old: str, new: str) -> str:
    return f"/{new}/".join(f"/{folder}/".rsplit(f"/{old}/", 1))[1:-1]


def read_yaml(store: Store, path: str, present: Collection[str]) -> YoloDescription:
    """`present` holds the folders and the text files below the root."""
    import yaml  # Few datasets need PyYAML, and it is slow to import.

    description = YoloDescription(path)
    if damage := damage_of(store, path):
        description.faults.append(damage)
        return description
    try:
        text = re.sub(r"\r\n?", "\n", store.read(path, _MOST_BYTES).decode(errors="replace"))
        # Ultralytics' parser takes a tab after a value. That one is in C, and deep nesting would crash it.
        fields = yaml.safe_load(re.sub(r"(?<=\S) *\t[ \t]*", " ", text))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        description.faults.append(Fault(MALFORMED, f"not valid YAML ({error.problem})", f"line {line}", line))
        return description
    except (BadInput, yaml.YAMLError, ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        description.faults.append(Fault(MALFORMED, "it cannot be read as a YAML mapping"))
        return description

    def fault(rule: str, key: str, message: str) -> Fault:
        found = re.search(rf"(?m)^{re.escape(key)}\s*:", text)
        return Fault(rule, message, key, text.count("\n", 0, found.start()) + 1 if found else 0)

    description.is_pose = "kpt_shape" in fields
    description.keypoints = _keypoint_shape(fields.get("kpt_shape"))
    if description.is_pose and not description.keypoints:
        message = "it must give the number of keypoints, and then 2 or 3, as in [17, 3]"
        description.faults.append(fault(MALFORMED, "kpt_shape", message))
    description.faults += [fault(MALFORMED, *each) for each in _read_classes(fields, description)]
    description.faults += [fault(MALFORMED, "flip_idx", each) for each in _flip_faults(fields, description)]
    description.fields = fields
    if not (fields.get("train") and fields.get("val", fields.get("validation"))):  # CVAT exports one split.
        message = "Ultralytics needs both `train` and `val`"
        description.faults.append(Fault(MALFORMED, message, severity="warning"))
    base = fields["path"] if isinstance(fields.get("path"), str) else ""
    for key, stored in _places(fields):
        if (place := _inside(description.folder, base, stored, present)) is not None:
            description.places.append((words.SPLITS[key], place))
            if words.SPLITS[key] != "test" and (why := _why_not_found(store, description, fields[key], stored, place)):
                description.doubts.append(structs.replace(fault(TRAINER_REFUSES, key, why), is_absence=True))
        elif beyond := _outside(store, description.folder, base, stored):
            description.outside.append(beyond)
        elif words.SPLITS[key] != "test":  # Roboflow names a test folder even where it exports none.
            absent = fault("missing-image", key, f"there are no images at {stored}")
            description.absent.append(structs.replace(absent, is_absence=True))
    return description


def _places(fields: dict[Any, Any]) -> Iterator[tuple[str, str]]:
    for key in filter(words.SPLITS.__contains__, fields):
        for stored in fields[key] if isinstance(fields[key], list) else [fields[key]]:
            if stored and isinstance(stored, str):
                yield key, stored


def _read_classes(fields: dict[Any, Any], description: YoloDescription) -> Iterator[tuple[str, str]]:
    """Yields the key and the message of each fault."""
    names, count = fields.get("names"), _integer(fields.get("nc"))
    if not isinstance(fields.get("path") or "", str):
        yield "path", "it must be text"
    if "nc" in fields and count is None:
        yield "nc", "it is not a whole number"
    if isinstance(names, list | dict):
        pairs = enumerate(names) if isinstance(names, list) else ((_integer(key), v) for key, v in names.items())
        listed = {key: "" if isinstance(name, list | dict) else str(name) for key, name in pairs}
        description.names = {key: name for key, name in listed.items() if key is not None}
        if set(listed) != set(range(len(names))):
            yield "names", f"the ids of {len(names)} names must be 0..{len(names) - 1}"
        elif count is not None and count != len(names):
            yield "nc", f"it is {count}, and there are {len(names)} names"
    elif names is not None or "nc" not in fields:
        yield "names", "it must be a list, or a mapping from ids to names"
    description.classes = max(max(description.names, default=-1) + 1, count or 0) or None


def _flip_faults(fields: dict[Any, Any], description: YoloDescription) -> Iterator[str]:
    flips = fields.get("flip_idx")
    if flips and description.keypoints:
        count = description.keypoints[0]
        is_list = isinstance(flips, list) and all(type(index) is int for index in flips)
        if not is_list or len(flips) != count or not all(-count <= index < count for index in flips):
            yield f"it must give each of the {count} keypoints the index of its mirror image, from 0 to {count - 1}"
        elif len({index % count for index in flips}) < count:
            yield "it names a keypoint twice, so a flip loses another"


def _why_not_found(store: Store, description: YoloDescription, entry: Any, stored: str, place: str) -> str:
    """Ultralytics takes paths as they stand. A relative `path` starts at the working folder, which is not known."""
    base = description.fields.get("path") or store.locate(description.folder)
    if not isinstance(base, str) or not (_is_absolute(base) or _is_absolute(stored) or is_url(base)):
        return ""
    spellings = [stored, stored.removeprefix("../")] if isinstance(entry, str) else [stored]
    tried = [posixpath.normpath(posixpath.join(base, spelling)) for spelling in spellings]
    if posixpath.normpath(store.locate(place)) in tried or (store.is_local and any(map(os.path.exists, tried))):
        return ""
    if description.fields.get("path") or _is_absolute(stored):
        return f"Ultralytics looks in {stored if _is_absolute(stored) else tried[0]}, which is not on this machine"
    return f"Ultralytics does not find {stored} from the description's folder. The files are in {place}"


def _is_absolute(path: str) -> bool:
    return bool(re.match(r"/|[A-Za-z]:[\\/]", path))


def _keypoint_shape(value: Any) -> KeypointShape | None:
    count, step = map(_integer, value) if isinstance(value, list) and len(value) == 2 else (None, None)
    return (count, step) if count and step and step in (2, 3) else None


def _integer(value: Any) -> int | None:
    is_digits = isinstance(value, int | float | str) and re.fullmatch(r"[0-9]{1,7}(\.0*)?", str(value))
    return int(float(value)) if is_digits and float(value) < _MOST_CLASSES else None


def _inside(home: str, base: str, stored: str, present: Collection[str]) -> str | None:
    """The path as it stands, or else its longest tail that is here: it may be from another machine."""
    whole = posixpath.join(base.replace("\\", "/"), stored.replace("\\", "/"))
    tails = tails_of(whole) if stored.strip("./") else [""]
    tried = [posixpath.join(home, whole), *(posixpath.join(folder, tail) for tail in tails for folder in (home, ""))]
    # A bare `images` is too little to go by, where the path names a split.
    bare = {posixpath.join(folder, "images") for folder in (home, "")} if _names_split(stored) else set()
    places = ("" if (place := posixpath.normpath(path)) == "." else place for path in tried)
    return next((place for place in places if place in present and place not in bare), None)


def _names_split(stored: str) -> bool:
    return not words.SPLITS.keys().isdisjoint(re.split(r"[\\/]", stored.lower()))


def _outside(store: Store, home: str, base: str, stored: str) -> str | None:
    if not store.is_local:
        return None
    place = os.path.normpath(os.path.join(store.locate(home), base, stored)).replace(os.sep, "/")
    return place if os.path.exists(place) and not (place + "/").startswith(store.root + "/") else None


def with_base_in(copy: str, text: str, path: str, store: Store) -> str:
    """`path:` names the original, if only on another machine. It becomes the copy's folder that holds the splits."""
    base, train = (
        re.search(rf"""(?m)^{key}\s*:[ \t]*\[?['"]?([^\r\n#'",\]]*[^\s#'",\]])""", text) for key in ("path", "train")
    )
    if not base or base[1].startswith(copy) or not base[1].strip("./"):
        return text
    home = folder_of(path)
    folders = [*(posixpath.join(start, tail) for tail in tails_of(base[1]) for start in (home, "")), home]
    holding = (each for each in folders if train and os.path.exists(joined(store.locate(each), train[1])))
    return f"{text[: base.start(1)]}{posixpath.join(copy, next(holding, home)).rstrip('/')}{text[base.end(1) :]}"
