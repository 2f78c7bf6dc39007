"""NumPy's `.npz` files: a zip archive of `.npy` files, each read strip by strip."""

import io
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from labelcheck.formats import npy
from labelcheck.formats.containers import ShapesByKey, absent, only_key
from labelcheck.formats.libraries import blaming_the_file
from labelcheck.formats.raster import Array, OpenFile, Raster
from labelcheck.formats.refusals import Refusal


def _archive(file: BinaryIO) -> zipfile.ZipFile:
    file.seek(0)
    if file.read(4) not in (b"PK\3\4", b"PK\5\6"):  # The test by which `np.load` chooses.
        raise ValueError("it is not a zip archive")
    return zipfile.ZipFile(file)


def shapes(file: BinaryIO) -> ShapesByKey:
    found: dict[str, tuple[int, ...] | None] = {}
    with blaming_the_file("NumPy"), _archive(file) as archive:
        for name in archive.namelist():
            key = name.removesuffix(".npy")
            found[key] = None if name != key else ()
            with archive.open(name) as stream, suppress(Refusal):
                found[key] = npy.read_header(stream)[0]
    return found


def read(opened: OpenFile) -> Raster:
    key = opened.member or only_key(shapes(opened.file))
    with blaming_the_file("NumPy"):
        archive = _archive(opened.file)
        name = next((name for name in (key, f"{key}.npy") if name in archive.namelist()), None)
        if name is None:
            raise absent(key, shapes(opened.file), opened.view)
        stream = archive.open(name)
        stored_shape = npy.read_header(stream)[0]
        stream.seek(0)
        raster = npy.read_array(stream, archive.getinfo(name).file_size, opened)

    def strips() -> Iterator[Array]:
        with blaming_the_file("NumPy"):
            yield from raster.strips()

    def encode(pixels: Array) -> bytes:
        buffer = io.BytesIO()
        with blaming_the_file("NumPy"), zipfile.ZipFile(buffer, "w") as copy:
            for entry in archive.infolist():
                header = zipfile.ZipInfo(entry.filename, entry.date_time)
                header.compress_type = entry.compress_type
                with archive.open(entry) as old, copy.open(header, "w", force_zip64=True) as new:
                    if entry.filename == name:
                        np.save(new, pixels.reshape(stored_shape))
                    else:
                        shutil.copyfileobj(old, new)
        return buffer.getvalue()

    return replace(raster, strips=strips, encode=encode)
