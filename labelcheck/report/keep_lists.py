"""The good samples of each split, as MMSegmentation's `ann_file` wants them."""

import logging
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from labelcheck.files.paths import folder_of, name_of
from labelcheck.find import words
from labelcheck.find.tokens import split_of, words_in
from labelcheck.formats import split_extension, stem_of
from labelcheck.model.samples import Dataset, Sample
from labelcheck.phrases import listing
from labelcheck.report.result import ScanResult

log = logging.getLogger("labelcheck")


@dataclass
class KeepLists:
    lines: dict[str, list[str]] = field(default_factory=dict)
    """By file name."""
    unwritable: list[str] = field(default_factory=list)
    """Good samples that are in no list, since a loader would read their line as another name, or as two."""


def keep_lists(report: ScanResult) -> KeepLists:
    """A line is a path below the split's folder of images, without the suffix that all of them share."""
    bad = {sample.id for sample, _ in report.listed}
    if kept := {path for entry in report.kept for path in entry["files"]}:
        bad |= {sample.id for sample in report.dataset.samples if not kept.isdisjoint(sample.files)}
    if unread := _unread_files(report.dataset):
        # An image without a label may have one in such a file.
        samples = report.dataset.samples
        bad |= {each.id for each in samples if not each.labels or any(ref.path in unread for ref in each.labels)}
        log.warning("left out of the keep-lists: the images of %s, which could not be read", listing(unread, 3))
    splits = defaultdict(list)
    for sample in report.dataset.samples:
        if sample.files or sample.is_entry:
            for split in sample.splits or ("all",):
                splits[split].append(sample)
    lists = KeepLists()
    # In some formats, an image without a file is background, and is trained on. Other loaders would fail on it.
    has_backgrounds = report.dataset.format and report.dataset.format.has_backgrounds
    for split, samples in splits.items():
        members = [each for each in samples if each.is_pair or each.is_entry or (has_backgrounds and each.images)]
        members = members or [sample for sample in samples if sample.labels or split == "test"]
        split = "unassigned" if split == "all" and len(splits) > 1 else split
        if members:
            names = _names(members)
            good = [name for sample, name in zip(members, names, strict=True) if sample.id not in bad]
            lists.lines[f"{split}.txt"] = list(filter(_is_one_line, good))
            lists.unwritable += [name for name in good if not _is_one_line(name)]
    for path in unread:  # The list of an earlier scan must not stay.
        if named := split_of(stem_of(path)) or split_of(folder_of(path)):
            lists.lines.setdefault(f"{named}.txt", [])
    return lists


def _unread_files(dataset: Dataset) -> list[str]:
    """The annotation files with an error that has no place, since it is of the whole file."""
    failed = {
        path
        for path, fault in dataset.faults
        if fault.rule != "missing-image" and fault.severity != "warning" and not (fault.member or fault.line)
    }
    return [path for path in dataset.annotation_files if path in failed]


def _is_one_line(name: str) -> bool:
    return name.strip().splitlines() == [name]


def _names(samples: Sequence[Sample]) -> list[str]:
    if samples[0].is_entry:
        ids = [sample.id for sample in samples]  # An id also has its folder where another split uses the name.
        return list(map(name_of, ids)) if len({*map(folder_of, ids)} - {""}) == 1 else ids
    paths = [split_extension(sample.files[0])[0] for sample in samples]
    common = os.path.commonprefix([path.split("/")[:-1] for path in paths])
    # A split with one city in it must keep the city's name.
    named = [i for i, name in enumerate(common, 1) if (words.ROLE | words.FOLDER_SPLITS.keys()) & {*words_in(name)}]
    start = sum(len(name) + 1 for name in common[: named[-1] if named else len(common)])
    suffixes = {_own_suffix(sample) for sample in samples}
    end = -len(suffixes.pop()) if len(suffixes) == 1 else 0
    return [path[start : end or None] for path in paths]


def _own_suffix(sample: Sample) -> str:
    """Such as `_leftImg8bit`, which the label's name lacks."""
    if not sample.is_pair:
        return ""
    image, label = stem_of(sample.images[0].path), stem_of(sample.labels[0].path)
    shared = os.path.commonprefix([image + "_", label + "_"])
    cut = max(shared.rfind(separator) for separator in "_-. ")
    return image[cut:] if cut > 0 else ""
