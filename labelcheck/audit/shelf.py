"""Arrays that wait in a temporary file, so that memory does not grow with the dataset."""

import os
from typing import BinaryIO

import numpy as np

from labelcheck.files.writing import explained
from labelcheck.formats.raster import Array


class Shelf:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._places: list[tuple[int, tuple[int, ...], str]] = []

    def append(self, array: Array) -> None:
        with explained("cannot write a temporary file. Set TMPDIR to a disk with free space"):
            self._places.append((self._file.seek(0, os.SEEK_END), array.shape, array.dtype.str))
            self._file.write(array.tobytes())

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: int) -> Array:
        start, shape, kind = self._places[index]
        self._file.seek(start)
        self._file.readinto(array := np.empty(shape, kind))  # type: ignore[attr-defined]
        return array
