"""What a pack holds. The cache stores this, so that an unchanged pack is not listed again."""

from typing import Literal

from msgspec import Struct

Kind = Literal["zip", "tar", "tar.gz", "parquet"]


class Member(Struct, array_like=True, gc=False):
    name: bytes
    """As it is stored, in the file system's encoding."""
    start: int
    """Members are read fastest in this order."""
    size: int
    end: int = 0
    """In a zip, where the next member begins."""
    method: int = 0
    """In a zip, how it is compressed. In a table, the number of its column."""
    crc: int = 0
    link: bytes | None = None
    """The path whose content it stands for."""
    unread: str = ""
    """Why it is not read, though it may be sound."""
    title: str = ""
    """Of a cell: the name of the file that it was made from."""


class Column(Struct, array_like=True):
    """Of a table."""

    name: str
    has_files: bool
    mode: str = ""
    """The Pillow mode to which its pictures are converted."""


class Index(Struct, array_like=True):
    members: list[Member] = []
    """In the order in which they are stored. A name may repeat."""
    damage: list[str] = []
    kind: Kind = "tar"
    columns: list[Column] = []
    rows: int = 0
