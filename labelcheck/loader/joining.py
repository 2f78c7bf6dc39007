"""Make one report of the walks of all loaders, and give each sample its final id."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TypeVar

from msgspec import structs

from labelcheck.loader.drawings import draw_items
from labelcheck.loader.judging import report_of
from labelcheck.loader.passes import Walk
from labelcheck.loader.samples import root_of
from labelcheck.model.findings import Diagnosis, Finding
from labelcheck.model.samples import Sample, Unchecked
from labelcheck.report.public import Report
from labelcheck.settings import Settings

Said = TypeVar("Said", Finding, Diagnosis, Unchecked)


def joined_report(walks: Mapping[str, Walk], settings: Settings, unchecked: Sequence[Unchecked]) -> Report:
    root = root_of(seen for walk in walks.values() for seen in walk.observations)
    reports: list[Report] = []
    places: dict[str, tuple[Walk, int]] = {}
    for name, walk in walks.items():
        ids = {str(index): kept[0].key or f"{name}/{index}".lstrip("/") for index, kept in walk.kept.items()}
        places |= {ids[str(index)]: (walk, index) for index in walk.kept}
        # A small split may well lack a class.
        own = replace(settings, disable=(*settings.disable, "absent-class")) if reports else settings
        reports.append(_renamed(report_of(walk, own, root, name), ids, name))
    first = reports[0]
    dataset = replace(first.dataset, samples=[sample for report in reports for sample in report.dataset.samples])
    return replace(
        first,
        dataset=dataset,
        coverage=first.coverage and replace(first.coverage, dataset=dataset),
        findings=list(chain(*(report.findings for report in reports))),
        quarantined=list(chain(*(report.quarantined for report in reports))),
        diagnoses=list(chain(*(report.diagnoses for report in reports))),
        unchecked=list(chain(unchecked, *(report.unchecked for report in reports))),
        classes=list(chain(*(report.classes for report in reports))),
        shape_classes=list(chain(*(report.shape_classes for report in reports))),
        draw=partial(draw_items, places, settings.timeout),
    )


def _renamed(report: Report, ids: Mapping[str, str], name: str) -> Report:
    split = name.partition(".")[0] or None

    def said(record: Said) -> Said:
        return structs.replace(record, message=f"{name}: {record.message}") if name else record

    def finding(old: Finding) -> Finding:
        return said(structs.replace(old, sample=old.sample and ids[old.sample]))

    def sample(old: Sample) -> Sample:
        return structs.replace(old, id=ids[old.id], splits=(split,) if split else ())

    return replace(
        report,
        dataset=replace(report.dataset, samples=list(map(sample, report.dataset.samples))),
        findings=list(map(finding, report.findings)),
        quarantined=[(sample(old), list(map(finding, own))) for old, own in report.quarantined],
        diagnoses=list(map(said, report.diagnoses)),
        unchecked=list(map(said, report.unchecked)),
        classes=[structs.replace(count, split=split) for count in report.classes],
        shape_classes=[structs.replace(count, split=split) for count in report.shape_classes],
    )
