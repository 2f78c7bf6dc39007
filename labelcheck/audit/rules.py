"""The one rule of an audit."""

from labelcheck.judge.registry import declare_rule
from labelcheck.model.findings import SUSPECT

declare_rule(
    __name__,
    SUSPECT,
    "note",
    """`labelcheck audit` doubts the label: a region looks like another class than it was given.

    A wrong class, or an object that was left out, crashes nothing and is learnt as it stands. A model's doubt is only a
    hint: a rare or hard scene also ranks high.

    Look at the sample. If it is right, keep it with `labelcheck review --keep`, and it does not return.
    """,
)
