"""Compare the polygons and boxes of identical images. Facts hold no coordinates, so these labels are read again.

Two labels agree if they hold the same shapes with the same classes, in any order. Each corner may be one pixel off.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import product
from struct import iter_unpack

from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Facts
from labelcheck.model.samples import Dataset
from labelcheck.passes import Progress, SecondPass, second_pass
from labelcheck.rules.copies import drawn_copies
from labelcheck.shapes.outlines import Outline, outlines_of, upright_size

_NEIGHBOURS = sorted(product((-1, 0, 1), repeat=2), key=any)


@second_pass
class CompareShapes(SecondPass):
    def finish(self, workers: Callable[[], Measurer], progress: Progress) -> None:
        if groups := drawn_copies(survey := self.survey):
            survey.shape_conflicts, left = shape_conflicts(survey.dataset, survey.images, groups, workers())
            self.judge.skipped.update(("shapes", "the comparison with the label of an identical image") for _ in left)


def shape_conflicts(
    dataset: Dataset, images: Sequence[Sequence[Facts]], groups: Sequence[Sequence[int]], measurer: Measurer
) -> tuple[dict[int, int], set[int]]:
    """Each sample that differs from the first of its group, with that first one. Then those that were not read."""
    drawn: dict[int, set[Outline]] = defaultdict(set)
    unread = set()
    labels = [(index, ref) for group in groups for index in group for ref in dataset.samples[index].labels]
    answers = outlines_of(dataset, [(ref, upright_size(images[index][0])) for index, ref in labels], measurer)
    for (index, _), outlines in zip(labels, answers, strict=True):
        if outlines is None:
            unread.add(index)
        else:
            drawn[index] |= outlines
    conflicts: dict[int, int] = {}
    for group in groups:
        read = [index for index in group if index not in unread]
        conflicts |= {index: read[0] for index in read[1:] if not _agree(drawn[read[0]], drawn[index])}
    return conflicts, unread


def _agree(ours: set[Outline], theirs: set[Outline]) -> bool:
    return all(
        any(_is_alike(outline, other) for other in others)
        for some, others in ((ours, theirs), (theirs, ours))
        for outline in some - others
    )


def _is_alike(one: Outline, other: Outline) -> bool:
    """Tools round, so each corner may be a pixel off."""
    if (one.label, one.runs) != (other.label, other.runs):
        return False
    ours, theirs = (set(iter_unpack("ii", outline.corners)) for outline in (one, other))
    return all(
        any((x + right, y + down) in others for right, down in _NEIGHBOURS)
        for some, others in ((ours, theirs), (theirs, ours))
        for x, y in some
    )
