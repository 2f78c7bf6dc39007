"""From what the user named to the files below it, and its settings."""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from glob import escape
from itertools import filterfalse
from typing import Any

from labelcheck.errors import BadInput, LabelcheckError
from labelcheck.files.new_folder import refuse_unfinished
from labelcheck.files.originals import Originals
from labelcheck.files.paths import PathLike, folder_of, from_here, is_url, slashed
from labelcheck.files.stores import RemoteStore, Store
from labelcheck.find.layout import pattern_of
from labelcheck.find.listing import Listing, files_of, listing_of, walk
from labelcheck.find.scope import Scope, scope_of, widened
from labelcheck.model.samples import Unchecked
from labelcheck.phrases import plural
from labelcheck.settings import Settings
from labelcheck.settings.config import CONFIG_NAME, marks_a_copy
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
    is_commit: bool = False
    """The listing is that of a commit, which may lack the files that are kept out of git."""

    @cached_property
    def is_excluded(self) -> Callable[[str], bool]:
        return self.settings.exclusion(self.store.root)

    def included(self, paths: Iterable[str]) -> list[str]:
        return list(filterfalse(self.is_excluded, paths) if self.settings.exclude else paths)

    @cached_property
    def all_pictures(self) -> list[str]:
        """With those in excluded folders. They show that a partner is left out, and not missing."""
        pictures = list(self.listing.pictures)
        for folder in self.listing.excluded_folders:
            with suppress(BadInput):
                pictures += walk(self.store.root, [folder], lambda _: False).pictures
        return sorted(pictures)

    @property
    def named(self) -> list[str]:
        """The annotation files and descriptions that the user gave as PATH."""
        return [path[len(self.store.root) :].lstrip("/") for path in self.scope.descriptions]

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
    refuse_unfinished(target.scope.root, target.scope.starts, target.listing.texts, target.is_excluded)
    return target


def _locate(
    paths: Sequence[PathLike], flags: Mapping[str, Any], config: PathLike | None, rules: Collection[str] | None
) -> Target:
    scope = scope_of(paths)
    refuse_unfinished(scope.root, scope.starts)  # Its config may be half written.
    remote = RemoteStore(scope.root) if is_url(scope.root) else None
    config_there = remote.locate(CONFIG_NAME) if remote and CONFIG_NAME in remote.paths else None
    scope, settings = widened(scope, resolve(flags, scope.root, config or config_there, rules))
    store = remote or Store(scope.root)
    if scope.annotation_file:
        return Target(scope, store, Listing(), settings)
    is_excluded = settings.exclusion(scope.root)
    listing = listing_of(remote.paths) if remote else walk(scope.root, scope.starts, is_excluded)
    below = [folder_of(path) for path in listing.configs if "/" in path and not is_excluded(path)]
    if config or not below or scope.descriptions:
        return Target(scope, store, listing, settings)
    if len(below) > 1 or len(scope.starts) > 1:
        folders = "\n".join(f"  {from_here(store.root, folder)}" for folder in below)
        raise LabelcheckError(
            f"each labelcheck.toml marks a dataset of its own, so scan these by themselves:\n{folders}"
        )
    inside = sum(path.startswith(below[0] + "/") for path in listing.pictures)
    outside = [path for path in listing.pictures if not path.startswith(below[0] + "/") and not is_excluded(path)]
    # A repaired copy would pass in the name of its original, which training may still read.
    hides_original = len(outside) >= inside and marks_a_copy(store.locate(f"{below[0]}/{CONFIG_NAME}"))
    if hides_original or folder_of(slashed(settings.config_file or "")) == scope.root:
        own = replace(settings, exclude=(*settings.exclude, escape(store.locate(below[0]))))
        note = Unchecked("nested-dataset", f"{below[0]} has its own labelcheck.toml; scan it by itself")
        return Target(scope, store, listing, own, [note])
    log.warning("scanning %s, which its labelcheck.toml marks as the dataset", from_here(store.root, below[0]))
    target = locate([store.locate(below[0])], flags, rules=rules)
    if outside:
        message = f"{plural(len(outside), 'picture')} outside that dataset ({pattern_of(outside)})"
        target.unchecked = [Unchecked("nested-dataset", message, len(outside))]
    return target
