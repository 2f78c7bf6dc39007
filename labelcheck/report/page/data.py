"""What the page's script needs: to list the findings, and to write a quarantine list.

Only so many findings are told in full. But every quarantined sample is here, or the list would lose it.
"""

import base64
import gzip
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Any

from labelcheck.files.originals import reached_by
from labelcheck.files.quarantine import DEFAULT_NAME
from labelcheck.model.findings import SEVERITIES, Finding
from labelcheck.model.samples import Dataset, Sample
from labelcheck.report.json_text import list_json
from labelcheck.report.page.cards import Card, in_fair_order
from labelcheck.report.result import ScanResult

_SCRIPTS_KEYS = ("id", "split", "files", "shared", "reasons")
"""The script writes these parts of a sample's entry in the list. All others are passed on as they are."""
_MOST_RELATED = 10


def packed_data(report: ScanResult, cards: Sequence[Card], most_findings: int) -> str:
    """JSON, compressed, in base64. So no name can end the element that holds it."""
    text = json.dumps(_data(report, cards, most_findings), separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def _data(report: ScanResult, cards: Sequence[Card], most_findings: int) -> dict[str, Any]:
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

    present = {*rows, *reasons, *(card.sample.id for card in cards)}
    samples = [sample for sample in report.dataset.samples if sample.id in present]
    errors = {sample.id: own for sample, own in report.quarantined}
    head = json.loads(b"".join(list_json(report, [(sample, errors.get(sample.id, [])) for sample in samples])))
    fixed = [{key: entry[key] for key in entry if key not in _SCRIPTS_KEYS} for entry in head.pop("samples")]
    return {
        "name": DEFAULT_NAME,
        "list": head,
        "fixed": fixed,
        "kept": [entry for entry in report.kept if entry["files"]],
        "samples": [[s.id, s.splits, s.files, s.id in reasons, rows.get(s.id, [])] for s in samples],
        "general": rows.get(None, []),
        "leftOut": [[*key, count] for key, count in left_out.items()],
        **_sharing(report.dataset, samples),
    }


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
