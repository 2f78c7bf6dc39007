"""The findings as a table, for a spreadsheet."""

import csv
import io
import json
from collections.abc import Iterator

from msgspec import structs, to_builtins

from labelcheck.model.findings import Finding
from labelcheck.phrases import printable
from labelcheck.report.result import ScanResult


def csv_lines(report: ScanResult) -> Iterator[bytes]:
    """The mark tells Excel that it is UTF-8."""
    yield "\ufeff".encode()
    for row in (Finding.__struct_fields__, *map(structs.astuple, report.findings)):
        csv.writer(line := io.StringIO()).writerow(map(_cell, row))
        yield line.getvalue().encode()


def _cell(value: object) -> str:
    """A quote before it keeps a name from being run as a formula."""
    if value is None or value == ():
        return ""
    text = printable(value if isinstance(value, str) else json.dumps(to_builtins(value), ensure_ascii=False))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
