"""Find the samples that a change touches, by the same discovery as a scan, run on git's index."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from labelcheck.errors import BadInput
from labelcheck.files import globs
from labelcheck.files.new_folder import refuse_unfinished
from labelcheck.files.paths import name_of, relative
from labelcheck.files.stores import Store
from labelcheck.find import file_kinds
from labelcheck.find.dataset import NothingToCheck
from labelcheck.find.listing import listing_of
from labelcheck.find.scope import Scope
from labelcheck.find.source import FileSource, Source
from labelcheck.find.splits import likely_lists
from labelcheck.find.table import discover
from labelcheck.find.target import Target
from labelcheck.formats import is_picture, stem_of
from labelcheck.formats.table import companions_of
from labelcheck.hook import shapes, unchecked
from labelcheck.hook.changes import Change
from labelcheck.hook.thinning import CannotThin, Thinned
from labelcheck.measure.measurer import Measurer
from labelcheck.model.samples import Dataset, Missing, Sample, Unchecked
from labelcheck.settings import Settings

SMALL_DATASET = 2000
"""Up to this many files, discovery always runs on them all."""
_FEW_TOUCHED = 100


def touched_samples(change: Change, settings: Settings, measurer: Measurer) -> FileSource | None:
    touched, deleted = (set(filter(is_picture, paths)) for paths in (change.touched, change.deleted))
    touched |= _headers_of(change)
    is_general = _changes_settings(change, settings) or _changed_lists(change)
    shapes_may_change = shapes.may_touch_shapes(change)
    if not (touched or deleted or is_general or shapes_may_change):
        return None
    is_excluded = settings.exclusion(change.root)
    touched = {path for path in touched if not is_excluded(path)}
    texts = listing_of(change.non_pictures).texts
    refuse_unfinished(change.root, {"", *map(os.path.dirname, touched)}, texts, is_excluded)

    named = [location.removeprefix(f"{change.root}/") for location in settings.split_file]
    is_plain = not (shapes_may_change or is_general or deleted or settings.description)
    is_small_change = len(change.tracked) > SMALL_DATASET and 0 < len(touched) <= _FEW_TOUCHED
    if is_small_change and is_plain and not any(map(os.path.isabs, named)):
        with suppress(BadInput, CannotThin):  # The whole index gives the error again, with its true line.
            lists = named or likely_lists([path for path in texts if not is_excluded(path)])
            thinned = Thinned(change.root, change.tracked, touched, lists)
            source = _search(thinned, [*thinned.pictures, *texts], settings, measurer)
            samples = [sample for sample in source.dataset.samples if touched.intersection(sample.files)]
            if (
                not source.dataset.shape_kind
                and touched <= _paired(source.dataset)
                and thinned.vouches_for(samples, source.dataset)
            ):
                return FileSource(_only(source.dataset, samples), measurer, source.implied)
    return _from_whole_index(change, settings, measurer, touched, deleted)


def unread_data(change: Change, settings: Settings, measurer: Measurer) -> list[Unchecked]:
    """Touched archives, annotation files and the like, if a scan would count them as not checked."""
    store, listing = Store(change.root), listing_of(change.touched)
    is_excluded = settings.exclusion(change.root)
    others = (*listing.texts, *listing.pickles, *listing.others)
    if paths := [path for path in others if not is_excluded(path) and _looks_like_data(store, path)]:
        with suppress(NothingToCheck):
            dataset = _search(store, list({*change.tracked, *paths}), settings, measurer, whole=True).dataset
            guesses = globs.matcher([passed.pattern for passed in dataset.passed_over if passed.is_guess], store.root)
            return list(unchecked.passed_over(dataset, change, filter(guesses, paths)))
    return []


def _looks_like_data(store: Store, path: str) -> bool:
    if file_kinds.is_no_data(path) or not os.path.isfile(store.locate(path)):
        return False
    return bool(file_kinds.kind_by_name(path) or file_kinds.kind_by_content(path, file_kinds.head_of(store, path)))


def _search(
    store: Store, paths: Sequence[str], settings: Settings, measurer: Measurer, *, whole: bool = False
) -> Source:
    return discover(Target(Scope(store.root), store, listing_of(paths), settings, whole=whole), measurer)


def _from_whole_index(
    change: Change, settings: Settings, measurer: Measurer, touched: set[str], deleted: set[str]
) -> FileSource:
    store = Store(change.root)
    paths = list({*change.tracked, *(path for path in change.touched if os.path.lexists(store.locate(path)))})
    failure = None
    try:
        source = _search(store, paths, settings, measurer)
    except NothingToCheck as error:
        source, failure = FileSource(Dataset(store, [], whole=False), measurer), error
    if source.dataset.shape_kind and isinstance(source, FileSource):
        before = _search(store, [*paths, *deleted], settings, measurer) if deleted else source
        return shapes.touched_part(source, before.dataset, change, everything=_changes_settings(change, settings))
    dataset, bereft, lists = source.dataset, [], _changed_lists(change)
    everything = _changes_settings(change, settings) or not lists.isdisjoint(dataset.split_files)
    if deleted or not touched <= _paired(dataset):
        gone = {*deleted, *change.own(change.repository.untracked)}.difference(paths)
        with suppress(NothingToCheck):
            former = _search(store, [*paths, *gone], settings, measurer).dataset if gone else dataset
            bereft = list(_bereft(former, set(paths), touched, deleted))
            # A list that has lost most of its samples is no longer taken for a split file, though it still is one.
            if dropped := [name for name in former.split_files if name in paths and name not in dataset.split_files]:
                insisting = replace(settings, split_file=tuple(map(store.locate, dropped)))
                listed = _search(store, paths, insisting, measurer).dataset
                dataset.samples += [sample for sample in listed.samples if not sample.files]
    if failure and not bereft and failure.labels and (everything or lists or touched & failure.labels):
        raise failure
    samples = _chosen(dataset, bereft, touched, deleted, everything=everything)
    part = _only(dataset, samples)
    part.list_faults = dataset.list_faults if everything else []
    has_lone = any(not (sample.is_pair or sample.missing) for sample in samples)
    part.unchecked = [
        note for note in dataset.unchecked if (everything or lists if note.what == "split-file" else has_lone)
    ]
    others = touched.difference(*(sample.files for sample in samples))
    part.unchecked += unchecked.passed_over(dataset, change, listing_of(others).pictures)
    return FileSource(part, measurer, source.implied)


def _headers_of(change: Change) -> set[str]:
    """The headers, such as `x.mhd`, whose data files have changed."""
    changed = {path for path in change.touched | change.deleted if not is_picture(path)}
    return {path for path in change.tracked if not changed.isdisjoint(companions_of(path))} if changed else set()


def _changes_settings(change: Change, settings: Settings) -> bool:
    """Whether the commit changes the config, or a file that it names."""
    tables = [table.source for table in (settings.colors, settings.map) if table]
    inputs = [settings.config_file, settings.baseline, *tables, *settings.split_file]
    inputs += [settings.description and f"{change.root}/{settings.description}"]
    names = {relative(path, change.root) for path in inputs if path}
    return bool(names & (change.touched | change.deleted))


def _changed_lists(change: Change) -> set[str]:
    """By their names. Only discovery can tell whether they are split files."""
    return set(likely_lists(listing_of(change.touched).texts))


def _paired(dataset: Dataset) -> set[str]:
    return {path for sample in dataset.samples if sample.is_pair for path in sample.files}


def _bereft(former: Dataset, present: set[str], touched: set[str], deleted: set[str]) -> Iterator[Sample]:
    """What remains of the pairs that have lost a file: the commit deletes it, or leaves it untracked."""
    for sample in former.samples:
        gone = [path for path in sample.image_files + sample.label_files if path not in present]
        if sample.is_pair and gone and (touched.intersection(sample.files) or deleted.intersection(gone)):
            images, labels = (
                tuple(ref for ref in side if ref.path in present) for side in (sample.images, sample.labels)
            )
            why = f"in the commit: {gone[0]} is {'deleted' if gone[0] in deleted else 'on disk, but not added to git'}"
            if images or labels:
                missing = Missing("image" if gone[0] in sample.image_files else "label", why)
                yield Sample(images, labels, sample.id, sample.splits, (missing,))


def _chosen(
    dataset: Dataset, bereft: list[Sample], touched: set[str], deleted: set[str], *, everything: bool
) -> list[Sample]:
    remains = {path: sample for sample in bereft for path in sample.files}
    deleted_stems = set(map(stem_of, deleted))
    chosen = []
    for sample in dataset.samples:
        former = next((remains[path] for path in sample.files if path in remains), None)
        # An image that has left the split file together with its label is in order.
        is_unlisted = dataset.split_files and not (sample.labels or sample.missing or sample.splits)
        if former and not (sample.is_pair or is_unlisted):
            sample.missing = former.missing
        is_still_listed = not sample.files and name_of(sample.id) in deleted_stems
        if everything or former or is_still_listed or touched.intersection(sample.files):
            chosen.append(sample)
    known = {path for sample in chosen for path in sample.files}
    return chosen + [sample for sample in bereft if known.isdisjoint(sample.files)]


def _only(dataset: Dataset, samples: list[Sample]) -> Dataset:
    """Without what was said of the rest of the dataset."""
    return Dataset(Store(dataset.root), samples, class_names=dataset.class_names, texts=dataset.texts, whole=False)
