"""The report and the list as JSON."""

from collections.abc import Iterator, Sequence

from labelcheck.files.json_lines import json_lines
from labelcheck.model.findings import Finding
from labelcheck.model.samples import Sample
from labelcheck.report.list_document import list_document
from labelcheck.report.result import ScanResult


def report_json(report: ScanResult) -> Iterator[bytes]:
    return json_lines(report.document())


def list_json(report: ScanResult, samples: Sequence[tuple[Sample, list[Finding]]] | None = None) -> Iterator[bytes]:
    return json_lines(list_document(report, samples))
