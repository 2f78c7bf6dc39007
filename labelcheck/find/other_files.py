"""Say what became of every file that is no picture, so that no data is passed in silence."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from glob import escape

from labelcheck.files.paths import folder_of, from_here, is_url, name_of
from labelcheck.find import file_kinds, words
from labelcheck.find.draft import Draft
from labelcheck.find.file_kinds import ANNOTATIONS, DOCUMENTS, LARGE_TEXT, UNKNOWN, DataKind, extension_of
from labelcheck.find.layout import pattern_of
from labelcheck.find.listing import files_of
from labelcheck.find.roles import EMPTY, damage_of, head_of
from labelcheck.find.split_files import likely_lists
from labelcheck.find.target import Target
from labelcheck.find.tokens import split_of, tokens_of
from labelcheck.formats import split_extension
from labelcheck.formats.table import companions_of
from labelcheck.model.samples import Dataset
from labelcheck.model.shapes import Fault
from labelcheck.phrases import plural
from labelcheck.sampling import spread
from labelcheck.settings.config import CONFIG_NAME

_OUTLINES = DataKind("polygons or metadata beside the checked masks", "")
_EXCLUDE = "--exclude what training does not read"
_OTHER_LABELS = "One scan reads one kind of labels"
_PACKED = "Beside other samples, such a file is read only if it is given as PATH"
_OUTLINE_EXTENSIONS = frozenset(["json", "geojson", "xml", "yaml", "yml"])
_POLYGON_LINE = re.compile(rb"^\d+(?: +[-\d.e]+){6,}", re.MULTILINE)
_NOT_IN_KEY = frozenset([*words.SINGULAR, "polygon", "polygons", "json", "xml"])
_MASK, _IMAGE = "/mask", "/image"
"""What a file is named after: a sample with a mask, or one without. No relative path is spelled like these."""
_CROWD = 5
"""So many files of one type, whose names differ only in numbers, are data."""
_MOST_OPENED = 3


def account_for_other_files(draft: Draft, target: Target) -> None:
    """After this, every listed file is in a sample or has a fate."""
    dataset, ledger, listing = draft.dataset, draft.ledger, target.listing
    _blame_own_files(draft, target)
    ledger.enter([*dataset.split_files, *listing.configs], "read")
    ledger.enter([name for name in [target.settings.description] if name in listing.texts], "read")
    taken = {path for sample in dataset.samples for path in sample.files}
    if pictures := [path for path in listing.pictures if path not in taken and path not in ledger]:
        message = f"{plural(len(pictures), 'picture')} in no sample ({pattern_of(pictures)})"
        ledger.doubt(pictures, "in no sample", f"{message}; {_EXCLUDE}")
    taken.update(name for path in listing.pictures for name in companions_of(path))
    rest = [p for p in (*listing.texts, *listing.pickles, *listing.others) if p not in taken and p not in ledger]
    paths = [path for path in rest if not file_kinds.is_no_data(path)]
    kinds = dict(_Sorter(dataset, likely_lists(listing.texts)).kinds(paths))
    for path in rest:
        if path in draft.other_labels and kinds.get(path) is not _OUTLINES:
            kinds[path] = DataKind(f"{draft.other_labels[path]} file", _OTHER_LABELS)
    for path in target.past_limit.keys() & rest:
        kinds[path] = DataKind(ANNOTATIONS.noun, f"Split it into smaller files: {target.past_limit[path]}")
    closed = set(target.closed_packs)
    kinds |= {path: DataKind(kinds[path].noun, _PACKED) for path in closed if path in kinds}
    sets = defaultdict(list)
    for path, kind in kinds.items():
        sets[kind.noun, kind.remedy, extension_of(path)].append(path)
    for (noun, remedy, _), members in sorted(sets.items()):
        if remedy:
            pattern = pattern_of(members)
            flags = ("--labels", pattern) if remedy == _OTHER_LABELS else ()
            instead = _as_paths(members, target) if remedy == _PACKED else ()
            message = f"{plural(len(members), noun)} ({pattern}). {remedy}; {_EXCLUDE}"
            ledger.doubt(members, f"not read ({noun})", message, flags, "unread-data", instead)
        else:
            ledger.pass_over(members, noun)
    ledger.enter((path for path in files_of(listing) if path not in taken), "no data")


def _as_paths(packs: Sequence[str], target: Target) -> list[str]:
    """Many are given by a wildcard."""
    paths = [from_here(target.store.root, path) for path in packs]
    if len(paths) <= _CROWD or is_url(paths[0]):
        return paths
    return sorted({f"{escape(folder_of(path) or '.')}/*.{split_extension(path)[1]}" for path in paths})


def _blame_own_files(draft: Draft, target: Target) -> None:
    """The files that only one name can mean: the config, and nnU-Net's description."""
    listing, store = target.listing, target.store
    for path in target.included(listing.others):
        if name_of(path).lower() == CONFIG_NAME and not listing.configs:
            draft.ledger.blame(
                path, Fault("config-mismatch", f"it is not read, since a config is called {CONFIG_NAME}")
            )
    if CONFIG_NAME in listing.configs and damage_of(store, CONFIG_NAME) is EMPTY:
        draft.ledger.blame(CONFIG_NAME, Fault("config-mismatch", "it is empty, so it pins nothing", severity="warning"))
    is_nnunet = "dataset.json" in listing.texts and any(path.startswith("imagesTr/") for path in listing.pictures)
    if is_nnunet and not target.is_excluded("dataset.json") and (damage := damage_of(store, "dataset.json")):
        draft.ledger.blame("dataset.json", damage)


class _Sorter:
    def __init__(self, dataset: Dataset, lists: Sequence[str]) -> None:
        self._samples, self._store, self._lists = dataset.samples, dataset.store, set(lists)
        self._has_masks = not dataset.shape_kind

    def kinds(self, paths: Sequence[str]) -> Iterator[tuple[str, DataKind]]:
        """Leaves out what is no data. Files that are named alike share their fate, so only a few are opened."""
        by_type = defaultdict(list)
        for path in paths:
            by_type[re.sub(r"\d+", "0", folder_of(path)), extension_of(path)].append(path)
        for (_, extension), members in by_type.items():
            alike = defaultdict(list)
            for path in members:
                alike[self._owner(path) or re.sub(r"\d+", "0", path)].append(path)
            for owner, files in alike.items():
                if kind := self._kind(files, extension, owner, len(members)):
                    yield from ((path, kind) for path in files)

    def _kind(self, files: Sequence[str], extension: str, owner: str, neighbours: int) -> DataKind | None:
        some = spread(files, _MOST_OPENED)
        if owner == _MASK and extension in _OUTLINE_EXTENSIONS:
            return _OUTLINES
        if kind := file_kinds.kind_by_name(files[0]):
            return kind
        heads = [(path, head_of(self._store, path)) for path in some]
        if owner == _MASK and extension == "txt" and any(_POLYGON_LINE.search(head) for _, head in heads):
            return _OUTLINES
        if kind := next(filter(None, (file_kinds.kind_by_content(*head) for head in heads)), None):
            return kind
        is_large = any(self._store.state(path)[0] > file_kinds.MOST_LIST_BYTES for path in some)
        if extension not in DOCUMENTS:
            return UNKNOWN if owner in (_MASK, _IMAGE) or neighbours >= _CROWD or is_large else None
        is_numbered = len({name_of(path) for path in files}) >= _CROWD and files[0] not in self._lists
        return ANNOTATIONS if owner in (_MASK, _IMAGE) or is_numbered else LARGE_TEXT if is_large else None

    def _owner(self, path: str) -> str | None:
        if (path in self._lists and extension_of(path) not in _OUTLINE_EXTENSIONS) or not (key := _key(path)):
            return None
        masks, others = self._keys
        if key in masks and (split_of(folder_of(path)) or "") not in others.get(key, ()):
            return _MASK
        return _IMAGE if key in others else None

    @cached_property
    def _keys(self) -> tuple[set[str], dict[str, set[str]]]:
        """The keys of the samples with a mask. And those of the others, with the splits of their folders."""
        masks, others = set(), defaultdict(set)
        for sample in self._samples:
            for path in (ref.path for ref in (*sample.images[:1], *(sample.labels[:1] if self._has_masks else ()))):
                if sample.labels and self._has_masks:
                    masks.add(_sample_key(path))
                else:
                    others[_sample_key(path)].add(split_of(folder_of(path)) or "")
        return masks, others


def _key(path: str) -> str:
    """The file's name without the words for roles and formats."""
    stem = split_extension(name_of(path))[0]
    return " ".join([token for token in tokens_of(stem) if token not in _NOT_IN_KEY])


def _sample_key(path: str) -> str:
    """Of `7_json/label.png`, the folder has the key."""
    return _key(path) or _key(folder_of(path))
