"""Drop the listed samples from a file that lists many images, and keep everything else in it byte for byte."""

import os
from collections import defaultdict
from urllib.parse import unquote

from labelcheck.errors import LabelcheckError
from labelcheck.files.address import Ref
from labelcheck.files.paths import is_url, name_of
from labelcheck.files.quarantine import StoredList
from labelcheck.files.stores import Store
from labelcheck.formats import split_extension
from labelcheck.formats.table import stem_of
from labelcheck.measure.measurer import Measurer
from labelcheck.shapes.mending import Changes, Mended
from labelcheck.shapes.protocol import Mend
from labelcheck.shapes.table import ANNOTATION_FORMATS, format_of

_OF_MANY = [format for format in ANNOTATION_FORMATS if format.lists_many]


def name_in_list(stored: StoredList, root: str, location: str) -> str | None:
    """None if it is no annotation file. An id means something only in the scanned file, so another is refused."""
    for name in stored.annotation_files:
        own = Store(root).locate(name)
        if own == location or (not is_url(own) and os.path.realpath(own) == os.path.realpath(location)):
            return name
    store, name = Store(os.path.dirname(location)), os.path.basename(location)
    if stored.annotation_files and os.path.isfile(location) and format_of(store, name, _OF_MANY):
        raise LabelcheckError(f"the list was not made from {location}; scan that file, and use its own list")
    return None


def without_samples(stored: StoredList, name: str, location: str, measurer: Measurer) -> Mended:
    # The names that each listed entry may have. An empty one stands for an image that was not found.
    images: dict[str, set[str]] = defaultdict(set)
    for sample in stored.samples:
        for member in (each.member for each in sample.entries if each.path == name):
            images[member].update(spell(path) for path in sample.files or [""] for spell in (name_of, stem_of))
    format = next(each for each in _OF_MANY if each.extension == split_extension(name)[1])
    (answer,) = measurer.run([Mend(Ref(location), format, Changes(frozenset(images)))])
    if answer.problem:
        raise LabelcheckError(f"cannot filter {location}: {answer.problem.message}")
    for member, stated in answer.dropped:
        image = name_of(os.fsdecode(stated).replace("\\", "/"))
        if images[member].isdisjoint(["", image, unquote(image)]):
            raise LabelcheckError(f"{location} has changed since the scan: {member} is now {image}. Scan it again")
    return answer
