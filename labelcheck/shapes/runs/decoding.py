"""From a cell's text to runs, and from the rows of a file to its facts."""

import csv
import math
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import BinaryIO

import msgspec
import numpy as np
import xxhash
from msgspec import Struct, structs

from labelcheck.formats.raster import Array
from labelcheck.formats.refusals import Refusal
from labelcheck.model.facts import Annotations, Entry
from labelcheck.model.shapes import Drawn, Fault, Shape
from labelcheck.sampling import spread
from labelcheck.shapes.measure import summarise
from labelcheck.shapes.runs.table import Columns, Row, Table, image_and_class
from labelcheck.shapes.values import MALFORMED, shown

_EMPTY = frozenset(["", "-1", "-", "nan", "none", "null", "[]", "authentic"])
_AS_SPACES = str.maketrans("[],;", "    ")
_INVALID = "invalid-rle"
_LARGEST = 1 << 40


class Spans(Struct, array_like=True):
    """With this, one image's rows are read without the rest of the file."""

    encoding: str
    delimiter: str
    column: int
    is_relative: bool
    """Each start counts from the end of the run before, as in SIIM's files."""
    rows: list[tuple[int, int, int, int | str]]
    """The line, its first and last byte, and the class."""


def numbers_in(cell: str) -> Array:
    """A start and a length in each row."""
    if cell.lower() in _EMPTY:
        return np.empty((0, 2), np.int64)
    words = cell.translate(_AS_SPACES).split()
    try:
        numbers = np.array(words, np.int64)
    except (ValueError, OverflowError):
        odd = next((word for word in words if not word.isdecimal()), max(words, key=len))
        raise Refusal(_INVALID, f"{shown(odd)} is no start and no length") from None
    if len(numbers) % 2:
        raise Refusal(_INVALID, f"it holds {len(numbers):,} numbers, and each start needs a length")
    if len(numbers) and not 0 <= numbers.min() <= numbers.max() < _LARGEST:
        raise Refusal(_INVALID, f"it holds {numbers.min() if numbers.min() < 0 else numbers.max()}")
    return numbers.reshape(-1, 2)


def _bounds(numbers: Array, *, is_relative: bool) -> Array:
    """Where each run starts and ends, counted from 0."""
    return numbers.cumsum().reshape(-1, 2) if is_relative else numbers.cumsum(axis=1) - 1


def _has_relative_starts(rows: Sequence[Row], column: int) -> bool:
    votes = []
    for row in spread([row for row in rows if len(row.cells) > column and len(row.cells[column]) > 30], 32):
        try:
            starts = numbers_in(row.cells[column])[:, 0]
        except Refusal:
            continue
        votes += [len(starts) > 2 and 2 * int((starts[1:] < starts[0]).sum()) >= len(starts)]
    return 2 * sum(votes) > len(votes)


def annotations_of(table: Table) -> Annotations:
    rows = list(table.rows())
    columns, faults = table.columns(rows), []
    spans = Spans(table.encoding, table.delimiter, columns.runs, _has_relative_starts(rows, columns.runs), [])
    by_image: dict[str, list[tuple[Row, int | str]]] = defaultdict(list)
    for row in rows:
        row.cells.extend([""] * (columns.cells - len(row.cells)))  # As pandas does.
        image, label = image_and_class(row, columns)
        if image:
            by_image[image].append((row, label))
        else:
            faults.append(Fault(MALFORMED, "it names no image", f"line {row.line}", row.line))
    entries = tuple(_entry(image, own, columns, spans) for image, own in by_image.items())
    return Annotations(None, entries, faults=tuple(faults[:20]), unread=columns.unread)


def _entry(image: str, rows: Sequence[tuple[Row, int | str]], columns: Columns, usual: Spans) -> Entry:
    drawn, ends, spans = Drawn([], []), [], structs.replace(usual, rows=[])
    sides = [rows[0][0].cells[place] for place in columns.size]
    drawn.size = tuple(map(int, sides)) if all(side.isdecimal() and len(side) < 10 for side in sides) else ()
    for row, label in rows:
        member, cell = f"line {row.line}", row.cells[columns.runs]
        try:
            if any(row.cells[columns.cells :]):
                raise Refusal(MALFORMED, f"it has {len(row.cells)} cells, and the header {columns.cells}")
            bounds = _bounds(numbers_in(cell), is_relative=usual.is_relative)
            if len(bounds) and label == "":
                raise Refusal(MALFORMED, "it has runs, and no class")
        except Refusal as refusal:
            drawn.faults.append(Fault(refusal.problem.rule, refusal.problem.message, member, row.line))
            continue
        if (bounds[:, 1] > bounds[:, 0]).any():
            drawn.faults += [Fault(_INVALID, text, member, row.line, "warning") for text in _oddities(bounds)]
            # A hash stands for the runs, which is enough to see the same shape twice.
            drawn.shapes.append(Shape("rle", label, member, row.line, runs=[xxhash.xxh3_64_intdigest(bounds.data)]))
            ends.append((row.line, int(bounds.max())))
            spans.rows.append((row.line, row.start, row.end, label))
    facts = structs.replace(summarise(drawn), line=rows[0][0].line, run_ends=tuple(ends))
    return Entry(f"image {image}", (os.fsencode(image),), facts, msgspec.msgpack.encode(spans) if ends else b"")


def _oddities(bounds: Array) -> Iterator[str]:
    if bounds.min() < 0:
        yield "a run starts at 0. The usual decoders count from 1, and lose that run"
    if (bounds[1:, 0] < bounds[:-1, 1]).any():
        yield "its runs overlap, or are out of order"


def bounds_in(file: BinaryIO, spans: bytes) -> Iterator[tuple[int, int | str, Array]]:
    """The line, the class and the runs of each row of one image."""
    if spans:
        own = msgspec.msgpack.decode(spans, type=Spans)
        csv.field_size_limit(1 << 30)
        for line, start, end, label in own.rows:
            file.seek(start)
            cells = next(csv.reader([file.read(end - start).decode(own.encoding, "replace")], delimiter=own.delimiter))
            yield line, label, _bounds(numbers_in(cells[own.column].strip()), is_relative=own.is_relative)


def runs_down(bounds: Array, size: tuple[int, ...], *, go_across: bool) -> list[int]:
    """As `Shape.runs` has them. What lies past the end is cut off, as decoders do."""
    mask = np.zeros(math.prod(size), bool)
    for start, end in bounds.clip(0).tolist():
        mask[start:end] = True
    changes = np.flatnonzero(np.diff(mask.reshape(size).T.ravel() if go_across else mask, prepend=False))
    lengths: list[int] = np.diff(changes, prepend=0, append=mask.size).tolist()
    return lengths


def touching(bounds: Array, stride: int) -> int:
    """How many runs touch one in the next line, if a line has so many pixels. In a real shape, most do."""
    later = np.minimum(np.searchsorted(bounds[:, 1], bounds[:, 0] + stride, "right"), len(bounds) - 1)
    return int(((bounds[later, 0] < bounds[:, 1] + stride) & (bounds[later, 1] > bounds[:, 0] + stride)).sum())
