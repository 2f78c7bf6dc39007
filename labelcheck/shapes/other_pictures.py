"""What becomes of the pictures that no annotation names."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from labelcheck.files.paths import by_folder, folder_of
from labelcheck.find import words
from labelcheck.find.draft import Draft
from labelcheck.find.layout import pattern_of
from labelcheck.find.lone_files import name_unlisted
from labelcheck.find.roles import kin_key
from labelcheck.find.target import Target
from labelcheck.find.tokens import split_of, words_in
from labelcheck.formats.table import stem_of
from labelcheck.model.findings import Told
from labelcheck.model.samples import Dataset
from labelcheck.phrases import plural
from labelcheck.shapes.protocol import add_images_alone

_EXCLUDE = "--exclude what training does not read"
_UNLISTED = "in no annotation file, so training does not read them"
# The plots of a training run have names like `labels.jpg`, and are no data.
_RUN = re.compile(r"(?:^|/)runs/(?:detect|segment|pose|obb|classify|(?:train|val|test)(?:-seg)?/exp\d*)/")


_MOSAIC = re.compile(r"(?:^|/)(?:train_batch\d+|(?:val|test)_batch\d+_(?:labels|pred))\.jpg$")


def account_for_pictures(draft: Draft, target: Target, masks: Sequence[str]) -> None:
    """`masks` are the few raster labels that lie beside the shapes."""
    samples, ledger = draft.dataset.samples, draft.ledger
    taken = {ref.path for sample in samples for ref in sample.images}
    paths = target.included(path for path in target.listing.pictures if path not in taken)
    if masks:
        _doubt(draft, masks, "raster mask", "beside the shapes", _EXCLUDE, ("--labels", pattern_of(masks)))
    homes, plots = set(map(folder_of, taken)), written_by_training(paths)
    kin = set(map(kin_key, homes))
    has_broken_file = bool(_broken_files(draft.dataset))
    labelled = {split for s in samples if s.is_pair for split in s.splits or [split_of(folder_of(s.images[0].path))]}
    groups: dict[str, list[str]] = defaultdict(list)
    for folder, files in by_folder(sorted({*paths} - {*masks})).items():
        split = split_of(folder)
        # A whole split may have lost its annotations. `finish` says so.
        is_bare_split = split not in (None, *labelled) and kin_key(folder) in kin and not has_broken_file
        if folder in homes:
            groups[_UNLISTED] += files
        elif files[0] in plots:
            groups["written by a training run"] += files
        elif not words.PREDICTION.isdisjoint(words_in(folder)):
            groups["previews or predictions"] += files
        elif target.settings.images or target.settings.labels:
            groups["outside --images and --labels"] += files
        elif (split == "test" and words.LABEL.keys().isdisjoint(words_in(folder))) or (
            is_bare_split and not target.settings.exclude
        ):
            add_images_alone(draft, files)
        else:
            groups[""] += files
    if not (target.settings.labels or target.settings.exclude or has_broken_file):
        name_unlisted(draft, groups.get(_UNLISTED, []))
    for why, files in groups.items():
        if why:
            ledger.pass_over(files, why)
        else:
            _account_for_unnamed(draft, files)


def _broken_files(dataset: Dataset) -> list[str]:
    empty = {*dataset.annotation_files} - {ref.path for sample in dataset.samples for ref in sample.labels}
    return [path for path, _ in dataset.faults if path in empty]


def _account_for_unnamed(draft: Draft, paths: Sequence[str]) -> None:
    """To exclude them is good advice only if no annotation is meant for them."""
    dataset = draft.dataset
    bereft = (sample for sample in dataset.samples if any(each.role == "image" for each in sample.missing))
    lacking = {sample.id or stem_of(sample.labels[0].path) for sample in bereft}
    misplaced: list[str] = []
    for files in by_folder(paths).values():
        found = [path for path in files if stem_of(path) in lacking]
        misplaced += found if 2 * len(found) > len(files) else []  # Masks have the names of all the images.
    if misplaced:
        _doubt(draft, misplaced, "picture", "with the names of missing images", "move them to the others")
        message = f"{plural(len(misplaced), 'missing image')} may be in another folder: {pattern_of(misplaced)}"
        dataset.causes.append(("images-misplaced", Told(message)))
    if rest := sorted({*paths} - {*misplaced}):
        broken = _broken_files(dataset)
        remedy = f"{broken[0]} may name them, so mend that file first" if broken else _EXCLUDE
        _doubt(draft, rest, "picture", "that no checked annotation names", remedy)


def _doubt(draft: Draft, paths: Sequence[str], noun: str, why: str, remedy: str, flags: Sequence[str] = ()) -> None:
    draft.ledger.doubt(
        paths, f"{noun}s {why}", f"{plural(len(paths), noun)} {why} ({pattern_of(paths)}); {remedy}", flags
    )


def written_by_training(pictures: Collection[str]) -> set[str]:
    """A run may be saved under any name. Its mosaics of a batch give it away."""
    folders = {folder_of(path) for path in pictures if "_batch" in path and _MOSAIC.search(path)} - {""}
    return {path for path in pictures if folder_of(path) in folders or ("runs/" in path and _RUN.search(path))}
