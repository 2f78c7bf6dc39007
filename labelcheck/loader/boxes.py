"""Turn a detection target into shapes, so that the rules of annotation files judge it."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO, Literal, NamedTuple

import msgspec
import numpy as np

from labelcheck.formats.raster import Array
from labelcheck.model.facts import Facts
from labelcheck.model.loader import Loader
from labelcheck.model.shape_format import ShapeFormat
from labelcheck.model.shapes import SLACK, Box, Drawn, Fault, Shape
from labelcheck.phrases import plural, size
from labelcheck.shapes.measure import BOX_SLACK, summarise
from labelcheck.shapes.values import MALFORMED

Layout = Literal["XYXY", "XYWH", "CXCYWH"]
_MASK_SLACK = 0.1
"""A mask may reach so far out of its box, as a share of the box. Both are rounded when they are resized."""


class Objects(NamedTuple):
    """The arrays of a detection target, each with a row for each object."""

    boxes: Array | None
    labels: Array | None
    masks: Array | None
    layouts: tuple[Layout, ...]
    """How the four numbers may be meant, where they are pixels. The likeliest comes first."""


class Tensors(ShapeFormat):
    """The shapes of an item, in pixels. They lie in a file only while they are drawn."""

    name, extension, takes_classes = "tensors", "msgpack", True

    def measure(self, file: BinaryIO) -> Facts:
        return Facts(shapes=summarise(msgspec.msgpack.decode(file.read(), type=Drawn)))

    def shapes_of(self, file: BinaryIO, spans: bytes, size: tuple[int, ...]) -> Iterable[Shape]:
        return msgspec.msgpack.decode(file.read(), type=Drawn).shapes


def drawn_of(objects: Objects, frame: tuple[int, ...], loader: Loader) -> Drawn:
    """Where the item does not say how its boxes are meant, they are taken in a way in which they are valid."""
    if fault := next(_malformed(objects, frame), None):
        return Drawn([], [fault])
    layouts, scale = objects.layouts, np.ones(4)
    if objects.boxes is not None and objects.boxes.size and np.median(objects.boxes) <= 1 >= objects.boxes.mean():
        layouts, scale = ("CXCYWH", "XYXY", "XYWH"), np.array(frame[::-1] * 2 if frame else scale)
    readings = [_read(objects, layout, scale, frame, loader) for layout in layouts]
    if len(readings) == 1:
        return readings[0]
    return min(readings, key=lambda drawn: len((found := summarise(drawn)).faults) + len(found.overhang))


def fits_transposed(drawn: Drawn) -> bool:
    """Whether each box would lie in the image if its x and y changed places."""
    boxes = [shape.box for shape in drawn.shapes if shape.box]
    return bool(drawn.size) and all(
        min(box) >= -SLACK and box[2] <= drawn.size[0] + SLACK and box[3] <= drawn.size[1] + SLACK for box in boxes
    )


def _malformed(objects: Objects, frame: tuple[int, ...]) -> Iterator[Fault]:
    boxes, labels, masks, layouts = objects
    if boxes is not None and (boxes.ndim != 2 or boxes.shape[1] != 4) and (layouts == ("XYXY",) or boxes.size):
        yield Fault(MALFORMED, f"the boxes have the shape {boxes.shape}, and must be N x 4, also where N is 0")
    if labels is not None and (labels % 1).any():
        yield Fault(MALFORMED, "the labels are not whole numbers")
    rows = {"box": boxes, "label": labels, "mask": masks}
    counts = {name: len(array) for name, array in rows.items() if array is not None}
    if len(set(counts.values())) > 1:
        told = (plural(count, name, "boxes" if name == "box" else f"{name}s") for name, count in counts.items())
        yield Fault(MALFORMED, f"the target has {' and '.join(told)}")
    if masks is not None and masks.size and frame and masks.shape[1:] != frame:
        yield Fault(MALFORMED, f"the masks are {size(masks.shape[1:])}, and the image is {size(frame)}")
    if masks is not None and masks.size and not 0 <= masks.min() <= masks.max() <= 1:
        yield Fault(MALFORMED, f"the masks hold {masks.min():g} to {masks.max():g}, and must hold 0 and 1")


def _read(objects: Objects, layout: Layout, scale: Array, frame: tuple[int, ...], loader: Loader) -> Drawn:
    drawn = Drawn([], [], frame)
    count = next(len(array) for array in objects[:3] if isinstance(array, np.ndarray))
    labels = [0] * count if objects.labels is None else objects.labels.astype(int).tolist()
    boxes = _corners(objects.boxes * scale, layout) if objects.boxes is not None and count else [None] * count
    for row, (label, box) in enumerate(zip(labels, boxes, strict=True)):
        if label in loader.ignored:  # Such rows pad a batch.
            continue
        filled = None if objects.masks is None else _bounds(objects.masks[row])
        drawn.shapes.append(Shape("box", label, member := f"object {row}", box=box or filled))
        if box and filled and (spill := _spill(filled, box)):
            drawn.faults.append(Fault("box-mismatch", f"the mask reaches {spill:.0f} pixels outside its box", member))
    return drawn


def _corners(boxes: Array, layout: Layout) -> list[Box | None]:
    start, rest = boxes[:, :2] - (boxes[:, 2:] / 2 if layout == "CXCYWH" else 0), boxes[:, 2:]
    return [tuple(row) for row in np.hstack([start, rest if layout == "XYXY" else start + rest]).tolist()]


def _bounds(mask: Array) -> Box | None:
    rows, columns = np.flatnonzero(mask.any(1)).tolist(), np.flatnonzero(mask.any(0)).tolist()
    return (columns[0], rows[0], columns[-1] + 1, rows[-1] + 1) if rows else None


def _spill(filled: Box, box: Box) -> float:
    spill = max(box[0] - filled[0], box[1] - filled[1], filled[2] - box[2], filled[3] - box[3])
    return spill if spill > 2 * BOX_SLACK + _MASK_SLACK * max(box[2] - box[0], box[3] - box[1]) else 0
