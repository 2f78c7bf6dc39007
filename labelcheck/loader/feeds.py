"""One record for whatever the user gives: a Dataset, a DataLoader or an iterable."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from os import PathLike
from typing import Any

from labelcheck.errors import LabelcheckError
from labelcheck.loader.records import Batch
from labelcheck.loader.sampling import Order, order_of
from labelcheck.usercode.failures import failure_of

Pick = Callable[[Any], Any]
_BATCH = 8
_KEEP_ITEMS = ("torch.utils.data", "datasets.arrow_dataset", "monai.data.utils.list_data_collate")
"""Their steps for a whole batch change no item."""


@dataclass(frozen=True)
class Feed:
    data: Any
    order: Order | None
    """None for an iterable, which one worker walks from its start."""
    pick: Pick | None = None
    collate: Callable[[Any], Any] | None = None
    batch_size: int | None = None
    """None unless a DataLoader makes batches. Without one, `collate` gets each item by itself."""
    workers: int = 0
    """A DataLoader's `num_workers`."""
    start_worker: Callable[[int], None] | None = None
    """A DataLoader's `worker_init_fn`."""
    start_method: str | None = None

    @property
    def indices(self) -> Sequence[int] | None:
        return self.order.indices if self.order else None

    @property
    def fetch_batch(self) -> Callable[[list[Any]], Any] | None:
        """What a DataLoader calls in place of `__getitem__`."""
        return getattr(self.data, "__getitems__", None) if self.batch_size and self.order else None

    @property
    def has_own_fetch(self) -> bool:
        inner = self.data
        while _is_a(inner, "Subset"):
            inner = inner.dataset
        return bool(self.fetch_batch) and _is_own(getattr(inner, "__getitems__", None))

    @property
    def has_own_collate(self) -> bool:
        """Then the loss may get something else than the items hold."""
        return self.has_own_fetch or _is_own(self.collate)

    @property
    def usual_batch(self) -> int:
        """How many items a worker is given at once."""
        return self.batch_size or _BATCH

    def key(self, index: int) -> Any:
        return self.order.keys[index] if self.order and self.order.keys else index

    def item(self, index: int) -> Any:
        if not (fetch := self.fetch_batch):
            return self.data[self.key(index)]
        batch = fetch([self.key(index)])
        return batch[0] if isinstance(batch, list) and len(batch) == 1 else batch

    def batches(self, epoch: int, limit: int | None) -> Iterator[Batch]:
        """The same for any number of workers. They never end for an iterable without a limit."""
        indices = islice(count() if self.indices is None else self.indices, limit)
        sizes = map(len, self.order.groups if self.order and self.order.groups else ())
        while batch := tuple(islice(indices, next(sizes, self.usual_batch))):
            yield Batch(epoch, batch)

    def batch_of(self, index: int) -> tuple[int, ...]:
        return next(batch.indices for batch in self.batches(0, None) if index in batch.indices)


def feed_of(data: Any, pick: Pick | None = None) -> Feed:
    if pick is not None and not callable(pick):
        raise LabelcheckError("pick= takes a function from an item to (image, target)")
    if not _is_a(data, "DataLoader"):
        size = _size(data)
        return Feed(data, None if size is None else Order(range(size)), pick)
    dataset, batches, context = data.dataset, data.batch_sampler, data.multiprocessing_context
    order = None if _is_a(dataset, "IterableDataset") else order_of(data, _length(dataset))
    return Feed(
        dataset,
        order,
        pick,
        collate=data.collate_fn if batches is not None or _is_own(data.collate_fn) else None,
        batch_size=None if batches is None else getattr(batches, "batch_size", None) or _BATCH,
        workers=data.num_workers,
        start_worker=data.worker_init_fn,
        start_method=context and context.get_start_method(),
    )


def _is_own(step: Any) -> bool:
    name = f"{getattr(step, '__module__', '')}.{getattr(step, '__name__', '')}"
    return step is not None and not name.startswith(_KEEP_ITEMS)


def _is_a(data: Any, name: str) -> bool:
    return any(kind.__name__ == name and kind.__module__.startswith("torch") for kind in type(data).__mro__)


def _length(data: Any) -> int | None:
    try:
        return len(data) if hasattr(data, "__len__") else None
    except (Exception, SystemExit) as error:
        raise LabelcheckError(f"len() of the dataset failed: {failure_of(error)}") from None


def _size(data: Any) -> int | None:
    """None for an iterable."""
    if isinstance(data, str | bytes | PathLike):
        raise LabelcheckError("expected a Dataset, not a path; `labelcheck.scan` checks a folder")
    if isinstance(data, Mapping) and 0 not in data:
        raise LabelcheckError(f"expected one dataset, not a {type(data).__name__}; pass one of its values")
    if isinstance(data, type):
        raise LabelcheckError(f"expected a dataset, not its class; pass {data.__name__}(...)")
    if hasattr(data, "__len__") and hasattr(data, "__getitem__") and not _is_a(data, "IterableDataset"):
        return _length(data)
    if isinstance(data, Iterable):
        return None
    raise LabelcheckError(
        "expected a DataLoader, a DataModule, an iterable, or an object with __len__ and __getitem__; "
        f"got {type(data).__name__}"
    )
