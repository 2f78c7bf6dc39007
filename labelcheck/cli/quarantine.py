"""`labelcheck quarantine apply`, `restore` and `filter`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from labelcheck.cli import terminal
from labelcheck.files.paths import relative
from labelcheck.phrases import listing, plural

ListArgument = Annotated[str, typer.Argument(metavar="LIST")]
Root = Annotated[str | None, typer.Option(metavar="DIR", help="Where the dataset is now, if it has moved.")]


def apply(
    list_file: ListArgument,
    to: Annotated[Path, typer.Option(metavar="DIR", help="Where the samples go.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be moved.")] = False,
    force: Annotated[
        bool,
        typer.Option(
            "--force", help="Also move over half of the dataset, changed samples, or files in linked folders."
        ),
    ] = False,
    root: Root = None,
) -> None:
    """Move the listed samples out of the dataset, each with all its files.

    LIST is the quarantine list that a scan wrote.

    Example: labelcheck quarantine apply labelcheck-quarantine.json --to aside
    """
    from labelcheck.repair.quarantining import apply_list

    outcome, shared, dangling, stale, advice, changed = apply_list(list_file, to, root, dry_run=dry_run, force=force)
    if dry_run:
        terminal.tell(*outcome.moved, f"Would move {plural(len(outcome.moved), 'file')} to {to}.")
    elif outcome.moved:
        undo = f"labelcheck quarantine restore {shlex.quote(str(to))}"
        terminal.tell(f"Moved {plural(len(outcome.moved), 'file')} to {to}. To undo: {undo}")
    else:
        terminal.tell("Nothing to move.")
    if outcome.absent:
        terminal.notice(f"no longer in the dataset: {listing(outcome.absent, 3)}")
    if shared:
        terminal.notice(f"left in place, since other samples need them too: {listing(shared, 3)}")
    if dangling:
        terminal.notice(f"these link to moved files, and dangle until those are restored: {listing(dangling, 3)}")
    for line in advice:
        terminal.notice(line)
    for location, count in stale.items():
        command = shlex.join(["labelcheck", "quarantine", "filter", list_file, relative(location)])
        command += f" --root {shlex.quote(root)}" if root else ""
        entries = plural(count, "entry", "entries")
        terminal.notice(f"{relative(location)} still has {entries} for these samples; run {command} --output FILE")
    if changed:
        terminal.tell(f"Left in place, since they have changed after the scan: {listing(changed, 3)}. Scan again.")
        sys.exit(1)


def restore(folder: Annotated[Path, typer.Argument(metavar="DIR")], root: Root = None) -> None:
    """Move the samples back into the dataset.

    DIR is the folder that `apply` moved them to. No file is overwritten.
    """
    from labelcheck.repair import moving

    outcome = moving.move_back(folder, Path(root) if root else None)
    terminal.tell(f"Restored {plural(len(outcome.moved), 'file')}.")
    if outcome.blocked:
        terminal.tell(f"Left in {folder}, since the dataset has another file there now: {listing(outcome.blocked)}")
    if outcome.absent:
        terminal.tell(f"In neither place: {listing(outcome.absent)}")
    sys.exit(1 if outcome.blocked or outcome.absent else 0)


def filter_split_file(
    list_file: ListArgument,
    split_file: Annotated[str, typer.Argument(metavar="SPLIT_FILE")],
    output: Annotated[str, typer.Option(metavar="FILE", help="Where the filtered copy goes.")],
    root: Root = None,
) -> None:
    """Copy a split file, a COCO file or an info pickle without the listed samples.

    LIST is the quarantine list that a scan wrote. SPLIT_FILE is the file to copy, and is not changed.
    """
    from labelcheck.repair.quarantining import filter_file

    filtered = filter_file(list_file, split_file, output, root)
    terminal.tell(f"Wrote {output}: {plural(filtered.kept, 'entry', 'entries')} kept, {filtered.dropped:,} dropped.")
