"""Read one annotation of a COCO file."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import compress
from struct import iter_unpack
from typing import Any, BinaryIO

import numpy as np

from labelcheck.model.shapes import SLACK, TRAINER_REFUSES, Fault, Shape, Sign
from labelcheck.shapes.json_object import parse
from labelcheck.shapes.values import MALFORMED, as_text, numbers, shown, whole_number

MOST_COCO_BYTES = 1 << 32
Id = int | str
_NUMBER = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]+)?")


def shapes_of(file: BinaryIO, spans: bytes, size: tuple[int, ...]) -> Iterator[Shape]:
    """Reads only the sample's own entries. `spans` holds the start and the end of each, as 64-bit integers."""
    for start, end in iter_unpack("<qq", spans):
        file.seek(start)
        if shape := read_annotation(parse(file.read(end - start)), start, 0, size)[0]:
            yield shape


def id_of(value: Any) -> Id | None:
    """pycocotools takes text too. `"7"` is not the same id as `7`."""
    if isinstance(value, str):
        return as_text(value)
    number = whole_number(value)
    return str(value) if number is None and type(value) in (int, float) else number


def member_of(noun: str, entry: Any, offset: int) -> str:
    identity = id_of(entry.get("id")) if isinstance(entry, dict) else None
    return f"{noun} at byte {offset}" if identity is None else f"{noun} {identity}"


def has_mask(segmentation: Any) -> bool:
    return bool(segmentation) and segmentation != [[]]


def unquoted(entry: dict[str, Any]) -> dict[str, Any]:
    """With numbers for those of `bbox` and `area` that are stored as text. The same object if there are none."""

    def number(value: Any) -> Any:
        return float(value) if isinstance(value, str) and _NUMBER.fullmatch(value) else value

    box, area = entry.get("bbox"), entry.get("area")
    new = {"bbox": list(map(number, box))} if isinstance(box, list) and str in map(type, box) else {}
    new |= {"area": number(area)} if isinstance(area, str) else {}
    return {**entry, **new} if any(value != entry[key] for key, value in new.items()) else entry


def read_annotation(entry: Any, offset: int, line: int, size: tuple[int, ...]) -> tuple[Shape | None, list[Fault]]:
    """What can be told from the entry alone. `size` is the height and width that its image declares."""
    member = member_of("annotation", entry, offset)
    faults: list[Fault] = []

    def fault(rule: str, message: str) -> None:
        faults.append(Fault(rule, message, member, line))

    if not isinstance(entry, dict):
        fault(MALFORMED, f"{shown(entry)} is not an object")
        return None, faults
    for key in ("id", "image_id", "category_id"):
        if id_of(entry.get(key)) is None:
            fault(MALFORMED, f"`{key}` is {shown(entry[key])}" if key in entry else f"it has no `{key}`")
    if (plain := unquoted(entry)) is not entry:
        key = "bbox" if plain.get("bbox") != entry.get("bbox") else "area"
        message = f"`{key}` is {shown(entry[key])}, with numbers stored as text"
        faults.append(Fault(MALFORMED, message, member, line, sign="quoted-numbers", is_mendable=True))
        entry = plain
    if entry.get("area") is not None and numbers([entry["area"]]) is None:
        fault(MALFORMED, f"`area` is {shown(entry['area'])}, and not a number")
    label = id_of(entry.get("category_id"))
    shape = Shape("box", "" if label is None else label, member, line)

    if (stated := entry.get("bbox")) not in (None, []):
        box = numbers(stated)
        if box and len(box) == 4:
            shape.box = box[0], box[1], box[0] + box[2], box[1] + box[3]
        elif box and len(box) == 5:  # A turned box, of which only the size can be judged.
            if not min(box[2:4]) > 0:
                fault("invalid-box", f"the turned box is {box[2]:g} wide and {box[3]:g} high")
        else:
            fault(MALFORMED, f"`bbox` is {shown(stated)}, and not four numbers")

    if has_mask(mask := entry.get("segmentation")):
        pieces: list[Any] = mask if isinstance(mask, list) else [mask]
        if all(isinstance(piece, dict) for piece in pieces):
            try:
                shape.kind, shape.runs = "rle", [runs_of(piece, size) for piece in pieces][0]  # noqa: RUF015
            except InvalidRle as error:
                fault("invalid-rle", str(error))
        elif numbers(mask):
            fault("invalid-polygon", "`segmentation` is a list of numbers, and must be a list of such lists")
        elif len(parts := [part for part in map(numbers, pieces) if part is not None]) == len(pieces):
            shape.kind, shape.parts = "polygon", parts
        else:
            fault("invalid-polygon", f"`segmentation` is {shown(mask)}, and not lists of numbers")
    for message, sign in _refusals(entry, shape):
        faults.append(Fault(TRAINER_REFUSES, message, member, line, sign=sign))
    return shape if shape.box or shape.kind != "box" else None, faults


def _refusals(entry: dict[str, Any], shape: Shape) -> Iterator[tuple[str, Sign]]:
    """What some trainers do not take."""
    area, crowd = numbers([entry.get("area")]), entry.get("iscrowd")
    if shape.box and 0 < min(sides := entry["bbox"][2:]) < 1:
        message = f"the box is {sides[0]:.3g} wide and {sides[1]:.3g} high, and MMDetection drops a side under 1"
        yield message, "relative-boxes" if max(shape.box) <= 1.01 else ""
    elif area and area[0] <= 0 and not (shape.box and min(entry["bbox"][2:]) <= 0):
        yield f"`area` is {area[0]:g}, so MMDetection drops the object", ""
    if crowd and crowd != 1:
        yield f"`iscrowd` is {shown(crowd)}, which MMDetection takes for true, and so ignores the object", ""
    if entry.get("ignore"):
        yield "`ignore` is set, which Detectron2 refuses, and MMDetection drops", ""
    if shape.kind == "rle" and isinstance(entry["segmentation"], list):
        yield "its RLE is inside a list, which pycocotools refuses, and Detectron2 drops", ""


def keypoint_fault(values: Any, count: Any, declared: int, size: Sequence[float]) -> tuple[str, str] | None:
    """The rule and the message. `count` is `num_keypoints`, and `declared` how many the category names, or 0."""
    if (points := numbers(values)) is None or len(points) % 3 or not math.isfinite(sum(points)):
        return MALFORMED, f"`keypoints` is {shown(values)}, and not triples of x, y and visibility"
    if declared and len(points) != 3 * declared:
        return MALFORMED, f"it has {len(points) // 3} keypoints, and its category names {declared}"
    if not {*(flags := points[2::3])} <= {0, 1, 2}:
        return TRAINER_REFUSES, "a keypoint's visibility is not 0, 1 or 2, which trainers read in different ways"
    if count == 0 and any(flags):
        return TRAINER_REFUSES, "`num_keypoints` is 0, so pycocotools ignores the keypoints that it has"
    for axis, side in enumerate(reversed(size)):
        shown_ones = list(compress(points[axis::3], flags))
        if shown_ones and side and (min(shown_ones) < -SLACK or max(shown_ones) > side + SLACK):
            return "outside-image", "a labelled keypoint lies outside the image"
    return None


_MORE, _NEGATIVE, _MOST_DIGITS = 0x20, 0x10, 7


class InvalidRle(Exception):
    pass


def runs_of(rle: dict[str, Any], size: tuple[int, ...]) -> list[int]:
    """`size` is the image's height and width, if they are known."""
    own, counts = rle.get("size"), rle.get("counts")
    sides = [whole_number(side) or 0 for side in own] if isinstance(own, list) else []
    if len(sides) != 2 or min(sides) < 1:
        raise InvalidRle("the RLE has no `size` of [height, width]")
    height, width = sides
    if size and (height, width) != size:
        raise InvalidRle(f"the RLE is {width}x{height}, the image {size[1]}x{size[0]}")
    if isinstance(counts, str):
        runs = _unpacked(counts)
    elif isinstance(counts, list) and {*map(type, counts)} <= {int}:
        runs = counts
    elif isinstance(counts, list) and None not in map(whole_number, counts):
        runs = list(map(int, counts))
    else:
        raise InvalidRle("the RLE's `counts` are neither text nor a list of whole numbers")
    if min(runs, default=0) < 0:
        raise InvalidRle("the RLE has a run of negative length")
    if sum(runs) != height * width:
        raise InvalidRle(f"the runs cover {sum(runs):,} pixels, and the image has {height * width:,}")
    return runs


def _unpacked(text: str) -> list[int]:
    """Each character holds five bits of a number. From the fourth on, a number is added to the run two before it."""
    codes = np.frombuffer(text.encode(errors="replace"), np.uint8).astype(np.int64) - 48
    if not codes.size or not text.isascii() or codes.min() < 0 or codes.max() > 63 or codes[-1] & _MORE:
        raise InvalidRle("the RLE's `counts` are not in COCO's compressed form")
    ends = np.flatnonzero(codes & _MORE == 0)
    lengths = np.diff(ends, prepend=-1)
    if lengths.max() > _MOST_DIGITS:
        raise InvalidRle("the RLE has a run that is longer than any image")
    starts = ends - lengths + 1
    places = np.arange(codes.size) - np.repeat(starts, lengths)
    runs = np.add.reduceat((codes & 0x1F) << 5 * places, starts)
    runs -= (codes[ends] & _NEGATIVE != 0).astype(np.int64) << 5 * lengths
    for first in (1, 2):
        runs[first::2] = np.cumsum(runs[first::2])
    return list(runs.tolist())
