"""The files that a scan writes. None of them may take the place of a user's own file."""

import os
from dataclasses import dataclass
from pathlib import Path

from labelcheck import atomic
from labelcheck.cli import terminal
from labelcheck.errors import LabelcheckError
from labelcheck.findings import Report
from labelcheck.measure.jobs import Draw, Drawing
from labelcheck.measure.stream import Measurer
from labelcheck.quarantine import DEFAULT_NAME, root_of
from labelcheck.report.json_text import list_json
from labelcheck.report.keep_lists import keep_lists

_PICTURE_SIDE = 480


@dataclass(frozen=True)
class Outputs:
    quarantine: str | None
    no_quarantine: bool
    html: str | None
    keep_lists: str | None

    def check(self) -> None:
        """Before the scan, which may be long."""
        if self.quarantine and self.no_quarantine:
            raise LabelcheckError("--quarantine and --no-quarantine exclude each other")
        for path in filter(None, (self.quarantine, self.html, self.keep_lists and f"{self.keep_lists}/train.txt")):
            atomic.check_writable(path)
        if self.quarantine and _has_content(self.quarantine) and root_of(self.quarantine) is None:
            raise LabelcheckError(f"{self.quarantine} exists and is no quarantine list, so it is not overwritten")
        if self.html and _has_content(self.html) and not self.html.lower().endswith((".html", ".htm")):
            raise LabelcheckError(f"{self.html} exists and is no HTML file, so it is not overwritten")

    def write(self, report: Report, measurer: Measurer) -> list[str]:
        """Returns what to tell the user."""
        written = []
        if self.quarantine:
            atomic.write(self.quarantine, list_json(report))
            written.append(f"List: {self.quarantine}")
        elif report.dataset.whole and not self.no_quarantine and _write_default_list(report):
            written.append(f"List: {DEFAULT_NAME}")
        if self.keep_lists:
            _write_keep_lists(report, Path(self.keep_lists))
            written.append(f"Keep-lists: {self.keep_lists}")
        if self.html:
            atomic.write(self.html, [_page(report, measurer).encode(errors="backslashreplace")])
            written.append(f"Page: {self.html}")
        return written


def _has_content(path: str) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) > 0


def _write_default_list(report: Report) -> bool:
    if _has_content(DEFAULT_NAME):
        root, baseline = root_of(DEFAULT_NAME), report.settings.baseline
        why = None
        if root is None or os.path.realpath(root) != os.path.realpath(report.root):
            why = f"it is the list of {root}" if root else "it is no quarantine list"
        elif baseline and os.path.samefile(baseline, DEFAULT_NAME):
            why = "it is the baseline, which would then hide the new errors"
        if why:
            terminal.notice(f"{DEFAULT_NAME} is left alone: {why}. Name another file with --quarantine")
            return False
    try:
        atomic.write(DEFAULT_NAME, list_json(report))
    except LabelcheckError as error:
        terminal.notice(f"{error}. Name another file with --quarantine")
        return False
    return True


def _write_keep_lists(report: Report, folder: Path) -> None:
    lists = keep_lists(report)
    for name in lists:
        if (folder / name).exists() and (folder / name).resolve().is_relative_to(os.path.realpath(report.root)):
            raise LabelcheckError(f"{folder / name} is a file of the dataset; give --keep-lists a folder outside it")
        if str((folder / name).resolve()) in map(os.path.realpath, report.settings.split_file):
            raise LabelcheckError(f"{folder / name} is the split file itself; give --keep-lists another folder")
    for name, lines in lists.items():
        atomic.write(folder / name, (os.fsencode(line) + b"\n" for line in lines))


def _page(report: Report, measurer: Measurer) -> str:
    from labelcheck.report import page

    cards, settings = page.choose_cards(report), report.settings

    def located(path: str | None) -> bytes:
        return os.fsencode(report.dataset.store.locate(path)) if path else b""

    jobs = (
        Draw(
            located(card.label),
            settings.view,
            settings.max_pixels,
            settings.loader_for(card.label or ""),
            located(next(iter(card.sample.images), None)),
            _PICTURE_SIDE,
        )
        for card in cards
    )
    for card, drawing in zip(cards, measurer.run(jobs, Drawing), strict=True):
        card.drawing = drawing
    return page.render(report, cards)
