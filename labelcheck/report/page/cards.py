"""Choose the samples that the page shows as pictures, and have them drawn."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from msgspec.structs import replace

from labelcheck.measure.measurer import Measurer
from labelcheck.model.decisions import DROPPED
from labelcheck.model.drawings import Drawing
from labelcheck.model.findings import SEVERITIES, SUSPECT, Finding, split_order
from labelcheck.model.samples import Sample
from labelcheck.report import summary
from labelcheck.report.change_text import label_text
from labelcheck.report.page.pictures import PLANS, CardSubject
from labelcheck.report.result import ScanResult
from labelcheck.sampling import spread

_CLEAN_PER_SPLIT, _MOST_CLEAN = 4, 16
_FEW_CARDS = 48
CHANGED = "changed"
_LARGE_SIDE, _SMALL_SIDE = 720, 480


@dataclass
class Card:
    """A sample with its findings and its pictures. It may have none of either."""

    sample: Sample
    findings: list[Finding]
    drawings: list[Drawing] = field(default_factory=list)

    @property
    def is_clean(self) -> bool:
        return not any(map(_deserves_a_look, self.findings))

    @property
    def weight(self) -> int:
        return sum(len(d.photo) + len(d.label) + len(d.marks) + len(d.zoom) for d in self.drawings)


def _deserves_a_look(finding: Finding) -> bool:
    return finding.severity != "note" or finding.rule in (DROPPED, CHANGED, SUSPECT)


def with_all_to_review(report: ScanResult) -> ScanResult:
    """A page also shows the warnings that a keep has silenced, and each change as a note."""
    notes = []
    if changes := report.changes:
        notes += [
            Finding(CHANGED, "note", x.path, x.sample, label_text(x, report))
            for x in sorted(changes.labels, key=lambda x: -x.share)
        ]
        notes += [Finding(CHANGED, "note", None, sample, "another image") for sample in changes.images]
        notes += [Finding(CHANGED, "note", None, sample, "a new sample") for sample in changes.added]
    return dataclasses.replace(report, findings=[*report.findings, *report.silenced, *notes])


def in_fair_order(report: ScanResult) -> Iterator[Finding]:
    """One finding of each rule and split in turn, so that a limit cuts only the large groups. Known errors wait."""
    splits = {sample.id: sample.splits for sample in report.dataset.samples}
    groups: dict[tuple[int, str, tuple[str, ...]], list[Finding]] = defaultdict(list)
    for finding in sorted(report.findings, key=lambda finding: finding.baselined):
        groups[SEVERITIES.index(finding.severity), finding.rule, splits.get(finding.sample or "", ())].append(finding)
    return summary.in_turns([groups[key] for key in sorted(groups)])


def choose_cards(report: ScanResult, most: int) -> list[Card]:
    """In the order in which they deserve room: a few clean samples of each split, then those with findings."""
    faulty = dict.fromkeys(f.sample for f in in_fair_order(report) if f.sample and _deserves_a_look(f))
    involved = {path for finding in report.findings if finding.severity != "note" for path in finding.related}
    by_split = defaultdict(list)
    for sample in report.dataset.samples:
        if sample.id not in faulty and not (involved and involved.intersection(sample.files)):
            by_split[sample.split].append(sample)
    count = max(1, min(_CLEAN_PER_SPLIT, _MOST_CLEAN // max(1, len(by_split))))
    groups = (by_split[split] for split in sorted(by_split, key=split_order))
    clean = [sample for group in groups for sample in spread(group, count)]

    wanted = [*(sample.id for sample in clean[:_MOST_CLEAN]), *islice(faulty, most)]
    samples = {sample.id: sample for sample in report.dataset.samples}
    cards = {identity: Card(samples[identity], []) for identity in wanted if identity in samples}
    for finding in report.findings:
        if finding.sample in cards:
            cards[finding.sample].findings.append(finding)
    return list(cards.values())


def draw_files(report: ScanResult, measurer: Measurer, cards: Sequence[Card]) -> Iterator[list[Drawing]]:
    related = {path for card in cards for finding in card.findings for path in finding.related}
    owners = {path: sample for sample in report.dataset.samples if related for path in sample.files if path in related}
    side = _LARGE_SIDE if len(cards) <= _FEW_CARDS else _SMALL_SIDE
    subjects = (CardSubject(report, card.sample, card.findings, side, owners) for card in cards)
    plans = () if report.is_of_loader else PLANS  # Its findings are about tensors, which the files would not show.
    own = report.own_pictures or (lambda _: ())
    planned = [[*own(subject)] or [each for plan in plans for each in plan(subject)] for subject in subjects]
    answers = measurer.run(picture.job for pictures in planned for picture in pictures)
    for pictures in planned:
        drawn = zip(pictures, islice(answers, len(pictures)), strict=True)
        yield [replace(d, caption=f"{picture.caption} {d.caption}".strip()) for picture, d in drawn if not d.problem]
