"""In a worker: run the user's code for a batch of items, as a DataLoader does."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from labelcheck.errors import MachineFault, machine_cause
from labelcheck.loader import items, seeding
from labelcheck.loader.feeds import Feed
from labelcheck.loader.records import COLLATING
from labelcheck.loader.watching import Watcher
from labelcheck.usercode.failures import Failure, failure_of

Running = Callable[[int], AbstractContextManager[None]]
"""Wraps all work on one item, so that the parent knows which item crashed or hung."""


@dataclass
class Fetched:
    index: int
    paths: dict[str, None] = field(default_factory=dict)
    item: Any = None
    pair: items.Pair | None = None
    failure: Failure | None = None
    is_before_collate: bool = False


class Fetcher:
    def __init__(self, feed: Feed, seed: int, running: Running) -> None:
        self._feed, self._seed, self._running = feed, seed, running
        self._watcher = Watcher()
        self.generators = seeding.own_generators(feed.data, feed.collate)
        self._iterator: Iterator[Any] | None = None
        self._position = 0
        self._joinable: set[frozenset[object]] = set()

    def fetch(self, epoch: int, index: int) -> Fetched:
        """Raises `StopIteration` once an iterable has ended."""
        fetched = Fetched(index)
        with self._running(index):
            try:
                with self._watcher.watch(fetched.paths):
                    fetched.item = self._item(epoch, index, fetched.paths)
                    if self._feed.collate and not self._feed.batch_size:
                        fetched.item = self._feed.collate(fetched.item)
            except (Exception, SystemExit) as error:
                if isinstance(error, StopIteration) and self._feed.indices is None:
                    raise
                if cause := machine_cause(error):
                    raise MachineFault(f"stopped at sample {index}: {cause}") from None
                fetched.failure = failure_of(error)
        return fetched

    def _item(self, epoch: int, index: int, paths: dict[str, None]) -> Any:
        if self._feed.indices is not None:
            seeding.seed_item(self.generators, self._seed, epoch, index)
            return self._feed.item(index)
        while True:  # A fresh worker must first walk up to the item.
            paths.clear()
            seeding.seed_item(self.generators, self._seed, epoch, self._position)
            if self._iterator is None:
                self._iterator = iter(())  # If it cannot start, it has ended.
                self._iterator = iter(self._feed.data)
            self._position += 1
            item = next(self._iterator)
            if self._position > index:
                return item

    def collate(self, epoch: int, fetched: list[Fetched]) -> Failure | None:
        """Where the user's own code makes the batch, what it returns is judged."""
        feed = self._feed
        if not (feed.collate and feed.batch_size and fetched):
            return None
        whole = given = [each.item for each in fetched]
        forms = frozenset(() if feed.has_own_collate else map(_form, whole))
        if forms in self._joinable:  # PyTorch's own step copies every pixel, and can fail only on a new form.
            return None
        with self._running(COLLATING):
            seeding.seed_item(self.generators, self._seed, epoch, -1 - fetched[0].index)
            try:
                if feed.has_own_fetch and feed.fetch_batch:  # One by one, the items only showed their files.
                    given = feed.fetch_batch([feed.key(each.index) for each in fetched])
                batch = feed.collate(list(whole) if given is whole else given)
            except (Exception, SystemExit) as error:
                return failure_of(error, "collate")
            if not feed.has_own_collate:
                self._joinable.add(forms)
            elif isinstance(given, list) and len(given) == len(whole) and items.is_list_of(batch, given):
                for each, item in zip(fetched, given, strict=True):
                    each.item = item
            else:
                pairs = items.pairs_in(batch, whole, feed.pick)
                for place, each in enumerate(fetched):
                    each.pair, each.is_before_collate = pairs[place] if pairs else None, not pairs
        return None

    def unpack(self, fetched: Fetched) -> items.Pair | None:
        """Where it gives none, the item has a failure."""
        try:
            fetched.pair = None if fetched.failure else fetched.pair or items.pair_in(fetched.item, self._feed.pick)
        except items.Unreadable as error:
            fetched.failure = Failure("unreadable", "an item that cannot be read", str(error))
        except Exception as error:  # Pillow decodes late, so this may be a damaged file too.
            fetched.failure = replace(failure_of(error), kind="unreadable" if self._feed.pick else "raised")
        return fetched.pair


def _form(value: Any) -> object:
    if isinstance(value, Mapping):
        return tuple((key, _form(part)) for key, part in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(_form, value))
    return type(value), str(getattr(value, "shape", "")), str(getattr(value, "dtype", ""))
