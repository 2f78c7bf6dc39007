"""Annotations for GitHub Actions, followed by the ordinary report for the log."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from labelcheck.files.paths import from_here, is_url
from labelcheck.phrases import printable
from labelcheck.report import summary
from labelcheck.report.result import ScanResult
from labelcheck.report.text import Style, report_lines

_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_SHOWN_PER_LEVEL = 10


def github_lines(report: ScanResult, style: Style, outputs: Sequence[str] = ()) -> Iterator[str]:
    for diagnosis in report.diagnoses[:1]:
        parts = f"{diagnosis.message}.", diagnosis.advice, summary.cure_text(diagnosis, report), diagnosis.command
        yield _command("notice", " ".join(filter(None, parts)), title=f"labelcheck: likely cause ({diagnosis.cause})")
    groups = summary.by_rule(finding for finding in report.findings if not finding.baselined)
    for severity, level in _LEVELS.items():
        # GitHub drops all annotations past the tenth of a level.
        findings = summary.in_turns([group for group in groups if group[0].severity == severity])
        for finding in islice(findings, None if style.verbose else _SHOWN_PER_LEVEL):
            place = {"file": _from_top(report.root, finding.path)} if finding.path else {}
            place |= {"line": str(finding.line)} if finding.line else {}
            yield _command(level, finding.message, **place, title=f"labelcheck: {finding.rule}")
    for line in report_lines(report, style, outputs):
        yield line.replace("##[", "##\\[")  # The older form of command counts anywhere in a line.


def _from_top(root: str, path: str) -> str:
    """GitHub places an annotation by its path from the top of the repository, wherever the step runs."""
    if not is_url(root):
        for location in (Path(root, path), Path(os.path.realpath(root), path)):
            for start in (Path.cwd(), location.parent):  # The step's own repository comes before a submodule.
                top = next((folder for folder in (start, *start.parents) if os.path.lexists(folder / ".git")), None)
                if top and location.is_relative_to(top):
                    return location.relative_to(top).as_posix()
    return from_here(root, path)


def _command(level: str, message: str, **properties: str) -> str:
    fields = ",".join(
        f"{key}={_escape(text).replace(':', '%3A').replace(',', '%2C')}" for key, text in properties.items()
    )
    return f"::{level} {fields}::{_escape(message)}"


def _escape(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
