"""The colour tables and id maps of well-known datasets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

VOID = 255
REFUSED = -999
"""What a map gives for a stored id that must not occur. No loss accepts it."""


@dataclass(frozen=True)
class Table:
    """From stored value or colour (0xRRGGBB) to id."""

    source: str
    """What to pass on the command line to get this table."""
    ids: Mapping[int, int] = field(compare=False)
    names: Mapping[int, str] = field(default_factory=dict, compare=False)
    remark: str = field(default="", compare=False)
    """Names the columns of numbers that were not used."""


def voc_color(index: int) -> int:
    """The VOC palette deals the bits of an id to R, G and B in turn, from the top bit down."""
    return sum((index >> bit & 1) << (23 - 8 * (bit % 3) - bit // 3) for bit in range(8))


# Name, label id and colour, in the order of the train ids.
_CITYSCAPES = (
    ("road", 7, 0x804080),
    ("sidewalk", 8, 0xF423E8),
    ("building", 11, 0x464646),
    ("wall", 12, 0x66669C),
    ("fence", 13, 0xBE9999),
    ("pole", 17, 0x999999),
    ("traffic light", 19, 0xFAAA1E),
    ("traffic sign", 20, 0xDCDC00),
    ("vegetation", 21, 0x6B8E23),
    ("terrain", 22, 0x98FB98),
    ("sky", 23, 0x4682B4),
    ("person", 24, 0xDC143C),
    ("rider", 25, 0xFF0000),
    ("car", 26, 0x00008E),
    ("truck", 27, 0x000046),
    ("bus", 28, 0x003C64),
    ("train", 31, 0x005064),
    ("motorcycle", 32, 0x0000E6),
    ("bicycle", 33, 0x770B20),
)
_CITYSCAPES_VOID = (0, 0x6F4A00, 0x510051, 0xFAAAA0, 0xE6968C, 0xB4A5B4, 0x966464, 0x96785A, 0x00005A, 0x00006E)
_CAMVID = {
    "sky": 0x808080,
    "building": 0x800000,
    "pole": 0xC0C080,
    "road": 0x804080,
    "pavement": 0x3C28DE,
    "tree": 0x808000,
    "sign": 0xC08080,
    "fence": 0x404080,
    "car": 0x400080,
    "pedestrian": 0x404000,
    "bicyclist": 0x0080C0,
    "void": 0x000000,
}
# The original release: name, colour, and the one of SegNet's classes that it belongs to.
_CAMVID_32 = (
    ("animal", 0x408040, "pedestrian"),
    ("archway", 0xC00080, "building"),
    ("bicyclist", 0x0080C0, "bicyclist"),
    ("bridge", 0x008040, "building"),
    ("building", 0x800000, "building"),
    ("car", 0x400080, "car"),
    ("cart, luggage or pram", 0x4000C0, "pedestrian"),
    ("child", 0xC08040, "pedestrian"),
    ("pole", 0xC0C080, "pole"),
    ("fence", 0x404080, "fence"),
    ("driving lane marking", 0x8000C0, "road"),
    ("other lane marking", 0xC00040, "road"),
    ("text", 0x808040, "sign"),
    ("motorcycle", 0xC000C0, "bicyclist"),
    ("other moving", 0x804040, "car"),
    ("parking block", 0x40C080, "pavement"),
    ("pedestrian", 0x404000, "pedestrian"),
    ("road", 0x804080, "road"),
    ("road shoulder", 0x8080C0, "pavement"),
    ("sidewalk", 0x0000C0, "pavement"),
    ("sign", 0xC08080, "sign"),
    ("sky", 0x808080, "sky"),
    ("SUV or pickup", 0x4080C0, "car"),
    ("traffic cone", 0x000040, "pole"),
    ("traffic light", 0x004040, "sign"),
    ("train", 0xC04080, "car"),
    ("tree", 0x808000, "tree"),
    ("truck or bus", 0xC080C0, "car"),
    ("tunnel", 0x400040, "building"),
    ("other vegetation", 0xC0C000, "tree"),
    ("void", 0x000000, "void"),
    ("wall", 0x40C000, "building"),
)
_VOC = (
    "background aeroplane bicycle bird boat bottle bus car cat chair cow diningtable dog horse motorbike person "
    "pottedplant sheep sofa train tvmonitor"
)
_COCO_UNUSED = (11, 25, 28, 29, 44, 65, 67, 68, 70, 82, 90)

VOC_NAMES = dict(enumerate(_VOC.split()))
CAMVID_NAMES = dict(enumerate(_CAMVID))
CITYSCAPES_NAMES = {i: name for i, (name, _, _) in enumerate(_CITYSCAPES)}

_cityscapes_ids = dict.fromkeys(range(-1, 34), VOID) | {label: i for i, (_, label, _) in enumerate(_CITYSCAPES)}
_cityscapes_colors = dict.fromkeys(_CITYSCAPES_VOID, VOID) | {rgb: i for i, (_, _, rgb) in enumerate(_CITYSCAPES)}
_camvid_colors = {rgb: i for i, rgb in enumerate(_CAMVID.values())}
_camvid_colors |= {rgb: _camvid_colors[_CAMVID[group]] for _, rgb, group in _CAMVID_32}
_coco_used = [value for value in range(182) if value not in _COCO_UNUSED]

COLORS = {
    table.source: table
    for table in (
        Table("voc", {voc_color(i): i for i in range(256)}, VOC_NAMES),
        Table("cityscapes", _cityscapes_colors, CITYSCAPES_NAMES),
        Table("camvid", _camvid_colors, CAMVID_NAMES),
        Table(
            "camvid32",
            {rgb: i for i, (_, rgb, _) in enumerate(_CAMVID_32)},
            {i: name for i, (name, _, _) in enumerate(_CAMVID_32)},
        ),
    )
}
MAPS = {
    table.source: table
    for table in (
        Table("cityscapes", _cityscapes_ids, CITYSCAPES_NAMES),
        Table("gta5", _cityscapes_ids | {34: VOID}, CITYSCAPES_NAMES),
        Table("trans4pass", _cityscapes_ids | {VOID: REFUSED}, CITYSCAPES_NAMES),
        Table("minus-one", {0: VOID} | {value: value - 1 for value in range(1, 256)}),
        Table("reduce-zero", {0: VOID} | {value: value - 1 for value in range(1, 255)}),
        Table("coco-stuff", {value: i for i, value in enumerate(_coco_used)} | dict.fromkeys(_COCO_UNUSED, REFUSED)),
    )
}


class RawIds(NamedTuple):
    """A dataset that is published with other ids than it is trained on."""

    cause: str
    dataset: str
    classes: int
    last: int
    """The highest raw id."""
    landmark: int
    """A raw id that nearly every label holds."""
    last_blank: int
    """Its test labels hold only void ids, up to this one."""
    maps: tuple[str, str]
    """The usual map, and the one for a variant that has one more id."""
    converter: str


RAW_IDS = (
    RawIds("cityscapes-label-ids", "Cityscapes", 19, 33, 7, 3, ("cityscapes", "gta5"), "createTrainIdLabelImgs"),
)
LAST_IS_VOID = {max(table.names) for table in COLORS.values() if table.names[max(table.names)] == "void"}
"""The numbers of classes for which a published table has its void right after them."""


def inline_table(ids: dict[int, int], key_format: str = "d") -> Table:
    return Table(",".join(f"{key:{key_format}}={value}" for key, value in ids.items()), ids)
