"""The one table of sources."""

import os
from collections.abc import Callable
from contextlib import suppress

from labelcheck.boxes3d import find as boxes3d
from labelcheck.files.address import Ref
from labelcheck.files.packs.pack import is_named_as_pack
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
from labelcheck.model.samples import Dataset, Sample
from labelcheck.nnunet import find as nnunet
from labelcheck.nnunet.description import take_class_names
from labelcheck.packed import shards, tables
from labelcheck.packed.addresses import from_home
from labelcheck.phrases import listing
from labelcheck.review.matching import decisions_for, matched
from labelcheck.sampling import spread
from labelcheck.shapes import find as shapes
from labelcheck.shapes.yolo import semantic

SOURCES: tuple[Callable[[Target, Measurer], Draft | None], ...] = (
    boxes3d.find,
    folder.find_named,
    tables.find,
    shards.find,
    nnunet.find,
    semantic.find,
    shapes.find,
)
"""Each answers None if the target is not of its kind. They are asked in this order."""


def discover(target: Target, measurer: Measurer) -> FileSource:
    return from_home(discover_in_place(target, measurer)[1])


def discover_in_place(target: Target, measurer: Measurer) -> tuple[Target, FileSource]:
    """Also gives the target as it was read. The root may be inside an archive."""
    try:
        read, draft = _draft_with_packs(target, measurer)
    except NothingToCheck as error:
        if not (target.is_commit or error.labels or target.settings.pair or target.settings.images):
            shapes.refuse_other_formats(target)
        raise NothingToCheck(f"{error}{_damaged_texts(target)}", error.labels) from None
    target = read
    if target.named and draft.outside:
        scope, settings = taking_in(target.scope, target.settings, list(filter(os.path.exists, draft.outside)))
        files = walk(scope.root, scope.starts, settings.exclusion(scope.root))
        draft = _draft(target := Target(scope, Store(scope.root), files, settings), measurer)
    source = finish(draft, target, measurer)
    take_class_names(source.dataset)
    if not read.is_former:
        source.dataset.decisions = matched(decisions_for(read), source.dataset, measurer)
    return read, source


def _draft_with_packs(target: Target, measurer: Measurer) -> tuple[Target, Draft]:
    """Archives and tables are opened where the loose files give no pair."""
    if not target.closed_packs or target.scope.packs:
        return target, _draft(target, measurer)
    try:
        loose = _draft(target, measurer)
    except NothingToCheck:
        return (wider := target.with_packs(target.closed_packs)), _draft(wider, measurer)
    if not loose.pairs:
        wider = target.with_packs(target.closed_packs)
        with suppress(NothingToCheck):
            if (draft := _draft(wider, measurer)).pairs or _is_damaged(wider):
                return wider, draft
    return target, loose


def _is_damaged(target: Target) -> bool:
    return any(is_named_as_pack(path) and fault.rule != "odd-member" for path, fault in target.listing.closed_folders)


def _draft(target: Target, measurer: Measurer) -> Draft:
    """A description beats any guess, so pairing by name comes last."""
    try:
        return next(filter(None, (find(target, measurer) for find in SOURCES)), None) or folder.find(target, measurer)
    except NothingToCheck as error:
        if _is_damaged(target):  # The labels may be in what is lost.
            return Draft(Dataset(target.store, [Sample((Ref(path),)) for path in target.listing.pictures]))
        unread = "".join(f"\n  Not checked: {note.message}." for note in target.unchecked)
        raise NothingToCheck(f"{error}{unread}", error.labels) from None


def _damaged_texts(target: Target) -> str:
    """Where no label is left, it may be because they are all damaged."""
    texts = [path for path in (*target.listing.texts, *target.listing.others) if extension_of(path) in DOCUMENTS]
    faults = ((path, damage_of(target.store, path)) for path in spread(target.included(texts), 64))
    lines = [f"\n  {path}: {fault.message}" for path, fault in faults if fault][:5]
    stems = set(map(stem_of, target.listing.pictures))
    if not lines and (namesakes := [path for path in texts if stem_of(path) in stems]):
        return f"\n  These are named like images, and hold no label that can be read: {listing(namesakes, 3)}"
    return "".join(lines)
