"""What every repaired copy has, whatever its labels are: its options, its config and its split files."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from labelcheck.errors import LabelcheckError
from labelcheck.files.new_folder import NewFolder, check_empty
from labelcheck.files.stores import read_anywhere
from labelcheck.find.nnunet.description import without_cases
from labelcheck.find.target import Target
from labelcheck.model.findings import Finding
from labelcheck.model.samples import Sample
from labelcheck.repair.copy_config import list_names, settings_for_copy
from labelcheck.repair.filtering import SplitFilter
from labelcheck.report.json_text import list_json
from labelcheck.report.result import Report
from labelcheck.report.shared_files import listed_samples
from labelcheck.settings.config import CONFIG_NAME, COPY_MARK
from labelcheck.settings.config_writing import config_text

LEFT_OUT_NAME = "labelcheck-left-out.json"


@dataclass(frozen=True)
class FixOptions:
    output: Path
    invalid_to_ignore: bool = False
    threshold: float | None = None
    link: bool = False

    @property
    def is_lossy(self) -> bool:
        return self.invalid_to_ignore or self.threshold is not None

    def check(self, target: Target) -> None:
        if not target.store.is_local or target.scope.annotation_file:
            raise LabelcheckError("fix copies local folders; for an info pickle, use `labelcheck quarantine filter`")
        originals = target.originals()
        if self.output in originals or originals.lie_under(self.output):
            raise LabelcheckError(f"--output {self.output} overlaps the dataset, which is never changed")
        check_empty(self.output)
        if self.invalid_to_ignore and not target.settings.ignored:
            raise LabelcheckError("--invalid-to-ignore needs the value to use: add --ignore 255")
        if self.threshold is not None and (target.settings.classes or 0) > 2:
            raise LabelcheckError(f"--threshold makes two classes out of {target.settings.classes}")


@dataclass
class Copy:
    left_out: list[tuple[Sample, list[Finding]]] = field(default_factory=list)
    labels: int = 0
    voided_pixels: int = 0
    clipped: int = 0
    renumbered: int = 0
    resized: int = 0
    omitted: int = 0
    unconverted: int = 0
    """Pictures that belong to no sample: those that were not copied, and those that were."""
    renamed: dict[str, str] = field(default_factory=dict)
    split_files: list[str] = field(default_factory=list)
    """Those that were changed."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What its `labelcheck.toml` holds."""


def describe(folder: NewFolder, report: Report, options: FixOptions, copy: Copy) -> None:
    is_thresholded = options.threshold is not None
    copy.settings = settings_for_copy(report, is_thresholded=is_thresholded, has_new_names=bool(copy.renamed))
    folder.write(CONFIG_NAME, [COPY_MARK, config_text(copy.settings)])
    if copy.left_out:
        folder.write(LEFT_OUT_NAME, list_json(report, copy.left_out))


def rewritten_lists(target: Target, report: Report, copy: Copy) -> dict[str, bytes]:
    gone = list(listed_samples(report.dataset, copy.left_out))
    split_filter = SplitFilter(report.root, target.listing, gone, copy.renamed)
    lists = {}
    for name, place in list_names(report).items():
        location = name if os.path.isabs(name) else target.store.locate(name)
        lists[place] = split_filter.filter(location).content
        if lists[place] != read_anywhere(location):
            copy.split_files.append(place)
    name = report.settings.description
    if name in target.listing.texts and gone:  # nnU-Net lists and counts its training cases.
        cases = sum(sample.split == "train" for sample in report.dataset.samples)
        cases -= sum(sample.split == "train" for sample, _ in copy.left_out)
        location = target.store.locate(name)
        content = without_cases(target.store.read(name), location, {sample.id for sample, _ in copy.left_out})
        content = content or split_filter.filter(location).content
        lists[name] = re.sub(rb'("numTraining"\s*:\s*)\d+', rb"\g<1>%d" % cases, content)
        copy.split_files += [] if name in copy.split_files else [name]
    return lists
