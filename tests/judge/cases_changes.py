"""A fault and a near miss for the rules about versions and decisions."""

from make import FOUR, pairs, put, run, scan, stripes
from rule_case import Case
from versions import compared, two

LABEL = "masks/3.png"


def changed(root, table):
    return compared(*two(root, {3: table}))


def decided(root, flag):
    run("review", pairs(root), *FOUR, flag, "3")
    return scan(root)


def void_from(root, row):
    label = stripes(3)
    label[row:] = 255
    put(pairs(root, lambda index: stripes(index, (*range(4), *range(4), 0, 255))) / LABEL, label)
    return scan(root)


CASES = {
    "classes-swapped": Case(changed, {1: 2, 2: 1}, {1: 2}, LABEL, "warning"),
    "class-erased": Case(changed, {1: 0}, {255: 0}, LABEL, "warning"),
    "label-blanked": Case(changed, dict.fromkeys([1, 2, 3, 255], 0), dict.fromkeys([1, 2, 255], 0), LABEL, "warning"),
    "dropped": Case(decided, "--drop", "--keep", LABEL, "note"),
    "unfinished-label": Case(void_from, 10, 34, LABEL, "warning"),
}
