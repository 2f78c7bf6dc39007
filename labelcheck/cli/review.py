"""`labelcheck review`."""

import os
import sys
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from labelcheck.cli import terminal
from labelcheck.cli.flags import Config, Paths, with_settings
from labelcheck.errors import LabelcheckError
from labelcheck.files.paths import from_here
from labelcheck.model.decisions import Choice, Decision
from labelcheck.phrases import listing, plural

if TYPE_CHECKING:
    from labelcheck.deciding.session import Session


def _samples(help: str) -> Any:
    return typer.Option(metavar="SAMPLE", help=f"{help} Repeatable.")


@with_settings("loader", "layout", "rules", "execution")
def review(
    flags: dict[str, Any],
    paths: Paths,
    keep: Annotated[list[str] | None, _samples("Silence its warnings, until one of its files changes.")] = None,
    drop: Annotated[list[str] | None, _samples("Put it in every quarantine list.")] = None,
    forget: Annotated[list[str] | None, _samples("Take back what was decided about it.")] = None,
    comment: Annotated[str | None, typer.Option(metavar="TEXT", help="Why.")] = None,
    download: Annotated[
        str | None, typer.Option("--import", metavar="FILE", help="Store the decisions that a page has downloaded.")
    ] = None,
    port: Annotated[
        int, typer.Option(metavar="N", show_default=False, help="Serve on this port. Default: a free one.")
    ] = 0,
    config: Config = None,
) -> None:
    """Look at any sample, and store decisions with the dataset.

    Without a decision, it serves the page on 127.0.0.1. Decisions go to labelcheck-review.json, which every scan
    reads. Commit that file. SAMPLE is an id, or the path of a file.

    Example: labelcheck review data --drop 0007 --comment "wrong road"
    """
    from labelcheck.deciding.session import opened

    given: dict[Choice, list[str]] = {"keep": keep or [], "drop": drop or [], "open": forget or []}
    if comment and not (keep or drop):
        raise LabelcheckError("--comment goes with --keep or --drop")
    with opened(paths, flags, config, terminal.progress) as session:
        choices = [(session.sample_called(name), choice, comment or "") for choice in given for name in given[choice]]
        if twice := [
            key for key, count in Counter(key for key, _ in {(x.id, own) for x, own, _ in choices}).items() if count > 1
        ]:
            raise LabelcheckError(f"{twice[0]} has two decisions")
        if not (choices or download):
            _serve(session, port)
            return
        imported, unknown, overruled = session.take_in(download) if download else ([], 0, [])
        _tell(session, [*imported, *session.decide(choices)])
    if overruled:
        terminal.tell(f"Not stored, since the review file has a newer decision: {listing(overruled, 5)}")
    if unknown:
        terminal.tell(f"Not stored: {plural(unknown, 'decision')} about samples that are gone, or have changed.")


def _tell(session: "Session", decisions: Sequence[Decision]) -> None:
    names = {
        choice: [each.sample for each in decisions if each.decision == choice] for choice in ("keep", "drop", "open")
    }
    for verb, own in zip(("Kept", "Dropped", "Forgot"), names.values(), strict=True):
        terminal.tell(*[f"{verb} {plural(len(own), 'sample')}: {listing(own, 5)}"] * bool(own))
    if failing := [sample.id for sample, _ in session.report.quarantined if sample.id in names["keep"]]:
        terminal.tell(f"A keep silences no error, so these stay in the quarantine list: {listing(failing, 5)}")
    terminal.tell(f"Commit {from_here(session.file)}. The next scan heeds it." if decisions else "Nothing is new.")


def _serve(session: "Session", port: int) -> None:
    import webbrowser

    from labelcheck.deciding.server import Server

    server = Server(session, port)
    terminal.tell(f"Open {server.url}", f"Decisions are saved to {from_here(session.file)} at once. Ctrl-C ends this.")
    if sys.stdout.isatty() and (
        sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    ):
        webbrowser.open(server.url)
    server.run()
