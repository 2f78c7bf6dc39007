"""Where an NRRD or MetaImage header says that its voxels are.

SimpleITK opens any path that a header names. So this looks first, and lets only the file's own data file through.
"""

import os
import re
from typing import BinaryIO, NamedTuple

from labelcheck.formats.raster import OpenFile
from labelcheck.formats.refusals import Refusal, corrupt
from labelcheck.formats.table import companions_of
from labelcheck.model.facts import UNSUPPORTED

_MOST_HEADER_BYTES = 1 << 22
_META_KEY = b"ElementDataFile"


class ItkHeader(NamedTuple):
    data_file: str
    """A name in the header's own folder. Empty where the voxels follow the header."""
    deflated_from: int | None
    """Where in its file the zlib or gzip stream starts, if there is one."""
    deflated_size: int | None = None
    """How much of that stream SimpleITK reads, where the header says."""


def read(opened: OpenFile) -> ItkHeader:
    opened.file.seek(0)
    head = opened.file.read(_MOST_HEADER_BYTES)
    name, end, is_deflated = _nrrd(head) if opened.format == "NRRD" else _meta_image(head, opened.file)
    size = _deflated_size(head[:end], is_local=name is None) if is_deflated and opened.format == "MetaImage" else None
    if name is None:
        return ItkHeader("", end if is_deflated else None, size)
    return ItkHeader(_own_file(os.fsdecode(name), opened.path), 0 if is_deflated else None, size)


def _deflated_size(head: bytes, *, is_local: bool) -> int | None:
    """Without it, SimpleITK unpacks from the first byte of the file. If that is the header, it returns stray memory."""
    found = re.search(rb"(?m)^\s*CompressedDataSize\s*[=:]\s*0*([1-9]\d{0,18})", head)
    if is_local and not found:
        raise corrupt("its header lacks CompressedDataSize, so SimpleITK returns wrong voxels")
    return int(found[1]) if found else None


def _nrrd(head: bytes) -> tuple[bytes | None, int, bool]:
    blank = re.search(rb"\n\r?\n", head)
    if not blank and len(head) == _MOST_HEADER_BYTES:
        raise corrupt("the NRRD header has no end")
    head = head[: blank.end()] if blank else head
    names = re.findall(rb"(?i)[\r\n]\s*data\s*file\s*:(?!=)[ \t]*([^\r\n]*)", head)
    if len(names) > 1:
        raise corrupt("the NRRD header names its data file twice")
    if re.search(rb"(?im)^encoding: *bz", head):
        raise Refusal(UNSUPPORTED, "NRRD files with bzip2 data, which SimpleITK does not read")
    is_deflated = re.search(rb"(?im)^encoding: *gz", head) and not re.search(rb"(?im)^line ?skip: *[1-9]", head)
    return names[0] if names else None, len(head), bool(is_deflated)


def _meta_image(head: bytes, file: BinaryIO) -> tuple[bytes | None, int, bool]:
    line = re.search(_META_KEY + rb"[ \t]*[=:][ \t]*([^\n]*)\n?", head)
    if not line or _count(file, _META_KEY) > 1:
        raise corrupt("the MetaImage header must have one ElementDataFile")
    head, name = head[: line.end()], line[1].rstrip()
    is_deflated = re.search(rb"(?m)^CompressedData\s*=\s*[Tt1]", head) and not re.search(
        rb"(?m)^(?:HeaderSize\s*=\s*-?[1-9]|BinaryData\s*=\s*[Ff0])", head
    )
    return None if name in (b"LOCAL", b"Local", b"local") else name, len(head), bool(is_deflated)


def _count(file: BinaryIO, word: bytes) -> int:
    """In the whole file, since a damaged header can run on into the voxels."""
    file.seek(0)
    count, tail = 0, b""
    while piece := file.read(1 << 22):
        count += (tail + piece).count(word)
        tail = piece[1 - len(word) :]
    return count


def _own_file(name: str, path: str) -> str:
    folder, _, own = path.rpartition("/")
    name = name.removeprefix("./")
    is_one_file = not re.match(r"(SKIP)?LIST|.*%", name)
    if is_one_file and name in companions_of(own):
        return name
    is_plain = re.fullmatch(r"\w[\w.+-]*", name) and is_one_file
    if is_plain and os.path.isfile(path) and not os.path.lexists(os.path.join(folder, name)):
        raise Refusal("unreadable-file", f"its data file, {name}, is not there", lasting=False)
    message = "a header whose data is not in one file of the same name beside it, as x.raw is for x.mhd"
    raise Refusal(UNSUPPORTED, message, lasting=False)
