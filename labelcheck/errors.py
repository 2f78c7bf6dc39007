"""The one exception that reaches a user."""

from collections.abc import Iterable


class LabelcheckError(ValueError):
    """The job could not be done. The message says why, and the command exits with status 2."""


def unknown(what: str, name: str, known: Iterable[str]) -> LabelcheckError:
    """The error for a misspelt name, which offers the nearest known one."""
    from difflib import get_close_matches

    names = sorted(known)
    nearest = get_close_matches(name.lower(), names, n=1, cutoff=0.5)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(names)}"
    return LabelcheckError(f"unknown {what} '{name}'; {hint}")


def install_hint(extra: str) -> str:
    """How to get an optional feature. The project is installed from a clone, not from an index."""
    packages = {"dask": "distributed", "mat": "scipy", "nifti": "nibabel", "s3": "s3fs", "tiff": "imagecodecs"}
    return f"run `pip install {packages[extra]}` (the labelcheck[{extra}] extra)"
