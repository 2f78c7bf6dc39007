"""Read text as people save it: any common encoding, any line ending, any delimiter."""

import csv
import json
import math
import os
import re
import select
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from labelcheck.errors import BadInput, OverLimit, failure

MOST_BYTES = 1 << 30
MOST_LINE = 16_384
MOST_LEVELS = 64
"""How deeply JSON and TOML may nest. Code that walks a document may recurse."""

_PIPE_SECONDS = 2
_NO_WAIT = getattr(os, "O_NONBLOCK", 0)
_NO_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_LINE = re.compile(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")
# A comment, though not a colour or a spreadsheet's error; Excel's hint; a Markdown fence.
_NO_CONTENT = re.compile(r'#(?![0-9a-fA-F]{6}\b|N/A|[A-Z/0]+[!?])|"?sep=.?"?$|```')
_FENCED = re.compile(r"^[ \t\ufeff]*```[^`\r\n]*[\r\n](.*?)^[ \t]*```", re.DOTALL | re.MULTILINE)
_REMARK = re.compile(r"^[ \t]*(?:#|//)[ \t][^\r\n]*", re.MULTILINE)
_PADDING = " \t\r\n\ufeff\u00a0\u200b\x1a"


def read_bytes(path: str | Path, limit: int = MOST_BYTES) -> bytes:
    """The content of a file that the user named. It may be a pipe, as from the shell's `<(...)`."""
    pieces, size = [], 0
    try:
        # A plain `open` would wait for ever on a pipe that has no writer.
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | _NO_WAIT)) as file:
            state = os.fstat(file.fileno())
            require_size(state.st_size, limit, path)
            if is_pipe := stat.S_ISFIFO(state.st_mode):
                select.select([file], [], [], _PIPE_SECONDS)
            if _NO_WAIT:
                os.set_blocking(file.fileno(), True)
            while piece := file.read(max(state.st_size - size, 1 << 16)):
                pieces.append(piece)
                require_size(size := size + len(piece), limit, path)
    except OSError as error:
        raise failure(f"read {path}", error) from None
    if is_pipe and not pieces:
        raise BadInput(f"cannot read {path}: it is a pipe, and nothing was written to it")
    return b"".join(pieces)


def require_size(size: int, limit: int, name: str | Path) -> None:
    if size > limit:
        raise OverLimit(f"{name} is larger than {limit / (1 << 20):,g} MiB, the limit for a file of its kind")


def decode(data: bytes, name: str) -> str:
    from charset_normalizer import from_bytes  # It is slow to import, and many scans read no text.

    # Names are no prose. Left to judge how likely a text looks, the library misreads or refuses short lists.
    reading = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, steps=1, chunk_size=1).best()
    if reading is None:
        raise BadInput(f"{name} is cut short, or is not text in UTF-8, UTF-16, UTF-32 or Windows-1252")
    text = str(reading)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise BadInput(f"{name}, line {line}: a NUL byte, so this is not a text file")
    return text


def storage_of(data: bytes, text: str) -> tuple[bytes, str]:
    """The byte order mark and the encoding with which `data` holds `text`."""
    for encoding in ("utf-8", "cp1252", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
        body = text.encode(encoding, "replace")
        if data in (body, "\ufeff".encode(encoding, "replace") + body):
            return data[: len(data) - len(body)], encoding
    return b"", "utf-8"


def edited(data: bytes, text: str, new_text: str) -> bytes:
    """`new_text`, stored as `text` is in `data`."""
    mark, encoding = storage_of(data, text)
    return mark + new_text.encode(encoding, "replace")


def raw_lines(text: str) -> list[str]:
    """Every line with its own ending."""
    return _LINE.findall(text)


def content_lines(text: str) -> Iterator[tuple[int, str]]:
    """The number and text of each line that holds data."""
    for number, raw in enumerate(raw_lines(text), 1):
        line = raw.strip(_PADDING)
        if line.strip(",;") and not _NO_CONTENT.match(line):
            yield number, line


def unwrapped(text: str) -> str:
    """With spaces in place of comment lines, and of all that is outside Markdown fences. No character moves."""

    def blank(part: str) -> str:
        return re.sub(r"[^\r\n]", " ", part)

    parts: list[str] = []
    at = 0
    for fence in _FENCED.finditer(text) if "```" in text else ():
        parts += blank(text[at : fence.start(1)]), fence[1]
        at = fence.end(1)
    if parts:
        text = "".join([*parts, blank(text[at:])])
    return _REMARK.sub(lambda remark: blank(remark[0]), text)


def require_short(line: str, name: str, number: int) -> None:
    if len(line) > MOST_LINE:
        raise OverLimit(f"{name}, line {number}: longer than {MOST_LINE:,} characters, the limit for a line")


def cells(line: str, delimiter: str) -> list[str]:
    """The fields of one line, where quotes may protect the delimiter."""
    if '"' not in line:
        return [cell.strip(_PADDING) for cell in line.split(delimiter)]
    try:
        return [cell.strip(_PADDING) for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error:
        return [line]


def parse_json(text: str, name: str, pairs: Callable[[list[tuple[str, Any]]], Any] | None = None) -> Any:
    """`pairs` makes each object from its keys and values, in place of `dict`."""
    try:
        document = json.loads(text.strip(_PADDING), object_pairs_hook=pairs)
    except json.JSONDecodeError as error:
        line = error.lineno + text.count("\n", 0, len(text) - len(text.lstrip(_PADDING)))
        raise BadInput(f"{name}, line {line}: not valid JSON ({error.msg})") from None
    except RecursionError:
        raise too_deep(name) from None
    except BadInput:
        raise
    except ValueError:
        raise BadInput(f"{name}: a number has thousands of digits") from None
    if _is_too_deep(text):
        raise too_deep(name)
    return document


def too_deep(name: str | Path) -> BadInput:
    return OverLimit(f"{name} is nested too deeply: the limit is {MOST_LEVELS} levels")


def _is_too_deep(valid_json: str) -> bool:
    """Peels off the innermost brackets, level by level. That is far quicker than a walk through the document."""
    marks = re.sub(rb"\\.", b"", valid_json.encode(errors="replace"))
    marks = marks.translate(bytes.maketrans(b"{}", b"[]"), _NO_STRUCTURE).replace(b'""', b"")
    marks = re.sub(rb'"[^"]*"', b"", marks)
    for _ in range(MOST_LEVELS):
        marks = marks.replace(b"[]", b"")
    return bool(marks)


def read_json(path: str | Path) -> Any:
    return parse_json(decode(read_bytes(path), str(path)), str(path))
