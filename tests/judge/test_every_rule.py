"""Each rule where it fires, and a near miss where it must not. A new rule needs a line in a `cases_*.py` here."""

import runpy
from pathlib import Path

import pytest

from labelcheck.features import RULES

CASES = {}
for _path in sorted(Path(__file__).parent.glob("cases_*.py")):
    CASES |= runpy.run_path(str(_path))["CASES"]


def hits(report, rule):
    return [(finding.path, finding.severity) for finding in report.findings if finding.rule == rule]


def test_every_rule_has_a_case():
    assert CASES.keys() == RULES.keys()


@pytest.mark.parametrize("rule", CASES)
def test_the_rule_fires(data, rule):
    case = CASES[rule]
    assert hits(case.check(data, case.fault), rule) == [(case.path, case.severity)]


@pytest.mark.parametrize("rule", CASES)
def test_the_rule_is_silent_in_a_near_miss(data, rule):
    case = CASES[rule]
    report = case.check(data, case.near_miss)
    assert report.dataset.samples and hits(report, rule) == []
    assert report.ok, "an error elsewhere may hide the rule"


@pytest.mark.parametrize("rule", RULES)
def test_the_rule_says_what_it_finds_why_that_hurts_and_how_to_mend_it(rule):
    assert len(RULES[rule].doc.split("\n\n")) == 3
