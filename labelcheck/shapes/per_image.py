"""Formats that have a file for each image."""

import posixpath
import re
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import BinaryIO, ClassVar

from msgspec import structs

from labelcheck.errors import BadInput
from labelcheck.files.address import Ref
from labelcheck.files.paths import by_folder, folder_of, name_of
from labelcheck.files.stores import Store
from labelcheck.find import words
from labelcheck.find.class_files import class_list_in, class_lists_above, is_class_list
from labelcheck.find.draft import Draft
from labelcheck.find.roles import damage_of, head_of, kin_key
from labelcheck.find.split_files import found_lists, likely_lists
from labelcheck.find.splits.resolving import Resolver, SplitFile
from labelcheck.find.target import Target
from labelcheck.find.tokens import split_of, words_in
from labelcheck.formats.table import stem_of
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Facts
from labelcheck.model.samples import Missing, Sample
from labelcheck.model.shapes import Drawn, Shape, Shapes
from labelcheck.shapes.measure import summarise
from labelcheck.shapes.mending import Changes, Clipper, Mended
from labelcheck.shapes.protocol import AnnotationFormat, Search, add_images_alone, resolver_of, sound_heads

_MOST_BYTES = 1 << 20
_MOST_DOUBTED = 64
"""Of so few files without an image, each must show by its content that it is a label."""


class FilePerImage(AnnotationFormat):
    names_its_image: ClassVar[bool] = True
    """A file says which image it is of, in case it is not named after it."""

    @abstractmethod
    def read(self, file: BinaryIO) -> Drawn: ...

    @abstractmethod
    def mended(self, data: bytes, clipper: Clipper) -> bytes:
        """With the size of the clipper's plan, if that says so, and with its shapes clipped."""

    @abstractmethod
    def relabelled(self, data: bytes, classes: Mapping[int | str, int | str], image: str) -> bytes:
        """Of a sound file: with other classes, and for an image at this path from the file's own folder."""

    def measure(self, file: BinaryIO) -> Facts:
        return Facts(shapes=summarise(self.read(file)))

    def shapes_of(self, file: BinaryIO, spans: bytes, size: tuple[int, ...]) -> Iterable[Shape]:
        return self.read(file).shapes

    def rewrite(self, data: bytes, changes: Changes) -> Mended:
        clipper = Clipper(changes.plans[""])
        return Mended(content=self.mended(data, clipper), clipped=clipper.count)

    def recognise(self, store: Store, files: Sequence[str]) -> list[str]:
        """They share their fate, so that a damaged one is not overlooked."""
        return list(files) if any(map(self.fits, sound_heads(store, files))) else []

    def label_folder(self, images: str) -> str:
        """Where the trainer looks for the labels of these images. Their own folder, if it has no convention."""
        return images

    def lists(self, search: Search, draft: Draft, resolver: Resolver) -> list[SplitFile]:
        texts = [path for path in search.files if path.endswith(".txt") and path not in draft.ledger]
        return found_lists(likely_lists(texts), search.target.store, resolver, draft.ledger)

    def find(self, search: Search, candidates: Sequence[str], recognised: Sequence[str]) -> Draft | None:
        draft = self.samples_of(search, candidates, recognised)
        if not draft.dataset.samples:
            return None
        self.leave_with_excluded_labels(draft, search.target)
        if not search.target.settings.split_file:
            draft.lists = self.lists(search, draft, resolver_of(search, draft))
        return draft

    def leave_with_excluded_labels(self, draft: Draft, target: Target) -> None:
        """An excluded label is not listed, so its image would seem to have none."""
        for sample in draft.dataset.samples if target.settings.exclude else ():
            if not sample.labels:
                image = sample.images[0].path
                label = posixpath.join(self.label_folder(folder_of(image)), f"{stem_of(image)}.{self.extension}")
                sample.missing = (Missing("label", "", label),) if target.is_excluded(label) else sample.missing

    def find_one(self, draft: Draft, label: str, beside: Sequence[str], measurer: Measurer) -> None:
        draft.dataset.samples[0].labels = (Ref(label),)
        _read_class_list(draft, [label], beside)

    def samples_of(self, search: Search, candidates: Sequence[str], recognised: Sequence[str]) -> Draft:
        target, images = search.target, search.images
        draft = self.new_draft(target.store)
        twins = {self.label_folder(each): each for each in images.folders if self.label_folder(each) != each}
        folders = by_folder(recognised)
        # In a folder that is named like one of labels, every file may be damaged.
        kin = set(map(kin_key, folders))
        for folder, files in by_folder(candidates).items():
            if folder and folder not in folders and kin_key(folder) in kin:
                folders[folder] = [path for path in files if stem_of(path) in images.by_stem]
        finder = _Finder(self, search, draft)
        for folder in sorted(folders, key=lambda each: (each not in twins, _is_second_choice(each), len(each), each)):
            if folders[folder]:
                finder.add_folder(folders[folder], twins.get(folder))
        homes = {folder_of(path) for path in finder.owners} | {twins[each] for each in folders if each in twins}
        finder.mark_lone_labels(has_twins=any(each in twins for each in folders))
        labels = [path for sample in draft.dataset.samples for path in sample.label_files]
        add_images_alone(
            draft, [p for p in images.paths if labels and p not in finder.owners and folder_of(p) in homes]
        )
        _read_class_list(draft, labels, search.files)
        return draft


def _differ_in_case(one: str, other: str) -> bool:
    return one != other and one.lower() == other.lower()


def _is_second_choice(folder: str) -> bool:
    return not words.DEMOTING.isdisjoint(words_in(folder))


class _Finder:
    def __init__(self, format: FilePerImage, search: Search, draft: Draft) -> None:
        self._format, self._search, self._draft = format, search, draft
        self.owners: dict[str, Sample] = {}
        self._lone: list[Sample] = []

    def add_folder(self, files: Sequence[str], twin: str | None) -> None:
        """`twin` is the folder that the format's convention gives the images."""
        target, partners = self._search.target, self._partners(files, twin)
        repeated = sum(images[0] in self.owners for images in partners.values() if images)
        if 2 * repeated > len(partners) and not (target.named or target.settings.labels):
            self._draft.other_labels |= dict.fromkeys(partners, self._format.name)
            return
        # A label that names its image may be called anything, unless a config pins how the dataset was.
        is_spelling_binding = target.settings.encoding or not self._format.names_its_image
        for path, images in partners.items():
            if images and images[0] in self.owners:
                self.owners[images[0]].labels += (Ref(path),)
                continue
            sample = Sample(tuple(map(Ref, images)), (Ref(path),))
            if images and not path.endswith(self._format.extension):
                sample.missing = (Missing("label", f"that ends in .{self._format.extension}, in lower case"),)
            elif images and is_spelling_binding and _differ_in_case(stem_of(path), stem_of(images[0])):
                sample.missing = (Missing("label", f"in its own letter case: the label is {name_of(path)}"),)
            self.owners.update(dict.fromkeys(images, sample))
            self._lone += [] if images else [sample]
            self._draft.dataset.samples.append(sample)

    def mark_lone_labels(self, *, has_twins: bool) -> None:
        """A label needs its image if any label in a folder like its own has one. Or if it holds the photo itself."""
        paths = [sample.labels[0].path for sample in self._lone]
        stored = self._stored(paths) if self._format.names_its_image else {}
        paired = {kin_key(folder) for folder in {folder_of(each.labels[0].path) for each in self.owners.values()}}
        strangers = [] if self.owners else list(self._search.images.folders)
        homes = set(map(folder_of, paths))
        are_misnamed = any(
            folder in homes or not (words.IMAGE - {"data"}).isdisjoint(words_in(name_of(folder)))
            for folder in strangers[:_MOST_DOUBTED]
        )
        why = "has this label's name" if are_misnamed else "was found for this label"
        for sample, path in zip(self._lone, paths, strict=True):
            needs_one = has_twins or are_misnamed or kin_key(folder_of(path)) in paired
            if needs_one and not (path in stored and stored[path].embeds_image):
                sample.missing = (Missing("image", why),)

    def _partners(self, files: Sequence[str], twin: str | None) -> dict[str, list[str]]:
        """The images of each label."""
        images, store, folder = self._search.images, self._search.target.store, folder_of(files[0])
        stems = [stem_of(path) for path in files]
        if twin is None:
            found = images.match(images.by_stem, stems, folder, split_of(folder))
        else:
            found = {stem: images.by_stem.get(stem, {}).get(twin, []) for stem in stems}
        partners = {path: own for path, stem in zip(files, stems, strict=True) if (own := found.get(stem))}
        lone = [path for path in files if path not in partners and stem_of(path).lower() not in words.SPLITS]
        if len(lone) <= _MOST_DOUBTED:
            # Without images, only the other files of the folder can tell that a damaged one is a label.
            heads = {path: head_of(store, path) for path in lone}
            lone = [p for p in lone if self._format.fits(heads[p]) or not (partners or _lists_many(heads[p]))]
            if self._format.has_backgrounds:
                others = [path for path in heads if path not in lone and not is_class_list(path)]
                self._draft.ledger.pass_over(others, "without an image, and without a row of a label")
        partners |= {path: [] for path in lone}
        if self._format.names_its_image and lone and images.paths:
            self._follow_stored_names(lone, partners)
        return partners

    def _stored(self, paths: Sequence[str]) -> dict[str, Shapes]:
        facts = self._search.measurer.facts(self._search.target.store, [(path, self._format) for path in paths])
        return {path: found.shapes for path, found in zip(paths, facts, strict=True) if found.shapes}

    def _follow_stored_names(self, lone: Sequence[str], partners: dict[str, list[str]]) -> None:
        images, folder = self._search.images, folder_of(lone[0])
        names = {path: name_of(shapes.image.replace("\\", "/")) for path, shapes in self._stored(lone).items()}
        found = images.match(images.by_name, set(names.values()), folder, split_of(folder))
        taken = {image for own in partners.values() for image in own}
        for path, name in names.items():
            partners[path] = [image for image in found.get(name, ()) if image not in taken]
            taken.update(partners[path])


def _lists_many(head: bytes) -> bool:
    """A merged export may lie among the files that it was made from."""
    return bool(re.search(rb'"(?:images|annotations)"\s*:\s*\[|<annotations>', head))


def _read_class_list(draft: Draft, labels: Sequence[str], files: Sequence[str]) -> None:
    dataset, own, lists = draft.dataset, set(labels), []
    for path in class_lists_above(labels, (path for path in files if path not in own)):
        if damage := damage_of(dataset.store, path):
            draft.ledger.blame(path, damage)
            continue
        with suppress(BadInput):
            lists.append(structs.replace(class_list_in(dataset.store.read(path, _MOST_BYTES), path), colors={}))
    if dataset.format and dataset.format.takes_classes:
        dataset.class_lists = lists
    orders = [[name for _, name in sorted(each.names.items())] for each in lists]
    names = max(orders, key=len, default=[])
    # labelImg adds to its list as it goes, so an earlier copy is a beginning of a later one.
    if names and all(other == names[: len(other)] for other in orders):
        dataset.class_names = dict(enumerate(names))
        draft.ledger.enter((each.paths[0] for each in lists), "read")
