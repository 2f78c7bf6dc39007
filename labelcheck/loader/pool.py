"""Worker processes that survive the user's code.

They are forked where that is safe, so that any object reaches them. Elsewhere they are spawned, and get it pickled.
"""

import io
import marshal
import multiprocessing
import os
import signal
import sys
import tempfile
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from multiprocessing.connection import wait
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle
from msgspec.structs import replace

from labelcheck.errors import LabelcheckError, MachineFault
from labelcheck.loader.observing import Plan
from labelcheck.loader.records import Batch, Observation
from labelcheck.loader.worker import IDLE, serve
from labelcheck.usercode.failures import Failure, place_in_dump

_TICK_SECONDS, _GRACE_SECONDS, _START_SECONDS = 0.25, 2, 300
_AHEAD = 16


class _Worker:
    def __init__(
        self, context: Any, plan: Plan | bytes, number: int, timeout: float, others: Sequence["_Worker"]
    ) -> None:
        self.pipe, theirs = context.Pipe()
        self.number, self._timeout = number, timeout
        self._state = context.RawArray("q", [IDLE, 0])
        handle, self._dump = tempfile.mkstemp(prefix="labelcheck-")
        os.close(handle)
        inherited = [] if isinstance(plan, bytes) else [worker.pipe for worker in (self, *others)]
        self._process = context.Process(
            target=serve, args=(plan, number, theirs, self._state, self._dump, timeout, inherited)
        )
        try:
            with _main_hidden() if isinstance(plan, bytes) else nullcontext():
                self._process.start()
        except OSError as error:
            os.unlink(self._dump)
            raise MachineFault(f"a worker could not start: {error.strerror}") from None
        finally:
            theirs.close()
        self.task: tuple[int, Batch] | None = None
        self._begun, self._since = 0, time.monotonic()

    def give(self, place: int, batch: Batch) -> None:
        self.task, self._since = (place, batch), time.monotonic()
        with suppress(OSError):
            self.pipe.send(batch)

    def is_stuck(self) -> bool:
        """A worker ends itself when its time is up. This is for one that cannot."""
        if self._begun != self._state[1]:
            self._begun, self._since = self._state[1], time.monotonic()
        return time.monotonic() - self._since > (self._timeout + _GRACE_SECONDS if self._begun else _START_SECONDS)

    def loss(self) -> tuple[int, Failure]:
        """The index at which it died, and how."""
        is_stuck = self.is_stuck()
        self._process.join(0 if is_stuck else _GRACE_SECONDS)
        status = self._process.exitcode or 0
        how = (signal.strsignal(-status) or f"signal {-status}") if status < 0 else f"exit status {status}"
        if self._state[0] == IDLE:
            raise MachineFault(f"a worker died before it fetched an item ({how})")
        hung = is_stuck or -status == getattr(signal, "SIGALRM", None)
        name = f"it hung for over {self._timeout:g} s, the timeout" if hung else f"the process crashed with {how}"
        return self._state[0], Failure("lost", name, place=place_in_dump(Path(self._dump).read_text(errors="replace")))

    def end(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()
        with suppress(OSError):
            os.unlink(self._dump)


def observe(
    plan: Plan, batches: Iterable[Batch], jobs: int, timeout: float
) -> Generator[list[Observation], None, None]:
    """The answer to each batch, in order. Close the iterator to end the workers."""
    context: Any = multiprocessing.get_context(start_method(plan))
    payload = plan if context.get_start_method() == "fork" else pickled(plan)
    waiting, workers = enumerate(batches), dict[int, _Worker]()
    answers: dict[int, list[Observation]] = {}
    given = taken = 0

    def start(number: int) -> _Worker:
        workers[number] = _Worker(context, payload, number, timeout, list(workers.values()))
        return workers[number]

    try:
        while True:
            for number in range(jobs):
                is_free = number not in workers or not workers[number].task
                if is_free and given - taken < _AHEAD * jobs and (task := next(waiting, None)):
                    (workers.get(number) or start(number)).give(*task)
                    given += 1
            if taken in answers:
                yield answers.pop(taken)
                taken += 1
                continue
            if not (busy := [worker for worker in workers.values() if worker.task]):
                return
            ready = wait([worker.pipe for worker in busy], _TICK_SECONDS)
            for worker in busy:
                if not worker.task or not (worker.pipe in ready or worker.is_stuck()):
                    continue
                place, batch = worker.task
                if (answer := _receive(worker) if worker.pipe in ready else None) is not None:
                    answers[place], worker.task = answer, None
                    continue
                index, failure = worker.loss()
                workers.pop(worker.number).end()
                if index in batch.lost:
                    raise MachineFault(f"workers keep dying at sample {index}: {failure}")
                # Nothing after the lost item of an iterable can be reached.
                reached = tuple(n for n in batch.indices if plan.feed.indices is not None or index < 0 or n <= index)
                start(worker.number).give(place, replace(batch, indices=reached, lost=batch.lost | {index: failure}))
    finally:
        for worker in workers.values():
            worker.end()


def _receive(worker: _Worker) -> list[Observation] | None:
    try:
        answer: list[Observation] | LabelcheckError = worker.pipe.recv()
    except (EOFError, OSError):
        return None
    if isinstance(answer, LabelcheckError):
        raise answer
    return answer


def start_method(plan: Plan) -> str:
    """A fork cannot use CUDA once its parent has, so the user's choice of `spawn` is kept."""
    chosen = plan.feed.start_method or multiprocessing.get_start_method(allow_none=True)
    return "fork" if sys.platform == "linux" and chosen != "spawn" else "spawn"


@contextmanager
def _main_hidden() -> Iterator[None]:
    """A spawned process runs the main script again, which would start the training of one without a guard."""
    main = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


@contextmanager
def start_method_kept() -> Iterator[None]:
    """A spawn, and a progress bar's lock, fix the start method. The user's own choice would then raise."""
    method = multiprocessing.get_start_method(allow_none=True)
    try:
        yield
    finally:
        multiprocessing.set_start_method(method, force=True)


class _Pickler(cloudpickle.CloudPickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        # cloudpickle drops the names of source files, which a finding needs for the user's line.
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def pickled(value: object) -> bytes:
    buffer = io.BytesIO()
    try:
        _Pickler(buffer).dump(value)
    except Exception as error:
        raise LabelcheckError(
            f"the dataset cannot be sent to a spawned worker ({error}). Open files and locks inside __getitem__, "
            "and in place of a generator pass an object with __iter__"
        ) from None
    return buffer.getvalue()
