"""What plugs into a scan. Importing this module fills the registries of rules, causes and passes."""

from labelcheck.causes.registry import CAUSES
from labelcheck.judge.registry import RULES, load_in_order

# Findings and diagnoses are reported in this order, and a later module may add checks to an earlier one's rules.
load_in_order(
    [
        "labelcheck.rules.files",
        "labelcheck.rules.labels",
        "labelcheck.rules.loaders",
        "labelcheck.rules.samples",
        "labelcheck.shapes.rules",
        "labelcheck.rules.strays",
        "labelcheck.rules.dataset",
        "labelcheck.rules.names",
        "labelcheck.rules.targets",
        "labelcheck.shapes.frame_rules",
        "labelcheck.shapes.tool_rules",
        "labelcheck.rules.copies",
        "labelcheck.deep.rules",
        "labelcheck.rules.readers",
        "labelcheck.nnunet.rules",
        "labelcheck.packed.rules",
        "labelcheck.changes.rules",
        "labelcheck.audit.rules",
        "labelcheck.review.rules",
        "labelcheck.loader.rules",
        "labelcheck.causes.findings",
        "labelcheck.deep.causes",
        "labelcheck.shapes.causes",
        "labelcheck.causes.values",
        "labelcheck.causes.reading",
        "labelcheck.causes.numbering",
        "labelcheck.causes.diagnoses",
        "labelcheck.deep.passes",
        "labelcheck.shapes.conflicts",
    ]
)

__all__ = ["CAUSES", "RULES"]
