"""What the hook could not see, so that "Passed" is never said of it."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from labelcheck import phrases
from labelcheck.changes.git import Repository
from labelcheck.files.paths import from_here
from labelcheck.formats import TEXTS, is_picture, split_extension
from labelcheck.hook.changes import Change
from labelcheck.model.samples import Dataset, PassedOver, Unchecked
from labelcheck.settings.config import nearest_config

ILLUSTRATION = "illustration"
"""A picture in no sample, whose path says that it is no data, or which has no dataset around it. It fails no commit."""
_ARCHIVES = frozenset(["zip", "tar", "tgz", "gz", "7z"])
_ILLUSTRATIONS = re.compile(r"(^|/)(docs?|documentation|assets|figs|figures|screenshots)/|logo|banner", re.IGNORECASE)


def left_out(dataset: Dataset, change: Change) -> set[str]:
    """The files that a sparse checkout keeps off the disk. They are in the commit, so they are not missing."""
    return {
        path
        for sample in dataset.samples
        for path in sample.files
        if not os.path.lexists(dataset.store.locate(path)) and change.folder + path in change.repository.left_out
    }


def sparse_notes(absent: Collection[str], change: Change) -> Iterator[Unchecked]:
    if absent:
        names = phrases.listing(sorted(change.folder + path for path in absent), 3)
        message = f"{phrases.plural(len(absent), 'file')} outside the sparse checkout ({names})"
        yield Unchecked("sparse-checkout", message, len(absent))


def passed_over(dataset: Dataset, change: Change, paths: Iterable[str]) -> Iterator[Unchecked]:
    """These touched files are in no sample. Unless the reason is a sure one, they may be data after all."""
    groups = defaultdict(list)
    for path in paths:
        fate = dataset.fates.get(path)
        if isinstance(fate, PassedOver) and fate.is_guess:
            groups[ILLUSTRATION if _ILLUSTRATIONS.search(path) else "unpaired", fate.why].append(change.folder + path)
        elif is_picture(path) and not dataset.samples:
            groups[ILLUSTRATION, "no label was found for them"].append(change.folder + path)
    for (what, why), found in groups.items():
        message = f"{phrases.plural(len(found), 'file')} in no sample ({phrases.listing(found, 3)}): {why}"
        yield Unchecked(what, f"{message}. Run `{_command('layout', change.root)}`", len(found))


def behind_pointers(repository: Repository, paths: Iterable[str]) -> Iterator[Unchecked]:
    """Of DVC's data, git holds only a hash. The files on disk may be of another version."""
    for path in sorted(path for path in paths if path.endswith((".dvc", "dvc.lock"))):
        target = path.removesuffix(".dvc") if path.endswith(".dvc") else os.path.dirname(path)
        location, extension = os.path.join(repository.top, target), split_extension(target)[1]
        if not extension or os.path.isdir(location) or is_picture(target) or extension in TEXTS | _ARCHIVES:
            yield Unchecked(
                "dvc", f"the data that DVC keeps for {path}. Run `{_command('scan', _dataset_of(repository, target))}`"
            )


def out_of_reach(dataset: Dataset, change: Change) -> Iterator[Unchecked]:
    """What no run of the hook checks in this dataset. So --strict does not fail on it."""
    yield from behind_pointers(change.repository, filter(change.holds, change.repository.non_pictures))
    scan = _command("scan", change.root)
    lone = (sample for sample in dataset.samples if sample.labels and not (sample.images or sample.missing))
    if count := sum(1 for _ in lone):
        message = f"the size of {phrases.plural(count, 'label')} against the image, which git does not track"
        yield Unchecked("untracked-images", message, count)
    if dataset.samples:
        yield Unchecked("dataset-rules", f"rules about the whole dataset, such as split-leak. Run `{scan}`")


def _dataset_of(repository: Repository, target: str) -> str:
    """The pointer may stand for a part of a dataset, such as its images."""
    location = os.path.join(repository.top, target)
    config = nearest_config(Path(location))
    if config and config.is_relative_to(repository.top):
        return str(config.parent)
    return os.path.dirname(location) if split_extension(target)[1] and not os.path.isdir(location) else location


def _command(name: str, location: str) -> str:
    return shlex.join(["labelcheck", name, from_here(location)])
