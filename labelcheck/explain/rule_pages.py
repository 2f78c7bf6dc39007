"""The page of a rule or a cause for the terminal, and all of them as `docs/rules.md` and `docs/causes.md`."""

import textwrap
from collections.abc import Iterator

from labelcheck.causes.registry import Cause
from labelcheck.features import CAUSES, RULES
from labelcheck.judge.registry import Rule

_INTRODUCTION = """\
# Rules

<!-- Generated from the rules' docstrings by scripts/write_rule_docs.py. -->

A sample with an error goes into the quarantine list, with all of its files. Warnings and notes never do.
`labelcheck explain RULE` prints a rule's section, and [Configuration](configuration.md) shows how to switch a rule off
or change its severity.
"""


_OF_CAUSES = """\
# Causes

<!-- Generated from the causes' docstrings by scripts/write_rule_docs.py. -->

Where many findings have one cause, the report names it. A flag that it suggests has been tried on your data; see
[Training crashed](training-crashed.md). `labelcheck explain CAUSE` prints a row of this table.
"""


def _paragraphs(rule: Rule | Cause, width: int) -> list[str]:
    return [textwrap.fill(" ".join(text.split()), width, break_on_hyphens=False) for text in rule.doc.split("\n\n")]


def rule_page(rule: Rule) -> str:
    return "\n\n".join([f"{rule.name} ({rule.severity_text})", *_paragraphs(rule, 100)])


def rules_markdown() -> str:
    def lines() -> Iterator[str]:
        yield _INTRODUCTION
        yield "| Rule | Severity | Finds |\n|---|---|---|"
        for rule in RULES.values():
            yield f"| [`{rule.name}`](#{rule.name}) | {rule.severity_text} | {rule.summary} |"
        for rule in RULES.values():
            yield "\n" + "\n\n".join([f"## {rule.name}", *_paragraphs(rule, 120)])

    return "\n".join(lines()) + "\n"


def cause_page(cause: Cause) -> str:
    return "\n\n".join([f"{cause.name} (a cause)", *_paragraphs(cause, 100)])


def causes_markdown() -> str:
    rows = (f"| `{name}` | {' | '.join(_paragraphs(CAUSES[name], 999))} |" for name in sorted(CAUSES))
    return "\n".join([_OF_CAUSES, "| Cause | What it is | What to do |", "|---|---|---|", *rows]) + "\n"
