"""Find the read errors that a dataset catches. The item then returns another sample, or zeros."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from labelcheck.files.stores import Store
from labelcheck.loader.ownership import sample_key
from labelcheck.loader.records import Observation
from labelcheck.loader.samples import SampleFiles
from labelcheck.measure.measurer import Measurer
from labelcheck.settings import Settings

_OF_DAMAGE = ("corrupt-file", "not-fetched")


def hidden_errors(judged: Sequence[Observation], files: SampleFiles, settings: Settings) -> dict[str, str]:
    """A message for each file that an item with a target could not have read. The paths are relative to the root."""
    suspects = _suspects(judged, files)
    openers = {files.relative(path): seen.index for seen in reversed(suspects) for path in seen.paths}
    present = sorted(path for path in openers if os.path.lexists(os.path.join(files.root, path)))
    faults = {files.relative(path): "it is not there" for path in _replaced(suspects, judged)}
    faults |= _damaged(present, files.root, settings)
    return {
        path: f"{why}; sample {openers[path]} tried to read it, and still returned a target"
        for path, why in sorted(faults.items())
    }


def _suspects(judged: Sequence[Observation], files: SampleFiles) -> list[Observation]:
    """An item that tries again opens more files than a plain one. An item that gives up may open fewer."""
    plain = min((len(seen.paths) for seen in judged if files.labels(seen)), default=1)
    return [
        seen
        for seen in judged
        if len(seen.paths) != plain or any(file.facts and file.facts.problem for file in seen.files or ())
    ]


def _replaced(suspects: Sequence[Observation], judged: Sequence[Observation]) -> list[str]:
    """The absent files after which an item went on with another sample. To try another extension is no fault."""
    steps = [step for seen in suspects for step in pairwise(seen.paths) if not os.path.lexists(step[0])]
    uses = Counter(path for seen in judged for path in seen.paths) if steps else Counter()
    return [absent for absent, then in steps if uses[then] > 1 and sample_key(then) != sample_key(absent)]


def _damaged(paths: Sequence[str], root: str, settings: Settings) -> Iterator[tuple[str, str]]:
    if not paths:
        return
    with Measurer(replace(settings, deep=False, no_cache=True, scheduler=None)) as measurer:
        for path, facts in zip(paths, measurer.facts(Store(root), ((path, "image") for path in paths)), strict=True):
            if (problem := facts.problem) and (problem.rule in _OF_DAMAGE or problem.cause == "no-permission"):
                yield path, problem.message
