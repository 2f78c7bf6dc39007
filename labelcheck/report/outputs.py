"""The files that a scan writes. None of them may take the place of a user's own file."""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from labelcheck.errors import LabelcheckError
from labelcheck.files.originals import Originals
from labelcheck.files.quarantine import DEFAULT_NAME, read_list, root_of
from labelcheck.files.receipts import ReceiptedList
from labelcheck.files.writing import Kind, check_folder, check_target, write
from labelcheck.measure.measurer import Measurer
from labelcheck.phrases import listing
from labelcheck.report.json_text import list_json
from labelcheck.report.keep_lists import keep_lists
from labelcheck.report.result import Report

log = logging.getLogger("labelcheck")


def _is_own_page(path: str) -> bool:
    with open(path, "rb") as file:
        return b"<title>labelcheck" in file.read(4096)


_LIST = Kind("quarantine list", lambda path: root_of(path) is not None)
_PAGE = Kind("page of labelcheck's", _is_own_page)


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
        if self.quarantine:
            check_target(self.quarantine, _LIST)
        if self.html:
            check_target(self.html, _PAGE)
        if self.keep_lists:
            check_folder(Path(self.keep_lists), f"cannot write in {self.keep_lists}")

    def write(self, report: Report, originals: Callable[[], Originals], measurer: Measurer | None = None) -> list[str]:
        """Returns what to tell the user."""
        written = []
        if self.quarantine:
            write_list(report, self.quarantine)
            written.append(f"List: {self.quarantine}")
        elif report.dataset.whole and not self.no_quarantine and _write_default_list(report):
            written.append(f"List: {DEFAULT_NAME}")
        if self.keep_lists:
            _write_keep_lists(report, originals(), Path(self.keep_lists))
            written.append(f"Keep-lists: {self.keep_lists}")
        if self.html:
            write_page(report, self.html, measurer)
            written.append(f"Page: {self.html}")
        return written


def write_list(report: Report, path: str) -> None:
    write(path, list_json(report), _LIST)


def write_page(report: Report, path: str, measurer: Measurer | None = None) -> None:
    from labelcheck.report import page
    from labelcheck.report.page_cards import draw_files

    draw = partial(draw_files, report, measurer) if measurer else None
    write(path, [page.render(report, draw).encode(errors="backslashreplace")], _PAGE)


def _write_default_list(report: Report) -> bool:
    is_plain = os.path.isfile(DEFAULT_NAME)
    if os.path.exists(DEFAULT_NAME) and (not is_plain or os.path.getsize(DEFAULT_NAME)):
        root, baseline = root_of(DEFAULT_NAME) if is_plain else None, report.settings.baseline
        why = None
        if root is None or os.path.realpath(root) != os.path.realpath(report.root):
            why = f"it is the list of {root}" if root else "it is no quarantine list"
        elif baseline and os.path.samefile(baseline, DEFAULT_NAME):
            why = "it is the baseline, which would then hide the new errors"
        elif report.is_of_loader and _lists_unseen_files(report):
            why = "it lists files that your dataset did not open"
        if why:
            log.warning("%s is left alone: %s. Name another file with --quarantine", DEFAULT_NAME, why)
            return False
    try:
        write(DEFAULT_NAME, list_json(report), _LIST)
    except LabelcheckError as error:
        log.warning("%s. Name another file with --quarantine", error)
        return False
    return True


def _lists_unseen_files(report: Report) -> bool:
    """A dataset that skips the listed samples passes its check. An empty list would then bring them back."""
    try:
        listed = {path for sample in read_list(DEFAULT_NAME).samples for path in sample.files}
    except LabelcheckError:
        return False
    return not listed.issubset(path for sample in report.dataset.samples for path in sample.files)


def _write_keep_lists(report: Report, originals: Originals, folder: Path) -> None:
    lists = keep_lists(report)
    files = [
        ReceiptedList(folder / name, b"".join(os.fsencode(line) + b"\n" for line in lines), report.root, originals)
        for name, lines in lists.lines.items()
    ]
    for file in files:
        file.check()
    for file in files:
        file.write()
    if lists.unwritable:
        names = listing([f"'{name}'" for name in lists.unwritable], 3)
        log.warning("left out of the keep-lists, for a line break in the name or a space at its end: %s", names)
