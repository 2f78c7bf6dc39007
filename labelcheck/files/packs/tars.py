"""Tar archives. `tarfile` ends in silence at a cut, at a damaged header and at a second tar, so those are sought."""

import os
import posixpath
import tarfile
from typing import Any, Protocol

from labelcheck.errors import Damaged, machine_cause
from labelcheck.files.packs.index import Index, Member

_BLOCK = tarfile.BLOCKSIZE
_MARK, _MARK_AT = b"ustar", 257
_SEARCHED, _MOST_HEADER_BYTES = 1 << 20, 1 << 24
_MOST_TOLD = 3


class Stream(Protocol):
    def read(self, size: int, /) -> bytes: ...

    def seek(self, offset: int, /) -> int: ...

    def tell(self) -> int: ...


def index_of(file: Stream) -> Index:
    """It goes on behind damage, so that the rest is checked."""
    index, start = Index(), 0
    try:
        while True:
            end = _list_from(file, start, index.members)
            file.seek(end)
            block = file.read(_BLOCK)
            where = f"after {_shown(index.members[-1])}" if index.members else "at its start"
            if len(block) < _BLOCK:
                index.damage.append(f"the tar is cut short {where}")
                return index
            start = _next_header(file, end + _BLOCK)
            if len(index.damage) < _MOST_TOLD and any(block):
                index.damage.append(f"a header is damaged {where}, and readers stop there")
            elif len(index.damage) < _MOST_TOLD and start:
                index.damage.append(f"the tar has an end mark {where}, so readers never get the members behind it")
            if not (start or index.members or index.damage):
                index.damage.append("the tar holds no file")
            if not start:
                return index
    except Damaged as error:
        index.damage.append(str(error))
    return index


def _shown(member: Member) -> str:
    return member.name.decode(errors="replace")


def _list_from(file: Stream, start: int, members: list[Member]) -> int:
    """Returns where the members end."""
    file.seek(start)
    headers: Any = _Headers(file)
    try:
        archive: Any = tarfile.TarFile(fileobj=headers)
        while (info := archive.next()) and info.size >= 0:
            archive.members.clear()
            start = archive.offset
            if info.isreg() or info.issym() or info.islnk():
                members.append(_member(info))
    except (tarfile.TarError, ValueError, OverflowError, IndexError, RecursionError) as error:
        if isinstance(error, Damaged) or machine_cause(error):
            raise
    return start


def _member(info: tarfile.TarInfo) -> Member:
    member = Member(os.fsencode(info.name), info.offset_data, info.size)
    if info.issym():
        member.link = os.fsencode(info.linkname)
    elif info.islnk():  # Its target starts at the archive's top.
        up = posixpath.normpath(info.name).strip("/").count("/")
        member.link = os.fsencode("../" * up + info.linkname.lstrip("/"))
    elif info.issparse():
        member.unread = "stored as sparse files. Unpack the archive to check them"
    return member


def _next_header(file: Stream, start: int) -> int:
    """0 if there is none."""
    file.seek(start)
    while data := file.read(_SEARCHED):
        for block, letter in enumerate(data[_MARK_AT::_BLOCK]):
            if letter == _MARK[0] and data.startswith(_MARK, block * _BLOCK + _MARK_AT):
                return start + block * _BLOCK
        start += len(data)
    return 0


class _Headers:
    """A header may declare an extension of any size, which `tarfile` would read whole."""

    def __init__(self, file: Stream) -> None:
        self._read, self.seek, self.tell = file.read, file.seek, file.tell

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _MOST_HEADER_BYTES:
            raise tarfile.ReadError
        return self._read(size)
