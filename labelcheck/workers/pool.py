"""Worker processes that survive their decoders.

After a crash or a stall, the unanswered files of the batch are tried one at a time, which shows the one at fault.
Workers are fresh interpreters: unlike `multiprocessing`, they never run the user's script again.
"""

import math
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

import msgspec

from labelcheck.errors import LabelcheckError, MachineFault
from labelcheck.formats.refusals import Budget
from labelcheck.model.facts import Problem
from labelcheck.workers import wire
from labelcheck.workers.jobs import Failed, Job, subject_of

_START = "import sys; sys.path[:] = sys.argv[1:]; from labelcheck.workers.worker import main; main()"
WORKER_ENVIRONMENT = {
    "PYTHONSAFEPATH": "1",
    # There is a worker for each core already.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "OPENCV_LOG_LEVEL": "WARNING",  # A quieter one would hide what libtiff says of a damaged file.
    # glibc would hand every large buffer back to the kernel, and faulting it in again is a third of a PNG's time.
    "MALLOC_MMAP_THRESHOLD_": str(16 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}
_TICK_SECONDS = 0.1
_START_SECONDS = 300
_KILLED = -9
_KILL_COUNTERS = ("/sys/fs/cgroup/memory.events", "/proc/vmstat")


class Backend(Protocol):
    """Where jobs run."""

    @property
    def workers(self) -> int: ...

    def require(self, root: str) -> None:
        """Fails unless the workers can see this folder."""

    def submit(self, batch: Sequence[Job[object]]) -> Future[list[bytes]]: ...

    def close(self) -> None: ...


def usable_cores() -> int:
    """Unlike `os.cpu_count`, this heeds affinity and a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")):
        with suppress(OSError, ValueError):
            quota, period = (int(word) for name in names for word in Path("/sys/fs/cgroup", name).read_text().split())
            if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores


class Worker:
    def __init__(self) -> None:
        # The current folder is left out of the search path, since it may be the dataset.
        path = [entry for entry in sys.path if entry and entry != os.getcwd()] + [str(Path(__file__).parents[2])]
        self.process = subprocess.Popen(
            [sys.executable, "-c", _START, *path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | WORKER_ENVIRONMENT,
            start_new_session=True,  # Ctrl-C goes to the pool, which ends its workers.
        )
        self.is_ready = False
        self.seconds_left = math.inf
        """Counted down by the pool's watchdog, which stands still while the scan is suspended."""

    def run(self, batch: Sequence[Job[object]], timeout: float, budget: Budget) -> list[bytes]:
        """The answers that arrived. Some are absent if the process died."""
        assert self.process.stdin and self.process.stdout
        answers: list[bytes] = []
        if not self.is_ready:
            self.seconds_left = _START_SECONDS
            if (complaint := wire.receive(self.process.stdout)) is None:
                return answers
            if complaint:
                raise MachineFault(f"a worker could not start: {complaint.decode()}")
            self.is_ready = True
        self.seconds_left = timeout
        with suppress(OSError):
            wire.send(self.process.stdin, pickle.dumps((batch, timeout, budget)))
        while len(answers) < len(batch):
            if (answer := wire.receive(self.process.stdout)) is None:
                return answers
            if answer.startswith(wire.FAULT):
                self.seconds_left = math.inf
                raise MachineFault(os.fsdecode(answer.removeprefix(wire.FAULT)))
            answers.append(answer)
            self.seconds_left = timeout
        self.seconds_left = math.inf
        return answers

    def end(self) -> int:
        self.process.kill()
        for pipe in (self.process.stdin, self.process.stdout):
            with suppress(OSError):
                if pipe:
                    pipe.close()
        return self.process.wait()


_early: list[Worker] = []


@contextmanager
def early_worker() -> Iterator[None]:
    """Lets a first worker import its libraries while the caller imports its own. A pool in the block takes it over."""
    with suppress(OSError):  # The pool will say what is wrong.
        _early.append(Worker())
    try:
        yield
    finally:
        while _early:
            _early.pop().end()


class Pool:
    """Workers start when the first job needs them."""

    def __init__(self, workers: int | None, timeout: float, max_pixels: int) -> None:
        self.workers = workers or usable_cores()
        self._timeout, self._max_pixels = timeout, max_pixels
        self._threads = ThreadPoolExecutor(self.workers)
        self._running: dict[int, Worker] = {}
        self._roster = threading.Lock()
        self._heavy_turn = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def require(self, root: str) -> None:
        """Local workers see what the scan sees."""

    def submit(self, batch: Sequence[Job[object]]) -> Future[list[bytes]]:
        return self._threads.submit(self._run_batch, batch)

    def close(self) -> None:
        with self._roster:
            self._closed.set()
            for worker in self._running.values():
                worker.process.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._running.values():
            worker.end()

    def _run_batch(self, batch: Sequence[Job[object]]) -> list[bytes]:
        answers = self._worker().run(batch, self._timeout, Budget(self._max_pixels, False))
        if len(answers) < len(batch):
            self._retire()
        answers += [self._run_alone(job, may_be_heavy=False) for job in batch[len(answers) :]]
        for index, answer in enumerate(answers):
            if answer == wire.WAIT_FOR_TURN:
                with self._heavy_turn:
                    answers[index] = self._run_alone(batch[index], may_be_heavy=True)
        return answers

    def _run_alone(self, job: Job[object], *, may_be_heavy: bool) -> bytes:
        answers = self._worker().run([job], self._timeout, Budget(self._max_pixels, may_be_heavy))
        return answers[0] if answers else self._settle(job, may_be_heavy=may_be_heavy)

    def _settle(self, suspect: Job[object], *, may_be_heavy: bool) -> bytes:
        """After a death. An earlier file may have spoilt the worker's memory, so the suspect gets a fresh one."""
        worker, status = self._retire()
        kills = _kills_for_memory()
        if not (worker.is_ready and worker.seconds_left < 0):
            if answers := self._worker().run([suspect], self._timeout, Budget(self._max_pixels, may_be_heavy)):
                return answers[0]
            worker, status = self._retire()
        if not worker.is_ready:
            raise MachineFault(f"a worker could not start ({_fate(status)})")
        if status == _KILLED and worker.seconds_left >= 0 and _kills_for_memory() > kills:
            raise MachineFault(
                f"the system killed the decoder of {subject_of(suspect)}, because memory ran out. "
                "Give the scan more memory, lower --jobs, or leave the file out with --exclude"
            )
        timed_out = f"the decoder timed out after {self._timeout:g} s (see --timeout)"
        message = timed_out if worker.seconds_left < 0 else f"the decoder crashed ({_fate(status)})"
        return msgspec.msgpack.encode(Failed(Problem("unreadable-file", message, lasting=False)))

    def _worker(self) -> Worker:
        with self._roster:
            if self._closed.is_set():
                raise LabelcheckError("the scan was stopped")
            if threading.get_ident() not in self._running:
                try:
                    self._running[threading.get_ident()] = _early.pop() if _early else Worker()
                except OSError as error:
                    raise MachineFault(f"a worker could not start: {error.strerror}") from None
            return self._running[threading.get_ident()]

    def _retire(self) -> tuple[Worker, int]:
        with self._roster:
            worker = self._running.pop(threading.get_ident())
        return worker, worker.end()

    def _watch(self) -> None:
        while not self._closed.wait(_TICK_SECONDS):
            with self._roster:
                for worker in self._running.values():
                    if worker.seconds_left <= 0:
                        worker.seconds_left = -1
                        worker.process.kill()
                    else:
                        worker.seconds_left = max(0, worker.seconds_left - _TICK_SECONDS)


def _kills_for_memory() -> int:
    """How many processes Linux has killed for memory: in this container, or else on the machine. 0 elsewhere."""
    for name in _KILL_COUNTERS:
        with suppress(OSError, ValueError):
            words = Path(name).read_text().split()
            return int(words[words.index("oom_kill") + 1])
    return 0


def _fate(status: int) -> str:
    return (signal.strsignal(-status) or f"signal {-status}") if status < 0 else f"exit status {status}"
