"""Layer the settings: flags replace the config's values, and the config a preset's.

A trainer's config lies just below the layer that names it.
"""

import glob
import logging
import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from labelcheck.errors import LabelcheckError, unknown
from labelcheck.files.paths import PathLike, absolute, folder_of, is_url, joined, slashed
from labelcheck.files.stores import is_file
from labelcheck.model.loader import VOID_MARKERS
from labelcheck.settings.config import CONFIG_NAME, marks_a_mapped_copy, nearest_config, read_config
from labelcheck.settings.options import OPTIONS, Invocation, Origin, Settings, key_of
from labelcheck.settings.presets import PRESETS, Preset
from labelcheck.settings.tables import COLORS

Layer = dict[str, Any]


def resolve(
    flags: Mapping[str, Any], root: str, config: PathLike | None = None, rules: Collection[str] | None = None
) -> Settings:
    """The settings for the folder or URL `root`. All their paths and globs are absolute, or relative to the root.

    With `os.devnull` for the config, none is read. Names of rules are checked against `rules`, if given.
    """
    remote = is_url(root)
    found = config or nearest_config(Path.cwd() if remote else Path(root))
    file = absolute(os.fspath(found)) if found and config != os.devnull else None
    given = parse(flags, Path(), "--", rules)
    invocation = Invocation(
        (), dict(given), os.fspath(config) if config and file != f"{root}/{CONFIG_NAME}" * remote else None
    )
    if "split_file" in given:
        given["split_file"] = tuple(_locate(name, root) for name in given["split_file"])
    configured = _from_config(file, rules, anchored=not remote) if file else {}
    for name in _moot_pins(given, is_at_config=remote or (file is not None and folder_of(file) == root)):
        configured.pop(name, None)
    presets = [PRESETS[name] for name in (configured | given).get("preset", ())]
    trainer, trained = _from_trainer(given, configured, file)
    layers: list[tuple[Origin, Layer]] = [("preset", parse(preset.settings, Path(), "preset ")) for preset in presets]
    stored: list[tuple[Origin, Layer]] = [("config", configured), ("trainer", trained)]
    layers += [*(stored if "from_" in given else reversed(stored)), ("flag", given)]
    if "classes" in given and given.get("task", "segmentation") != "segmentation":
        logging.getLogger("labelcheck").warning("--classes has no effect on --task %s, which has none", given["task"])

    merged: Layer = {}
    for _, layer in layers:
        merged = _overlay(merged, layer)
    origins = {name: origin for origin, layer in layers for name in layer if name in merged}
    if merged.get("quick") and merged.get("deep"):
        raise LabelcheckError("--quick does not read the photos' pixels, and --deep needs them. Leave one out")
    if "task" not in merged and (task := _implied_task(merged)):
        merged["task"] = task
    merged |= implied_by_steps(merged)
    tables = [table.names for table in (merged.get("colors"), merged.get("map")) if table]
    presets += [trainer] if trainer else []
    names: Mapping[int, str] = next(filter(None, reversed([*(preset.names for preset in presets), *tables])), {})
    if file and "pair" in configured and "pair" not in given:
        merged["pair_base"] = root if remote else folder_of(file)
    return Settings(
        **merged,
        trainer=trainer,
        config_file=file,
        is_mapped_copy=bool(file and marks_a_mapped_copy(file)),
        names=names,
        origins=origins,
        invocation=invocation,
    )


def _moot_pins(given: Layer, *, is_at_config: bool) -> tuple[str, ...]:
    """A config's pins are about the whole dataset, with the labels that it chooses itself."""
    if given.keys() & {"images", "labels", "pair", "image_key", "label_key"}:
        return "splits", "requires", "encoding"
    return () if is_at_config and not given.keys() & {"exclude", "split_file"} else ("splits", "requires")


def edition_for(settings: Settings, labels: Iterable[str]) -> Layer:
    """What a preset sets for labels of these names, except where the user has chosen."""
    editions = {pattern: raw for preset in settings.presets for pattern, raw in preset.editions.items()}
    paths = list(labels) if editions else []
    layer: Layer = {}
    for pattern, raw in editions.items():
        if any(map(re.compile(pattern).search, paths)):
            layer |= parse(raw, Path(), "preset ")
    return {name: value for name, value in layer.items() if not settings.is_chosen(name)}


def parse(raw: Mapping[str, Any], base: Path, prefix: str, rules: Collection[str] | None = None) -> Layer:
    """Checks names and values. `prefix` starts each message, to say where the mistake is."""
    layer = {}
    for key, value in raw.items():
        name = "from_" if key == "from" else key.replace("-", "_")
        if name not in OPTIONS:
            error = unknown("setting", key, map(key_of, OPTIONS))
            raise LabelcheckError(f"{prefix.strip('-')}{error}")
        if value is not None:
            try:
                layer[name] = OPTIONS[name].parse(value, base)
                if rules is not None:
                    _check_rules(name, layer[name], rules)
            except LabelcheckError as error:
                raise LabelcheckError(f"{prefix}{key_of(name)}: {error}") from None
    if layer.get("task", "segmentation") not in ("segmentation", "instance") and layer.get("classes", 0) > 2:
        raise LabelcheckError(f"{prefix}task {layer['task']} has targets from 0 to 1, not {layer['classes']} classes")
    return layer


def _check_rules(setting: str, value: Any, rules: Collection[str]) -> None:
    for name in OPTIONS[setting].rules_in(value):
        if name not in rules:
            raise unknown("rule", name, rules)


def _from_trainer(given: Layer, configured: Layer, file: str | None) -> tuple[Preset | None, Layer]:
    if not (location := (configured | given).get("from_")):
        return None, {}
    from labelcheck.settings.trainers import read_trainer

    prefix = "--from: " if "from_" in given else f"{file}: from: "
    try:
        trainer = read_trainer(location, may_run_code="from_" in given)
    except LabelcheckError as error:
        raise type(error)(f"{prefix}{error}") from None
    return trainer, parse(trainer.settings, Path(), prefix)


def _from_config(file: str, rules: Collection[str] | None, *, anchored: bool) -> Layer:
    raw = read_config(file)
    if ":" in str(raw.get("reader")):
        raise LabelcheckError(f"{file}: reader: a config never runs code. Pass your function with --reader")
    if "quick" in raw:
        raise LabelcheckError(f"{file}: quick: it would weaken every later scan. Pass --quick where you want it")
    home = folder_of(file) or "/"
    for key in ("colors", "map") if is_url(file) else ():
        if isinstance(name := raw.get(key), str) and "." in name and "=" not in name:
            raw[key] = f"{home}/{name}"
    layer = parse(raw, Path(home), f"{file}: ", rules)
    folder = glob.escape(home)

    def anchor(pattern: str, *, anywhere: bool = False) -> str:
        return pattern if not anchored or (anywhere and "/" not in pattern) else joined(folder, pattern)

    for name in layer.keys() & {"images", "labels", "exclude"}:
        layer[name] = tuple(anchor(pattern, anywhere=name == "exclude") for pattern in layer[name])
    if "per_path_disable" in layer:
        layer["per_path_disable"] = tuple((anchor(g, anywhere=True), off) for g, off in layer["per_path_disable"])
    if "split_file" in layer:
        layer["split_file"] = tuple(
            name if is_url(name) else slashed(os.path.join(home, name)) for name in layer["split_file"]
        )
    return layer


def _locate(name: str, root: str) -> str:
    """A split file is relative to the root, or else to the current folder, where the shell completes it."""
    inside = f"{root}/{name}"
    if is_url(name):
        return name
    return absolute(name) if _exists(name) and not _exists(inside) else joined(root, name)


def _exists(location: str) -> bool:
    return os.path.exists(location) or is_file(location)


def _overlay(lower: Layer, upper: Layer) -> Layer:
    merged = lower | upper
    if "classes" in upper and "task" not in upper:
        merged["task"] = "segmentation"
    if merged.get("task", "segmentation") != "segmentation":
        merged.pop("classes", None)
    return merged


def _implied_task(layer: Layer) -> str | None:
    if "scale" in layer:
        return "binary"
    return "segmentation" if any(layer.get(name) for name in ("colors", "map", "reduce_zero_label")) else None


def implied_by_steps(layer: Layer) -> Layer:
    """The classes that follow from the loader's last step. A published table says nothing of the user's model."""
    classes, colors = layer.get("classes"), layer.get("colors")
    if layer.get("threshold") and (classes or 0) > 2:
        raise LabelcheckError(f"--threshold makes two classes out of {classes}")
    if classes or layer.get("task") != "segmentation":
        return {}
    if layer.get("threshold"):
        return {"classes": 2}
    if not colors or colors.source in COLORS or layer.get("map") or layer.get("reduce_zero_label"):
        return {}
    ids = set(colors.ids.values())
    voids = layer.get("ignore") or tuple(value for value in ids & VOID_MARKERS if value < 0 or value - 1 not in ids)
    return {"classes": max([1, *ids.difference(voids)]) + 1, "ignore": voids}
