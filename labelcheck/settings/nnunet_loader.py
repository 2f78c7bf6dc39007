"""How nnU-Net v2 reads the files of one dataset."""

import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations

from labelcheck.model.facts import Facts

NATURAL, SIMPLE_ITK, TIFF_3D, NIBABEL = "NaturalImage2DIO", "SimpleITKIO", "Tiff3DIO", "NibabelIO"
ENDINGS = {
    NATURAL: (".png", ".bmp", ".tif"),
    SIMPLE_ITK: (".nii.gz", ".nrrd", ".mha", ".gipl"),
    TIFF_3D: (".tif", ".tiff"),
    NIBABEL: (".nii", ".nii.gz"),
}
"""Its readers, in the order in which it tries them."""

_CHANNELS = {"LA": 2, "RGB": 3, "YCbCr": 3, "RGBA": 4, "CMYK": 4}
_MOST_SHEAR = 1e-4

Spacing = tuple[float, ...]


@dataclass(frozen=True)
class NnunetLoader:
    channels: int
    readers: tuple[str, ...]
    """The candidates. None is known for a reader of the user's own."""
    reorients: bool = False
    first_image: str = ""
    """The first candidate that can open this file reads all the others."""
    spacings: Mapping[str, Spacing | None] = field(default_factory=dict, compare=False)
    """For TIFF stacks: what the JSON file beside each one says, or None if it is malformed."""

    def settled_by(self, first_image: Facts) -> "NnunetLoader":
        able = tuple(reader for reader in self.readers if not refusal(reader, first_image))
        return self if first_image.problem else replace(self, readers=able[:1] or self.readers)

    def reader_for(self, image: Facts) -> str:
        """Where the first image was not seen, as in the hook, a TIFF is taken to be like it."""
        readers = self.settled_by(image).readers if TIFF_3D in self.readers else self.readers
        return readers[0] if readers else ""


def array_shape(reader: str, facts: Facts) -> tuple[int, ...]:
    """The array that the reader makes of a file, channels first."""
    if reader == NATURAL and len(facts.shape) == 3 and facts.channels == 1 and facts.shape[0] in (3, 4):
        return facts.shape  # scikit-image takes so few pages for colours.
    return 3 if gives_colors(reader, facts) else _CHANNELS.get(facts.mode, facts.channels), *facts.shape


def gives_colors(reader: str, facts: Facts) -> bool:
    """scikit-image applies a palette, except in a TIFF."""
    return reader == NATURAL and facts.mode == "P" and facts.format != "TIFF"


def refusal(reader: str, facts: Facts) -> str | None:
    """Why the reader does not open a valid file."""
    channels, *sides = array_shape(reader, facts)
    if reader == NATURAL and (len(sides) > 2 or channels not in (1, 3, 4)):
        return "it takes only 2D pictures of 1, 3 or 4 channels"
    if reader == TIFF_3D and len(sides) + (channels > 1) != 3:
        return "it takes only stacks with three axes"
    if reader == NIBABEL and channels > 1:
        return "it takes only volumes with three axes"
    if reader == SIMPLE_ITK and channels > 1:
        return f"it holds {channels} channels, and nnU-Net needs a file for each"
    if reader == SIMPLE_ITK and "simpleitk" in facts.refused_by:
        return "it is NIfTI-2. Save it as NIfTI-1, or name NibabelIO as overwrite_image_reader_writer"
    if reader == SIMPLE_ITK and _is_sheared(facts):
        return "the axes are not at right angles. Resample it, or name NibabelIO as overwrite_image_reader_writer"
    return None


def _is_sheared(facts: Facts) -> bool:
    if not facts.geometry or facts.geometry.has_qform:
        return False
    units = [[part / (math.hypot(*axis) or 1) for part in axis] for axis in facts.geometry.axes]
    rows = zip(*units, strict=True)
    return any(abs(sum(map(operator.mul, a, b))) > _MOST_SHEAR for a, b in combinations(rows, 2))
