"""Numbers, lists and names as they appear in messages."""

import re
from collections.abc import Iterable, Mapping, Sequence

from labelcheck.model.facts import Number

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plural(count: int, noun: str, many: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def number(value: Number) -> str:
    """A value with the digits that tell it from its neighbours, also in float32."""
    if isinstance(value, int):
        return str(value) if abs(value) < 1 << 64 else f"{value:.8g}"
    if value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    short = f"{value:.8g}"
    return repr(value) if short.lstrip("-").isdecimal() else short


def listing(items: Sequence[str], limit: int = 6) -> str:
    shown = ", ".join(items[:limit])
    return f"{shown} and {len(items) - limit:,} more" if len(items) > limit else shown


def ranges(values: Iterable[Number], limit: int = 6) -> str:
    """Such as `3, 19-28, 255`."""
    ordered = sorted(set(values))
    spans: list[list[Number]] = []
    for value in ordered:
        if spans and spans[-1][0] >= 0 and value == spans[-1][1] + 1 and value % 1 == 0:
            spans[-1][1] = value
        elif len(spans) == limit:
            break
        else:
            spans.append([value, value])
    text = ", ".join([number(a) if a == b else f"{number(a)}-{number(b)}" for a, b in spans])
    return f"{text} ... {number(ordered[-1])}" if spans and spans[-1][1] < ordered[-1] else text


def class_name(value: Number | str, names: Mapping[int, str]) -> str:
    """Such as `road (0)`, or `class 7`. Some formats give a class only its name."""
    name = names.get(value) if isinstance(value, int) else None
    return f"{name} ({value})" if name else value if isinstance(value, str) else f"class {number(value)}"


def size(shape: Sequence[int]) -> str:
    """Width first."""
    return "x".join(map(str, reversed(shape)))


def file_size(size: int) -> str:
    unit, shift = ("GiB", 30) if size >= 1 << 30 else ("MiB", 20) if size >= 1 << 20 else ("KiB", 10)
    return f"{size / (1 << shift):,g} {unit}"


def printable(text: str) -> str:
    """Spells out control characters and undecodable bytes, so that a file name cannot steer a terminal."""
    return _UNPRINTABLE.sub(_escape, text)


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code - 0xDC00:02x}" if 0xDC80 <= code <= 0xDCFF else match[0].encode("unicode_escape").decode()
