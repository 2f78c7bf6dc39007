"""A row for each sample, for people who ask their own questions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import Any

import msgspec

from labelcheck.report.result import ScanResult


def tallies_of(report: ScanResult) -> Iterator[tuple[Sequence[int], dict[int | str, int]]]:
    """Each sample's size, and how much it has of each class. It never ends."""
    return chain(map(msgspec.msgpack.decode, report.tallies), repeat(((), {})))


def sample_rows(report: ScanResult) -> Iterator[dict[str, Any]]:
    rules: dict[str | None, dict[str, None]] = defaultdict(dict)
    for finding in report.findings:
        rules[finding.sample][finding.rule] = None
    for sample, (size, classes) in zip(report.dataset.samples, tallies_of(report), strict=False):
        height, width = size[-2:] if len(size) > 1 else (None, None)
        yield {
            "id": sample.id,
            "split": sample.split,
            "images": list(dict.fromkeys(ref.path for ref in sample.images)),
            "labels": list(dict.fromkeys(ref.path for ref in sample.labels)),
            "height": height,
            "width": width,
            "classes": dict(classes),
            "rules": list(rules.get(sample.id, ())),
        }
