"""Open a local file or an object in a store."""

import errno
import io
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

from labelcheck.errors import MachineFault
from labelcheck.files import stores
from labelcheck.files.paths import is_url
from labelcheck.formats.refusals import Refusal
from labelcheck.model.facts import UNSUPPORTED

_READ_AHEAD = 8
_downloads: dict[str, Callable[[], bytes]] = {}


def open_file(path: str) -> BinaryIO:
    if is_url(path):
        download = _downloads.pop(path, None)
        try:
            return io.BytesIO(download() if download else stores.download(path))
        except stores.Archived as error:
            raise Refusal(UNSUPPORTED, str(error), lasting=False) from None
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):  # Opening a FIFO would hang.
            raise Refusal("unreadable-file", "not a regular file", lasting=False)
    except OSError as error:
        if error.errno == errno.ENOENT and os.path.islink(path):
            target = os.readlink(path)
            raise Refusal("not-fetched", f"a link to {target}, which is not there", lasting=False) from None
        raise
    return open(path, "rb")


@contextmanager
def reading_ahead(paths: Sequence[str], seconds: float) -> Iterator[None]:
    """Downloads a batch's objects side by side, since each one mostly waits. None is awaited beyond `seconds`."""
    threads = ThreadPoolExecutor(_READ_AHEAD)
    for url in dict.fromkeys(paths):
        if is_url(url):
            _downloads[url] = partial(_awaited, threads.submit(stores.download, url), seconds)
    try:
        yield
    finally:
        _downloads.clear()
        threads.shutdown(wait=False, cancel_futures=True)


def _awaited(download: Future[bytes], seconds: float) -> bytes:
    try:
        return download.result(min(seconds, 1e6))
    except TimeoutError:
        raise MachineFault(f"the download took over {seconds:g} s (see --timeout)") from None
