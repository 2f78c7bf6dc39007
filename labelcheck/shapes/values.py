"""What the readers of all formats share: a file within limits, and its values as numbers and as text."""

import json
import math
from typing import Any, BinaryIO

from labelcheck import phrases
from labelcheck.formats.refusals import Refusal, refuse_pointer
from labelcheck.model.facts import UNSUPPORTED

MALFORMED = "malformed-annotation"


MOST_BYTES = 1 << 28
"""For the file of one image."""


def read_whole(file: BinaryIO, limit: int = MOST_BYTES) -> bytes:
    if file.seek(0, 2) > limit:
        message = f"it is over {phrases.file_size(limit)}, the limit for an annotation file of its kind"
        raise Refusal(UNSUPPORTED, message, cause="past-limit")
    file.seek(0)
    data = file.read()
    refuse_pointer(data)
    return data


def numbers(values: Any) -> list[float] | None:
    """None unless it is a list of nothing but numbers."""
    if not isinstance(values, list) or not {*map(type, values)} <= {int, float}:
        return None
    try:
        return list(map(float, values))
    except OverflowError:
        return [math.inf] * len(values)


def whole_number(value: Any) -> int | None:
    is_whole = type(value) in (int, float) and abs(value) < 1 << 62 and value % 1 == 0
    return int(value) if is_whole else None


def shown(value: Any) -> str:
    """A value of the file, short enough for a message."""
    text = json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
    return text if len(text) <= 40 else text[:37] + "..."


def as_text(value: Any) -> str:
    return str(value).encode(errors="replace").decode()
