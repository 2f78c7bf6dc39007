"""Write docs/rules.md and docs/causes.md from the docstrings of the rules and the causes."""

from pathlib import Path

from labelcheck.explain.rule_pages import causes_markdown, rules_markdown

if __name__ == "__main__":
    docs = Path(__file__).parents[1] / "docs"
    (docs / "rules.md").write_text(rules_markdown(), "utf-8")
    (docs / "causes.md").write_text(causes_markdown(), "utf-8")
