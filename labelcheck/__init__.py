"""Check image and mask datasets before training. The names in `__all__` are the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from labelcheck.api import scan
    from labelcheck.errors import LabelcheckError
    from labelcheck.files.loading import Quarantine, load_quarantine
    from labelcheck.loader.checking import check_dataset, replay
    from labelcheck.loader.guard.criterion import guard
    from labelcheck.model.findings import Diagnosis, Finding
    from labelcheck.report.public import Report

__version__ = "0.1.0"
__all__ = [
    "Diagnosis",
    "Finding",
    "LabelcheckError",
    "Quarantine",
    "Report",
    "__version__",
    "check_dataset",
    "guard",
    "load_quarantine",
    "replay",
    "scan",
]

_HOMES = {
    "Diagnosis": "model.findings",
    "Finding": "model.findings",
    "LabelcheckError": "errors",
    "Quarantine": "files.loading",
    "Report": "report.public",
    "check_dataset": "loader.checking",
    "guard": "loader.guard.criterion",
    "load_quarantine": "files.loading",
    "replay": "loader.checking",
    "scan": "api",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that workers and data loaders pay only for what they call.
    if name not in _HOMES:
        raise AttributeError(f"module 'labelcheck' has no attribute {name!r}")
    return getattr(import_module(f"labelcheck.{_HOMES[name]}"), name)
