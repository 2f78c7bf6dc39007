"""What `fix` is asked for, and what it has done."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from labelcheck.errors import LabelcheckError
from labelcheck.files.new_folder import check_empty
from labelcheck.files.paths import is_url
from labelcheck.find.target import Target
from labelcheck.model.findings import Finding
from labelcheck.model.samples import Sample
from labelcheck.passes import Progress
from labelcheck.report.public import Report

LEFT_OUT_NAME = "labelcheck-left-out.json"
_OF_LOST_FILES = ("corrupt-file", "not-fetched", "unreadable-file", "config-mismatch")


@dataclass(frozen=True)
class FixOptions:
    output: Path
    invalid_to_ignore: bool = False
    link: bool = False

    def check(self, target: Target) -> None:
        if is_url(target.store.root) or target.scope.annotation_file:
            raise LabelcheckError("fix copies local folders; for an info pickle, use `labelcheck quarantine filter`")
        originals = target.originals()
        if self.output in originals or originals.lie_under(self.output):
            raise LabelcheckError(f"--output {self.output} overlaps the dataset, which is never changed")
        check_empty(self.output)
        if self.invalid_to_ignore and not target.settings.ignored:
            raise LabelcheckError("--invalid-to-ignore needs the value to use: add --ignore 255")


@dataclass
class FixedCopy:
    left_out: list[tuple[Sample, list[Finding]]] = field(default_factory=list)
    guessed_flags: list[str] = field(default_factory=list)
    labels: int = 0
    mended: dict[str, str] = field(default_factory=dict)
    """The labels that were unlike the rest, and how each was stored."""
    voided_pixels: int = 0
    clipped: int = 0
    renumbered: int = 0
    resized: int = 0
    unconverted: int = 0
    """Pictures that belong to no sample, and were copied as they are."""
    omitted: list[str] = field(default_factory=list)
    """What `--exclude` and `--split-file` leave out."""
    not_data: list[str] = field(default_factory=list)
    """Caches, version control and the like, which were not copied."""
    renamed: dict[str, str] = field(default_factory=dict)
    split_files: list[str] = field(default_factory=list)
    """Those that were changed."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What its `labelcheck.toml` holds."""


class Rewritten(NamedTuple):
    original: str
    name: str
    content: bytes


class LabelRepair(Protocol):
    """What differs between masks and shapes. It is made before anything is written, and raises to refuse the job."""

    def rewritten(self, progress: Progress) -> Iterator[Rewritten]:
        """The labels that change. Once it has ended, the copy's `left_out` is complete."""


def require_whole(target: Target, report: Report) -> None:
    """A folder that cannot be listed may hold anything, and a damaged list may name anything."""
    if report.root != target.store.root:
        described = report.dataset.description or target.scope.descriptions[0]
        raise LabelcheckError(f"fix copies one folder, but {described} names files outside it")
    of_files = (each for each in report.findings if not each.sample and each.severity == "error")
    bereft = ("missing-image", report.settings.description)
    lost = [(x.path or "", x.message) for x in of_files if x.rule in _OF_LOST_FILES or (x.rule, x.path) == bereft]
    closed = ((path, fault) for path, fault in target.listing.closed_folders if fault.rule != "odd-member")
    lost += [(path, fault.message) for path, fault in closed if not target.is_excluded(path)]
    others = (path for path, fate in report.dataset.fates.items() if fate != "left out")
    lost += [(path, "it is no plain file") for path in others if not target.store.has(path)]
    if lost:
        path, why = lost[0]
        advice = "Mend that first" + ", or --exclude it" * (not path.startswith("../"))
        raise LabelcheckError(f"nothing was written, because of {path.rpartition('../')[2]}: {why}. {advice}")
