"""Match the files of two kinds by id and context.

A context token counts only if both kinds use it, like `train` or a city. One that a single side uses, like `aug` or
`2nd`, marks a variant of that side. Each variant gives a link of its own, and links compete in `pairing`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

from labelcheck.find.names import Context, File, Group, Id, Kind
from labelcheck.formats import FORMATS, split_extension, stem_of

Variant = frozenset[str]
_MOST_COMBINATIONS = 256
_PREFERENCE = {extension: rank for rank, extension in enumerate(FORMATS)}


class Match(NamedTuple):
    image: str
    label: str
    rivals: tuple[str, ...] = ()


@dataclass(eq=False)
class Link:
    """The pairs between one shelf of images and one variant of labels."""

    image: Group
    label: Group
    shared: int
    image_variant: Variant
    label_variant: Variant
    matches: list[Match] = field(default_factory=list)


class Side:
    """All the files of one kind."""

    def __init__(self, kind: Kind, groups: list[Group]) -> None:
        self.kind, self.groups = kind, groups

    @property
    def size(self) -> int:
        return sum(len(group.files) for group in self.groups)

    @cached_property
    def tokens(self) -> frozenset[str]:
        return frozenset(token for group in self.groups for part in group.context for token in part)

    @cached_property
    def by_id(self) -> dict[Id, list[File]]:
        index: dict[Id, list[File]] = {}
        for group in self.groups:
            for file in group.files:
                index.setdefault(file.id, []).append(file)
        return index


def sides_of(groups: Iterable[Group]) -> list[Side]:
    kinds = defaultdict(list)
    for group in groups:
        kinds[group.kind].append(group)
    return [Side(kind, members) for kind, members in kinds.items()]


class _Readings(dict[Group, tuple[Context, Variant]]):
    """Each group's context and variant, as one pair of kinds sees them."""

    def __init__(self, shared: frozenset[str]) -> None:
        self.shared = shared

    def __missing__(self, group: Group) -> tuple[Context, Variant]:
        parts = (tuple([token for token in part if token in self.shared]) for part in group.context)
        variant = frozenset([token for part in group.context for token in part]) - self.shared
        self[group] = reading = tuple(dict.fromkeys(filter(None, parts))), variant
        return reading


def links_between(images: Side, labels: Side, *, heed_context: bool = True) -> list[Link]:
    readings = _Readings(images.tokens & labels.tokens if heed_context else frozenset())
    links: dict[object, Link] = {}
    known: dict[tuple[Group, Group], Link | None] = {}

    def link_of(image: Group, label: Group) -> Link | None:
        (context, image_variant), (other, label_variant) = readings[image], readings[label]
        if context != other or (image.split and label.split and not _overlap(image.split, label.split)):
            return None
        key = image.shelf, image_variant, label.shelf, label_variant
        if key not in links:
            links[key] = Link(image, label, sum(map(len, context)), image_variant, label_variant)
        return links[key]

    for identity in min(images.by_id, labels.by_id, key=len):
        left, right = images.by_id.get(identity), labels.by_id.get(identity)
        if not left or not right:
            continue
        cells = [(left, right)] if len(left) == len(right) == 1 else _cells(left, right, readings)
        for image_files, label_files in cells:
            groups = image_files[0].group, label_files[0].group
            if groups not in known:
                known[groups] = link_of(*groups)
            # With neither an id nor a context in common, two names pair only if they hold nothing but role words.
            if (link := known[groups]) and (identity or link.shared or not (link.image_variant or link.label_variant)):
                if len(image_files) == len(label_files) == 1:
                    link.matches.append(Match(image_files[0].path, label_files[0].path))
                else:
                    link.matches += _untangle(image_files, label_files)
    return _without_coincidences([link for link in links.values() if link.matches])


def _overlap(one: str, other: str) -> bool:
    return one in other or other in one


def _cells(left: list[File], right: list[File], readings: _Readings) -> Iterable[tuple[list[File], list[File]]]:
    """The files of one id that have the same context, one variant of each side at a time."""
    contexts: dict[Context, tuple[dict[object, list[File]], dict[object, list[File]]]] = {}
    for side, files in enumerate((left, right)):
        for file in files:
            context, variant = readings[file.group]
            contexts.setdefault(context, ({}, {}))[side].setdefault((variant, file.group.folder), []).append(file)
    for image_variants, label_variants in contexts.values():
        if len(image_variants) * len(label_variants) <= _MOST_COMBINATIONS:
            yield from product(image_variants.values(), label_variants.values())


def _untangle(images: Sequence[File], labels: Sequence[File]) -> Iterator[Match]:
    """Names that read alike, such as `1` and `01`, pair by their spelling. One stem in two formats is a rivalry."""
    left, right = _by_stem(images), _by_stem(labels)
    if len(left) == len(right):
        pairs = list(zip(left, right, strict=True))
    else:
        pairs = []
        for image in reversed(left[:_MOST_COMBINATIONS]):
            spelt_alike = (label for label in right if stem_of(image[0]) in stem_of(label[0]))
            if label := next(spelt_alike, None):
                pairs.append((image, label))
                right.remove(label)
    for image, label in pairs:
        yield Match(image[0], label[0], (*image[1:], *label[1:]))


def _by_stem(files: Sequence[File]) -> list[list[str]]:
    stems = defaultdict(list)
    for file in sorted(files, key=lambda file: _PREFERENCE.get(split_extension(file.path)[1], len(_PREFERENCE))):
        stems[split_extension(file.path)[0]].append(file.path)
    return [stems[stem] for stem in sorted(stems, key=lambda stem: (len(stem), stem))]


def _without_coincidences(links: list[Link]) -> list[Link]:
    """An image and a label that each have more words of their own than most pairs do are two orphans."""
    sizes: Counter[tuple[Variant, Variant]] = Counter()
    for link in links:
        sizes[link.image_variant, link.label_variant] += len(link.matches)
    for (image_variant, label_variant), usual in sizes.most_common(1):
        return [
            link
            for link in links
            if not (link.image_variant > image_variant and link.label_variant > label_variant)
            or 4 * sizes[link.image_variant, link.label_variant] > usual
        ]
    return []
