"""What plugs into a scan. Importing this module fills the registries of rules, causes and passes."""

from labelcheck.judge.diagnose.registry import CAUSES
from labelcheck.judge.registry import RULES, load_in_order

# Findings and diagnoses are reported in this order, and a later module may add checks to an earlier one's rules.
load_in_order(
    [
        "labelcheck.judge.rules.files",
        "labelcheck.judge.rules.labels",
        "labelcheck.judge.rules.loaders",
        "labelcheck.judge.rules.samples",
        "labelcheck.judge.rules.shapes",
        "labelcheck.judge.rules.dataset",
        "labelcheck.judge.rules.names",
        "labelcheck.judge.rules.targets",
        "labelcheck.judge.rules.shape_frames",
        "labelcheck.judge.rules.copies",
        "labelcheck.judge.rules.fits",
        "labelcheck.judge.rules.readers",
        "labelcheck.judge.rules.nnunet",
        "labelcheck.judge.rules.live",
        "labelcheck.judge.diagnose.findings",
        "labelcheck.judge.diagnose.misplacement",
        "labelcheck.judge.diagnose.shape_causes",
        "labelcheck.judge.diagnose.values",
        "labelcheck.judge.diagnose.causes",
        "labelcheck.judge.diagnose.numbering",
        "labelcheck.judge.diagnose.diagnoses",
        "labelcheck.deep.passes",
        "labelcheck.measure.shape_conflicts",
    ]
)

__all__ = ["CAUSES", "RULES"]
