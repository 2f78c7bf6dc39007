"""What is known of a set of files when its fate is decided. The rows of `fates.py` ask these questions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from labelcheck.files.paths import folder_of
from labelcheck.find import words
from labelcheck.find.pairing import reasons
from labelcheck.find.pairing.pairs import FEW, Pairs
from labelcheck.find.pairing.patterns import ANY, KEY
from labelcheck.find.pairing.reasons import Reason
from labelcheck.find.pairing.renames import Match, Rename
from labelcheck.find.pairing.scoring import Candidate, label_points
from labelcheck.find.tokens import Name, singular, words_of
from labelcheck.model.facts import Flatness
from labelcheck.model.samples import Role


@dataclass
class NewPairs:
    """A rule's matches among the files that are still open."""

    pairs: Pairs
    candidate: Candidate
    matches: Sequence[Match]

    @property
    def label_points(self) -> float:
        if self.candidate.names_say_label:
            return label_points(self.candidate.rule.label_words)
        return label_points(singular(self.pairs.names(self.matches[0])[1].tokens))

    @property
    def takes_outputs_for_images(self) -> bool:
        """For labels in a folder whose other labels have their images already."""
        label = self.pairs.names(self.matches[0])[1]
        is_taken = any(name.path in self.pairs.by_label for name in self.pairs.tree.folders[label.folder])
        return is_taken and not self.candidate.rule.image_words.isdisjoint(words.OUTPUT)

    @property
    def is_one_family(self) -> bool:
        """Masks in several folders belong together only as `masks/liver/7.png` and `masks/lung/7.png` do."""
        pairs, candidate, matches = self.pairs, self.candidate, self.matches
        if candidate.is_given[1] or not candidate.rule.label.is_loose:
            return True
        if all(len({folder_of(path) for path in match.labels}) == 1 for match in matches):
            return True
        whole = re.sub(r"[^/]+/(?=[^/]+$)", "", matches[0].labels[0])
        if whole != matches[0].image and whole in pairs.tree.names:  # `masks/7.png` holds them all in one.
            return False
        parts = candidate.rule.label.tokens
        above = singular(token for part in parts[: [ANY in part for part in parts].index(True)] for token in part)
        return not above.isdisjoint(words.LABEL) and all(look.is_two_toned for look in candidate.label_looks)

    def _has_namesake(self, label: Name, folder: str) -> bool:
        return any(name.stem == label.stem and name is not label for name in self.pairs.tree.folders[folder])

    @property
    def is_chance(self) -> bool:
        """Whether the names agree by accident, as those of any two orphans do in part."""
        pairs, rule, matches = self.pairs, self.candidate.rule, self.matches
        image, label = pairs.names(matches[0])
        if len(matches) < FEW and image.stem != label.stem and self._has_namesake(label, image.folder):
            return True  # The label has a namesake beside this image.
        winner = pairs.winner_for(image.path, "image")
        if winner and winner.label.key_of(label) is not None:
            # Such as `bear/7` with `boat/7`. Or one `7_mask.png` among plain names, which is not where a loader looks.
            is_odd_one = (
                len(matches) == 1 and sum(n.path in pairs.by_label for n in pairs.tree.folders[label.folder]) > FEW
            )
            if is_odd_one or (rule.image.is_narrower(winner.image) and rule.label.is_narrower(winner.label)):
                return True
        if len(matches) >= FEW or not (rule.image.unknown and (rule.label.unknown or rule.label.is_loose)):
            return False
        # A rule that spells out both names of a pair or two must at least leave few such labels over.
        labels = {path for match in matches for path in match.labels}
        others = pairs.tree.folders[pairs.names(matches[0])[0].folder]
        is_one_of_many = 2 * len(matches) < sum(pairs.is_open(x.path) and x.path not in labels for x in others)
        return 2 * (len(matches) if is_one_of_many else len(labels)) < pairs.tree.count_kin([label])


@dataclass
class _FurtherSet:
    """More files for samples that exist."""

    pairs: Pairs
    candidate: Candidate
    matches: Sequence[Match]
    winner: Rename
    """The rule that made those samples."""
    first: str
    """The file that plays this role in the first match's sample already."""

    @property
    def are_strays(self) -> bool:
        """A `7_old.png` or two among the masks are no set."""
        return len(self.matches) < min(FEW, len(self.pairs.samples.get(self.winner, self.pairs.by_image)))


class MoreLabels(_FurtherSet):
    @cached_property
    def by_product(self) -> Reason | None:
        checked = self.winner.label.words | self.winner.image.words & words.MODALITY
        return reasons.by_product(self.candidate.rule.label.words, checked, self.candidate.label_looks)

    @property
    def is_modality(self) -> bool:
        return bool(self.candidate.rule.label_words & words.MODALITY) and not self.candidate.names_say_label

    @property
    def is_preview(self) -> bool:
        return self.by_product == reasons.PREDICTIONS or bool(self.by_product and self.candidate.names_say_label)

    @property
    def is_companion(self) -> bool:
        """Such as `7_mask_1.png` beside `7_mask.png`, or a set that is trained on together with the first."""
        new = next(filter(self.pairs.is_open, self.matches[0].labels))
        difference = self.candidate.rule.label.words ^ self.winner.label.words
        ends_in_role = not singular(self.pairs.tree.names[self.first].stem.split()[-1:]).isdisjoint(words.LABEL)
        is_numbered = ends_in_role and re.fullmatch(re.escape(self.first.rpartition(".")[0]) + r"[-_]\d+\.\w+", new)
        return bool(is_numbered or (difference and difference <= words.COMPANIONS))


class MoreImages(_FurtherSet):
    @property
    def _difference(self) -> frozenset[str]:
        return self.candidate.rule.image.words ^ self.winner.image.words

    @property
    def _samples(self) -> int:
        return len(self.pairs.samples.get(self.winner, ()))

    @property
    def are_predictions(self) -> bool:
        own = self.candidate.rule.image.words & words.PREDICTION
        return not self.candidate.is_given[0] and bool(reasons.by_product(own, self.winner.image.words, []))

    @property
    def are_other_samples(self) -> bool:
        """Which count from 1 too. `3/B{}` is not a band of `{}/B01`: it is sample 3."""
        difference = self._difference
        is_unlabelled = difference & words.UNLABELLED and len(self.matches) != self._samples  # `normal` is a map too.
        own, first = ([KEY in part for part in side.image.tokens] for side in (self.candidate.rule, self.winner))
        is_numbered = own != first and all(word.isdecimal() for word in difference)
        return bool(is_unlabelled or difference & words.FOLDER_SPLITS.keys() or is_numbered)

    @property
    def are_unlike(self) -> bool:
        candidate = self.candidate
        has_other_size = candidate.rule.image.unknown and not candidate.has_equal_sizes
        return (
            bool(candidate.image_flatness == Flatness.FLAT or has_other_size) and not self._difference & words.MODALITY
        )

    @property
    def are_channels(self) -> bool:
        difference, candidate = self._difference, self.candidate
        is_volume = self.pairs.tree.names[self.matches[0].image].format == "NIfTI"
        is_band = bool(difference) and all(word in words.CHANNELS or word.isdecimal() for word in difference)
        is_named_so = is_band or (is_volume and not difference & words.DEMOTING)
        is_for_most = 2 * len(self.matches) >= self._samples
        return is_named_so and is_for_most and candidate.has_equal_sizes and not candidate.objection


@dataclass
class _LoneSet:
    """Files that are named alike, and that no rule has paired."""

    pairs: Pairs
    members: Sequence[Name]
    flatness: Flatness | None

    @cached_property
    def words(self) -> frozenset[str]:
        return words_of(self.members)


class BesidePairs(_LoneSet):
    @property
    def is_not_asked_for(self) -> bool:
        told = self.pairs.told
        return len(told) == 2 or ("label" in told and not self.words.isdisjoint(words.LABEL))

    @property
    def are_images(self) -> bool:
        is_placed = self.words & (words.IMAGE - {"data"} | words.FOLDER_SPLITS.keys() | words.UNLABELLED)
        is_other = self.words & (words.LABEL.keys() | words.DEMOTING) or self.members[0].format in ("MATLAB", "NumPy")
        return bool(is_placed) and not is_other and self.flatness != Flatness.FLAT


@dataclass
class WithoutPairs(_LoneSet):
    """Labels alone, images alone, or both under unrelated names."""

    is_in_label_folder: bool
    better: Mapping[tuple[str, ...], frozenset[str]]
    """For each key, the role words of the label that a better set has given it."""
    are_images_rare: bool = False

    @cached_property
    def role(self) -> Role:
        """The innermost folder that names a role decides, then the file's name, and then its pixels."""
        name = self.members[0]
        for part in [*reversed(name.folder.split("/")), name.stem]:
            own = singular(part.split()) & self.words
            if own & (words.LABEL.keys() | words.INSTANCE):
                return "label"
            if own & words.IMAGE - {"data"} and part != name.stem:
                return "image"
        return "label" if self.is_in_label_folder or self.flatness != Flatness.PHOTO else "image"

    @property
    def points(self) -> float:
        return label_points(self.words, edges=self.pairs.edges)

    @cached_property
    def keys(self) -> list[tuple[str, ...]]:
        return list(map(without_role_words, self.members))

    @property
    def are_predictions(self) -> bool:
        return bool(self.words & words.PREDICTION and (self.role == "image" or self.better))

    @property
    def rival(self) -> Reason | None:
        """What it is, if a better set has labels for most of its keys."""
        own = self.words & words.ROLE
        others = [self.better[key] for key in self.keys if self.better.get(key, own) != own]
        if 2 * len(others) <= len(self.keys):
            return None
        return reasons.by_product(own, others[0], []) or reasons.RIVAL_LABELS

    @property
    def is_output(self) -> bool:
        return bool(self.better and self.points < 0 and self.words & words.ROLE & (words.OUTPUT | words.MODALITY))


def without_role_words(name: Name) -> tuple[str, ...]:
    return tuple(token for token in name.tokens if words.SINGULAR.get(token) not in words.ROLE)
