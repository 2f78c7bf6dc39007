"""The command that pre-commit runs."""

import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from labelcheck.cli import terminal
from labelcheck.cli.flags import Config, FormatOption, Verbose, with_settings
from labelcheck.cli.terminal import print_report
from labelcheck.model.samples import Unchecked

if TYPE_CHECKING:
    from labelcheck.report.public import Report


@with_settings("loader", "layout", "rules", "execution", "scan")
def hook(
    flags: dict[str, Any],
    files: Annotated[list[str] | None, typer.Argument(metavar="[FILE]...")] = None,
    config: Config = None,
    format: FormatOption = "text",
    verbose: Verbose = False,
) -> None:
    """Check the samples that a commit touches.

    pre-commit runs this, and names each changed FILE. Without FILE, the staged changes are checked. Either way,
    labelcheck asks git which files were deleted.
    """
    from labelcheck.hook.review import Review, review

    ok = True
    with closing(review(files or (), flags, config, terminal.progress)) as results:
        for result in results:
            if isinstance(result, Review):
                ok &= result.report.ok
                _print(result.report, result.limits, format, verbose)
            else:
                terminal.notice(f"Not checked: {result.message}.")
                ok &= not flags.get("strict")
    sys.exit(0 if ok else 1)


def _print(report: "Report", limits: Sequence[Unchecked], format: str, verbose: bool) -> None:
    if format in ("json", "csv"):
        if report.dataset.samples or report.findings or report.unchecked or limits:
            print_report(replace(report, unchecked=[*report.unchecked, *limits]), format, verbose)
        return
    limits = [note for note in limits if verbose or note.what != "dataset-rules"]  # That holds for every commit.
    if report.dataset.samples or report.findings:
        print_report(report, format, verbose)
    else:
        limits = [*report.unchecked, *limits]
    terminal.tell(*(f"Not checked: {note.message}.".replace("##[", "##\\[") for note in limits))
