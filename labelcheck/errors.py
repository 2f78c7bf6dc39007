"""The exceptions that reach a user."""

import errno
from collections.abc import Iterable

_OF_THE_MACHINE = frozenset(
    getattr(errno, name)
    for names in (
        "ENOSPC EDQUOT EFBIG EROFS",  # No room to write.
        "EMFILE ENFILE ENOMEM ENOBUFS ENOLCK EAGAIN",  # A resource has run out.
        "EIO ENODEV ESTALE EREMOTEIO EKEYEXPIRED ENOKEY",  # A disk or a mount has failed.
        "ENOTCONN ESHUTDOWN ETIMEDOUT ECONNABORTED ECONNREFUSED ECONNRESET",
        "ENETDOWN ENETRESET ENETUNREACH EHOSTDOWN EHOSTUNREACH",
    )
    for name in names.split()
    if hasattr(errno, name)
)


class LabelcheckError(ValueError):
    """The job could not be done. The message says why, and the command exits with status 2."""


class BadInput(LabelcheckError):
    """A file cannot be used. A handler may go on without it, and turn this into a finding or a note."""


class OverLimit(BadInput):
    """The file may be sound, but it is past one of our limits."""


class Unsupported(OverLimit):
    """The file may be sound, but it is stored in a way that is not read."""


class Damaged(BadInput):
    """The bytes of a file cannot be had whole from the file that holds it."""


class NotFetched(BadInput):
    """Only a link stands where the file should be."""


class MachineFault(LabelcheckError):
    """The machine failed, and not the data. It ends the job: no handler may turn it into a finding or a note."""


def machine_cause(error: BaseException | None) -> str | None:
    """How the machine failed, if it did. A reader may have wrapped that in an exception that blames the file."""
    while error:
        if isinstance(error, MachineFault):
            return str(error)
        if isinstance(error, OSError) and error.errno in _OF_THE_MACHINE:
            return error.strerror or str(error)
        error = error.__context__
    return None


def failure(action: str, error: OSError) -> LabelcheckError:
    """The error for an action, such as "read x.txt", that the system refused."""
    kind = MachineFault if machine_cause(error) else BadInput
    return kind(f"cannot {action}: {error.strerror or error}")


def unknown(what: str, name: str, known: Iterable[str]) -> LabelcheckError:
    """The error for a misspelt name, which offers the nearest known one."""
    from difflib import get_close_matches

    names = sorted(known)
    nearest = get_close_matches(name.lower(), names, n=1, cutoff=0.5)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(names)}"
    return LabelcheckError(f"unknown {what} '{name}'; {hint}")


def install_hint(package: str, extra: str) -> str:
    """How to get an optional feature. The project is installed from a clone, not from an index."""
    return f"run `pip install {package}` (the labelcheck[{extra}] extra)"
