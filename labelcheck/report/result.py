"""The result of a scan."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec import to_builtins

from labelcheck.formats import holds_array
from labelcheck.judge.coverage import Coverage
from labelcheck.model.changes import Changes
from labelcheck.model.decisions import DROPPED
from labelcheck.model.drawings import Drawing
from labelcheck.model.findings import ClassCount, Diagnosis, Finding, Ranked, Suggestion, split_order
from labelcheck.model.samples import Dataset, Sample, Unchecked
from labelcheck.model.shapes import ShapeCount
from labelcheck.settings import Settings

FORMAT_VERSION = 1


def split_sizes(dataset: Dataset) -> dict[str, int]:
    sizes = Counter(split for sample in dataset.samples for split in sample.splits)
    return dict(sorted(sizes.items(), key=lambda item: split_order(item[0])))


@dataclass(repr=False)
class ScanResult:
    """What the outputs are made from. Users get the subclass `Report`."""

    dataset: Dataset
    settings: Settings
    findings: list[Finding]
    quarantined: list[tuple[Sample, list[Finding]]]
    diagnoses: list[Diagnosis] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)
    classes: list[ClassCount] = field(default_factory=list)
    shape_classes: list[ShapeCount] = field(default_factory=list)
    task_inferred: bool = False
    suggestion: Suggestion | None = None
    """Where the reading is a guess, or the class range was not checked: the flags that the labels suggest."""
    other_reading: Suggestion | None = None
    """Where the task was inferred: what the other one would find."""
    is_of_loader: bool = False
    """The labels are the tensors of a running loader. A fault of the loader quarantines nothing."""
    mended: list[tuple[str, str]] = field(default_factory=list)
    """The paths and rules of the baseline that no longer fire."""
    silenced: list[Finding] = field(default_factory=list)
    """The warnings with which a person has kept their samples."""
    changes: Changes | None = None
    """Since an older version, in a diff and in the hook."""
    ranking: list[Ranked] | None = None
    """Of an audit."""
    tallies: Sequence[bytes] = ()
    """For each sample, its size and its classes, packed."""
    own_pictures: Callable[[Any], Iterable[Any]] | None = field(default=None, compare=False)
    """A plan for the page's cards. Where it gives pictures, they replace the usual ones."""
    coverage: Coverage | None = field(default=None, compare=False)
    kept: list[dict[str, Any]] = field(default_factory=list, compare=False)
    """The entries of the older list that are not in this report, and that stay all the same."""
    draw: Callable[[Sequence[Any]], Iterable[list[Drawing]]] | None = field(default=None, compare=False)
    """Draws the page's cards, where the samples are not files."""

    @property
    def root(self) -> str:
        return self.dataset.root

    @property
    def listed(self) -> list[tuple[Sample, list[Finding]]]:
        """What goes into the quarantine list: the failing samples, and those that a person has dropped."""
        drops = {key for key, (decision, _) in self.dataset.decisions.items() if decision.decision == "drop"}
        if not drops:
            return self.quarantined
        errors = {sample.id: own for sample, own in self.quarantined}
        notes = {finding.sample: finding for finding in self.findings if finding.rule == DROPPED}
        notes = {key: notes.get(key) or Finding(DROPPED, "note", None, key, "dropped") for key in drops}
        samples = (sample for sample in self.dataset.samples if sample.id in errors or sample.id in drops)
        return [(x, [*errors.get(x.id, ()), *filter(None, [notes.get(x.id)])]) for x in samples]

    @property
    def suggested_flags(self) -> list[str]:
        return self.suggestion.flags if self.suggestion else []

    @property
    def ok(self) -> bool:
        """Whether the command would exit with status 0."""
        strict = self.settings.strict
        failing = ("error", "warning") if strict else ("error",)
        return not (strict and self.unchecked) and all(f.baselined or f.severity not in failing for f in self.findings)

    def to_dict(self) -> dict[str, Any]:
        """The report as `--format json` prints it."""
        document: dict[str, Any] = json.loads(json.dumps(to_builtins(self.document())))
        return document

    def document(self) -> dict[str, Any]:
        """As `to_dict`, with the records left as they are, so that a million findings are not copied."""
        samples = self.dataset.samples
        severities = Counter(finding.severity for finding in self.findings)
        return {
            "version": FORMAT_VERSION,
            "root": self.root,
            "settings": self.settings.describe(),
            "summary": {
                "samples": len(samples),
                "pairs": sum(sample.is_pair for sample in samples),
                "errors": severities["error"],
                "warnings": severities["warning"],
                "notes": severities["note"],
                "baselined": sum(finding.baselined for finding in self.findings),
                "quarantined": len(self.listed),
                "silenced": len(self.silenced),
                "unchecked": list(dict.fromkeys(item.what for item in self.unchecked)),
            },
            "layout": {
                "pairings": self.dataset.pairings,
                "passed_over": self.dataset.passed_over,
                "splits": self.split_sizes(),
                "split_files": self.dataset.split_files,
            },
            "findings": self.findings,
            "diagnoses": self.diagnoses,
            "suggested_flags": self.suggested_flags,
            "suggestion": self.suggestion,
            "other_reading": self.other_reading,
            "unchecked": self.unchecked,
            "mended": [{"path": path, "rule": rule} for path, rule in self.mended],
            "classes": self.classes,
            **({"changes": self.changes} if self.changes else {}),
            **({} if self.ranking is None else {"ranking": self.ranking}),
        }

    @property
    def has_picture_labels(self) -> bool:
        """Whether a reader matters, which it does not for arrays and volumes."""
        labels = (path for sample in self.dataset.samples for path in sample.label_files)
        return not self.is_of_loader and not all(map(holds_array, labels))

    def split_sizes(self) -> dict[str, int]:
        return split_sizes(self.dataset)

    def __getstate__(self) -> dict[str, Any]:
        """`draw` holds the user's dataset, which a pickled report must not carry along."""
        return {**vars(self), "draw": None, "own_pictures": None}

    def __repr__(self) -> str:
        return f"<Report of {self.root}: {len(self.quarantined)} of {len(self.dataset.samples)} samples quarantined>"
