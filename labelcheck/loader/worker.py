"""A process that runs the user's Dataset: a batch in, its observations out."""

import faulthandler
import os
import pickle
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

from labelcheck.errors import LabelcheckError, MachineFault
from labelcheck.loader.observing import Observer, Plan

IDLE = -2


def serve(
    plan: Plan | bytes,
    number: int,
    pipe: Connection,
    state: Any,
    dump: str,
    timeout: float,
    others: Sequence[Connection],
) -> None:
    """`state` is shared with the parent: the index at work, and how many have been begun."""
    for other in others:  # A fork has the parent's ends too, and would never learn that the parent has gone.
        other.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _silence()
    log = os.open(dump, os.O_WRONLY)
    faulthandler.enable(log, all_threads=False)
    if has_alarm := hasattr(signal, "setitimer"):
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        faulthandler.register(signal.SIGALRM, log, all_threads=False, chain=True)

    @contextmanager
    def running(index: int) -> Iterator[None]:
        state[0], state[1] = index, state[1] + 1
        if has_alarm:
            signal.setitimer(signal.ITIMER_REAL, min(timeout, 1e8))
        try:
            yield
        finally:
            if has_alarm:
                signal.setitimer(signal.ITIMER_REAL, 0)

    try:
        observer = Observer(_prepared(plan, number), running)
        while True:
            observations = observer.observe(pipe.recv())
            state[0] = IDLE
            pipe.send(observations)
    except (EOFError, ConnectionError):
        pass
    except LabelcheckError as error:
        pipe.send(error)
    except Exception as error:
        pipe.send(MachineFault(f"a worker failed at sample {state[0]} ({type(error).__name__}: {error})"))


def _silence() -> None:
    """A report on stdout must stay whole, and a notebook's streams belong to the parent."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)
    sys.stdout = sys.stderr = os.fdopen(nowhere, "w", errors="replace")


def _prepared(given: Plan | bytes, number: int) -> Plan:
    try:
        plan: Plan = pickle.loads(given) if isinstance(given, bytes) else given
        # As in a DataLoader's workers: there is one for each core, and a fork has lost the parent's threads.
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(1)
        if isinstance(given, bytes) and (cv2 := sys.modules.get("cv2")):
            cv2.setNumThreads(0)
        if plan.feed.workers:
            _start_as_pytorch_does(plan, number)
    except Exception as error:
        raise LabelcheckError(f"the dataset cannot start in a worker ({type(error).__name__}: {error})") from None
    return plan


def _start_as_pytorch_does(plan: Plan, number: int) -> None:
    """An iterable is told that it has one worker, so that it gives this one all its items."""
    feed, module = plan.feed, import_module("torch.utils.data._utils.worker")
    count = 1 if feed.indices is None else feed.workers
    info = module.WorkerInfo(id=number % count, num_workers=count, seed=plan.seed + number, dataset=feed.data)
    vars(module)["_worker_info"] = info
    if feed.start_worker:
        feed.start_worker(info.id)
