"""One run at a time may fill a folder.

The lock is a file in that folder. Where the system can lock files, it frees the lock of a killed run. Where it cannot,
the run that made the file holds the lock.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from labelcheck.errors import LabelcheckError
from labelcheck.files.writing import explained

LOCK_NAME = ".labelcheck-lock"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes the folder if need be. Never waits."""
    from filelock import FileLock, SoftFileLock, Timeout  # It imports asyncio, which a scan need not wait for.

    path = folder / LOCK_NAME
    with ExitStack() as held:
        with explained(f"cannot write in {folder}"):
            folder.mkdir(parents=True, exist_ok=True)
            is_new = not path.exists()
            try:
                held.enter_context(FileLock(path, timeout=0))
            except Timeout:
                raise _busy(path) from None
            except (OSError, NotImplementedError):  # This file system has no locks.
                if not is_new:
                    raise _busy(path) from None
                path.unlink(missing_ok=True)
                held.enter_context(SoftFileLock(path, timeout=0))
        try:
            yield
        finally:
            with suppress(OSError):  # Windows removes only a file that nobody has open, and filelock does that.
                path.unlink()


def _busy(path: Path) -> LabelcheckError:
    advice = f"try again when it has ended. If none is running, delete {path}"
    return LabelcheckError(f"another labelcheck is at work in {path.parent}; {advice}")
