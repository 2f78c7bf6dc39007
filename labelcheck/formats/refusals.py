"""How a reader refuses a file, and how many pixels it may take on."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from labelcheck import phrases
from labelcheck.model.facts import Problem, ProblemCause

HEAVY_PIXELS = 1 << 26


class Refusal(Exception):
    def __init__(self, rule: str, message: str, *, lasting: bool = True, cause: ProblemCause | None = None) -> None:
        self.problem = Problem(rule, message, lasting, cause)


class Heavy(Exception):
    """The file is so large that it must wait until no other such file is in memory."""


def corrupt(message: str) -> Refusal:
    return Refusal("corrupt-file", message)


def describe(error: BaseException) -> str:
    """A library's exception as one line, the same on every run."""
    text = " ".join(str(error).split()).partition(" <_io.")[0]
    return text[:200] or type(error).__name__


@dataclass(frozen=True)
class Budget:
    max_pixels: int
    may_be_heavy: bool = True

    SIGNALS = (Refusal, Heavy, MemoryError, ImportError)
    """What must pass through a handler for a decoder's own exceptions, which can be of any type."""

    @staticmethod
    def is_heavy(shape: Sequence[int]) -> bool:
        return math.prod(shape) > HEAVY_PIXELS

    @staticmethod
    def admit_for_drawing(shape: Sequence[int], most: int) -> None:
        """A painted pixel takes many bytes, and a small file may declare any size."""
        if len(shape) == 2 and math.prod(shape) > most:
            raise Refusal(
                "too-large",
                f"{phrases.size(shape)} pixels are too many to draw: the limit is {most / 1e6:,.0f} million",
                lasting=False,
            )

    def admit(self, shape: Sequence[int], *, streamed: bool = False) -> None:
        """To be called with the header's size, before any allocation."""
        if math.prod(shape) > self.max_pixels:
            message = f"the header declares {phrases.size(shape)} pixels, over --max-pixels {self.max_pixels:,}"
            raise Refusal("too-large", message, lasting=False)
        if self.is_heavy(shape) and not (streamed or self.may_be_heavy):
            raise Heavy


_LFS_POINTER = rb"version https://(git-lfs|hawser)"


_ANNEX_POINTER = rb"(\.\./)*(\.git)?/annex/objects/"


def refuse_pointer(head: bytes) -> None:
    if re.match(_LFS_POINTER, head):
        raise Refusal("not-fetched", "a Git LFS pointer, not the file", cause="lfs-pointer")
    if re.match(_ANNEX_POINTER, head):
        raise Refusal("not-fetched", "a git-annex pointer, not the file; run `git annex get`")
