"""What has become of each picture so far, while rules are applied."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

from labelcheck.files.address import Ref
from labelcheck.find.pairing.patterns import Pattern
from labelcheck.find.pairing.reasons import Reason
from labelcheck.find.pairing.renames import Match, Rename
from labelcheck.find.pairing.scoring import Candidate, Glance
from labelcheck.find.tokens import Name, Tree
from labelcheck.model.facts import Look
from labelcheck.model.samples import Missing, Role, Sample

Given = Mapping[str, tuple[Role, int]]
"""The role and the label set that the user's globs give to each path."""

FEW = 3
"""Fewer files than this may be chance."""


class Group(Struct, gc=False):
    """The paths that belong together so far. It becomes a sample."""

    images: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    missing: tuple[Missing, ...] = ()
    rivals: tuple[str, ...] = ()

    def as_sample(self) -> Sample:
        return Sample(
            tuple(map(Ref, self.images)), tuple(map(Ref, self.labels)), missing=self.missing, rivals=self.rivals
        )


class Side(NamedTuple):
    """What becomes of the files that one pattern matches."""

    pattern: Pattern
    fate: Role | Reason
    winner: Rename
    """The rule that made the samples to which they belong."""


class Decision(NamedTuple):
    candidate: Candidate
    example: Match
    matches: int
    fate: Role | Reason | None = None
    """Of the files that the rule brought to existing samples. None where it made samples."""
    source: str = ""
    """Where the rule stands, if it is no guess."""
    row: str = ""
    """The row of `fates.py` that decided."""


@dataclass
class Pairs:
    tree: Tree
    glance: Glance
    given: Given = field(default_factory=dict)
    told: frozenset[Role] = frozenset()
    """These roles go only to the files that the user has given them."""
    edges: bool = False
    """Whether edge maps are the labels of choice."""

    def __post_init__(self) -> None:
        self.samples: dict[Rename | str, list[Group]] = {}
        """By the rule or the list that made them."""
        self.by_image: dict[str, Group] = {}
        self.by_label: dict[str, Group] = {}
        self.passed_over: dict[str, Reason | None] = {}
        """None for a second file in one place, which its sample names."""
        self.rows: dict[str, str] = {}
        """The row of `fates.py` that gave a leftover file its fate."""
        self.sides: list[Side] = []
        self.decisions: list[Decision] = []
        self.refused: list[Candidate] = []
        """The rules that would have made the first pairs, but for an objection."""
        self.looks: dict[str, Look | None] = {}

    def is_open(self, path: str) -> bool:
        return path not in self.by_image and path not in self.by_label and path not in self.passed_over

    @property
    def is_done(self) -> bool:
        return not any(map(self.is_open, self.tree.names))

    @property
    def all_samples(self) -> list[Group]:
        return [sample for samples in self.samples.values() for sample in samples]

    def may_be(self, path: str, role: Role) -> bool:
        return self.given[path][0] == role if path in self.given else role not in self.told

    def matches(self, rule: Rename, tree: Tree | None = None) -> list[Match]:
        return rule.apply(tree or self.tree, self.may_be if self.given or self.told else None)

    def names(self, match: Match) -> tuple[Name, Name]:
        return self.tree.names[match.image], self.tree.names[match.labels[0]]

    def winner_for(self, path: str, role: Role) -> Rename | None:
        """The first chosen rule under which this file could play this role."""
        name = self.tree.names[path]
        fitting = (side for side in self.sides if side.fate == role and side.pattern.key_of(name) is not None)
        return next((side.winner for side in fitting), None)

    def look_at(self, paths: Iterable[str]) -> None:
        if new := [path for path in dict.fromkeys(paths) if path not in self.looks]:
            self.looks.update(zip(new, self.glance(new), strict=True))

    def add(self, match: Match, maker: Rename | str) -> Group:
        """A new sample, or more labels for the sample that has the image."""
        sample = self.by_image.get(match.image)
        if sample is None:
            sample = self.by_image[match.image] = Group((match.image,), match.labels)
            self.samples.setdefault(maker, []).append(sample)
        else:
            sample.labels = tuple(dict.fromkeys(sample.labels + match.labels))
        for path in match.labels:
            self.by_label[path] = sample
        for path in filter(self.is_open, match.doubles) if match.doubles else ():
            sample.rivals += (path,)
            self.passed_over[path] = None
        return sample

    def add_channel(self, image: str, sample: Group) -> None:
        if self.is_open(image):
            sample.images += (image,)
            self.by_image[image] = sample

    def take(self, matches: Iterable[Match], rule: Rename) -> None:
        """Gives the open files of these matches the roles that the rule says."""
        for match in matches:
            labels = match.labels if len(match.labels) == 1 else tuple(filter(self.is_open, match.labels))
            if labels and self.is_open(labels[0]):
                if match.image in self.by_image or self.is_open(match.image):
                    self.add(match if labels is match.labels else match._replace(labels=labels), rule)
            elif owner := self.by_label.get(match.labels[0]):
                self.add_channel(match.image, owner)
