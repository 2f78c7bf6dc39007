"""For `deep=True`: sketch an item's tensors, and learn whether its files fit each other where the tensors do not."""

import numpy as np
from msgspec.structs import replace

from labelcheck.deep import edges
from labelcheck.formats.arrays import Planes, array_raster, squeezed
from labelcheck.formats.raster import Array, Raster, in_strips
from labelcheck.loader.opened_files import sketches_of
from labelcheck.loader.records import Observation
from labelcheck.loader.tensor_facts import FORMAT
from labelcheck.measure.sketches import file_sketches
from labelcheck.measure.sketches.sketching import pixels_of
from labelcheck.model.facts import View
from labelcheck.model.fits import GOOD_FIT
from labelcheck.model.sketches import Sketch


def with_sketches(seen: Observation, image: Array | None, target: Array, view: View, max_pixels: int) -> Observation:
    if image is None or not (seen.image and seen.target) or np.iscomplexobj(image):
        return seen
    space = seen.target.shape
    photo = file_sketches.of_photo(_raster(image.reshape(squeezed(image.shape)), space))
    label = file_sketches.of_label(_raster(target, space), is_soft=view == "target")
    seen = replace(seen, image=replace(seen.image, sketch=photo), target=replace(seen.target, sketch=label))
    fit = _fit(photo, label)
    if fit is None or fit >= GOOD_FIT:
        return seen
    return replace(seen, files_fit=_fit(*sketches_of(seen.paths, view, max_pixels)))


def _raster(pixels: Array, space: tuple[int, ...]) -> Raster:
    """An axis that the target lacks holds the channels."""
    shapes: dict[tuple[int, ...], Planes] = {pixels.shape[:-1]: "last", pixels.shape[1:]: "first", pixels.shape: "none"}
    return array_raster(FORMAT, pixels.shape, pixels.dtype, lambda: in_strips(pixels), shapes.get(space))


def _fit(photo: Sketch | None, label: Sketch | None) -> float | None:
    if not (photo and label) or label.is_flat or len(photo.planes) != len(label.planes):
        return None
    spectra = edges.photo_spectra([pixels_of(photo)]), edges.label_spectra(pixels_of(label))
    return edges.in_place(edges.fits_by_shift(*spectra))
