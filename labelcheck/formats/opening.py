"""Open a local file, an object in a store, or a member of a pack."""

import errno
import io
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

from labelcheck.errors import BadInput, Damaged, MachineFault, NotFetched, OverLimit, Unsupported
from labelcheck.files import remote
from labelcheck.files.address import Ref
from labelcheck.files.packs.pack import packed_file
from labelcheck.files.paths import is_url
from labelcheck.files.textfile import MOST_BYTES
from labelcheck.formats.refusals import Refusal
from labelcheck.model.facts import UNSUPPORTED

_READ_AHEAD = 8
_RULES = ((Unsupported, UNSUPPORTED), (OverLimit, "too-large"), (Damaged, "corrupt-file"), (NotFetched, "not-fetched"))
_downloads: dict[str, Callable[[], bytes]] = {}


def open_file(ref: Ref) -> BinaryIO:
    path = ref.path
    try:
        if fetch := _downloads.pop(path, None) or _fetcher(ref):
            return io.BytesIO(fetch())
    except BadInput as error:
        rule = next((rule for kind, rule in _RULES if isinstance(error, kind)), "unreadable-file")
        raise Refusal(rule, str(error), lasting=isinstance(error, Damaged)) from None
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):  # Opening a FIFO would hang.
            raise Refusal("unreadable-file", "not a regular file", lasting=False)
    except OSError as error:
        if error.errno == errno.ENOENT and os.path.islink(path):
            target = os.readlink(path)
            raise Refusal("not-fetched", f"a link to {target}, which is not there", lasting=False) from None
        raise
    return open(path, "rb")


def _fetcher(ref: Ref) -> Callable[[], bytes] | None:
    """None for a local file."""
    if ref.fetch:
        return ref.fetch
    if packed := packed_file(ref.path):
        return packed[0].fetcher(packed[1], MOST_BYTES)
    return partial(remote.download, ref.path) if is_url(ref.path) else None


@contextmanager
def reading_ahead(refs: Sequence[Ref], seconds: float) -> Iterator[None]:
    """Downloads a batch's objects side by side, since each one mostly waits. None is awaited beyond `seconds`."""
    threads = ThreadPoolExecutor(_READ_AHEAD)
    for ref in refs:
        if is_url(ref.path) and ref.path not in _downloads and (fetch := _fetcher(ref)):
            _downloads[ref.path] = partial(_awaited, threads.submit(fetch), seconds)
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
