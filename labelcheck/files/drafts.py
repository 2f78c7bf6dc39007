"""A file grows under a temporary name, and takes its real one when it is whole."""

import errno
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

_DRAFT = re.compile(r"\.labelcheck-[0-9a-f]{12}\.tmp")
_AT_FDCWD, _RENAME_NOREPLACE = -100, 1


@contextmanager
def draft_beside(target: Path) -> Iterator[Path]:
    """A name that no other run uses. Whatever still has it at the end is removed."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".labelcheck-{os.urandom(6).hex()}.tmp")
    try:
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


def remove_drafts(folder: Path) -> None:
    """Those that a killed run has left. A draft is never the only copy of anything."""
    with suppress(OSError):
        for name in filter(_DRAFT.fullmatch, os.listdir(folder)):
            (folder / name).unlink()


def rename_new(source: Path, target: Path) -> None:
    """Renames, or raises `FileExistsError`. A plain rename would replace a file that has only just appeared."""
    if _rename_exclusively(source, target):
        return
    try:
        os.link(source, target, follow_symlinks=False)
    except (OSError, NotImplementedError):
        # Without hard links, to look first is all that can be done. Any other fault shows again in the rename.
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target)) from None
        os.rename(source, target)
    else:
        source.unlink()


def _rename_exclusively(source: Path, target: Path) -> bool:
    """In one step. False where the system or the file system (NFS) has no such call, or the call failed."""
    if sys.platform == "win32":
        os.rename(source, target)
        return True
    rename = _renameat2()
    names = _AT_FDCWD, os.fsencode(source), _AT_FDCWD, os.fsencode(target)
    return rename is not None and rename(*names, _RENAME_NOREPLACE) == 0


def _renameat2() -> Callable[..., int] | None:
    return c_function("renameat2")


@cache
def c_function(name: str) -> Callable[..., int] | None:
    """From the C library. None on a system that lacks it."""
    try:
        import ctypes

        return ctypes.CDLL(None)[name]
    except (ImportError, OSError, AttributeError, TypeError):  # The last is what Windows raises.
        return None


def flush_file(path: Path) -> None:
    """Makes its content outlast a power cut."""
    with open(path, "rb+") as file:
        os.fsync(file.fileno())


def flush_folder(folder: Path) -> None:
    """Makes its names outlast a power cut, where the system can."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except PermissionError:  # Windows cannot open a folder.
        return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.EBADF):
            raise
    finally:
        os.close(descriptor)
