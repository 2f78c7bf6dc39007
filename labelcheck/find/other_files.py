"""Say what became of every file that is no picture, so that no data is passed in silence."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from labelcheck.files.paths import folder_of, name_of
from labelcheck.files.stores import Store
from labelcheck.find import file_kinds, words
from labelcheck.find.file_kinds import ANNOTATIONS, DOCUMENTS, LARGE_TEXT, UNKNOWN, Kind, extension_of, head_of
from labelcheck.find.layout import pattern_of
from labelcheck.find.path_samples import PathDataset
from labelcheck.find.splits import likely_lists
from labelcheck.find.target import Target
from labelcheck.find.tokens import split_of, tokens_of
from labelcheck.formats import split_extension
from labelcheck.formats.table import companions_of
from labelcheck.model.samples import PassedOver, Unchecked
from labelcheck.phrases import plural
from labelcheck.sampling import spread

_OUTLINES = Kind("polygons or metadata beside the checked masks", "")
_NO_LABEL = Kind("without an image, and without a row of a label", "")
_OTHER_LABELS = "One scan reads one kind of labels"
_OUTLINE_EXTENSIONS = frozenset(["json", "geojson", "xml", "yaml", "yml"])
_POLYGON_LINE = re.compile(rb"^\d+(?: +[-\d.e]+){6,}", re.MULTILINE)
_NOT_IN_KEY = frozenset([*words.SINGULAR, "polygon", "polygons", "json", "xml"])
_MASK, _IMAGE = "/mask", "/image"
"""What a file is named after: a sample with a mask, or one without. No relative path is spelled like these."""
_CROWD = 5
"""So many files of one type, whose names differ only in numbers, are data."""
_MOST_OPENED = 3


def account_for_other_files(
    dataset: PathDataset, target: Target, read: Collection[str] = (), among_labels: Collection[str] = ()
) -> None:
    """Files `among_labels` are named even if they are no data, so that a folder's files add up."""
    listing, store = target.listing, target.store
    is_excluded = target.settings.exclusion(store.root)
    used = {*read, *dataset.split_files, target.settings.description}
    used.update(name for path in listing.pictures for name in companions_of(path))
    paths = [
        path
        for path in (*listing.texts, *listing.pickles, *listing.others)
        if not (path in used or file_kinds.is_no_data(path) or is_excluded(path))
    ]
    sets = defaultdict(list)
    kinds = dict(_Sorter(dataset, store, likely_lists(listing.texts)).kinds(paths))
    kinds |= {path: _NO_LABEL for path in paths if path in among_labels and path not in kinds}
    for path, name in target.shape_files.items():
        if path not in used and kinds.get(path) is not _OUTLINES:
            kinds[path] = Kind(f"{name} file", _OTHER_LABELS)
    for path, kind in kinds.items():
        sets[kind.noun, kind.remedy, extension_of(path)].append(path)
    for (noun, remedy, extension), members in sorted(sets.items()):
        pattern, count = pattern_of(members), len(members)
        pattern = pattern if extension else pattern.removesuffix(".*")
        if remedy:
            dataset.passed_over.append(PassedOver(pattern, count, f"not read ({noun})", is_guess=True))
            message = f"{plural(count, noun)} ({pattern}). {remedy}; --exclude what training does not read"
            flags = ("--labels", pattern) if remedy == _OTHER_LABELS else ()
            dataset.unchecked.append(Unchecked("unread-data", message, count, flags))
        else:
            dataset.passed_over.append(PassedOver(pattern, count, noun))


class _Sorter:
    def __init__(self, dataset: PathDataset, store: Store, lists: Sequence[str]) -> None:
        self._samples, self._store, self._lists = dataset.samples, store, set(lists)

    def kinds(self, paths: Sequence[str]) -> Iterator[tuple[str, Kind]]:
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

    def _kind(self, files: Sequence[str], extension: str, owner: str, neighbours: int) -> Kind | None:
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
            for path in (*sample.images[:1], *sample.labels[:1]):
                if sample.labels:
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
