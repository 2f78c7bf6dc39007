"""What a review file adds to a report."""

from collections.abc import Iterator

from labelcheck.judge.registry import DatasetRule, Hit, whole_dataset
from labelcheck.model.decisions import DROPPED


@whole_dataset.rule(DROPPED, "note")
class Dropped(DatasetRule):
    """A person has dropped the sample, in `labelcheck-review.json`.

    It is in the quarantine list, and does not change the exit status. It stays dropped when its label or its image
    changes, and the note then says so.

    To take it back, run `labelcheck review PATH --forget SAMPLE`.
    """

    def finish(self) -> Iterator[Hit]:
        decisions = self.survey.dataset.decisions
        for sample in self.survey.dataset.samples if decisions else ():
            decision, has_changed = decisions.get(sample.id, (None, False))
            if decision and decision.decision == "drop":
                message = f"dropped on {decision.time[:10]}" if decision.time else "dropped"
                message += ", and changed since" * has_changed + f": {decision.comment}" * bool(decision.comment)
                yield Hit(message, next(iter(sample.label_files or sample.files), None), sample=sample)
