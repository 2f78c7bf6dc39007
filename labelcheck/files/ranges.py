"""Read a part of a large file, be it local or an object."""

import io
import os
import stat
import time
from typing import TYPE_CHECKING, BinaryIO

from labelcheck.files.paths import is_url
from labelcheck.files.remote import State, download, object_state

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


def local_state(found: os.stat_result) -> State:
    # A second write within one tick of the file system's clock would leave the times as they are.
    tick = 20_000_000 if found.st_ctime_ns % 1_000_000_000 else 2_000_000_000
    if abs(time.time_ns() - found.st_ctime_ns) < tick:
        return found.st_size, b""
    return found.st_size, b"%d %d %d %d" % (found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino)


def file_state(location: str) -> State | None:
    """None unless it is a regular file or an object."""
    if is_url(location):
        return object_state(location)
    try:
        found = os.stat(location)
    except (OSError, ValueError):
        return None
    return local_state(found) if stat.S_ISREG(found.st_mode) else None


def read_range(location: str, start: int, end: int) -> bytes:
    """It must lie within the file."""
    if start >= end:
        return b""
    if is_url(location):
        return download(location, start, end)
    with open(location, "rb") as file:
        file.seek(start)
        return file.read(end - start)


def open_ranges(location: str, size: int, least: int = 0) -> BinaryIO:
    """A file that can seek, and need not be closed. Of an object, only the parts that are read are downloaded.

    `least` is the fewest bytes that are asked for at a time.
    """
    return io.BufferedReader(_Ranges(location, size), least or (1 << 20 if is_url(location) else 1 << 12))


class _Ranges(io.RawIOBase):
    def __init__(self, location: str, size: int) -> None:
        self._location, self._size, self._at = location, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = max(0, offset + (0, self._at, self._size)[whence])
        return self._at

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        data = read_range(self._location, self._at, min(self._size, self._at + len(view)))
        view[: len(data)] = data
        self._at += len(data)
        return len(data)
