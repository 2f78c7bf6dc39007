"""The good samples of each split, as MMSegmentation's `ann_file` wants them."""

import os
from collections import defaultdict
from collections.abc import Sequence

from labelcheck.find import words
from labelcheck.find.names import words_in
from labelcheck.findings import Report
from labelcheck.formats import split_extension, stem_of
from labelcheck.samples import Sample


def keep_lists(report: Report) -> dict[str, list[str]]:
    """By file name. A line is a path below the split's folder of images, without the suffix that all of them share."""
    bad = {sample.id for sample, _ in report.quarantined}
    splits = defaultdict(list)
    for sample in report.dataset.samples:
        for split in sample.splits or ("all",) if sample.files or sample.scene else ():
            splits[split].append(sample)
    lists = {}
    for split, samples in splits.items():
        members = [sample for sample in samples if sample.is_pair or sample.scene]
        members = members or [sample for sample in samples if sample.labels or split == "test"]
        split = "unassigned" if split == "all" and len(splits) > 1 else split
        if members:
            names = zip(members, _names(members), strict=True)
            lists[f"{split}.txt"] = [name for sample, name in names if sample.id not in bad]
    return lists


def _names(samples: Sequence[Sample]) -> list[str]:
    if samples[0].scene:
        return [sample.id for sample in samples]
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
    image, label = stem_of(sample.images[0]), stem_of(sample.labels[0])
    shared = os.path.commonprefix([image + "_", label + "_"])
    cut = max(shared.rfind(separator) for separator in "_-. ")
    return image[cut:] if cut > 0 else ""
