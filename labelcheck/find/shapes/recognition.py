"""Tell by their first bytes which files hold polygons or boxes, and in which format."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from labelcheck.files.paths import by_folder, name_of
from labelcheck.files.stores import Store
from labelcheck.find.file_kinds import MOST_LIST_BYTES, head_of
from labelcheck.find.tokens import words_in
from labelcheck.formats import split_extension
from labelcheck.model.shapes import Form
from labelcheck.sampling import spread

_MOST_OPENED = 8
_CROWD = 64
"""In a folder with more JSON files than this, a few speak for all."""
_POINTER = b"version https://git-lfs"
_OBJECT = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")
_COCO = re.compile(rb'"(?:images|annotations|categories|licenses)"\s*:\s*\[|"(?:image_id|iscrowd)"\s*:')
_COCO_NAME = re.compile(r"coco[^/]*$|(?:^|/)(?:annotations?/|_?annotations?|instances)[^/]*$", re.IGNORECASE)
_LABELME = re.compile(rb'"shapes"\s*:\s*\[\s*(?:\]|\{.*?"(?:points|shape_type)"\s*:)|"imageData"\s*:', re.DOTALL)
_VOC = re.compile(rb"<annotation[\s>].*?<(?:(?:ro)?bndbox|size)>", re.DOTALL)
_NUMBER = re.compile(rb"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_ROW_START = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*[\w-]+(?:\.0*)?(?:[ \t,]+[-+]?\.?\d[\d.eE+-]*){3}", re.MULTILINE)
_ROW_END = re.compile(rb"\n|\\[rn]")
_NOT_LABELS = re.compile(r"(?:^|/)(?:_?classes|labels?|(?:class|label)_?names|readme[^/]*)\.txt$", re.IGNORECASE)


def recognise(store: Store, paths: Iterable[str]) -> dict[Form, list[str]]:
    """A folder's files of one type share their fate, so that a damaged one is not overlooked. They are candidates:
    a `train.txt` beside YOLO labels is among them.
    """
    typed = defaultdict(list)
    for path in paths:
        typed[split_extension(path)[1]].append(path)
    found: dict[Form, list[str]] = defaultdict(list)
    for files in by_folder(typed["json"]).values():
        is_labelme = any(_LABELME.search(head) for head in _some_heads(store, files))
        found["labelme"] += files * is_labelme
        if len(files) > _CROWD and not any(is_coco(store, path) for path in _some(files)):
            files = list(filter(_COCO_NAME.search, files)) if not _COCO_NAME.search(files[len(files) // 2]) else []
        found["coco"] += [path for path in files if is_coco(store, path)]
    for files in by_folder(typed["xml"]).values():
        found["voc"] += files * any(map(_VOC.search, _some_heads(store, files)))
    for folder, files in by_folder(path for path in typed["txt"] if may_be_label(path)).items():
        is_named = not {"label", "labels", "yolo"}.isdisjoint(words_in(f"{name_of(store.root)}/{folder}"))
        if form := _yolo_form(_some_heads(store, files), may_be_pixels=is_named):
            found[form] += files
    return {form: files for form, files in found.items() if files}


def is_coco(store: Store, path: str) -> bool:
    """Whether it is worth parsing."""
    head = head_of(store, path)
    if split_extension(path)[1] != "json":
        return False
    if not head.strip() or head.startswith((_POINTER, b"\xff\xfe")):
        return bool(_COCO_NAME.search(path)) or store.state(path)[0] > MOST_LIST_BYTES
    return bool(_OBJECT.match(head) and _COCO.search(head) and not _LABELME.search(head))


def is_of_form(store: Store, path: str, form: Form) -> bool:
    """Of one file among others of this form. It may be damaged, and a YOLO label may be empty."""
    head = head_of(store, path)
    if form in ("voc", "labelme"):
        return bool((_VOC if form == "voc" else _LABELME).search(head))
    return not head.strip() or bool(_ROW_START.search(head))


def may_be_label(path: str) -> bool:
    """Of a text file, by its name."""
    return not _NOT_LABELS.search(path)


def _some(files: Sequence[str]) -> Sequence[str]:
    return spread(files, _MOST_OPENED)


def _some_heads(store: Store, files: Sequence[str]) -> list[bytes]:
    """Background images have empty labels, and they may be most."""
    heads = [head for path in _some(files) if (head := head_of(store, path)).strip()]
    if heads or len(files) < _MOST_OPENED:
        return heads
    return [head_of(store, path) for path in _some([path for path in files if store.state(path)[0] > 2])]


def _yolo_form(heads: Sequence[bytes], *, may_be_pixels: bool) -> Form | None:
    rows = []
    for head in heads:
        if row := _yolo_row(_ROW_END.split(head.removeprefix(b"\xef\xbb\xbf").lstrip(), 1)[0].split()):
            rows.append(row)
    poses = [row for row in rows if _is_pose(row)]
    plain = [row for row in rows if len(row) % 2 and (may_be_pixels or max(row[1:]) < 2)]
    if poses and 2 * len(poses) >= len(heads):
        return "yolo-pose"
    return "yolo" if plain and 2 * len(plain) >= len(heads) - 1 else None


def _yolo_row(cells: Sequence[bytes]) -> list[float] | None:
    if len(cells) < 5 or not all(map(_NUMBER.fullmatch, cells)):
        return None
    row = list(map(float, cells))
    return row if row[0].is_integer() else None


def _is_pose(row: Sequence[float]) -> bool:
    """After the box, each point has a visibility of 0, 1 or 2."""
    return len(row) > 5 and len(row) % 3 == 2 and max(row[1:5]) < 2 and {*row[7::3]} <= {0, 1, 2} and 2 in row[7::3]
