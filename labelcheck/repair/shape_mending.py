"""Copy a file of shapes, with what is safe mended. It keeps its format, and all that needs no change."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from io import BytesIO
from itertools import count
from typing import Any

from msgspec import Struct, field

from labelcheck.formats.opening import open_file
from labelcheck.formats.refusals import Budget
from labelcheck.formats.shapes import SHAPE_FORMATS, coco, shapes_of
from labelcheck.formats.shapes.coco import Id, id_of, member_of
from labelcheck.formats.shapes.documents import JsonObject, numbers, parse, read_whole
from labelcheck.formats.shapes.editing import DROP, edited
from labelcheck.measure.workers.jobs import FileJob
from labelcheck.model.facts import Problem
from labelcheck.model.shapes import SLACK, Form, Shape

_MOST_OVERSHOOT = 0.1
"""Of the image's side. A shape that lies further out was not drawn on this image, and clipping would hide that."""
_SIDE = re.compile(rb"(<([xy])(?:min|max)>\s*)([^<\s]+)")


class Mending(Struct, frozen=True, array_like=True):
    """What may be mended in the shapes of one image."""

    size: tuple[int, ...]
    """Its real height and width."""
    resize: bool
    clip: bool
    spans: bytes


class Mended(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    content: bytes = b""
    kept: int = 0
    dropped: tuple[tuple[str, bytes], ...] = ()
    """The member and the file name of each image that was left out."""
    clipped: int = 0
    renumbered: int = 0
    refused: tuple[str, ...] = ()
    """The plans that are not safe. If there are any, the content is of no use."""


class Mend(FileJob, frozen=True):
    """Copy a file of shapes."""

    view: Form
    dropped: frozenset[str]
    """The images to leave out of a file that lists many, by their members."""
    plans: dict[str, Mending] = field(default_factory=dict)
    renumber: bool = False

    def run(self, budget: Budget) -> Mended:
        with open_file(self.file.path) as file:
            data = read_whole(file, coco.MOST_BYTES)
        if self.view == "coco":
            return _Coco(self, JsonObject(data)).mended()
        (plan,) = self.plans.values()
        reader = import_module(f"labelcheck.formats.shapes.{SHAPE_FORMATS[self.view].module}")
        if plan.resize and not _is_slip((drawn := reader.read(BytesIO(data))).size, plan.size, drawn.shapes):
            return Mended(refused=tuple(self.plans))
        clipper = _Clipper(plan, least=1 if self.view == "voc" else 0)
        content = {"voc": _voc, "labelme": _labelme}.get(self.view, _yolo)(data, plan, clipper)
        return Mended(content=content, clipped=clipper.count)


def _is_slip(declared: Sequence[float], size: tuple[int, ...], shapes: Iterable[Shape]) -> bool:
    """Whether only the declared size is wrong. Where both sides differ, the image may have been resized since."""
    is_near = any(abs(stated - real) <= SLACK for stated, real in zip(declared, size, strict=True))
    if not (is_near or min(declared) <= 0 or tuple(declared) == size[::-1]):
        return False
    for shape in shapes:
        paths = [*shape.parts, *([shape.box] if shape.box else [])]
        if shape.runs or any(max(p[0::2]) > size[1] + SLACK or max(p[1::2]) > size[0] + SLACK for p in paths):
            return False
    return True


@dataclass
class _Clipper:
    plan: Mending
    least: int = 0
    """What a negative coordinate becomes. VOC counts from 1."""
    count: int = 0

    def clipped(self, *paths: Sequence[float], is_relative: bool = False) -> list[list[float]] | None:
        """The outlines of one shape, moved inside the image. None if they need not be, or should not."""
        if not self.plan.clip:
            return None
        sides = self.plan.size[::-1]
        limits = (1, 1) if is_relative else sides
        ends = [(path[axis::2], axis) for path in paths for axis in (0, 1) if path[axis::2]]
        spills = [(max(-min(values), max(values) - limits[axis]) / limits[axis], axis) for values, axis in ends]
        if all(share * sides[axis] <= SLACK for share, axis in spills) or not max(spills)[0] <= _MOST_OVERSHOOT:
            return None
        moved = [[min(self.least if v < 0 else v, limits[i % 2]) for i, v in enumerate(path)] for path in paths]
        for old, new in zip(paths, moved, strict=True):
            if any(min(new[axis::2]) >= max(new[axis::2]) for axis in (0, 1) if len({*old[axis::2]}) > 1):
                return None  # Nothing of it is inside.
        self.count += 1
        return moved


def _yolo(data: bytes, plan: Mending, clipper: _Clipper) -> bytes:
    def row(match: re.Match[str]) -> str:
        label, *cells = match[0].split()
        values = list(map(float, cells))
        if len(values) == 4:
            x, y, width, height = values
            values = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
        if not (moved := clipper.clipped(values, is_relative=True)):
            return match[0]
        if len(values := moved[0]) == 4:
            left, top, right, bottom = values
            values = [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]
        return " ".join([label, *(f"{value:.8f}".rstrip("0").rstrip(".") for value in values)])

    return re.sub(r"[^\s\ufeff]+(?:[ \t]+\S+){4,}", row, data.decode()).encode() if plan.clip else data


def _voc(data: bytes, plan: Mending, clipper: _Clipper) -> bytes:
    def size(match: re.Match[bytes]) -> bytes:
        text = match[0]
        for tag, side in zip((b"height", b"width"), plan.size, strict=True):
            text = re.sub(rb"(<%b>\s*)[^<\s]+" % tag, rb"\g<1>%d" % side, text, count=1)
        return text

    def box(match: re.Match[bytes]) -> bytes:
        sides = list(_SIDE.finditer(match[0]))
        xs, ys = ([side for side in sides if side[2] == axis] for axis in (b"x", b"y"))
        try:
            ordered = [side for pair in zip(xs, ys, strict=True) for side in pair]
            values = [float(side[3]) for side in ordered]
        except ValueError:  # The box of a part, which no check reads.
            return match[0]
        moved = (clipper.clipped(values) or [values])[0]
        new = {side.start(): b"%d" % b for side, a, b in zip(ordered, values, moved, strict=True) if a != b}
        return _SIDE.sub(lambda side: side[1] + new.get(side.start(), side[3]), match[0])

    data = re.sub(rb"(?s)<size>.*?</size>", size, data, count=1) if plan.resize else data
    return re.sub(rb"(?s)<bndbox>.*?</bndbox>", box, data)


def _labelme(data: bytes, plan: Mending, clipper: _Clipper) -> bytes:
    def shape(entry: Any, offset: int) -> Any:
        if (entry.get("shape_type") or "polygon") in ("polygon", "rectangle"):
            for path in clipper.clipped([value for point in entry["points"] for value in point]) or ():
                return {**entry, "points": list(zip(path[::2], path[1::2], strict=True))}
        return entry

    data = edited(JsonObject(data), {"shapes": shape})
    for key, side in zip((b"imageHeight", b"imageWidth"), plan.size, strict=True) if plan.resize else ():
        data = re.sub(rb'("%b"\s*:\s*)[-+.\deE]+' % key, rb"\g<1>%d" % side, data)
    return data


class _Coco:
    def __init__(self, job: Mend, document: JsonObject) -> None:
        self._job, self._document = job, document
        self._refused: list[str] = []
        self._gone: set[Id | None] = set()
        self._clippers: dict[Id | None, _Clipper] = {}
        self._used: set[Id | None] = set()
        self._new_id: Callable[[], int] | None = None
        self._dropped: list[tuple[str, bytes]] = []
        self._kept = self._renumbered = 0

    def mended(self) -> Mended:
        content = edited(self._document, {"images": self._image, "annotations": self._annotation})
        clipped = sum(clipper.count for clipper in self._clippers.values())
        return Mended(None, content, self._kept, tuple(self._dropped), clipped, self._renumbered, tuple(self._refused))

    def _image(self, entry: Any, offset: int) -> Any:
        member, key = member_of("image", entry, offset), id_of(entry.get("id")) if isinstance(entry, dict) else None
        if member in self._job.dropped:
            self._gone.add(key)
            name = (entry.get("file_name") or entry.get("coco_url")) if isinstance(entry, dict) else ""
            self._dropped.append((member, str(name).encode(errors="surrogatepass")))
            return DROP
        self._kept += 1
        if not (plan := self._job.plans.get(member)):
            return entry
        shapes = shapes_of("coco", BytesIO(self._document.data), plan.spans, ())
        if plan.resize and not _is_slip((entry["height"], entry["width"]), plan.size, shapes):
            self._refused.append(member)
        self._clippers[key] = _Clipper(plan)
        return {**entry, "height": plan.size[0], "width": plan.size[1]} if plan.resize else entry

    def _annotation(self, entry: Any, offset: int) -> Any:
        if not isinstance(entry, dict) or (owner := id_of(entry.get("image_id"))) is None:
            return entry
        if owner in self._gone or f"image {owner}" in self._job.dropped:
            return DROP
        entry = coco.unquoted(entry) if self._job.renumber else entry
        if self._job.renumber and (key := id_of(entry.get("id"))) is not None:
            if key in self._used:
                entry = {**entry, "id": self._next_id(as_text=isinstance(entry["id"], str))}
            self._used.add(key)
        return _clipped(entry, self._clippers[owner]) if owner in self._clippers else entry

    def _next_id(self, *, as_text: bool) -> Id:
        """Past every id in the file."""
        if self._new_id is None:
            data, spans = self._document.data, self._document.spans("annotations")
            entries = (parse(data[start:end]) for start, end in (() if spans is None else spans.tolist()))
            ids = (str(id_of(entry.get("id"))) for entry in entries if isinstance(entry, dict))
            self._new_id = count(
                1 + max((int(key) for key in ids if re.fullmatch(r"[0-9]{1,18}", key)), default=0)
            ).__next__
        self._renumbered += 1
        return str(self._new_id()) if as_text else self._new_id()


def _clipped(entry: dict[str, Any], clipper: _Clipper) -> dict[str, Any]:
    """The area shrinks as the outline does."""
    box, mask = numbers(entry.get("bbox")), entry.get("segmentation")
    parts = [part for part in mask if part and numbers(part)] if isinstance(mask, list) else []
    if box and len(box) != 4:
        return entry
    corners = [[box[0], box[1], box[0] + box[2], box[1] + box[3]]] if box else []
    if not (moved := clipper.clipped(*parts, *corners)):
        return entry
    new = {**entry, "segmentation": moved[: len(parts)]} if parts else {**entry}
    if box:
        left, top, right, bottom = moved[-1]
        new["bbox"] = [round(value, 6) for value in (left, top, right - left, bottom - top)]
    if not isinstance(mask, dict) and numbers([entry.get("area")]):
        before, after = (sum(map(_area, paths[: len(parts) or 1])) for paths in ([*parts, *corners], moved))
        new["area"] = round(entry["area"] * after / before, 6) if before else entry["area"]
    return new


def _area(path: Sequence[float]) -> float:
    """Of a polygon, or of a box by two corners."""
    if len(path) == 4:
        return (path[2] - path[0]) * (path[3] - path[1])
    return abs(math.fsum(path[i - 2] * path[i + 1] - path[i] * path[i - 1] for i in range(0, len(path), 2))) / 2
