"""One pack, of any kind: its members by their paths, and their bytes."""

import os
import posixpath
import re
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, NoReturn
from weakref import WeakValueDictionary

from msgspec import structs

from labelcheck.errors import BadInput, Damaged, NotFetched, OverLimit, Unsupported, failure
from labelcheck.files.packs.gzips import SIGNATURE, Inflated
from labelcheck.files.packs.index import Index, Kind, Member
from labelcheck.files.paths import folder_of
from labelcheck.files.ranges import file_state, open_ranges, read_range
from labelcheck.files.remote import State

if TYPE_CHECKING:
    from labelcheck.files.packs.parquet import Cells

ENDING = re.compile(r"(?<=[^/])\.(zip|tar|tar\.gz|tgz|parquet)(?=/|$)", re.IGNORECASE)
_OTHER_COMPRESSION = re.compile(rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!")
_MOST_HOPS = 8
_in_use: "WeakValueDictionary[str, Pack]" = WeakValueDictionary()
_last_asked: "list[Pack]" = []
"""It stays in use, so that a worker lists an archive only once."""


def is_named_as_pack(path: str) -> bool:
    return any(match.end() == len(path) for match in ENDING.finditer(path))


def is_named_as_table(path: str) -> bool:
    return path.lower().endswith(".parquet")


def pack_of(location: str) -> str | None:
    """The pack that this is, or that it lies in. A folder may be named like one."""
    named = (location[: match.end()] for match in ENDING.finditer(location))
    return next((each for each in named if file_state(each)), None)


class Pack:
    def __init__(self, location: str, state: State, index: Index | None = None) -> None:
        """Without an `index`, it is listed now."""
        self.location, self.state, self._token = location, state, object()
        self.index = index or self._listed()
        _in_use[location] = self

    def _listed(self) -> Index:
        """The first bytes tell the kind, since a download may have been unpacked or packed on its way."""
        from labelcheck.files.packs import parquet, tars, zips

        if not self.state[0]:
            return Index(damage=["the file is empty"])
        try:
            file = open_ranges(self.location, self.state[0])
            head = read_range(self.location, 0, min(self.state[0], 8))
            if _OTHER_COMPRESSION.match(head):
                raise Unsupported("only zip, tar and tar.gz are read. Unpack it to check that data")
            if is_named_as_table(self.location):
                return parquet.index_of(file)
            if head.startswith(SIGNATURE):
                return structs.replace(tars.index_of(_inflated(*self._identity)), kind="tar.gz")
            if head.startswith((b"PK\x03\x04", b"PK\x05\x06")) or self.location.lower().endswith(".zip"):
                return zips.index_of(file, self.location)
            return tars.index_of(file)
        except OSError as error:
            raise failure("read it", error) from None

    @property
    def _identity(self) -> tuple[str, int, object]:
        return self.location, self.state[0], self._token

    @property
    def is_sequential(self) -> bool:
        """Whether its members can only be read one after the other."""
        return self.index.kind in ("tar.gz", "parquet")

    @cached_property
    def members(self) -> dict[str, Member]:
        """By the paths that they get when it is unpacked. The last of a name counts, and a link gives its target."""
        named = {path: each for each in self.index.members if (path := path_of(each))}
        if self.index.kind == "parquet":
            return named
        return {path: _target(path, named) if each.link else each for path, each in named.items()}

    def read(self, member: Member, most: int) -> bytes:
        """Its first bytes."""
        if not self.is_sequential or member.unread or member.link is not None:
            return _read(self.location, self.state[0], self.index.kind, member, most)
        if self.index.kind == "parquet":
            return _cells(*self._identity).read(member)[:most]
        stream = _inflated(*self._identity)
        stream.seek(member.start)
        return _whole(stream.read(wanted := min(most, member.size)), wanted)

    def fetcher(self, member: Member, limit: int) -> Callable[[], bytes]:
        """For a worker. What is read in sequence is read here, and goes along."""
        try:
            if member.size > limit and not member.unread:
                raise OverLimit(
                    f"it unpacks to {member.size:,} bytes, and the limit for a packed file is {limit:,}. "
                    "If that size is real, raise --max-pixels, or unpack it"
                )
            if self.is_sequential:
                return partial(bytes, self.read(member, limit))
        except BadInput as error:
            return failing(error)
        return partial(_read, self.location, self.state[0], self.index.kind, member, limit)


def path_of(member: Member) -> str | None:
    """None for a name that would leave the folder."""
    name = os.fsdecode(member.name).replace("\\", "/")
    if "//" not in f"/{name}" and "./" not in name and not name.endswith(".") and "\0" not in name and ":" not in name:
        return name
    parts = [part for part in re.sub(r"^[A-Za-z]:(?=/)", "", name).split("/") if part not in ("", ".")]
    return None if ".." in parts or "\0" in name else "/".join(parts)


def _target(path: str, named: dict[str, Member]) -> Member:
    """The link itself, if it leads nowhere."""
    own = member = named[path]
    for _ in range(_MOST_HOPS):
        if member.link is None:
            return member
        path = posixpath.normpath(posixpath.join(folder_of(path), os.fsdecode(member.link)))
        member = named.get(path, own)
    return own


def _read(location: str, size: int, kind: Kind, member: Member, most: int) -> bytes:
    if member.unread:
        raise Unsupported(member.unread)
    if member.link is not None:
        raise NotFetched(f"a link to {os.fsdecode(member.link)}, which is not in the archive")
    if kind == "zip":
        from labelcheck.files.packs import zips

        return zips.read(location, member, most)
    wanted = min(most, member.size)
    return _whole(read_range(location, member.start, min(size, member.start + wanted)), wanted)


def _whole(data: bytes, size: int) -> bytes:
    if len(data) < size:
        raise Damaged("the archive ends in the middle of it")
    return data


def failing(error: BadInput) -> Callable[[], bytes]:
    """A fetcher for a worker. The error travels without its cause, which may not be picklable."""
    return partial(_raise, type(error), str(error))


def _raise(kind: type[BadInput], message: str) -> NoReturn:
    raise kind(message)


@lru_cache(4)
def _inflated(location: str, size: int, token: object) -> Inflated:
    """Only a few stay open, since a dataset may have thousands."""
    return Inflated(location, size)


@lru_cache(1)
def _cells(location: str, size: int, token: object) -> "Cells":
    from labelcheck.files.packs.parquet import Cells

    return Cells(open_ranges(location, size))


def packed_file(location: str) -> tuple[Pack, Member] | None:
    """For a path that was given as text, such as that of a config. A scan's own files come through its store."""
    if not (own := pack_of(location)) or own == location or not (state := file_state(own)):
        return None
    pack = known if (known := _in_use.get(own)) and known.state[0] == state[0] else Pack(own, state)
    _last_asked[:] = [pack]
    member = pack.members.get(posixpath.normpath(location[len(own) + 1 :]))
    return (pack, member) if member else None
