"""Where a thing is: a file, or one member of a file."""

from collections.abc import Callable

from msgspec import Struct


class ArrayKey(Struct, frozen=True, gc=False):
    """One array of a file that holds several."""

    name: str


class EntryKey(Struct, frozen=True, gc=False):
    """One sample's entry in a file that holds the labels of many, such as `image 7`."""

    name: str
    spans: bytes = b""
    """Where its own parts lie in the file, so that a worker need not parse the rest."""


class ItemKey(Struct, frozen=True, gc=False):
    """A tensor that a running loader gave."""

    place: int

    @property
    def name(self) -> str:
        return str(self.place)


class Ref(Struct, frozen=True, gc=False):
    """The path is relative to a store's root. `Store.resolve` makes it absolute, for a worker to open."""

    path: str
    key: ArrayKey | EntryKey | ItemKey | None = None
    fetch: Callable[[], bytes] | None = None
    """How a worker gets the bytes of a file that lies in a pack. `Store.resolve` sets it."""

    @property
    def member(self) -> str | None:
        """The key, as reports spell it."""
        return self.key.name if self.key else None

    @property
    def is_shared(self) -> bool:
        """Whether the file holds other samples too. Then it is none of a sample's own files, and is never moved."""
        return isinstance(self.key, EntryKey)

    @property
    def spans(self) -> bytes:
        return self.key.spans if isinstance(self.key, EntryKey) else b""
