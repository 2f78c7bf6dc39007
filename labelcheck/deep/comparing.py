"""All that the workers learn from the sketches, for the rules to judge."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice, tee

from labelcheck.deep import label_fits
from labelcheck.deep.near_copies import find_copies
from labelcheck.deep.shape_sketches import SketchShapes
from labelcheck.deep.sketchbook import Sketchbook
from labelcheck.files.address import Ref
from labelcheck.measure.measurer import Measurer
from labelcheck.model.fits import LabelKey
from labelcheck.model.samples import Dataset
from labelcheck.model.sketches import Comparisons
from labelcheck.settings import Settings


def compare(
    dataset: Dataset, book: Sketchbook, settings: Settings, measurer: Measurer, ticks: Iterable[object] = ()
) -> Comparisons:
    """`ticks` shows the progress. It has an item for each sample."""
    add_shapes(dataset, book, measurer)
    found = Comparisons()
    for sample in range(len(book)):
        found.flat_images += [(sample, place) for place, x in enumerate(book[sample].images) if x and x.is_flat]
    found.fits = label_fits.fit_labels(book, measurer, ticks)
    if "label-misfit" not in settings.disable:
        found.probes = label_fits.probes_of(found.fits)
        found.owners = label_fits.find_owners(book, found.fits, found.probes, measurer)
    if dataset.whole and not {"split-leak", "conflicting-labels", "duplicate-label"}.issubset(settings.disable):
        found.copies = find_copies(book, measurer)
    return found


_ENTRIES = 256


def add_shapes(dataset: Dataset, book: Sketchbook, measurer: Measurer) -> None:
    if not (format := dataset.format):
        return

    def jobs() -> Iterator[tuple[list[LabelKey], SketchShapes]]:
        for _, group in groupby(_drawn(dataset, book), key=lambda each: each[1].path):
            while chunk := list(islice(group, _ENTRIES)):
                first = chunk[0][1]
                entries = tuple((ref.spans, size) for _, ref, size in chunk)
                job = SketchShapes(dataset.store.resolve(first), format, entries)
                yield [key for key, _, _ in chunk], job

    places, work = tee(jobs())
    for (keys, _), answer in zip(places, measurer.run((job for _, job in work)), strict=True):
        for key, sketch in zip(keys, answer.sketches, strict=False):  # An unreadable file gives none.
            book.set_label(*key, sketch)


def _drawn(dataset: Dataset, book: Sketchbook) -> Iterator[tuple[LabelKey, Ref, tuple[int, int]]]:
    for number, sample in enumerate(dataset.samples):
        for place, label in enumerate(sample.labels):
            if image := next(filter(None, book[number].images), None):
                is_on_its_side = image.orientation > 4
                size = (image.width, image.height) if is_on_its_side else (image.height, image.width)
                yield (number, place), label, size
