"""Run the same jobs on a Dask cluster. Each Dask worker hands them to a pool of its own, so crashes stay contained."""

import logging
import os
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

import msgspec

import labelcheck
from labelcheck.errors import LabelcheckError, install_hint
from labelcheck.measure.jobs import AnyJob
from labelcheck.measure.pool import Pool

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 600
_RESUBMISSIONS = 3
_pools: dict[str, Pool] = {}
_pools_lock = threading.Lock()


class Cluster:
    def __init__(self, address: str, timeout: float) -> None:
        try:
            import distributed
        except ImportError:
            raise LabelcheckError(f"--scheduler needs Dask: {install_hint('dask')}") from None
        logging.getLogger("distributed.client").addFilter(_is_grave)
        self._scan, self._timeout, self._root = os.urandom(8).hex(), timeout, ""
        try:
            with warnings.catch_warnings(action="ignore"):
                self._client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except Exception as error:
            raise LabelcheckError(f"cannot reach the Dask scheduler at {address}: {error}") from None
        try:
            self._await_workers(address)
        except BaseException:
            self._client.close()
            raise

    def _await_workers(self, address: str) -> None:
        if not self._client.nthreads():
            logging.getLogger("labelcheck").warning("waiting for a worker to join %s", address)
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise LabelcheckError(f"no worker joined {address} within {_WORKER_SECONDS} s") from None
        self._ask_all(_complaint, labelcheck.__version__, "")

    @property
    def workers(self) -> int:
        """Asked anew each time, since a batch system starts workers one by one."""
        return max(1, sum(self._client.nthreads().values()))

    def require(self, root: str) -> None:
        if root != self._root:
            self._ask_all(_complaint, labelcheck.__version__, root)
            self._root = root

    def submit(self, batch: Sequence[AnyJob]) -> Future[list[bytes]]:
        result: Future[list[bytes]] = Future()
        self._submit(msgspec.msgpack.encode(batch), result, _RESUBMISSIONS)
        return result

    def _submit(self, batch: bytes, result: Future[list[bytes]], tries: int) -> None:
        def finish(task: Any) -> None:
            try:
                result.set_result(task.result())
            except LabelcheckError as error:
                result.set_exception(error)
            except BaseException as error:
                if tries and self._client.status == "running":
                    self._submit(batch, result, tries - 1)
                else:
                    result.set_exception(LabelcheckError(f"the cluster failed: {type(error).__name__}: {error}"))

        arguments = self._scan, labelcheck.__version__, self._root, self._timeout, batch
        try:
            self._client.submit(_run_batch, *arguments, pure=False).add_done_callback(finish)
        except Exception as error:
            result.set_exception(LabelcheckError(f"the cluster failed: {error}"))

    def close(self) -> None:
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


def _is_grave(record: logging.LogRecord) -> bool:
    """Dask warns of each task that it has to run again, which changes no result."""
    return record.levelno > logging.WARNING


def _complaint(version: str, root: str) -> str:
    if labelcheck.__version__ != version:
        return f"has labelcheck {labelcheck.__version__}, and this is {version}"
    if root and "://" not in root and not os.path.isdir(root):
        return f"cannot see {root}; workers need the data under the same path"
    return ""


def _run_batch(scan: str, version: str, root: str, timeout: float, batch: bytes) -> list[bytes]:
    import distributed

    if complaint := _complaint(version, root):  # This worker may have joined after the scan began.
        raise LabelcheckError(f"a Dask worker {complaint}")
    with _pools_lock:
        if scan not in _pools:
            _pools[scan] = Pool(distributed.get_worker().state.nthreads, timeout)
    return _pools[scan].submit(msgspec.msgpack.decode(batch, type=list[AnyJob])).result()


def _close_pool(scan: str) -> None:
    # The closed pool stays listed, so that a late task cannot start another.
    if pool := _pools.get(scan):
        pool.close()
