"""A fault and a near miss for the audit's rule."""

from audit_sets import audited, scenes
from rule_case import Case

CASES = {"suspect-label": Case(lambda root, top: audited(scenes(root), top=top), 1, 0, "masks/7.png", "note")}
