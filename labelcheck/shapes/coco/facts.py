"""The facts of a COCO file: an entry for each image, and the faults that only the whole file shows."""

import codecs
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from msgspec.structs import replace

from labelcheck.formats.refusals import Refusal
from labelcheck.model.facts import UNSUPPORTED, Annotations, Entry
from labelcheck.model.shapes import TRAINER_REFUSES, Drawn, Fault, Shapes
from labelcheck.phrases import plural, ranges
from labelcheck.sampling import spread
from labelcheck.shapes.coco.annotations import MOST_COCO_BYTES, Id, id_of, keypoint_fault, member_of, read_annotation
from labelcheck.shapes.coco.screen import Screen
from labelcheck.shapes.json_object import JsonObject, Spans, parse
from labelcheck.shapes.measure import summarise
from labelcheck.shapes.values import MALFORMED, as_text, read_whole, shown, whole_number

_OTHER_TASKS = {
    "caption": "a COCO file of captions",
    "segmentations": "a COCO file of videos",
}
_PEEK = 32
_NO_SPANS = np.empty((0, 2), np.int64)


class _Image(NamedTuple):
    id: Id | None
    member: str
    line: int
    name: bytes
    size: tuple[int, ...]


def annotations_in(file: BinaryIO) -> Annotations:
    document = JsonObject(read_whole(file, MOST_COCO_BYTES))
    images, spans = document.spans("images"), document.spans("annotations")
    some = _some(document, spans)
    if task := next((text for key, text in _OTHER_TASKS.items() if any(key in each for each in some)), None):
        raise Refusal(UNSUPPORTED, task)
    if images is not None and any("segments_info" in each for each in some):
        entries = tuple(_Reader(document, images, _NO_SPANS).entries())
        return Annotations(entries=entries, unread=("the panoptic segments",), has_painted_twin=True)
    has_shapes = any("image_id" in each and each.keys() & {"bbox", "segmentation"} for each in some)
    if images is None and has_shapes:
        raise Refusal(MALFORMED, "it has no list of `images`")
    names_images = any(each.keys() & {"file_name", "coco_url"} for each in _some(document, images))
    is_declared = "categories" in document or "annotations" in document
    if images is None or not (has_shapes or (not some and is_declared and (names_images or not len(images)))):
        raise Refusal(UNSUPPORTED, "a JSON file without COCO's polygons or boxes", cause="other-content")
    reader = _Reader(document, images, _NO_SPANS if spans is None else spans)
    if spans is None and "annotations" in document:
        reader.faults.append(Fault(MALFORMED, "`annotations` is not a list"))
    unread = ["where the turned boxes lie"] * any(_is_turned(each.get("bbox")) for each in some)
    return Annotations(
        entries=tuple(reader.entries()),
        class_names=tuple(reader.categories.values()),
        class_ids=tuple(reader.categories),
        faults=(*_encoding_faults(document), *reader.faults),
        unread=tuple(unread),
    )


def _some(document: JsonObject, spans: Spans | None) -> list[dict[str, Any]]:
    chosen = [] if spans is None else spans[spread(range(len(spans)), _PEEK)].tolist()
    return [each for start, end in chosen if isinstance(each := parse(document.data[start:end]), dict)]


def _is_turned(box: Any) -> bool:
    return isinstance(box, list) and len(box) == 5


def _encoding_faults(document: JsonObject) -> Iterator[Fault]:
    if document.has_mark:
        yield Fault(MALFORMED, "it starts with a byte order mark, which pycocotools refuses", line=1)
    if not document.data.isascii():
        decoder, step = codecs.getincrementaldecoder("utf-8")(), 1 << 20
        for start in range(0, len(document.data), step):
            try:
                decoder.decode(document.data[start : start + step])
            except UnicodeDecodeError as error:
                line = document.line(start + error.start)
                yield Fault(MALFORMED, f"line {line:,} is not UTF-8 text, which pycocotools refuses", line=line)
                return


class _Reader:
    def __init__(self, document: JsonObject, images: Spans, spans: Spans) -> None:
        self._document, self._spans = document, spans
        self.faults: list[Fault] = []
        """Those of no one image."""
        self._keypoints: dict[Id, int] = {}
        """How many each category names."""
        self.categories = self._categories()
        self._drawn: dict[int, Drawn] = defaultdict(lambda: Drawn([], []))
        """For the images that need a closer look, by their place."""
        self._images: list[_Image] = []
        self._places: dict[Id, int] = {}
        for start, end in images.tolist():
            self._add_image(parse(document.data[start:end]), start)
        sizes = np.array([image.size or (0, 0) for image in self._images], float)
        self._screen = screen = Screen(document.data, spans, self._places, sizes, self._keypoints)
        self._repeated = {key for key, count in Counter(screen.ids).items() if count > 1 and key is not None}
        self._needs_masks, self._needs_boxes = (
            2 * has.sum() >= len(spans) for has in (screen.has_mask, screen.has_box)
        )
        is_fine = screen.is_fine & (screen.has_mask | ~self._needs_masks)
        if self._repeated:
            is_fine &= [key not in self._repeated for key in screen.ids]
        for index in np.flatnonzero(~is_fine).tolist():
            self._look_at(index)
        self.faults += self._gaps()

    def entries(self) -> Iterator[Entry]:
        order = np.argsort(self._screen.owners, kind="stable")
        ends = (16 * np.searchsorted(self._screen.owners[order], np.arange(len(self._images) + 1))).tolist()
        packed = self._spans[order].astype("<i8").tobytes()
        labels = np.array(self._screen.labels, object)[order].tolist()
        for place, image in enumerate(self._images):
            own = tuple([label for label in labels[ends[place] // 16 : ends[place + 1] // 16] if label is not None])
            shapes = Shapes(size=image.size, line=image.line, categories=own)
            if drawn := self._drawn.pop(place, None):
                drawn.size = image.size
                found = summarise(drawn, has_sized_boxes=True)
                shapes = replace(shapes, faults=found.faults, overhang=found.overhang)
            names = (image.name,) if image.name else ()
            yield Entry(image.member, names, shapes, packed[ends[place] : ends[place + 1]])

    def _categories(self) -> dict[Id, str]:
        document = self._document
        names: dict[Id, str] = {}
        spans = document.spans("categories")
        if spans is None and len(self._spans):
            self.faults.append(Fault(MALFORMED, "it has no list of `categories`"))
        for start, end in () if spans is None else spans.tolist():
            entry = parse(document.data[start:end])
            place = member_of("category", entry, start), document.line(start)
            if not isinstance(entry, dict) or (key := id_of(entry.get("id"))) is None:
                self.faults.append(Fault(MALFORMED, "it has no `id`", *place))
                continue
            name = as_text(entry.get("name", ""))
            if "name" not in entry:
                self.faults.append(Fault(MALFORMED, "it has no `name`", *place))
            elif key in names:
                message = f"both {shown(names[key])} and {shown(name)} have this id"
                severity = "warning" if names[key] == name else None
                self.faults.append(Fault("duplicate-id", message, *place, severity))  # type: ignore[arg-type]
            self._keypoints[key] = len(points) if isinstance(points := entry.get("keypoints"), list) else 0
            names[key] = name
        return names

    def _add_image(self, entry: Any, offset: int) -> None:
        member, line, place = member_of("image", entry, offset), self._document.line(offset), len(self._images)
        fields = entry if isinstance(entry, dict) else {}
        key, name = id_of(fields.get("id")), fields.get("file_name") or fields.get("coco_url")  # LVIS has only the URL.
        height, width = whole_number(fields.get("height")), whole_number(fields.get("width"))
        name = name if isinstance(name, str) else None
        for field, value in (("id", key), ("file_name", name), ("width", width), ("height", height)):
            if value is None:
                message = f"`{field}` is {shown(fields[field])}" if field in fields else f"it has no `{field}`"
                self._drawn[place].faults.append(Fault(MALFORMED, message, member, line))
        size = () if height is None or width is None else (height, width)
        self._images.append(_Image(key, member, line, _as_bytes(name or ""), size))
        if key is not None:
            for twin in (self._places[key], place) if key in self._places else ():
                image = self._images[twin]
                fault = Fault("duplicate-id", "another image has this id", member, image.line, sign="repeated-ids")
                if fault not in self._drawn[twin].faults:
                    self._drawn[twin].faults.append(fault)
            self._places[key] = place

    def _look_at(self, index: int) -> None:
        screen, (start, end) = self._screen, self._spans[index].tolist()
        entry, line = parse(self._document.data[start:end]), self._document.line(start)
        member, key = member_of("annotation", entry, start), isinstance(entry, dict) and entry.get("image_id")
        if screen.owners[index] < 0 and (key := id_of(key)) is not None:
            screen.owners[index] = self._unlisted_image(key, member, line)
        place = int(screen.owners[index])
        shape, faults = read_annotation(entry, start, line, self._images[place].size if place >= 0 else ())
        if place < 0:
            self.faults += faults
            return
        if screen.ids[index] in self._repeated:
            faults.append(
                Fault(
                    "duplicate-id",
                    "another annotation has this id",
                    member,
                    line,
                    None,
                    "repeated-ids",
                    is_mendable=True,
                )
            )
        screen.labels[index] = label = id_of(entry.get("category_id"))
        if "categories" in self._document and label is not None and label not in self.categories:
            faults.append(Fault("class-out-of-range", self._undeclared(label), member, line))
        declared, size = self._keypoints.get("" if label is None else label, 0), self._images[place].size
        if (points := entry.get("keypoints")) and (
            found := keypoint_fault(points, entry.get("num_keypoints"), declared, size)
        ):
            faults.append(Fault(*found, member, line))
        if not screen.has_box[index] and (self._needs_boxes or not screen.has_mask[index]):
            faults.append(Fault(MALFORMED, "it has no `bbox`", member, line))
        if not screen.has_mask[index] and self._needs_masks:
            faults.append(Fault("invalid-polygon", "it has no polygon, though most others do", member, line))
        self._drawn[place].faults += faults
        self._drawn[place].shapes += [shape] if shape else []

    def _unlisted_image(self, key: Id, member: str, line: int) -> int:
        if key not in self._places:
            self._places[key] = len(self._images)
            self._images.append(_Image(key, f"image {key}", line, b"", ()))
            fault = Fault("missing-image", f"no entry of `images` has the id {shown(key)}", member, line)
            self._drawn[self._places[key]].faults.append(fault)
        return self._places[key]

    def _undeclared(self, label: Id) -> str:
        ids = ranges(key for key in self.categories if isinstance(key, int))
        return f"category {shown(label)} is not declared" + f"; the file has {ids}" * bool(ids)

    def _gaps(self) -> Iterator[Fault]:
        """What only some trainers need, so that it is said once."""
        screen, total = self._screen, plural(len(self._spans), "annotation")
        for key, count in screen.lacking.items():
            if count:
                message = f"{count:,} of {total} have no `{key}`, which COCO's evaluation needs"
                yield Fault(MALFORMED, message, severity="warning")
        if texts := sum(isinstance(image.id, str) for image in self._images if image.name):
            yield Fault(
                TRAINER_REFUSES, f"{plural(texts, 'image id is', 'image ids are')} text, which torchvision refuses"
            )
        if screen.crowds == len(self._spans) > 1:
            yield Fault(TRAINER_REFUSES, f"all {total} have `iscrowd` set, so detectors and COCO's scores ignore them")
        if foreign := sum(b"\\" in image.name for image in self._images):
            message = f"{plural(foreign, '`file_name` has', 'values of `file_name` have')} a backslash"
            yield Fault(TRAINER_REFUSES, f"{message}, so torchvision and MMDetection find no image on Linux")
        if count := screen.past_the_edge:
            message = f"{plural(count, 'box reaches', 'boxes reach')} up to a pixel past the image's edge"
            yield Fault(
                TRAINER_REFUSES, f"{message}. Albumentations refuses that, unless you set clip=True", severity="note"
            )
        if 0 in screen.ids:
            message = "pycocotools never counts a match with the id 0, so the scores of a perfect model drop"
            yield Fault("annotation-id-zero", message, "annotation 0", is_mendable=True)
        if not self._needs_boxes:
            message = f"{(~screen.has_box).sum():,} of {total} have no `bbox`, which detectors need"
            yield Fault(MALFORMED, message, severity="warning")
        if not self._needs_masks and screen.has_mask.any():
            message = f"only {screen.has_mask.sum():,} of {total} have a mask, so it can train only boxes"
            yield Fault("invalid-polygon", message, severity="warning")


def _as_bytes(name: str) -> bytes:
    try:
        return name.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return name.encode(errors="replace")
