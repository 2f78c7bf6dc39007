"""Which sample of the older version each sample is."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from labelcheck.formats.table import split_extension
from labelcheck.model.decisions import Content
from labelcheck.model.samples import Sample


class Held(NamedTuple):
    sample: Sample
    content: Content

    @property
    def place(self) -> str:
        """Unlike an id, it does not change when a namesake is added."""
        own = self.sample.files
        return split_extension(own[0])[0] if own else self.sample.id


_KEYS: tuple[Callable[[Held], Hashable], ...] = (
    lambda each: (each.place, each.content),
    lambda each: (each.sample.id, each.content),
    lambda each: each.content.images and each.content,
    lambda each: each.place,
    lambda each: each.sample.id,
    lambda each: each.content.images,
    lambda each: not each.content.images and each.content.labels,
)
"""The surest first. A key that is false matches nothing."""


def match(old: Sequence[Held], new: Sequence[Held]) -> tuple[list[tuple[Held, Held]], list[Held], list[Held]]:
    """The pairs, the removed and the added."""
    pairs = []
    for key in _KEYS:
        waiting: dict[Hashable, deque[Held]] = defaultdict(deque)
        for each in old:
            waiting[key(each)].append(each)
        unmatched = []
        for each in new:
            if (own := key(each)) and waiting.get(own):
                pairs.append((waiting[own].popleft(), each))
            else:
                unmatched.append(each)
        old, new = [each for rest in waiting.values() for each in rest], unmatched
    return pairs, list(old), list(new)
