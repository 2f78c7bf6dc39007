"""Find near copies: an index proposes a few earlier samples for each one, and the sketches decide."""

import struct
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from labelcheck.deep.copy_checks import ConfirmCopy
from labelcheck.deep.sketchbook import Sketchbook
from labelcheck.measure.measurer import Measurer
from labelcheck.measure.sketches.gists import FindLookalikes, TakeGists
from labelcheck.model.copies import GIST_BYTES, NearCopy, groups_of

_CANDIDATES = 3
_LEAF, _TREES = 512, 12
_GISTS_IN_A_JOB, _PAIRS_IN_A_BATCH = 256, 16

_Pair = tuple[int, int]


def find_copies(book: Sketchbook, measurer: Measurer) -> list[NearCopy]:
    gists = _gists(book, measurer)
    copies: list[NearCopy] = []
    tried: set[_Pair] = set()
    samples = list(gists)
    while len(samples) > 1:
        pairs = [pair for pair in _candidates(samples, gists, measurer) if pair not in tried]
        jobs = (_job(book, pair) for pair in pairs)
        answers = zip(pairs, measurer.compare(jobs, _PAIRS_IN_A_BATCH), strict=True)
        if not (found := [NearCopy(*pair, answer.likeness) for pair, answer in answers if answer.likeness]):
            break
        copies += found
        # A group that spreads over many leaves is found in parts. The first samples of the parts are tried again.
        samples = [group[0] for group in groups_of((copy.original, copy.sample) for copy in copies)]
        firsts = set(samples)
        tried.update(pair for pair in pairs if firsts.issuperset(pair))
    return copies


def _gists(book: Sketchbook, measurer: Measurer) -> dict[int, bytes]:
    """Of each sample's first image. Blank images are left out, since they are copies of nothing."""
    samples = array("I")

    def jobs() -> Iterator[TakeGists]:
        for start in range(0, len(book), _GISTS_IN_A_JOB):
            planes = []
            for sample in range(start, min(start + _GISTS_IN_A_JOB, len(book))):
                images = book[sample].images
                if images and all(images) and (first := images[0]) and not first.is_flat:
                    samples.append(sample)
                    planes.append(first.planes[len(first.planes) // 2])
            yield TakeGists(planes=tuple(planes))

    packed = b"".join(answer.gists for answer in measurer.compare(jobs()))
    return {sample: packed[place * GIST_BYTES : (place + 1) * GIST_BYTES] for place, sample in enumerate(samples)}


def _candidates(samples: Sequence[int], gists: dict[int, bytes], measurer: Measurer) -> Iterable[_Pair]:
    """Equal gists enter the index once."""
    first_with: dict[bytes, int] = {}
    for sample in samples:
        if (first := first_with.setdefault(gists[sample], sample)) != sample:
            yield first, sample
    distinct, packed = list(first_with.values()), b"".join(first_with)
    trees = range(_TREES if len(distinct) > _LEAF else 1)
    jobs = (FindLookalikes(gists=packed, leaf=_LEAF, each=_CANDIDATES, seed=tree) for tree in trees)
    likest: dict[int, dict[int, int]] = defaultdict(dict)
    for answer in measurer.compare(jobs):
        for earlier, later, likeness in struct.iter_unpack("<3i", answer.triples):
            kept = likest[later]
            kept[earlier] = likeness
            if len(kept) > _CANDIDATES:
                del kept[min(kept, key=kept.__getitem__)]
    for later in sorted(likest):
        yield from ((distinct[earlier], distinct[later]) for earlier in sorted(likest[later]))


def _job(book: Sketchbook, pair: _Pair) -> ConfirmCopy:
    original, copy = book[pair[0]], book[pair[1]]
    labels = zip(original.labels, copy.labels, strict=True) if len(original.labels) == len(copy.labels) else ()
    return ConfirmCopy(
        images=(tuple(filter(None, original.images)), tuple(filter(None, copy.images))),
        labels=tuple((one, other) for one, other in labels if one and other),
    )
