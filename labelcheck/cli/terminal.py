"""Results go to stdout. Progress and notices go to stderr."""

import logging
import os
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from labelcheck.model.samples import Sample
from labelcheck.phrases import printable

if TYPE_CHECKING:
    from labelcheck.report.public import Report


def has_color() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")


def say(lines: Iterable[str]) -> None:
    """The lines must be printable already."""
    encoding = sys.stdout.encoding or "utf-8"
    emit(f"{line}\n".encode(encoding, "backslashreplace") for line in lines)


def tell(*lines: str) -> None:
    say(map(printable, lines))


def emit(pieces: Iterable[bytes]) -> None:
    try:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # As after `| head`. The exit status still tells the verdict.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def print_report(report: "Report", format: str, verbose: bool, written: Sequence[str] = ()) -> None:
    from labelcheck.report import csv_text, github, json_text, text

    style = text.Style(has_color(), verbose)
    if format == "json":
        emit(json_text.report_json(report))
    elif format == "csv":
        emit(csv_text.csv_lines(report))
    elif format == "github":
        say(github.github_lines(report, style, written))
    else:
        say(text.report_lines(report, style, written))


def notice(text: str) -> None:
    sys.stderr.write(f"labelcheck: {printable(text)}\n")


class Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notice(record.getMessage())


def progress(samples: Sequence[Sample], activity: str) -> Iterable[Sample]:
    if not sys.stderr.isatty():
        return samples
    from tqdm import tqdm

    return tqdm(samples, desc=activity, unit=" samples", leave=False, dynamic_ncols=True, smoothing=0.05)
