"""The commands that act on a scan: fix, and quarantine apply, restore and filter."""

import os
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from labelcheck.cli import terminal
from labelcheck.cli.flags import Config, Format, Paths, Root, with_settings
from labelcheck.errors import LabelcheckError
from labelcheck.phrases import listing, plural

ListFile = Annotated[str, typer.Argument(metavar="LIST", show_default=False)]
LEFT_OUT_NAME = "labelcheck-left-out.json"
_SHOWN = 10


@with_settings("loader", "layout", "rules", "execution")
def fix(
    flags: dict[str, Any],
    paths: Paths,
    output: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder for the copy.")],
    invalid_to_ignore: Annotated[
        bool, typer.Option("--invalid-to-ignore", help="Set invalid pixels to the ignore value. Lossy.")
    ] = False,
    threshold: Annotated[
        float | None, typer.Option(metavar="T", help="Values from T up become foreground, the rest 0. Lossy.")
    ] = None,
    link: Annotated[bool, typer.Option("--link", help="Link to the images, and do not copy them.")] = False,
    config: Config = None,
) -> None:
    """Write a repaired copy, with the loader's steps baked into plain labels."""
    from labelcheck import atomic, pinning
    from labelcheck.cli.checking import print_report
    from labelcheck.discovery import discover, locate
    from labelcheck.measure.stream import Measurer
    from labelcheck.pipeline import check
    from labelcheck.repair import fixing
    from labelcheck.report.json_text import list_json
    from labelcheck.settings.config import CONFIG_NAME

    source, wishes = locate(paths, flags, config), fixing.Wishes(output, invalid_to_ignore, threshold, link)
    wishes.check(source)
    with Measurer(source.settings) as measurer:
        report = check(*discover(source, measurer), measurer, terminal.progress)
        copy = fixing.write_copy(source, report, wishes, measurer, terminal.progress)
        if len(copy.left_out) == len(report.dataset.samples):
            print_report(report, Format.text, verbose=False)
            terminal.tell("No sample could be repaired under these settings.")
            raise typer.Exit(1)
        values = fixing.settings_for_copy(report, wishes, copy)
        atomic.write(output / CONFIG_NAME, [pinning.config_text(values)])
        if copy.left_out:
            atomic.write(output / LEFT_OUT_NAME, list_json(report, copy.left_out))
        after = check(*discover(locate([output], {}), measurer), measurer, terminal.progress)

    kept = len(report.dataset.samples) - len(copy.left_out)
    terminal.tell(f"Wrote {plural(kept, 'sample')} to {output}, with {plural(copy.labels, 'label')} rewritten.")
    changes = {
        f"{plural(copy.voided_pixels, 'invalid pixel')} now hold the ignore value.": copy.voided_pixels,
        f"{plural(len(copy.renamed), 'label')} changed extension: check your loader's suffix.": copy.renamed,
        f"{plural(copy.unconverted, 'picture')} outside the samples were copied as they are.": copy.unconverted,
        f"{plural(copy.omitted, 'picture')} outside --split-file, or excluded, were not copied.": copy.omitted,
        f"Split files updated: {listing(copy.split_files)}": copy.split_files,
        f"Left out {plural(len(copy.left_out), 'sample')}, listed in {output / LEFT_OUT_NAME}:": copy.left_out,
    }
    terminal.tell(*(line for line, applies in changes.items() if applies))
    terminal.tell(*(f"  {found[0].path}  {found[0].rule}: {found[0].message}" for _, found in copy.left_out[:_SHOWN]))
    if 2 * len(copy.left_out) > kept and report.diagnoses:
        terminal.tell(f"Likely cause: {report.diagnoses[0].message}. {shlex.join(report.diagnoses[0].flags)}")
    terminal.tell("")
    print_report(after, Format.text, verbose=False)
    plain = [f"--{key} {_flag_value(values[key])}" for key in ("task", "classes", "ignore", "scale") if key in values]
    terminal.tell(
        "",
        f"Train on the copy with: {' '.join(plain)}",
        "Its labels are final: apply no colour table, map or reduce_zero_label to them again.",
    )
    raise typer.Exit(0 if after.ok and not copy.left_out else 1)


def _flag_value(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def apply(
    list_file: ListFile,
    to: Annotated[Path, typer.Option(metavar="DIR", help="Where the samples go.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be moved.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Also over half the dataset, or out of linked folders.")
    ] = False,
    root: Root = None,
) -> None:
    """Move the listed samples out of the dataset, whole."""
    from labelcheck.quarantine import read_list
    from labelcheck.repair import filtering, moving

    stored = read_list(list_file)
    if "://" in (root or stored.root):
        raise LabelcheckError(
            "only local files are moved; use `labelcheck quarantine filter`, or the list in your loader"
        )
    folder = os.path.abspath(root or stored.root)
    outcome = moving.move_out(stored, Path(folder), to, dry_run=dry_run, force=force)
    if dry_run:
        terminal.tell(*outcome.moved, f"Would move {plural(len(outcome.moved), 'file')} to {to}.")
    elif outcome.moved:
        undo = f"labelcheck quarantine restore {shlex.quote(str(to))}"
        terminal.tell(f"Moved {plural(len(outcome.moved), 'file')} to {to}. To undo: {undo}")
    else:
        terminal.tell("Nothing to move.")
    if outcome.absent:
        terminal.notice(f"no longer in the dataset: {listing(outcome.absent, 3)}")
    split_filter = filtering.filter_for(stored, folder)
    if links := moving.links_to(outcome.moved, split_filter.listing.pictures, Path(folder)):
        terminal.notice(f"these link to moved files, and dangle until those are restored: {listing(links, 3)}")
    for location, count in filtering.stale_split_files(stored, split_filter).items():
        command = shlex.join(["labelcheck", "quarantine", "filter", list_file, os.path.relpath(location)])
        terminal.notice(
            f"{os.path.relpath(location)} still names {count:,} of these samples; run {command} --output FILE"
        )


def restore(folder: Annotated[Path, typer.Argument(metavar="DIR", show_default=False)], root: Root = None) -> None:
    """Move the samples back. Never overwrites."""
    from labelcheck.repair import moving

    outcome = moving.move_back(folder, Path(root) if root else None)
    terminal.tell(f"Restored {plural(len(outcome.moved), 'file')}.")
    if outcome.blocked:
        terminal.tell(f"Left in {folder}, since the dataset has another file there now: {listing(outcome.blocked)}")
    if outcome.absent:
        terminal.tell(f"In neither place: {listing(outcome.absent)}")
    raise typer.Exit(1 if outcome.blocked or outcome.absent else 0)


def filter_split_file(
    list_file: ListFile,
    split_file: Annotated[str, typer.Argument(metavar="SPLIT_FILE", show_default=False)],
    output: Annotated[str, typer.Option(metavar="FILE", help="Where the filtered copy goes.")],
    root: Root = None,
) -> None:
    """Copy a split file or an info pickle without the listed samples."""
    from labelcheck import atomic
    from labelcheck.formats import PICKLES, is_picture, split_extension
    from labelcheck.quarantine import read_list
    from labelcheck.repair import filtering

    stored = read_list(list_file)
    is_input = os.path.realpath(output) in (os.path.realpath(split_file), os.path.realpath(list_file))
    is_in_dataset = os.path.exists(output) and Path(output).resolve().is_relative_to(
        os.path.realpath(root or stored.root)
    )
    if is_input or is_in_dataset or is_picture(output):
        raise LabelcheckError(f"--output {output} would overwrite an original; name a new file")
    atomic.check_writable(output)
    if split_extension(split_file)[1] in PICKLES:
        dropped, kept = filtering.filter_pickle(stored, split_file, output)
    else:
        folder = root or stored.root
        folder, location = (name if "://" in name else os.path.abspath(name) for name in (folder, split_file))
        filtered = filtering.filter_for(stored, folder).filter(location)
        atomic.write(output, [filtered.content])
        dropped, kept = filtered.dropped, filtered.kept
    terminal.tell(f"Wrote {output}: {plural(kept, 'entry', 'entries')} kept, {dropped:,} dropped.")
