"""The review file: one decision on each line, so that git merges it."""

import os
from collections.abc import Iterable, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from labelcheck.errors import BadInput, LabelcheckError
from labelcheck.files import textfile
from labelcheck.files.json_lines import json_lines
from labelcheck.files.locking import locked
from labelcheck.files.paths import is_url, joined, slashed
from labelcheck.files.stores import read_anywhere
from labelcheck.files.writing import OutputKind, write
from labelcheck.model.decisions import REVIEW_NAME, Decision
from labelcheck.settings.options import Settings

VERSION = 1
_KIND = OutputKind("review file", lambda _: True)  # It has just been read as one.


class _Document(Struct):
    version: int
    decisions: list[Any]


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def nearest_review(folder: str) -> str | None:
    places = () if is_url(folder) else (above / REVIEW_NAME for above in (Path(folder), *Path(folder).parents))
    return next((slashed(place) for place in places if os.path.lexists(place)), None)


def place_for_review(folder: str, settings: Settings) -> str:
    """The file that a scan of this folder reads. A new one goes beside the dataset's own config, if there is one."""
    if is_url(folder):
        raise LabelcheckError("decisions are stored only in a local dataset. Use `labelcheck scan --html` here")
    config = Path(settings.config_file or "")
    is_below = config.name == "labelcheck.toml" and config.parent in Path(folder).parents
    return nearest_review(folder) or joined(config.parent if is_below else folder, REVIEW_NAME)


def read_decisions(location: str) -> list[Decision]:
    return [decision for decision, _ in _read(location)[1]]


def _read(location: str) -> tuple[dict[str, Any], list[tuple[Decision, Any]]]:
    """The document, and each decision with its own record, to which people may have added keys."""
    try:
        raw = textfile.parse_json(textfile.decode(read_anywhere(location), location), location)
        document = msgspec.convert(raw, _Document)
        if document.version != VERSION:
            raise LabelcheckError(f"{location} has version {document.version}, which needs a newer labelcheck")
        return raw, [(_as_decision(record), record) for record in document.decisions]
    except (msgspec.ValidationError, UnicodeError) as error:
        raise LabelcheckError(f"{location} is no review file of labelcheck's: {error}") from None
    except BadInput as error:  # To go on without it would take dropped samples back into training.
        raise LabelcheckError(f"the decisions cannot be read: {error}. Mend the file, or restore it from git") from None


def _as_decision(record: Any) -> Decision:
    return msgspec.convert(record, Decision)


def store(location: str, decisions: Sequence[Decision], replaced: Iterable[Decision] = ()) -> None:
    """Each takes the place of an older one about the same sample, and of those in `replaced`."""
    with locked(Path(location).parent):
        raw, records = _read(location) if os.path.lexists(location) else ({"version": VERSION}, [])
        gone = {_subject(each) for each in (*decisions, *replaced)}
        records = [(each, record) for each, record in records if _subject(each) not in gone]
        newest = {_subject(each): each for each in decisions}
        records += [(each, msgspec.to_builtins(each)) for each in newest.values()]
        records.sort(key=lambda pair: (pair[0].files, pair[0].sample))
        write(location, json_lines({**raw, "decisions": [record for _, record in records]}), _KIND)


def _subject(decision: Decision) -> object:
    return decision.content.images or decision.content.labels, decision.files, decision.sample
