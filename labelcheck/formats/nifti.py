"""NIfTI volumes through nibabel, slab by slab."""

import errno
import gzip
import math
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO

import msgspec
import numpy as np

from labelcheck.formats.arrays import array_raster
from labelcheck.formats.libraries import library_for
from labelcheck.formats.raster import STRIP_PIXELS, Array, OpenFile, Raster
from labelcheck.formats.refusals import Refusal, corrupt, describe
from labelcheck.model.facts import Geometry

_NIFTI_2_HEADER_BYTES = 540
_MILLIMETRES = {1: 1000.0, 3: 0.001}
"""By the code of the unit: metres and microns."""


def _load_volume(file: BinaryIO) -> tuple[Any, Any]:
    """The nibabel image, whose voxels are not read yet, and the stream that it reads from."""
    nibabel = library_for("NIfTI", "nifti")
    file.seek(0)
    is_zipped = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    stream: Any = gzip.GzipFile(fileobj=file) if is_zipped else file
    try:
        # The same test, in the same order, by which `nibabel.load` chooses.
        head, kinds = stream.read(nibabel.Nifti2Header.sizeof_hdr), (nibabel.Nifti1Image, nibabel.Nifti2Image)
        kind = next((kind for kind in kinds if kind.header_class.may_contain_header(head)), None)
        if kind is None:
            raise ValueError("nibabel cannot work out the file type")
        stream.seek(0)
        holders = kind.make_file_map({"image": stream})
        return kind.from_file_map(holders, mmap=False), stream
    except MemoryError:
        raise
    except Exception as error:
        raise corrupt(f"the NIfTI header is damaged: {describe(error)}") from None


def _refused_for_its_name(opened: OpenFile) -> tuple[str, ...]:
    """nibabel goes by the name. SimpleITK also reads a plain file that is named as gzipped."""
    is_zipped, is_named_so = opened.file.read(2) == b"\x1f\x8b", opened.extension == "nii.gz"
    if is_zipped and not is_named_so:
        raise Refusal("unreadable-file", f"it is gzipped, so nibabel cannot open it as .{opened.extension}")
    return ("nibabel",) if is_named_so and not is_zipped else ()


def read(opened: OpenFile) -> Raster:
    refused_by = _refused_for_its_name(opened)
    volume, stream = _load_volume(opened.file)
    if min(volume.shape, default=0) < 0:
        raise corrupt(f"the NIfTI header is damaged: the shape is {volume.shape}")
    width, height, slices, *rest = (*(int(side) for side in volume.shape), 1, 1, 1)
    channels = math.prod(rest)
    opened.budget.admit((slices, height, width), streamed=True)

    def strips() -> Iterator[Array]:
        step = max(1, STRIP_PIXELS // (width * height))
        try:
            voxels = volume.dataobj.reshape((width, height, slices * channels))
            for first in range(0, slices * channels, step):
                slab = voxels[:, :, first : first + step].T
                yield slab[slab.dtype.names[0]] if slab.dtype.names else slab
            while stream.read(1 << 20):  # Gzip's checksum is at the very end.
                pass
        except EOFError:
            raise corrupt("the file is truncated: compressed file ended before the end-of-stream marker") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise corrupt(f"the gzip stream is damaged: {describe(error)}") from None
        except (OSError, OverflowError, ValueError) as error:
            if getattr(error, "errno", None) not in (None, errno.EINVAL):  # That one is a seek far past the end.
                raise
            raise corrupt("the file is truncated: it holds fewer voxels than its header declares") from None

    dtype = np.dtype(np.uint8) if volume.get_data_dtype().names else volume.get_data_dtype()
    shape = (slices, height, width) if channels == 1 else (channels, slices, height, width)
    raster = array_raster("NIfTI", shape, dtype, strips, "none" if channels == 1 else "first")
    geometry = Geometry(
        affine=tuple(volume.affine[:3].ravel().tolist()),
        zooms=tuple(volume.header["pixdim"][1 : 1 + min(3, len(volume.shape))].tolist()),
        has_qform=bool(volume.header["qform_code"]),
        millimetres=_MILLIMETRES.get(int(volume.header["xyzt_units"]) & 7, 1.0),
    )
    refused_by += ("simpleitk",) if volume.header["sizeof_hdr"] == _NIFTI_2_HEADER_BYTES else ()
    is_scaled = bool(volume.dataobj.slope != 1 or volume.dataobj.inter)
    facts = msgspec.structs.replace(raster.facts, geometry=geometry, refused_by=refused_by, is_scaled=is_scaled)

    def encode(pixels: Array) -> bytes:
        copy = type(volume)(pixels.T.reshape(volume.shape), volume.affine, volume.header, dtype=pixels.dtype)
        content: bytes = copy.to_bytes()
        return gzip.compress(content, 6, mtime=0) if opened.extension == "nii.gz" else content

    return replace(raster, facts=facts, encode=encode)
