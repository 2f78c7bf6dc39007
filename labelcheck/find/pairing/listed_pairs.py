"""Take the pairs that a split file spells out, and the rename rule that its lines follow."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_

from labelcheck.find import words
from labelcheck.find.pairing import learning
from labelcheck.find.pairing.pairs import FEW, Pairs
from labelcheck.find.pairing.renames import Match, Rename
from labelcheck.find.splits.resolving import Cell, SplitFile
from labelcheck.find.tokens import words_in
from labelcheck.model.facts import Flatness
from labelcheck.model.samples import Role
from labelcheck.model.shapes import Fault
from labelcheck.sampling import spread

_TRIED_ROWS = 7
_MOST_SLIPS = 0.05
_FEW_VALUES = 4


def add_listed_pairs(lists: Sequence[SplitFile], pairs: Pairs) -> list[tuple[str, Fault]]:
    """Returns the lines that pair files against their list's rule. Those lines are dropped from the list."""
    faults = []
    rules: dict[Rename, str] = {}
    for split_file in lists:
        slips: dict[int, str] = {}
        for width in {len(cells) for cells in split_file.cells if len(cells) > 1}:
            rows = {index: cells for index, cells in enumerate(split_file.cells) if len(cells) == width}
            roles = split_file.roles[width] = _roles(pairs, list(rows.values()), split_file.file.header)
            first_image, first_label = roles.index("image"), roles.index("label")
            for column, role in enumerate(roles):
                if role and column != first_image:
                    left, right = (first_image, column) if role == "label" else (column, first_label)
                    if rule := _rule(pairs, {i: (cells[left], cells[right]) for i, cells in rows.items()}, slips):
                        rules.setdefault(rule, split_file.file.name)
            for index, cells in rows.items():
                if index not in slips:
                    _add_row(pairs, cells, roles, next(iter(rules), split_file.file.name))
        for index, why in slips.items():
            line = split_file.file.rows[index].line
            faults.append((split_file.file.name, Fault("split-file-entry", f"it {why}", f"line {line}", line)))
            # What is left of the line still gives its sample a split.
            split_file.cells[index] = [next(cell for cell in split_file.cells[index] if cell.candidates)]
    listed = set(pairs.by_image) if rules else ()
    for rule, source in rules.items():
        learning.follow(pairs, rule, source, listed)
    return faults


def _path(pairs: Pairs, cell: Cell) -> str | None:
    return cell.candidates[0] if len(cell.candidates) == 1 and cell.candidates[0] in pairs.tree.names else None


def _roles(pairs: Pairs, rows: Sequence[Sequence[Cell]], header: Sequence[str]) -> list[Role | None]:
    """Of each column: by the words that not all columns have, then by how its files look, then by its place."""
    row = max(spread(rows, _TRIED_ROWS), key=lambda cells: sum(bool(cell.candidates) for cell in cells))
    titles = header if len(header) == len(row) else [""] * len(row)
    names = [Counter(words_in(f"{title} {cell.expected}")) for title, cell in zip(titles, row, strict=True)]
    own = [set(name - reduce(and_, names)) for name in names]
    is_label = [not each.isdisjoint(words.LABEL) for each in own]
    if is_label.count(False) > 1 or all(is_label):
        paths = [_path(pairs, cell) for cell in row]
        pairs.look_at(filter(None, paths))
        looks = [path and pairs.looks[path] for path in paths]
        # A smooth map, such as one of heights, is flat too. But it has many values.
        most = _FEW_VALUES if any(is_label) else math.inf
        is_flat = [bool(look and look.flatness == Flatness.FLAT and look.values <= most) for look in looks]
        is_label = (
            is_flat
            if all(is_label)
            else [
                named or (flat and not each & (words.IMAGE | words.MODALITY))
                for named, flat, each in zip(is_label, is_flat, own, strict=True)
            ]
        )
    if len(set(is_label)) == 1:
        is_label = [column == len(row) - 1 if len(row) == 2 else column > 0 for column in range(len(row))]
    roles: list[Role | None] = ["label" if each else "image" for each in is_label]
    for column in reversed(range(len(row))):
        if own[column] & (words.PREDICTION | words.INSTANCE) and roles.count(roles[column]) > 1:
            roles[column] = None
    return roles


def _rule(pairs: Pairs, rows: dict[int, tuple[Cell, Cell]], slips: dict[int, str]) -> Rename | None:
    """The rule that most rows follow. Where only a few rows break it, they are added to `slips`."""
    paths = {index: (_path(pairs, image), _path(pairs, label)) for index, (image, label) in rows.items()}
    whole = [(image, label) for image, label in paths.values() if image and label and image != label]
    tried = Counter(_between(pairs, *pair) for pair in spread(whole, _TRIED_ROWS))
    for rule, _ in tried.most_common(1):
        label_of = {match.image: match.labels[0] for match in pairs.matches(rule)}
        followers = sum(label_of.get(image) == label for image, label in whole)
        if 2 * followers <= len(whole):
            return None
        odd = dict(_slips(pairs, rule, label_of, paths, rows))
        if followers >= FEW and len(odd) <= max(1, _MOST_SLIPS * len(rows)):
            slips |= odd
        return rule if len(whole) - followers <= max(1, _MOST_SLIPS * len(rows)) else None
    return None


def _between(pairs: Pairs, image: str, label: str) -> Rename:
    one, other = pairs.tree.names[image], pairs.tree.names[label]
    is_by_format = (one.folder, one.stem) == (other.folder, other.stem)
    return Rename.between(image, label, (one.format, other.format) if is_by_format else ("", ""))


def _slips(
    pairs: Pairs,
    rule: Rename,
    label_of: dict[str, str],
    paths: dict[int, tuple[str | None, str | None]],
    rows: dict[int, tuple[Cell, Cell]],
) -> Iterator[tuple[int, str]]:
    """A row slips if the rule has a partner for one of its files, and it names no file, or another sample's."""
    listed = {image for image, _ in paths.values()}
    image_of = {label: image for image, label in label_of.items() if image not in listed}
    for index, (image, label) in paths.items():
        left, right = rows[index]
        if image in label_of and label != label_of[image or ""]:
            if not right.candidates or (label and rule.label.key_of(pairs.tree.names[label]) is not None):
                yield (
                    index,
                    f"pairs {image} with {right.expected}; by the other lines, its label is {label_of[image or '']}",
                )
        elif label in image_of and not left.candidates:
            yield index, f"pairs {left.expected} with {label}; by the other lines, its image is {image_of[label or '']}"


def _add_row(pairs: Pairs, cells: Sequence[Cell], roles: Sequence[Role | None], maker: Rename | str) -> None:
    found: dict[Role, list[str]] = {"image": [], "label": []}
    for cell, role in zip(cells, roles, strict=True):
        if role and (path := _path(pairs, cell)) and pairs.may_be(path, role):
            found[role].append(path)
    images, labels = found["image"], found["label"]
    if images and labels and images[0] not in labels:
        sample = pairs.add(Match(images[0], tuple(dict.fromkeys(labels))), maker)
        for image in images[1:]:
            pairs.add_channel(image, sample)
