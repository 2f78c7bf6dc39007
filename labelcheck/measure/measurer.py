"""Turn a stream of files into a stream of facts, in order, with a bounded amount of work in flight."""

import os
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import TypeVar

import msgspec
import xxhash

from labelcheck.errors import MachineFault
from labelcheck.files.address import Ref
from labelcheck.files.stores import Store
from labelcheck.files.waiting import overlapped
from labelcheck.formats import UNREAD
from labelcheck.formats.table import companions_of
from labelcheck.measure.cache import Cache, CacheKey
from labelcheck.measure.jobs import Measure, Skim
from labelcheck.model.facts import UNSUPPORTED, Facts, OwnReader, Problem, View
from labelcheck.model.shape_format import ShapeFormat
from labelcheck.settings import Settings
from labelcheck.workers.jobs import Failed, Job, answer_to
from labelcheck.workers.pool import Backend, Pool

Request = tuple[str | Ref, View | ShapeFormat]
Answer = TypeVar("Answer")
_CHUNK = 256
_BATCH_FILES, _BATCH_BYTES = 64, 8 << 20
_OTHER_BATCH = 4
_WAITING_BYTES = 16 << 20
_decode_facts = msgspec.msgpack.Decoder(Facts).decode


class _Batch:
    """Files that go to one worker together."""

    def __init__(self) -> None:
        self.jobs: list[Measure | Skim] = []
        self.size = 0
        self.future: Future[list[bytes]]


_Slot = bytes | tuple[_Batch, int, CacheKey | None]
"""An answer, or where it will appear and under what to cache it."""


_Stamped = tuple[Ref, View | ShapeFormat, int, bytes]
"""A request, with its file's size and stamp."""


def _stamped(store: Store, request: Request) -> _Stamped:
    """A header's facts also change with its data file."""
    ref = Ref(request[0]) if isinstance(request[0], str) else request[0]
    size, stamp = store.state(ref.path)
    for name in companions_of(ref.path):
        more, mark = store.state(name)
        size, stamp = size + more, b"%b;%b" % (stamp, mark) if stamp and (mark or not more) else b""
    return ref, request[1], size, stamp


def _hash_of(job: Job[object]) -> bytes:
    return b"\0" + xxhash.xxh3_128_digest(msgspec.msgpack.encode((type(job).__name__, job)))


class Measurer:
    def __init__(self, settings: Settings) -> None:
        self.max_pixels = settings.max_pixels
        self._is_deep = settings.deep
        self.cached = self.measured = 0
        self._laden: set[Future[list[bytes]]] = set()
        self._backend: Backend
        if settings.scheduler:
            from labelcheck.workers.cluster import Cluster

            self._backend = Cluster(settings.scheduler, settings.timeout, settings.max_pixels)
        else:
            self._backend = Pool(settings.jobs, settings.timeout, settings.max_pixels)
        self._cache = None if settings.no_cache else Cache()

    def __enter__(self) -> "Measurer":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        try:
            self._backend.close()
        finally:
            if self._cache:
                self._cache.close(tidy=error is None)

    def facts(self, store: Store, requests: Iterable[Request]) -> Iterator[Facts]:
        self._backend.require(store.home)
        stamped = overlapped(partial(_stamped, store), requests)
        return self._in_stored_order(store, list(stamped)) if store.is_sequential else self._facts(store, stamped)

    def _in_stored_order(self, store: Store, requests: Sequence[_Stamped]) -> Iterator[Facts]:
        """The store is read from its start to its end. Answers that come before their turn wait in a file."""
        order = sorted(range(len(requests)), key=lambda place: store.position(requests[place][0].path))
        waiting: dict[int, tuple[int, int]] = {}
        turn = 0
        with SpooledTemporaryFile(_WAITING_BYTES) as spool:
            for place, facts in zip(order, self._facts(store, map(requests.__getitem__, order)), strict=True):
                if place > turn:
                    waiting[place] = spool.seek(0, os.SEEK_END), spool.write(msgspec.msgpack.encode(facts))
                    continue
                yield facts
                while (turn := turn + 1) in waiting:
                    start, size = waiting.pop(turn)
                    spool.seek(start)
                    yield _decode_facts(spool.read(size))

    def _facts(self, store: Store, requests: Iterable[_Stamped]) -> Iterator[Facts]:
        remaining = iter(requests)
        slots: deque[_Slot] = deque()
        window = _CHUNK * max(4, self._backend.workers)
        while True:
            while len(slots) <= window - _CHUNK and (chunk := list(islice(remaining, _CHUNK))):
                slots.extend(self._start(store, chunk))
            if not slots:
                return
            for _ in range(min(_CHUNK, len(slots))):
                slot = slots.popleft()
                try:
                    yield _decode_facts(slot) if isinstance(slot, bytes) else self._finish(*slot)
                except (MachineFault, KeyboardInterrupt, SystemExit):
                    self._keep_finished(slots)
                    raise

    def run(self, jobs: Iterable[Job[Answer]]) -> Iterator[Answer]:
        """Other work for the workers, which is never cached."""
        futures: deque[tuple[list[Job[Answer]], Future[list[bytes]]]] = deque()
        remaining, ahead = iter(jobs), 4 * self._backend.workers
        while True:
            while len(futures) < ahead and (batch := list(islice(remaining, _OTHER_BATCH))):
                futures.append((batch, self._backend.submit(batch)))
            if not futures:
                return
            batch, future = futures.popleft()
            yield from map(answer_to, batch, future.result())

    def compare(self, jobs: Iterable[Job[Answer]], batch: int = 1) -> Iterator[Answer]:
        """For jobs that open no file, `batch` at a time. Each answer is cached under a hash of its job."""
        started: deque[tuple[list[Job[Answer]], list[CacheKey], Sequence[bytes | None], Future[list[bytes]] | None]] = (
            deque()
        )
        remaining = iter(jobs)
        while True:
            while len(started) < 4 * self._backend.workers and (chunk := list(islice(remaining, batch))):
                entries = [(_hash_of(job), b"") for job in chunk]
                known: Sequence[bytes | None] = self._cache.get(entries) if self._cache else [None] * len(chunk)
                new = [job for job, reply in zip(chunk, known, strict=True) if not reply]
                started.append((chunk, entries, known, self._backend.submit(new) if new else None))
            if not started:
                return
            chunk, keys, replies, future = started.popleft()
            fresh = iter(future.result() if future else ())
            for job, entry, cached in zip(chunk, keys, replies, strict=True):
                decoded = answer_to(job, reply := cached or next(fresh))
                if problem := getattr(decoded, "problem", None):  # No file is at fault, and silence would mislead.
                    raise MachineFault(f"the sketches could not be compared: {problem.message}")
                if self._cache and not cached:
                    self._cache.put(entry, reply)
                yield decoded

    def _sketches(self, view: View | ShapeFormat) -> bool:
        return self._is_deep and view not in ("glance", "digest", "moments") and not isinstance(view, ShapeFormat)

    def _start(self, store: Store, chunk: Sequence[_Stamped]) -> list[_Slot]:
        views = {view: f"{view}\0{self._sketches(view):d}" for view in {each[1] for each in chunk}}
        limit = b" %d" % self.max_pixels
        entries = [
            (os.fsencode(f"{store.identity(ref.path)}\0{ref.key and ref.member}\0{views[view]}"), stamp + limit)
            for ref, view, _, stamp in chunk
        ]
        answers = self._cache.get(entries) if self._cache else [None] * len(chunk)
        if len(known := [*filter(None, answers)]) == len(chunk):
            self.cached += len(chunk)
            return [*known]
        # Few files are spread over all the workers.
        most = max(1, min(_BATCH_FILES, answers.count(None) // self._backend.workers))
        slots: list[_Slot] = []
        # Photos and labels go apart: the same code, run file after file, stays in the processor's caches.
        filling: dict[object, _Batch] = defaultdict(_Batch)
        for (ref, view, size, stamp), entry, answer in zip(chunk, entries, answers, strict=True):
            is_own = isinstance(view, OwnReader)  # What code gives is never cached, since it may change.
            if answer:
                self.cached += 1
                slots.append(answer)
            elif (extension := ref.path.rpartition(".")[2].lower()) in UNREAD and not (is_own or view == "digest"):
                slots.append(msgspec.msgpack.encode(Failed(Problem(UNSUPPORTED, f".{extension} files are not read"))))
            else:
                batch = filling[view]
                slots.append((batch, len(batch.jobs), entry if stamp and not is_own else None))
                file = store.resolve(ref)
                batch.jobs.append(Skim(file, size) if view == "ends" else Measure(file, view, self._sketches(view)))
                batch.size += size
                if len(batch.jobs) >= most or batch.size > _BATCH_BYTES:
                    self._submit(filling.pop(view), store)
        for batch in filling.values():
            self._submit(batch, store)
        return slots

    def _submit(self, batch: _Batch, store: Store) -> None:
        """The jobs of a sequential store carry their bytes, so only a few of those are under way."""
        batch.future, batch.jobs = self._backend.submit(batch.jobs), []
        if store.is_sequential:
            self._laden.add(batch.future)
            if len(self._laden) > 2 * self._backend.workers:
                self._laden = wait(self._laden, return_when=FIRST_COMPLETED).not_done

    def _keep_finished(self, slots: Iterable[_Slot]) -> None:
        """Batches end in any order, so later ones may have answers for the cache."""
        for slot in slots:
            if not isinstance(slot, bytes) and slot[0].future.done() and not slot[0].future.exception():
                self._finish(*slot)

    def _finish(self, batch: _Batch, index: int, entry: CacheKey | None) -> Facts:
        answer = batch.future.result()[index]
        facts = _decode_facts(answer)
        self.measured += 1
        if self._cache and entry and (facts.problem is None or facts.problem.lasting):
            self._cache.put(entry, answer)
        return facts
