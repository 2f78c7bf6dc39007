"""What it means that a file has no partner, once the lists have spoken. More such files never give a better verdict."""

from collections.abc import Collection, Sequence

from labelcheck.files.paths import folder_of, name_of
from labelcheck.find import words
from labelcheck.find.draft import Draft
from labelcheck.find.layout import pattern_of
from labelcheck.find.target import Target
from labelcheck.find.tokens import words_in
from labelcheck.model.samples import Missing, Role, Sample
from labelcheck.model.shapes import Fault
from labelcheck.phrases import listing, plural

_LEARNT_FROM = ("train", "val", "trainval")


def may_lack_labels(path: str) -> bool:
    """Whether its folder says so."""
    return not words.WITHOUT_LABELS.isdisjoint(words_in(folder_of(path)))


def settle_lone_files(draft: Draft, target: Target, pools: Collection[str]) -> None:
    """`pools` are the folders from which lists choose images, as they do in VOC."""
    samples, format = draft.dataset.samples, draft.dataset.format
    lone = [sample for sample in samples if not (sample.is_pair or sample.missing) and sample.files]
    if not lone or not draft.pairs:
        return
    if any(preset.has_unlabelled_images for preset in target.settings.presets):
        lone = [sample for sample in lone if sample.labels]
    lone = [sample for sample in lone if sample.labels or not may_lack_labels(sample.files[0])]
    _require_labels_in_each_split(draft, [sample for sample in lone if folder_of(sample.files[0]) not in pools])
    homes = {folder_of(path) for sample in samples if sample.is_pair for path in sample.files}
    unlisted: list[str] = []
    odd: dict[Role, list[str]] = {"image": [], "label": []}
    for sample in lone:
        folder = folder_of(path := sample.files[0])
        if sample.missing or (sample.images and sample.split == "test"):
            continue
        if sample.images and (folder in pools or (format and folder in homes)):
            unlisted += [path] * (not (format and format.has_backgrounds))
        elif not format and (folder in homes or sample.split or sample.labels):
            odd["image" if sample.images else "label"].append(path)
    name_unlisted(draft, unlisted, is_odd=not pools and len(unlisted) > draft.pairs)
    for (role, paths), partner in zip(odd.items(), ("label", "image"), strict=True):
        if paths:
            message = f"{plural(len(paths), role)} with no {partner} ({pattern_of(paths)})"
            remedy = f"add the {partner}s, or name them with --{partner}s"
            draft.ledger.not_checked("unpaired", f"{message}; {remedy}", len(paths))


def name_unlisted(draft: Draft, images: Sequence[str], *, is_odd: bool = False) -> None:
    """With `is_odd`, they are most of the dataset, and no list says that this is meant."""
    if images:
        message = (
            f"{plural(len(images), 'image')} without a label, and in no list: {listing(list(map(name_of, images)), 4)}"
        )
        draft.dataset.faults.append(
            (images[0], Fault("unlisted-image", message, severity="warning" if is_odd else None, related=tuple(images)))
        )


def _require_labels_in_each_split(draft: Draft, lone: Sequence[Sample]) -> None:
    """Only a test split may have none. A description that says so already needs no echo."""
    if any(fault.rule == "missing-label" for _, fault in draft.dataset.faults):
        return
    labelled = {split for sample in draft.dataset.samples if sample.labels for split in sample.splits}
    for sample in lone:
        if sample.split in _LEARNT_FROM and labelled.isdisjoint([sample.split, "trainval"]):
            sample.missing = (Missing("label", f"for any image of the {sample.split} split"),)
