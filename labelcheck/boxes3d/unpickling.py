"""Load a pickle of plain data and NumPy arrays, so that nothing in it can run.

Even NumPy's own constructors are unsafe with hostile arguments: a forged dtype turns bytes into pointers. So the
pickle gets stand-ins, which rebuild each dtype from its name alone.
"""

import os
import pickle
import re
import sys
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, SupportsIndex

import numpy as np

_SPARE_BYTES, _MOST_GROWTH = 1 << 28, 100


class Forbidden(Exception):
    """The argument is what the pickle named."""


class _Dtype:
    def __init__(self, name: str, *_: object) -> None:
        if not re.fullmatch(r"[biufcSUO]\d*", name):
            raise Forbidden(f"numpy.dtype({name!r})")
        self.real = np.dtype("O" if name[0] == "O" else name)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        if state[1] == ">":
            self.real = self.real.newbyteorder(">")


class _Array(np.ndarray[Any, Any]):
    def __setstate__(self, state: Any) -> None:
        version, shape, dtype, is_fortran, content = state
        if dtype.real.hasobject and len(content) != np.prod(shape):
            raise Forbidden("an object array of the wrong length")
        super().__setstate__((version, shape, dtype.real, is_fortran, content))
        _check_text(self)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        return np.asarray(self).__reduce__()


def _check_text(array: np.ndarray[Any, Any]) -> None:
    """NumPy makes a broken Python string of a number that is no character."""
    if array.dtype.kind == "U":
        codes = np.frombuffer(array.tobytes(), f"{array.dtype.byteorder}u4")
        if codes.max(initial=0) > sys.maxunicode:
            raise ValueError("an array of text holds a number that is no character")


def _empty_array(*_: object) -> _Array:
    empty: _Array = _Array((0,), np.uint8)
    return empty


def _from_buffer(buffer: bytes, dtype: _Dtype, shape: tuple[int, ...], order: str, axes: Any = None) -> Any:
    array = np.frombuffer(buffer, dtype.real).view(_Array)  # NumPy refuses this for objects.
    _check_text(array)
    return array.reshape(shape).transpose(axes) if axes else array.reshape(shape, order="F" if order == "F" else "C")


def _scalar(dtype: _Dtype, content: bytes) -> Any:
    return _from_buffer(content, dtype, (1,), "C")[0] if content else dtype.real.type()


_ALLOWED = {
    "numpy.dtype": _Dtype,
    "numpy.ndarray": None,  # Only ever an argument of `_reconstruct`.
    "numpy.core.multiarray._reconstruct": _empty_array,
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _from_buffer,
    "_codecs.encode": lambda text, _: str.encode(text, "latin-1"),
    "builtins.bytes": lambda: b"",
    "builtins.set": set,
    "builtins.frozenset": frozenset,
    "collections.OrderedDict": OrderedDict,
}


@contextmanager
def bounded_memory(size: int) -> Iterator[None]:
    """One damaged byte can make the unpickler fill many gigabytes. On Linux, that becomes a MemoryError."""
    if sys.platform != "linux" or not os.path.exists("/proc/self/statm"):
        yield
        return
    import resource

    with open("/proc/self/statm") as file:
        used = int(file.read().split()[0]) * resource.getpagesize()
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    limit = used + _SPARE_BYTES + _MOST_GROWTH * size
    resource.setrlimit(resource.RLIMIT_AS, (limit if soft == resource.RLIM_INFINITY else min(limit, soft), hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))


class Unpickler(pickle.Unpickler):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self.has_numpy_2_names = False

    def find_class(self, module: str, name: str) -> Any:
        self.has_numpy_2_names |= module.startswith("numpy._core")
        key = f"{module}.{name}".replace("numpy._core", "numpy.core").replace("__builtin__", "builtins")
        if key not in _ALLOWED:
            raise Forbidden(f"{module}.{name}")
        return _ALLOWED[key]

    def dumps(self, document: object) -> bytes:
        """Pickles what was loaded, for whichever NumPy could load the original."""
        data = pickle.dumps(document, protocol=3)  # The last protocol in which names are plain lines.
        if self.has_numpy_2_names:
            return data
        return data.replace(b"cnumpy._core.multiarray\n", b"cnumpy.core.multiarray\n")
