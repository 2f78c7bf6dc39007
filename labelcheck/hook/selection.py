"""The part of a dataset that a change touches. It is found as a scan finds it, on git's index, and then filtered."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

from labelcheck.discovery import discover
from labelcheck.files.new_folder import refuse_unfinished
from labelcheck.files.packs.pack import is_named_as_pack
from labelcheck.files.paths import folder_of, relative
from labelcheck.files.stores import Store
from labelcheck.find.class_files import is_class_list
from labelcheck.find.draft import NothingToCheck
from labelcheck.find.file_kinds import is_no_data
from labelcheck.find.listing import files_of, listing_of
from labelcheck.find.scope import Scope
from labelcheck.find.source import FileSource
from labelcheck.find.split_files import likely_lists
from labelcheck.find.target import Target
from labelcheck.formats.table import is_picture, split_extension
from labelcheck.hook.changes import Change
from labelcheck.hook.unchecked import passed_over
from labelcheck.measure.measurer import Measurer
from labelcheck.model.samples import Dataset, Missing, Sample, Unchecked
from labelcheck.model.shapes import Fault
from labelcheck.pipeline import settings_for
from labelcheck.settings.options import Settings
from labelcheck.shapes.table import ANNOTATION_FORMATS


def touched_part(change: Change, settings: Settings, measurer: Measurer) -> FileSource | None:
    """None if the change is about no data."""
    changed, is_general = change.touched | change.deleted, _changes_settings(change, settings)
    if not (is_general or any(is_picture(path) or is_class_list(path) or not is_no_data(path) for path in changed)):
        return None
    store, is_excluded = Store(change.root), settings.exclusion(change.root)
    touched = {path for path in change.touched if not is_excluded(path)}
    paths = {*change.tracked, *(path for path in change.touched if os.path.lexists(store.locate(path)))}
    refuse_unfinished(change.root, {"", *map(folder_of, touched)}, change.non_pictures, is_excluded)

    def discovered(paths: Iterable[str]) -> tuple[FileSource, NothingToCheck | None]:
        try:
            return discover(
                Target(Scope(store.root), store, listing_of(paths), settings, is_commit=True), measurer
            ), None
        except NothingToCheck as error:
            return FileSource(Dataset(store, []), measurer), error

    source, failure = discovered(paths)
    now = before = source.dataset
    paired = {path for sample in now.samples if sample.is_pair for path in sample.files}
    if change.deleted or not touched <= paired:
        gone = {*change.deleted, *change.own(change.repository.untracked)} - paths
        before = discovered([*paths, *gone])[0].dataset if gone else now
    describing = {*now.files_that_are("read"), *before.files_that_are("read")} - {*now.annotation_files}
    everything = is_general or not changed.isdisjoint(describing) or any(map(is_named_as_pack, change.deleted))
    bereft = list(_bereft(before, paths, touched, change.deleted))
    if (
        failure
        and not bereft
        and _must_be_told(failure, before, settings, touched, change.deleted, everything=everything)
    ):
        raise failure
    samples = _samples(now, before, bereft, changed, everything=everything)
    part = replace(
        now,
        samples=samples,
        pairings=[],
        passed_over=[],
        split_files=[],
        faults=[*_faults(now, before, change, everything=everything), *_now_background(now, before, change.deleted)],
        causes=now.causes if any(sample.missing for sample in samples) else [],
        unchecked=_unchecked(now, samples, change, everything=everything),
        whole=False,
    )
    # Without a task in the config, all labels decide how they are read, as in a scan.
    implied = settings_for(source, settings).found if samples and not settings.task else {}
    return replace(source, dataset=part, implied={**implied, **source.implied})


def _must_be_told(
    failure: NothingToCheck,
    before: Dataset,
    settings: Settings,
    touched: set[str],
    deleted: set[str],
    *,
    everything: bool,
) -> bool:
    """That nothing can be checked is no news where the labels are kept out of git."""
    is_pinned = bool(settings.pair or settings.encoding)
    if is_pinned and (any(sample.labels for sample in before.samples) or any(map(_is_document, touched | deleted))):
        return True
    return bool(failure.labels and (everything or touched & failure.labels))


def _is_document(path: str) -> bool:
    is_of_shapes = any(split_extension(path)[1] == format.extension for format in ANNOTATION_FORMATS)
    return (is_of_shapes or is_named_as_pack(path)) and not is_no_data(path)


def _samples(
    now: Dataset, before: Dataset, bereft: list[Sample], changed: set[str], *, everything: bool
) -> list[Sample]:
    remains = {path: sample for sample in bereft for path in sample.files}
    lacked = set(map(_identity, filter(attrgetter("missing"), before.samples)))
    with_images = {folder_of(ref.path) for sample in now.samples if sample.images for ref in sample.labels}
    # Where images lie in git without a label, the absent ones have been renamed, and are not kept out of it.
    has_lone_images = any(each.images and not each.labels and each.split != "test" for each in now.samples)
    chosen = []
    for sample in now.samples:
        former = next((remains[path] for path in sample.files if path in remains), None) if remains else None
        is_new = bool(sample.missing) and _identity(sample) not in lacked
        # An image that has left the split file together with its label is in order.
        is_unlisted = now.split_files and not (sample.labels or sample.missing or sample.splits)
        if former and not (sample.is_pair or is_unlisted):
            sample.missing = former.missing
        elif not (
            is_new
            or sample.images
            or has_lone_images
            or any(folder_of(ref.path) in with_images for ref in sample.labels)
        ):
            # No image of its folder is in git, so they may be kept out of it.
            if not sample.labels and not with_images:
                continue
            sample.missing = () if sample.labels else sample.missing
        paths = (*sample.files, *(ref.path for ref in sample.labels))
        if everything or former or is_new or not changed.isdisjoint((*paths, *map(now.store.holder_of, paths))):
            chosen.append(sample)
    known = {path for sample in chosen for path in sample.files}
    return chosen + [sample for sample in bereft if known.isdisjoint(sample.files)]


def _identity(sample: Sample) -> object:
    """An id may change when another sample goes."""
    return sample.images, sample.labels, sample.missing[0].path


def _faults(now: Dataset, before: Dataset, change: Change, *, everything: bool) -> list[tuple[str, Fault]]:
    """Those that the change brings, and those of the files that it touches. A broken contract stops every change."""
    known, has_images = set(before.faults), any(sample.images for sample in now.samples)

    def is_shown(path: str, fault: Fault) -> bool:
        if (path, fault) not in known:
            return True
        if fault.is_absence and not has_images:
            return False
        is_touched = not change.touched.isdisjoint((path, *fault.related))
        return everything or is_touched or (fault.rule == "config-mismatch" and not fault.is_absence)

    shown = [entry for entry in now.faults if is_shown(*entry)]
    return [(path, fault) for path, fault in shown if change.folder + path not in change.repository.left_out]


def _now_background(now: Dataset, before: Dataset, deleted: set[str]) -> Iterator[tuple[str, Fault]]:
    """A scan cannot tell these from images that never had an object."""
    alone = {each.images for each in now.samples if not (each.labels or each.missing)}
    for sample in before.samples if now.format and now.format.has_backgrounds else ():
        if sample.images in alone and deleted.intersection(sample.label_files):
            message = f"{sample.label_files[0]} is deleted, so the image is trained as background"
            yield sample.images[0].path, Fault("missing-label", message, severity="warning")


def _unchecked(now: Dataset, samples: Sequence[Sample], change: Change, *, everything: bool) -> list[Unchecked]:
    """What a scan says of these samples, and of the touched files that are in none."""
    has_lone = any(not (sample.is_pair or sample.missing) for sample in samples) and not now.format
    has_list = bool(likely_lists(listing_of(change.touched).texts))
    applies = {"split-file": everything or has_list, "shapes": bool(samples), "class-range": bool(samples)}
    notes = [note for note in now.unchecked if applies.get(note.what, has_lone)]
    others = change.touched.difference(*(sample.files for sample in samples))
    return [*notes, *passed_over(now, change, files_of(listing_of(others)))]


def _changes_settings(change: Change, settings: Settings) -> bool:
    """Whether the commit changes the config, or a file that it names."""
    tables = [table.source for table in (settings.colors, settings.map) if table]
    inputs = [settings.config_file, settings.baseline, *tables, *settings.split_file]
    inputs += [settings.description and f"{change.root}/{settings.description}"]
    names = {relative(path, change.root) for path in inputs if path}
    return bool(names & (change.touched | change.deleted))


def _bereft(former: Dataset, present: set[str], touched: set[str], deleted: set[str]) -> Iterator[Sample]:
    """What remains of the pairs that have lost a file: the commit deletes it, or leaves it untracked."""
    for sample in former.samples:
        gone = [path for path in sample.image_files + sample.label_files if path not in present]
        # In formats of shapes, a scan tells whether an image may lose its label.
        gone = [path for path in gone if path not in deleted] if former.format else gone
        if sample.is_pair and gone and (touched.intersection(sample.files) or deleted.intersection(gone)):
            images, labels = (
                tuple(ref for ref in side if ref.path in present) for side in (sample.images, sample.labels)
            )
            why = f"in the commit: {gone[0]} is {'deleted' if gone[0] in deleted else 'on disk, but not added to git'}"
            if images or labels:
                missing = Missing("image" if gone[0] in sample.image_files else "label", why)
                yield Sample(images, labels, sample.id, sample.splits, (missing,))
