"""An nnU-Net dataset as a source: its samples."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from labelcheck import phrases
from labelcheck.files import globs
from labelcheck.files.paths import common_folder, joined
from labelcheck.files.stores import Store
from labelcheck.find import folder, splits
from labelcheck.find.dataset import NothingToCheck
from labelcheck.find.layout import pattern_of
from labelcheck.find.listing import Listing
from labelcheck.find.nnunet.cases import find_cases
from labelcheck.find.nnunet.description import read_description
from labelcheck.find.nnunet.implied import implied_settings
from labelcheck.find.path_samples import PathDataset, PathSample
from labelcheck.find.source import FileSource
from labelcheck.find.splits.resolving import Resolver
from labelcheck.find.target import Target
from labelcheck.formats import split_extension
from labelcheck.measure.measurer import Measurer
from labelcheck.model.samples import Pairing, PassedOver, Unchecked
from labelcheck.settings import Settings


def find(target: Target, measurer: Measurer) -> FileSource | None:
    settings, listing = target.settings, target.listing
    if not (settings.description and settings.has_ids):
        return None
    is_excluded = settings.exclusion(target.store.root)
    found = PathDataset.empty(target.store, listing, is_excluded, whole=target.whole)
    first_image = _fill(found, listing, settings, is_excluded)
    if first_image is None:
        source = folder.find(target, measurer)
    else:
        _keep_listed(found, listing, settings, is_excluded)
        source = folder.source_of(found, target, measurer)
    return replace(source, implied={**source.implied, **implied_settings(source.dataset, settings, first_image or "")})


def _fill(dataset: PathDataset, listing: Listing, settings: Settings, is_excluded: Callable[[str], bool]) -> str | None:
    """Gives the dataset nnU-Net's cases, and returns the image by which nnU-Net chooses its reader.

    None if the files are to be paired by their names instead.
    """
    name, store = settings.description, dataset.store
    if not store.state(name)[0]:
        return None
    description = read_description(store, name)
    cases = find_cases(description, store, listing, whole=dataset.whole)
    training = [sample for sample in cases.samples if sample.split == "train"]
    has_both = any(sample.images for sample in training) and any(sample.labels for sample in training)
    if not (has_both or description.cases) or not _globs_agree(training, listing, settings, store.root):
        return None

    taken = {path for sample in cases.samples for path in sample.files}
    if unread := [path for path in listing.pictures if path not in taken and not is_excluded(path)]:
        message = f"{phrases.plural(len(unread), 'picture')} that nnU-Net does not read ({pattern_of(unread)})"
        dataset.passed_over.append(PassedOver(pattern_of(unread), len(unread), f"in no case of {name}"))
        dataset.unchecked.append(Unchecked("unpaired", f"{message}; if that is meant, --exclude them", len(unread)))
    dataset.description, dataset.description_faults = name, [*description.faults, *cases.faults]
    dataset.samples = [sample for sample in cases.samples if not any(map(is_excluded, _paths(sample)))]
    repeats = Counter(sample.id for sample in dataset.samples)
    for sample in dataset.samples:
        if repeats[sample.id] > 1 and sample.split != "train":
            sample.id = split_extension(sample.files[0])[0]
    return _take_in_outside_files(dataset, next(iter(training[0].images), ""))


def _keep_listed(
    dataset: PathDataset, listing: Listing, settings: Settings, is_excluded: Callable[[str], bool]
) -> None:
    """Of the samples that a description gave, keeps those that `--split-file` names."""
    if settings.split_file:
        files = {path for sample in dataset.samples for path in sample.files}
        resolver = Resolver(sorted(files.union(filter(is_excluded, listing.pictures))))
        lists = splits.named_lists(settings.split_file, dataset.store, resolver)
        dataset.samples, unlisted = splits.apply_lists(dataset.samples, lists, dataset, is_excluded)
        for sample in dataset.samples:
            sample.id = sample.id or sample.missing[0].path or ""
        if unlisted:
            dataset.passed_over.append(PassedOver(pattern_of(unlisted), len(unlisted), "not in --split-file"))
    if not dataset.samples:
        raise NothingToCheck(f"--exclude leaves no case of {settings.description} to check")
    dataset.pairings = list(_pairings(dataset.samples))


def _pairings(samples: Sequence[PathSample]) -> Iterator[Pairing]:
    for kind in dict.fromkeys(map(_kind, samples)):
        members = [sample for sample in samples if _kind(sample) == kind and (sample.is_pair or not sample.missing)]
        images, labels = [p for s in members for p in s.images], [p for s in members for p in s.labels]
        if members:
            yield Pairing(pattern_of(images) if images else None, pattern_of(labels) if labels else None, len(members))


def _kind(sample: PathSample) -> tuple[object, ...]:
    return sample.split, bool(sample.images), bool(sample.labels)


def _paths(sample: PathSample) -> list[str]:
    return [*sample.files, *(missing.path for missing in sample.missing if missing.path)]


def _globs_agree(training: Sequence[PathSample], listing: Listing, settings: Settings, root: str) -> bool:
    """Whether `images` and `labels`, as `init` stores them, name the description's own cases."""
    images, labels = [p for s in training for p in s.images], [p for s in training for p in s.labels]
    for patterns, paths in ((settings.images, images), (settings.labels, labels)):
        if patterns:
            matches = globs.matcher(patterns, root)
            folders = {"imagesTs", "labelsTs", *map(os.path.dirname, paths)}
            others = (path for path in listing.pictures if os.path.dirname(path) not in folders)
            if not all(map(matches, paths)) or any(map(matches, others)):
                return False
    return True


def _take_in_outside_files(dataset: PathDataset, first_image: str) -> str:
    """Moves the root up to the folder that holds every case, so that no path leaves it. Gives the image's new path."""
    outside = [path for sample in dataset.samples for path in sample.files if os.path.isabs(path)]
    if not outside:
        return first_image
    if not dataset.whole:  # They are in no commit.
        dataset.samples = [sample for sample in dataset.samples if not any(map(os.path.isabs, sample.files))]
        return first_image
    home = dataset.root
    dataset.store = Store(common_folder([home, *map(os.path.dirname, outside)]))

    def moved(path: str) -> str:
        return joined(home, path).removeprefix(dataset.store.locate(""))

    for sample in dataset.samples:
        sample.images, sample.labels = tuple(map(moved, sample.images)), tuple(map(moved, sample.labels))
    dataset.description = moved(dataset.description)
    dataset.texts, dataset.strays = [*map(moved, dataset.texts)], [*map(moved, dataset.strays)]
    dataset.closed_folders = [(rule, moved(path), cause) for rule, path, cause in dataset.closed_folders]
    return moved(first_image)
