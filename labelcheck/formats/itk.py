"""NRRD and MetaImage files through SimpleITK, which is nnU-Net's reader for them."""

import math
import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, BinaryIO

import msgspec
import numpy as np

from labelcheck.files.address import Ref
from labelcheck.formats import itk_headers
from labelcheck.formats.arrays import Planes, array_raster
from labelcheck.formats.libraries import library_for
from labelcheck.formats.opening import open_file
from labelcheck.formats.raster import Array, OpenFile, Raster, in_strips
from labelcheck.formats.refusals import Refusal, corrupt, describe, refuse_pointer
from labelcheck.formats.table import FORMATS
from labelcheck.model.facts import MOST_CHANNELS, Geometry

_READERS = {"NRRD": "NrrdImageIO", "MetaImage": "MetaImageIO"}
_WHOLE_FILE = {"NRRD": "nrrd", "MetaImage": "mha"}
_PIECE = 1 << 20


def read(opened: OpenFile) -> Raster:
    sitk = library_for(opened.format, "itk")
    if FORMATS.get(opened.extension) != opened.format:
        raise Refusal("unreadable-file", f"a {opened.format} file, which SimpleITK does not open under this name")
    header = itk_headers.read(opened)
    with ExitStack() as stack:
        data = stack.enter_context(_open_data(opened, header.data_file)) if header.data_file else opened.file
        data.seek(0)
        refuse_pointer(data.read(128))
        reader = sitk.ImageFileReader()
        reader.SetImageIO(_READERS[opened.format])
        reader.SetFileName(stack.enter_context(_on_disk(opened, header.data_file, data)))
        try:
            reader.ReadImageInformation()
            size, bands = reader.GetSize()[::-1], reader.GetNumberOfComponents()
            opened.budget.admit(size if bands <= MOST_CHANNELS else (*size, bands))
            image = reader.Execute()
        except RuntimeError as error:
            raise _refusal(error) from None
        pixels = np.asarray(_Voxels(image, sitk.GetArrayViewFromImage(image)))
        if header.deflated_from is not None:
            _check_stream(
                data, header.deflated_from, header.deflated_size, pixels.nbytes * (opened.format == "MetaImage")
            )

    planes: Planes = "last" if pixels.ndim > len(size) else "none"
    if len(size) > 3 and planes == "none":  # Further axes hold channels, as in NIfTI.
        planes = "first" if math.prod(size[:-3]) > 1 else "none"
    voxels = pixels.reshape(-1, *size[-3:]) if planes == "first" else pixels
    voxels = voxels.reshape(size[-3:] if len(size) > 1 else (1, -1)) if planes == "none" else voxels
    raster = array_raster(opened.format, voxels.shape, voxels.dtype, lambda: in_strips(voxels), planes)

    def encode(values: Array) -> bytes:
        """Always one file, with the voxels after the header."""
        copy = sitk.GetImageFromArray(values.reshape(size), isVector=False)
        copy.CopyInformation(image)
        for key in image.GetMetaDataKeys():
            if not key.startswith(("ITK_", "NRRD_")):
                copy.SetMetaData(key, image.GetMetaData(key))
        with tempfile.TemporaryDirectory(prefix="labelcheck-") as folder:
            sitk.WriteImage(copy, path := f"{folder}/label.{_WHOLE_FILE[opened.format]}", useCompression=True)
            with open(path, "rb") as file:
                return file.read()

    return replace(raster, facts=msgspec.structs.replace(raster.facts, geometry=_geometry(image)), encode=encode)


class _Voxels:
    """Keeps an image alive as long as any array that looks into it, which saves a copy of the volume."""

    def __init__(self, image: Any, view: Array) -> None:
        self._owners, self.__array_interface__ = (image, view), view.__array_interface__


def _refusal(error: RuntimeError) -> Exception:
    if "Failed to allocate memory" in str(error) or "bad_alloc" in str(error):
        return MemoryError()
    # The last line has the cause. Addresses and paths would make the message differ from run to run.
    cause = re.sub(r"^.*(?:ERROR: (?:\w+\(\w+\): )?|\[nrrd\] \w+: )", "", str(error).strip().rpartition("\n")[2])
    if cause.startswith("Reason:") or "/" in cause:  # MetaIO gives whatever the last system call left behind.
        cause = "the header is damaged, or the file holds fewer voxels than it declares"
    return corrupt(f"SimpleITK cannot read it: {describe(ValueError(cause))}")


def _open_data(opened: OpenFile, name: str) -> BinaryIO:
    try:
        return open_file(Ref(os.path.join(os.path.dirname(opened.path), name)))
    except (FileNotFoundError, NotADirectoryError):
        raise Refusal("unreadable-file", f"its data file, {name}, is not there", lasting=False) from None


@contextmanager
def _on_disk(opened: OpenFile, data_name: str, data: BinaryIO) -> Iterator[str]:
    """SimpleITK opens only local files, with names in UTF-8. Others get a temporary copy."""
    path = opened.path
    if os.path.isfile(path) and path == os.fsencode(path).decode(errors="replace"):
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="labelcheck-") as folder:
        name = f"labelcheck-header.{opened.extension}"
        for each, source in ((name, opened.file), (data_name, data))[: 2 if data_name else 1]:
            source.seek(0)
            with open(f"{folder}/{each}", "wb") as copy:
                shutil.copyfileobj(source, copy)
        yield f"{folder}/{name}"


def _check_stream(file: BinaryIO, start: int, declared: int | None, needed: int) -> None:
    """SimpleITK does not heed the checksum, and returns spoilt voxels."""
    file.seek(start)
    inflater, size = zlib.decompressobj(zlib.MAX_WBITS | 32), 0
    try:
        while not inflater.eof:
            piece = inflater.unconsumed_tail or file.read(_PIECE)
            size += (gained := len(inflater.decompress(piece, 4 * _PIECE)))
            if not (piece or gained):
                break
    except zlib.error as error:
        raise corrupt(f"the compressed data is damaged: {describe(error)}") from None
    if not inflater.eof or size < needed:
        raise corrupt("the file is truncated: its compressed data ends early")
    if declared and file.tell() - len(inflater.unused_data) - start > declared:
        raise corrupt("its CompressedDataSize is too small, so SimpleITK does not read all of it")


def _geometry(image: Any) -> Geometry:
    axes, zooms = image.GetDimension(), image.GetSpacing()[:3]
    count, affine = len(zooms), np.eye(3, 4)
    affine[:count, :count] = np.reshape(image.GetDirection(), (axes, axes))[:count, :count] * zooms
    affine[:count, 3] = image.GetOrigin()[:count]
    affine[:2] *= -1  # ITK's axes point left and back. NIfTI's, which `Geometry` follows, point right and forward.
    return Geometry(tuple(affine.ravel().tolist()), zooms, has_qform=True)
