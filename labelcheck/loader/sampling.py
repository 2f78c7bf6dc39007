"""Learn from a DataLoader's sampler which items training gets, and in which batches."""

import copy
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from numbers import Integral
from typing import Any, NamedTuple

from labelcheck.errors import LabelcheckError
from labelcheck.loader import seeding
from labelcheck.model.samples import Unchecked
from labelcheck.phrases import plural
from labelcheck.usercode.failures import failure_of

_EPOCHS = 20
_ROUNDS = 8
"""A sampler may never end. An epoch is cut off once it could have given each item so often."""
_DRAW_ANY_ITEM = ("RandomSampler", "DistributedSampler")


class Order(NamedTuple):
    indices: Sequence[int]
    groups: Sequence[tuple[int, ...]] | None = None
    """The batches, where a batch sampler of the user's makes them."""
    keys: Sequence[Any] | None = None
    """By index: what the dataset is asked for, where that is not the index itself."""
    unchecked: tuple[Unchecked, ...] = ()


def order_of(loader: Any, size: int | None) -> Order:
    """Each item comes once. `size` is None for a dataset without a length."""
    batches = loader.batch_sampler
    is_own = batches is not None and _torch_name(batches) != "BatchSampler"
    sampler = batches if is_own else getattr(batches, "sampler", loader.sampler)
    kind, every = _torch_name(sampler), range(size or 0)
    if kind in _DRAW_ANY_ITEM or (kind == "SequentialSampler" and not getattr(batches, "drop_last", False)):
        return Order(every)
    if kind == "WeightedRandomSampler":
        return Order(sampler.weights.nonzero().flatten().tolist())
    if isinstance(sampler, Iterator):
        return Order(every, unchecked=(Unchecked("sampler", "your sampler, which can run only once"),))

    epochs = _epochs(sampler if batches is None else batches, size, is_batched=batches is not None)
    first, second = next(epochs), next(epochs)
    known: set[object] = set()
    groups = _new_groups(first, known)
    is_settled = not (more := _new_groups(second, known))
    if not is_settled:
        groups += more + _new_groups(list(chain(*islice(epochs, _EPOCHS - 2))), known)
    keys = list(chain(*groups))
    are_indices = all(isinstance(key, Integral) and int(key) >= 0 for key in keys)
    unchecked: tuple[Unchecked, ...] = ()
    if not is_settled and not (are_indices and len(keys) == size):
        what = plural(size - len(keys), "item") if are_indices and size else "the keys"
        unchecked = (Unchecked("sampler", f"{what} that your sampler did not draw in {_EPOCHS} epochs"),)
    numbers = iter(map(int, keys) if are_indices else range(len(keys)))
    numbered = [tuple(islice(numbers, len(group))) for group in groups]
    indices = list(chain(*numbered))
    if not is_own and repr(first) != repr(second):
        indices.sort()  # It shuffles, so any batch can occur.
    return Order(indices, numbered if is_own else None, None if are_indices else keys, unchecked)


def _torch_name(sampler: Any) -> str:
    """Of the class that does the drawing, if it is one of PyTorch's."""
    code = getattr(type(sampler), "__iter__", None)
    return code.__qualname__.partition(".")[0] if code and getattr(code, "__module__", "").startswith("torch.") else ""


def _epochs(sampler: Any, size: int | None, *, is_batched: bool) -> Iterator[list[list[Any]]]:
    """The user's sampler and their random state stay as they were."""
    generators, twin = seeding.own_generators(sampler), copy.copy(sampler)
    if hasattr(twin, "sampler"):
        twin.sampler = copy.copy(twin.sampler)
    most = _ROUNDS * max(size or 0, 1000)
    for epoch in range(_EPOCHS):
        with seeding.states_kept(generators):
            seeding.seed_item(generators, 0, epoch, 0)
            try:
                for part in (twin, getattr(twin, "sampler", None)):
                    getattr(part, "set_epoch", int)(epoch)
                drawn = [list(each) if is_batched else [each] for each in islice(twin, most)]
            except Exception as error:
                raise LabelcheckError(f"the sampler failed: {failure_of(error)}") from None
        yield [[key.item() if getattr(key, "ndim", 1) == 0 else key for key in group] for group in drawn]


def _new_groups(groups: list[list[Any]], known: set[object]) -> list[list[Any]]:
    """Without the keys that are `known`. The others join those."""
    fresh = []
    for group in groups:
        named = {key if isinstance(key, int) else repr(key): key for key in group}
        if new := [key for name, key in named.items() if name not in known]:
            fresh.append(new)
        known.update(named)
    return fresh
