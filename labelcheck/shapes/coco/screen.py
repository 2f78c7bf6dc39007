"""A quick pass over all the annotations of a COCO file. It may only say "fine": the others get a closer look."""

import math
import struct
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import Raw, Struct
from numpy.typing import NDArray

from labelcheck.model.shapes import SLACK
from labelcheck.shapes.coco.annotations import Id, has_mask, id_of, keypoint_fault
from labelcheck.shapes.json_object import Spans, parse
from labelcheck.shapes.measure import BOX_SLACK
from labelcheck.shapes.values import numbers

_CHUNK = 256
_NO_MASK: list[list[float]] = [[]]
_NO_BOX = (math.nan,) * 4
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0x27D4EB2F165667C5], np.uint64)


class _Annotation(Struct, gc=False):
    id: int | str | None
    image_id: int | str | None
    category_id: int | str | None
    bbox: tuple[float, float, float, float]
    segmentation: list[list[float]] | dict[str, Raw] | None = None
    area: float | None = None
    iscrowd: Literal[0, 1] | bool | None = None
    ignore: Literal[0] | None = None
    keypoints: list[float] | None = None
    num_keypoints: int | None = None


_decode_one = msgspec.json.Decoder(_Annotation).decode
_decode_many = msgspec.json.Decoder(list[_Annotation]).decode


class Screen:
    """The arrays have an item for each annotation."""

    def __init__(
        self, data: bytes, spans: Spans, places: Mapping[Id, int], sizes: NDArray[Any], categories: Mapping[Id, int]
    ) -> None:
        """`places` gives each image's row of `sizes`: its height and width. `categories` count their keypoints."""
        self._data, self._places, self._categories = data, places, categories
        self._sizes = np.vstack([sizes.reshape(-1, 2), [0, 0]])
        self.ids: list[Id | None] = []
        self.labels: list[Id | None] = []
        self.owners = np.empty(len(spans), np.int64)
        """The place of its image, or -1."""
        self.has_mask, self.has_box = np.empty(len(spans), bool), np.ones(len(spans), bool)
        self.is_fine = np.empty(len(spans), bool)
        self.lacking: Counter[str] = Counter()
        """How many annotations have no `area`, and no `iscrowd`."""
        self.crowds = self.past_the_edge = 0
        """How many are crowds, and how many boxes reach outside their image, by no more than a pixel."""
        self._keys = np.empty(len(spans), np.uint64)
        for start in range(0, len(spans), _CHUNK):
            self._add(slice(start, start + _CHUNK), self._decode(spans[start : start + _CHUNK], start))
        _, inverse, counts = np.unique(self._keys, return_inverse=True, return_counts=True)
        self.is_fine &= counts[inverse] == 1

    def _decode(self, spans: Spans, first: int) -> list[_Annotation]:
        try:
            return _decode_many(b"[%b]" % self._data[spans[0, 0] : spans[-1, 1]])
        except (msgspec.DecodeError, ValueError, RecursionError):
            return [self._lenient(self._data[a:b], index) for index, (a, b) in enumerate(spans.tolist(), first)]

    def _lenient(self, text: bytes, index: int) -> _Annotation:
        try:
            return _decode_one(text)
        except (msgspec.DecodeError, ValueError, RecursionError):
            entry = found if isinstance(found := parse(text), dict) else {}
        self.has_box[index] = entry.get("bbox") not in (None, [])
        box: Any = stated if len(stated := numbers(entry.get("bbox")) or ()) == 4 else _NO_BOX
        area, crowd = (None if entry.get(key) is None else False for key in ("area", "iscrowd"))
        mask = [[math.nan]] if has_mask(entry.get("segmentation")) else None
        # Without a category, it is never taken for fine.
        return _Annotation(id_of(entry.get("id")), id_of(entry.get("image_id")), None, box, mask, area, crowd)

    def _add(self, rows: slice, chunk: Sequence[_Annotation]) -> None:
        places: Mapping[Any, int] = self._places
        self.labels += [each.category_id for each in chunk]
        self.ids += [each.id for each in chunk]
        self.owners[rows] = owners = np.array([places.get(each.image_id, -1) for each in chunk])
        self.lacking["area"] += [each.area for each in chunk].count(None)
        self.lacking["iscrowd"] += (crowds := [each.iscrowd for each in chunk]).count(None)
        self.crowds += crowds.count(1)
        masks = [each.segmentation for each in chunk]
        self.has_mask[rows] = is_masked = np.array([bool(mask) and mask != _NO_MASK for mask in masks])
        boxes = _joined([each.bbox for each in chunk]).reshape(-1, 4)
        low, frame = boxes[:, :2], self._sizes[owners, ::-1]
        least, most = _outlines(masks)
        with np.errstate(all="ignore"):
            high = low + boxes[:, 2:]
            is_fine = (boxes[:, 2:] >= 1) & (low >= -SLACK) & (high <= frame + SLACK) & (frame > 0)
            fits = (np.abs(least - low) <= BOX_SLACK) & (np.abs(most - high) <= BOX_SLACK)
            is_fine &= (fits & (least >= -SLACK) & (most <= frame + SLACK)) | ~is_masked[:, None]
            self.past_the_edge += int(((low < 0) | (high > frame)).any(axis=1)[is_fine.all(axis=1)].sum())
        categories: Mapping[Any, int] = self._categories
        is_named = [each.category_id in categories and each.id is not None for each in chunk]
        has_area = [each.area is None or each.area > 0 for each in chunk]
        is_posed = [
            not each.keypoints
            or not keypoint_fault(each.keypoints, each.num_keypoints, categories.get(each.category_id, 0), size)
            for each, size in zip(chunk, self._sizes[owners].tolist(), strict=True)
        ]
        self.is_fine[rows] = is_fine.all(axis=1) & is_named & has_area & is_posed
        # A repeated shape repeats its image and its box. Adding zero makes one number of 0.0 and -0.0.
        bits = (boxes + 0.0).view(np.uint64)
        self._keys[rows] = ((bits ^ bits >> np.uint64(32)) * _MIXERS).sum(axis=1) + owners.astype(np.uint64)


def _outlines(masks: Sequence[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The least and the greatest x and y of each mask. NaN unless it is made of valid polygons."""
    least, most = np.full((2, len(masks), 2), np.nan)
    rows = [row for row, mask in enumerate(masks) if type(mask) is list and mask]
    parts = [part for row in rows for part in masks[row]]
    lengths = np.array(list(map(len, parts)))
    if not (is_valid := (lengths >= 6) & (lengths % 2 == 0)).all():
        parts = [part if valid else [math.nan] * 2 for part, valid in zip(parts, is_valid, strict=True)]
        lengths[~is_valid] = 2
    if rows:
        counts = np.array([len(masks[row]) for row in rows])
        flat, starts = _joined(parts), (lengths.cumsum() - lengths)[counts.cumsum() - counts] // 2
        for axis in (0, 1):
            least[rows, axis] = np.minimum.reduceat(flat[axis::2], starts)
            most[rows, axis] = np.maximum.reduceat(flat[axis::2], starts)
    return least, most


def _joined(parts: Sequence[Sequence[float]]) -> NDArray[Any]:
    """`struct` unboxes floats several times as fast as NumPy does."""
    return np.frombuffer(b"".join([_packer(len(part))(*part) for part in parts]))


@lru_cache(1024)
def _packer(count: int) -> Callable[..., bytes]:
    return struct.Struct(f"{count}d").pack
