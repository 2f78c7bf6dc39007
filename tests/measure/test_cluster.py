"""A real Dask cluster on 127.0.0.1."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
from make import FOUR, dotted, free_port, pairs, put, run, scan, stripes

from labelcheck.errors import MachineFault
from labelcheck.workers.cluster import Cluster

JSON = (*FOUR, "--format", "json", "--no-quarantine")

# The first decoder to open masks/50.png kills the Dask worker that started it.
KILL_A_WORKER = """
import os, sys

def watch(event, arguments):
    if event == "open" and str(arguments[0]).endswith("masks/50.png"):
        if not os.path.exists({mark!r}):
            os.mkdir({mark!r})
            os.kill(os.getppid(), 9)

sys.addaudithook(watch)
"""


@contextmanager
def running(*arguments, **environment):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, *map(str, arguments)], env=os.environ | environment, **quiet) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def cluster(workers, **environment):
    """The scheduler runs in this process, and each worker in its own."""
    distributed = pytest.importorskip("distributed")
    local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    with ExitStack() as stack:
        unseen = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
        empty = distributed.LocalCluster(n_workers=0, host="127.0.0.1", protocol="tcp://", **unseen)
        address = stack.enter_context(empty).scheduler_address
        worker = "-m", "distributed.cli.dask_worker", address, *local, "--no-nanny", "--nthreads", 1
        processes = [stack.enter_context(running(*worker, **environment)) for _ in range(workers)]
        with distributed.Client(address) as client:
            client.wait_for_workers(workers, timeout=120)
        yield address, processes


@pytest.mark.new_processes
def test_a_cluster_that_loses_a_worker_gives_the_local_bytes(data, tmp_path):
    put(pairs(data, count=120) / "masks/3.png", dotted(stripes(3), 9))
    put(data / "images/99.jpg", b"")
    put(tmp_path / "site/sitecustomize.py", KILL_A_WORKER.format(mark=str(tmp_path / "killed")))
    with cluster(2, PYTHONPATH=str(tmp_path / "site")) as (address, workers):
        remote = run("scan", data, *JSON, "--no-cache", "--scheduler", address)
        assert sorted(worker.poll() or 0 for worker in workers) == [-9, 0]
    assert (remote.returncode, remote.stdout, remote.stderr) == (1, run("scan", data, *JSON).stdout, "")


def test_a_cluster_that_loses_every_worker_ends_the_scan(data, monkeypatch, caplog):
    pairs(data, count=60)
    submit, results = Cluster.submit, []

    def lose_the_worker_after_one_batch(self, batch):
        if len(results) == 1:
            results[0].result(timeout=120)
            worker.kill()
        results.append(submit(self, batch))
        return results[-1]

    monkeypatch.setattr(Cluster, "submit", lose_the_worker_after_one_batch)
    monkeypatch.setattr("labelcheck.workers.cluster._RETURN_SECONDS", 1)
    with cluster(1) as (address, [worker]), pytest.raises(MachineFault, match=address):
        scan(data, scheduler=address)
    assert address in caplog.text
    assert int(run("scan", data, *FOUR, "--verbose").stderr.split()[2]) < 120, "the cache keeps what was done"


@pytest.mark.parametrize(
    ("patch", "words"),
    [
        ("import labelcheck; labelcheck.__version__ = '0.0.1'", "has labelcheck 0.0.1"),
        (
            "import os; real = os.path.isdir; os.path.isdir = lambda p: real(p) and not str(p).endswith('/set')",
            "cannot see",
        ),
    ],
)
def test_workers_that_cannot_do_the_job(data, tmp_path, patch, words):
    put(tmp_path / "site/sitecustomize.py", patch)
    with cluster(1, PYTHONPATH=str(tmp_path / "site")) as (address, _):
        done = run("scan", pairs(data, count=2), *FOUR, "--scheduler", address)
    assert done.returncode == 2 and words in done.stderr


def test_no_scheduler_and_no_extras(data, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    address = f"tcp://127.0.0.1:{free_port()}"
    monkeypatch.setattr("labelcheck.workers.cluster._CONNECT_SECONDS", 0.2)
    done = run("scan", pairs(data, count=2), "--scheduler", address)
    assert done.returncode == 2 and address in done.stderr
    for module in ("distributed", "fsspec"):
        put(tmp_path / f"site/{module}.py", "raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    assert "pip install distributed" in run("scan", data, "--scheduler", address).stderr
    assert "pip install s3fs" in run("scan", "s3://bucket/set").stderr


def test_an_adaptive_cluster_is_asked_for_a_worker(data):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "processes": False}
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, **options) as cluster:
        cluster.adapt(minimum=0, maximum=1, interval="100ms")
        done = run("scan", pairs(data), *FOUR, "--scheduler", cluster.scheduler_address)
    assert done.returncode == 0
