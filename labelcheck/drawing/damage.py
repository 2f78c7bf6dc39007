"""Paint a damaged file as far as it decodes, and mark the rest."""

from typing import Any

import numpy as np
from msgspec.structs import replace
from PIL import Image

from labelcheck.drawing import layers
from labelcheck.formats.decoders import pillow_open, pillow_unlimited
from labelcheck.formats.opening import open_file
from labelcheck.formats.raster import Array
from labelcheck.formats.reading import identify
from labelcheck.formats.refusals import Budget, corrupt
from labelcheck.model.drawings import Drawing
from labelcheck.model.facts import View
from labelcheck.workers.jobs import FileJob

_MOST_PIXELS = 1 << 25
_GREY_MODES = ("L", "P", "I", "I;16")


class DrawDamaged(FileJob, frozen=True):
    """Paint as much of a damaged file as decodes."""

    view: View
    side: int

    def run(self, budget: Budget) -> Drawing:
        with open_file(self.file) as file:
            format, data = identify(file, self.file, self.view, budget).format, file.read()
        # Decoded twice, onto black and onto white: what the decoder never reached is what differs.
        picture, again = (_decoded_onto(fill, data, format, budget) for fill in ("black", "white"))
        is_missing = (np.atleast_3d(np.asarray(picture)) != np.atleast_3d(np.asarray(again))).any(axis=2)
        if is_missing.all():
            raise corrupt("nothing of it decodes")

        role = "image" if self.view == "image" else "label"
        if role == "label" and picture.mode in _GREY_MODES:
            picture = Image.fromarray(_colored(np.asarray(picture)))
        size = layers.scaled(picture.size, self.side / max(picture.size))
        shown = picture.convert("RGB").resize(size, None if role == "image" else Image.Resampling.NEAREST)
        if not is_missing.any():
            caption = f"The damaged {role}, as Pillow decodes it. Parts of it may be wrong."
            return replace(layers.stacked(shown), caption=caption)
        row = int(is_missing.any(axis=1).argmax())
        caption = f"The damaged {role}. Decoding stops in row {row:,} of {picture.height:,}; the rest is marked."
        return replace(layers.stacked(shown, None, layers.marks_on(is_missing, size)), caption=caption)


def _decoded_onto(fill: str, data: bytes, format: str, budget: Budget) -> Image.Image:
    """Pillow decodes into the buffer that it finds, and what it has written stays there when it fails."""
    with pillow_unlimited():
        picture: Any = pillow_open(data, format)
        budget.admit_for_drawing(picture.size[::-1], _MOST_PIXELS)
        budget.admit(picture.size[::-1])
        canvas = Image.new(picture.mode, picture.size, 255 * (fill == "white") if picture.mode == "P" else fill)
        picture.im = canvas.im
        try:
            picture.load()
        except (OSError, SyntaxError, ValueError):
            return canvas
    decoded: Image.Image = picture
    return decoded


def _colored(ids: Array) -> Array:
    values, places = np.unique(ids, return_inverse=True)
    return np.array([layers.class_color(int(value)) for value in values], np.uint8)[places.reshape(ids.shape)]
