"""The one table of sources."""

import os
from collections.abc import Callable

from labelcheck.boxes3d import find as boxes3d
from labelcheck.files.stores import Store
from labelcheck.find import folder
from labelcheck.find.draft import Draft, NothingToCheck
from labelcheck.find.file_kinds import DOCUMENTS, extension_of
from labelcheck.find.finish import finish
from labelcheck.find.listing import walk
from labelcheck.find.roles import damage_of
from labelcheck.find.scope import taking_in
from labelcheck.find.source import FileSource
from labelcheck.find.target import Target
from labelcheck.formats.table import stem_of
from labelcheck.measure.measurer import Measurer
from labelcheck.nnunet import find as nnunet
from labelcheck.nnunet.description import take_class_names
from labelcheck.phrases import listing
from labelcheck.sampling import spread
from labelcheck.shapes import find as shapes
from labelcheck.shapes.yolo import semantic

SOURCES: tuple[Callable[[Target, Measurer], Draft | None], ...] = (
    boxes3d.find,
    folder.find_named,
    nnunet.find,
    semantic.find,
    shapes.find,
)
"""Each answers None if the target is not of its kind. They are asked in this order."""


def discover(target: Target, measurer: Measurer) -> FileSource:
    """A description beats any guess, so pairing by name comes last."""
    try:
        draft = _draft(target, measurer)
    except NothingToCheck as error:
        if not (target.is_commit or error.labels or target.settings.pair or target.settings.images):
            shapes.refuse_other_formats(target)
        raise NothingToCheck(f"{error}{_damaged_texts(target)}", error.labels) from None
    if target.named and draft.outside:
        scope, settings = taking_in(target.scope, target.settings, list(filter(os.path.exists, draft.outside)))
        files = walk(scope.root, scope.starts, settings.exclusion(scope.root))
        draft = _draft(target := Target(scope, Store(scope.root), files, settings), measurer)
    source = finish(draft, target, measurer)
    take_class_names(source.dataset)
    return source


def _draft(target: Target, measurer: Measurer) -> Draft:
    return next(filter(None, (find(target, measurer) for find in SOURCES)), None) or folder.find(target, measurer)


def _damaged_texts(target: Target) -> str:
    """Where no label is left, it may be because they are all damaged."""
    texts = [path for path in (*target.listing.texts, *target.listing.others) if extension_of(path) in DOCUMENTS]
    faults = ((path, damage_of(target.store, path)) for path in spread(target.included(texts), 64))
    lines = [f"\n  {path}: {fault.message}" for path, fault in faults if fault][:5]
    stems = set(map(stem_of, target.listing.pictures))
    if not lines and (namesakes := [path for path in texts if stem_of(path) in stems]):
        return f"\n  These are named like images, and hold no label that can be read: {listing(namesakes, 3)}"
    return "".join(lines)
