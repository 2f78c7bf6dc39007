"""Real workers are really killed and stalled."""

import errno
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from make import COMMAND, FOUR, found, pairs, put, raw_png, run, scan

from labelcheck.errors import MachineFault
from labelcheck.files.address import Ref
from labelcheck.formats import opening
from labelcheck.workers import pool

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="processes are inspected through /proc")

SABOTAGE = """
import os, signal, sys

def sabotage(event, arguments):
    name = arguments[0] if event == "open" else None
    if isinstance(name, str) and sys.argv[0] == "-c" and "labelcheck.cli" not in sys.modules:
        if name.endswith("masks/3.png"):
            {action}

sys.addaudithook(sabotage)
"""


@pytest.fixture
def sabotage(tmp_path, monkeypatch):
    """Runs a statement in whichever worker opens masks/3.png."""

    def install(action):
        put(tmp_path / "site/sitecustomize.py", SABOTAGE.format(action=action))
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))

    return install


@pytest.mark.parametrize(
    ("action", "words"),
    [
        ("os.kill(os.getpid(), signal.SIGSEGV)", "crashed (Segmentation fault)"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "crashed (Killed)"),
        ("os.kill(os.getpid(), signal.SIGSTOP)", "timed out"),
        ("signal.pause()", "timed out"),
    ],
)
def test_a_dead_decoder_costs_one_finding(data, sabotage, monkeypatch, action, words):
    put(pairs(data) / "masks/8.png", b"")
    sabotage(action)
    report = scan(data, timeout=3, jobs=2)
    assert found(report) == {("unreadable-file", "masks/3.png"), ("corrupt-file", "masks/8.png")}
    assert words in report.findings[0].message
    monkeypatch.delenv("PYTHONPATH")
    assert found(scan(data)) == {("corrupt-file", "masks/8.png")}, "a crash must not be cached"


def test_an_unused_early_worker_reaches_no_later_scan(data, sabotage):
    with pool.early_worker():
        pass
    sabotage("os.kill(os.getpid(), signal.SIGKILL)")
    assert found(scan(pairs(data), jobs=1)) == {("unreadable-file", "masks/3.png")}


def test_a_decoder_killed_for_memory_ends_the_scan(data, sabotage, monkeypatch, tmp_path):
    counter = str(put(tmp_path / "memory.events", "oom 0\noom_kill 1"))
    monkeypatch.setattr(pool, "_KILL_COUNTERS", (str(tmp_path / "absent"), counter))
    sabotage(f"open({counter!r}, 'ab', 0).write(b'0'); os.kill(os.getpid(), signal.SIGKILL)")
    with pytest.raises(MachineFault, match=r"masks/3\.png.*memory"):
        scan(pairs(data))


@pytest.mark.parametrize("code", [errno.EMFILE, errno.ESTALE, errno.EIO, errno.ENOSPC])
def test_a_fault_of_the_machine_ends_the_scan(data, sabotage, code):
    sabotage(f"raise OSError({code}, os.strerror({code}))")
    with pytest.raises(MachineFault, match=f"masks/3.png.*{os.strerror(code)}"):
        scan(pairs(data))


def test_a_fault_that_a_reader_blames_on_the_file_is_still_the_machines(data, sabotage):
    sabotage(f"e = ValueError('damaged'); e.__context__ = OSError({errno.ENOTCONN}, 'gone'); raise e")
    with pytest.raises(MachineFault, match="gone"):
        scan(pairs(data))


def test_too_little_memory_is_the_machines_fault(data, sabotage):
    sabotage("import resource; resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)); bytes(1 << 30)")
    with pytest.raises(MachineFault, match="memory"):
        scan(pairs(data))


def test_one_forbidden_file_is_a_finding_but_all_are_not(data, sabotage, tmp_path):
    sabotage(f"raise OSError({errno.EACCES}, os.strerror({errno.EACCES}))")
    assert found(scan(pairs(data))) == {("unreadable-file", "masks/3.png")}
    site = tmp_path / "site/sitecustomize.py"
    put(site, site.read_text().replace("masks/3.png", ".png"))
    with pytest.raises(MachineFault, match="permission"):
        scan(data, no_cache=True)


def test_a_stalled_download_is_the_machines_fault(monkeypatch):
    release = threading.Event()
    monkeypatch.setattr("labelcheck.files.remote.download", lambda _: release.wait())
    opening.read_ahead.start([(Ref("memory://a.png"), opening.load_whole)], 0.01)
    with pytest.raises(MachineFault):
        opening.open_file(Ref("memory://a.png"))
    release.set()


def test_a_crash_that_does_not_repeat_blames_no_file(data, sabotage, tmp_path):
    mark = str(tmp_path / "crashed")
    sabotage(f"os.path.exists({mark!r}) or (os.mkdir({mark!r}), os.abort())")
    assert scan(pairs(data)).findings == [] and os.path.exists(mark)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_a_stopped_scan_leaves_no_process_and_no_list(data, sabotage, tmp_path, number, status):
    mark = tmp_path / "pid"
    sabotage(f"os.symlink(str(os.getpid()), {str(mark)!r}); signal.pause()")
    timeout = "3" if number == signal.SIGKILL else "600"
    command = [*COMMAND, "scan", pairs(data), "--classes", "4", "--timeout", timeout]
    restore = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=restore) as process:
        wait_for(mark.is_symlink)
        process.send_signal(number)
        assert (process.wait(60), process.stderr.read()) == (status, b"")
    wait_for(lambda: not is_running(os.readlink(mark)))
    assert os.listdir() == []


def test_an_interrupted_scan_resumes(data, sabotage, monkeypatch):
    pairs(data, count=40)
    time.sleep(0.05)
    sabotage("import time; time.sleep(1); os.kill(os.getppid(), signal.SIGTERM); signal.pause()")
    assert run("scan", data, *FOUR, "--jobs", 1).returncode == 143
    monkeypatch.delenv("PYTHONPATH")
    assert "read 40 files, and took 40 from the cache" in run("scan", data, *FOUR, "--verbose").stderr


def test_a_huge_header_is_refused_under_a_memory_cap(data):
    put(pairs(data) / "masks/3.png", raw_png(bytes(100), 100_000, 100_000))
    done = run("scan", data, *FOUR, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)))
    assert done.returncode == 1 and "too-large" in done.stdout and "1 of 10 samples" in done.stdout


def test_a_decoder_that_cannot_be_imported_blames_no_file(data, tmp_path, monkeypatch):
    put(tmp_path / "site/cv2.py", "raise ImportError('libGL.so.1: cannot open shared object file')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    done = run("scan", pairs(data), *FOUR, "--reader", "opencv-gray", "--labels", "images", "--images", "masks")
    assert done.returncode == 2 and "libGL" in done.stderr


@pytest.mark.new_processes
def test_modules_in_the_current_folder_are_not_imported(data):
    put(Path("simplejpeg.py"), "open('ran', 'w')")
    assert scan(pairs(data)).ok and not Path("ran").exists()
