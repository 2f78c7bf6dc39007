"""Where a dataset lives: in a local folder, or under a URL that fsspec can open."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from labelcheck.errors import BadInput, LabelcheckError, failure
from labelcheck.files import textfile
from labelcheck.files.address import Ref
from labelcheck.files.packs.pack import packed_file
from labelcheck.files.paths import is_url, slashed
from labelcheck.files.ranges import local_state
from labelcheck.files.remote import State, download, explained, objects_under

_MOST_FOR_A_HEAD = 1 << 24

Versions = Callable[[str], Callable[[], bytes] | None]
_other_version: ContextVar[Versions] = ContextVar("other_version", default=lambda _: None)


class Store:
    """A local folder."""

    is_local = True
    """Its files have paths that the system knows."""
    is_sequential = False
    """It costs much to read its files in another order than that of `position`."""

    def __init__(self, root: str) -> None:
        self.root = slashed(root)
        self._prefix = self.root.rstrip("/") + "/"
        self.home = self.root
        """The root, or else the folder of the archive that the root lies in."""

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
        return read_anywhere(location, limit)

    def head(self, path: str, size: int) -> bytes:
        """The first bytes of a file that was found."""
        try:
            if not stat.S_ISREG(os.stat(self.locate(path)).st_mode):  # To open a pipe would hang.
                raise BadInput(f"{path} is not a regular file")
            with open(self.locate(path), "rb") as file:
                return file.read(size)
        except NotADirectoryError:  # It may lie in an archive.
            return self.read(path)[:size]
        except OSError as error:
            raise failure(f"read {path}", error) from None

    def read_named(self, location: str, limit: int) -> bytes:
        """A file that the user has named. It may lie outside the root, or be a pipe."""
        return read_anywhere(location, limit)

    def state(self, path: str) -> State:
        try:
            return local_state(os.stat(self._prefix + path))
        except OSError:
            return 0, b""

    def has(self, path: str) -> bool:
        return os.path.exists(self.locate(path))

    def identity(self, path: str) -> str:
        """Its name in the cache."""
        return self._prefix + path

    def position(self, path: str) -> tuple[int, int]:
        """Files are read fastest in this order."""
        return 0, 0

    def holder_of(self, path: str) -> str | None:
        """The pack that a file lies in."""
        return None

    def place_of(self, path: str) -> tuple[str, str | None]:
        """As a report names it. A cell of a table is no file, so it has the table's path, and a member."""
        return path, None


class RemoteStore(Store):
    """One listing gives every name, size and ETag."""

    is_local = False

    def __init__(self, url: str) -> None:
        super().__init__(url.rstrip("/"))
        self._states = objects_under(self.root)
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

    def state(self, path: str) -> State:
        return self._states.get(path, (0, b""))


def read_anywhere(location: str, limit: int = textfile.MOST_BYTES) -> bytes:
    if other := _other_version.get()(location):
        return other()
    if packed := packed_file(location):
        pack, member = packed
        textfile.require_size(member.size, limit, location)
        with naming(location):
            return pack.read(member, limit)
    if not is_url(location):
        return textfile.read_bytes(location, limit)
    with explained(location):
        data = download(location)
    textfile.require_size(len(data), limit, location)
    return data


def is_file(location: str) -> bool:
    """A local one, or a member of a pack."""
    return os.path.isfile(location) or bool(packed_file(location) or _other_version.get()(location))


@contextmanager
def naming(path: str) -> Iterator[None]:
    """A pack's errors do not say which file they are about."""
    try:
        yield
    except BadInput as error:
        raise type(error)(f"{path}: {error}") from None
    except OSError as error:
        raise failure(f"read {path}", error) from None


@contextmanager
def reading_from(versions: Versions) -> Iterator[None]:
    """In the block, a config and the tables that it names are read in another version, where `versions` has one."""
    token = _other_version.set(versions)
    try:
        yield
    finally:
        _other_version.reset(token)
