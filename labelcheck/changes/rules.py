"""Rules about how a label has changed. `labelcheck diff` and the hook run them, and `faults.py` decides them."""

from labelcheck.judge.registry import declare_rule

OF_CHANGES = ("classes-swapped", "class-erased", "label-blanked")
"""A keep covers these too. It approves the label as it is, whatever it was before."""

declare_rule(
    __name__,
    "classes-swapped",
    "warning",
    """Since the older version, two classes have changed places in the label, or its classes have other ids.

    Every id is still valid, so nothing crashes, and the model learns the one class as the other. A vendor's tool or an
    export with another order of classes does that.

    If the change is not meant, restore the label. `labelcheck fix --like` writes a delivery in your own ids.
    """,
)
declare_rule(
    __name__,
    "class-erased",
    "warning",
    """Since the older version, a class is gone from a label that keeps its others.

    An export that leaves a class out gives valid labels, in which those objects are taught as something else.

    If the change is not meant, export the label again with all classes.
    """,
)
declare_rule(
    __name__,
    "label-blanked",
    "warning",
    """Since the older version, the label has lost its content: one value is left, or no shape.

    The sample now teaches that there is nothing to find.

    Restore the label, or draw it again.
    """,
)
