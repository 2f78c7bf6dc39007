"""Join a scan's list with the one before it. An entry goes only once it has been checked again, and has passed."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from labelcheck.features import RULES
from labelcheck.files import textfile
from labelcheck.files.paths import is_url, slashed
from labelcheck.files.quarantine import ListedReason, ListedSample, StoredList, as_list
from labelcheck.judge.coverage import Coverage
from labelcheck.model.decisions import DROPPED
from labelcheck.report.list_document import JsonDict, list_document
from labelcheck.report.result import ScanResult


@dataclass
class OlderList:
    """A stored list of the dataset that was scanned, of a part of it, or of a folder above it."""

    stored: StoredList
    document: JsonDict
    """As it is in the file, since people add keys of their own."""
    own_folder: str = ""
    """Where its root lies below the scan's. It is empty, or ends in a slash."""
    scans_folder: str = ""
    """Where the scan's root lies below its own."""

    @classmethod
    def at(cls, path: str, root: str, *, follows_any: bool) -> "OlderList | None":
        """None for another dataset's list. With `follows_any`, a dataset whose folder is gone has moved to `root`."""
        document = textfile.read_json(path)
        stored = as_list(document, path)
        old, new = (
            (each if is_url(each) else slashed(os.path.realpath(each))).rstrip("/") + "/"
            for each in (stored.root, root)
        )
        if is_url(old) or os.path.isdir(old):
            is_nested = old.startswith(new) or new.startswith(old)
            return cls(stored, document, old[len(new) :], new[len(old) :]) if is_nested else None
        is_here = any(os.path.lexists(new + path) for sample in stored.samples for path in sample.files)
        return cls(stored, document) if is_here or (follows_any and not is_url(new)) else None


def merged(report: ScanResult, older: OlderList | None) -> tuple[JsonDict, list[JsonDict]]:
    """The new list, whose root is the outer of the two. And the entries that it keeps, as the scan spells them."""
    document = list_document(report)
    if not older:
        return document, []
    head = older.document if older.scans_folder else document
    settings = head.get("settings")
    entries = {
        _identity(entry := _rebased(each, older.scans_folder, document["settings"], settings)): entry
        for each in document["samples"]
    }
    kept = []
    for entry in _Recheck(report, older).remaining():
        entry = _rebased(entry, older.own_folder, older.stored.settings, settings)
        if new := entries.get(_identity(entry)):
            told = {(reason["rule"], reason.get("path")) for reason in new["reasons"]}
            new["reasons"] += [r for r in entry.get("reasons", ()) if (r["rule"], r.get("path")) not in told]
            new |= {"by_hand": True} if entry.get("by_hand") or not entry.get("reasons") else {}
        else:
            kept.append(entry)
    return {**head, "samples": [*entries.values(), *kept]}, [_seen_from(older.scans_folder, entry) for entry in kept]


def _identity(entry: Mapping[str, Any]) -> object:
    return frozenset(entry["files"]), str(entry.get("entries") or ("" if entry["files"] else entry.get("id")))


def _seen_from(folder: str, entry: JsonDict) -> JsonDict:
    return {**entry, "files": [path.removeprefix(folder) for path in entry["files"] if path.startswith(folder)]}


def _rebased(entry: JsonDict, folder: str, found_with: object, settings: object) -> JsonDict:
    """For a list whose root lies above `folder`, and which has these `settings`."""

    def placed(record: JsonDict) -> JsonDict:
        return {**record, "path": folder + record["path"]} if record.get("path") else dict(record)

    def dated(reason: JsonDict) -> JsonDict:
        own = reason.pop("listed_with", found_with)
        return reason if own == settings else {**reason, "listed_with": own}

    changes = {
        "files": [folder + path for path in entry["files"]],
        "shared": [folder + path for path in entry.get("shared", ())],
        "stamps": {folder + path: stamp for path, stamp in entry.get("stamps", {}).items()},
        "entries": list(map(placed, entry.get("entries", ()))),
        "reasons": [dated(placed(reason)) for reason in entry.get("reasons", ())],
    }
    return {key: changes.get(key, value) for key, value in entry.items()}


class _Recheck:
    def __init__(self, report: ScanResult, older: OlderList) -> None:
        self._older, self._dataset = older, report.dataset
        self._coverage = report.coverage or Coverage(report.dataset, report.settings, is_of_loader=report.is_of_loader)
        self._owners = defaultdict(list)
        wanted = {self._here(path) for listed in older.stored.samples for path in listed.files}
        for sample in report.dataset.samples if wanted else ():
            for path in wanted.intersection(sample.files):
                self._owners[path].append(sample)
        self._failing = {
            (error.rule, error.path, sample.id) for sample, errors in report.quarantined for error in errors
        }

    def remaining(self) -> Iterator[JsonDict]:
        """The entries that stay, each with the reasons for which it does."""
        for listed, entry in zip(self._older.stored.samples, self._older.document["samples"], strict=True):
            reasons = zip(listed.reasons, entry.get("reasons", ()), strict=True)
            left = [text for reason, text in reasons if not self._is_settled(listed, reason)]
            if left or listed.by_hand or not listed.reasons:
                yield {**entry, "reasons": left} if listed.reasons else entry

    def _here(self, path: str) -> str | None:
        """As the scan spells it. None outside the scan."""
        older = self._older
        return older.own_folder + path.removeprefix(older.scans_folder) if path.startswith(older.scans_folder) else None

    def _is_settled(self, listed: ListedSample, reason: ListedReason) -> bool:
        """Whether the new list has the last word on it."""
        earlier = reason.listed_with or self._older.stored.settings
        if reason.rule == DROPPED:  # The review file has the last word, wherever the sample is seen.
            return not self._coverage.is_of_loader and all(self._is_seen_or_gone(path) for path in listed.files)
        if not (rule := RULES.get(reason.rule)):
            return False
        # A scan lists errors only. A warning was a person's reason to drop the sample on the page.
        if not listed.stamps and "error" not in (
            rule.severity,
            rule.by_task.get(earlier.get("task") or ""),
            rule.severity_under(self._coverage.settings),
        ):
            return False
        if not listed.files:
            return self._has_seen_all(reason.rule)
        paths = [self._here(path) for path in (*listed.files, *filter(None, [reason.path]))]
        samples = [sample for path in paths for sample in self._owners.get(path, ())]
        for sample in [each for each in samples if each.id == listed.id] or samples:
            own = {ref.path for ref in sample.images + sample.labels}
            own.update(filter(None, map(self._dataset.store.holder_of, sample.files)))
            is_same = all(path in own or (path and self._is_gone(path)) for path in paths)
            if (reason.rule, paths[-1], sample.id) in self._failing or (
                is_same and self._coverage.has_checked(reason.rule, sample, earlier)
            ):
                return True
        return False

    def _is_seen_or_gone(self, path: str) -> bool:
        return bool((here := self._here(path)) and (here in self._owners or self._is_gone(here)))

    def _is_gone(self, path: str) -> bool:
        store = self._dataset.store
        return not os.path.lexists(store.locate(path)) if store.is_local else not store.state(path)[0]

    def _has_seen_all(self, rule: str) -> bool:
        """For a sample that exists only as a line of a list, or as an entry of an annotation file."""
        stored, dataset, coverage = self._older.stored, self._dataset, self._coverage
        read = {*dataset.split_files, *dataset.annotation_files}
        sources = [self._here(path) or path for path in (*stored.split_files, *stored.annotation_files)]
        is_narrower = coverage.is_of_loader or coverage.settings.exclude or self._older.scans_folder
        return not (is_narrower or coverage.is_disabled(rule, ())) and all(
            path in read or self._is_gone(path) for path in sources
        )
