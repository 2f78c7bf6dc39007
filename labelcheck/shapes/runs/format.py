"""Find the samples of a CSV of run lengths, and tell which way its runs go."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import BinaryIO

from msgspec import Struct

from labelcheck.errors import BadInput
from labelcheck.files.paths import folder_of, name_of
from labelcheck.files.stores import Store
from labelcheck.find.draft import Draft
from labelcheck.find.roles import damage_of
from labelcheck.formats.opening import open_file
from labelcheck.formats.refusals import Budget, Refusal, corrupt
from labelcheck.model.facts import Facts, Problem
from labelcheck.model.shapes import Fault, Shape
from labelcheck.sampling import spread
from labelcheck.shapes.many import FileOfMany
from labelcheck.shapes.mending import Changes, Mended
from labelcheck.shapes.protocol import Search, add_images_alone
from labelcheck.shapes.runs.table import Table, image_and_class
from labelcheck.shapes.values import read_whole
from labelcheck.workers.jobs import FileJob

_OF_A_MODEL = re.compile(r"submi(?:ssion|t)|(?<![a-z])(?:pred(?:s|ict\w*)?|oof|sub)(?![a-z])", re.IGNORECASE)
_MOST_BYTES = 1 << 29
_MOST_TRIED, _CLEARLY = 24, 1.5


class RunLengths(FileOfMany):
    name, extension = "run-length", "csv"
    usual_name = re.compile(r"(?:^|[/_-])(?:rle|segmentations)(?![a-z])[^/]*$", re.IGNORECASE)
    takes_classes = has_backgrounds = adds_extensions = restates_masks = True
    can_resize = False

    def __init__(self, direction: str = "down") -> None:
        self.direction = direction

    def fits(self, head: bytes) -> bool:
        # It may end inside a quote, or a character.
        for part in (head, head[: head.rfind(b"\n") + 1], head[:-1], head[:-2]):
            with suppress(BadInput, Refusal):
                table = Table(part)
                return bool(table.columns(list(table.rows())))
        return False

    def recognise(self, store: Store, files: Sequence[str]) -> list[str]:
        files = [path for path in files if not _OF_A_MODEL.search(name_of(path))]
        return super().recognise(store, files)

    def find(self, search: Search, candidates: Sequence[str], recognised: Sequence[str]) -> Draft | None:
        # A sound `test.csv` without runs is usual, so only a damaged sibling is taken for one.
        damaged = [path for path in candidates if recognised and damage_of(search.target.store, path)]
        if not (draft := super().find(search, damaged, recognised)):
            return None
        settings, dataset = search.target.settings, draft.dataset
        named = {ref.path for sample in dataset.samples for ref in sample.images}
        homes = set(map(folder_of, named))
        add_images_alone(
            draft, (path for path in search.images.paths if folder_of(path) in homes and path not in named)
        )
        seen = _direction_seen(draft, search)
        dataset.format = RunLengths(direction := settings.runs or seen or "down")
        dataset.shape_kind = f"run lengths that go {direction}" + " (assumed; see --runs)" * (
            not (settings.runs or seen)
        )
        if seen and seen != direction:
            message = f"its runs make whole shapes only if they go {seen}, and --runs says {direction}"
            dataset.faults.append((dataset.annotation_files[0], Fault("invalid-rle", message, severity="warning")))
        return draft

    def measure(self, file: BinaryIO) -> Facts:
        from labelcheck.shapes.runs.decoding import annotations_of

        return Facts(annotations=annotations_of(_table(read_whole(file, _MOST_BYTES))))

    def shapes_of(self, file: BinaryIO, spans: bytes, size: tuple[int, ...]) -> Iterator[Shape]:
        from labelcheck.shapes.runs.decoding import bounds_in, runs_down

        for line, label, bounds in bounds_in(file, spans):
            runs = runs_down(bounds, size, go_across=self.direction == "across")
            yield Shape("rle", label, f"line {line}", line, runs=runs)

    def rewrite(self, data: bytes, changes: Changes) -> Mended:
        rows = list((table := _table(data)).rows())
        columns, kept, dropped, pieces, at = table.columns(rows), set(), {}, [], 0
        for row in rows:
            row.cells.extend([""] * (columns.cells - len(row.cells)))
            if (member := f"image {(image := image_and_class(row, columns)[0])}") in changes.dropped:
                pieces.append(data[at : row.start])
                dropped[member], at = os.fsencode(image), row.end
            else:
                kept.add(member)
        return Mended(None, b"".join([*pieces, data[at:]]), len(kept), tuple(dropped.items()))


def _table(data: bytes) -> Table:
    try:
        return Table(data)
    except BadInput as error:
        raise corrupt(str(error)) from None


class Touches(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    down: int = 0
    across: int = 0


class CountTouches(FileJob, frozen=True):
    entries: tuple[tuple[bytes, tuple[int, ...]], ...]
    """Each sample's spans, and the height and width of its image."""

    def run(self, budget: Budget) -> Touches:
        from labelcheck.shapes.runs.decoding import bounds_in, touching

        with open_file(self.file) as file:
            rows = [(bounds, size) for spans, size in self.entries for _, _, bounds in bounds_in(file, spans)]
        return Touches(None, *(sum(touching(bounds, size[axis]) for bounds, size in rows) for axis in (0, 1)))


def _direction_seen(draft: Draft, search: Search) -> str | None:
    """None where the shapes cannot tell, as on square images."""
    store = draft.dataset.store
    drawn = [each for each in draft.dataset.samples if each.is_pair and each.labels[0].spans]
    some = spread([each for each in drawn if each.labels[0].path == drawn[0].labels[0].path], _MOST_TRIED)
    photos = search.measurer.facts(store, [(each.images[0], "image") for each in some])
    entries = [(x.labels[0].spans, facts.shape) for x, facts in zip(some, photos, strict=True) if len(facts.shape) == 2]
    if not entries:
        return None
    (found,) = search.measurer.run([CountTouches(store.resolve(some[0].labels[0]), tuple(entries))])
    more, fewer = max(found.down, found.across), min(found.down, found.across)
    return None if more < _CLEARLY * fewer + 4 else "down" if more == found.down else "across"
