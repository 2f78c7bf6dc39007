"""Copy a COCO file without some images, and with what is safe mended."""

import re
from collections.abc import Callable
from itertools import count
from typing import Any

from labelcheck.shapes.coco.annotations import Id, id_of, member_of, unquoted
from labelcheck.shapes.json_object import DROP, JsonObject, edited, parse
from labelcheck.shapes.mending import Changes, Clipper, Mended, area_of
from labelcheck.shapes.values import numbers


class Rewriter:
    def __init__(self, changes: Changes, data: bytes) -> None:
        self._changes, self._document = changes, JsonObject(data)
        self._gone: set[Id | None] = set()
        self._clippers: dict[Id | None, Clipper] = {}
        self._used: set[Id | None] = {0}
        """The ids that are taken. pycocotools reads 0 as no match."""
        self._new_id: Callable[[], int] | None = None
        self._dropped: list[tuple[str, bytes]] = []
        self._kept = self._renumbered = 0

    def mended(self) -> Mended:
        content = edited(self._document, {"images": self._image, "annotations": self._annotation})
        clipped = sum(clipper.count for clipper in self._clippers.values())
        return Mended(None, content, self._kept, tuple(self._dropped), clipped, self._renumbered)

    def _image(self, entry: Any, offset: int) -> Any:
        member, key = member_of("image", entry, offset), id_of(entry.get("id")) if isinstance(entry, dict) else None
        if member in self._changes.dropped:
            self._gone.add(key)
            name = (entry.get("file_name") or entry.get("coco_url")) if isinstance(entry, dict) else ""
            self._dropped.append((member, str(name).encode(errors="surrogatepass")))
            return DROP
        self._kept += 1
        if not (plan := self._changes.plans.get(member)):
            return entry
        self._clippers[key] = Clipper(plan)
        return {**entry, "height": plan.size[0], "width": plan.size[1]} if plan.resize else entry

    def _annotation(self, entry: Any, offset: int) -> Any:
        if not isinstance(entry, dict) or (owner := id_of(entry.get("image_id"))) is None:
            return entry
        if owner in self._gone or f"image {owner}" in self._changes.dropped:
            return DROP
        entry = unquoted(entry) if self._changes.cures_faults else entry
        if self._changes.cures_faults and (key := id_of(entry.get("id"))) is not None:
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


def _clipped(entry: dict[str, Any], clipper: Clipper) -> dict[str, Any]:
    """The area shrinks as the outline does."""
    box, mask = numbers(entry.get("bbox")), entry.get("segmentation")
    parts = [part for part in mask if part and numbers(part)] if isinstance(mask, list) else []
    if box and len(box) != 4:
        return entry
    corners = [[box[0], box[1], box[0] + box[2], box[1] + box[3]]] if box else []
    if not (moved := clipper.clipped(*parts, *corners)):
        return entry
    if parts:  # A corner that is cut off may take more than its own side of the box along.
        xs, ys = ([value for part in moved[: len(parts)] for value in part[axis::2]] for axis in (0, 1))
        moved.append([min(xs), min(ys), max(xs), max(ys)])
    new = {**entry, "segmentation": moved[: len(parts)]} if parts else {**entry}
    if box:
        left, top, right, bottom = moved[-1]
        new["bbox"] = [round(value, 6) for value in (left, top, right - left, bottom - top)]
    if not isinstance(mask, dict) and numbers([entry.get("area")]):
        before, after = (sum(map(area_of, paths[: len(parts) or 1])) for paths in ([*parts, *corners], moved))
        new["area"] = round(entry["area"] * after / before, 6) if before else entry["area"]
    return new
