"""Write a copy of a dataset in which the labels hold what the loss should see."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from labelcheck import atomic
from labelcheck.discovery import Source
from labelcheck.errors import LabelcheckError
from labelcheck.findings import Finding, Report
from labelcheck.formats import TEXTS, split_extension
from labelcheck.measure.jobs import Rewrite, Written
from labelcheck.measure.stream import Measurer
from labelcheck.pinning import relative_glob, relative_globs
from labelcheck.pipeline import Progress
from labelcheck.quarantine import DEFAULT_NAME, ListedSample
from labelcheck.repair.filtering import SplitFilter
from labelcheck.samples import Sample
from labelcheck.settings import Settings

_OF_VALUES = {"class-out-of-range", "unmapped-ignore", "non-integer-class", "unknown-color", "value-out-of-range"}


@dataclass(frozen=True)
class Wishes:
    output: Path
    invalid_to_ignore: bool = False
    threshold: float | None = None
    link: bool = False

    def check(self, source: Source) -> None:
        output, root = self.output.resolve(), Path(source.store.root).resolve()
        if "://" in source.store.root or source.scope.pickle:
            raise LabelcheckError("fix copies local folders; for an info pickle, use `labelcheck quarantine filter`")
        if any(output.is_relative_to(root / start) for start in source.scope.starts) or root.is_relative_to(output):
            raise LabelcheckError(f"--output {self.output} overlaps the dataset, which is never changed")
        if output.exists() and (not output.is_dir() or any(output.iterdir())):
            raise LabelcheckError(f"--output {self.output} is not an empty folder")
        atomic.check_writable(output / DEFAULT_NAME)
        if self.invalid_to_ignore and not source.settings.ignored:
            raise LabelcheckError("--invalid-to-ignore needs the value to use: add --ignore 255")
        if self.threshold is not None and (source.settings.classes or 0) > 2:
            raise LabelcheckError(f"--threshold makes two classes out of {source.settings.classes}")


@dataclass
class Copy:
    left_out: list[tuple[Sample, list[Finding]]] = field(default_factory=list)
    labels: int = 0
    voided_pixels: int = 0
    omitted: int = 0
    unconverted: int = 0
    """Pictures that belong to no sample: those that were not copied, and those that were."""
    renamed: dict[str, str] = field(default_factory=dict)
    split_files: list[str] = field(default_factory=list)
    """Those that were changed."""


def write_copy(source: Source, report: Report, wishes: Wishes, measurer: Measurer, progress: Progress) -> Copy:
    copy, errors = Copy(), {sample.id: findings for sample, findings in report.quarantined}
    copy.left_out = [(sample, found) for sample, found in report.quarantined if not _may_mend(sample, found, wishes)]
    hopeless = {sample.id for sample, _ in copy.left_out}
    samples = [sample for sample in report.dataset.samples if sample.id not in hopeless]
    if not samples:
        return copy
    listing = source.listing
    owned = {path for sample in report.dataset.samples for path in sample.files}
    # In a copy of a part, the other labels would lie unconverted among the converted ones.
    is_part = report.settings.split_file or report.settings.exclude
    unchecked = sum(path not in owned for path in listing.pictures)
    copy.omitted, copy.unconverted = (unchecked, 0) if is_part else (0, unchecked)
    others = [*(() if is_part else listing.pictures), *listing.texts, *listing.pickles, *listing.others]
    for path in others:
        if path not in owned and path != DEFAULT_NAME and os.path.isfile(source.store.locate(path)):
            _bring(source, path, wishes, link=wishes.link and split_extension(path)[1] not in TEXTS)

    # Images go first, so that a label whose new name is taken finds it so.
    for sample in progress(samples, "copying"):
        for path in sample.images:
            _bring(source, path, wishes, link=wishes.link)
    labels = list(dict.fromkeys(path for sample in samples for path in sample.labels))
    answers = zip(labels, measurer.run(_jobs(labels, report, wishes), Written), strict=True)
    written: dict[str, Written] = {}
    for sample in progress(samples, "writing"):
        written |= islice(answers, sum(path not in written for path in sample.labels))
        failures = [(path, problem) for path in sample.labels if (problem := written[path].problem)]
        made = {path: _new_name(path, written[path].extension) for path in sample.labels if not written[path].problem}
        if failures:
            reasons = [Finding(problem.rule, "error", path, sample.id, problem.message) for path, problem in failures]
            copy.left_out.append((sample, [*errors.get(sample.id, ()), *reasons]))
            for path in (*sample.images, *made.values()):
                (wishes.output / path).unlink(missing_ok=True)
        else:
            copy.labels += len(made)
            copy.voided_pixels += sum(written[path].dropped for path in made)
            copy.renamed |= {old: new for old, new in made.items() if old != new}
    _rewrite_split_files(source, report, wishes, copy)
    return copy


def _may_mend(sample: Sample, errors: Iterable[Finding], wishes: Wishes) -> bool:
    """Whether it is worth a try. The worker has the last word, since it sees the pixels."""
    rules = {"multi-channel"}
    if wishes.invalid_to_ignore or wishes.threshold is not None:
        rules |= _OF_VALUES | {"non-finite"}
    return all(error.rule in rules and error.path in sample.labels for error in errors)


def _bring(source: Source, path: str, wishes: Wishes, *, link: bool) -> None:
    origin, target = source.store.locate(path), wishes.output / path
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(target):
            return
        if link:
            target.symlink_to(origin)
        else:
            shutil.copyfile(origin, target)
    except OSError as error:
        raise LabelcheckError(f"cannot copy {origin} to {target}: {error.strerror or error}") from None


def _jobs(labels: Iterable[str], report: Report, wishes: Wishes) -> Iterator[Rewrite]:
    settings = report.settings
    for path in labels:
        (wishes.output / path).parent.mkdir(parents=True, exist_ok=True)
        yield Rewrite(
            os.fsencode(report.dataset.store.locate(path)),
            settings.view,
            settings.max_pixels,
            settings.loader_for(path),
            os.fsencode(os.path.abspath(wishes.output / path)),
            _void(settings),
            wishes.invalid_to_ignore,
            wishes.threshold,
        )


def _new_name(path: str, extension: str) -> str:
    stem, old = split_extension(path)
    return path if old == extension else f"{stem}.{extension}"


def _void(settings: Settings) -> int:
    """A PNG cannot hold a negative ignore value, so those become this one."""
    usable = [value for value in settings.ignored if value >= 0 or not settings.has_ids]
    return max(usable, default=255 if (settings.classes or 0) <= 255 else 65535)


def _rewrite_split_files(source: Source, report: Report, wishes: Wishes, copy: Copy) -> None:
    gone = [
        ListedSample(sample.id, sample.files, tuple((f.path or "", f.rule) for f in found))
        for sample, found in copy.left_out
    ]
    split_filter = SplitFilter(report.root, source.listing, gone, copy.renamed)
    for name in report.dataset.split_files:
        location = name if os.path.isabs(name) else source.store.locate(name)
        target = os.path.basename(name) if os.path.isabs(name) else name
        content = split_filter.filter(location).content
        atomic.write(wishes.output / target, [content])
        if content != Path(location).read_bytes():
            copy.split_files.append(target)
    name = report.settings.description
    if name in source.listing.texts and gone:  # nnU-Net lists and counts its training cases.
        cases = sum(sample.split == "train" for sample in report.dataset.samples)
        cases -= sum(sample.split == "train" for sample, _ in copy.left_out)
        content = split_filter.filter(source.store.locate(name)).content
        atomic.write(wishes.output / name, [re.sub(rb'("numTraining"\s*:\s*)\d+', rb"\g<1>%d" % cases, content)])
        copy.split_files.append(name)


def settings_for_copy(report: Report, wishes: Wishes, copy: Copy) -> dict[str, Any]:
    """What is left of the settings once the loader's steps are in the files."""
    settings = report.settings
    ignore = {value if value >= 0 or not settings.has_ids else _void(settings) for value in settings.ignored}
    layout = relative_globs(replace(settings, split_file=()), report.root)
    if copy.renamed and "labels" in layout:
        layout["labels"] = [re.sub(r"(\*[^/]*)\.\w+$", r"\1.png", pattern) for pattern in layout["labels"]]
    named = [os.path.basename(name) if os.path.isabs(name) else name for name in report.dataset.split_files]
    plain = {
        "task": settings.task,
        "classes": settings.classes or (2 if settings.has_ids and wishes.threshold is not None else None),
        "ignore": sorted(ignore),
        "scale": settings.scale,
        "image-reader": "opencv" if settings.image_library == "opencv" else None,
        **layout,
        "split-file": named if settings.split_file else None,
        "disable": list(settings.disable),
        "severity": dict(settings.severity),
        "per-path-disable": {
            relative_glob(glob, report.root): list(rules) for glob, rules in settings.per_path_disable
        },
    }
    return {key: value for key, value in plain.items() if value}
