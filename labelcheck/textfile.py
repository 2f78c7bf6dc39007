"""Read text as people save it: any common encoding, any line ending, any delimiter."""

import codecs
import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from labelcheck.errors import LabelcheckError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_LINE = re.compile(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")
# A comment, though not a colour or a spreadsheet's error; Excel's hint; a Markdown fence.
_NO_CONTENT = re.compile(r'#(?![0-9a-fA-F]{6}\b|N/A|[A-Z/0]+[!?])|"?sep=.?"?$|```')
_PADDING = " \t\r\n\ufeff\u00a0\u200b\x1a"


def read_bytes(path: str | Path) -> bytes:
    """The content of a file that the user named."""
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise LabelcheckError(f"cannot read {path}: {error.strerror}") from None


def encoding_of(data: bytes) -> tuple[bytes, str]:
    """The byte order mark, if any, and the encoding."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return mark, encoding
    head = data[:200]
    if head.count(0) * 3 > len(head):
        return b"", "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    return b"", "utf-8"


def decode(data: bytes, name: str) -> str:
    """Bytes that are not UTF-8 are kept as surrogates, which is how Python spells them in file names too."""
    mark, encoding = encoding_of(data)
    try:
        text = data[len(mark) :].decode(encoding, "surrogateescape")
    except UnicodeDecodeError:
        raise LabelcheckError(f"{name} is cut short, or is not {encoding} text as its first bytes say") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise LabelcheckError(f"{name}, line {line}: a NUL byte, so this is not a text file")
    return text


def as_windows_text(text: str) -> str:
    """Reads the bytes that were not UTF-8 as Windows-1252, which is what Excel writes."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-8", "surrogateescape").decode("cp1252", "replace")
    return text


def raw_lines(text: str) -> list[str]:
    """Every line with its own ending."""
    return _LINE.findall(text)


def content_lines(text: str) -> Iterator[tuple[int, str]]:
    """The number and text of each line that holds data."""
    for number, raw in enumerate(raw_lines(text), 1):
        line = raw.strip(_PADDING)
        if line.strip(",;") and not _NO_CONTENT.match(line):
            yield number, line


def cells(line: str, delimiter: str) -> list[str]:
    """The fields of one line, where quotes may protect the delimiter."""
    if '"' not in line:
        return [cell.strip(_PADDING) for cell in line.split(delimiter)]
    try:
        return [cell.strip(_PADDING) for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error:
        return [line]


def parse_json(text: str, name: str) -> Any:
    try:
        return json.loads(text.strip(_PADDING))
    except json.JSONDecodeError as error:
        raise LabelcheckError(f"{name}, line {error.lineno}: not valid JSON ({error.msg})") from None
    except RecursionError:
        raise LabelcheckError(f"{name}: the JSON is nested too deeply") from None


def read_json(path: str | Path) -> Any:
    return parse_json(decode(read_bytes(path), str(path)), str(path))
