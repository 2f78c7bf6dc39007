"""The command line: each command parses flags, calls one function, and prints.

Each command imports what it needs when it runs, so that start-up stays quick.
"""

import atexit
import gc
import logging
import os
import signal
import sys

from labelcheck.errors import LabelcheckError


def main() -> None:
    """The one place where exceptions become a short message and an exit status."""
    # The records of a large dataset hold no cycles, and looking for some would take a third of the time.
    gc.set_threshold(200_000, 50, 100)
    atexit.register(gc.freeze)  # Or Python would search all its objects for cycles before it ends.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        if os.environ.get("LABELCHECK_DEBUG") and not isinstance(error, LabelcheckError):
            raise
        sys.stderr.write(_message(error) + "\n")
        sys.exit(2)


def _run() -> None:
    """Not through typer's own `main`: after an EOFError or a broken pipe it ends with 1, which blames the data."""
    import typer

    from labelcheck.cli import terminal
    from labelcheck.cli.app import build

    logging.getLogger("labelcheck").addHandler(terminal.Notices())
    arguments = sys.argv[1:]
    app = build(arguments)
    try:
        with app.make_context("labelcheck", arguments) as context:
            app.invoke(context)
    except typer.Exit as end:
        sys.exit(end.exit_code)
    except typer.TyperException as error:
        error.show()  # type: ignore[attr-defined]  # Usage errors have it, but their class is private.
        sys.exit(2)
    sys.exit(0)


def _message(error: Exception) -> str:
    from labelcheck.phrases import printable

    if isinstance(error, LabelcheckError):
        text = str(error)
    elif isinstance(error, OSError):
        text = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    else:
        text = f"internal error ({type(error).__name__}: {error}). LABELCHECK_DEBUG=1 shows where"
    # Messages indent their own further lines. Any other line break comes from a name.
    return "labelcheck: " + "\n  ".join(map(printable, text.split("\n  ")))
