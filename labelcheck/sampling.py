"""Choose a few items to stand for many. The same items give the same choice."""

from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """The middle one of each of `count` stretches, since the first and the last of a set are the least typical."""
    if len(items) <= count:
        return list(items)
    return [items[len(items) * (2 * i + 1) // (2 * count)] for i in range(count)]
