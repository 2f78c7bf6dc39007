"""One file of shapes and one photo, as a source of a single sample."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from labelcheck.errors import LabelcheckError
from labelcheck.files.address import Ref
from labelcheck.files.paths import absolute, common_folder, relative
from labelcheck.files.stores import Store
from labelcheck.find.class_files import is_class_list
from labelcheck.find.source import FileSource
from labelcheck.formats.table import is_yaml, split_extension, stem_of
from labelcheck.measure.measurer import Measurer
from labelcheck.model.samples import Sample
from labelcheck.settings.options import Settings
from labelcheck.shapes.table import ANNOTATION_FORMATS, FORMAT_NAMES, format_of

_MOST_LEVELS = 4
"""From `data/labels/train` up to the folder that holds `data`."""


def one_sample(file: str, photo: str | None, settings: Settings, measurer: Measurer) -> FileSource:
    paths = [absolute(path) for path in (file, photo) if path]
    beside = list(_texts_above(paths[0]))
    store = Store(common_folder(list(map(os.path.dirname, paths + beside))))
    label, *photos = (relative(path, store.root) for path in paths)
    # A file that is too damaged to be recognised is taken for one image's.
    likely = (
        each for each in ANNOTATION_FORMATS if not each.lists_many and each.extension == split_extension(label)[1]
    )
    if not (format := format_of(store, label) or next(likely, None)):
        raise LabelcheckError(f"{file} holds no {FORMAT_NAMES} shapes")
    draft = format.new_draft(store)
    draft.dataset.whole, draft.dataset.samples = False, [Sample(tuple(map(Ref, photos)), id=stem_of(label))]
    format.find_one(draft, label, [relative(path, store.root) for path in beside], measurer)
    return FileSource(draft.dataset, measurer, format.implied(draft, settings), draft.known, draft.amend)


def _texts_above(file: str) -> Iterator[str]:
    """The files that may declare its classes, the nearest first."""
    for folder in PurePosixPath(file).parents[:_MOST_LEVELS]:
        with suppress(OSError):
            paths = [(folder / name).as_posix() for name in sorted(os.listdir(folder))]
            yield from (path for path in paths if is_class_list(path) or is_yaml(path))
