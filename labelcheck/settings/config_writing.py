"""Write settings as a `labelcheck.toml`."""

import glob
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from labelcheck.errors import LabelcheckError
from labelcheck.files.paths import relative
from labelcheck.settings import Settings
from labelcheck.settings.layers import parse
from labelcheck.settings.options import key_of
from labelcheck.settings.tables import Table
from labelcheck.settings.trainers import is_code

_HEADER = "# Settings for labelcheck. The keys are the flags' names, and paths are relative to this file.\n"


def config_text(values: Mapping[str, Any]) -> bytes:
    lines = []
    for key, value in sorted(values.items(), key=lambda item: isinstance(item[1], dict)):  # Tables go last.
        if isinstance(value, list):  # On one line.
            value = ", ".join(tomli_w.dumps({"x": item}).removeprefix("x = ").strip() for item in value)
            lines.append(f"{key} = [{value}]\n")
        else:
            lines.append(tomli_w.dumps({key: value}))
    try:
        return "".join([_HEADER, *lines]).encode()
    except UnicodeEncodeError:
        raise LabelcheckError("a path is not valid UTF-8, so it cannot be written to a config") from None


def relative_glob(pattern: str, root: str) -> str:
    return relative(pattern, glob.escape(root)) if os.path.isabs(pattern) else pattern


def relative_globs(settings: Settings, root: str) -> dict[str, list[str]]:
    found = {
        name: [relative_glob(g, root) for g in getattr(settings, name)] for name in ("images", "labels", "exclude")
    }
    found["pair"] = list(settings.pair) if settings.pair_base in (None, root) else []
    found["split-file"] = [relative(path, root) for path in settings.split_file]
    return {name: patterns for name, patterns in found.items() if patterns}


def config_values(parsed: Mapping[str, Any], root: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in parsed.items():
        if isinstance(value, Table):
            value = relative(value.source, root) if os.path.isabs(value.source) else value.source
        elif name in ("baseline", "from_"):
            value = relative(value, root)
        values[key_of(name)] = list(value) if isinstance(value, tuple) else value or "none"
    return values


def flags_as_config(flags: Mapping[str, Any], settings: Settings, root: str) -> dict[str, Any]:
    values = config_values(parse(flags, Path(), "--"), root)
    if settings.trainer and is_code(settings.from_ or ""):  # A config may not run it, so it gets the results.
        del values["from"]
        values = {**settings.trainer.settings, **values, "preset": [*settings.preset, "mmseg"]}
    return values | relative_globs(settings, root)
