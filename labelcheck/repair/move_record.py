"""The record of which files were moved aside, and from where."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from labelcheck.errors import LabelcheckError
from labelcheck.files import textfile
from labelcheck.files.locking import LOCK_NAME
from labelcheck.files.paths import is_path, stays_inside
from labelcheck.files.writing import OutputKind, write
from labelcheck.find.listing import MOVE_RECORD

RECORD_VERSION = 1


class MoveRecord(Struct, frozen=True):
    version: int
    root: str
    files: tuple[str, ...]


def is_movable(name: str) -> bool:
    """The record and the lock stay where they are, whatever a list says."""
    return is_path(name) and stays_inside(name) and Path(name).name not in (MOVE_RECORD, LOCK_NAME)


def has_record(store: Path) -> bool:
    return os.path.lexists(store / MOVE_RECORD)


def read_record(store: Path) -> MoveRecord:
    path = store / MOVE_RECORD
    if not os.path.isfile(path):
        raise LabelcheckError(f"{store} has no {MOVE_RECORD}, so nothing is waiting there to be restored")
    with suppress(msgspec.ValidationError, UnicodeError):
        record = msgspec.convert(textfile.read_json(path), MoveRecord)
        if record.version == RECORD_VERSION and is_path(record.root) and all(map(is_movable, record.files)):
            return record
    raise LabelcheckError(f"{path} is damaged, names paths outside its root, or needs a newer labelcheck")


def write_record(store: Path, root: Path, files: Iterable[str]) -> None:
    document = {"version": RECORD_VERSION, "root": os.path.abspath(root), "files": list(dict.fromkeys(files))}
    kind = OutputKind("record of moved files", lambda _: bool(read_record(store)))
    write(store / MOVE_RECORD, [json.dumps(document, indent=2).encode(), b"\n"], kind)
