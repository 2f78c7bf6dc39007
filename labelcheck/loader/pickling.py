"""Send a dataset to a spawned worker, also if its classes were defined in a notebook or a function."""

import io
import marshal
from types import CodeType
from typing import Any

import cloudpickle

from labelcheck.errors import LabelcheckError


class _Pickler(cloudpickle.CloudPickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        # cloudpickle drops the names of source files, which a finding needs for the user's line.
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def pickled(value: object) -> bytes:
    buffer = io.BytesIO()
    try:
        _Pickler(buffer).dump(value)
    except Exception as error:
        raise LabelcheckError(
            f"the dataset cannot be sent to a spawned worker ({error}). Open files and locks inside __getitem__, "
            "and in place of a generator pass an object with __iter__"
        ) from None
    return buffer.getvalue()
