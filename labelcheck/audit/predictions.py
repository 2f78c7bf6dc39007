"""The predictions of the user's own model."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence

from labelcheck.audit.grids import ShrinkPrediction
from labelcheck.audit.scoring import Seen
from labelcheck.errors import LabelcheckError
from labelcheck.files.address import Ref
from labelcheck.files.paths import absolute, folder_of, joined, shared_tail
from labelcheck.find.listing import walk
from labelcheck.formats.table import stem_of
from labelcheck.measure.measurer import Measurer
from labelcheck.model.samples import Sample
from labelcheck.settings.options import Settings


def predictions_in(folder: str) -> dict[str, list[str]]:
    """By their stems."""
    if not os.path.isdir(folder):
        raise LabelcheckError(f"--predictions: no such folder: {folder}")
    found = defaultdict(list)
    for path in walk(absolute(folder), [""], lambda _: False).pictures:
        found[stem_of(path)].append(joined(absolute(folder), path))
    return found


def prediction_for(sample: Sample, found: dict[str, list[str]]) -> str | None:
    """It has the sample's stem. Where samples share one, its folder must be named like the image's, too."""
    paths = next(filter(None, (found.get(stem) for stem in (sample.id, *map(stem_of, sample.files)))), [])
    if "/" in sample.id:
        places = (folder_of(sample.files[0]), sample.split or "")
        paths = [path for path in paths if any(shared_tail(folder_of(path), place) for place in places)]
    return max(paths, key=lambda path: path.endswith(".npy"), default=None)


def seen_in(
    paths: Sequence[str], sizes: Sequence[tuple[int, ...]], classes: int, settings: Settings, measurer: Measurer
) -> Iterator[Seen]:
    jobs = (
        ShrinkPrediction(Ref(path), size, settings.resizes, classes, settings.ignored)
        for path, size in zip(paths, sizes, strict=True)
    )
    for path, answer in zip(paths, measurer.run(jobs), strict=True):
        if answer.problem:
            raise LabelcheckError(f"the prediction {path} cannot be used: {answer.problem.message}")
        yield Seen(answer.array)
