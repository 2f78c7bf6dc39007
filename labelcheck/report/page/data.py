"""What the page's script needs: to list the findings, to keep decisions, and to write a quarantine list.

Only so many findings are told in full. But every quarantined sample is here, or the list would lose it.
"""

import base64
import gzip
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Any

from msgspec import to_builtins

from labelcheck.files.originals import reached_by
from labelcheck.files.quarantine import DEFAULT_NAME
from labelcheck.measure.measurer import Measurer
from labelcheck.model.findings import SEVERITIES, Finding
from labelcheck.model.samples import Dataset, Sample
from labelcheck.report.json_text import list_json
from labelcheck.report.page.cards import Card, in_fair_order
from labelcheck.report.result import ScanResult
from labelcheck.report.sample_table import tallies_of
from labelcheck.review.contents import contents_of

_SCRIPTS_KEYS = ("id", "split", "files", "shared", "reasons")
"""The script writes these parts of a sample's entry in the list. All others are passed on as they are."""
_MOST_RELATED, _MARKS = 10, 8


def packed_data(
    report: ScanResult, cards: Sequence[Card], most_findings: int, measurer: Measurer, *, is_served: bool
) -> str:
    """JSON, compressed, in base64. So no name can end the element that holds it."""
    data, samples = _data(report, cards, most_findings, is_served=is_served)
    data |= _for_decisions(report, samples, None if is_served else measurer)
    text = json.dumps(data, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def _data(
    report: ScanResult, cards: Sequence[Card], most_findings: int, *, is_served: bool
) -> tuple[dict[str, Any], list[Sample]]:
    """Also gives the samples that the page knows."""
    told = {id(finding) for finding in islice(in_fair_order(report), most_findings)}
    told.update(id(finding) for card in cards for finding in card.findings)
    reasons = {sample.id: {(f.rule, f.path) for f in errors} for sample, errors in report.quarantined}
    splits = {sample.id: sample.splits for sample in report.dataset.samples}

    rows: dict[str | None, list[list[object]]] = defaultdict(list)
    left_out: Counter[tuple[str, str, tuple[str, ...]]] = Counter()
    for finding in sorted(report.findings, key=lambda finding: SEVERITIES.index(finding.severity)):
        owner = finding.sample if finding.sample in splits else None
        is_reason = finding.severity == "error" and (finding.rule, finding.path) in reasons.get(owner or "", ())
        if is_reason or id(finding) in told:
            rows[owner].append(_row(finding, is_told=id(finding) in told, is_reason=is_reason))
        else:
            left_out[finding.rule, finding.severity, splits.get(owner or "", ())] += 1

    present = {*rows, *reasons, *report.dataset.decisions, *(card.sample.id for card in cards)}
    chosen = [
        (s, own)
        for s, own in zip(report.dataset.samples, tallies_of(report), strict=False)
        if is_served or s.id in present
    ]
    samples = [sample for sample, _ in chosen]
    return {
        "root": report.root + report.dataset.start,
        "isServed": is_served,
        "samples": [
            [s.id, s.splits, s.files, s.id in reasons, rows.get(s.id, []), [*map(str, own[1])]] for s, own in chosen
        ],
        "general": rows.get(None, []),
        "leftOut": [[*key, count] for key, count in left_out.items()],
        **({} if is_served else _for_the_list(report, samples)),
    }, samples


def _for_the_list(report: ScanResult, samples: Sequence[Sample]) -> dict[str, Any]:
    errors = {sample.id: own for sample, own in report.quarantined}
    head = json.loads(b"".join(list_json(report, [(sample, errors.get(sample.id, [])) for sample in samples])))
    fixed = [{key: entry[key] for key in entry if key not in _SCRIPTS_KEYS} for entry in head.pop("samples")]
    kept = [entry for entry in report.kept if entry["files"]]
    return {"name": DEFAULT_NAME, "list": head, "fixed": fixed, "kept": kept, **_sharing(report.dataset, samples)}


def _for_decisions(report: ScanResult, samples: Sequence[Sample], measurer: Measurer | None) -> dict[str, Any]:
    """The review file's decisions. A page that stores its own also needs each sample's content.

    By the contents of some further samples, it knows the dataset under another name.
    """
    dataset = report.dataset
    stored = {key: to_builtins(decision) for key, (decision, _) in dataset.decisions.items()}
    if not measurer or report.is_of_loader:
        return {"decisions": list(stored.items()), "contents": [], "marks": []}
    contents = contents_of(dataset, [*samples, *dataset.samples[:_MARKS], *dataset.samples[-_MARKS:]], measurer)
    marks = [content.images or content.labels for content in contents[len(samples) :]]
    return {"decisions": list(stored.items()), "contents": to_builtins(contents[: len(samples)]), "marks": marks}


def _row(finding: Finding, *, is_told: bool, is_reason: bool) -> list[object]:
    told = (finding.message, finding.member, finding.related[:_MOST_RELATED]) if is_told else ("", None, ())
    return [
        finding.rule,
        finding.severity,
        finding.path,
        *told,
        int(finding.baselined),
        int(is_reason),
        finding.count,
        finding.values if is_reason else None,
    ]


def _sharing(dataset: Dataset, samples: Sequence[Sample]) -> dict[str, object]:
    """With this, the script does what `listed_samples` does, for any choice among `samples`."""
    ids, files = {sample.id for sample in samples}, {path for sample in samples for path in sample.files}
    others = {path for sample in dataset.samples if sample.id not in ids for path in sample.files}
    reached = {} if not dataset.store.is_local else reached_by(dataset.root, others | files, files)
    links = {path: ways for path, found in reached.items() if (ways := [way for way in found if way != path])}
    return {"needed": sorted(others & files.union(*links.values())), "links": sorted(links.items())}
