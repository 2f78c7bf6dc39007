"""Run the same jobs on a Dask cluster. Each Dask worker hands them to a pool of its own, so crashes stay contained."""

import logging
import os
import pickle
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any

import labelcheck
from labelcheck.errors import LabelcheckError, MachineFault, install_hint
from labelcheck.files.paths import is_url
from labelcheck.workers.jobs import Job
from labelcheck.workers.pool import Pool

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 600
_RETURN_SECONDS = 60
_POLL_SECONDS = 1
_RESUBMISSIONS = 3
_pools: dict[str, Pool] = {}
_pools_lock = threading.Lock()


class Cluster:
    def __init__(self, address: str, timeout: float, max_pixels: int) -> None:
        try:
            import distributed
        except ImportError:
            raise LabelcheckError(f"--scheduler needs Dask: {install_hint('distributed', 'dask')}") from None
        logging.getLogger("distributed.client").addFilter(_is_grave)
        self._scan, self._limits, self._root = os.urandom(8).hex(), (timeout, max_pixels), ""
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self._client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except Exception as error:
            raise LabelcheckError(f"cannot reach the Dask scheduler at {address}: {error}") from None
        try:
            self._await_workers(address)
        except BaseException:
            self._client.close()
            raise
        self._threads = self._count_threads()
        self._pending: set[Future[list[bytes]]] = set()
        self._closed = threading.Event()
        threading.Thread(target=self._watch, args=[address], daemon=True).start()

    def _await_workers(self, address: str) -> None:
        # An adaptive cluster starts no worker until it has a task, and keeps one while a result is held.
        self._request = self._client.submit(int, pure=False)
        if not self._client.nthreads():
            logging.getLogger("labelcheck").warning("waiting for a worker to join %s", address)
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise LabelcheckError(f"no worker joined {address} within {_WORKER_SECONDS} s") from None
        self._ask_all(_complaint, labelcheck.__version__, "")

    @property
    def workers(self) -> int:
        """It changes, since a batch system starts workers one by one."""
        return max(1, self._threads)

    def _count_threads(self) -> int:
        try:
            return sum(self._client.nthreads(callback_timeout=_CONNECT_SECONDS).values())
        except Exception:  # The scheduler has gone, and its workers with it.
            return 0

    def _watch(self, address: str) -> None:
        """Dask keeps tasks for ever when no worker is left, so they are failed here."""
        lost_at = None
        while not self._closed.wait(_POLL_SECONDS):
            self._threads = self._count_threads()
            if self._threads or not self._pending:
                lost_at = None
            elif lost_at is None:
                lost_at = time.monotonic()
                logging.getLogger("labelcheck").warning(
                    "no worker is left at %s; waiting %d s for one to join", address, _RETURN_SECONDS
                )
            elif time.monotonic() - lost_at > _RETURN_SECONDS:
                cause = f"all workers at {address} have ended. A new scan resumes from the cache"
                for result in self._pending.copy():
                    _fail(result, MachineFault(cause))

    def require(self, root: str) -> None:
        if root != self._root:
            self._ask_all(_complaint, labelcheck.__version__, root)
            self._root = root

    def submit(self, batch: Sequence[Job[object]]) -> Future[list[bytes]]:
        result: Future[list[bytes]] = Future()
        self._pending.add(result)
        result.add_done_callback(self._pending.discard)
        self._submit(pickle.dumps(batch), result, _RESUBMISSIONS)
        return result

    def _submit(self, batch: bytes, result: Future[list[bytes]], tries: int) -> None:
        def finish(task: Any) -> None:
            if result.done():
                return
            try:
                result.set_result(task.result())
            except LabelcheckError as error:
                _fail(result, error)
            except BaseException as error:
                if tries and self._client.status == "running":
                    self._submit(batch, result, tries - 1)
                else:
                    _fail(result, MachineFault(f"the cluster failed: {type(error).__name__}: {error}"))

        arguments = self._scan, labelcheck.__version__, self._root, self._limits, batch
        try:
            self._client.submit(_run_batch, *arguments, pure=False).add_done_callback(finish)
        except Exception as error:
            _fail(result, MachineFault(f"the cluster failed: {error}"))

    def close(self) -> None:
        self._closed.set()
        with suppress(OSError):  # A scheduler that has gone must not hide the result.
            if self._client.status == "running":
                self._client.run(_close_pool, self._scan, on_error="ignore", wait=True)
            self._client.close(timeout=2)
        logging.getLogger("distributed.client").removeFilter(_is_grave)

    def _ask_all(self, question: Callable[..., str], *arguments: str) -> None:
        try:
            answers = self._client.run(question, *arguments, on_error="return")
        except Exception as error:
            raise LabelcheckError(f"the cluster cannot run labelcheck: {error}") from None
        for address, answer in sorted(answers.items()):
            if answer and not isinstance(answer, OSError):  # A worker that has just died is no obstacle.
                cause = answer if isinstance(answer, str) else f"cannot run labelcheck: {answer}"
                raise LabelcheckError(f"the Dask worker at {address} {cause}")


def _fail(result: Future[list[bytes]], error: LabelcheckError) -> None:
    with suppress(InvalidStateError):  # The watchdog and Dask's callback may both end it.
        result.set_exception(error)


def _is_grave(record: logging.LogRecord) -> bool:
    """Dask warns of each task that it has to run again, which changes no result."""
    return record.levelno > logging.WARNING


def _complaint(version: str, root: str) -> str:
    if labelcheck.__version__ != version:
        return f"has labelcheck {labelcheck.__version__}, and this is {version}"
    if root and not is_url(root) and not os.path.isdir(root):
        return f"cannot see {root}; workers need the data under the same path"
    return ""


def _run_batch(scan: str, version: str, root: str, limits: tuple[float, int], batch: bytes) -> list[bytes]:
    import distributed

    if complaint := _complaint(version, root):  # This worker may have joined after the scan began.
        raise LabelcheckError(f"a Dask worker {complaint}")
    with _pools_lock:
        if scan not in _pools:
            _pools[scan] = Pool(distributed.get_worker().state.nthreads, *limits)
    return _pools[scan].submit(pickle.loads(batch)).result()


def _close_pool(scan: str) -> None:
    # The closed pool stays listed, so that a late task cannot start another.
    if pool := _pools.get(scan):
        pool.close()
