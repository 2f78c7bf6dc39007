import os
import sqlite3
import subprocess
import time
from functools import partial

import pytest
from make import COMMAND, FOUR, dotted, encoded, found, pairs, put, run, scan, stripes

from labelcheck.measure import cache


@pytest.fixture
def settled(data):
    """Files that were written a moment ago are not cached."""
    pairs(data)
    time.sleep(0.05 if os.stat(data).st_ctime_ns % 10**9 else 2.1)
    return data


def measured(root, *flags):
    return int(run("scan", root, "--verbose", *flags).stderr.split()[2])


def test_new_settings_cost_no_decode(settled):
    assert measured(settled, *FOUR) == 20
    assert measured(settled, "--classes", 2, "--ignore", 3, "--map", "2=1") == 0
    assert measured(settled, *FOUR, "--reader", "opencv-gray") == 10
    assert measured(settled, *FOUR, "--no-cache") == 20


def test_a_rewrite_that_keeps_size_and_mtime_is_seen(settled):
    path = put(settled / "masks/1.png", encoded(stripes(1), "PNG").ljust(999, b"\0"))
    time.sleep(0.05)
    assert scan(settled).ok
    before = path.stat()
    put(path, encoded(dotted(stripes(1), 9), "PNG").ljust(999, b"\0"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert found(scan(settled)) == {("class-out-of-range", "masks/1.png")}


def test_a_lower_pixel_limit_applies_to_cached_files(settled):
    assert scan(settled).ok and len(scan(settled, max_pixels=100).quarantined) == 10


def test_other_code_or_a_changed_row_is_not_believed(monkeypatch):
    entry = b"name", b"stamp"

    def fetch():
        store = cache.Cache()
        (answer,) = store.get([entry])
        store.put(entry, b"facts")
        store.close(tidy=True)
        return answer

    assert (fetch(), fetch()) == (None, b"facts")
    with sqlite3.connect(cache.cache_folder() / "facts.sqlite") as db:
        db.execute("UPDATE facts SET answer = ?", [b"fakts"])
    assert (fetch(), fetch()) == (None, b"facts")
    monkeypatch.setattr(cache, "fingerprint", lambda: 1)
    assert fetch() is None


def test_the_cache_stays_bounded(monkeypatch):
    monkeypatch.setattr(cache, "_MAX_BYTES", 200_000)
    for batch in range(12):
        store = cache.Cache()
        for index in range(100):
            store.put((b"%d %d" % (batch, index), b""), bytes(500))
        store.close(tidy=True)
    assert (cache.cache_folder() / "facts.sqlite").stat().st_size <= 200_000


def test_a_damaged_cache_is_rebuilt(settled):
    measured(settled, *FOUR)
    put(cache.cache_folder() / "facts.sqlite", b"junk" * 5000)
    assert [measured(settled, *FOUR), measured(settled, *FOUR)] == [20, 0]


def test_another_versions_cache_is_replaced_at_once(settled):
    cache.cache_folder().mkdir(parents=True, exist_ok=True)
    with sqlite3.connect(cache.cache_folder() / "facts.sqlite") as db:
        db.execute("CREATE TABLE facts (key INTEGER PRIMARY KEY, seal BLOB, day INTEGER, answer BLOB)")
    db.close()
    assert [measured(settled, *FOUR), measured(settled, *FOUR)] == [20, 0]


def test_new_rows_leave_the_old_pages_alone():
    def pages_after(indices):
        store = cache.Cache()
        for index in indices:
            for folder in (b"images", b"masks"):
                store.put((b"%b/%06d" % (folder, index), b""), bytes(500))
        store.close(tidy=False)
        content = (cache.cache_folder() / "facts.sqlite").read_bytes()
        return {content[start : start + 4096] for start in range(0, len(content), 4096)}

    before = pages_after(range(3000))
    assert len(before - pages_after(range(3000, 3300))) < len(before) / 20


def test_a_locked_or_impossible_cache_is_done_without(settled, monkeypatch):
    expected = scan(settled).to_dict()
    with sqlite3.connect(cache.cache_folder() / "facts.sqlite") as db:
        db.execute("BEGIN EXCLUSIVE")
        assert scan(settled).to_dict() == expected
    assert measured(settled, *FOUR) == 0
    monkeypatch.setenv("LABELCHECK_CACHE_DIR", str(settled / "masks/1.png/cache"))
    assert scan(settled).to_dict() == expected


def test_failing_file_locks_leave_the_cache_in_place(settled, monkeypatch, caplog):
    expected = scan(settled).to_dict()

    class WithoutLocks(sqlite3.Connection):
        def execute(self, *_):
            error = sqlite3.OperationalError("disk I/O error")
            error.sqlite_errorname = "SQLITE_IOERR_LOCK"
            raise error

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=WithoutLocks))
        assert scan(settled).to_dict() == expected and caplog.text.count("LABELCHECK_CACHE_DIR") == 1
    assert measured(settled, *FOUR) == 0


def test_scans_at_once_agree(settled):
    command = [*COMMAND, "scan", settled, "--classes", "3", "--format", "json", "--no-quarantine"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) for _ in range(4)]
    assert len({process.communicate()[0] for process in processes}) == 1
    assert {process.returncode for process in processes} == {1}
