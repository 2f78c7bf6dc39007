"""Read the files that an item opened, and tell its labels from its photos."""

import os
from collections.abc import Sequence
from functools import lru_cache

import msgspec
from msgspec.structs import replace

from labelcheck.errors import MachineFault
from labelcheck.files.address import Ref
from labelcheck.find import words
from labelcheck.find.tokens import words_in
from labelcheck.formats import UNREAD, split_extension
from labelcheck.formats.opening import open_file
from labelcheck.formats.reading import identify, open_raster
from labelcheck.formats.refusals import Budget
from labelcheck.loader.records import OpenedFile
from labelcheck.measure.jobs import Measure
from labelcheck.measure.seams import ramp_share
from labelcheck.model.facts import Facts, Flatness, View
from labelcheck.model.samples import Role
from labelcheck.model.sketches import Sketch
from labelcheck.workers import wire
from labelcheck.workers.worker import answer

_NAMING_PARTS = 4


def read_files(paths: Sequence[str], view: View, max_pixels: int, *, photos: bool) -> tuple[OpenedFile, ...]:
    """Without `photos`, a file that is named as an image is not decoded."""
    files = []
    for path, role in zip(paths, roles_by_name(paths), strict=True):
        if not os.path.lexists(path):
            files.append(OpenedFile(path, role == "label", is_absent=True))
        elif split_extension(path)[1] in UNREAD:
            files.append(OpenedFile(path, role == "label"))
        elif role == "label" or (role is None and _is_flat(path, max_pixels)):
            files.append(OpenedFile(path, True, _facts(path, view, max_pixels)))
        else:
            files.append(OpenedFile(path, False, _facts(path, "image", max_pixels) if photos else None))
    return tuple(files)


def sketches_of(paths: Sequence[str], view: View, max_pixels: int) -> tuple[Sketch | None, Sketch | None]:
    """Of the photo and the label, if the item opened just one of each."""
    files = [file for file in read_files(paths, view, max_pixels, photos=False) if not file.is_absent]
    if sorted(file.is_label for file in files) != [False, True]:
        return None, None
    photo, label = sorted(files, key=lambda file: file.is_label)
    return _facts(photo.path, "image", max_pixels, True).sketch, _facts(label.path, view, max_pixels, True).sketch


def roles_by_name(paths: Sequence[str]) -> list[Role | None]:
    """Only the words in which the paths differ count: all of them may lie in a folder called `segmentation`."""
    if len(paths) == 1:
        return [_role(set(words_in("/".join(paths[0].split("/")[-2:]))))]
    named = [set(words_in("/".join(path.split("/")[-_NAMING_PARTS:]))) for path in paths]
    roles = [_role(own - set.intersection(*named)) for own in named]
    return [role or ("image" if "label" in roles else None) for role in roles]


def _role(own: set[str]) -> Role | None:
    if own & words.MODALITY:
        return "image"
    return "label" if own & words.LABEL.keys() else "image" if own & words.IMAGE else None


def _is_flat(path: str, max_pixels: int) -> bool:
    look = _facts(path, "glance", max_pixels).look
    is_jpeg = split_extension(path)[1].startswith("jp")
    return bool(look and (look.is_two_toned if is_jpeg else look.flatness != Flatness.PHOTO))


def with_ramps(file: OpenedFile, max_pixels: int) -> OpenedFile:
    """It decodes a label once more."""
    facts = file.facts
    if not (file.is_label and facts and facts.counts and facts.channels == 1 and len(facts.shape) == 2):
        return file
    with open_file(Ref(file.path)) as opened:
        raster = open_raster(identify(opened, Ref(file.path), "ids", Budget(max_pixels)))
        return replace(file, ramps=ramp_share(next(raster.strips())))


@lru_cache(8)  # The slices of a volume, and the tiles of a map, all open one file.
def _facts(path: str, view: View, max_pixels: int, sketch: bool = False) -> Facts:
    reply = answer(Measure(Ref(path), view, sketch), Budget(max_pixels))
    if reply.startswith(wire.FAULT):
        raise MachineFault(os.fsdecode(reply.removeprefix(wire.FAULT)))
    return replace(msgspec.msgpack.decode(reply, type=Facts), digest=0)
