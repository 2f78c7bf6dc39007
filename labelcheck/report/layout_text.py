"""What `labelcheck layout` prints: the rules, their scores, and what became of every other file."""

import shlex
from collections.abc import Iterator, Sequence

from labelcheck.model.samples import AppliedRule, Dataset
from labelcheck.phrases import listing, plural
from labelcheck.report.summary import pairing_text
from labelcheck.report.text import Style, heading

_MOST_ITEMS = 12


def layout_lines(dataset: Dataset, style: Style) -> Iterator[str]:
    yield heading(dataset, plural(len(dataset.samples), "sample"), style)
    incomplete = [sample.id for sample in dataset.samples if sample.missing]
    lacking = f"{plural(len(incomplete), 'sample')} with a file missing: {listing(incomplete, 3)}"
    passed_over = [
        f"{plural(each.files, 'file')} in {each.pattern}: {each.why}" + (f" [{row}]" if row else "")
        for each in dataset.passed_over
        if (row := dataset.rows.get(each.pattern)) or not each.is_guess
    ]
    sections: dict[str, Sequence[str | list[str]]] = {
        "Checked": [*map(pairing_text, dataset.pairings), *[lacking] * bool(incomplete)],
        "Rules in use": [_rule(rule) for rule in dataset.renames if rule.is_used],
        "Runners-up": [_rule(rule) for rule in dataset.renames if not rule.is_used],
        "Split files": dataset.split_files,
        "Passed over": passed_over,
        "Not checked": [item.message for item in dataset.unchecked],
    }
    for title, items in sections.items():
        if items:
            yield ""
            yield style(title, "strong")
            yield from _items(items, style)


def _items(items: Sequence[str | list[str]], style: Style) -> Iterator[str]:
    shown = items if style.verbose else items[:_MOST_ITEMS]
    for item in shown:
        first, *rest = [item] if isinstance(item, str) else item
        yield style(f"  {first}")
        yield from (style(f"    {line}", "faint") for line in rest)
    if len(shown) < len(items):
        yield style(f"  ... and {len(items) - len(shown):,} more (--verbose shows all)", "faint")


def _rule(applied: AppliedRule) -> list[str]:
    lines = [f"{applied.rule}  ({plural(applied.files, 'match', 'matches')}): {applied.outcome}"]
    lines.append(f"such as {' -> '.join(applied.example)}")
    if applied.score:
        terms = ", ".join(f"{term} {points:+.1f}" for term, points in applied.score.items())
        lines.append(f"score {sum(applied.score.values()):.1f}: {terms}")
    return [*lines, f"to use it: {shlex.join(applied.flags)}"] if applied.flags else lines
