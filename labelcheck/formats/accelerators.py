"""A library that only makes a scan faster. Without it, the verdicts are the same."""

from importlib import import_module
from typing import Any

try:
    simplejpeg: Any = import_module("simplejpeg")
except (ImportError, ValueError):  # The second is a build for another NumPy.
    simplejpeg = None
