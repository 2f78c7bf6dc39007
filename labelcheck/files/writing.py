"""Write an output whole or not at all, and replace only an earlier output of the same kind."""

import errno
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from labelcheck.errors import LabelcheckError
from labelcheck.files.drafts import draft_beside, flush_folder, rename_new
from labelcheck.files.originals import Originals

_PIPE_SECONDS = 2


@dataclass(frozen=True)
class OutputKind:
    """What is being written, and so what it may replace."""

    name: str
    recognises: Callable[[str], bool]
    """Whether the file at this path, which is not empty, is an earlier output of the kind."""
    originals: Originals | None = None
    """For a kind that looks like a dataset's own files: those are never replaced."""


def write(path: str | Path, pieces: Iterable[bytes], kind: OutputKind | None = None) -> None:
    """Without a kind, the file must be new."""
    check_target(path, kind)
    with explained(f"cannot write {path}"):
        if is_stream(path):
            with open(path, "wb", opener=_open_stream) as stream:
                stream.writelines(pieces)
            return
        target = Path(os.path.realpath(path))
        with draft_beside(target) as draft:
            with open(draft, "xb") as file:
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            try:
                rename_new(draft, target)
            except FileExistsError:
                _check_replaceable(path, kind)  # It may have appeared or changed in the meantime.
                draft.replace(target)
        flush_folder(target.parent)


def check_target(path: str | Path, kind: OutputKind | None = None) -> None:
    """Fails now where `write` would fail after a long scan."""
    if is_stream(path):
        return
    if os.path.exists(path):
        _check_replaceable(path, kind)
    elif os.path.lexists(path):
        raise LabelcheckError(f"cannot write {path}: it is a link to a file that is not there")
    elif kind and kind.originals and kind.originals.is_entered_by_link(path):
        raise LabelcheckError(f"{path} leads through a link into the dataset's files; choose a place outside it")
    check_folder(Path(os.path.realpath(path)).parent, f"cannot write {path}")


def check_folder(folder: Path, failure: str) -> None:
    """Fails unless files can be made in the folder, which need not exist yet."""
    nearest = next(place for place in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(place))
    if not os.path.isdir(nearest):
        raise LabelcheckError(f"{failure}: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK):
        raise LabelcheckError(f"{failure}: no permission to write in {nearest}")


def _check_replaceable(path: str | Path, kind: OutputKind | None) -> None:
    if not os.path.isfile(path):
        raise LabelcheckError(f"cannot write {path}: it is {'a folder' if os.path.isdir(path) else 'no plain file'}")
    if kind is None:
        raise LabelcheckError(f"{path} exists already, and is never overwritten")
    if kind.originals and path in kind.originals:
        raise LabelcheckError(f"{path} is one of the originals, so it is not overwritten; choose another place")
    with explained(f"cannot read {path}"):
        if os.path.getsize(path) and not kind.recognises(os.fspath(path)):
            advice = "Choose another place, or delete it if you do not need it"
            raise LabelcheckError(f"{path} exists and is no {kind.name}, so it is not overwritten. {advice}")


def is_stream(path: str | Path) -> bool:
    """A terminal or a pipe, such as /dev/stdout, is written to and never replaced."""
    return os.path.exists(path) and (Path(path).is_char_device() or Path(path).is_fifo())


def _open_stream(path: str, flags: int) -> int:
    """A plain `open` would wait for ever on a pipe that has no reader."""
    if not Path(path).is_fifo():
        return os.open(path, flags)
    deadline = time.monotonic() + _PIPE_SECONDS
    while time.monotonic() < deadline:
        try:
            descriptor = os.open(path, flags | getattr(os, "O_NONBLOCK", 0))
        except OSError as error:
            if error.errno != errno.ENXIO:
                raise
            time.sleep(0.02)
        else:
            os.set_blocking(descriptor, True)
            return descriptor
    raise OSError(errno.ENXIO, "it is a pipe, and no program reads from it")


@contextmanager
def explained(failure: str) -> Iterator[None]:
    """Turns a fault of the machine into a message."""
    try:
        yield
    except OSError as error:
        raise LabelcheckError(f"{failure}: {error.strerror or error}") from None
