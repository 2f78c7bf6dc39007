"""Move quarantined samples out of a dataset, and back.

The record is written before the first move, and a file leaves its place only once it is whole in the other. So after a
kill at any point, each file is in one place or in both, and running either command again completes the work.
"""

import errno
import filecmp
import json
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from labelcheck import atomic, phrases, textfile
from labelcheck.errors import LabelcheckError
from labelcheck.find.listing import MOVE_RECORD
from labelcheck.quarantine import StoredList, stays_inside

RECORD_VERSION = 1
_PART = ".labelcheck-part"


@dataclass
class Outcome:
    moved: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    """In neither place."""
    blocked: list[str] = field(default_factory=list)
    """Another file is in the way."""


def move_out(stored: StoredList, root: Path, store: Path, *, dry_run: bool, force: bool) -> Outcome:
    files = list(dict.fromkeys(name for sample in stored.samples for name in sample.files))
    _check_move(stored, files, root, store, force=force)
    outcome = _plan(files, root, store)
    if outcome.blocked:
        raise LabelcheckError(
            f"{store} already holds another {phrases.listing(outcome.blocked, 3)}, so nothing was moved"
        )
    if outcome.moved and not dry_run:
        earlier = read_record(store)[1] if (store / MOVE_RECORD).exists() else []
        _write_record(store, root, [*earlier, *outcome.moved])
        _move_all(outcome.moved, root, store)
    return outcome


def _check_move(stored: StoredList, files: Sequence[str], root: Path, store: Path, *, force: bool) -> None:
    if stored.info_file:
        raise LabelcheckError(f"{stored.info_file} would still name these samples; use `labelcheck quarantine filter`")
    if not root.is_dir():
        raise LabelcheckError(f"the dataset is not at {root}; say where it is with --root")
    real_root, real_store = root.resolve(), store.resolve()
    if real_root.is_relative_to(real_store):
        raise LabelcheckError(f"--to {store} holds the dataset itself; choose a new folder")
    atomic.check_writable(store / MOVE_RECORD)
    if (store / MOVE_RECORD).exists():
        if (other := read_record(store)[0]).resolve() != real_root:
            raise LabelcheckError(f"{store} holds samples of another dataset, {other}; choose a new folder")
    elif real_store.is_relative_to(real_root) and store.exists() and any(store.glob("[!.]*")):
        raise LabelcheckError(f"--to {store} is a folder of the dataset; choose a new folder")
    if folders := [name for name in files if (root / name).is_dir() and not (root / name).is_symlink()]:
        raise LabelcheckError(f"the list names a folder, {folders[0]}")
    if force:
        return
    for folder in {(root / name).parent for name in files}:
        if not folder.resolve().is_relative_to(real_root):
            where = f"{folder} leads outside the root, to {folder.resolve()}, which other datasets may share"
            raise LabelcheckError(f"{where}. Use --force to move files out of it anyway")
    if 2 * sum(bool(sample.files) for sample in stored.samples) > stored.scanned:
        raise LabelcheckError(
            f"the list holds {len(stored.samples):,} of {stored.scanned:,} samples. So many usually have one cause, "
            "which the scan's report names. Use --force to move them anyway"
        )


def links_to(moved: Sequence[str], pictures: Sequence[str], root: Path) -> list[str]:
    """The pictures that stay, and are links to one that goes."""
    gone = {(root / name).parent.resolve() / Path(name).name for name in moved}
    return [
        n
        for n in sorted({*pictures} - {*moved})
        if (root / n).is_symlink() and Path(os.path.realpath(root / n)) in gone
    ]


def move_back(store: Path, root: Path | None) -> Outcome:
    recorded_root, files = read_record(store)
    root = root or recorded_root
    if not root.is_dir():
        raise LabelcheckError(f"the dataset is not at {root}; say where it is with --root")
    outcome = _plan(files, store, root)
    _move_all(outcome.moved, store, root)
    for folder in sorted({store / parent for name in files for parent in Path(name).parents[:-1]}, reverse=True):
        with suppress(OSError):
            (folder / _PART).unlink(missing_ok=True)
            folder.rmdir()
    if outcome.blocked:
        _write_record(store, root, outcome.blocked)
    else:
        (store / _PART).unlink(missing_ok=True)
        (store / MOVE_RECORD).unlink()
    return outcome


def read_record(store: Path) -> tuple[Path, list[str]]:
    path = store / MOVE_RECORD
    if not path.is_file():
        raise LabelcheckError(f"{store} has no {MOVE_RECORD}, so nothing is waiting there to be restored")
    record = textfile.read_json(path)
    try:
        if record["version"] == RECORD_VERSION and all(map(stays_inside, record["files"])):
            return Path(record["root"]), list(record["files"])
    except (KeyError, TypeError):
        pass
    raise LabelcheckError(f"{path} is damaged, names paths outside its root, or needs a newer labelcheck")


def _write_record(store: Path, root: Path, files: Sequence[str]) -> None:
    record = {"version": RECORD_VERSION, "root": os.path.abspath(root), "files": list(dict.fromkeys(files))}
    atomic.write(store / MOVE_RECORD, [json.dumps(record, indent=2).encode(), b"\n"])


def _plan(files: Sequence[str], source: Path, target: Path) -> Outcome:
    outcome = Outcome()
    for name in files:
        is_here, is_there = os.path.lexists(source / name), os.path.lexists(target / name)
        if is_here and (not is_there or _is_copy(source / name, target / name)):
            outcome.moved.append(name)
        elif is_here:
            outcome.blocked.append(name)
        elif not is_there:
            outcome.absent.append(name)
    return outcome


def _is_copy(one: Path, other: Path) -> bool:
    """Whether the first may go, since the second is a separate file with the same content."""
    if one.parent.resolve() == other.parent.resolve():
        return False
    if one.is_symlink() or other.is_symlink():
        return one.is_symlink() and other.is_symlink() and one.readlink() == other.readlink()
    try:
        return filecmp.cmp(one, other, shallow=False)
    except OSError:
        return False


def _move_all(files: Sequence[str], source: Path, target: Path) -> None:
    for name in files:
        try:
            _move(source / name, target / name)
        except OSError as error:
            message = f"cannot move {source / name}: {error.strerror or error}"
            raise LabelcheckError(f"{message}. Nothing is lost: run the command again, or restore") from None


def _move(source: Path, target: Path) -> None:
    part = target.with_name(_PART)
    part.unlink(missing_ok=True)
    if not os.path.lexists(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            os.rename(source, target)
            return
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
        shutil.copy2(source, part, follow_symlinks=False)
        if not part.is_symlink():
            _flush(part)
        os.rename(part, target)
        _flush(target.parent)
    source.unlink()


def _flush(path: Path) -> None:
    with suppress(PermissionError):  # Windows cannot open a folder.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
