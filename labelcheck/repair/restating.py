"""Write a label with other values, stored as the labels of a dataset are. This runs in workers."""

import io

import numpy as np
from PIL import Image

from labelcheck.files.address import Ref
from labelcheck.formats.opening import open_file
from labelcheck.formats.raster import Array
from labelcheck.formats.reading import identify, open_raster
from labelcheck.formats.refusals import Budget, Refusal
from labelcheck.measure.pixel_fates import see_pixels
from labelcheck.model.facts import Facts, Number, View
from labelcheck.model.loader import Loader
from labelcheck.repair.rewriting import Written
from labelcheck.workers.jobs import FileJob

_LOSSLESS = ("PNG", "TIFF", "BMP", "PNM")
_TYPES = {"1": bool, "L": np.uint8, "P": np.uint8, "I;16": np.uint16, "RGB": np.uint8, "RGBA": np.uint8}


def can_be_a_model(facts: Facts) -> bool:
    """Whether a label can be written as this one is. A map would lose its place on the earth."""
    is_plain = len(facts.shape) == 2 and not (facts.problem or facts.footprint or facts.is_wide_color or facts.alpha)
    return is_plain and facts.format in _LOSSLESS and facts.mode in _TYPES


class Restate(FileJob, frozen=True):
    view: View
    table: dict[Number, int]
    """From each value that the view gives, to the one to store. A colour is 0xRRGGBB."""
    model: Ref
    """A label whose format, mode and palette are taken."""

    def run(self, budget: Budget) -> Written:
        with open_file(self.file) as file:
            raster = open_raster(identify(file, self.file, self.view, budget))
            seen = see_pixels(raster, Loader())
        if seen.shape != raster.facts.shape or len(seen.shape) != 2 or {*seen.stored} - self.table.keys():
            raise Refusal("unreadable-file", "cannot be rewritten: it is no flat picture of known values")
        with open_file(self.model) as file, Image.open(file) as model:
            mode, format, palette = model.mode.replace("I;16B", "I;16"), model.format, model.getpalette()
        mode = "I;16" if mode == "I" else mode
        values: Array = np.array([self.table[value] for value in seen.stored], np.uint32)
        if mode.startswith("RGB"):
            values = np.stack([values >> 16, values >> 8 & 255, values & 255, values | 255][: len(mode)], axis=-1) & 255
        picture = Image.fromarray(seen.painted(values.astype(_TYPES[mode])))
        if mode == "P" and palette:
            picture.putpalette(palette + [0] * (768 - len(palette)))
        picture.save(buffer := io.BytesIO(), format)
        return Written(content=buffer.getvalue())
