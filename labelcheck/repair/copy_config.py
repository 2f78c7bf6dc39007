"""The config of a repaired copy."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from labelcheck.report.public import Report
from labelcheck.settings import Settings
from labelcheck.settings.config import COPY_MARK, UNMAPPED_MARK
from labelcheck.settings.config_writing import config_text, relative_glob, relative_globs


def void_value(report: Report) -> int:
    """What all ignored values become, since a loss skips only one. A PNG cannot hold a negative one."""
    settings, held = report.settings, {count.value for count in report.classes}
    usable = [value for value in settings.ignored if value >= 0 or not settings.has_ids]
    return max(usable, default=255 if (settings.classes or 0) <= 255 and "255" not in held else 65535)


def config_of(report: Report, settings: Mapping[str, Any]) -> list[bytes]:
    given = report.settings
    is_mapped = given.map or given.reduce_zero_label or given.is_mapped_copy
    return [COPY_MARK, b"" if is_mapped else UNMAPPED_MARK, config_text(settings)]


def list_names(report: Report) -> dict[str, str]:
    """Where each split file goes in the copy. Those from outside the dataset go to its top."""
    names = {name: name for name in report.dataset.split_files if not os.path.isabs(name)}
    for number, name in enumerate(filter(os.path.isabs, report.dataset.split_files), 1):
        base = os.path.basename(name)
        names[name] = f"lists-{number}/{base}" if base in names.values() else base
    return {name: names[name] for name in report.dataset.split_files}


def settings_for_copy(report: Report, *, has_new_names: bool) -> dict[str, Any]:
    """What is left of the settings once the loader's steps are in the files."""
    settings = report.settings
    # The loader's default ignore value matters only where a label holds it.
    held = {count.value for count in report.classes}
    ignored = settings.ignored | {value for value in settings.loader.ignored if str(value) in held}
    ignore = [void_value(report)] if ignored else []
    layout = relative_globs(replace(settings, split_file=()), report.root)
    if has_new_names and "labels" in layout:
        layout["labels"] = [re.sub(r"(\*[^/]*)\.\w+$", r"\1.png", pattern) for pattern in layout["labels"]]
    plain = {
        "preset": ["nnunet"] if report.dataset.description else None,
        "task": settings.task,
        "classes": settings.classes,
        "ignore": ignore,
        "scale": settings.scale,
        "runs": settings.runs,
        "resizes": settings.resizes,
        "image-reader": "opencv" if settings.image_library == "opencv" else None,
        **layout,
        "image-key": list(settings.image_key),
        "label-key": list(settings.label_key),
        "split-file": list(list_names(report).values()) if settings.split_file else None,
        "disable": list(settings.disable),
        "group-by": settings.group_by,
        "deep": settings.deep,
        "max-pixels": settings.max_pixels if settings.max_pixels != Settings.max_pixels else None,
        "severity": dict(settings.severity),
        "per-path-disable": {
            relative_glob(glob, report.root): list(rules) for glob, rules in settings.per_path_disable
        },
    }
    return {key: value for key, value in plain.items() if value}
