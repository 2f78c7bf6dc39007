"""A worker process: a batch of jobs in, one answer for each job out."""

import errno
import gc
import mmap
import os
import pickle
import signal
import sys
import time
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import IO

import msgspec

from labelcheck.errors import machine_cause
from labelcheck.formats.opening import read_ahead
from labelcheck.formats.refusals import Budget, Heavy, Refusal, describe
from labelcheck.model.facts import Problem
from labelcheck.workers import wire
from labelcheck.workers.jobs import Failed, FileJob, Job, subject_of

_GRACE_SECONDS = 5
_HOLD_SECONDS = 0.1
_DOWNLOAD_SHARE = 0.8  # Of the timeout, so that a stalled download is told from a stalled decoder.
_AMPLE_BYTES = 2 << 30


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not land among the answers.
    gc.set_threshold(50_000)  # Imports make many objects, and no garbage.
    try:
        import_module("labelcheck.measure.file_facts")
    except Exception as error:
        wire.send(answers, f"{type(error).__name__}: {error}".encode(errors="replace"))
        return
    wire.send(answers, b"")
    while message := wire.receive(sys.stdin.buffer):
        batch, timeout, budget = pickle.loads(message)
        _answer_all(_reading_ahead(batch, timeout * _DOWNLOAD_SHARE), answers, timeout, budget)
        read_ahead.drop()


def _reading_ahead(batch: list[Job[object]], seconds: float) -> Iterator[Job[object]]:
    """A disk may prove slow in the middle of a batch."""
    for place, job in enumerate(batch):
        if isinstance(job, FileJob) and read_ahead.is_worthwhile(job.file):
            read_ahead.start([(each.file, each.load) for each in batch[place:] if isinstance(each, FileJob)], seconds)
            yield from batch[place:]
            return
        yield job


def _answer_all(batch: Iterable[Job[object]], pipe: IO[bytes], timeout: float, budget: Budget) -> None:
    """Quick answers leave together, because waking the pool for each one takes the core from a worker."""
    held: list[bytes] = []
    due = time.monotonic() + _HOLD_SECONDS
    for job in batch:
        if time.monotonic() > due:
            wire.send(pipe, *held)
            held, due = [], time.monotonic() + _HOLD_SECONDS
        _set_deadline(timeout + _GRACE_SECONDS)
        held.append(answer(job, budget))
        if held[-1].startswith(wire.FAULT):
            break
    wire.send(pipe, *held)
    _set_deadline(0)


def _set_deadline(seconds: float) -> None:
    """The pool enforces the timeout. This ends a hung worker whose pool has been killed."""
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_REAL, min(seconds, 1e8))


def answer(job: Job[object], budget: Budget) -> bytes:
    try:
        return msgspec.msgpack.encode(job.run(budget))
    except Heavy:
        return wire.WAIT_FOR_TURN
    except Exception as error:
        if cause := _machine_cause(error):
            return wire.FAULT + os.fsencode(f"stopped at {subject_of(job)}: {cause}")
        problem = _problem(error)
    message = problem.message.encode(errors="backslashreplace").decode()
    return msgspec.msgpack.encode(Failed(msgspec.structs.replace(problem, message=message)))


def _machine_cause(error: Exception) -> str | None:
    if isinstance(error, ImportError):
        return f"a decoder cannot be imported: {describe(error)}"
    if isinstance(error, MemoryError):
        # A damaged length field also ends here, by asking for more than any machine has.
        try:
            mmap.mmap(-1, _AMPLE_BYTES).close()
        except OSError:
            return "there is not enough memory; try fewer --jobs, or a higher memory limit"
    return machine_cause(error)


def _problem(error: Exception) -> Problem:
    if isinstance(error, Refusal):
        return error.problem
    if isinstance(error, MemoryError):
        message = "not enough memory to decode it"
    elif isinstance(error, OSError):
        message = error.strerror or describe(error)
    else:
        message = f"the decoder failed: {describe(error)}"
    is_denied = isinstance(error, OSError) and error.errno == errno.EACCES
    return Problem("unreadable-file", message, lasting=False, cause="no-permission" if is_denied else None)
