"""HDF5 files through h5py, slab by slab. Nothing that leads to another file is followed."""

import io
import math
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import Any, BinaryIO

from labelcheck.formats.arrays import array_raster, squeezed
from labelcheck.formats.containers import ShapesByKey, absent, only_key
from labelcheck.formats.libraries import blaming_the_file, library_for
from labelcheck.formats.raster import Array, OpenFile, Raster, rows_per_strip
from labelcheck.formats.refusals import Refusal, corrupt
from labelcheck.model.facts import UNSUPPORTED

_MOST_LINKS = 16
_MOST_KEYS = 10_000


def _library() -> Any:
    return library_for("HDF5", "hdf5")


def _elsewhere() -> Refusal:
    return Refusal(UNSUPPORTED, "an HDF5 array that is stored in another file, which is not followed")


def _dataset(root: Any, key: str) -> Any:
    """None if the key names no array. Each link is looked at first, since h5py would follow any."""
    h5py, node, steps, detours = _library(), root, key.split("/"), 0
    while steps:
        if (step := steps.pop(0)) in ("", "."):
            continue
        link = node.get(step, getlink=True) if isinstance(node, h5py.Group) else None
        if link is None or detours > _MOST_LINKS:
            return None
        if isinstance(link, h5py.HardLink):
            node = node[step]
        elif isinstance(link, h5py.SoftLink):
            node, steps, detours = root, posixpath.join(node.name, link.path).split("/") + steps, detours + 1
        else:
            raise _elsewhere()
    if not isinstance(node, h5py.Dataset):
        return None
    if node.is_virtual or node.external:
        raise _elsewhere()
    return node


def _is_ragged(dataset: Any) -> bool:
    """Rows of numbers that differ in length, such as encoded photos."""
    return _library().check_vlen_dtype(dataset.dtype) not in (None, str, bytes)


def _shapes(root: Any) -> ShapesByKey:
    keys: list[str | bytes] = []

    def note(key: str | bytes) -> bool | None:
        keys.append(key)
        return len(keys) >= _MOST_KEYS or None

    root.visit_links(note)
    found: dict[str, tuple[int, ...] | None] = {}
    for key in (key for key in keys if isinstance(key, str)):
        try:
            if (dataset := _dataset(root, key)) is not None:
                found[key] = None if _is_ragged(dataset) else dataset.shape or ()
        except Refusal:
            found[key] = None
    return found


def shapes(file: BinaryIO) -> ShapesByKey:
    with blaming_the_file("h5py"), _library().File(file, "r") as root:
        return _shapes(root)


def _require_filters(dataset: Any) -> None:
    """Blosc, Zstandard and others come as plugins. To lack one is no fault of the file."""
    plan = dataset.id.get_create_plist()
    is_plain = dataset.chunks and not plan.get_nfilters() and not dataset.dtype.hasobject
    if is_plain and dataset.id.get_storage_size() % (math.prod(dataset.chunks) * dataset.id.get_type().get_size()):
        raise corrupt("its chunks are not of the size that its header declares")  # h5py would return stray memory.
    for code in (plan.get_filter(index)[0] for index in range(plan.get_nfilters())):
        if not _library().h5z.filter_avail(code):
            with suppress(ImportError):
                import_module("hdf5plugin")
        if not _library().h5z.filter_avail(code):
            message = f"HDF5 compression filter {code} is not installed; try `pip install hdf5plugin`"
            raise Refusal(UNSUPPORTED, message, lasting=False)


def read(opened: OpenFile) -> Raster:
    h5py, budget = _library(), opened.budget
    with blaming_the_file("h5py"):
        root = h5py.File(opened.file, "r")
        key = opened.member or only_key(_shapes(root))
        if (dataset := _dataset(root, key)) is None:
            raise absent(key, _shapes(root), opened.view)
        if _is_ragged(dataset):
            raise Refusal(UNSUPPORTED, "an HDF5 array with rows of any length, such as encoded pictures")
        _require_filters(dataset)
        stored, chunk, dtype = (0,) if dataset.shape is None else dataset.shape, dataset.chunks, dataset.dtype
    shape = squeezed(stored)
    # Slabs of whole chunks, so that none is unpacked twice. The axes of length one in front are stepped over.
    axis = next((axis for axis, side in enumerate(stored) if side > 1), 0) if shape[0] > 1 else None
    depth = chunk[axis] if chunk and axis is not None else 1
    step = max(1, rows_per_strip(shape) // depth) * depth

    def strips() -> Iterator[Array]:
        with blaming_the_file("h5py"):
            for top in range(0, shape[0], step):
                slab = dataset[...] if axis is None else dataset[(0,) * axis + (slice(top, top + step),)]
                yield slab.reshape(-1, *shape[1:])

    def encode(pixels: Array) -> bytes:
        opened.file.seek(0)
        buffer = io.BytesIO(opened.file.read())
        with blaming_the_file("h5py"), h5py.File(buffer, "r+") as copy:
            old = _dataset(copy, key)
            name, attributes, packing = old.name, dict(old.attrs), "gzip" if old.compression else None
            del copy[name]
            copy.create_dataset(name, data=pixels.reshape(stored), compression=packing).attrs.update(attributes)
        return buffer.getvalue()

    raster = array_raster(opened.format, shape, dtype, strips)
    budget.admit(raster.facts.shape, streamed=not budget.is_heavy((min(step, shape[0]), *shape[1:])))
    return replace(raster, encode=encode)
