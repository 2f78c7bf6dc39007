"""The settings and layouts of well-known datasets and trainers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from labelcheck.settings.tables import CAMVID_NAMES, CITYSCAPES_NAMES, VOC_NAMES, VOID


@dataclass(frozen=True)
class Preset:
    settings: Mapping[str, Any]
    """As in a config file."""
    labels: tuple[str, ...] = ()
    """A glob for each label set, where discovery might choose otherwise. Unused if nothing matches."""
    names: Mapping[int, str] = field(default_factory=dict)
    mapped_suffix: str = ""
    """Labels whose names end like this have been through the preset's map already."""
    has_unlabelled_images: bool = False
    description: str = ""
    """A JSON file beside the data that gives the classes."""
    editions: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Further settings, which apply if a label's path matches the regular expression."""
    casts_to_uint8: bool = False
    image_suffixes: tuple[str, ...] = ()
    label_suffixes: tuple[str, ...] = ()
    """Where it takes only the files whose names end so, in this letter case."""
    moot_rules: tuple[str, ...] = ()
    """Rules about ways of loading that this trainer does not use."""

    @property
    def maps(self) -> list[str]:
        return [layer["map"] for layer in (self.settings, *self.editions.values()) if "map" in layer]


_CITY = {"classes": 19, "ignore": [255]}
_OPENCV = {"reader": "opencv-gray", "scale": 255}

PRESETS = {
    "ade20k": Preset({"classes": 150, "reduce-zero-label": True}, ("**/annotations",)),
    "biped": Preset({"task": "edge"}, ("**/edge_maps",)),
    "camvid": Preset({"classes": 11, "ignore": [11]}, names=CAMVID_NAMES),
    "cityscapes": Preset(_CITY, names=CITYSCAPES_NAMES),
    "coco-stuff": Preset(
        {"classes": 171, "ignore": [255], "map": "coco-stuff"},
        mapped_suffix="_labelTrainIds",
        # MMSegmentation converts the 10k release to 1..171, with 0 for unlabelled.
        editions={r"(train|val|test)2014(/|_)[^/]*_labelTrainIds\.png$": {"reduce-zero-label": True}},
    ),
    "densepass": Preset(_CITY, names=CITYSCAPES_NAMES, has_unlabelled_images=True),
    "duts": Preset({"task": "saliency"}),
    "gta5": Preset(_CITY | {"map": "gta5"}, names=CITYSCAPES_NAMES, mapped_suffix="_labelTrainIds"),
    "nnunet": Preset(
        {"task": "segmentation"}, description="dataset.json", moot_rules=("sort-order", "mixed-image-mode")
    ),
    "oxford-pet": Preset(
        # Loaders subtract one, which sends a stored 0 out of range.
        {"classes": 3, "map": "0=-1,1=0,2=1,3=2"},
        ("**/trimaps",),
        {0: "pet", 1: "background", 2: "border"},
    ),
    "voc": Preset({"classes": 21, "ignore": [255]}, names=VOC_NAMES),
    "dexined": Preset(_OPENCV | {"task": "edge"}, ("**/edge_maps",)),
    "mmseg": Preset({"reader": "pillow", "image-reader": "opencv"}, casts_to_uint8=True),
    "pebal": Preset({"classes": 19, "ignore": [254, 255], "reader": "opencv-gray"}, names=CITYSCAPES_NAMES),
    "tracer": Preset(_OPENCV | {"task": "saliency"}, ("**/masks/*", "**/edges/*")),
    "trans4pass": Preset(
        _CITY | {"reader": "pillow"},
        names=CITYSCAPES_NAMES,
        mapped_suffix="_labelTrainIds",
        # Its main loader maps raw ids. Its adaptation scripts read train ids as they are.
        editions={r"_labelIds\.\w+$": {"map": "trans4pass"}},
    ),
}


def reducing(reduces: Any, ignored: Any) -> dict[str, Any]:
    """The settings of a loader that may send 0 to 255, whatever value its loss ignores."""
    is_lost = reduces is True and ignored != VOID
    return {"ignore": [ignored], **({"map": "reduce-zero"} if is_lost else {"reduce-zero-label": reduces})}
