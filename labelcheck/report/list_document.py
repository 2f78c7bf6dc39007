"""What a scan puts into its quarantine list."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from msgspec import to_builtins

from labelcheck.files.originals import reached_by
from labelcheck.files.quarantine import LIST_VERSION, ListedEntry, ListedReason, ListedSample, stamp_of
from labelcheck.formats.table import PICKLES, split_extension
from labelcheck.model.decisions import DROPPED
from labelcheck.model.findings import Finding
from labelcheck.model.samples import Dataset, Sample
from labelcheck.report.result import ScanResult

JsonDict = dict[str, Any]
Listed = Sequence[tuple[Sample, list[Finding]]]


def list_document(report: ScanResult, samples: Listed | None = None) -> JsonDict:
    """`samples` replaces the report's own."""
    shared = report.dataset.annotation_files
    pickles = [path for path in shared if split_extension(path)[1] in PICKLES]
    return {
        "version": LIST_VERSION,
        "root": report.root,
        "settings": report.settings.describe() | ({"probe": True} if report.is_of_loader else {}),
        "scanned": len(report.dataset.samples),
        **({"start": report.dataset.start} if report.dataset.start else {}),
        "split_files": report.dataset.split_files,
        "info_file": next(iter(pickles), None),
        **({"annotation_files": shared} if shared and not pickles else {}),
        "samples": _entries(report, report.listed if samples is None else samples),
    }


def _entries(report: ScanResult, bad: Listed) -> Iterator[JsonDict]:
    store, stamp = report.dataset.store, cache(stamp_of)
    # Stamps are for `apply`, which moves over half of a dataset only by force, and then heeds none.
    is_stamped = store.is_local and 2 * len(report.listed) <= len(report.dataset.samples)
    for (sample, errors), listed in zip(bad, listed_samples(report.dataset, bad), strict=True):
        at_fault = {error.path for error in errors}
        paths = (
            dict.fromkeys(ref.path for ref in sample.images + sample.labels)
            if is_stamped and errors and errors[-1].rule != DROPPED
            else ()
        )
        stamps = {path: stamp(store.locate(path), by_content=path in at_fault) for path in paths}
        optional = {
            "key": sample.key,
            "shared": listed.shared,
            "entries": to_builtins(listed.entries),
            "stamps": stamps,
        }
        yield {
            "id": sample.id,
            "split": sample.split,
            "files": listed.files,
            **{key: value for key, value in optional.items() if value},
            "reasons": list(map(_reason, errors)),
        }


def _reason(error: Finding) -> JsonDict:
    values = {"values": error.values} if error.values else {}
    return {"rule": error.rule, "path": error.path, "message": error.message, "count": error.count, **values}


def listed_samples(dataset: Dataset, bad: Sequence[tuple[Sample, list[Finding]]]) -> Iterator[ListedSample]:
    """The entries of a list. A loader skips each sample that has one of `files`, so no good sample's file is there."""
    if not bad:
        return
    ids = {sample.id for sample, _ in bad}
    good = {path for sample in dataset.samples if sample.id not in ids for path in sample.files}
    files = {path for sample, _ in bad for path in sample.files}
    linked = reached_by(dataset.root, good, files - good) if good and dataset.store.is_local else {}
    for sample, errors in bad:
        own = tuple(path for path in sample.files if path not in good)
        shared = tuple(path for path in sample.files if path in good or path in linked)
        reasons = tuple(ListedReason(error.rule, error.path) for error in errors)
        entries = tuple(ListedEntry(ref.path, ref.member) for ref in sample.labels if dataset.format and ref.member)
        # Where it has no file of its own, to skip too much is better than to crash.
        yield ListedSample(id=sample.id, files=own or sample.files, reasons=reasons, shared=shared, entries=entries)
