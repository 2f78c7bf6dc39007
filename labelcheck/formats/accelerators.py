"""Libraries that only make a scan faster. Without them, the verdicts are the same."""

from importlib import import_module
from typing import Any


def _if_installed(name: str) -> Any:
    try:
        return import_module(name)
    except (ImportError, ValueError):  # The second is a build for another NumPy.
        return None


simplejpeg = _if_installed("simplejpeg")
kornia_rs = _if_installed("kornia_rs")
