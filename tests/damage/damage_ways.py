"""What can happen to a file."""

import os
import re
import zlib

from make import LFS_POINTER

PAGE = b"<!DOCTYPE html>\n<html><head><title>404 Not Found</title></head>\n<body><h1>Not Found</h1></body></html>\n"


def unrelated_name(path):
    return f"zq{zlib.crc32(path.name.encode()):08x}{path.suffix}"


def _deleted(path):
    path.unlink()
    if not any(path.parent.iterdir()):  # As in a checkout, where no folder is empty.
        os.removedirs(path.parent)


def _cut(path):
    """After about half, and inside a word or a number if there is one."""
    content = path.read_bytes()
    token = re.compile(rb"(?<=\w)\w").search(content, len(content) // 2)
    path.write_bytes(content[: token.start() if token else len(content) // 2])


def _unreadable(path):
    """Root reads a file whatever its mode, so a FIFO stands in."""
    path.unlink()
    os.mkfifo(path)


def _dangling(path):
    path.unlink()
    path.symlink_to("not-mounted/object")


DAMAGES = {
    "deleted": _deleted,
    "empty": lambda path: path.write_bytes(b""),
    "zeros": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "cut": _cut,
    "html": lambda path: path.write_bytes(PAGE),
    "lfs": lambda path: path.write_bytes(LFS_POINTER),
    "renamed": lambda path: path.rename(path.with_name(unrelated_name(path))),
    "case": lambda path: path.rename(path.with_stem(path.stem.upper())),
    "unreadable": _unreadable,
    "dangling": _dangling,
}
