"""Where a dataset lives: in a local folder, or under a URL that fsspec can open."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from labelcheck.errors import BadInput, LabelcheckError, MachineFault, OverLimit, failure, install_hint
from labelcheck.files import textfile
from labelcheck.files.address import Ref
from labelcheck.files.paths import is_url, slashed, split_url

_TRIES = 4
_MOST_FOR_A_HEAD = 1 << 24


class Archived(OverLimit):
    """The object is sound, for all we know, but cannot be read now."""


class Store:
    """A local folder."""

    is_local = True

    def __init__(self, root: str) -> None:
        self.root = slashed(root)
        self._prefix = self.root.rstrip("/") + "/"

    def locate(self, path: str) -> str:
        return self._prefix + path

    def resolve(self, ref: Ref) -> Ref:
        """What a worker opens."""
        return Ref(self._prefix + ref.path, ref.key)

    def read(self, path: str, limit: int = textfile.MOST_BYTES) -> bytes:
        """A file that was found, and not named by the user. So it is never a pipe that is meant to be read."""
        location = self.locate(path)
        if os.path.exists(location) and not os.path.isfile(location):
            raise BadInput(f"{path} is not a regular file")
        return textfile.read_bytes(location, limit)

    def head(self, path: str, size: int) -> bytes:
        """The first bytes of a file that was found."""
        try:
            if not stat.S_ISREG(os.stat(self.locate(path)).st_mode):  # To open a pipe would hang.
                raise BadInput(f"{path} is not a regular file")
            with open(self.locate(path), "rb") as file:
                return file.read(size)
        except OSError as error:
            raise failure(f"read {path}", error) from None

    def read_named(self, location: str, limit: int) -> bytes:
        """A file that the user has named. It may lie outside the root, or be a pipe."""
        return read_anywhere(location, limit)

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

    is_local = False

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

    def read(self, path: str, limit: int = textfile.MOST_BYTES) -> bytes:
        textfile.require_size(self.state(path)[0], limit, path)
        return read_anywhere(self.locate(path), limit)

    def head(self, path: str, size: int) -> bytes:
        """The whole object is downloaded, so a large one is refused."""
        return self.read(path, _MOST_FOR_A_HEAD)[:size]

    def state(self, path: str) -> tuple[int, bytes]:
        return self._states.get(path, (0, b""))


def read_anywhere(location: str, limit: int = textfile.MOST_BYTES) -> bytes:
    if not is_url(location):
        return textfile.read_bytes(location, limit)
    with _explained(location):
        data = download(location)
    textfile.require_size(len(data), limit, location)
    return data


def download(url: str) -> bytes:
    """Only an absent object is the data's fault."""
    for attempt in range(_TRIES):
        time.sleep(0.25 * (2**attempt - 1))
        try:
            system, path = _filesystem(url)
            return bytes(system.cat_file(path))  # `cat` would take brackets in a name for a glob.
        except (FileNotFoundError, ImportError):
            raise
        except Exception as error:
            if getattr(error.__cause__, "response", {}).get("Error", {}).get("Code") == "InvalidObjectState":
                raise Archived("objects that are archived, as in Glacier. Restore them to check them") from None
            if isinstance(error, PermissionError):
                raise MachineFault(f"the store refused access ({error}); check the credentials") from None
            cause = str(error) or type(error).__name__
    raise MachineFault(f"the download failed {_TRIES} times: {cause}")


def _filesystem(url: str) -> tuple[Any, str]:
    """File systems are made where they are used, since they do not survive a fork."""
    import fsspec

    protocol, path = split_url(url)
    return fsspec.filesystem(protocol), path


@contextmanager
def _explained(url: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        is_s3 = split_url(url)[0] in ("s3", "s3a")
        raise MachineFault(f"cannot open {url}: {install_hint('s3fs', 's3') if is_s3 else error}") from None
    except Archived:
        raise
    except FileNotFoundError as error:
        raise BadInput(f"cannot open {url}: {error}") from None
    except Exception as error:
        raise MachineFault(f"cannot open {url}: {error}") from None
