"""Encode a label as the loss sees it, in a form that every reader sees alike."""

import io
from typing import BinaryIO

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from labelcheck import phrases
from labelcheck.files.address import Ref
from labelcheck.formats.opening import open_file
from labelcheck.formats.raster import Array
from labelcheck.formats.reading import identify, open_raster
from labelcheck.formats.refusals import Budget, Refusal
from labelcheck.measure.alpha import alpha_in
from labelcheck.measure.pixel_fates import Seen, see_pixels
from labelcheck.measure.raster_facts import values_of
from labelcheck.model.facts import Facts, Number, Problem, View
from labelcheck.model.flat_greys import cuts_a_region, flat_greys
from labelcheck.model.loader import Fate, Loader, is_gray
from labelcheck.repair.meanings import Steps
from labelcheck.workers.jobs import FileJob


class Written(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    dropped: int = 0
    """Pixels that were set to the void value."""
    kept: int = 0
    extension: str = ""
    content: bytes = b""
    """Workers write no files."""


class Rewrite(FileJob, frozen=True):
    """Encode a label as the loss sees it."""

    view: View
    loader: Loader
    steps: Steps
    more: tuple[Ref, ...] = ()
    """Further labels in the same file."""

    def run(self, budget: Budget) -> Written:
        with open_file(self.file) as file:
            written = _rewrite_one(file, self.file, self, budget)
        for ref in self.more:
            again = _rewrite_one(io.BytesIO(written.content), ref, self, budget)
            written = replace(
                again,
                dropped=written.dropped + again.dropped,
                kept=max(written.kept, again.kept),
            )
        return written


def _rewrite_one(file: BinaryIO, ref: Ref, job: Rewrite, budget: Budget) -> Written:
    raster = open_raster(opened := identify(file, ref, job.view, budget))
    seen, facts = see_pixels(raster, job.loader), raster.facts
    if seen.shape != facts.shape:
        raise _unfit("it holds several planes, of which a plain label could keep only one")
    if facts.is_wide_color and job.loader.has_ids and not job.loader.colors and len(seen.stored) == 1:
        raise _unfit("it is in 16-bit colour, and the reader has cut its values down to one")
    if facts.colored and not (job.loader.colors or is_gray(seen.stored) or job.loader.threshold):
        raise _unfit("it is in colour, and --colors is not set")
    if alpha_in(raster, values_of(raster), is_plain=len(seen.stored) == 1) in ("shape", "cut-out", "absent"):
        raise _unfit("its shape is not in the channel that the reader takes")
    if facts.colored and not job.loader.colors and job.loader.threshold and not _parts_colors(seen, job.loader, facts):
        raise _unfit("--threshold does not part its colours. Pass --colors")
    is_brightness = facts.mode in ("P", "RGB", "RGBA") and not (facts.palette or job.loader.colors or job.loader.map)
    if is_brightness and not job.loader.has_ids and not job.loader.threshold and (greys := _flat_greys(seen)):
        cure = "Pass --classes to keep its classes, or --threshold for one foreground on black"
        raise _unfit(f"whole regions would become grey ({phrases.ranges(greys, 4)}), and not black or white. {cure}")
    values = [_new_value(job, value, fate) for value, fate in zip(seen.values, seen.fates, strict=True)]
    are_floats = isinstance(seen.stored[0], float)
    if facts.divisor == 1 and not (job.loader.has_ids or job.loader.scale or are_floats or facts.is_array):
        # The reader leaves this file unscaled, but will divide the 8-bit copy by 255.
        values = [value and (value if value in job.loader.ignored else 255 * value) for value in values]
    is_voided = np.array([value is None for value in values])
    pixels = seen.painted(_narrowest([job.steps.void if value is None else value for value in values]))

    old = opened.extension
    # Targets that are not divided by 255 as a picture would be keep their kind of file, and so their scale.
    if raster.encode:
        keeps_scale = are_floats and not (job.loader.has_ids or facts.is_array)
        extension, content = old, raster.encode(pixels.astype(np.float32) if keeps_scale else pixels)
    elif pixels.ndim == 2 and (job.loader.has_ids or not (facts.is_array or are_floats)):
        extension, content = "png", _png(pixels)
    else:
        pixels = pixels.astype(np.float32) if are_floats and not job.loader.has_ids else pixels
        extension, content = ("npy", _npy(pixels)) if facts.is_array else (old, _tiff(pixels))
    voided = int(seen.painted(is_voided).sum()) if is_voided.any() else 0
    kept = {*values} - {None, job.steps.void} if job.loader.ignored else {*values}
    return Written(dropped=voided, kept=len(kept), extension=extension, content=content)


def _parts_colors(seen: Seen, loader: Loader, facts: Facts) -> bool:
    """A colour counts by its brightest channel, so red on white would be all foreground."""
    brightest = replace(loader, threshold=None).see(seen.stored, facts)
    pixels = np.bincount(seen.places.ravel()).tolist()
    is_merged = len(seen.stored) > 1 and all(seen.values) and not is_gray(seen.stored)
    return not (is_merged or cuts_a_region(zip(brightest, pixels, strict=True), loader.threshold or 0))


def _flat_greys(seen: Seen) -> list[Number]:
    """Of a noisy colour that never gets near white, the brightest grey."""
    places = seen.places.ravel()
    starts = np.concatenate([places[:1], places[1:][places[1:] != places[:-1]]])
    pixels, runs = (np.bincount(each, minlength=len(seen.values)).tolist() for each in (places, starts))
    rows = zip(seen.values, pixels, runs, seen.fates, strict=True)
    tally = [(value or 0, size, run) for value, size, run, fate in rows if fate == "fine"]
    top = max((value for value, _, _ in tally), default=0)
    return flat_greys(tally, seen.divisor) or [top] * (0.1 < top / seen.divisor < 0.5)


def _unfit(why: str) -> Refusal:
    return Refusal("unreadable-file", f"cannot be rewritten: {why}")


def _new_value(job: Rewrite, value: Number | None, fate: Fate) -> Number | None:
    """None where an invalid value is to become the void."""
    new = job.steps.value_for(value, fate)
    if new is None and not job.steps.invalid_to_void:
        raise _unfit(f"it holds {'an unknown colour' if value is None else phrases.number(value)}")
    return new


def _narrowest(values: list[Number]) -> Array:
    table = np.array(values)
    if (table != np.round(table)).any():
        return table.astype(np.float32)
    fits = (kind for kind in (np.uint8, np.uint16, np.int16, np.int32) if (table.astype(kind) == table).all())
    return table.astype(next(fits, np.int64))


def _png(pixels: Array) -> bytes:
    """OpenCV writes it several times as fast as Pillow, which tries five filters on each row."""
    import cv2

    if pixels.dtype not in (np.uint8, np.uint16):
        raise _unfit(f"a PNG cannot hold its values ({pixels.min()} to {pixels.max()})")
    is_written, content = cv2.imencode(".png", pixels)
    if not is_written:
        raise _unfit(f"libpng writes no picture of {phrases.size(pixels.shape)}")
    return content.tobytes()


def _npy(pixels: Array) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, pixels)
    return buffer.getvalue()


def _tiff(pixels: Array) -> bytes:
    from labelcheck.formats.geotiff import encode

    return encode(pixels)
