"""Parquet files whose cells hold pictures, as Hugging Face's `datasets` writes them. A cell is `COLUMN/row N`."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

from labelcheck.errors import Damaged, Unsupported, install_hint, machine_cause
from labelcheck.files.packs.index import Column, Index, Member

_ROWS_AT_ONCE = 16
_MOST_ROWS = 1 << 24


def index_of(file: BinaryIO) -> Index:
    index = Index(kind="parquet")
    try:
        with _reading():
            table = _table(file)
            index.rows, modes = table.metadata.num_rows, _modes(table.schema_arrow.metadata)
            if index.rows > _MOST_ROWS:
                raise Unsupported(f"it has over {_MOST_ROWS:,} rows, the limit for one file")
            for place, field in enumerate(table.schema_arrow):
                leaf = _leaf(field)
                index.columns.append(Column(field.name, bool(leaf), modes.get(field.name, "")))
                index.members += _cells(table, place, leaf, index) if leaf else ()
    except Damaged as error:
        index.damage.append(f"the Parquet file is cut short or damaged ({error})")
    return index


@contextmanager
def _reading() -> Iterator[None]:
    try:
        import pyarrow
    except ImportError:
        raise Unsupported(f"to read Parquet, {install_hint('pyarrow', 'parquet')}") from None
    try:
        yield
    except pyarrow.ArrowNotImplementedError as error:
        raise Unsupported(f"pyarrow does not read it: {_said(error)}") from None
    except (pyarrow.ArrowException, OSError, UnicodeError, StopIteration) as error:
        if machine_cause(error):
            raise
        if "encrypt" in str(error):
            raise Unsupported("it is encrypted") from None
        raise Damaged(f"pyarrow: {_said(error)}") from None


def _said(error: Exception) -> str:
    return " ".join(str(error).split()).partition(". ")[0][:120].encode(errors="replace").decode()


def _table(file: BinaryIO) -> Any:
    from pyarrow.parquet import ParquetFile

    # With these, it holds one page at a time, and not a whole group of rows.
    return ParquetFile(file, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True)


def _modes(metadata: dict[bytes, bytes] | None) -> dict[str, str]:
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        features = json.loads((metadata or {})[b"huggingface"])["info"]["features"]
        return {name: str(each["mode"]) for name, each in features.items() if isinstance(each, dict) and "mode" in each}
    return {}


def _leaf(field: Any) -> str | None:
    """Where a column keeps the bytes of its files."""
    from pyarrow import types

    if types.is_struct(field.type) and field.type.get_field_index("bytes") >= 0:
        return f"{field.name}.bytes"
    return field.name if types.is_binary(field.type) or types.is_large_binary(field.type) else None


def _values(table: Any, group: int, leaf: str) -> Iterator[Any]:
    """Each row's scalar. The rows of a group can only be read in their order."""
    for batch in table.iter_batches(_ROWS_AT_ONCE, [group], [leaf], use_threads=False):
        column = batch.column(0)
        yield from column.flatten()[0] if hasattr(column, "field") else column


def _cells(table: Any, place: int, leaf: str, index: Index) -> Iterator[Member]:
    """The bytes are read only where the statistics do not say that every row has some."""
    name, row = table.schema_arrow[place].name, 0
    leaves = {table.schema.column(number).path: number for number in range(len(table.schema))}
    for group in range(table.num_row_groups):
        meta = table.metadata.row_group(group)
        chunk, rows = meta.column(leaves[leaf]), min(meta.num_rows, index.rows - row)
        paths, has_bytes = [None] * rows, [True] * rows
        with suppress(Damaged), _reading():  # Each cell that cannot be read is named when it is checked.
            if not (chunk.is_stats_set and chunk.statistics.has_null_count and not chunk.statistics.null_count):
                has_bytes = [value.is_valid for value in _values(table, group, leaf)]
        try:
            with _reading():
                if f"{name}.path" in leaves:
                    paths = table.read_row_group(group, [f"{name}.path"], False).column(0).flatten()[0].to_pylist()
        except Damaged as error:
            index.damage[:] = [f"the names in the column {name} are damaged, from row {row} on ({error})"]
        size = max(1, chunk.total_uncompressed_size // max(1, rows))
        for number, path, is_there in zip(range(row, row + rows), paths, has_bytes, strict=False):
            title = path if isinstance(path, str) else ""
            if is_there or title:
                link = None if is_there else os.fsencode(title)
                yield Member(cell_name(name, number).encode(), number, size, method=place, link=link, title=title)
        row += rows


def cell_name(column: str, row: int) -> str:
    return f"{column.replace('/', '_').lstrip('.') or '_'}/row {row}"


class Cells:
    """Reads the cells of one file, fastest in the order of their rows."""

    def __init__(self, file: BinaryIO) -> None:
        with _reading():
            self._table = _table(file)
        self._ends = [0]
        for group in range(self._table.num_row_groups):
            self._ends.append(self._ends[-1] + self._table.metadata.row_group(group).num_rows)
        self._cursors: dict[int, tuple[int, int, Iterator[Any]]] = {}
        """For each column: the next row, the end of its group, and the values from that row on."""
        self._damage: dict[int, tuple[range, str]] = {}

    def read(self, member: Member) -> bytes:
        row, column = member.start, member.method
        lost, why = self._damage.get(column, (range(0), ""))
        if row in lost:
            raise Damaged(why)
        at, end, values = self._cursors.pop(column, (0, 0, iter(())))
        if not at <= row < end:
            group = next(number for number, last in enumerate(self._ends[1:]) if row < last)
            at, end = self._ends[group : group + 2]
            values = _values(self._table, group, _leaf(self._table.schema_arrow[column]) or "")
        try:
            with _reading():
                while at <= row:
                    value, at = next(values), at + 1
        except Damaged as error:
            self._damage[column] = range(at, end), (why := f"its page in the Parquet file is damaged ({error})")
            raise Damaged(why) from None
        self._cursors[column] = at, end, values
        return value.as_py() or b""
