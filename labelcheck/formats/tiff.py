"""TIFF: Pillow or the named reader, and tifffile only for stacks, many bands and kinds that Pillow lacks."""

import io
import logging
import math
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import msgspec
import tifffile

from labelcheck.errors import install_hint
from labelcheck.formats import decoders, geotiff, tiff_kinds
from labelcheck.formats.arrays import Planes, array_raster, squeezed
from labelcheck.formats.picture import open_picture
from labelcheck.formats.png import Damage, Inflater
from labelcheck.formats.raster import OpenFile, Raster, in_strips
from labelcheck.formats.refusals import Budget, Refusal, corrupt, describe
from labelcheck.model.facts import MOST_CHANNELS, UNSUPPORTED, Facts, View, library_of

_JPEGS = (tifffile.COMPRESSION.JPEG, tifffile.COMPRESSION.OJPEG)


class _Errors(logging.Handler):
    """tifffile logs, and carries on, where a page or a tag lies past the end."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.is_broken = False

    def emit(self, record: logging.LogRecord) -> None:
        self.is_broken |= bool(re.search(r">.*page|invalid value offset", record.getMessage()))


def read(opened: OpenFile) -> Raster:
    data, view, budget = opened.file.read(), opened.view, opened.budget
    series = _first_series(data)
    if series is None:
        return open_picture(data, "TIFF", view, budget)
    page = series.keyframe
    budget.admit((math.prod(series.shape) // math.prod(page.shape) * page.imagelength, page.imagewidth))
    _check_deflate(data, series)
    is_stack = math.prod(series.shape) > math.prod(page.shape) or page.imagedepth > 1
    raster = _read(data, series, view, budget, is_stack=is_stack)
    ambiguity = tiff_kinds.ambiguity(page, is_stack=is_stack) or raster.facts.ambiguity
    facts = msgspec.structs.replace(
        raster.facts,
        ambiguity=ambiguity,
        footprint=geotiff.footprint_of(page),
        tiff_orientation=tiff_kinds.orientation_of(page),
    )
    if view == "image" and (marker := geotiff.marker_of(page)):
        with suppress(Refusal):  # Of a photo, Pillow gives no pixels.
            stored = raster if facts.read_by == "tifffile" else _through_tifffile(series)
            raster = replace(stored, facts=facts, nodata=marker)
    tags = geotiff.placing_tags(page)
    return replace(raster, facts=facts, encode=partial(geotiff.encode, tags=tags) if tags else None)


def _read(data: bytes, series: tifffile.TiffPageSeries, view: View, budget: Budget, *, is_stack: bool) -> Raster:
    page, library = series.keyframe, library_of(view)
    has_bands = page.samplesperpixel > (MOST_CHANNELS if series.dtype.name == "uint8" else 1)
    is_picture = not (is_stack or has_bands)
    refusal = None
    if is_picture or library:
        try:
            return open_picture(data, "TIFF", view, budget)
        except Refusal as error:
            if error.problem.rule != "corrupt-file":
                raise
            refusal = error

    refused_by = _refusers(data)
    if "pillow" in refused_by:
        if tiff_kinds.is_malformed(page):
            raise refusal or corrupt("the TIFF directory is damaged: a required tag is lost, or is there twice")
        if not is_stack and not tiff_kinds.pillow_lacks(page):
            raise refusal or corrupt("Pillow cannot load this TIFF, though it reads others of its kind")
    elif refusal and is_picture and page.compression in _JPEGS:
        raise refusal  # tifffile passes over libjpeg's complaints.
    try:
        raster = _through_tifffile(series)
    except Refusal as error:
        is_excused = error.problem.rule == UNSUPPORTED and ("pillow" in refused_by or not is_picture)
        raise error if is_excused else refusal or error from None

    # The file is valid. What remains is which library supports it.
    facts = msgspec.structs.replace(raster.facts, refused_by=refused_by)
    if library in refused_by:
        raise Refusal("unreadable-file", f"{view} cannot open this valid TIFF ({facts.channels} x {facts.mode})")
    if "pillow" not in refused_by and (library or is_picture):
        return open_picture(data, "TIFF", view, budget, intact=Facts(format="TIFF", refused_by=refused_by))
    if library:
        return open_picture(data, "TIFF", view, budget, intact=facts)
    return replace(raster, facts=msgspec.structs.replace(facts, read_by="tifffile"))


def _refusers(data: bytes) -> tuple[str, ...]:
    reads = {
        "pillow": decoders.pillow_loads(data, "TIFF"),
        "opencv": decoders.opencv_read(data, decoders.UNCHANGED)[0] is not None,
    }
    return tuple(library for library, can in reads.items() if not can)


def _first_series(data: bytes) -> tifffile.TiffPageSeries | None:
    """None if tifffile makes no sense of the file."""
    errors = _Errors()
    logging.getLogger("tifffile").addHandler(errors)
    try:
        # A companion file that the metadata names is never opened, since the data has no path.
        series = tifffile.TiffFile(io.BytesIO(data)).series[0]
        pages = [page for page in series.pages if page is not None]
        ends = [at + size for page in pages for at, size in zip(page.dataoffsets, page.databytecounts, strict=False)]
        if not (math.prod(series.shape) and math.prod(series.keyframe.shape)):
            return None
    except Exception:
        return None
    finally:
        logging.getLogger("tifffile").removeHandler(errors)
    if errors.is_broken:
        raise corrupt("image file is truncated or damaged: a TIFF directory points past its end")
    if max(ends, default=0) > len(data):
        raise corrupt(f"image file is truncated: {len(data):,} of {max(ends):,} bytes")
    return series


def _check_deflate(data: bytes, series: tifffile.TiffPageSeries) -> None:
    """libtiff stops once it has its pixels, before the checksum that would show them spoilt."""
    if series.keyframe.compression not in (tifffile.COMPRESSION.ADOBE_DEFLATE, tifffile.COMPRESSION.DEFLATE):
        return
    for page in (page for page in series.pages if page is not None):
        for at, size in zip(page.dataoffsets, page.databytecounts, strict=False):
            inflater = Inflater(data[at : at + size])
            try:
                while inflater.read(1 << 20):
                    pass
            except Damage as damage:
                raise corrupt(str(damage).replace("IDAT", "a deflate strip")) from None


def _lacks_codec(page: tifffile.TiffPage) -> bool:
    """Only for a scheme that tifffile knows. Any other number is damage."""
    lacks_decoder = (
        isinstance(page.compression, tifffile.COMPRESSION) and page.compression not in tifffile.TIFF.DECOMPRESSORS
    )
    lacks_predictor = (
        isinstance(page.predictor, tifffile.PREDICTOR) and page.predictor not in tifffile.TIFF.UNPREDICTORS
    )
    return (lacks_decoder or lacks_predictor) and not find_spec("imagecodecs")


def _through_tifffile(series: tifffile.TiffPageSeries) -> Raster:
    try:
        # tifffile fills in zeros for the strips that a page does not list.
        if any(page is not None and len(page.dataoffsets) < math.prod(page.chunked) for page in series.pages):
            raise ValueError("a page has fewer strips than its size needs")
        pixels = series.asarray(maxworkers=1)
    except MemoryError:
        raise
    except Exception as error:
        if isinstance(error, ImportError | NotImplementedError) or _lacks_codec(series.keyframe):
            message = f"TIFFs of this kind need imagecodecs: {install_hint('imagecodecs', 'tiff')}"
            raise Refusal(UNSUPPORTED, message, lasting=False) from None
        raise corrupt(f"the TIFF data is damaged: {describe(error)}") from None
    pixels = pixels.reshape(squeezed(pixels.shape))
    return array_raster("TIFF", pixels.shape, pixels.dtype, lambda: in_strips(pixels), _planes(series, pixels.shape))


def _planes(series: tifffile.TiffPageSeries, shape: tuple[int, ...]) -> Planes | None:
    """Where the file says that its channels are. Grey pages are the slices of a volume, however few they are."""
    axes = [axis for axis, side in zip(series.axes, series.shape, strict=True) if side > 1]
    if len(shape) < 3 or axes[-1] == "S":
        return "last" if len(shape) > 2 else "none"
    if axes[0] in "SC":
        return "first"
    # tifffile stores an array with its channels last as pages that are a few pixels wide.
    return "none" if len(shape) == 3 and shape[-1] > MOST_CHANNELS else None
