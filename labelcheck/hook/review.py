"""Check the samples that a commit or a push touches, dataset by dataset."""

import os
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from labelcheck import phrases
from labelcheck.changes.comparing import Side
from labelcheck.errors import LabelcheckError
from labelcheck.features import RULES
from labelcheck.files.address import Ref
from labelcheck.files.stores import Store
from labelcheck.find.source import FileSource
from labelcheck.formats import is_picture
from labelcheck.hook import unchecked
from labelcheck.hook.changes import Change, changes_of, require_task
from labelcheck.hook.history import compare_with_base
from labelcheck.hook.pushed import under_review
from labelcheck.hook.selection import touched_part
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import UNSUPPORTED, Facts, Problem
from labelcheck.model.samples import Dataset, Unchecked
from labelcheck.passes import Progress, no_progress
from labelcheck.pipeline import check, settings_for
from labelcheck.report.public import Report
from labelcheck.settings import Settings
from labelcheck.settings.config import CONFIG_NAME
from labelcheck.settings.layers import resolve

_STORED_AS_TEXT = Facts(
    Problem("corrupt-file", "git changes its line ends, so every clone is corrupt. Mark it `binary` in .gitattributes")
)
_ABSENT = Facts(Problem(UNSUPPORTED, "not on this machine", cause="not-on-this-machine"))


@dataclass(frozen=True)
class Review:
    report: Report
    limits: list[Unchecked]
    """What the hook did not check, though that fails no commit."""


def review(
    files: Sequence[str], flags: Mapping[str, Any], config: str | None = None, progress: Progress = no_progress
) -> Generator[Review | Unchecked, None, None]:
    """A review of each dataset, then a note on each change that lies outside them all and cannot be checked.

    A pushed commit may be laid out in a temporary folder, which is the current one until the generator is closed.
    """
    with under_review(files) as (repository, named):
        changed = {*named, *repository.changes()[0]}
        for change in changes_of(repository, named, flags, config):
            settings = resolve(flags, change.root, change.config or os.devnull, RULES)
            if not change.config:
                require_task(settings.task)
            pointers = {path for path in changed if change.holds(path)}
            changed -= pointers
            result = _review(change, settings, flags, list(unchecked.behind_pointers(repository, pointers)), progress)
            if not (named or "PRE_COMMIT" in os.environ):  # pre-commit puts the staged content in the work tree.
                _require_as_staged(change, result.report.dataset)
            yield result
        yield from unchecked.behind_pointers(repository, changed)


def _require_as_staged(change: Change, dataset: Dataset) -> None:
    """The files are read from the disk. The usual slip is to mend one, and to forget `git add`."""
    files = {dataset.store.holder_of(path) or path for sample in dataset.samples for path in sample.files}
    read = sorted(change.touched & {*files, *dataset.files_that_are("read"), CONFIG_NAME})
    if read and (edited := change.repository.edited_since_staging([change.folder + path for path in read])):
        raise LabelcheckError(
            f"the commit would not hold what is on disk: {phrases.listing(edited, 3)} changed after `git add`. "
            "Run `git add` again, or `git stash --keep-index`"
        )


def _review(
    change: Change, settings: Settings, flags: Mapping[str, Any], notes: list[Unchecked], progress: Progress
) -> Review:
    with Measurer(settings) as measurer:
        nothing = FileSource(Dataset(Store(change.root), [], whole=False), measurer)
        source = touched_part(change, settings, measurer) or nothing
        dataset = source.dataset
        is_about_data = dataset.samples or any(map(is_picture, change.touched | change.deleted))
        limits = (
            [note for note in unchecked.out_of_reach(dataset, change) if note not in notes] if is_about_data else []
        )
        limits += [note for note in dataset.unchecked if note.what == unchecked.ILLUSTRATION]
        dataset.unchecked = [note for note in dataset.unchecked if note not in limits]
        absent = unchecked.left_out(dataset, change)
        dataset.unchecked += [*notes, *unchecked.sparse_notes(absent, change)]
        if not (dataset.samples or dataset.faults):
            return Review(Report(dataset, settings, [], [], unchecked=dataset.unchecked), limits)
        unseen = (ref for sample in dataset.samples for ref in sample.images + sample.labels if ref.path in absent)
        pictures = [change.folder + path for sample in dataset.samples for path in sample.files if is_picture(path)]
        spoilt = (Ref(path.removeprefix(change.folder)) for path in change.repository.spoilt_as_text(pictures))
        known = dict.fromkeys(spoilt, _STORED_AS_TEXT) | dict.fromkeys(unseen, _ABSENT)
        source = replace(source, known={**source.known, **known})
        settings = settings_for(source, settings)
        changes = compare_with_base(change, Side(dataset, settings), flags, measurer) if dataset.samples else None
        return Review(replace(check(source, settings, progress), changes=changes), limits)
