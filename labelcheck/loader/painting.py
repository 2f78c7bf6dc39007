"""In a worker: draw an item's tensors, by giving them as files to the jobs that draw a scan's pictures."""

import tempfile
from pathlib import Path

import msgspec
import numpy as np

from labelcheck.files.address import Ref
from labelcheck.formats.raster import Array
from labelcheck.formats.refusals import Budget
from labelcheck.loader.boxes import Tensors
from labelcheck.model.drawings import Drawing
from labelcheck.model.fits import Move
from labelcheck.model.loader import Loader
from labelcheck.model.shapes import Drawn
from labelcheck.shapes.measure import summarise

_SIDE = 480


def of_target(image: Array | None, target: Array, loader: Loader, move: Move | None, max_pixels: int) -> Drawing:
    from labelcheck.drawing.labels import Draw

    with tempfile.TemporaryDirectory() as folder:
        label, photo = _saved(folder, "target", target), None if image is None else _saved(folder, "image", image)
        return Draw(label, "ids", loader, photo, _SIDE, move=move).run(Budget(max_pixels))


def of_shapes(image: Array | None, drawn: Drawn, max_pixels: int) -> Drawing:
    from labelcheck.drawing.layers import read_photo
    from labelcheck.shapes.drawing import DrawShapes

    found = summarise(drawn)
    bad = frozenset([*(fault.member for fault in found.faults), *(extent.member for extent in found.overhang)])
    with tempfile.TemporaryDirectory() as folder:
        label, photo = Path(folder, "target"), Path(folder, "image.png")
        label.write_bytes(msgspec.msgpack.encode(drawn))
        if image is not None and (picture := read_photo(_saved(folder, "image", image), Budget(max_pixels))):
            picture.save(photo, compress_level=0)
        job = DrawShapes(Ref(str(label)), Tensors(), Ref(str(photo)), _SIDE, bad, turns=False)
        return job.run(Budget(max_pixels)) if drawn.shapes or photo.exists() else Drawing()


def _saved(folder: str, name: str, pixels: Array) -> Ref:
    np.save(path := str(Path(folder, f"{name}.npy")), pixels)
    return Ref(path)
