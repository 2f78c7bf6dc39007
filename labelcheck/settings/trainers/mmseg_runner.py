"""A script that runs an MMSegmentation config, and prints what it holds as JSON.

It has a process of its own, since a config may print, exit, or import PyTorch.
"""

import inspect
import json
import os
import sys
from collections.abc import Mapping
from importlib import import_module
from typing import Any


def main(path: str) -> None:
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    config_class = import_module("mmengine.config").Config
    sys.path.append(os.getcwd())  # For `custom_imports`, as when training starts from the project's folder.
    config = config_class.fromfile(path)
    with answer:
        json.dump({key: _plain(config.get(key)) for key in config}, answer)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        plain = {str(key): _plain(item) for key, item in value.items()}
        return _dataset_defaults(value.get("type")) | plain if "pipeline" in value else plain
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int | float | None) else getattr(value, "__name__", str(value))


def _dataset_defaults(kind: Any) -> dict[str, Any]:
    """What the dataset's class adds to the config. Nothing, if MMSegmentation or the class cannot be imported."""
    try:
        import_module("mmseg.datasets")
        found = import_module("mmseg.registry").DATASETS.get(kind) if isinstance(kind, str) else kind
        defaults = {"class_names": list(found.METAINFO.get("classes", ()))}
        for parent in reversed(found.__mro__):
            for name, parameter in inspect.signature(parent.__init__).parameters.items():
                if (
                    name in ("reduce_zero_label", "img_suffix", "seg_map_suffix")
                    and parameter.default is not parameter.empty
                ):
                    defaults[name] = parameter.default
    except Exception:
        return {}
    return defaults


if __name__ == "__main__":
    main(sys.argv[1])
