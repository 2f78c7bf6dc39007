"""A worker process: a batch of jobs in, one answer for each job out."""

import errno
import gc
import mmap
import os
import signal
import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import IO, Any

import msgspec

from labelcheck.errors import machine_cause
from labelcheck.measure import jobs
from labelcheck.measure.workers import wire
from labelcheck.model.facts import Problem

_HANDLERS = {
    jobs.Measure: ("measure.file_facts", "measure"),
    jobs.ListArrays: ("measure.file_facts", "list_arrays"),
    jobs.SketchShapes: ("measure.deep.shape_sketches", "sketch_shapes"),
    jobs.OutlineShapes: ("measure.outlines", "outline_shapes"),
    jobs.FitLabel: ("measure.deep.fitting", "fit_label"),
    jobs.FindOwners: ("measure.deep.owners", "find_owners"),
    jobs.TakeGists: ("measure.deep.gists", "take_gists"),
    jobs.FindLookalikes: ("measure.deep.gists", "find_lookalikes"),
    jobs.ConfirmCopy: ("measure.deep.copies", "confirm_copy"),
    jobs.Draw: ("report.drawing", "draw"),
    jobs.DrawDamaged: ("report.damage", "draw"),
    jobs.DrawShapes: ("report.shape_drawing", "draw_shapes"),
    jobs.Mend: ("repair.shape_mending", "mend"),
    jobs.Rewrite: ("repair.rewriting", "rewrite"),
    jobs.Average: ("measure.moments", "average"),
    jobs.ReadAnnotations: ("measure.annotation_files", "read"),
    jobs.FilterAnnotations: ("measure.annotation_files", "without_entries"),
}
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
    from labelcheck.formats.opening import reading_ahead

    wire.send(answers, b"")
    decoder = msgspec.msgpack.Decoder(tuple[list[jobs.AnyJob], float, bool])
    while message := wire.receive(sys.stdin.buffer):
        batch, timeout, may_be_heavy = decoder.decode(message)
        with reading_ahead([job.path for job in batch], timeout * _DOWNLOAD_SHARE):
            _answer_all(batch, answers, timeout, may_be_heavy=may_be_heavy)


def _answer_all(batch: list[jobs.AnyJob], pipe: IO[bytes], timeout: float, *, may_be_heavy: bool) -> None:
    """Quick answers leave together, because waking the pool for each one takes the core from a worker."""
    held: list[bytes] = []
    due = time.monotonic() + _HOLD_SECONDS
    for job in batch:
        if time.monotonic() > due:
            wire.send(pipe, *held)
            held, due = [], time.monotonic() + _HOLD_SECONDS
        _set_deadline(timeout + _GRACE_SECONDS)
        held.append(answer(job, may_be_heavy=may_be_heavy))
        if held[-1].startswith(wire.FAULT):
            break
    wire.send(pipe, *held)
    _set_deadline(0)


def _set_deadline(seconds: float) -> None:
    """The pool enforces the timeout. This ends a hung worker whose pool has been killed."""
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_REAL, min(seconds, 1e8))


def answer(job: jobs.AnyJob, *, may_be_heavy: bool) -> bytes:
    from labelcheck.formats.opening import file_of
    from labelcheck.formats.raster import Budget, Heavy

    module, name = _HANDLERS[type(job)]
    try:
        handler: Callable[[Any, Budget], object] = getattr(import_module(f"labelcheck.{module}"), name)
        return msgspec.msgpack.encode(handler(job, Budget(job.max_pixels, may_be_heavy)))
    except Heavy:
        return wire.WAIT_FOR_TURN
    except Exception as error:
        if cause := _machine_cause(error):
            return wire.FAULT + os.fsencode(f"stopped at {os.fsdecode(file_of(job.path))}: {cause}")
        problem = _problem(error)
    message = problem.message.encode(errors="backslashreplace").decode()
    return msgspec.msgpack.encode(jobs.Failed(msgspec.structs.replace(problem, message=message)))


def _machine_cause(error: Exception) -> str | None:
    from labelcheck.formats.raster import describe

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
    from labelcheck.formats.raster import Refusal, describe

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
