"""Write settings, and the layout that was found, as a `labelcheck.toml`."""

import glob
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomli_w

from labelcheck.discovery import Source, discover
from labelcheck.errors import LabelcheckError
from labelcheck.find.words import SPLITS
from labelcheck.measure.stream import Measurer
from labelcheck.samples import Dataset
from labelcheck.settings import Settings
from labelcheck.settings.layers import parse
from labelcheck.settings.tables import Table

_HEADER = "# Settings for labelcheck. The keys are the flags' names, and paths are relative to this file.\n"
_WIDENINGS: tuple[Callable[[str], str], ...] = (
    lambda pattern: pattern.rpartition("/")[0] or "*",
    lambda pattern: re.sub(r"\.[^./]+$", ".*", pattern),
    lambda pattern: pattern,
)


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
    return os.path.relpath(pattern, glob.escape(root)) if os.path.isabs(pattern) else pattern


def relative_globs(settings: Settings, root: str) -> dict[str, list[str]]:
    found = {
        name: [relative_glob(g, root) for g in getattr(settings, name)] for name in ("images", "labels", "exclude")
    }
    found["split-file"] = [os.path.relpath(path, root) for path in settings.split_file]
    return {name: patterns for name, patterns in found.items() if patterns}


def pinned_flags(flags: Mapping[str, Any], settings: Settings, root: str) -> dict[str, Any]:
    """The flags as config values."""
    values: dict[str, Any] = {}
    for name, value in parse(flags, Path(), "--").items():
        if isinstance(value, Table):
            value = os.path.relpath(value.source, root) if os.path.isabs(value.source) else value.source
        elif name == "baseline":
            value = os.path.relpath(value, root)
        values[name.replace("_", "-")] = list(value) if isinstance(value, tuple) else value or "none"
    return values | relative_globs(settings, root)


def _for_any_split(pattern: str) -> str:
    parts = re.sub(r"\{[^{}]*\}", "*", pattern).split("/")
    return "/".join("*" if part.lower() in SPLITS else part for part in parts)


def pinned_layout(source: Source, dataset: Dataset, measurer: Measurer) -> dict[str, list[str]]:
    """The widest globs, so that new files match them too, which give the same samples. Empty if there are none."""
    found = {
        "images": [pairing.images for pairing in dataset.pairings if pairing.images],
        "labels": [part for pairing in dataset.pairings if pairing.labels for part in pairing.labels.split(" + ")],
    }
    for widen in _WIDENINGS:
        layout = {
            name: list(dict.fromkeys(widen(_for_any_split(pattern)) for pattern in patterns))
            for name, patterns in found.items()
            if patterns
        }
        if not all(len(patterns) <= 8 for patterns in layout.values()):
            break
        settings = replace(source.settings, images=tuple(layout.get("images", ())), labels=tuple(layout["labels"]))
        try:
            again = discover(replace(source, settings=settings), measurer)[0]
        except LabelcheckError:
            continue
        is_general = not {*layout["labels"]} & {*source.listing.pictures}
        if is_general and again.samples == dataset.samples:
            return layout
    return {}
