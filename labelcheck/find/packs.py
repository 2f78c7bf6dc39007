"""Open the archives and Parquet files of a target, so that their members join its listing."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

import msgspec

from labelcheck.errors import BadInput, Unsupported
from labelcheck.files.packed_store import PackedStore
from labelcheck.files.packs.index import Index
from labelcheck.files.packs.pack import Pack, path_of
from labelcheck.files.paths import is_below
from labelcheck.files.ranges import file_state, read_range
from labelcheck.files.stores import Store
from labelcheck.find import words
from labelcheck.find.listing import Listing, files_of, listing_of
from labelcheck.find.tokens import split_of, words_in
from labelcheck.formats.refusals import Refusal, refuse_pointer
from labelcheck.formats.table import is_picture
from labelcheck.measure.cache import Cache
from labelcheck.model.samples import Unchecked
from labelcheck.model.shapes import Fault
from labelcheck.phrases import listing, plural
from labelcheck.settings.options import Settings


@dataclass
class Opened:
    tried: Sequence[str]
    packs: dict[str, Pack] = field(default_factory=dict)
    faults: list[tuple[str, Fault]] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)


def open_packs(store: Store, paths: Sequence[str], settings: Settings) -> Opened:
    opened, cache = Opened(paths), None if settings.no_cache else Cache()
    unread: dict[str, list[str]] = {}
    try:
        for path in paths:
            try:
                opened.packs[path] = pack = _pack(store.locate(path), cache)
                opened.faults += [(path, fault) for fault in _faults_of(pack)]
            except Unsupported as error:
                unread.setdefault(str(error), []).append(path)
            except BadInput as error:
                opened.faults.append((path, Fault("unreadable-file", str(error))))
    finally:
        if cache:
            cache.close(tidy=False)
    opened.unchecked = [Unchecked("unread-data", f"{listing(own, 3)}: {why}", len(own)) for why, own in unread.items()]
    return opened


def _pack(location: str, cache: Cache | None) -> Pack:
    if not (state := file_state(location)):
        raise BadInput(
            f"a link to {os.readlink(location)}, which is no file" if os.path.islink(location) else "not a regular file"
        )
    entry = os.fsencode(f"{location}\0index"), state[1]
    if cache and state[1] and (stored := cache.get([entry])[0]):
        return Pack(location, state, msgspec.msgpack.decode(stored, type=Index))
    pack = Pack(location, state)
    if cache and state[1]:
        cache.put(entry, msgspec.msgpack.encode(pack.index))
    return pack


def _faults_of(pack: Pack) -> Iterator[Fault]:
    try:
        if pack.index.damage and not pack.index.members:
            refuse_pointer(read_range(pack.location, 0, min(pack.state[0], 256)))
    except Refusal as refusal:
        yield Fault(refusal.problem.rule, refusal.problem.message)
        return
    yield from (Fault("corrupt-file", text) for text in pack.index.damage)
    members = pack.index.members
    leaving = [os.fsdecode(each.name) for each in members if each.name.startswith(b"/") or path_of(each) is None]
    if leaving:
        yield Fault("odd-member", f"when it is unpacked, names may leave the folder: {listing(leaving, 3)}")
    if len(pack.members) < len(members):
        versions = Counter(path for path, _ in {(path_of(each), each.start) for each in members if each.link is None})
        if repeated := sorted(path for path, count in versions.items() if path and count > 1):
            yield Fault("odd-member", f"it holds names twice, and the last counts: {listing(repeated, 3)}")


def add_members(files: Listing, store: PackedStore, opened: Opened, starts: Collection[str]) -> Listing:
    """`files` with each archive's members in its place. A table stays one file."""
    archives = [path for path, pack in opened.packs.items() if pack.index.kind != "parquet"]
    paths = store.paths_in(archives)
    if "" not in starts:
        paths = [path for path in paths if any(is_below(path, start) for start in starts)]
    # Pictures are counted one by one. A list that cannot be read would pass for a damaged one.
    if unread := {path: why for path in paths if not is_picture(path) and (why := store.why_unread(path))}:
        paths = [path for path in paths if path not in unread]
        for why, count in Counter(unread.values()).items():
            opened.unchecked.append(Unchecked("format", f"{plural(count, 'file')}: {why}", count))
    gone = {*opened.tried} - {*opened.packs}.difference(archives)
    joined = files.joined(listing_of(paths))
    joined.others = [path for path in joined.others if path not in gone]
    up = "../" * store.inner.count("/")
    joined.closed_folders += [(up + path, fault) for path, fault in opened.faults]
    return joined


def wrapper_of(files: Listing, settings: Settings) -> str | None:
    """Most archives hold one folder, which is the dataset. Not if its name has a meaning, or a flag spells it."""
    tops = {path.partition("/")[0] if "/" in path else "" for path in files_of(files)}
    if len(tops) != 1 or not (top := tops.pop()) or split_of(top):
        return None
    if (said := {*words_in(top)} - {"data"}) and said <= words.ROLE:
        return None
    given = (settings.invocation.flags.get(name, ()) for name in ("images", "labels", "pair", "split_file", "exclude"))
    return None if any(text.startswith((f"{top}/", "*/")) for texts in given for text in texts) else top
