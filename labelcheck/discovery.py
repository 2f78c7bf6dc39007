"""From what the user named to a dataset and its settings."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from glob import escape
from pathlib import Path
from typing import Any

from labelcheck import globs
from labelcheck.errors import LabelcheckError
from labelcheck.facts import Infos, Look
from labelcheck.find import descriptions, scenes
from labelcheck.find.dataset import dataset_of_files, find_dataset
from labelcheck.find.listing import Listing, listing_of, walk
from labelcheck.find.scope import PathLike, Scope, scope_of, widened
from labelcheck.measure.jobs import ReadInfos
from labelcheck.measure.stream import Measurer
from labelcheck.samples import Dataset, Missing, Unchecked
from labelcheck.settings import Settings
from labelcheck.settings.layers import resolve
from labelcheck.stores import RemoteStore, Store, open_store

log = logging.getLogger("labelcheck")


@dataclass
class Source:
    """What is to be scanned, before any file has been opened."""

    scope: Scope
    store: Store
    listing: Listing
    settings: Settings
    nested: Sequence[str] = ()
    """Folders that are datasets of their own."""


def locate(paths: Sequence[PathLike], flags: Mapping[str, Any], config: PathLike | None = None) -> Source:
    scope = scope_of(paths)
    scope, settings = widened(scope, resolve(flags, scope.root, config))
    store = open_store(scope.root)
    if isinstance(store, RemoteStore):
        return Source(scope, store, listing_of(store.paths), settings)
    if scope.pickle:
        return Source(scope, store, Listing(), settings)
    is_excluded = globs.matcher(settings.exclude, scope.root, anywhere=True)
    listing = walk(scope.root, scope.starts, is_excluded)
    below = [path.rpartition("/")[0] for path in listing.configs if "/" in path and not is_excluded(path)]
    if config or not below:
        return Source(scope, store, listing, settings)
    if len(below) > 1:
        folders = "\n".join(f"  {os.path.relpath(store.locate(folder))}" for folder in below)
        raise LabelcheckError(f"there are several datasets here, each with its labelcheck.toml. Scan each:\n{folders}")
    if settings.config_file and Path(settings.config_file).parent == Path(scope.root):
        own = replace(settings, exclude=(*settings.exclude, escape(store.locate(below[0]))))
        return Source(scope, store, listing, own, below)
    log.warning("scanning %s, which its labelcheck.toml marks as the dataset", os.path.relpath(store.locate(below[0])))
    return locate([store.locate(below[0])], flags)


def discover(source: Source, measurer: Measurer, *, whole: bool = True) -> tuple[Dataset, Settings]:
    """The samples, and the settings with what the dataset's own description adds."""
    if source.scope.pickle:
        return _from_pickle(source.scope.pickle, source.settings, measurer)

    def glance(paths: Sequence[str]) -> list[Look | None]:
        found = measurer.facts(source.store, ((path, "glance") for path in paths))
        return [None if facts.problem else facts.look for facts in found]

    if source.scope.files_only:
        return dataset_of_files(source.store, source.listing.pictures), source.settings
    dataset = find_dataset(source.store, source.listing, source.settings, glance, whole=whole)
    dataset.class_names = descriptions.class_names(dataset)
    for folder in source.nested:
        dataset.unchecked.append(
            Unchecked("nested-dataset", f"{folder} has its own labelcheck.toml; scan it by itself")
        )
    return dataset, _with_description(dataset, source.settings)


def _from_pickle(path: str, settings: Settings, measurer: Measurer) -> tuple[Dataset, Settings]:
    (infos,) = measurer.run([ReadInfos(os.fsencode(path), "image", settings.max_pixels)], Infos)
    if infos.problem:
        raise LabelcheckError(f"cannot check {os.path.relpath(path)}: {infos.problem.message}")
    if not infos.scenes:
        raise LabelcheckError(f"{os.path.relpath(path)} lists no samples")
    classes = settings.classes or len(infos.class_names) or None
    return scenes.dataset_of(path, infos), replace(settings, task="segmentation", classes=classes)


def _with_description(dataset: Dataset, settings: Settings) -> Settings:
    store = dataset.store
    name = next((preset.description for preset in reversed(settings.presets) if preset.description), None)
    if not name or not settings.has_ids:
        return settings
    # A folder of labels may be scanned by itself, with the description beside it.
    places = [name] if "://" in store.root else [name, f"../{name}"]
    path = next((place for place in places if store.state(place)[0]), None)
    if path is None:
        if settings.classes:
            return settings
        raise LabelcheckError(f"the preset takes the classes from {name}, which is not in {store.root}")
    names, ignored, channels = descriptions.described_classes(store, path)
    for sample in dataset.samples if channels else ():
        is_by_channel = sample.images and "_0" in sample.images[0][-13:]
        if is_by_channel and sample.labels and not sample.missing and len(sample.images) < (channels or 0):
            why = f"for one of its channels: it has {len(sample.images)}, and {name} names {channels}"
            sample.missing = (Missing("image", why),)
    ignore = settings.ignore or (() if ignored is None else (ignored,))
    return replace(settings, classes=settings.classes or max(names) + 1, ignore=ignore, names=names)
