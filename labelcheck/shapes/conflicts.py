"""Compare the polygons and boxes of identical images. Facts hold no coordinates, so these labels are read again."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from struct import iter_unpack

from labelcheck.files.address import Ref
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Facts
from labelcheck.model.samples import Dataset
from labelcheck.passes import Progress, SecondPass, second_pass
from labelcheck.rules.copies import drawn_copies
from labelcheck.shapes.outlines import Outline, OutlineShapes

_ENTRIES = 4096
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
    for index, outlines in _outlines(dataset, images, (index for group in groups for index in group), measurer):
        if outlines is None:
            unread.add(index)
        else:
            drawn[index] |= outlines
    conflicts: dict[int, int] = {}
    for group in groups:
        read = [index for index in group if index not in unread]
        conflicts |= {index: read[0] for index in read[1:] if not _agree(drawn[read[0]], drawn[index])}
    return conflicts, unread


def _outlines(
    dataset: Dataset, images: Sequence[Sequence[Facts]], indices: Iterable[int], measurer: Measurer
) -> Iterator[tuple[int, frozenset[Outline] | None]]:
    """An answer for each label of these samples. A job takes many of one file, which may have to be downloaded."""
    by_file: dict[str, list[tuple[int, Ref]]] = defaultdict(list)
    for index in indices:
        for ref in dataset.samples[index].labels:
            by_file[ref.path].append((index, ref))
    chunks = [each[start : start + _ENTRIES] for each in by_file.values() for start in range(0, len(each), _ENTRIES)]

    def size(index: int) -> tuple[int, ...]:
        image = images[index][0]
        return image.shape[-2:][:: -1 if image.orientation > 4 else 1]

    def job(chunk: Sequence[tuple[int, Ref]]) -> OutlineShapes:
        first = chunk[0][1]
        assert dataset.format
        entries = tuple((ref.spans, size(index)) for index, ref in chunk)
        return OutlineShapes(dataset.store.resolve(first), dataset.format, entries)

    for chunk, answer in zip(chunks, measurer.run(map(job, chunks)), strict=True):
        for place, (index, _) in enumerate(chunk):
            yield index, None if answer.problem else answer.labels[place]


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
