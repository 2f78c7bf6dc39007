"""Files that hold both an image and its label: each is a sample, and needs no partner."""

from contextlib import suppress
from dataclasses import replace

from labelcheck.files import globs
from labelcheck.find import splits
from labelcheck.find.containers import Containers
from labelcheck.find.dataset import NothingToCheck, complete_samples, find_dataset
from labelcheck.find.layout import pattern_of
from labelcheck.find.pairing.scoring import Glance
from labelcheck.find.path_samples import PathDataset, PathSample
from labelcheck.find.target import Target
from labelcheck.find.tokens import Tree
from labelcheck.model.samples import Pairing, PassedOver, Unchecked
from labelcheck.phrases import plural


def find_packed(target: Target, containers: Containers, glance: Glance) -> PathDataset | None:
    """None if there is no such file, or if the user has said that the images and the labels are apart."""
    store, settings, listing = target.store, target.settings, target.listing
    is_excluded = settings.exclusion(store.root)
    packed = [path for path in containers.pairs if not is_excluded(path)]
    for patterns in filter(None, (settings.images, settings.labels)):
        packed = list(filter(globs.matcher(patterns, store.root), packed))
    if not packed:
        return None
    rest = sorted(set(listing.pictures).difference(packed))
    samples = [PathSample((path,), (path,)) for path in packed]
    dataset = None
    with suppress(NothingToCheck):
        dataset = find_dataset(store, replace(listing, pictures=rest), settings, glance, whole=target.whole)
    if dataset is None or not any(sample.is_pair for sample in dataset.samples):
        dataset = PathDataset.empty(store, listing, is_excluded, whole=target.whole)
        rest = [path for path in rest if not is_excluded(path)]
        samples = _listed(samples + _lone(rest, containers, dataset), target, dataset)
    for is_pair in (True, False):
        if paths := [sample.images[0] for sample in samples if sample.images and sample.is_pair == is_pair]:
            pattern, keys = pattern_of(paths), containers.keys[paths[0]]
            images, labels = (
                f"{pattern} [{', '.join(side)}]" if side else pattern for side in (keys.images, keys.labels)
            )
            dataset.pairings.append(Pairing(images, labels if is_pair else None, len(paths)))
    dataset.samples += samples
    complete_samples(dataset.samples, Tree(sorted({path for sample in dataset.samples for path in sample.files})))
    return dataset


def _lone(paths: list[str], containers: Containers, dataset: PathDataset) -> list[PathSample]:
    """Files with an image alone, as a test set has them. What else there is counts as unchecked."""
    images = {path for path in paths if (keys := containers.keys.get(path)) and (keys.images or keys.is_image)}
    if others := [path for path in paths if path not in images]:
        why, pattern = "beside files that hold their own labels", pattern_of(others)
        dataset.passed_over.append(PassedOver(pattern, len(others), why, is_guess=True))
        message = f"{plural(len(others), 'file')} in {pattern}: {why}. If they are data, scan them by themselves"
        dataset.unchecked.append(Unchecked("unpaired", f"{message}; if not, --exclude them", len(others)))
    return [PathSample((path,)) for path in sorted(images)]


def _listed(samples: list[PathSample], target: Target, dataset: PathDataset) -> list[PathSample]:
    lists = splits.lists_of(target.listing, target.settings, target.store, dataset.unchecked)
    samples, unlisted = splits.apply_lists(samples, lists, dataset, target.settings.exclusion(dataset.root))
    if unlisted := list(dict.fromkeys(unlisted)):
        dataset.passed_over.append(PassedOver(pattern_of(unlisted), len(unlisted), "not in --split-file"))
    return samples
