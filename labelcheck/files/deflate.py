"""zlib-ng where it is installed, since it is faster. The verdicts are the same with zlib."""

from importlib import import_module
from typing import Any

try:
    zlib: Any = import_module("zlib_ng.zlib_ng")
except ImportError:
    zlib = import_module("zlib")


class _KeepsItsInput:
    """What `_ZlibDecompressor` is, for a zlib that has none."""

    def __init__(self) -> None:
        self._engine = zlib.decompressobj()

    def decompress(self, data: bytes, size: int) -> Any:
        return self._engine.decompress(self._engine.unconsumed_tail + data, size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._engine, name)


def decompressor() -> Any:
    """Its `decompress(data, size)` gives up to `size` bytes, and keeps the rest of the input for the next call."""
    return getattr(zlib, "_ZlibDecompressor", _KeepsItsInput)()
