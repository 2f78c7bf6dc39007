"""The files that a scan writes. None of them may take the place of a user's own file."""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from labelcheck.errors import BadInput, LabelcheckError
from labelcheck.files.json_lines import json_lines
from labelcheck.files.originals import Originals
from labelcheck.files.quarantine import DEFAULT_NAME, root_of
from labelcheck.files.receipts import ReceiptedList
from labelcheck.files.writing import OutputKind, check_folder, check_target, is_stream, write
from labelcheck.measure.measurer import Measurer
from labelcheck.phrases import listing, plural
from labelcheck.report.keep_lists import keep_lists
from labelcheck.report.list_document import JsonDict
from labelcheck.report.list_merging import OlderList, merged
from labelcheck.report.result import ScanResult

log = logging.getLogger("labelcheck")


def _is_own_page(path: str) -> bool:
    with open(path, "rb") as file:
        return b"<title>labelcheck" in file.read(4096)


_LIST = OutputKind("quarantine list", lambda path: root_of(path) is not None)
_PAGE = OutputKind("page of labelcheck's", _is_own_page)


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

    def write(
        self, report: ScanResult, originals: Callable[[], Originals], measurer: Measurer | None = None
    ) -> list[str]:
        """Returns what to tell the user."""
        written, path = [], self.quarantine or DEFAULT_NAME
        is_wanted = self.quarantine or (report.dataset.whole and not self.no_quarantine)
        older = _older_list(report, path, is_default=not self.quarantine) if is_wanted or self.keep_lists else None
        document, report.kept = merged(report, older)
        if is_wanted and (why := None if self.quarantine else _why_left_alone(report, older)):
            log.warning("%s is left alone: %s. Name another file with --quarantine", DEFAULT_NAME, why)
        elif is_wanted:
            _write_list(path, document, is_default=not self.quarantine)
            kept = plural(len(report.kept), "earlier entry", "earlier entries")
            written.append(f"List: {path}" + f" (keeps {kept} that this run could not clear)" * bool(report.kept))
        if self.keep_lists:
            _write_keep_lists(report, originals(), Path(self.keep_lists))
            written.append(f"Keep-lists: {self.keep_lists}")
        if self.html:
            write_page(report, self.html, measurer)
            written.append(f"Page: {self.html}")
        return written


def write_list(report: ScanResult, path: str) -> None:
    check_target(path, _LIST)
    older = _older_list(report, path, is_default=False)
    _write_list(path, merged(report, older)[0], is_default=False)


def write_page(report: ScanResult, path: str, measurer: Measurer | None = None) -> None:
    from labelcheck.report.page import html

    write(path, [html.render(report, measurer, path=path).encode(errors="backslashreplace")], _PAGE)


def _older_list(report: ScanResult, path: str, *, is_default: bool) -> OlderList | None:
    if is_stream(path) or not os.path.isfile(path) or root_of(path) is None:
        return None
    try:
        older = OlderList.at(path, report.root, follows_any=is_default)
    except BadInput as error:
        raise LabelcheckError(f"{error}. Its entries would be lost, so mend it or delete it") from None
    # Two archives in one folder are two datasets, whose samples may have the same ids.
    starts = {start.partition("/")[0] for start in (older and older.stored.start, report.dataset.start) if start}
    return older if len(starts) < 2 else None


def _why_left_alone(report: ScanResult, older: OlderList | None) -> str | None:
    """Nobody has named the default list, so it replaces only this dataset's own."""
    is_plain = os.path.isfile(DEFAULT_NAME)
    if not os.path.exists(DEFAULT_NAME) or (is_plain and not os.path.getsize(DEFAULT_NAME)):
        return None
    if not older:
        if not (is_plain and (root := root_of(DEFAULT_NAME))):
            return "it is no quarantine list"
        return f"it is the list of {'another archive' if root == report.root else root}"
    if report.settings.baseline and os.path.samefile(report.settings.baseline, DEFAULT_NAME):
        return "it is the baseline, which would then hide the new errors"
    return None


def _write_list(path: str, document: JsonDict, *, is_default: bool) -> None:
    try:
        write(path, json_lines(document), _LIST)
    except LabelcheckError as error:
        if is_default:
            raise type(error)(f"{error}. Name another file with --quarantine, or pass --no-quarantine") from None
        raise


def _write_keep_lists(report: ScanResult, originals: Originals, folder: Path) -> None:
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
