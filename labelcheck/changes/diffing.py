"""The command `diff`: a scan of the newer version, with what has changed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from labelcheck.changes.comparing import Comparison, Side
from labelcheck.changes.git import Repository
from labelcheck.changes.revisions import Revision
from labelcheck.discovery import discover
from labelcheck.errors import BadInput, LabelcheckError
from labelcheck.files.paths import from_here, is_url
from labelcheck.find.target import Target
from labelcheck.measure.measurer import Measurer
from labelcheck.passes import Progress, no_progress
from labelcheck.pipeline import check, settings_for, target_of
from labelcheck.report.outputs import Outputs
from labelcheck.report.public import Report
from labelcheck.settings.options import Settings

_OF_THE_READING = ("task", "reader", "colors", "scale")


def diff(
    paths: Sequence[str],
    since: str | None,
    flags: Mapping[str, Any],
    outputs: Outputs,
    config: str | None = None,
    progress: Progress = no_progress,
) -> tuple[Report, list[str]]:
    """The report, and a line for each output."""
    if len(paths) != (1 if since else 2):
        raise LabelcheckError("give two versions, as in `labelcheck diff v1 v2`, or one and a commit: `--since HEAD`")
    outputs.check()
    target = target_of(paths[-1:], flags, config)
    if since and is_url(target.store.root):
        raise LabelcheckError("--since needs a dataset in a local git repository")
    older = (
        Revision(Repository(target.store.home), since).target(target, flags)
        if since
        else target_of(paths[:1], flags, config)
    )
    with Measurer(target.settings) as measurer:
        source = discover(target, measurer)
        new = Side(source.dataset, settings_for(source, target.settings, progress))
        try:
            old = older_side(older, new.settings, measurer)
        except BadInput as error:
            raise LabelcheckError(f"the older version cannot be read: {error}") from None
        comparison = Comparison(old, new, since or from_here(older.store.root), measurer, progress)
        report = check(source, new.settings, progress, measurer)
        report.changes = comparison.changes
        if outputs.html:
            from labelcheck.changes.pictures import old_and_new

            report.own_pictures = partial(old_and_new, comparison)
        return report, outputs.write(report, target.originals, measurer)


def older_side(target: Target, newer: Settings, measurer: Measurer) -> Side:
    """Two guesses could differ, and every label would seem changed. So where it has none, it gets the newer reading."""
    source = discover(replace(target, is_former=True), measurer)
    settings = settings_for(source, target.settings)
    if settings.is_guessed("task") and newer.is_guessed("task"):
        settings = replace(settings, **{name: getattr(newer, name) for name in _OF_THE_READING})
    return Side(source.dataset, settings)
