"""The `Report` that users get: a scan's result, which can also print and write itself."""

import os
from typing import Any

from labelcheck.report.result import ScanResult


class Report(ScanResult):
    """The result of a scan.

    Public: `root`, `findings`, `diagnoses`, `ok`, `samples`, `to_dict`, `write_quarantine` and `write_html`.
    """

    @property
    def samples(self) -> list[dict[str, Any]]:
        """A plain dict for each sample, which `pandas.DataFrame` takes."""
        from labelcheck.report.sample_table import sample_rows

        return list(sample_rows(self))

    def write_quarantine(self, path: str | os.PathLike[str]) -> None:
        """Writes the list that `load_quarantine` reads. Of an older list, it keeps what was not checked again."""
        from labelcheck.report.outputs import write_list

        write_list(self, os.fspath(path))

    def write_html(self, path: str | os.PathLike[str]) -> None:
        """Writes the page, as `--html` does. It replaces no file but an older page."""
        from labelcheck.report.outputs import write_page

        write_page(self, os.fspath(path))

    def __str__(self) -> str:
        """The report as the command prints it."""
        from labelcheck.report.text import Style, report_lines

        return "\n".join(report_lines(self, Style()))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """What IPython shows in a terminal."""
        printer.text(str(self))

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        from labelcheck.report import summary
        from labelcheck.report.page import html

        return html.in_frame(html.render(self, room=html.NOTEBOOK), summary.verdict_text(self))
