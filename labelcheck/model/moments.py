"""Means and standard deviations that can be added up."""

import math

from msgspec import Struct


class Moments(Struct, frozen=True, array_like=True, gc=False):
    count: int = 0
    mean: float = 0
    squares: float = 0
    """The sum of the squared distances from the mean. Unlike a sum of squares, it loses no digits to a large mean."""

    def __add__(self, other: "Moments") -> "Moments":
        if not (count := self.count + other.count):
            return self
        step, share = other.mean - self.mean, other.count / count
        return Moments(count, self.mean + step * share, self.squares + other.squares + step * step * self.count * share)

    @property
    def std(self) -> float:
        return math.sqrt(self.squares / self.count)
