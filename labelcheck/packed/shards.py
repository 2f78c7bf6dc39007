"""WebDataset shards as a source. A sample is a run of members that share a key, as `webdataset` reads them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from labelcheck.files.address import Ref
from labelcheck.files.packed_store import PackedStore
from labelcheck.files.packs.pack import ENDING, Pack
from labelcheck.files.paths import name_of
from labelcheck.find import folder
from labelcheck.find.containers import Keys
from labelcheck.find.draft import Draft, NothingToCheck
from labelcheck.find.target import Target
from labelcheck.find.tokens import split_of
from labelcheck.formats.table import FORMATS, is_picture, split_extension
from labelcheck.measure.measurer import Measurer
from labelcheck.model.samples import Dataset, Missing, Role, Sample
from labelcheck.model.shapes import Fault
from labelcheck.packed.fields import note_others, roles_of
from labelcheck.packed.series import find_gaps, is_numbered
from labelcheck.phrases import listing, plural
from labelcheck.settings.options import Settings

_MOST_SUFFIXES = 8
_NAME = re.compile(r"(?!__[^/]*__(?:$|/))(?P<key>(?:.*/)?[^.]+)\.(?P<suffix>[^/]*)")
"""The key ends at the first dot of the file's name. What begins with `__name__` is metadata."""


@dataclass
class _Item:
    """All members of one shard that have one key."""

    shard: str
    key: str
    runs: list[list[tuple[str, str]]] = field(default_factory=list)
    """The suffix and the path of each. `webdataset` gives each run as a sample."""

    @property
    def pictures(self) -> dict[str, str]:
        return {_field(suffix): path for run in self.runs for suffix, path in run if _is_picture(suffix, path)}


def _is_picture(suffix: str, path: str) -> bool:
    return is_picture(path) and not name_of(path).startswith(".")


def _field(suffix: str) -> str:
    """`mask` for `mask.png`, so that it may be a TIFF in another sample. `jpg` for both `jpg` and `jpeg`."""
    name, extension = split_extension(f"x.{suffix}")
    return name[2:] or ("jpg" if FORMATS.get(extension) == "JPEG" else extension)


def find(target: Target, measurer: Measurer) -> Draft | None:
    store, settings = target.store, target.settings
    if not isinstance(store, PackedStore) or store.aliases or target.scope.files_only or target.named or settings.pair:
        return None
    if settings.images or settings.labels or settings.split_file or settings.description:
        return None
    shards = {path: items for path, pack in store.packs_here() if (items := _items(store, path, pack, target))}
    for path, items in shards.items():
        suffixes = {suffix for item in items for run in item.runs for suffix, _ in run}
        if is_numbered(path) and len(suffixes) > max(_MOST_SUFFIXES, len(items)):
            return _with_dotted_keys(target, measurer, items[0])
    if not any(_is_shard(path, items) for path, items in shards.items()):
        if shards and all("cls" in dict(item.runs[0]) for items in shards.values() for item in items):
            raise NothingToCheck(f"no label found in {store.root}: its shards hold a class for each image, and no mask")
        return None
    shards = {path: items for path, items in shards.items() if is_numbered(path) or _is_shard(path, items)}
    items = [item for own in shards.values() for item in own]
    fields: dict[str, list[str]] = defaultdict(list)
    for item in items:
        for name, path in item.pictures.items():
            fields[name].append(path)
    keys = roles_of(fields, store, measurer, _with_fields(target))
    if not (keys.labels and keys.images):
        return None
    draft = Draft(Dataset(store, [], has_keys=True), is_ordered=True)
    _add_samples(draft, items, keys)
    note_others(draft, keys, fields, "suffix")
    rest = [path for item in items for run in item.runs for suffix, path in run if not _is_picture(suffix, path)]
    draft.ledger.pass_over(rest, "metadata beside the checked masks")
    find_gaps(draft, target, list(shards))
    return draft


def _with_dotted_keys(target: Target, measurer: Measurer, item: _Item) -> Draft:
    """Names such as `a.rf.7.jpg` still pair as those of a folder."""
    draft, suffix = folder.find(target, measurer), item.runs[0][0][0]
    message = f"a key ends at the first dot, so webdataset gives each sample suffixes of its own, such as {suffix}"
    draft.dataset.faults.append((item.shard, Fault("broken-sample", message, severity="warning")))
    return draft


def _with_fields(target: Target) -> Settings:
    """A key may be given with its extension, as a loader spells it."""
    given = target.settings
    image, label = (
        tuple(_field(key.lower()) if is_picture(f"x.{key}") else key.lower() for key in keys)
        for keys in (given.image_key, given.label_key)
    )
    return replace(given, image_key=image, label_key=label)


def _items(store: PackedStore, shard: str, pack: Pack, target: Target) -> list[_Item]:
    items: dict[str, _Item] = {}
    last = None
    for member in pack.index.members if pack.index.kind in ("tar", "tar.gz") else ():
        match = _NAME.fullmatch(os.fsdecode(member.name)) if member.link is None else None
        if match and (path := store.path_of(shard, member)):
            item = items.get(key := match["key"]) or items.setdefault(key, _Item(shard, key))
            item.runs += [[]] * (item is not last)
            item.runs[-1].append((match["suffix"].lower(), path))
            last = item
    return [item for item in items.values() if item.pictures]


def _is_shard(path: str, items: Sequence[_Item]) -> bool:
    """A tar of a folder may hold `1.jpg` and `1.png` too. It has them in any order, and no number in its name."""
    pairs = [item for item in items if len(item.pictures) > 1]
    is_in_order = 10 * sum(len(item.runs) > 1 for item in pairs) <= len(pairs)
    return 2 * len(pairs) > len(items) and (is_numbered(path) or (is_in_order and len(pairs) > 1))


def _add_samples(draft: Draft, items: Sequence[_Item], keys: Keys) -> None:
    repeats = Counter(item.key for item in items)
    splits = {shard: split_of(ENDING.sub("", shard)) for shard in {item.shard for item in items}}
    labelled = {splits[item.shard] for item in items if keys.labels[0] in item.pictures}
    for item in items:
        pictures, split = item.pictures, splits[item.shard]
        images, labels = (tuple(Ref(pictures[name]) for name in own if name in pictures) for own in keys[:2])
        if not (images or labels):
            continue
        sample = Sample(images, labels, item.key, (split,) if split else ())
        if repeats[item.key] > 1:
            sample.id, sample.key = f"{item.shard.rpartition('../')[2]}/{item.key}", item.key
        lacking: list[tuple[Role, str]] = [("image", name) for name in keys.images if name not in pictures]
        lacking += [("label", name) for name in keys.labels if name not in pictures and split in labelled]
        sample.missing = tuple(Missing(role, f"under the suffix {name}") for role, name in lacking)
        sample.faults = tuple((sample.files[-1], fault) for fault in _faults(item, sample))
        draft.dataset.samples.append(sample)
    if repeated := [item for item in items if repeats[item.key] > 1]:
        names = list(dict.fromkeys(item.key for item in repeated))
        shards = list(dict.fromkeys(item.shard for item in repeated))
        message = f"{plural(len(names), 'key is', 'keys are')} in several shards: {listing(names, 3)}"
        draft.dataset.faults.append((shards[0], Fault("repeated-key", message, related=tuple(shards[1:]))))


def _faults(item: _Item, sample: Sample) -> Iterator[Fault]:
    needed = set(sample.files)
    for run in item.runs:
        if twice := [suffix for suffix, count in Counter(suffix for suffix, _ in run).items() if count > 1]:
            yield Fault("broken-sample", f"the key {item.key} has the suffix {twice[0]} twice, so webdataset stops")
            return
    if any(not needed <= {path for _, path in run} for run in item.runs):
        parts = " and ".join("+".join(suffix for suffix, _ in run) for run in item.runs[:3])
        yield Fault("broken-sample", f"its members do not follow each other, so webdataset gives {parts} apart")
    elif len(item.runs) > 1:
        yield Fault(
            "repeated-key",
            f"the shard has the key {item.key} twice, and only the last one was checked",
            severity="error",
        )
