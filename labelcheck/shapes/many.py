"""Formats whose files list many images. An image that several files list is one sample, with a label from each."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from glob import escape
from typing import ClassVar
from urllib.parse import unquote

from labelcheck.errors import LabelcheckError
from labelcheck.files.address import EntryKey, Ref
from labelcheck.files.paths import folder_of, folders_above, is_below, name_of, shared_tail
from labelcheck.files.stores import Store
from labelcheck.find.draft import Draft
from labelcheck.find.file_kinds import MOST_LIST_BYTES
from labelcheck.find.roles import damage_of, head_of, kin_key, text_head
from labelcheck.find.split_assignment import family_of
from labelcheck.find.tokens import split_of
from labelcheck.formats.table import is_picture, split_extension, stem_of
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import UNSUPPORTED, Annotations, Entry, Facts
from labelcheck.model.findings import Told
from labelcheck.model.samples import Missing, Sample
from labelcheck.model.shapes import Fault
from labelcheck.phrases import listing, plural
from labelcheck.sampling import spread
from labelcheck.shapes.images import folder_beside
from labelcheck.shapes.protocol import AnnotationFormat, Search
from labelcheck.shapes.values import MALFORMED

_CROWD, _MOST_OPENED = 64, 8
"""In a folder with more files than this, a few speak for all."""


class FileOfMany(AnnotationFormat):
    lists_many = True
    usual_name: ClassVar[re.Pattern[str]]
    """A damaged file with such a path is taken for one of this format."""
    adds_extensions: ClassVar[bool] = False
    """It may name its images without their extension, which the loader adds."""

    def recognise(self, store: Store, files: Sequence[str]) -> list[str]:
        if len(files) > _CROWD and not any(self.fits(head_of(store, path)) for path in spread(files, _MOST_OPENED)):
            is_usual = self.usual_name.search(files[len(files) // 2])
            files = [] if is_usual else list(filter(self.usual_name.search, files))
        return [path for path in files if self._is_worth_reading(store, path, is_among_few=len(files) <= _MOST_OPENED)]

    def _is_worth_reading(self, store: Store, path: str, *, is_among_few: bool) -> bool:
        if isinstance(head := text_head(store, path), bytes) and self.fits(head):
            return True
        if isinstance(head, bytes) and head.strip() and not head.startswith(b"\xff\xfe"):
            is_cut = len(head) == store.state(path)[0] and not head.rstrip().endswith((b"}", b"]", b">"))
            return is_cut and is_among_few and bool(self.usual_name.search(path))
        return (is_among_few and bool(self.usual_name.search(path))) or store.state(path)[0] > MOST_LIST_BYTES

    def find(self, search: Search, candidates: Sequence[str], recognised: Sequence[str]) -> Draft | None:
        store, draft = search.target.store, self.new_draft(search.target.store)
        dataset, joiner = draft.dataset, _Joiner(search, draft, recognised, self.adds_extensions)
        # `val.json` beside a sound `train.json` is one too, whatever it holds.
        kin = {kin_key(path) for path in recognised}
        names = set(map(name_of, recognised))
        alike = (p for p in candidates if p not in recognised and (name_of(p) in names or split_of(stem_of(p))))
        siblings = [path for path in alike if _split_of(path) and kin_key(path) in kin] if kin else []
        paths = sorted([*recognised, *siblings])
        categories: dict[str, list[tuple[int | str, str]]] = {}
        for path, facts in zip(paths, search.measurer.facts(store, [(path, self) for path in paths]), strict=True):
            if (problem := facts.problem) and problem.cause == "other-content" and path in siblings:
                draft.ledger.blame(
                    path, Fault(MALFORMED, f"{problem.message}, unlike the files that are named like it")
                )
            elif problem and problem.rule == UNSUPPORTED:
                search.target.past_limit.update({path: problem.message} if problem.cause == "past-limit" else {})
                continue  # It is accounted for with the other files that were not read.
            elif problem:
                draft.ledger.blame(path, damage_of(store, path) or Fault(problem.rule, problem.message))
            elif found := facts.annotations:
                draft.ledger.enter([path], "read")
                joiner.add(path, found)
                dataset.faults += [(path, fault) for fault in found.faults]
                for what in found.unread:
                    draft.ledger.not_checked("shapes", f"{what} in {path}")
                draft.by_products += [f"/{stem_of(path)}"] * found.has_painted_twin
                dataset.class_names |= _class_names(found)
                categories[path] = list(zip(found.class_ids, found.class_names, strict=True))
            dataset.annotation_files.append(path)
        dataset.faults += _other_categories(categories) if self.orders_classes else ()
        if joiner.lost:
            _report_lost(draft, joiner.lost, search)
        return draft if dataset.annotation_files else None

    def find_one(self, draft: Draft, label: str, beside: Sequence[str], measurer: Measurer) -> None:
        """The photo chooses the entry."""
        (sample,), (facts,) = draft.dataset.samples, measurer.facts(draft.dataset.store, [(label, self)])
        if not (found := facts.annotations):
            raise LabelcheckError(
                f"{label} cannot be drawn: {facts.problem.message if facts.problem else 'it is empty'}"
            )
        if not sample.images:
            raise LabelcheckError(f"{label} lists {plural(len(found.entries), 'image')}. Choose one with --image PHOTO")
        photo = draft.dataset.store.locate(sample.images[0].path)
        spellings = [photo, *[split_extension(photo)[0]] * self.adds_extensions]
        fits = [
            max(shared_tail(own, name) for name in (_stored_name(entry), _in_subset(entry)) for own in spellings)
            for entry in found.entries
        ]
        if not (best := max(fits, default=0)) or fits.count(best) > 1:
            raise LabelcheckError(f"{label} lists {'several images' if best else 'no image'} called {name_of(photo)}")
        entry = found.entries[fits.index(best)]
        sample.labels = (Ref(label, EntryKey(entry.name, entry.spans)),)
        draft.known[sample.labels[0]], draft.dataset.class_names = Facts(shapes=entry.shapes), _class_names(found)


def _class_names(found: Annotations) -> dict[int, str]:
    return {key: name for key, name in zip(found.class_ids, found.class_names, strict=True) if isinstance(key, int)}


def _other_categories(categories: Mapping[str, list[tuple[int | str, str]]]) -> Iterator[tuple[str, Fault]]:
    """Each file against the training file that is named like it."""
    trained = {kin_key(path): path for path in categories if _split_of(path) == "train"}
    for path, own in categories.items():
        usual = categories[first := trained.get(kin_key(path), path)]
        ours, theirs = ({name: (key, place) for place, (key, name) in enumerate(each)} for each in (own, usual))
        if _split_of(path) == "train" or not (
            odd := [name for name in ours if theirs.get(name, ours[name]) != ours[name]]
        ):
            continue
        (key, place), (other_key, other_place) = ours[odd[0]], theirs[odd[0]]
        if key != other_key:
            message = f"the category {odd[0]} has the id {key}, and in {first} {other_key}"
        else:
            message = (
                f"the category {odd[0]} is number {place + 1} of the list, and in {first} number {other_place + 1}"
            )
            message += ". MMDetection numbers the classes in that order"
        yield path, Fault("inconsistent-classes", message, related=(first,))


def _stored_name(entry: Entry) -> str:
    return os.fsdecode(b"".join(entry.images)).replace("\\", "/")


def _in_subset(entry: Entry) -> str:
    """An export of several subsets has a folder of images for each."""
    return posixpath.join(entry.split, _stored_name(entry))


class _Joiner:
    def __init__(self, search: Search, draft: Draft, files: Sequence[str], adds_extensions: bool) -> None:
        self._search, self._draft, self._files = search, draft, set(files)
        self._adds_extensions = adds_extensions
        self._samples: dict[str, Sample] = {}
        self._families: dict[str, object] = {}
        self.lost: dict[str, list[str]] = {}
        """The files of whose images none is here, with the paths that they store."""

    def add(self, path: str, annotations: Annotations) -> None:
        split = _split_of(path)
        stored = list(map(_stored_name, annotations.entries))
        places = self._locate(path, annotations.entries, split)
        is_lost = any(stored) and not any(places)
        if is_lost:
            self.lost[path] = list(filter(None, stored))
        family = family_of(path)
        for entry, name, image in zip(annotations.entries, stored, places, strict=True):
            label = Ref(path, EntryKey(entry.name, entry.spans))
            own = split_of(entry.split) or split
            self._draft.known[label] = Facts(shapes=entry.shapes)
            if image and (sample := self._samples.get(image)):
                if twin := next((each for each in sample.labels if each.path == path), None):
                    message = f"{entry.name} and {twin.member} both name {name}, with objects of their own"
                    self._draft.dataset.faults.append((path, Fault("duplicate-annotation", message, entry.name)))
                sample.labels += (label,)
                sample.add_splits(own if self._families[image] == family else None)
                continue
            stem = stem_of(name) if is_picture(name) or not self._adds_extensions else name_of(name)
            sample = Sample((Ref(image),) if image else (), (label,), stem or entry.name, (own,) if own else ())
            if image:
                self._samples[image], self._families[image] = sample, family
            elif name and self._search.target.is_excluded(name):
                continue
            elif name and not is_lost:
                sample.missing = (_missing(path, entry, name),)
            self._draft.dataset.samples.append(sample)

    def _locate(self, path: str, entries: Sequence[Entry], split: str | None) -> list[str | None]:
        images, groups = self._search.images, defaultdict(list)
        are_stems = self._adds_extensions and not any(is_picture(_stored_name(entry)) for entry in entries[:8])
        index = images.by_stem if are_stems else images.by_name
        subsets, keys = {entry.split for entry in entries} - {""}, []
        for entry in entries:
            folder, _, name = _in_subset(entry).rpartition("/")
            name = unquote(name) if "%" in name and name not in index else name
            keys.append((group := (entry.split, folder), name))
            groups[group].append(name)
        found = {}
        for (subset, folder), names in groups.items():
            own = images.match(index, names, folder_of(path), split_of(subset) or split, folder)
            # Exports reuse names such as `frame_0.jpg`, so images that are gone would be found in the next one.
            taken = {
                home
                for home in {folder_of(paths[0]) for paths in own.values()}
                if self._is_of_another_file(home, path, folder)
                or (subset not in home.split("/") and not subsets.isdisjoint(home.split("/")))
            }
            found[subset, folder] = {name: paths[0] for name, paths in own.items() if folder_of(paths[0]) not in taken}
        return [found[group].get(name) for group, name in keys]

    def _is_of_another_file(self, images: str, path: str, stored: str) -> bool:
        """Whether they lie with a file of the same name in another folder, which the stored path does not name."""
        return any(
            f"{home}/{name_of(path)}" in self._files
            and not is_below(path, home)
            and name_of(home) not in stored.split("/")
            for home in folders_above(f"{images}/")
            if home and not is_below(home, folder_of(path))
        )


def _split_of(path: str) -> str | None:
    return split_of(stem_of(path)) or split_of(folder_of(path))


def _missing(path: str, entry: Entry, name: str) -> Missing:
    place = f"line {entry.shapes.line}" if entry.name.endswith(name) and entry.shapes.line else entry.name
    return Missing("image", f"{name}, which {place} names", path, entry.name, entry.shapes.line or None)


def _report_lost(draft: Draft, lost: dict[str, list[str]], search: Search) -> None:
    """The labels may be fine, so nothing is quarantined."""
    dataset, root = draft.dataset, search.target.store.root
    for path, stored in lost.items():
        message = f"no image that it lists is here ({len(stored):,}, such as {stored[0]})"
        dataset.faults.append((path, Fault("missing-image", message, is_absence=True)))
    first = next(iter(lost.values()))[0]
    if namesakes := search.images.by_stem.get(stem_of(first)):
        message = f"the images have been renamed: {first} is listed, and {next(iter(namesakes.values()))[0]} is here"
        dataset.causes.append(("images-renamed", Told(message)))
        return
    near = (
        []
        if not dataset.store.is_local
        else [folder_beside(root, stored, _split_of(path)) for path, stored in lost.items()]
    )
    draft.outside = sorted({folder for folder in near if folder})
    places = [os.path.relpath(folder, root).replace(os.sep, "/") for folder in draft.outside]
    told = Told(f"the images of {listing(list(lost), 2)} are somewhere else")
    if places and not draft.pairs and not search.target.settings.images:
        flags = tuple(word for place in places for word in ("--images", escape(place)))
        told = Told(told.message, f"They are in {listing(places, 3)}.", flags)
    dataset.causes.append(("images-elsewhere", told))
