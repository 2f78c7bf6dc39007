"""Which files of the bad samples the good samples need too."""

from collections.abc import Iterator, Sequence

from labelcheck.files.originals import reached_by
from labelcheck.files.quarantine import ListedSample
from labelcheck.model.findings import Finding
from labelcheck.model.samples import Dataset, Sample


def listed_samples(dataset: Dataset, bad: Sequence[tuple[Sample, list[Finding]]]) -> Iterator[ListedSample]:
    """The entries of a list. A loader skips each sample that has one of `files`, so no good sample's file is there."""
    if not bad:
        return
    ids = {sample.id for sample, _ in bad}
    good = {path for sample in dataset.samples if sample.id not in ids for path in sample.files}
    files = {path for sample, _ in bad for path in sample.files}
    linked = reached_by(dataset.root, good, files - good) if good and dataset.store.is_local else {}
    for sample, errors in bad:
        own = tuple(path for path in sample.files if path not in good)
        shared = tuple(path for path in sample.files if path in good or path in linked)
        reasons = tuple((error.path or "", error.rule) for error in errors)
        entries = tuple((ref.path, ref.member) for ref in sample.labels if ref.form and ref.member)
        # Where it has no file of its own, to skip too much is better than to crash.
        yield ListedSample(sample.id, own or sample.files, reasons, shared, entries)
