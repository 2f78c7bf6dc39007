"""Answer `labelcheck explain`: a rule's page, or the likely causes of a pasted error."""

import html
import re
import textwrap
from collections.abc import Iterator
from difflib import get_close_matches

from labelcheck.errors import LabelcheckError, unknown
from labelcheck.explain.rule_pages import cause_page, rule_page
from labelcheck.explain.symptom import IDS, Scan, Symptom
from labelcheck.explain.symptoms import SYMPTOMS
from labelcheck.features import CAUSES, RULES

UNKNOWN = "labelcheck does not know this error. Its cause may not be in the data."

_WIDTH = 100
_OWN_FINDING = re.compile(r'(?:^\s*(?:error|warning|note) {1,2}|"rule": "|title=)([a-z]+(?:-[a-z]+)*)\b', re.MULTILINE)
_NAMED_ID = re.compile(r"(?:Target|label value of|the target holds) (-?\d{1,9})\b")
_ID_HINTS = {
    255: "255 is either the void value, which needs ignore_index=255, or the foreground of a 0/255 mask.",
    -1: "-1 is a void value, or an id 0 from which the loader has subtracted one.",
    **dict.fromkeys(
        (38, 75, 113, 147, 220), "This is the brightness of a VOC palette colour: labels may be read as grey."
    ),
}


def explain(text: str) -> str:
    name = text.strip().lower().replace("_", "-")
    if not name:
        raise LabelcheckError("nothing to explain: give a rule's name or an error message")
    if name in RULES or name in CAUSES:
        pages = [rule_page(RULES[name])] if name in RULES else []
        return "\n\n".join(pages + ([cause_page(CAUSES[name])] if name in CAUSES else []))
    if named := [rule for rule in dict.fromkeys(_OWN_FINDING.findall(_readable(text))) if rule in RULES]:
        return "\n\n".join(rule_page(RULES[rule]) for rule in named)
    if found := symptoms_in(text):
        answers = ["\n".join(_lines(symptom, text)) for symptom in found]
        if found[0].kind == "sign" and ends_in_unknown_error(text):
            answers.insert(0, f"{UNKNOWN}\nThe text also shows the following, which may have nothing to do with it.")
        return "\n\n".join(answers)
    if re.fullmatch(r"[a-z]+(-[a-z]+)+", name) or get_close_matches(name[:40], RULES, cutoff=0.8):
        raise unknown("rule", name, RULES)
    return f"{UNKNOWN}\nTo check the data all the same:\n  {Scan(IDS, {}).command}"


def _lines(symptom: Symptom, text: str) -> Iterator[str]:
    yield textwrap.fill(symptom.meaning, _WIDTH)
    if symptom.name == "id-out-of-range" and (named := _NAMED_ID.search(text)):
        yield textwrap.fill(_hint(int(named[1])), _WIDTH)
    if symptom.scans:
        yield "\nCauses in the data. To find the files, scan with the settings of your training code."
    for scan in symptom.scans:
        yield f"\n{scan.when}:\n  {scan.command}" if scan.when else f"\n  {scan.command}"
        width = max(map(len, scan.finds))
        yield from (f"    {rule:{width}}  {fault}" for rule, fault in scan.finds.items())
    if symptom.elsewhere:
        yield "\nCauses that are not in the data:"
        yield from (f"  {cause}" for cause in symptom.elsewhere)


def _hint(value: int) -> str:
    return _ID_HINTS.get(value) or (
        f"If your model has {value} classes, the ids may start at 1, or {value} may be the void value. If no file "
        f"holds {value}, your loader may resize the labels with interpolation, which makes values in between."
    )


_PIECES = {"#": r"\d+", "*": ".{0,80}?", "i": "[il1]", "l": "[il1]", "o": "[o0]"}
"""The wildcards, and the letters that get mixed up when text is read from a screenshot."""
_EXCEPTION = re.compile(r"(?:Error|Exception|\.error): .*")


def symptoms_in(text: str) -> list[Symptom]:
    """Only those of the most telling kind."""
    text = _readable(text)
    # Letters and digits alone survive line wrapping and Markdown.
    plain = re.sub(r"[^a-z0-9]", "", text.lower())
    for kind in ("error", "vague", "sign"):
        if found := [symptom for symptom in SYMPTOMS if symptom.kind == kind and _occurs(symptom, text, plain)]:
            return found
    return []


def ends_in_unknown_error(text: str) -> bool:
    """Whether the last exception is an unknown one."""
    exceptions = _EXCEPTION.findall(_readable(text))
    return bool(exceptions) and not symptoms_in(exceptions[-1])


def _readable(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", html.unescape(text))


def _occurs(symptom: Symptom, text: str, plain: str) -> bool:
    return any(re.search(_pattern(fragment), plain) for fragment in symptom.fragments) or any(
        re.search(pattern, text, re.IGNORECASE) for pattern in symptom.patterns
    )


def _pattern(fragment: str) -> str:
    return "".join(_PIECES.get(letter, letter) for letter in re.findall(r"[a-z0-9#*]", fragment.lower()))
