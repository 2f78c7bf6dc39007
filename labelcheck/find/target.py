"""From what the user named to the files below it, and its settings."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from glob import escape
from pathlib import Path
from typing import Any

from labelcheck.errors import LabelcheckError
from labelcheck.files.new_folder import refuse_unfinished
from labelcheck.files.originals import Originals
from labelcheck.files.paths import PathLike, folder_of, relative
from labelcheck.files.stores import RemoteStore, Store, open_store
from labelcheck.find.layout import pattern_of
from labelcheck.find.listing import Listing, files_of, listing_of, walk
from labelcheck.find.scope import Scope, scope_of, widened
from labelcheck.model.samples import Unchecked
from labelcheck.phrases import plural
from labelcheck.settings import Settings
from labelcheck.settings.config import CONFIG_NAME, COPY_MARK
from labelcheck.settings.layers import resolve

log = logging.getLogger("labelcheck")


@dataclass
class Target:
    """What is to be scanned, before any file has been opened."""

    scope: Scope
    store: Store
    listing: Listing
    settings: Settings
    unchecked: Sequence[Unchecked] = ()
    whole: bool = True
    """False where the listing holds only a part of the dataset, as in the hook."""
    shape_files: Mapping[str, str] = field(default_factory=dict)
    """The files that a scan can read as polygons or boxes, each with the name of its format."""

    def originals(self) -> Originals:
        inputs = self.settings.split_file
        return Originals(self.scope.root, files_of(self.listing), starts=self.scope.starts, inputs=inputs)


def locate(
    paths: Sequence[PathLike],
    flags: Mapping[str, Any],
    config: PathLike | None = None,
    rules: Collection[str] | None = None,
) -> Target:
    target = _locate(paths, flags, config, rules)
    is_excluded = target.settings.exclusion(target.scope.root)
    refuse_unfinished(target.scope.root, target.scope.starts, target.listing.texts, is_excluded)
    return target


def _locate(
    paths: Sequence[PathLike], flags: Mapping[str, Any], config: PathLike | None, rules: Collection[str] | None
) -> Target:
    scope = scope_of(paths)
    refuse_unfinished(scope.root, scope.starts)  # Its config may be half written.
    scope, settings = widened(scope, resolve(flags, scope.root, config, rules))
    store = open_store(scope.root)
    if isinstance(store, RemoteStore):
        return Target(scope, store, listing_of(store.paths), settings)
    if scope.annotation_file:
        return Target(scope, store, Listing(), settings)
    is_excluded = settings.exclusion(scope.root)
    listing = walk(scope.root, scope.starts, is_excluded)
    below = [folder_of(path) for path in listing.configs if "/" in path and not is_excluded(path)]
    if config or not below or scope.descriptions:
        return Target(scope, store, listing, settings)
    if len(below) > 1 or len(scope.starts) > 1:
        folders = "\n".join(f"  {relative(store.locate(folder))}" for folder in below)
        raise LabelcheckError(
            f"each labelcheck.toml marks a dataset of its own, so scan these by themselves:\n{folders}"
        )
    inside = sum(path.startswith(below[0] + "/") for path in listing.pictures)
    outside = [path for path in listing.pictures if not path.startswith(below[0] + "/") and not is_excluded(path)]
    # A repaired copy would pass in the name of its original, which training may still read.
    hides_original = len(outside) >= inside and _is_copy(store.locate(below[0]))
    if hides_original or (settings.config_file and Path(settings.config_file).parent == Path(scope.root)):
        own = replace(settings, exclude=(*settings.exclude, escape(store.locate(below[0]))))
        note = Unchecked("nested-dataset", f"{below[0]} has its own labelcheck.toml; scan it by itself")
        return Target(scope, store, listing, own, [note])
    log.warning("scanning %s, which its labelcheck.toml marks as the dataset", relative(store.locate(below[0])))
    target = locate([store.locate(below[0])], flags, rules=rules)
    if outside:
        message = f"{plural(len(outside), 'picture')} outside that dataset ({pattern_of(outside)})"
        target.unchecked = [Unchecked("nested-dataset", message, len(outside))]
    return target


def _is_copy(folder: str) -> bool:
    with Path(folder, CONFIG_NAME).open("rb") as config:
        return config.readline(len(COPY_MARK) + 1).rstrip() == COPY_MARK.rstrip()
