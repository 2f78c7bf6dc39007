"""The terminal report: what was found, then the cause, then the files, then what to do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from labelcheck import phrases
from labelcheck.files.paths import from_here
from labelcheck.model.findings import ClassCount, Finding
from labelcheck.model.samples import Dataset
from labelcheck.phrases import plural, printable
from labelcheck.report import summary
from labelcheck.report.change_text import change_lines, label_text
from labelcheck.report.result import ScanResult

_CODES = {"error": "1;31", "warning": "1;33", "note": "1;36", "good": "1;32", "strong": "1", "faint": "2"}
_FILE_LINES = 14
_LAYOUT_LINES = 3
_ID_RULES = ("class-out-of-range", "unmapped-ignore")


@dataclass(frozen=True)
class Style:
    color: bool = False
    verbose: bool = False

    def __call__(self, text: str, look: str = "") -> str:
        """All text passes through here, so that no name can carry a control character to the terminal."""
        text = printable(text)
        return f"\x1b[{_CODES[look]}m{text}\x1b[0m" if self.color and look else text

    def first(self, lines: Sequence[str], limit: int) -> Iterator[str]:
        if self.verbose or len(lines) <= limit + 1:
            yield from lines
        else:
            yield from lines[:limit]
            yield self(f"  ... and {len(lines) - limit:,} more", "faint")


def report_lines(report: ScanResult, style: Style, outputs: Sequence[str] = ()) -> Iterator[str]:
    """`outputs` says what was written."""
    yield from _layout(report, style)
    yield style(summary.settings_text(report), "faint")
    yield from _changes(report, style)
    yield from _diagnoses(report, style)
    yield from _findings(report, style)
    if style.verbose and report.classes:
        yield ""
        yield from map(style, _class_table(report.classes))
    yield ""
    if report.mended:
        yield style(f"Mended since the baseline: {plural(len(report.mended), 'error')}", "good")
        lines = [style(f"  {from_here(report.root, path)}  {rule}") for path, rule in report.mended]
        yield from style.first(lines, _LAYOUT_LINES)
    verdict = style(summary.verdict_text(report), "error" if not report.ok else "" if report.unchecked else "good")
    yield " ".join([verdict, *map(style, outputs)])
    if report.quarantined and not (report.ok or report.diagnoses or report.is_of_loader) and report.dataset.whole:
        page = (
            "" if any(line.startswith("Page:") for line in outputs) else " To see the faults, add --html report.html."
        )
        yield style(f"Mend these files, or skip their samples in your loader.{page}")
    yield from _unchecked(report, style)


def _unchecked(report: ScanResult, style: Style) -> Iterator[str]:
    """A report offers one command: a cure, or else the settings that were not given, or else one for other files."""
    is_offered = any(diagnosis.command for diagnosis in report.diagnoses)
    suggestion = report.suggestion if style.verbose or not is_offered else None
    is_offered |= bool(suggestion)
    notes, withheld = [], 0
    for item in report.unchecked:
        notes.append(f"{style('Not checked:', 'warning')} {style(item.message)}.")
        if (command := summary.check_command(item, report)) and (style.verbose or not is_offered):
            notes[-1] += f"\n  To check them: {style(command)}"
            is_offered = True
        elif command:
            withheld += 1
    for note in (*style.first(notes[:-1], _LAYOUT_LINES), *notes[-1:]):
        yield from note.split("\n")
    if suggestion:
        yield style(f"  {suggestion.message}")
        yield style(f"    {suggestion.command}")
    if other := report.other_reading:
        yield style(other.message)
        yield from [style(f"  To check that: {other.command}")] * style.verbose
    if withheld:
        yield style(f"-v shows {plural(withheld, 'more command')}, for the files that were not checked.", "faint")


def heading(dataset: Dataset, content: str, style: Style) -> str:
    """Such as `data/: 24 samples (train 18, val 6)`."""
    root, splits = from_here(dataset.root, dataset.start).rstrip("/"), summary.splits_text(dataset)
    return style(f"{root}/:", "strong") + style(f" {content} ({splits})" if splits else f" {content}")


def _layout(report: ScanResult, style: Style) -> Iterator[str]:
    dataset = report.dataset
    lines = [summary.pairing_text(pairing) for pairing in dataset.pairings]
    headline = lines.pop(0) if len(lines) == 1 else plural(len(dataset.samples), "sample")
    yield heading(dataset, headline, style)
    yield from style.first([style(f"  {line}") for line in lines], _LAYOUT_LINES)
    if dataset.split_files:
        yield style(f"  split files: {phrases.listing(dataset.split_files, 4)}", "faint")
    passed = [style(f"  passed over {text}", "faint") for text in summary.passed_over_texts(dataset)]
    yield from style.first(passed, _LAYOUT_LINES - 1)


def _changes(report: ScanResult, style: Style) -> Iterator[str]:
    if not (changes := report.changes):
        return
    lines = list(change_lines(changes, len(report.dataset.samples) if style.verbose else 3))
    yield ""
    yield style(f"Since {changes.since}:" if lines else f"No sample has changed since {changes.since}.", "strong")
    yield from (style(f"  {line}") for line in lines)
    yield from style.first([style(f"  {line}", "warning") for line in changes.shared], _LAYOUT_LINES)
    for change in changes.labels if style.verbose else ():
        yield style(f"  {from_here(report.root, change.path)}  {label_text(change, report)}", "faint")


def _diagnoses(report: ScanResult, style: Style) -> Iterator[str]:
    """Only the first cure comes with its command. Its rivals are named, since only the user knows which is true."""
    has_cure, withheld = False, []
    for index, diagnosis in enumerate(report.diagnoses):
        cure = summary.cure_text(diagnosis, report)
        is_rival = bool(cure and has_cure)
        if not index:
            yield ""
        title = "Likely cause:" if not index else "Or else:" if is_rival else "Also:"
        yield f"{style(title, 'strong')} {style(diagnosis.message)}."
        if is_rival and not style.verbose:
            withheld.append("the other cures")
            continue
        yield style(f"  {diagnosis.advice}")
        if cure:
            yield style(f"  {cure}")
            yield style(f"    {diagnosis.command}")
        if diagnosis.fix_command and (style.verbose or not (cure or has_cure)):
            yield style(f"  {summary.FIX_TEXT}")
            yield style(f"    {diagnosis.fix_command}")
        elif diagnosis.fix_command:
            withheld.append("how to write a converted copy")
        has_cure |= bool(cure)
    if withheld:
        yield style(f"-v shows {', and '.join(dict.fromkeys(withheld))}.", "faint")


def _findings(report: ScanResult, style: Style) -> Iterator[str]:
    echoes = set(map(id, summary.echoes(report.findings)))
    own = (each for each in report.findings if id(each) not in echoes and (style.verbose or not each.baselined))
    groups = summary.by_rule(own)
    noun = "finding" if report.dataset.annotation_files or report.is_of_loader else "file"
    if groups:
        yield ""
    for group in groups:
        severity, rule = group[0].severity, group[0].rule
        share = _FILE_LINES // len(groups) - 1
        limit = max(1, min(share, 10 if severity == "error" and not report.diagnoses else 2))
        shown = group if style.verbose or report.ranking or len(group) <= limit + 1 else group[:limit]
        count = f"  {plural(len(group), noun)}" if group[0].path else ""
        yield f"{style(severity, severity)}  {style(rule, 'strong')}{count}{style(_values(group))}"
        for finding in shown:
            place = f"{from_here(report.root, finding.path)}  " if finding.path else ""
            yield style(f"  {place}{finding.message}" + " (in the baseline)" * finding.baselined)
        if len(shown) < len(group):
            yield style(f"  ... and {len(group) - len(shown):,} more (-v shows all)", "faint")


def _values(group: Sequence[Finding]) -> str:
    if group[0].rule not in _ID_RULES or len(group) < 2:
        return ""
    ids = {int(value) for value in set().union(*(finding.values or () for finding in group))}
    return f"   id{'s' * (len(ids) > 1)} {phrases.ranges(ids)}" if ids else ""


def _class_table(counts: Sequence[ClassCount]) -> Iterator[str]:
    splits = list(dict.fromkeys(count.split for count in counts))
    totals = {split: sum(count.pixels for count in counts if count.split == split) for split in splits}
    cells: dict[tuple[str, str | None], dict[str | None, ClassCount]] = {}
    for count in sorted(counts, key=value_order):
        cells.setdefault((count.value, count.name), {})[count.split] = count
    rows = [["value", *(title for split in splits for title in (f"{split or 'all'}: files", "pixels", "share"))]]
    for (value, name), by_split in cells.items():
        rows.append([f"{value} {name or ''}".strip()])
        for split in splits:
            found = by_split.get(split)
            share = f"{found.pixels / max(1, totals[split]):.2%}" if found else "-"
            rows[-1] += [f"{found.files:,}", f"{found.pixels:,}", share] if found else ["-"] * 3
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *rest in rows:
        yield "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])


def value_order(count: ClassCount) -> tuple[bool, int, str]:
    is_number = count.value.lstrip("-").isdecimal()
    return not is_number, int(count.value) if is_number else 0, count.value
