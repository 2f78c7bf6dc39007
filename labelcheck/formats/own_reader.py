"""Labels through the user's own function."""

import pickle
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import msgspec
import numpy as np

from labelcheck.errors import LabelcheckError, MachineFault
from labelcheck.formats.arrays import array_raster, squeezed
from labelcheck.formats.raster import OpenFile, Raster, in_strips
from labelcheck.formats.refusals import Refusal
from labelcheck.model.facts import Facts, OwnReader
from labelcheck.usercode.failures import failure_of
from labelcheck.usercode.naming import object_named


def read(opened: OpenFile, reader: OwnReader, stored: Facts | None) -> Raster:
    """`stored` is the header of the file, if it is of a format that labelcheck reads."""
    function = _function_of(reader)
    try:
        pixels = np.asarray(function(opened.path))
    except (ImportError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        raise Refusal("unreadable-file", f"your reader raised {failure_of(error)}", cause="own-reader") from None
    if pixels.ndim < 2 or pixels.dtype.kind not in "biuf":
        message = f"your reader gave no array of numbers with two axes or more, but {repr(pixels.tolist())[:40]}"
        raise Refusal("unreadable-file", message, cause="own-reader")
    pixels = pixels.reshape(squeezed(pixels.shape))
    opened.budget.admit(pixels.shape)
    raster = array_raster("", pixels.shape, pixels.dtype, lambda: in_strips(pixels))
    facts = msgspec.structs.replace(raster.facts, colored=False, is_array=True, divisor=1, stored=stored)
    return replace(raster, facts=facts)


@cache
def _function_of(reader: OwnReader) -> Callable[[str], object]:
    """No file is at fault if it cannot be had, so that ends the job."""
    try:
        function: Callable[[str], object] = (
            pickle.loads(reader.pickled) if reader.pickled else object_named(reader.name, afresh=True)
        )
    except Exception as error:
        raise MachineFault(f"--reader: {error if isinstance(error, LabelcheckError) else failure_of(error)}") from None
    if not callable(function):
        raise MachineFault(f"--reader: {reader.name} is no function")
    return function
