"""JSON with one record on each line, so that it diffs and greps well."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec


def json_lines(fields: Mapping[str, Any]) -> Iterator[bytes]:
    opener = b"{"
    for key, value in fields.items():
        yield b"%b\n  %b: " % (opener, _line(key))
        yield from _array(value) if isinstance(value, list | Iterator) else [_line(value)]
        opener = b","
    yield b"\n}\n"


def _array(items: Iterable[Any]) -> Iterator[bytes]:
    opener = b"["
    for item in items:
        yield b"%b\n    %b" % (opener, _line(item))
        opener = b","
    yield b"[]" if opener == b"[" else b"\n  ]"


def _line(value: Any) -> bytes:
    try:
        return msgspec.json.format(msgspec.json.encode(value), indent=0)
    except UnicodeEncodeError:
        # A byte of a name that is not UTF-8 becomes \udcXX, which Python reads back as the same name.
        return json.dumps(msgspec.to_builtins(value), ensure_ascii=False).encode(errors="backslashreplace")
