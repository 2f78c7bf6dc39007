"""How YOLO labels are recognised, and held against their description if they have one."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import BinaryIO

from labelcheck.files.paths import by_folder, folder_of, folders_above, name_of
from labelcheck.files.stores import Store
from labelcheck.find.class_files import is_class_list
from labelcheck.find.draft import Draft
from labelcheck.find.split_files import declared_lists
from labelcheck.find.splits.resolving import SplitFile
from labelcheck.find.tokens import words_in
from labelcheck.formats.table import is_yaml, split_extension, stem_of
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Facts
from labelcheck.model.shapes import Drawn, Shape
from labelcheck.phrases import plural
from labelcheck.sampling import spread
from labelcheck.shapes.measure import summarise
from labelcheck.shapes.mending import Clipper
from labelcheck.shapes.per_image import FilePerImage
from labelcheck.shapes.protocol import Search, resolver_of, sound_heads
from labelcheck.shapes.values import read_whole
from labelcheck.shapes.yolo.described import (
    apply_descriptions,
    keypoints_by_label,
    line_faults,
    mark_misplaced,
    splits_of,
    take_classes,
)
from labelcheck.shapes.yolo.description import (
    YoloDescription,
    image_folder,
    is_description,
    keypoints_of,
    label_folder,
    may_be_description,
    read_yaml,
    with_base_in,
)
from labelcheck.shapes.yolo.poses import held_to, read_poses
from labelcheck.shapes.yolo.rows import clipped_rows, drawn_of, in_pixels, renumbered_rows, rows_in
from labelcheck.shapes.yolo.screen import plain_shapes

_MOST_DESCRIPTIONS = 200
_NUMBER = re.compile(rb"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_ROW_START = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*[\w-]+(?:\.0*)?(?:[ \t,]+[-+]?\.?\d[\d.eE+-]*){3}", re.MULTILINE)
_ROW_END = re.compile(rb"\n|\\[rn]")


class Yolo(FilePerImage):
    name, extension = "YOLO", "txt"
    takes_classes = has_backgrounds = is_relative = turns_photos = True
    names_its_image = False

    def fits(self, head: bytes) -> bool:
        """Of one file among labels. An empty one is a background."""
        return not head.strip() or bool(_ROW_START.search(head))

    def recognise(self, store: Store, files: Sequence[str]) -> list[str]:
        """They are candidates: a `train.txt` beside the labels is among them."""
        files = list(filter(_may_be_label, files))
        heads = sound_heads(store, files)
        if not (rows := _first_rows(heads)):
            return []
        is_named = not {"label", "labels", "yolo"}.isdisjoint(words_in(f"{name_of(store.root)}/{folder_of(files[0])}"))
        plain = [row for row in rows if _is_pose(row) or (len(row) % 2 and (is_named or max(row[1:]) < 2))]
        return files if plain and (is_named or 2 * len(plain) >= len(heads) - 1) else []

    def label_folder(self, images: str) -> str:
        return label_folder(images)

    def read(self, file: BinaryIO) -> Drawn:
        return drawn_of(rows_in(file))

    def measure(self, file: BinaryIO) -> Facts:
        return Facts(shapes=plain) if (plain := plain_shapes(read_whole(file))) else super().measure(file)

    def shapes_of(self, file: BinaryIO, spans: bytes, size: tuple[int, ...]) -> Iterable[Shape]:
        return in_pixels(self.read(file), size)

    def mended(self, data: bytes, clipper: Clipper) -> bytes:
        return clipped_rows(data, clipper)

    def relabelled(self, data: bytes, classes: Mapping[int | str, int | str], image: str) -> bytes:
        return renumbered_rows(data, classes)

    def relocated(self, text: str, path: str, store: Store, copy: str) -> str:
        return with_base_in(copy, text, path, store) if is_yaml(path) else text

    def find(self, search: Search, candidates: Sequence[str], recognised: Sequence[str]) -> Draft | None:
        target, store = search.target, search.target.store
        descriptions = _descriptions(search, recognised)
        if not (descriptions or recognised):
            return None
        if target.named and descriptions:
            candidates = [path for path in search.files if split_extension(path)[1] == self.extension]
            recognised = [path for files in by_folder(candidates).values() for path in self.recognise(store, files)]
        format = YoloPose() if _has_keypoints(store, recognised, descriptions) else self
        paths = sorted({*recognised, *_expected_labels(search, candidates, descriptions)})
        draft = format.samples_of(search, candidates, paths)
        labels = [path for sample in draft.dataset.samples for path in sample.label_files]
        above = {each for folder in by_folder(labels) for each in folders_above(f"{folder}/")}
        own = [each for each in descriptions if target.named or each.places or each.folder in above]
        if not (labels or target.named):
            return None
        if own:
            apply_descriptions(draft, own, search)
        self.leave_with_excluded_labels(draft, target)
        if format is not self:
            draft.amend = partial(held_to, keypoints_by_label(labels, own))
        if not target.settings.split_file:
            draft.lists = self._lists(search, draft, own)
        return draft

    def _lists(self, search: Search, draft: Draft, descriptions: Sequence[YoloDescription]) -> list[SplitFile]:
        """Where a description gives the splits, its trainer reads no other list."""
        store, resolver = search.target.store, resolver_of(search, draft)
        places = [(place, split) for each in descriptions for split, place in each.places]
        if declared := dict.fromkeys(entry for entry in places if entry[0].endswith(".txt")):
            lists = declared_lists(declared, store, resolver, draft.ledger)
            for listed in lists:
                draft.dataset.faults += [(listed.file.name, each) for each in line_faults(listed, store)]
            mark_misplaced([each for each in draft.dataset.samples if not each.splits], draft.dataset.store)
            return lists
        if not places:
            return self.lists(search, draft, resolver)
        # Another trainer may read such a list. It would stop at an image that is absent.
        for each in self.lists(search, self.new_draft(store), resolver):
            draft.ledger.enter([name := each.file.name], "read")
            absent = [cells[0].expected for _, cells in each.rows() if not cells[0].candidates]
            if count := len(search.target.included(absent)):
                why = f"{descriptions[0].path} gives the splits. It lists {plural(count, 'absent image')}"
                flags = "--split-file", store.locate(name)
                draft.ledger.not_checked("split-file", f"{name} was not used, because {why}", 1, flags)
        return []

    def find_one(self, draft: Draft, label: str, beside: Sequence[str], measurer: Measurer) -> None:
        """The nearest descriptions count. As in a scan, the longest list of classes wins."""
        super().find_one(draft, label, beside, measurer)
        dataset, folders = draft.dataset, set(folders_above(label))
        paths = [path for path in beside if is_yaml(path) and is_description(dataset.store, path)]
        present = folders | set(map(image_folder, folders))
        found = [read_yaml(dataset.store, path, present) for path in paths if folder_of(path) == folder_of(paths[0])]
        found = [each for each in found if each.places] or found
        if widest := take_classes(draft, found):
            dataset.shape_kind += f", with the classes of {dataset.store.locate(widest.path)}"
        if _has_keypoints(dataset.store, [label], found):
            declared = keypoints_of(found)
            dataset.format, draft.amend = YoloPose(), partial(held_to, {label: declared} if declared else {})


class YoloPose(Yolo):
    """With keypoints after each box."""

    def read(self, file: BinaryIO) -> Drawn:
        return read_poses(file)

    def measure(self, file: BinaryIO) -> Facts:
        return Facts(shapes=summarise(self.read(file)))

    def mended(self, data: bytes, clipper: Clipper) -> bytes:
        """A keypoint cannot be clipped."""
        return data


def _may_be_label(path: str) -> bool:
    return not (is_class_list(path) or name_of(path).lower().startswith(("readme", "label.txt")))


def _descriptions(search: Search, labels: Sequence[str]) -> list[YoloDescription]:
    """A repository may hold the descriptions of many datasets that are not here. Those are left out."""
    store, named = search.target.store, search.target.named
    paths = sorted(filter(is_yaml, named or search.files), key=lambda path: (path.count("/"), stem_of(path) != "data"))
    above = {each for folder in by_folder(labels) for each in folders_above(f"{folder}/")}
    claimed = {path for path in paths if folder_of(path) in above and may_be_description(store, path)}
    paths = [path for path in paths[:_MOST_DESCRIPTIONS] if path in claimed or is_description(store, path)]
    if not paths:
        return []
    folders = {each for folder in search.images.folders for each in folders_above(f"{folder}/")}
    present = {"", *folders, *(path for path in search.files if path.endswith(".txt"))}
    found = [read_yaml(store, path, present) for path in paths]
    is_only = named or len(found) == 1
    own = [each for each in found if is_only or each.places or (each.path in claimed and not each.classes)]
    # A trainer's stock descriptions fit a folder called `images`, or a list called `train.txt`, by chance.
    is_own_here = not named and any(each.places and not each.is_stock for each in own)
    return [each for each in own if not (is_own_here and each.is_stock)]


def _expected_labels(
    search: Search, candidates: Sequence[str], descriptions: Sequence[YoloDescription]
) -> Iterator[str]:
    """Where a description says that labels are, they need not look like any."""
    images, texts = search.images, by_folder(candidates)
    for folder in {label_folder(folder) for folder in images.folders if splits_of(folder, descriptions)}:
        files = texts.get(folder, [])
        yield from (paired := [path for path in files if stem_of(path) in images.by_stem])
        if paired or folder not in images.folders:
            yield from filter(_may_be_label, files)


def _has_keypoints(store: Store, labels: Sequence[str], descriptions: Sequence[YoloDescription]) -> bool:
    def is_of_poses(files: Sequence[str]) -> bool:
        poses = sum(map(_is_pose, _first_rows(heads := sound_heads(store, files))))
        return poses > 0 and 2 * poses >= len(heads)

    folders = spread(list(by_folder(labels).values()), 16)
    return any(each.is_pose for each in descriptions) or any(map(is_of_poses, folders))


def _first_rows(heads: Sequence[bytes]) -> list[list[float]]:
    lines = (_ROW_END.split(head.removeprefix(b"\xef\xbb\xbf").lstrip(), 1)[0].split() for head in heads)
    rows = (list(map(float, cells)) for cells in lines if len(cells) >= 5 and all(map(_NUMBER.fullmatch, cells)))
    return [row for row in rows if row[0].is_integer()]


def _is_pose(row: Sequence[float]) -> bool:
    """After the box, each point has a visibility of 0, 1 or 2."""
    return len(row) > 5 and len(row) % 3 == 2 and max(row[1:5]) < 2 and {*row[7::3]} <= {0, 1, 2} and 2 in row[7::3]
