"""Measure one file, wherever that runs."""

import dataclasses
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import BinaryIO

import numpy as np
import xxhash
from msgspec.structs import replace

from labelcheck.files.address import Ref
from labelcheck.formats.containers import may_be_picture
from labelcheck.formats.opening import open_file
from labelcheck.formats.raster import Array, OpenFile, Raster
from labelcheck.formats.reading import identify, open_raster
from labelcheck.formats.refusals import HEAVY_PIXELS, Budget, Refusal
from labelcheck.formats.table import BY_NAME, companions_of
from labelcheck.measure.raster_facts import summarise
from labelcheck.measure.shortcuts import SHORTCUTS
from labelcheck.model.facts import Facts, OwnReader, View


def measure(ref: Ref, view: View, budget: Budget, *, sketch: bool = False) -> Facts:
    if view == "digest":
        return Facts(digest=_digest_with_companions(ref))
    with open_file(ref) as file:
        opened = identify(file, ref, view, budget)
        if view == "moments":
            from labelcheck.measure.moments import moments_of  # It loads OpenCV, which takes its time.

            return moments_of(opened)
        if not sketch:
            return _plain_facts(opened, None)
        from labelcheck.measure.sketches.file_sketches import sketch_file  # So does this.

        kept: list[Array] = []
        facts = _plain_facts(opened, kept)
        return replace(facts, sketch=sketch_file(opened, facts, kept))


def measure_photo(data: bytes) -> Facts:
    """One that is stored inside another file."""
    return _plain_facts(identify(io.BytesIO(data), Ref(""), "image", Budget(HEAVY_PIXELS * 4)), None)


def _plain_facts(opened: OpenFile, kept: list[Array] | None) -> Facts:
    file, view, budget = opened.file, opened.view, opened.budget
    if isinstance(view, OwnReader):
        return summarise(open_raster(opened), view)
    if view == "image" and (BY_NAME[opened.format].is_container or companions_of(opened.path)):
        return _measure_part(open_raster(opened))
    if opened.member and view != "glance":
        facts = summarise(open_raster(opened), view)
        return replace(facts, arrays=tuple(_arrays_in(opened).items()))
    if shortcut := SHORTCUTS.get(opened.format):
        data = file.read()
        facts = shortcut(data, view, budget, kept)
    else:
        facts = summarise(open_raster(opened), view)
    if view != "image" or (not budget.is_heavy(facts.shape) and _is_blank(opened)):
        return facts
    return replace(facts, digest=xxhash.xxh3_64_intdigest(data) if shortcut else _digest(file))


def list_arrays(ref: Ref, budget: Budget) -> dict[str, tuple[int, ...] | None]:
    with open_file(ref) as file:
        return _arrays_in(identify(file, ref, "glance", budget))


def _arrays_in(opened: OpenFile) -> dict[str, tuple[int, ...] | None]:
    format = BY_NAME[opened.format]
    opened.file.seek(0)
    shapes = import_module(f"labelcheck.formats.{format.module}").shapes(opened.file) if format.is_container else {}
    return {key: shape for key, shape in shapes.items() if may_be_picture(shape)}


def _measure_part(raster: Raster) -> Facts:
    """An image whose bytes are not just those of its file. So its digest is that of its pixels."""
    digest, extremes = xxhash.xxh3_64(), set[object]()

    def strips() -> Iterator[Array]:
        for strip in raster.strips():
            digest.update(np.ascontiguousarray(strip).view(np.uint8).data)
            if len(extremes) < 2:
                extremes.update((strip.min(), strip.max()))
            yield strip

    facts = summarise(dataclasses.replace(raster, strips=strips), "image")
    return replace(facts, digest=digest.intdigest()) if len(extremes) > 1 else facts


def _is_blank(opened: OpenFile) -> bool:
    if not may_be_blank(opened.file):
        return False
    opened.file.seek(0)
    try:
        return is_blank(open_raster(opened._replace(view="ids")))
    except Refusal:  # It is a valid image, though it could not be a label.
        return False


def _digest(file: BinaryIO) -> int:
    file.seek(0)
    digest = xxhash.xxh3_64()
    while piece := file.read(1 << 22):
        digest.update(piece)
    return digest.intdigest()


def _digest_with_companions(ref: Ref) -> int:
    with open_file(ref) as file:
        digest = _digest(file)
    for path in companions_of(ref.path):
        with suppress(OSError), open_file(Ref(path)) as file:
            digest ^= _digest(file)
    return digest


_SMALL_BYTES = 2048
_PROBE_BYTES = 1024
_MOST_DEFLATED = 0.25
_EVERY_BYTE, _FEWEST_ABSENT = bytes(range(256)), 32


def may_be_blank(file: BinaryIO) -> bool:
    """In every format, a blank picture is tiny, or its bytes repeat."""
    size = file.seek(0, os.SEEK_END)
    file.seek(size // 2)
    probe = file.read(_PROBE_BYTES)
    is_varied = len(_EVERY_BYTE.translate(None, probe)) < _FEWEST_ABSENT  # This spares most photos the deflating.
    return size < _SMALL_BYTES or (not is_varied and len(zlib.compress(probe, 1)) < _MOST_DEFLATED * _PROBE_BYTES)


def is_blank(raster: Raster) -> bool:
    first = None
    for strip in raster.strips():
        pixels = strip.reshape(-1, strip.shape[-1] if raster.planes == "last" else 1)
        first = pixels[:1].copy() if first is None else first
        if (pixels != first).any():
            return False
    return first is not None
