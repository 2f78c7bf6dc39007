"""The page's table of classes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from labelcheck.model.findings import ClassCount, split_order
from labelcheck.model.loader import HARMLESS
from labelcheck.report.result import ScanResult
from labelcheck.report.text import value_order

_MOST_ROWS = 2000


@dataclass(frozen=True)
class ClassCell:
    files: int
    amount: int


@dataclass(frozen=True)
class ClassRow:
    value: str
    name: str
    counts: dict[str | None, ClassCell]
    """By split. A split that lacks the value has none."""


@dataclass(frozen=True)
class ClassTable:
    unit: str
    """What is counted: a pixel or a shape."""
    totals: dict[str | None, int]
    valid: list[ClassRow]
    invalid: list[ClassRow]
    absent: dict[str | None, list[ClassRow]]
    """The classes that each split lacks."""
    left_out: int
    largest_share: float


def class_names(report: ScanResult) -> dict[str, str]:
    declared = {str(value): name for value, name in (report.settings.names or report.dataset.class_names).items()}
    return declared | {count.value: count.name or "" for count in report.classes if count.pixels}


def class_table(report: ScanResult) -> ClassTable:
    settings = report.settings
    if report.shape_classes:
        return _shape_table(report)
    cells = [(each.split, each.value, ClassCell(each.files, each.pixels)) for each in report.classes if each.pixels]
    ids = range(min(settings.classes or 0, _MOST_ROWS) if settings.has_ids and cells else 0)
    declared = {str(value) for value in ids if value not in settings.ignored}
    return _table("pixel", cells, declared, class_names(report), lambda value: _is_valid(value, report))


def _shape_table(report: ScanResult) -> ClassTable:
    """A format numbers its classes from 0, or as each file likes, or only names them."""
    counts, names = report.shape_classes, class_names(report)
    cells = [(each.split, str(each.label), ClassCell(each.files, each.shapes)) for each in counts]
    if any(isinstance(each.label, str) for each in counts):
        return _table("shape", cells, set(), {}, lambda value: True)
    ids = report.dataset.class_names if report.dataset.annotation_files else range(report.settings.classes or 0)
    declared = set(map(str, ids))
    if format := report.dataset.format:
        declared -= set(map(str, format.headings(report.dataset.annotation_files) - {each.label for each in counts}))
    return _table("shape", cells, declared, names, lambda value: value in declared or not declared)


def _table(
    unit: str,
    cells: Sequence[tuple[str | None, str, ClassCell]],
    declared: set[str],
    names: Mapping[str, str],
    is_valid: Callable[[str], bool],
) -> ClassTable:
    totals: Counter[str | None] = Counter()
    by_value: dict[str, dict[str | None, ClassCell]] = defaultdict(dict)
    for split, value, cell in cells:
        totals[split] += cell.amount
        by_value[value][split] = cell
    values = sorted({*declared, *by_value}, key=lambda value: value_order(ClassCount(None, value, None, 0, 0)))
    rows = [ClassRow(value, names.get(value, ""), by_value[value]) for value in values]
    valid = [row for row in rows if is_valid(row.value)]
    invalid = [row for row in rows if not is_valid(row.value)]
    splits = sorted(totals, key=split_order)
    shown = valid[:_MOST_ROWS]
    return ClassTable(
        unit,
        {split: totals[split] for split in splits},
        shown,
        invalid[:_MOST_ROWS],
        {split: [row for row in shown if row.value in declared and split not in row.counts] for split in splits},
        len(valid[_MOST_ROWS:]) + len(invalid[_MOST_ROWS:]),
        max((cell.amount / totals[split] for split, _, cell in cells), default=1),
    )


def _is_valid(value: str, report: ScanResult) -> bool:
    """A word stands for many values. Among ids, it never stands for a class."""
    if not value.lstrip("-").isdecimal():
        return not report.settings.has_ids and value != "invalid"
    return report.settings.loader.fate(int(value), 255) in HARMLESS or not report.settings.has_ids


def share_text(share: float) -> str:
    """A share that is not zero never reads as zero."""
    return f"{share:.1%}" if share >= 0.01 else f"{share:.2%}" if share >= 0.0001 else "<0.01%"
