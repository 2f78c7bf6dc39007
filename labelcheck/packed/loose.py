"""A packed dataset under the names that a loose copy of it gets."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from labelcheck.files.address import Ref
from labelcheck.files.packed_store import PackedStore
from labelcheck.files.packs.pack import ENDING
from labelcheck.files.paths import name_of
from labelcheck.find.listing import files_of, listing_of
from labelcheck.find.source import FileSource
from labelcheck.find.target import Target
from labelcheck.formats.table import FORMATS, is_picture, split_extension

_LAYOUT = ("images", "labels", "pair", "split_file", "exclude", "requires")
_PINS = ("image_key", "label_key", "requires", "encoding")


def as_loose(target: Target, source: FileSource) -> Target:
    """The same files, with no archive in their paths."""
    store, settings = target.store, target.settings
    if not isinstance(store, PackedStore):
        return target
    if source.dataset.has_keys:
        aliases = dict(_by_role(source))
        moot: dict[str, Any] = dict.fromkeys((*_LAYOUT, *_PINS), ())
        settings = replace(settings, **moot).taking(source.implied, "flag")
    elif store.inner or any(ENDING.search(text) for name in _LAYOUT for text in getattr(settings, name)):
        return target
    else:
        aliases = _unpacked(target, store)
    listing = listing_of(aliases)
    of_packs = (each for each in source.dataset.faults if each[1].rule in ("missing-shard", "config-mismatch"))
    listing.closed_folders = [*target.listing.closed_folders, *of_packs]
    scope = replace(target.scope, starts=("",), packs=())
    return replace(target, scope=scope, store=replace(store, aliases=aliases), listing=listing, settings=settings)


def _unpacked(target: Target, store: PackedStore) -> dict[str, str]:
    """Each archive becomes a folder of its name, which may say the split. `masks.zip/masks` needs only one."""
    paths = files_of(target.listing)
    names = []
    for path in paths:
        folder = ENDING.sub("", holder := store.holder_of(path) or "")
        inside = path[len(holder) + 1 :].removeprefix(f"{name_of(folder)}/")
        names.append(f"{folder}/{inside}" if holder else path)
    return dict(zip(names if len({*names}) == len(paths) else paths, paths, strict=True))


def _by_role(source: FileSource) -> Iterator[tuple[str, str]]:
    """Such as `images/train/003.jpg` and `masks/train/003.png`."""
    dataset, used = source.dataset, set[tuple[str | None, str]]()
    extensions = _extensions(source)
    for place, sample in enumerate(dataset.samples):
        stem = re.sub(r"[^\w-]+", "_", sample.key or ENDING.sub("", sample.id)).strip("_")[-200:] or "sample"
        while (sample.split, stem.casefold()) in used:
            stem = f"{stem}-{place}"
        used.add((sample.split, stem.casefold()))
        split = re.sub(r"[^\w-]+", "_", sample.split or "")
        for role, refs in (("images", sample.images), ("masks", sample.labels)):
            for number, ref in enumerate(refs, 1):
                folder = "/".join(filter(None, [role + f"-{number}" * (number > 1), split]))
                yield f"{folder}/{stem}.{extensions.get(ref) or split_extension(ref.path)[1] or 'png'}", ref.path


def _extensions(source: FileSource) -> dict[Ref, str]:
    """A cell has none, so its content tells."""
    cells = [ref for each in source.dataset.samples for ref in each.images + each.labels if not is_picture(ref.path)]
    usual = {name: extension for extension, name in reversed(FORMATS.items())}
    seen = source.facts((ref, "image") for ref in cells)
    return {ref: usual.get(facts.format, "png") for ref, facts in zip(cells, seen, strict=True)}
