"""Quicker ways to the facts of the commonest formats. They give what the ordinary way would.

With `--deep`, they are given a list, `kept`. One that comes by the pixels adds them to it, and saves a second decode.
"""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from labelcheck.formats import decoders, jpeg, png
from labelcheck.formats.picture import open_picture
from labelcheck.formats.raster import Array
from labelcheck.formats.refusals import Budget
from labelcheck.measure import png_runs, seams
from labelcheck.measure.raster_facts import colors_of, summarise
from labelcheck.model.facts import Facts, View


def _measure_png(data: bytes, view: View, budget: Budget, kept: list[Array] | None = None) -> Facts:
    intact = None
    if header := png.parse_header(data):
        budget.admit((header.height, header.width), streamed=True)
        plain = png.parse_plain(data, header)
        kept = None if budget.is_heavy((header.height, header.width, 4)) else kept
        if plain and (counted := _count_plain_label(plain, view, kept)):
            return counted
        if plain and ((view == "image" and kept is not None and _decodes(data, header, kept)) or png.is_intact(plain)):
            intact = header.facts()
    return _finish(data, "PNG", view, budget, intact)


def _decodes(data: bytes, header: png.Header, kept: list[Array]) -> bool:
    """Of a plain file, libpng reads the stream to its end, and says so if anything is wrong with it."""
    if header.depth != 8 or header.color == png.PALETTE:
        return False
    pixels, chatter = decoders.opencv_read(data, decoders.UNCHANGED)
    if pixels is None or chatter:
        return False
    kept.append(pixels[..., 2::-1] if pixels.ndim == 3 else pixels)
    return True


def intact_photo(data: bytes, format: str, budget: Budget, kept: list[Array]) -> Facts | None:
    """One decoder gives both the verdict and all the pixels."""
    if format == "JPEG":
        return jpeg.intact_facts(data, budget, kept, whole=True)
    if not (header := png.parse_header(data)):
        return None
    budget.admit((header.height, header.width))
    is_plain = header.color in (png.GRAY, png.RGB) and png.parse_plain(data, header)
    return header.facts() if is_plain and _decodes(data, header, kept) else None


def _measure_jpeg(data: bytes, view: View, budget: Budget, kept: list[Array] | None = None) -> Facts:
    return _finish(data, "JPEG", view, budget, jpeg.intact_facts(data, budget, kept if view == "image" else None))


def _finish(data: bytes, format: str, view: View, budget: Budget, intact: Facts | None) -> Facts:
    if intact and view == "image":
        return replace(intact, over_pillow_limit=decoders.pillow_limit(intact.shape))
    return summarise(open_picture(data, format, view, budget, intact), view)


def _count_plain_label(plain: png.Plain, view: View, kept: list[Array] | None = None) -> Facts | None:
    """Where the view gives the stored bytes. Labels that need a closer look are left to the ordinary way."""
    gives_indices = view in ("ids", "pillow", "to-tensor")
    is_stored = plain.header.color == png.GRAY or (plain.header.color == png.PALETTE and gives_indices)
    if view in ("image", "glance", "pillow-alpha") or plain.header.depth != 8 or not is_stored:
        return None
    bands: list[Array] = []
    counter = png_runs.count(plain, None if kept is None else bands)
    if counter is None or (view != "target" and counter.step_share > seams.SEAM_SIGN):
        return None
    counts, facts = counter.counts(), replace(plain.header.facts(), divisor=255 * (view == "to-tensor"))
    if plain.has_transparency and (len(counts.packed) == 1 or not plain.palette):
        return None
    if kept is not None:
        kept.append(np.concatenate(bands))
    palette = colors_of(counts, plain.palette.ljust(768, b"\0")) if plain.palette else b""
    return replace(facts, counts=counts, palette=palette, over_pillow_limit=decoders.pillow_limit(facts.shape))


SHORTCUTS: dict[str, Callable[[bytes, View, Budget, list[Array] | None], Facts]] = {
    "PNG": _measure_png,
    "JPEG": _measure_jpeg,
}
