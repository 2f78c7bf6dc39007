"""The rules, by subject. Importing this package fills the registry."""

from importlib import import_module

from labelcheck.judge.registry import RULES

# In order: a later module may add checks to an earlier one's rules.
for _module in (
    "files",
    "labels",
    "loaders",
    "samples",
    "shapes",
    "dataset",
    "names",
    "targets",
    "shape_frames",
    "copies",
    "fits",
    "readers",
    "nnunet",
    "live",
):
    import_module(f"{__name__}.{_module}")

__all__ = ["RULES"]
