"""Fill a new folder, which is marked as unfinished until the last file is in."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from labelcheck.errors import LabelcheckError
from labelcheck.files.drafts import c_function, flush_file, flush_folder
from labelcheck.files.locking import LOCK_NAME, locked
from labelcheck.files.paths import folder_of, is_url, name_of
from labelcheck.files.writing import check_folder, explained, write

UNFINISHED = "labelcheck-unfinished.txt"
_WARNING = b"labelcheck has not finished this copy. Do not train on it.\n"


class NewFolder:
    """Each name is made once. So nothing is replaced, and nothing is written through a link that was made here."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._made: set[str] = set()

    def write(self, name: str, pieces: Iterable[bytes]) -> None:
        with explained(f"cannot write {self.path / name}"), open(self._place(name), "xb") as file:
            file.writelines(pieces)

    def copy(self, origin: str, name: str) -> None:
        failure = f"cannot copy {origin} to {self.path / name}"
        with explained(failure), open(origin, "rb") as source, open(self._place(name), "xb") as file:
            shutil.copyfileobj(source, file, 1 << 20)

    def link(self, origin: str, name: str) -> None:
        with explained(f"cannot link {self.path / name} to {origin}"):
            self._place(name).symlink_to(origin)

    def _place(self, name: str) -> Path:
        place = self.path / name
        if (folder := folder_of(name)) not in self._made:
            place.parent.mkdir(parents=True, exist_ok=True)
            self._made.add(folder)
        return place


@contextmanager
def filling(folder: Path) -> Iterator[NewFolder]:
    """After an error or a kill, the mark stays."""
    with locked(folder):
        check_empty(folder)
        write(folder / UNFINISHED, [_WARNING])
        try:
            yield NewFolder(folder)
        except LabelcheckError as error:
            raise LabelcheckError(f"{error}\n  The copy is unfinished: delete {folder} before you try again") from None
        with explained(f"cannot finish {folder}"):
            _flush(folder)
            (folder / UNFINISHED).unlink()


def _flush(folder: Path) -> None:
    """Otherwise a power cut could leave empty files in a copy that is marked as finished."""
    if syncfs := _syncfs():
        with open(folder / UNFINISHED, "rb") as mark:
            if syncfs(mark.fileno()) == 0:
                return
    # One by one is slower. But it works everywhere, and raises if a write has failed.
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names if name != LOCK_NAME):
            if not path.is_symlink():
                flush_file(path)
        flush_folder(Path(parent))


def _syncfs() -> Callable[..., int] | None:
    """Linux's call to flush one whole file system."""
    return c_function("syncfs")


def check_empty(folder: Path) -> None:
    check_folder(folder, f"cannot write in {folder}")
    if os.path.lexists(folder / UNFINISHED):
        raise _unfinished(str(folder))
    with explained(f"cannot list {folder}"):
        if folder.exists() and {*os.listdir(folder)} - {LOCK_NAME}:
            raise LabelcheckError(f"{folder} is not an empty folder")


def refuse_unfinished(
    root: str, starts: Iterable[str], texts: Iterable[str] = (), is_excluded: Callable[[str], bool] = lambda _: False
) -> None:
    """Fails if a scan starts in an unfinished copy, or has found the mark of one among its text files."""
    marks = [path for path in texts if name_of(path) == UNFINISHED]
    marked = [f"{root}/{path}".rpartition("/")[0] for path in marks if "/" not in path or not is_excluded(path)]
    if not is_url(root):
        places = {Path(os.path.realpath(os.path.join(root, start))) for start in starts}
        folders = {folder for place in places for folder in (place, *place.parents)}
        marked += sorted(str(folder) for folder in folders if os.path.lexists(folder / UNFINISHED))
    if marked:
        raise _unfinished(marked[0])


def _unfinished(folder: str) -> LabelcheckError:
    return LabelcheckError(
        f"{folder} is a copy that `labelcheck fix` has not finished. If fix has stopped, delete it and run fix again"
    )
