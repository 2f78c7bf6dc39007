"""Give each item random numbers of its own, whichever process fetches it."""

import random
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np
import xxhash

_MOST_OBJECTS, _LONGEST_LIST = 20_000, 64


class Generator(NamedTuple):
    """A source of random numbers. `save` returns the function that puts its state back."""

    holder: str
    seed: Callable[[int], object]
    save: Callable[[], Callable[[], object]]


def seed_item(generators: Sequence[Generator], seed: int, epoch: int, index: int) -> None:
    for place, generator in enumerate([*generators, *_global_generators()]):
        generator.seed(xxhash.xxh32_intdigest(b"%d %d %d %d" % (seed, epoch, index, place)))


@contextmanager
def states_kept(generators: Sequence[Generator]) -> Iterator[None]:
    restores = [generator.save() for generator in (*generators, *_global_generators())]
    try:
        yield
    finally:
        for restore in restores:
            restore()


def own_generators(*roots: object) -> list[Generator]:
    """The generators that a dataset or its transforms hold, as Albumentations' and MONAI's do."""
    found, seen, waiting = [], set[int](), deque((type(root).__name__, root) for root in roots)
    while waiting and len(seen) < _MOST_OBJECTS:
        holder, value = waiting.popleft()
        if id(value) not in seen and not isinstance(value, str | int | float | type | ModuleType):
            seen.add(id(value))
            if generator := _generator(holder, value):
                found.append(generator)
            else:
                waiting.extend(_held_by(holder, value))
    return found


def _held_by(holder: str, value: object) -> list[tuple[str, object]]:
    parts: list[Any]
    if isinstance(value, list | tuple | dict):
        parts = [] if len(value) > _LONGEST_LIST else [*(value.values() if isinstance(value, dict) else value)]
    elif isinstance(value, MethodType):
        parts = [value.__self__, value.__func__]
    elif isinstance(value, partial):
        parts = [value.func, value.args, value.keywords]
    elif isinstance(value, FunctionType):
        holder, parts = value.__name__, [value.__globals__.get(name) for name in value.__code__.co_names]
        parts = [part for part in parts if not isinstance(part, FunctionType)]
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # The cell is empty.
                parts.append(cell.cell_contents)
    else:
        holder, parts = type(value).__name__, [*getattr(value, "__dict__", {}).values()]
        parts += [getattr(type(value), name, None) for name in ("__getitem__", "__iter__", "__call__")]
    return [(holder, part) for part in parts]


def _global_generators() -> list[Generator]:
    # `torch.manual_seed` would also seed every GPU, which is slow and cannot be undone.
    found = [_python("", random), _legacy_numpy("", np.random)]
    return found + ([_torch("", torch.default_generator)] if (torch := sys.modules.get("torch")) else [])


def _generator(holder: str, value: object) -> Generator | None:
    if isinstance(value, random.Random) and not isinstance(value, random.SystemRandom):
        return _python(holder, value)
    if isinstance(value, np.random.RandomState):
        return _legacy_numpy(holder, value)
    if isinstance(value, np.random.Generator):
        bits = value.bit_generator
        put = partial(setattr, bits, "state")
        return Generator(holder, lambda seed: put(type(bits)(seed).state), lambda: partial(put, bits.state))
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Generator):
        return _torch(holder, value)
    return None


def _python(holder: str, source: Any) -> Generator:
    return Generator(holder, source.seed, lambda: partial(source.setstate, source.getstate()))


def _legacy_numpy(holder: str, source: Any) -> Generator:
    return Generator(holder, source.seed, lambda: partial(source.set_state, source.get_state()))


def _torch(holder: str, source: Any) -> Generator:
    return Generator(holder, source.manual_seed, lambda: partial(source.set_state, source.get_state()))
