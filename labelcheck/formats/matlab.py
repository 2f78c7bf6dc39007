"""MATLAB files through SciPy."""

import io
from collections.abc import Iterator

import numpy as np

from labelcheck.formats.arrays import array_raster, squeezed
from labelcheck.formats.libraries import blaming_the_file, library_for
from labelcheck.formats.raster import Array, OpenFile, Raster, in_strips
from labelcheck.formats.refusals import Refusal, corrupt
from labelcheck.model.facts import UNSUPPORTED


def read(opened: OpenFile) -> Raster:
    """SBD stores one `Segmentation`. BSDS stores one for each annotator, with its `Boundaries`."""
    data, view, budget = opened.file.read(), opened.view, opened.budget
    reader = library_for("MATLAB", "mat").io
    with blaming_the_file("SciPy"):
        try:
            for _, shape, _ in reader.whosmat(io.BytesIO(data)):
                budget.admit(shape)
            document = reader.loadmat(io.BytesIO(data))
        except NotImplementedError:
            raise Refusal(UNSUPPORTED, "MATLAB 7.3 files are HDF5, which is not read") from None
    found = [item for name, value in document.items() if name[:2] != "__" for item in _matrices(name, value)]
    wanted = ("Boundaries", "Segmentation") if view == "target" else ("Segmentation",)
    chosen = next(filter(None, ([array for name, array in found if name == field] for field in wanted)), [])
    if not chosen:
        chosen = [array for _, array in found if array.dtype.kind != "f"] or [array for _, array in found]
        if len(chosen) != 1:
            raise Refusal(UNSUPPORTED, "MATLAB files with neither a Segmentation field nor exactly one integer array")
    if len({array.shape for array in chosen}) > 1:
        raise corrupt("its Segmentation fields differ in size")
    shape = squeezed(chosen[0].shape)
    budget.admit(shape)
    stack = np.concatenate([array.reshape(shape) for array in chosen])
    raster = array_raster("MATLAB", shape, stack.dtype, lambda: in_strips(stack))
    return raster if len(chosen) == 1 else Raster(raster.facts, raster.strips, "first")


def _matrices(name: str, value: object) -> Iterator[tuple[str, Array]]:
    """The numeric matrices in nested structs and cells, each with the name of its field."""
    if not isinstance(value, np.ndarray):
        return
    if value.dtype.names:
        for field in value.dtype.names:
            yield from _matrices(field, value[field])
    elif value.dtype == object:
        for item in value.flat:
            yield from _matrices(name, item)
    elif value.dtype.kind in "biuf" and value.ndim >= 2 and min(value.shape[:2]) > 1:
        yield name, value
