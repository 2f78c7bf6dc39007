"""Hold the labels that a change touches against those before it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from labelcheck.changes.comparing import Comparison, Side
from labelcheck.changes.diffing import older_side
from labelcheck.changes.revisions import Revision
from labelcheck.errors import LabelcheckError, MachineFault
from labelcheck.files.stores import Store
from labelcheck.find.listing import listing_of
from labelcheck.find.scope import Scope
from labelcheck.find.target import Target
from labelcheck.hook.changes import Change
from labelcheck.measure.measurer import Measurer
from labelcheck.model.changes import Changes


def compare_with_base(change: Change, new: Side, flags: Mapping[str, Any], measurer: Measurer) -> Changes | None:
    """None where there is nothing to say. That includes a first commit, and an older version that cannot be read."""
    try:
        revision = Revision(change.repository, base := change.repository.base())
        if not revision.holds_any(change.folder + path for path in change.touched | change.deleted):
            return None
        now = Target(Scope(change.root), Store(change.root), listing_of(()), new.settings)
        old = older_side(revision.target(now, flags), new.settings, measurer)
        files, ids = {path for each in new.dataset.samples for path in each.files}, {x.id for x in new.dataset.samples}
        files |= change.deleted  # They may have been renamed.
        part = [each for each in old.dataset.samples if each.id in ids or not files.isdisjoint(each.files)]
        comparison = Comparison(replace(old, dataset=replace(old.dataset, samples=part)), new, base[:12], measurer)
    except MachineFault:
        raise
    except LabelcheckError:
        return None
    return comparison.changes if comparison.changes.shared else None
