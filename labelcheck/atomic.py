"""Write files whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from labelcheck.errors import LabelcheckError


@contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete."""
    target = Path(path)
    draft = None
    try:
        if target.exists() and not target.is_file():
            # A device or a pipe, such as /dev/stdout, is written to and never replaced.
            with target.open("wb") as file:
                yield file
            return
        target = Path(os.path.realpath(target))
        if not target.parent.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".labelcheck-{os.urandom(6).hex()}.tmp")
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise LabelcheckError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if draft:
            with suppress(OSError):
                draft.unlink()


def write(path: str | Path, pieces: Iterable[bytes]) -> None:
    with replacing(path) as file:
        file.writelines(pieces)


def check_writable(path: str | Path) -> None:
    """Fails now where `write` would fail after a long scan."""
    target = Path(path).absolute()
    if os.path.isdir(target):
        raise LabelcheckError(f"cannot write {path}: it is a folder")
    if os.path.exists(target) and not os.path.isfile(target):
        return
    folder = next(parent for parent in target.parents if os.path.exists(parent))
    if not folder.is_dir():
        raise LabelcheckError(f"cannot write {path}: {folder} is not a folder")
    if not os.access(folder, os.W_OK):
        raise LabelcheckError(f"cannot write {path}: no permission to write in {folder}")
