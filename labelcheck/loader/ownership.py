"""Which of the files that an item opened are its own. A mosaic or a retry also opens those of other samples."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from labelcheck.formats import stem_of

Roles = Sequence[tuple[str, bool]]
"""Paths in the order of opening, each with whether it is a label."""


def own_files(opened: Mapping[int, Roles]) -> dict[int, Roles]:
    """By index. An item owns nothing where its own label cannot be told from the borrowed ones."""
    if all(len(roles) <= 2 and len(_labels(roles)) <= 1 for roles in opened.values()):
        return dict(opened)
    openers: dict[str, list[int]] = defaultdict(list)
    for index, roles in opened.items():
        for path, _ in roles:
            openers[path].append(index)
    labels = {index: _labels(roles) for index, roles in opened.items()}
    mixed = {index for index, paths in labels.items() if any(openers[path] != openers[paths[0]] for path in paths)}
    anchors = _anchors(opened, labels, mixed)
    own: dict[int, Roles] = {}
    for index, roles in opened.items():
        if index in mixed:
            own[index] = _companions(anchors[index], roles, openers) if anchors else ()
        elif labels[index]:
            own[index] = _companions(_named_as_the_image(roles) or labels[index][0], roles, openers)
        else:
            own[index] = roles
    return own


def _anchors(opened: Mapping[int, Roles], labels: Mapping[int, list[str]], mixed: set[int]) -> dict[int, str]:
    """The own label of each item that mixes, by the first guess that gives no label to two items."""
    in_order = dict(zip(sorted(labels), sorted(set().union(*labels.values())), strict=False))
    plain = {path for index, paths in labels.items() if index not in mixed for path in paths}
    for guess in (
        {index: _named_as_the_image(opened[index]) for index in mixed},
        {index: in_order.get(index, "") for index in mixed},
        {index: labels[index][0] for index in mixed},
        {index: labels[index][-1] for index in mixed},
    ):
        if len(set(guess.values()) - plain) == len(mixed) and all(guess[index] in labels[index] for index in mixed):
            return guess
    return {}


def _companions(label: str, roles: Roles, openers: Mapping[str, list[int]]) -> Roles:
    """The files of one sample are opened by the same items, and mostly share a number."""
    own = [role for role in roles if openers[role[0]] == openers[label]]
    if all(is_label for _, is_label in own):
        own = [role for role in roles if role in own or not role[1]]
    alike = [role for role in own if sample_key(role[0]) == sample_key(label)]
    return alike if len(_labels(roles)) > 1 and not all(is_label for _, is_label in alike) else own


def _named_as_the_image(roles: Roles) -> str:
    keys = {sample_key(path) for path, is_label in roles if not is_label}
    return next((path for path in _labels(roles) if keys == {sample_key(path)}), "")


def _labels(roles: Roles) -> list[str]:
    return [path for path, is_label in roles if is_label]


def sample_key(path: str) -> object:
    """What the files of one sample mostly share: the numbers in the name, or else the stem."""
    return tuple(re.findall(r"\d+", stem_of(path))) or stem_of(path)
