"""Check the commit that is pushed, which need not be the one that is checked out."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from labelcheck.changes.git import Repository
from labelcheck.formats import TEXTS, is_picture, split_extension

_PREFIX, _LOCK = "labelcheck-push-", "in-use.lock"
# A name without an extension may be a link to a folder.
_OTHER_INPUTS = TEXTS | {
    "",
    "toml",
    "xml",
    "yaml",
    "yml",
    "names",
    "labels",
    "raw",
    "zraw",
    "img",
    "gz",
    "bz2",
    "dvc",
    "lock",
}


class Snapshot(Repository):
    """One commit, laid out in a temporary folder. What the work tree has too is linked, and not copied."""

    def __init__(self, commit: str) -> None:
        super().__init__()
        self._commit = self.commit_of(commit)
        self.differing = super().differing_from(self._commit)

    def differing_from(self, commit: str) -> set[str]:
        return set(self._paths("diff-tree", "-zr", "--name-only", "--no-renames", commit, self._commit))

    @cached_property
    def tracked(self) -> list[str]:
        return self._paths("ls-tree", "-z", "-r", "--name-only", self._commit)

    @cached_property
    def untracked(self) -> list[str]:
        return []

    def changes(self) -> tuple[list[str], list[str]]:
        """A first push has no start, and so changes everything."""
        return super().changes() if os.environ.get("PRE_COMMIT_FROM_REF") else (self.tracked, [])

    def edited_since_staging(self, paths: Sequence[str]) -> list[str]:
        return []

    def files_named(self, arguments: Sequence[str]) -> list[str]:
        """pre-commit passes only the files that the work tree has too."""
        absent = [path for path in self.changes()[0] if not os.path.lexists(os.path.join(self._home, path))]
        return [*super().files_named(arguments), *absent] if arguments else []

    def lay_out(self, folder: str) -> None:
        self.top = os.path.join(folder, "tree", os.path.basename(self._home))
        for below in {"", *map(os.path.dirname, self.tracked)}:
            os.makedirs(os.path.join(self.top, below), exist_ok=True)
        for path in self.tracked:
            if path not in self.differing and os.path.lexists(source := os.path.join(self._home, path)):
                os.symlink(source, os.path.join(self.top, path))
        wanted = [path for path in self.tracked if path in self.differing and _is_input(path)]
        index = os.path.join(folder, "index")
        whole = "-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"
        self._ask(*whole, "read-tree", self._commit, GIT_INDEX_FILE=index)
        self._ask(*whole, "checkout-index", f"--prefix={self.top}/", "-z", "--stdin", feed=wanted, GIT_INDEX_FILE=index)


def _is_input(path: str) -> bool:
    return is_picture(path) or split_extension(path)[1] in _OTHER_INPUTS


@contextmanager
def _scratch_folder() -> Iterator[str]:
    """A hook that is killed cannot remove its folder. So the next one removes those whose lock is free."""
    from filelock import FileLock, Timeout

    for lock in Path(gettempdir()).glob(f"{_PREFIX}*/{_LOCK}"):
        with suppress(OSError, Timeout), FileLock(lock, timeout=0):
            if (lock.parent / "tree").exists():  # Or its owner has yet to take the lock.
                shutil.rmtree(lock.parent)
    with TemporaryDirectory(prefix=_PREFIX) as folder, FileLock(os.path.join(folder, _LOCK)):
        yield folder


@contextmanager
def under_review(arguments: Sequence[str]) -> Iterator[tuple[Repository, list[str]]]:
    """The repository as the commit or the push has it, and the named files as paths in it."""
    commit = os.environ.get("PRE_COMMIT_TO_REF") or os.environ.get("PRE_COMMIT_LOCAL_BRANCH")
    snapshot = Snapshot(commit) if commit else None
    repository = snapshot or Repository()
    files = repository.files_named(arguments)
    if not (snapshot and any(map(_is_input, snapshot.differing))):
        yield repository, files
        return
    with _scratch_folder() as folder:
        snapshot.lay_out(os.path.realpath(folder))
        start = os.getcwd()
        os.chdir(snapshot.top)  # So that reports show the repository's own paths.
        try:
            yield snapshot, files
        finally:
            os.chdir(start)
