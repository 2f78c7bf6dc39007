"""Zip archives. `zipfile` lists them. A member is read by its place alone, so that a worker needs no listing."""

import os
import stat
import struct
import zipfile
from contextlib import suppress
from itertools import pairwise
from typing import BinaryIO

from labelcheck.errors import BadInput, Damaged, Unsupported, machine_cause
from labelcheck.files.deflate import zlib
from labelcheck.files.packs.index import Index, Member
from labelcheck.files.ranges import read_range

_HEADER = struct.Struct("<4s22xHH")
_ENCRYPTED, _IS_UTF8 = 0x1, 0x800
_METHODS = {9: "Deflate64", 14: "LZMA", 93: "Zstandard", 95: "XZ", 98: "PPMd"}
_MOST_BEFORE_DATA = 1 << 20
"""A header has up to 128 kB, and bzip2 gives nothing before a block of 900 kB is whole."""
_LONGEST_LINK = 4096


def index_of(file: BinaryIO, location: str) -> Index:
    try:
        with zipfile.ZipFile(file) as archive:
            infos = archive.infolist()
    except NotImplementedError as error:
        raise Unsupported(f"its kind of zip is not read ({error})") from None
    except (zipfile.BadZipFile, ValueError, OSError, struct.error) as error:
        if machine_cause(error):
            raise
        return Index(damage=["the zip is cut short, or the list of members at its end is damaged"], kind="zip")
    if any(info.volume for info in infos):
        raise Unsupported("it is a zip in several parts. Join them with `zip -s 0`, or unpack it")
    size = file.seek(0, os.SEEK_END)
    # No member may reach into the next. So no byte is inflated twice, however many names point to it.
    starts = sorted({*(min(max(0, info.header_offset), size) for info in infos), size})
    ends = dict(pairwise(starts))
    files = (info for info in infos if not info.filename.endswith(("/", "\\")))
    return Index([_member(info, ends.get(info.header_offset, 0), location) for info in files], kind="zip")


def _member(info: zipfile.ZipInfo, end: int, location: str) -> Member:
    name = info.filename
    if not (info.flag_bits & _IS_UTF8 or name.isascii()):
        with suppress(UnicodeError):  # Many tools write UTF-8, and do not say so.
            name = name.encode("cp437").decode()
    member = Member(os.fsencode(name), info.header_offset, info.file_size, end, info.compress_type, info.CRC)
    if info.flag_bits & _ENCRYPTED:
        member.unread = "encrypted in the archive. Unpack it to check them"
    elif member.method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2):
        method = _METHODS.get(member.method, f"method {member.method}")
        member.unread = f"compressed with {method}, which is not read. Unpack the archive to check them"
    elif stat.S_ISLNK(info.external_attr >> 16) and member.size <= _LONGEST_LINK:
        with suppress(BadInput):
            member.link = read(location, member, member.size)
    return member


def read(location: str, member: Member, most: int) -> bytes:
    """Its first bytes. If that is all of them, they are held against their checksum."""
    is_whole = most >= member.size
    end = min(member.end, member.start + 2 * most + _MOST_BEFORE_DATA)
    stored = memoryview(read_range(location, member.start, end) if member.start >= 0 else b"")
    mark, *lengths = _HEADER.unpack_from(stored) if len(stored) >= _HEADER.size else (b"",)
    if mark != b"PK\x03\x04":
        raise Damaged("its header in the archive is damaged")
    stored = stored[_HEADER.size + sum(lengths) :]
    try:
        data = _inflated(stored, member, member.size + 1 if is_whole else most)
    except (zlib.error, OSError):
        raise Damaged("its compressed bytes in the archive are damaged") from None
    if is_whole and (len(data) != member.size or zlib.crc32(data) != member.crc):
        raise Damaged("its bytes in the archive are damaged: they do not match their size and CRC")
    return data


def _inflated(stored: memoryview, member: Member, most: int) -> bytes:
    if member.method == zipfile.ZIP_STORED:
        return bytes(stored[: min(most, member.size)])
    if member.method == zipfile.ZIP_BZIP2:
        import bz2

        return bz2.BZ2Decompressor().decompress(stored, most)
    data: bytes = zlib.decompressobj(-zlib.MAX_WBITS).decompress(stored, most)
    return data
