import threading
import time

import pytest

from labelcheck.files import waiting


def thread_of(item):
    time.sleep(0.001)
    return item, threading.get_ident()


def test_slow_calls_overlap_and_keep_their_order():
    items, threads = zip(*waiting.overlapped(thread_of, range(2000)), strict=True)
    assert items == tuple(range(2000)) and len(set(threads)) > 2


def test_quick_calls_need_no_thread(monkeypatch):
    monkeypatch.setattr(waiting, "perf_counter", lambda: 0.0)
    assert {thread for _, thread in waiting.overlapped(thread_of, range(20))} == {threading.get_ident()}


def test_an_error_in_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(waiting.overlapped(lambda item: 1 / (thread_of(item)[0] - 90), range(100)))
