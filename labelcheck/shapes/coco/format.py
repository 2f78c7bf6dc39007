"""How a COCO file is recognised. The readers need NumPy, so only a worker imports them."""

import gc
import re
from collections.abc import Iterable, Sequence
from typing import BinaryIO

from labelcheck.model.facts import Facts
from labelcheck.model.shapes import Shape
from labelcheck.shapes.many import FileOfMany
from labelcheck.shapes.mending import Changes, Mended

_OBJECT = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")
_KEYS = re.compile(rb'"(?:images|annotations|categories|licenses)"\s*:\s*\[|"(?:image_id|iscrowd)"\s*:')
_OF_ONE_IMAGE = re.compile(rb'"(?:shapes"\s*:\s*\[|imageData"\s*:)')


class Coco(FileOfMany):
    name, extension = "COCO", "json"
    orders_classes = True
    usual_name = re.compile(r"coco[^/]*$|(?:^|/)(?:annotations?/|_?annotations?|instances)[^/]*$", re.IGNORECASE)

    def fits(self, head: bytes) -> bool:
        return bool(_OBJECT.match(head) and _KEYS.search(head) and not _OF_ONE_IMAGE.search(head))

    def measure(self, file: BinaryIO) -> Facts:
        from labelcheck.shapes.coco.facts import annotations_in

        gc.disable()  # Millions of lists come and go, and none is in a cycle.
        try:
            return Facts(annotations=annotations_in(file))
        finally:
            gc.enable()

    def shapes_of(self, file: BinaryIO, spans: bytes, size: tuple[int, ...]) -> Iterable[Shape]:
        from labelcheck.shapes.coco.annotations import shapes_of

        return shapes_of(file, spans, size)

    def rewrite(self, data: bytes, changes: Changes) -> Mended:
        from labelcheck.shapes.coco.rewriting import Rewriter

        return Rewriter(changes, data).mended()

    def headings(self, paths: Sequence[str]) -> set[int]:
        """Roboflow's first category only heads the others."""
        return {0 for path in paths if path.endswith("_annotations.coco.json")}
