"""A dataset as it was in a commit. What differs from the work tree is read from git's objects, with no checkout."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from labelcheck.changes.git import Repository
from labelcheck.errors import LabelcheckError, NotFetched
from labelcheck.features import RULES
from labelcheck.files.overlay import Overlay, Version
from labelcheck.files.packs.pack import is_named_as_pack
from labelcheck.files.paths import relative
from labelcheck.files.stores import Store, reading_from
from labelcheck.find.listing import files_of, listing_of
from labelcheck.find.target import Target
from labelcheck.settings.layers import resolve

_POINTER = re.compile(rb"version https://git-lfs[^\n]*\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\nsize (\d+)\n")
_LONGEST_POINTER = 1024


class Revision:
    def __init__(self, repository: Repository, name: str) -> None:
        self._repository, self.name = repository, name
        commit = repository.commit_of(name)
        self._blobs, self._differing = repository.blobs_in(commit), repository.differing_from(commit)

    def holds_any(self, paths: Iterable[str]) -> bool:
        """Of these, as another version."""
        return any(path in self._blobs and path in self._differing for path in paths)

    def _version(self, path: str) -> Version | None:
        """None where the work tree has the same, or the commit has no such file. `path` starts at the top."""
        if path not in self._differing or not (blob := self._blobs.get(path)):
            return None
        if blob.is_link:
            target = os.path.normpath(
                os.path.join(os.path.dirname(path), os.fsdecode(self._repository.content(blob.id)))
            )
            return self._version(target) if target != path and not self._blobs.get(target, blob).is_link else None
        read = partial(self._repository.content, blob.id)
        if blob.size <= _LONGEST_POINTER and (pointer := _POINTER.match(read())):
            return Version(int(pointer[2]), blob.id, partial(self._large_file, pointer[1].decode()))
        return Version(blob.size, blob.id, read)

    def _large_file(self, name: str) -> bytes:
        """Only from the local store of Git LFS, so that nothing is downloaded."""
        try:
            with open(os.path.join(self._repository.large_files, name[:2], name[2:4], name), "rb") as file:
                return file.read()
        except FileNotFoundError:
            raise NotFetched(f"Git LFS has not fetched it. Run `git lfs fetch origin {self.name}`") from None

    def _reader(self, location: str) -> Callable[[], bytes] | None:
        version = self._version(self._repository.relative(location))
        return version.read if version else None

    def target(self, now: Target, flags: Mapping[str, Any]) -> Target:
        """What git does not track, such as ignored images, is taken to have been as it is."""
        folder = f"{relative(os.path.realpath(now.store.home), os.path.realpath(self._repository.top))}/".removeprefix(
            "./"
        )
        own = [path[len(folder) :] for path in self._blobs if path.startswith(folder)]
        if not own:
            raise LabelcheckError(f"{self.name} holds no file of {now.store.root}")
        versions = {path: version for path in own if (version := self._version(folder + path))}
        if changed := next(filter(is_named_as_pack, versions), None):
            raise LabelcheckError(f"{changed} has changed. Save its older version, and give diff the two files")
        known = {*self._blobs, *self._repository.tracked, *self._repository.untracked} if now.listing.pictures else ()
        listing = listing_of({*own, *(path for path in files_of(now.listing) if folder + path not in known)})
        if now.store.holder_of(next(iter(files_of(now.listing)), "")):
            return now
        config = now.settings.config_file
        with reading_from(self._reader):
            settings = resolve(flags, now.store.root, config or os.devnull, RULES)
        settings = replace(settings, baseline=None)
        return replace(
            now, store=Overlay(Store(now.store.root), versions), listing=listing, settings=settings, is_commit=True
        )
