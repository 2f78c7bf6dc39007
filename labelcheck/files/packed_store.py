"""A store in which packs are folders."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from labelcheck.files import textfile
from labelcheck.files.address import Ref
from labelcheck.files.packs.index import Member
from labelcheck.files.packs.pack import ENDING, Pack, path_of
from labelcheck.files.remote import State
from labelcheck.files.stores import Store, naming


@dataclass(eq=False)
class PackedStore(Store):
    loose: Store
    """The folder that holds the packs."""
    packs: Mapping[str, Pack]
    """By their paths in that folder."""
    limit: int
    """The most bytes of a member."""
    inner: str = ""
    """Where the root lies below that folder, if it is inside an archive. It ends in a slash."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Further paths under which members can be read."""

    is_local = False

    def __post_init__(self) -> None:
        super().__init__(self.loose.locate(self.inner).rstrip("/") if self.inner else self.loose.root)
        self.home = self.loose.root
        self.is_sequential = any(pack.is_sequential for pack in self.packs.values())

    def from_home(self) -> "PackedStore":
        return replace(self, inner="")

    def packs_here(self) -> Iterator[tuple[str, Pack]]:
        """Each with its path, which leads upwards if the root is inside it."""
        for path, pack in self.packs.items():
            is_above = self.inner.startswith(f"{path}/")
            yield "../" * self.inner.count("/") + path if is_above else path, pack

    def path_of(self, pack: str, member: Member) -> str | None:
        """None if it lies outside the root."""
        path = f"{pack.rpartition('../')[2]}/{own}" if (own := path_of(member)) else ""
        return path[len(self.inner) :] if path and path.startswith(self.inner) else None

    def paths_in(self, packs: Iterable[str]) -> list[str]:
        every = (f"{path}/{name}" for path in packs for name in self.packs[path].members)
        return [path[len(self.inner) :] for path in every if path.startswith(self.inner)]

    def _find(self, path: str) -> tuple[str, Pack, Member] | None:
        path = self.inner + self.aliases.get(path, path)
        for match in ENDING.finditer(path):
            if pack := self.packs.get(holder := path[: match.end()]):
                member = pack.members.get(path[match.end() + 1 :])
                return (holder, pack, member) if member else None
        return None

    def _loose_path(self, path: str) -> str:
        return self.inner + self.aliases.get(path, path)

    def resolve(self, ref: Ref) -> Ref:
        if not (found := self._find(ref.path)):
            return self.loose.resolve(Ref(self._loose_path(ref.path), ref.key))
        _, pack, member = found
        own = ref.path if pack.index.columns else self.aliases.get(ref.path, ref.path)  # A cell has no extension.
        return Ref(self.locate(own), ref.key, pack.fetcher(member, self.limit))

    def read(self, path: str, limit: int = textfile.MOST_BYTES) -> bytes:
        if not (found := self._find(path)):
            return self.loose.read(self._loose_path(path), limit)
        textfile.require_size(found[2].size, limit, path)
        return self.head(path, limit)

    def head(self, path: str, size: int) -> bytes:
        if not (found := self._find(path)):
            return self.loose.head(self._loose_path(path), size)
        with naming(path):
            return found[1].read(found[2], size)

    def read_named(self, location: str, limit: int) -> bytes:
        path = location.removeprefix(self.locate(""))
        return self.read(path, limit) if self._find(path) else super().read_named(location, limit)

    def state(self, path: str) -> State:
        if not (found := self._find(path)):
            return self.loose.state(self._loose_path(path))
        _, pack, member = found
        return member.size, pack.state[1] and b"%b %d %d" % (pack.state[1], member.start, member.method)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {path: number for number, path in enumerate(self.packs, 1)}

    def position(self, path: str) -> tuple[int, int]:
        return (self._numbers[found[0]], found[2].start) if (found := self._find(path)) else (0, 0)

    def identity(self, path: str) -> str:
        return self.loose.identity(self._loose_path(path))

    def has(self, path: str) -> bool:
        return bool(self._find(path)) or self.loose.has(self._loose_path(path))

    def why_unread(self, path: str) -> str:
        return found[2].unread if (found := self._find(path)) else ""

    def holder_of(self, path: str) -> str | None:
        return found[0] if (found := self._find(path)) else None

    def place_of(self, path: str) -> tuple[str, str | None]:
        if self.aliases or not (found := self._find(path)) or not (columns := found[1].index.columns):
            return path, None
        return found[0], f"row {found[2].start}, {columns[found[2].method].name}"
