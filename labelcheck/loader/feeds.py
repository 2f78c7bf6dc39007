"""One record for whatever the user gives: a Dataset, a DataLoader or an iterable."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from os import PathLike
from typing import Any

from labelcheck.errors import LabelcheckError
from labelcheck.loader.records import Batch
from labelcheck.usercode.failures import failure_of

Pick = Callable[[Any], Any]
_BATCH = 8


@dataclass(frozen=True)
class Feed:
    data: Any
    indices: Sequence[int] | None
    """None for an iterable, which one worker walks from its start."""
    pick: Pick | None = None
    collate: Callable[[list[Any]], Any] | None = None
    batch_size: int = _BATCH
    start_worker: Callable[[int], None] | None = None
    """A DataLoader's `worker_init_fn`."""
    start_method: str | None = None

    @property
    def has_own_collate(self) -> bool:
        """Then the loss may get something else than the items hold."""
        return bool(self.collate) and not getattr(self.collate, "__module__", "").startswith("torch.utils.data")

    def batches(self, epoch: int, limit: int | None) -> Iterator[Batch]:
        """The same for any number of workers. They never end for an iterable without a limit."""
        indices = islice(count() if self.indices is None else self.indices, limit)
        while batch := tuple(islice(indices, self.batch_size)):
            yield Batch(epoch, batch)

    def batch_of(self, index: int) -> tuple[int, ...]:
        return next(batch.indices for batch in self.batches(0, None) if index in batch.indices)


def feed_of(data: Any, pick: Pick | None = None) -> Feed:
    if pick is not None and not callable(pick):
        raise LabelcheckError("pick= takes a function from an item to (image, target)")
    if not _is_a(data, "DataLoader"):
        return Feed(data, _indices(data), pick)
    indices = _indices(data.dataset)
    if indices is not None and (chosen := getattr(data.sampler, "indices", None)) is not None:
        indices = sorted(set(map(int, chosen)))
    batches, context = data.batch_sampler, data.multiprocessing_context
    return Feed(
        data.dataset,
        indices,
        pick,
        collate=data.collate_fn if batches is not None else None,
        batch_size=getattr(batches, "batch_size", None) or _BATCH,
        start_worker=data.worker_init_fn,
        start_method=context and context.get_start_method(),
    )


def _is_a(data: Any, name: str) -> bool:
    return any(kind.__name__ == name and kind.__module__.startswith("torch") for kind in type(data).__mro__)


def _indices(data: Any) -> Sequence[int] | None:
    if isinstance(data, str | bytes | PathLike):
        raise LabelcheckError("expected a Dataset, not a path; `labelcheck.scan` checks a folder")
    if isinstance(data, Mapping) and 0 not in data:
        raise LabelcheckError(f"expected one dataset, not a {type(data).__name__}; pass one of its values")
    if isinstance(data, type):
        raise LabelcheckError(f"expected a dataset, not its class; pass {data.__name__}(...)")
    if hasattr(data, "__len__") and hasattr(data, "__getitem__") and not _is_a(data, "IterableDataset"):
        try:
            return range(len(data))
        except (Exception, SystemExit) as error:
            raise LabelcheckError(f"len() of the dataset failed: {failure_of(error)}") from None
    if isinstance(data, Iterable):
        return None
    raise LabelcheckError(
        f"expected a DataLoader, an iterable, or an object with __len__ and __getitem__; got {type(data).__name__}"
    )
