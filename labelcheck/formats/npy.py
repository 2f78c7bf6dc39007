"""NumPy's `.npy` files, strip by strip."""

import io
import math
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from labelcheck.formats.arrays import array_raster, squeezed
from labelcheck.formats.raster import Array, OpenFile, Raster, in_strips, rows_per_strip
from labelcheck.formats.refusals import Refusal, corrupt, describe


def read_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """The shape, whether it is in Fortran's order, and the type."""
    readers = np.lib.format
    try:
        if (version := readers.read_magic(file)) not in ((1, 0), (2, 0), (3, 0)):
            raise ValueError(f"NumPy knows no version {version[0]}.{version[1]}")
        parse = readers.read_array_header_1_0 if version == (1, 0) else readers.read_array_header_2_0
        return parse(file)
    except Exception as error:
        raise corrupt(f"the .npy header is damaged: {describe(error)}") from None


def read(opened: OpenFile) -> Raster:
    size = opened.file.seek(0, io.SEEK_END)
    opened.file.seek(0)
    return read_array(opened.file, size, opened)


def read_array(file: IO[bytes], size: int, opened: OpenFile) -> Raster:
    """`file` is the opened file itself, or one of its members."""
    stored_shape, is_fortran, dtype = read_header(file)
    if dtype.hasobject:
        raise Refusal("unreadable-file", "it holds pickled Python objects, which are never loaded")
    if min(stored_shape, default=0) < 0:
        raise corrupt(f"the .npy header is damaged: the shape is {stored_shape}")
    shape = squeezed(stored_shape)
    start = file.tell()

    def strips() -> Iterator[Array]:
        file.seek(start)
        if is_fortran:
            yield from in_strips(np.frombuffer(file.read(needed), dtype).reshape(shape, order="F"))
            return
        step = rows_per_strip(shape)
        for top in range(0, shape[0], step):
            rows = min(step, shape[0] - top)
            yield np.frombuffer(file.read(needed // shape[0] * rows), dtype).reshape(rows, *shape[1:])

    raster = array_raster(opened.format, shape, dtype, strips)
    opened.budget.admit(raster.facts.shape, streamed=not is_fortran)
    needed, present = math.prod(shape) * dtype.itemsize, size - start
    if present < needed:
        raise corrupt(f"the file is truncated: {present:,} of {needed:,} bytes of data")
    return raster
