"""A sample's content as two hashes. Review files store them, so the way they are made must never change."""

from collections.abc import Iterator, Sequence
from itertools import islice

import xxhash

from labelcheck.files.address import Ref
from labelcheck.measure.measurer import Measurer
from labelcheck.model.decisions import Content
from labelcheck.model.samples import Dataset, Sample
from labelcheck.shapes.outlines import Outline, outlines_of, upright_size

UNREAD = "0" * 16
"""The hash of a file that cannot be read."""
_WITHOUT_AN_IMAGE = (1000, 1000)


def contents_of(dataset: Dataset, samples: Sequence[Sample], measurer: Measurer) -> list[Content]:
    """Of a file, its bytes count. Of an entry in a file of many, its shapes do."""
    own = [ref for sample in samples for ref in sample.images + sample.labels if not ref.is_shared]
    digests = (facts.digest for facts in measurer.facts(dataset.store, [(ref.path, "digest") for ref in own]))
    entries = [sample for sample in samples if sample.is_entry and dataset.format]
    outlines = dict(zip(map(id, entries), outlines_by_sample(dataset, entries, measurer), strict=True))

    def hashed(refs: Sequence[Ref], shapes: Sequence[frozenset[Outline] | None] = ()) -> str:
        parts = [f"{next(digests):016x}" for ref in refs if not ref.is_shared]
        parts += sorted(_spelt(each or frozenset()) for each in shapes)
        return parts[0] if len(parts) == 1 else xxhash.xxh3_64_hexdigest("".join(parts).encode()) if parts else ""

    return [Content(hashed(sample.images), hashed(sample.labels, outlines.get(id(sample), ()))) for sample in samples]


def _spelt(outlines: frozenset[Outline]) -> str:
    return xxhash.xxh3_64_hexdigest(
        " ".join(sorted(f"{x.label!a}:{x.corners.hex()}:{x.runs}" for x in outlines)).encode()
    )


def outlines_by_sample(
    dataset: Dataset, samples: Sequence[Sample], measurer: Measurer
) -> Iterator[list[frozenset[Outline] | None]]:
    """Those of each of its labels."""
    photos = measurer.facts(dataset.store, [(sample.images[0], "image") for sample in samples if sample.images])
    labels = []
    for sample in samples:
        size = upright_size(next(photos)) if sample.images else ()
        labels += [(ref, size or _WITHOUT_AN_IMAGE) for ref in sample.labels]
    found = iter(outlines_of(dataset, labels, measurer) if labels else ())
    return (list(islice(found, len(sample.labels))) for sample in samples)
