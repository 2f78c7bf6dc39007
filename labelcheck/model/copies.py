"""Images that are one picture, although their bytes differ."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from labelcheck.model.fits import Turn

GIST_BYTES = 64
"""A gist is the coarsest waves of a sketch. Copies have like gists, but so have some other pictures."""


class Likeness(Struct, frozen=True, array_like=True, gc=False):
    """How an image was made from another."""

    turn: Turn = "none"
    is_cropped: bool = False
    is_resized: bool = False
    is_retoned: bool = False
    label_difference: float = 0
    """The share of the picture on which their labels disagree, once the images lie on each other."""
    region_difference: float = 0
    """The same, where it does not matter which value a region has."""


class NearCopy(Struct, frozen=True, gc=False):
    """Samples are named by their place in the dataset. The original is the earlier one."""

    original: int
    sample: int
    likeness: Likeness


def groups_of(links: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The samples that are linked, also through others. All is in ascending order."""
    parents: dict[int, int] = {}

    def root(sample: int) -> int:
        while (parent := parents.setdefault(sample, sample)) != sample:
            parents[sample] = parents[parent]
            sample = parents[sample]
        return sample

    for one, other in links:
        low, high = sorted((root(one), root(other)))
        parents[high] = low
    groups = defaultdict(list)
    for sample in sorted(parents):
        groups[root(sample)].append(sample)
    return list(groups.values())
