"""The rename rules with which a config names the layout that was found."""

from dataclasses import replace

from labelcheck.errors import BadInput
from labelcheck.find.table import discover
from labelcheck.find.target import Target
from labelcheck.measure.measurer import Measurer
from labelcheck.model.samples import Dataset


def rules_to_store(target: Target, dataset: Dataset, measurer: Measurer) -> list[str]:
    """The rules in use. None at all unless, read back from their text, they give the same samples."""
    rules = list(dict.fromkeys(applied.rule for applied in dataset.renames if applied.is_used))
    try:
        again = discover(replace(target, settings=replace(target.settings, pair=tuple(rules))), measurer).dataset
    except BadInput:
        return []
    return rules if again.samples == dataset.samples else []
