"""What looks unfinished, though no single file is at fault."""

import os
from collections.abc import Iterator

from labelcheck.files import globs
from labelcheck.files.paths import folder_of
from labelcheck.find import words
from labelcheck.find.layout import pattern_of
from labelcheck.find.pairing import learning, reasons
from labelcheck.find.pairing.pairs import Pairs
from labelcheck.find.path_samples import PathDataset, PathSample
from labelcheck.find.tokens import words_in
from labelcheck.model.samples import Unchecked
from labelcheck.phrases import plural
from labelcheck.settings import Settings


def doubts(dataset: PathDataset, pairs: Pairs, settings: Settings) -> Iterator[Unchecked]:
    def note(paths: list[str], noun: str, what: str, remedy: str) -> Unchecked:
        return Unchecked("unpaired", f"{plural(len(paths), noun)} {what} ({pattern_of(paths)}); {remedy}", len(paths))

    images, labels = _lone_files(dataset, settings)
    for paths, role, partner in ((images, "image", "label"), (labels, "label", "image")):
        if paths:
            yield note(paths, role, f"with no {partner}", f"add the {partner}s, or name them with --{partner}s")
    if any(os.path.isabs(pattern) for pattern in settings.labels):  # A config's globs may be older than the data.
        unasked = [path for path, reason in pairs.passed_over.items() if reason is reasons.NOT_ASKED_FOR]
        if outside := list(learning.by_names(unasked).by_label):
            yield note(outside, "pair", "outside `images` and `labels`", "add them there, or exclude them")
    for preset in () if settings.labels else settings.presets:
        for pattern in preset.labels[1:]:
            matches = globs.matcher([pattern], "/", ignore_case=True)
            samples = [sample for sample in dataset.samples if sample.split != "test"]
            if samples and not any(matches(path) for sample in samples for path in sample.labels):
                yield Unchecked("unpaired", f"the preset trains on {pattern} too, and there are none")


def _lone_files(dataset: PathDataset, settings: Settings) -> tuple[list[str], list[str]]:
    """Images and labels without a partner, too many for each to be an error, where partners would be expected."""
    lone = [s for s in dataset.samples if s.files and not (s.is_pair or s.missing) and s.split != "test"]
    if not lone or any(preset.has_unlabelled_images for preset in settings.presets):
        return [], []
    folders = {folder_of(path) for sample in dataset.samples if sample.is_pair for path in sample.files}

    def is_odd(sample: PathSample) -> bool:
        folder = folder_of(sample.files[0])
        is_pool = folder.endswith("JPEGImages") or not words.UNLABELLED.isdisjoint(words_in(folder))
        is_pool |= folder in dataset.listed_folders
        return bool(folders) and not is_pool and (folder in folders or sample.split is not None or not sample.images)

    odd = list(filter(is_odd, lone))
    return [s.images[0] for s in odd if s.images], [s.labels[0] for s in odd if s.labels]
