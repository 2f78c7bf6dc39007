"""Tell a file's format by its first bytes, and hand the file to that format's module."""

import re
from collections import deque
from dataclasses import replace
from importlib import import_module
from typing import BinaryIO

import msgspec

from labelcheck.files.address import Ref
from labelcheck.formats.raster import OpenFile, Raster
from labelcheck.formats.refusals import Budget, Refusal, corrupt, refuse_pointer
from labelcheck.formats.table import BY_NAME, FORMATS, TABLE, split_extension
from labelcheck.model.facts import UNSUPPORTED, Facts, OwnReader, View

_HEAD_BYTES = 352
# A signature that starts at the first byte is the surer one, so those come first.
_SIGNATURE = re.compile(
    b"|".join(
        b"(?P<%b>%b)" % (format.name.encode(), format.signature)
        for format in sorted(TABLE, key=lambda format: format.signature.startswith(b"."))
    ),
    re.DOTALL,
)
_IMPOSTORS = (
    (rb"....ftyp(hei|mif)", "unreadable-file", "a HEIC picture, which neither Pillow nor OpenCV opens"),
    (rb"\Z", "corrupt-file", "the file is empty (0 bytes)"),
    (rb"(?i)\s*<(!doctype|html|head|\?xml)", "corrupt-file", "a web page, not a picture: cannot identify image file"),
    (rb".PNG", "corrupt-file", "the PNG signature is damaged, as by a transfer in text mode"),
)


def identify(file: BinaryIO, ref: Ref, view: View, budget: Budget) -> OpenFile:
    head = file.read(_HEAD_BYTES)
    file.seek(0)
    key, extension = ref.member, split_extension(ref.path)[1]
    if isinstance(view, OwnReader) and extension not in FORMATS:
        refuse_pointer(head)
        return OpenFile(file, "", extension, view, budget, ref.path)
    format = _format_of(head, extension)
    if key and not BY_NAME[format].is_container:
        raise Refusal("unreadable-file", f"it has no array '{key}', since it is a {format} file")
    return OpenFile(file, format, extension, view, budget, ref.path, key)


def _format_of(head: bytes, extension: str) -> str:
    if match := _SIGNATURE.match(head):
        return str(match.lastgroup)
    refuse_pointer(head)
    for pattern, rule, message in _IMPOSTORS:
        if re.match(pattern, head, re.DOTALL):
            raise Refusal(rule, message)
    if extension in FORMATS and BY_NAME[FORMATS[extension]].may_lack_signature:
        return FORMATS[extension]
    raise corrupt(f"cannot identify image file: it starts with {head[:8].hex(' ')}")


def open_raster(opened: OpenFile) -> Raster:
    """A format's module is imported when its first file comes, since some libraries are slow to import."""
    if isinstance(opened.view, OwnReader):
        from labelcheck.formats import own_reader

        return own_reader.read(opened, opened.view, _header_if_intact(opened))
    format = BY_NAME[opened.format]
    raster: Raster = import_module(f"labelcheck.formats.{format.module}").read(opened)
    return replace(raster, facts=msgspec.structs.replace(raster.facts, is_array=True)) if format.is_array else raster


def _header_if_intact(opened: OpenFile) -> Facts | None:
    """The user's reader may pad a damaged file without a word, so ours reads it first."""
    if not opened.format:
        return None
    try:
        raster = open_raster(opened._replace(view="ids"))
        deque(raster.strips(), maxlen=0)
    except Refusal as refusal:
        if refusal.problem.rule in (UNSUPPORTED, "unreadable-file"):
            return None
        raise
    return msgspec.structs.replace(raster.facts, palette=b"")
