"""Find and read `labelcheck.toml`, or `[tool.labelcheck]` in `pyproject.toml`."""

import os
import re
import sys
from pathlib import Path
from typing import Any

from labelcheck.errors import BadInput
from labelcheck.files import textfile
from labelcheck.files.paths import PathLike, is_url, slashed
from labelcheck.files.stores import is_file, read_anywhere

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

CONFIG_NAME = "labelcheck.toml"
COPY_MARK = b"# This folder is a copy that labelcheck fix wrote.\n"
"""The first line of such a copy's config."""
UNMAPPED_MARK = b"# No id map has been applied to its labels.\n"
"""The second line, where that is so."""
CONFIG_NAMES = (CONFIG_NAME, "pyproject.toml")
_MOST_BYTES = 1 << 20
_STRING_OR_COMMENT = re.compile(
    r'"""(?:\\.|[^\\])*?(?:"{3,5}|\\?\Z)|"(?:\\.|[^"\\\n])*"?' r"|'''.*?(?:'{3,5}|\Z)|'[^'\n]*'?|#[^\n]*", re.DOTALL
)


def config_in(folder: Path) -> Path | None:
    own, project = (folder / name for name in CONFIG_NAMES)
    if os.path.lexists(own) or is_file(slashed(own)):  # Even a dangling link. To pass it over would drop every setting.
        return own
    # Another project's broken or private pyproject.toml is none of our business.
    readable = os.path.isfile(project) and os.access(project, os.R_OK)
    if readable and b"labelcheck" in textfile.read_bytes(project) and _section(_document(project)) is not None:
        return project
    return None


def nearest_config(folder: Path) -> Path | None:
    return next(filter(None, map(config_in, (folder, *folder.parents))), None)


def read_config(path: PathLike) -> dict[str, Any]:
    document = _document(path)
    section = _section(document)
    if section is None and os.path.basename(path) == "pyproject.toml":
        raise BadInput(f"{path} has no [tool.labelcheck] table")
    return document if section is None else section


def _section(document: dict[str, Any]) -> dict[str, Any] | None:
    tool = document.get("tool")
    section = tool.get("labelcheck") if isinstance(tool, dict) else None
    return section if isinstance(section, dict) else None


def _document(path: PathLike) -> dict[str, Any]:
    text = textfile.decode(read_anywhere(os.fspath(path), _MOST_BYTES), str(path))
    text = "\n".join(line.rstrip("\r\n") for line in textfile.raw_lines(text)) + "\n"
    # tomllib needs time and memory in the square of a dotted key's length.
    if any(key.count(".") > textfile.MOST_LEVELS for key in re.split(r"[=,\n]", _STRING_OR_COMMENT.sub("", text))):
        raise textfile.too_deep(str(path))
    try:
        document = tomllib.loads(text)
    except ValueError as error:
        raise BadInput(f"{path} is not valid TOML: {error}") from None
    except RecursionError:
        raise textfile.too_deep(str(path)) from None
    level: list[Any] = [document]
    for _ in range(textfile.MOST_LEVELS):
        inside = (item for part in level for item in (part.values() if isinstance(part, dict) else part))
        level = [item for item in inside if isinstance(item, dict | list)]
    if level:
        raise textfile.too_deep(str(path))
    return document


def marks_a_copy(config: PathLike) -> bool:
    return _first_lines(config)[:1] == [COPY_MARK.strip()]


def marks_a_mapped_copy(config: PathLike) -> bool:
    return marks_a_copy(config) and UNMAPPED_MARK.strip() not in _first_lines(config)


def _first_lines(config: PathLike) -> list[bytes]:
    is_there = is_url(location := os.fspath(config)) or is_file(location)
    return read_anywhere(location, _MOST_BYTES).splitlines()[:2] if is_there else []
