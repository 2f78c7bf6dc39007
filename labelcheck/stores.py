"""Where a dataset lives: in a local folder, or under a URL that fsspec can open."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from labelcheck import textfile
from labelcheck.errors import LabelcheckError, install_hint

_TRIES = 4


class Store:
    """A local folder."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._prefix = root.rstrip("/") + "/"

    def locate(self, path: str) -> str:
        return self._prefix + path

    def read(self, path: str) -> bytes:
        return textfile.read_bytes(self.locate(path))

    def state(self, path: str) -> tuple[int, bytes]:
        """The size, and a stamp that changes with the content. It is empty where no stamp can be trusted."""
        try:
            found = os.stat(self._prefix + path)
        except OSError:
            return 0, b""
        # A second write within one tick of the file system's clock would leave the times as they are.
        tick = 20_000_000 if found.st_ctime_ns % 1_000_000_000 else 2_000_000_000
        if abs(time.time_ns() - found.st_ctime_ns) < tick:
            return found.st_size, b""
        return found.st_size, b"%d %d %d %d" % (found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino)


class RemoteStore(Store):
    """One listing gives every name, size and ETag."""

    def __init__(self, url: str) -> None:
        super().__init__(url.rstrip("/"))
        with _explained(url):
            system, prefix = _filesystem(self.root)
            system.invalidate_cache()
            found = system.find(prefix, detail=True)
        start = len(prefix.rstrip("/")) + 1
        self._states = {
            name[start:]: (int(info["size"]), str(info.get("ETag") or info.get("etag") or "").encode())
            for name, info in found.items()
            if info["type"] == "file" and name[start:] and not name.endswith("/")
        }
        if not self._states:
            raise LabelcheckError(f"nothing is stored under {url}/")

    @property
    def paths(self) -> list[str]:
        return list(self._states)

    def read(self, path: str) -> bytes:
        return read_anywhere(self.locate(path))

    def state(self, path: str) -> tuple[int, bytes]:
        return self._states.get(path, (0, b""))


def open_store(root: str) -> Store:
    return RemoteStore(root) if "://" in root else Store(root)


def read_anywhere(location: str) -> bytes:
    if "://" not in location:
        return textfile.read_bytes(location)
    with _explained(location):
        return download(location)


def download(url: str) -> bytes:
    """File systems are made where they are used, since they do not survive a fork."""
    system, path = _filesystem(url)
    for attempt in range(_TRIES):
        try:
            return bytes(system.cat_file(path))  # `cat` would take brackets in a name for a glob.
        except (FileNotFoundError, PermissionError):
            raise
        except Exception as error:
            failure = error
            time.sleep(0.25 * 2**attempt)
    raise OSError(f"the download failed {_TRIES} times: {failure}")


def _filesystem(url: str) -> tuple[Any, str]:
    import fsspec

    protocol, _, path = url.partition("://")
    return fsspec.filesystem(protocol), path


@contextmanager
def _explained(url: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        is_s3 = url.startswith(("s3://", "s3a://"))
        raise LabelcheckError(f"cannot open {url}: {install_hint('s3') if is_s3 else error}") from None
    except Exception as error:
        raise LabelcheckError(f"cannot open {url}: {error}") from None
