"""The libraries that read the rarer formats: how one is imported, and what its exceptions mean."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from labelcheck.errors import install_hint
from labelcheck.formats.refusals import Budget, Refusal, corrupt, describe
from labelcheck.formats.table import BY_NAME
from labelcheck.model.facts import UNSUPPORTED


def library_for(format: str, extra: str) -> Any:
    """Without it, the file is counted as not checked."""
    name = BY_NAME[format].library
    try:
        return import_module(name)
    except ImportError:
        raise Refusal(UNSUPPORTED, f"{format} files need {name}: {install_hint(name, extra)}", lasting=False) from None


@contextmanager
def blaming_the_file(library: str) -> Iterator[None]:
    """A library's exceptions for a damaged file can be of any type."""
    try:
        yield
    except Budget.SIGNALS:
        raise
    except Exception as error:
        raise corrupt(f"{library} cannot read it: {describe(error)}") from None
