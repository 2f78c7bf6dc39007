"""Move quarantined samples out of a dataset, and back.

The record is written before the first move, and a file leaves its place only once it is whole in the other. So after a
kill at any point, each file is in one place or in both, and running either command again completes the work.
"""

import os
from collections.abc import Collection, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

from labelcheck import phrases
from labelcheck.errors import LabelcheckError
from labelcheck.files.drafts import remove_drafts
from labelcheck.files.locking import locked
from labelcheck.files.moving import is_copy, move
from labelcheck.files.originals import Originals
from labelcheck.files.quarantine import StoredList
from labelcheck.files.writing import check_folder, explained
from labelcheck.find.listing import MOVE_RECORD
from labelcheck.repair.move_record import has_record, is_movable, read_record, write_record


@dataclass
class Outcome:
    moved: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    """In neither place."""
    blocked: list[str] = field(default_factory=list)
    """Another file is in the way."""


def move_out(
    stored: StoredList, root: Path, originals: Originals, store: Path, *, dry_run: bool, force: bool
) -> Outcome:
    files = stored.movable
    _check_list(stored, files, root, force=force)
    _check_store(files, root, originals, store)
    plan = _plan(files, root, store, set(_moved_earlier(store, root)))
    for folder in sorted({(root / name).parent for name in plan.moved}):
        if not os.access(folder, os.W_OK):
            raise LabelcheckError(f"{folder} is read-only, so nothing was moved")
    if plan.blocked:
        raise LabelcheckError(f"{store} already holds another {phrases.listing(plan.blocked, 3)}, so nothing was moved")
    if dry_run or not (plan.moved or has_record(store)):
        return plan
    with locked(store):
        earlier = dict.fromkeys(_moved_earlier(store, root))
        present = [name for name in files if os.path.lexists(root / name) or name in earlier]
        write_record(store, root, [*earlier, *present])
        try:
            outcome = _move_all(present, root, store, root)
        except LabelcheckError:
            with suppress(LabelcheckError):
                _move_all(_halves(stored, root, store), store, root, root)
            raise
    if outcome.blocked:
        names = phrases.listing(outcome.blocked, 3)
        raise LabelcheckError(f"another {names} has appeared in {store}, so the dataset keeps its own")
    return Outcome(outcome.moved, plan.absent)


def _halves(stored: StoredList, root: Path, store: Path) -> list[str]:
    """The moved files of samples that have others left in the dataset. An image without its label breaks a loader."""
    movable, halves = set(stored.movable), []
    for sample in stored.samples:
        left = {name for name in sample.files if name in movable and os.path.lexists(root / name)}
        halves += [name for name in sample.files if left and name not in left and os.path.lexists(store / name)]
    return halves


def move_back(store: Path, root: Path | None) -> Outcome:
    read_record(store)  # The lock would make a folder that is not there.
    with locked(store):
        record = read_record(store)
        root = root or Path(record.root)
        if not os.path.isdir(root):
            raise LabelcheckError(f"the dataset is not at {root}; say where it is with --root")
        if os.path.samefile(root, store):
            raise LabelcheckError(f"{store} cannot be restored into itself; say where the dataset is with --root")
        outcome = _move_all(record.files, store, root, root)
        for folder in sorted(_folders_of(record.files), reverse=True):
            with suppress(OSError):
                (store / folder).rmdir()
        if outcome.blocked:
            write_record(store, root, outcome.blocked)
        else:
            with explained(f"cannot remove {store / MOVE_RECORD}"):
                (store / MOVE_RECORD).unlink()
    return outcome


def _check_list(stored: StoredList, files: Sequence[str], root: Path, *, force: bool) -> None:
    if stored.info_file:
        raise LabelcheckError(f"{stored.info_file} would still name these samples; use `labelcheck quarantine filter`")
    for name in files:
        if os.path.isdir(root / name) and not os.path.islink(root / name):
            raise LabelcheckError(f"the list names a folder, {name}")
        if not is_movable(name):
            raise LabelcheckError(f"the list names {name}, which is no file of a sample")
    if force:
        return
    for folder in {(root / name).parent for name in files}:
        if not Path(real := os.path.realpath(folder)).is_relative_to(os.path.realpath(root)):
            where = f"{folder} leads outside the root, to {real}, which other datasets may share"
            raise LabelcheckError(f"{where}. Use --force to move files out of it anyway")
    if 2 * sum(bool(sample.files) for sample in stored.samples) > (scanned := stored.scanned or len(stored.samples)):
        raise LabelcheckError(
            f"the list holds {len(stored.samples):,} of {scanned:,} samples. So many usually have one cause, "
            "which the scan's report names. Use --force to move them anyway"
        )


def _check_store(files: Sequence[str], root: Path, originals: Originals, store: Path) -> None:
    if originals.lie_under(store):
        raise LabelcheckError(f"--to {store} holds the dataset, or a part of it; choose a new folder")
    check_folder(store, f"cannot write in {store}")
    if not has_record(store) and store in originals and store.exists() and any(store.glob("[!.]*")):
        raise LabelcheckError(f"--to {store} is a folder of the dataset; choose a new folder")
    for folder in _folders_of(files):
        if os.path.islink(store / folder):
            raise LabelcheckError(f"{store / folder} is a link, and no file is moved through one; choose a new folder")


def _moved_earlier(store: Path, root: Path) -> tuple[str, ...]:
    if not has_record(store):
        return ()
    record = read_record(store)
    if os.path.realpath(record.root) != os.path.realpath(root):
        raise LabelcheckError(f"{store} holds samples of another dataset, {record.root}; choose a new folder")
    return record.files


def _folders_of(files: Sequence[str]) -> set[Path]:
    return {folder for name in files for folder in Path(name).parents[:-1]}


def _plan(files: Sequence[str], source: Path, target: Path, recorded: Collection[str]) -> Outcome:
    """A recorded file in both places is a move that was cut off. Any other file in the target is the user's own."""
    outcome = Outcome()
    for name in files:
        is_here, is_there = os.path.lexists(source / name), os.path.lexists(target / name)
        if is_here and (not is_there or (name in recorded and is_copy(source / name, target / name))):
            outcome.moved.append(name)
        elif is_here:
            outcome.blocked.append(name)
        elif not is_there:
            outcome.absent.append(name)
    return outcome


def _move_all(files: Sequence[str], source: Path, target: Path, root: Path) -> Outcome:
    """The dataset is at `root`, which is one of the two. Each file is judged when its turn comes."""
    outcome = Outcome()
    # A dataset's top folder may be read-only while the folders in it are not.
    with locked(root) if os.access(root, os.W_OK) else nullcontext():
        for folder in (Path(), *_folders_of(files)):
            remove_drafts(source / folder)
            remove_drafts(target / folder)
        for name in files:
            try:
                if _is_there(source / name):
                    move(source / name, target / name)
                    outcome.moved.append(name)
                elif not _is_there(target / name):
                    outcome.absent.append(name)
            except FileExistsError:
                outcome.blocked.append(name)
            except OSError as error:
                message = f"cannot move {source / name}: {error.strerror or error}"
                raise LabelcheckError(f"{message}. Nothing is lost: run the command again, or restore") from None
    return outcome


def _is_there(path: Path) -> bool:
    """Raises where that cannot be told, so that the record never forgets a file because of a failing disk."""
    try:
        path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True
