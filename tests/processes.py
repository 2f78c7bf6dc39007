"""Most of a small scan's time is the start of Python. So tests share processes, where those are not the point.

A test gets new processes if it has the mark `new_processes`, sets a variable that is read only at the start, or
gives a worker a relative path.
"""

import gc
import io
import logging
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from unittest import mock

from labelcheck import cli
from labelcheck.workers.pool import Pool, Worker

COMMAND = [sys.executable, "-m", "labelcheck"]
_READ_AT_START = ("PYTHON", "AWS_", "FSSPEC_", "DASK_", "OPENCV_", "LC_", "LANG", "TMPDIR")


def _start_environment():
    return {name: value for name, value in os.environ.items() if name.startswith(_READ_AT_START)}


class Sharing:
    """Real workers that outlive their scan, and serve the next one."""

    def __init__(self):
        self.is_wanted = False
        self._environment = None
        self._idle = []

    @property
    def is_on(self):
        return self.is_wanted and _start_environment() == self._environment

    def install(self, monkeypatch):
        self._environment = _start_environment()
        submit, close, futures = Pool.submit, Pool.close, {}

        def worker():
            try:
                return self._idle.pop() if self.is_on else Worker()
            except IndexError:
                return Worker()

        def noting_submit(pool, batch):
            if not all(os.path.isabs(job.file.path) for job in batch if hasattr(job, "file")):
                self.is_wanted = False  # A warm worker stands in an earlier test's folder.
            futures.setdefault(pool, []).append(future := submit(pool, batch))
            return future

        def sparing_close(pool):
            went_well = all(
                each.done() and not each.cancelled() and not each.exception() for each in futures.pop(pool, ())
            )
            if self.is_on and went_well:
                with pool._roster:
                    self._idle += pool._running.values()
                    pool._running.clear()
            close(pool)

        monkeypatch.setattr(sys.modules[Worker.__module__], "Worker", worker)
        monkeypatch.setattr(Pool, "submit", noting_submit)
        monkeypatch.setattr(Pool, "close", sparing_close)

    def end(self):
        while self._idle:
            self._idle.pop().end()


sharing = Sharing()


def run_command(arguments, **options):
    """Takes the options of `subprocess.run`. Any but `cwd` and `input` need a new process."""
    if sharing.is_on and options.keys() <= {"cwd", "input"}:
        return _run_here(arguments, **options)
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, timeout=120, **options)


def _run_here(arguments, cwd=".", input=""):
    stdin = io.TextIOWrapper(io.BytesIO(input.encode()), "utf-8")
    stdout = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    stderr = io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace", write_through=True)
    with ExitStack() as stack:
        stack.callback(os.chdir, os.getcwd())
        os.chdir(cwd)
        stack.enter_context(
            mock.patch.multiple(sys, argv=["labelcheck", *arguments], stdin=stdin, stdout=stdout, stderr=stderr)
        )
        # `main` sets these for the rest of its process.
        stack.enter_context(mock.patch.object(logging.getLogger("labelcheck"), "handlers", []))
        stack.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))
        stack.callback(gc.set_threshold, *gc.get_threshold())
        status = 0
        try:
            cli.main()
        except SystemExit as exit:
            status = exit.code or 0
    if status == 130:  # Ctrl-C was meant for pytest.
        raise KeyboardInterrupt
    return subprocess.CompletedProcess(arguments, status, *(out.buffer.getvalue().decode() for out in (stdout, stderr)))
