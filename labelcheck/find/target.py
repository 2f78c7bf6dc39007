"""From what the user named to the files below it, and its settings."""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from glob import escape
from itertools import filterfalse
from typing import Any

from labelcheck.errors import BadInput, LabelcheckError
from labelcheck.files.new_folder import refuse_unfinished
from labelcheck.files.originals import Originals
from labelcheck.files.packed_store import PackedStore
from labelcheck.files.packs.pack import is_named_as_pack
from labelcheck.files.paths import PathLike, folder_of, from_here, is_below, is_url, joined, name_of, slashed
from labelcheck.files.stores import RemoteStore, Store
from labelcheck.find.file_kinds import is_no_data
from labelcheck.find.layout import pattern_of
from labelcheck.find.listing import Listing, files_of, listing_of, walk
from labelcheck.find.packs import add_members, open_packs, wrapper_of
from labelcheck.find.scope import Scope, scope_of, widened
from labelcheck.model.samples import Unchecked
from labelcheck.phrases import plural
from labelcheck.settings import Settings
from labelcheck.settings.config import CONFIG_NAME, marks_a_copy
from labelcheck.settings.layers import resolve

log = logging.getLogger("labelcheck")
_OF_OTHER_FOLDERS = ("images", "labels", "pair", "split_file")
"""What a config beside an archive says about its own dataset."""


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

    is_former: bool = False
    """It is the older of two versions, so nothing is judged or decided in it."""
    past_limit: dict[str, str] = field(default_factory=dict)
    """The annotation files that a source has found too large to read, each with its limit in words."""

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

    def with_packs(self, paths: Sequence[str]) -> "Target":
        """With the members of these packs among its files."""
        if not paths:
            return self
        loose, packs = (self.store.loose, self.store.packs) if isinstance(self.store, PackedStore) else (self.store, {})
        opened = open_packs(loose, paths, self.settings)
        store = PackedStore(loose, {**packs, **opened.packs}, self.settings.max_pixels)
        files = add_members(self.listing, store, opened, self.scope.starts)
        return replace(self, store=store, listing=files, unchecked=[*self.unchecked, *opened.unchecked])

    @property
    def closed_packs(self) -> list[str]:
        """The archives and Parquet files that may hold data, and are not read. One inside another stays so."""
        opened = self.store.packs if isinstance(self.store, PackedStore) else {}
        paths = (path for path in self.listing.others if is_named_as_pack(path) and path not in opened)
        return self.included(path for path in paths if not (is_no_data(path) or self.store.holder_of(path)))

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
    target = _in_archive(scope, flags, config, rules) or _in_folder(scope, flags, config, rules)
    scope, store, listing, settings = target.scope, target.store, target.listing, target.settings
    is_excluded = target.is_excluded
    below = [folder_of(path) for path in listing.configs if "/" in path and not is_excluded(path)]
    if config or not below or scope.descriptions:
        return target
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
        return replace(target, settings=own, unchecked=[*target.unchecked, note])
    log.warning("scanning %s, which its labelcheck.toml marks as the dataset", from_here(store.root, below[0]))
    target = locate([store.locate(below[0])], flags, rules=rules)
    if outside:
        message = f"{plural(len(outside), 'picture')} outside that dataset ({pattern_of(outside)})"
        target.unchecked = [*target.unchecked, Unchecked("nested-dataset", message, len(outside))]
    return target


def _in_folder(
    scope: Scope, flags: Mapping[str, Any], config: PathLike | None, rules: Collection[str] | None
) -> Target:
    remote = RemoteStore(scope.root) if is_url(scope.root) else None
    config_there = remote.locate(CONFIG_NAME) if remote and CONFIG_NAME in remote.paths else None
    scope, settings = widened(scope, resolve(flags, scope.root, config or config_there, rules))
    store = remote or Store(scope.root)
    if scope.annotation_file:
        return Target(scope, store, Listing(), settings)
    named = [location.removeprefix(store.locate("")) for location in scope.packs]
    starts = dict.fromkeys(next((pack for pack in named if is_below(start, pack)), start) for start in scope.starts)
    if remote:
        listing = listing_of(path for path in remote.paths if "" in starts or path in starts)
    else:
        listing = walk(scope.root, starts, settings.exclusion(scope.root))
    target = Target(scope, store, listing, settings)
    return target.with_packs(named or ([] if listing.pictures else target.closed_packs))


def _in_archive(
    scope: Scope, flags: Mapping[str, Any], config: PathLike | None, rules: Collection[str] | None
) -> Target | None:
    """Where the root is an archive, or a folder in one."""
    if not (scope.packs and is_below(scope.root, scope.packs[0])):
        return None
    home, name = folder_of(scope.packs[0]), name_of(scope.packs[0])
    outer = resolve(flags, home or "/", config, rules)
    opened = open_packs(loose := Store(home or "/"), [name], outer)
    store = PackedStore(loose, opened.packs, outer.max_pixels, f"{scope.root[len(home) + 1 :]}/")
    listing = add_members(Listing(), store, opened, scope.starts)
    if not (files_of(listing) or opened.faults or opened.unchecked or scope.root == scope.packs[0]):
        raise LabelcheckError(f"no such file or folder: {from_here(joined(scope.root, scope.starts[0]))}")
    is_whole = scope.starts == ("",) and not (scope.descriptions or scope.files_only)
    while is_whole and (wrapper := wrapper_of(listing, outer)):
        store = replace(store, inner=f"{store.inner}{wrapper}/")
        listing = add_members(Listing(), store, replace(opened, unchecked=[]), scope.starts)
    config_there = store.locate(CONFIG_NAME) if is_url(store.root) and CONFIG_NAME in listing.configs else None
    settings = resolve(flags, store.root, config or config_there, rules)
    if settings.config_file and not (config or settings.config_file.startswith(f"{scope.packs[0]}/")):
        layout: dict[str, Any] = {name: () for name in _OF_OTHER_FOLDERS if settings.origins.get(name) == "config"}
        settings = replace(settings, **layout, pair_base=None)
    return Target(replace(scope, root=store.root), store, listing, settings, opened.unchecked)
