"""A store in which some files have other content: that of an older commit, or of a mended label."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from labelcheck.errors import BadInput
from labelcheck.files import textfile
from labelcheck.files.address import Ref
from labelcheck.files.packs.pack import failing
from labelcheck.files.remote import State
from labelcheck.files.stores import Store


class Version(NamedTuple):
    size: int
    hash: str
    """Of the content."""
    read: Callable[[], bytes]


class Overlay(Store):
    def __init__(self, base: Store, versions: Mapping[str, Version]) -> None:
        super().__init__(base.root)
        self._base, self.versions = base, versions
        self.home, self.is_local = base.home, base.is_local
        self.is_sequential = base.is_sequential or sum(each.size for each in versions.values()) > 1 << 28

    def resolve(self, ref: Ref) -> Ref:
        if not (version := self.versions.get(ref.path)):
            return self._base.resolve(ref)
        try:
            return Ref(self.locate(ref.path), ref.key, partial(bytes, version.read()))
        except BadInput as error:
            return Ref(self.locate(ref.path), ref.key, failing(error))

    def read(self, path: str, limit: int = textfile.MOST_BYTES) -> bytes:
        if not (version := self.versions.get(path)):
            return self._base.read(path, limit)
        textfile.require_size(version.size, limit, path)
        return version.read()

    def head(self, path: str, size: int) -> bytes:
        return self.read(path)[:size] if path in self.versions else self._base.head(path, size)

    def read_named(self, location: str, limit: int) -> bytes:
        path = location.removeprefix(self._prefix)
        return self.read(path, limit) if path in self.versions else self._base.read_named(location, limit)

    def state(self, path: str) -> State:
        return (own.size, own.hash.encode()) if (own := self.versions.get(path)) else self._base.state(path)

    def identity(self, path: str) -> str:
        return f"{self.locate(path)}@{own.hash}" if (own := self.versions.get(path)) else self._base.identity(path)

    def has(self, path: str) -> bool:
        return path in self.versions or self._base.has(path)

    def position(self, path: str) -> tuple[int, int]:
        return self._base.position(path)

    def holder_of(self, path: str) -> str | None:
        return self._base.holder_of(path)

    def place_of(self, path: str) -> tuple[str, str | None]:
        return self._base.place_of(path)
