"""Open a local file, an object in a store, or a member of a pack."""

import errno
import io
import os
import stat
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from concurrent.futures import TimeoutError as TookTooLong
from functools import partial
from typing import BinaryIO

from labelcheck.errors import BadInput, Damaged, MachineFault, NotFetched, OverLimit, Unsupported
from labelcheck.files import remote
from labelcheck.files.address import Ref
from labelcheck.files.packs.pack import ENDING, packed_file
from labelcheck.files.paths import is_url
from labelcheck.files.textfile import MOST_BYTES
from labelcheck.files.waiting import Pace
from labelcheck.formats.refusals import Refusal
from labelcheck.model.facts import UNSUPPORTED

Load = Callable[[Ref], BinaryIO]
"""The part of a job that waits for the disk or the network. It may run ahead, in a thread."""

_THREADS = 16
_SMALL_BYTES = 4 << 20
_RULES = ((Unsupported, UNSUPPORTED), (OverLimit, "too-large"), (Damaged, "corrupt-file"), (NotFetched, "not-fetched"))


def load_whole(ref: Ref) -> BinaryIO:
    """A large local file is only opened, and so is one of which a part is wanted."""
    return opened(ref, 0 if ref.key else _SMALL_BYTES)


def opened(ref: Ref, small: int = 0) -> BinaryIO:
    """A local file of under `small` bytes is read at once."""
    if fetch := _fetcher(ref):
        return io.BytesIO(fetch())
    try:
        state = os.stat(ref.path)
    except OSError as error:
        if error.errno == errno.ENOENT and os.path.islink(ref.path):
            raise NotFetched(f"a link to {os.readlink(ref.path)}, which is not there") from None
        raise
    if not stat.S_ISREG(state.st_mode):  # Opening a FIFO would hang.
        raise BadInput("not a regular file")
    if state.st_size >= small:
        return open(ref.path, "rb")
    with open(ref.path, "rb", buffering=0) as file:
        return io.BytesIO(file.read())


def _fetcher(ref: Ref) -> Callable[[], bytes] | None:
    """None for a local file."""
    if ref.fetch:
        return ref.fetch
    if packed := packed_file(ref.path):
        return packed[0].fetcher(packed[1], MOST_BYTES)
    return partial(remote.download, ref.path) if is_url(ref.path) else None


class ReadAhead:
    """Loads the files of a worker's batch side by side, where they are remote or the disk has proved slow."""

    def __init__(self) -> None:
        self.pace = Pace()
        self._threads = ThreadPoolExecutor(_THREADS)
        self._started: dict[tuple[Ref, Load], Future[BinaryIO]] = {}
        self._seconds = 0.0

    def is_worthwhile(self, ref: Ref) -> bool:
        return self.pace.is_slow or is_url(ref.path)

    def start(self, loads: list[tuple[Ref, Load]], seconds: float) -> None:
        """None is awaited beyond `seconds`."""
        self._seconds = min(seconds, 1e6)
        for ref, load in dict.fromkeys(loads):
            if ref.fetch or not ENDING.search(ref.path):  # A pack that is not listed yet serves one thread.
                self._started[ref, load] = self._threads.submit(load, ref)

    def take(self, ref: Ref, load: Load) -> BinaryIO:
        if not (self._started and (future := self._started.pop((ref, load), None))):
            return self.pace.timed(load, ref)
        try:
            return future.result(self._seconds)
        except TookTooLong:
            if future.done():  # The system's own timeout, which has the same class.
                raise
            raise MachineFault(f"the file took over {self._seconds:g} s to arrive (see --timeout)") from None

    def drop(self) -> None:
        while self._started:
            self._started.popitem()[1].cancel()


read_ahead = ReadAhead()


def open_file(ref: Ref, load: Load = load_whole) -> BinaryIO:
    try:
        return read_ahead.take(ref, load)
    except BadInput as error:
        rule = next((rule for kind, rule in _RULES if isinstance(error, kind)), "unreadable-file")
        raise Refusal(rule, str(error), lasting=isinstance(error, Damaged)) from None
