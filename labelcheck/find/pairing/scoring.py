"""Score a rename rule by one sum, and say whether anything shows its two sides to be images and labels.

The terms are `files` (most images get a label), `words` (the names say "image" and "label"), `pixels` (a few images
look like photos, and their labels flat), `sizes` (those agree) and `nearness` (of the folders and the names).
"""

import math
import statistics
from collections.abc import Callable, Container, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from labelcheck.find import words
from labelcheck.find.pairing.renames import Match, Rename
from labelcheck.formats import FORMATS, split_extension
from labelcheck.model.facts import Flatness, Look
from labelcheck.sampling import spread

Glance = Callable[[Sequence[str]], Sequence[Look | None]]
"""How some files look. None stands for one that cannot be read."""

_LABEL_WORDS = (
    (words.PREDICTION, -5.0),
    (words.OUTPUT | words.MODALITY | words.MARKERS, -4.0),
    (words.INSTANCE, -2.5),
    (words.SECOND_CHOICE, -2.5),
    (words.COLOR | {"rgb"}, -1.5),
    (words.PREPARED, 0.8),
)
_IMAGE_WORDS: tuple[tuple[Set[str], float], ...] = (
    (words.IMAGE, 1.0),
    ({"test"}, -0.1),
    (words.PREDICTION, -5.0),
    (words.LABEL.keys() | words.INSTANCE, -3.0),
    (words.OUTPUT | words.MODALITY | words.SECOND_CHOICE | words.PAINTED, -1.5),
)
_LABEL_PIXELS = {Flatness.FLAT: 2.0, Flatness.SOFT: 1.5, Flatness.PHOTO: -3.0}
_IMAGE_PIXELS = {Flatness.FLAT: -2.0, Flatness.SOFT: 0.0, Flatness.PHOTO: 1.0}
_LABEL_FORMATS = {"JPEG": -0.3, "NumPy": -0.2, "MATLAB": -0.2}
_EDGE_TASK, _GIVEN = 4.0, 10.0
_GLANCES, _FAMILY_GLANCES = 3, 5


@dataclass
class Candidate:
    """A rule, with what it would pair. A file that cannot be read counts as looking its part."""

    rule: Rename
    images: int
    labels: int
    siblings: int
    """How many files are named like its images."""
    examples: list[Match]
    is_given: tuple[bool, bool]
    """Whether the user has named the images, and the labels."""
    looks: Mapping[str, Look | None]
    for_edges: bool

    @classmethod
    def of(
        cls,
        rule: Rename,
        matches: Sequence[Match],
        siblings: int,
        given: Container[str],
        looks: Mapping[str, Look | None],
        *,
        edges: bool,
    ) -> "Candidate":
        examples = spread(matches, _GLANCES)
        if rule.label.is_loose:
            examples = [max(matches, key=lambda match: len(match.labels)), *examples[len(examples) == _GLANCES :]]
        examples = [match._replace(labels=match.labels[:_FAMILY_GLANCES]) for match in dict.fromkeys(examples)]
        is_given = examples[0].image in given, examples[0].labels[0] in given
        labels = sum([len(match.labels) for match in matches])
        return cls(rule, len(matches), labels, siblings, examples, is_given, looks, edges)

    @property
    def paths(self) -> list[str]:
        return [path for match in self.examples for path in (match.image, *match.labels)]

    @property
    def terms(self) -> dict[str, float]:
        image, label = self.rule
        return {
            "files": min(0, max(-2, 1.5 * math.log2(1.25 * self.images / self.siblings)))
            + 0.1 * math.log2(self.images)
            + math.log2(min(2, self.labels / self.images)),
            "words": label_points(self.rule.label_words, edges=self.for_edges)
            + sum(points for group, points in _IMAGE_WORDS if group & self.rule.image_words)
            + _GIVEN * sum(self.is_given),
            "pixels": _IMAGE_PIXELS[self.image_flatness or Flatness.PHOTO]
            + _LABEL_PIXELS[Flatness.FLAT if self.label_flatness is None else self.label_flatness]
            + _LABEL_FORMATS.get(_format(self.examples[0].labels[0]), 0)
            - 1.5 * (not _format(self.examples[0].image))
            + 0.4 * any(look.values > 2 and look.flatness == Flatness.FLAT for look in self.label_looks)
            - 0.8 * any(look.colored for look in self.label_looks),
            "sizes": 1.0 if self.has_equal_sizes else -0.5,
            "nearness": -0.5 * max(0, _steps(self.examples[0].image, self.examples[0].labels[0]) - 2)
            - 0.15 * len(image.unknown | label.unknown)
            - 0.02 * len(image.words | label.words)
            - 0.4 * (image.is_loose + label.is_loose),
        }

    @property
    def score(self) -> float:
        return sum(self.terms.values())

    @property
    def image_looks(self) -> list[Look]:
        return [look for match in self.examples if (look := self.looks.get(match.image))]

    @property
    def label_looks(self) -> list[Look]:
        return [look for match in self.examples for path in match.labels if (look := self.looks.get(path))]

    @property
    def image_flatness(self) -> Flatness | None:
        return statistics.median_low([look.flatness for look in self.image_looks] or [None])  # type: ignore[type-var]

    @property
    def label_flatness(self) -> Flatness | None:
        """Of a family, that of its worst member: a `*` may have caught an image."""
        found = [look.flatness for look in self.label_looks]
        return None if not found else min(found) if self.rule.label.is_loose else statistics.median_high(found)

    @property
    def takes_photos_for_labels(self) -> bool:
        """Unless the user has named them. A grey picture is no proof, since a matte or a heat map may look the same."""
        looks = self.label_looks
        return bool(looks) and not self.is_given[1] and all(x.flatness == Flatness.PHOTO and x.colored for x in looks)

    @property
    def may_hold_no_picture(self) -> bool:
        """An array file that shows no picture may hold anything, such as a list of tags."""
        path = self.examples[0].labels[0]
        is_picture = any(min(look.shape[-2:], default=2) > 1 for look in self.label_looks)
        return _format(path) in ("MATLAB", "NumPy") and path in self.looks and not is_picture

    @property
    def _seen(self) -> list[tuple[Look, Look]]:
        seen = [(self.looks.get(match.image), self.looks.get(path)) for match in self.examples for path in match.labels]
        return [(image, label) for image, label in seen if image and label]

    @property
    def has_equal_sizes(self) -> bool:
        equal = [image.fits(label) for image, label in self._seen]
        return not equal or (all(equal) if self.rule.label.is_loose else any(equal))

    @cached_property
    def names_say_label(self) -> bool:
        own = self.rule.label_words
        return self.is_given[1] or bool(own & words.LABEL.keys() and not own & words.PREDICTION)

    @cached_property
    def names_say_image(self) -> bool:
        """Also where the name says nothing that the label's does not, as `7.png` beside `7_mask.png`."""
        own = self.rule.image_words
        is_plain = own & words.IMAGE or all(word in words.FOLDER_SPLITS or word.isdecimal() for word in own)
        return self.is_given[0] or (bool(is_plain) and not own & (words.LABEL.keys() | words.PREDICTION))

    @property
    def objection(self) -> str | None:
        """Why these cannot be images and their labels, whatever the score."""
        image, label = self.rule
        if all(self.is_given):
            return None
        if label.is_loose and (self.label_flatness == Flatness.PHOTO or not self.has_equal_sizes):
            return "the labels are not of one kind"
        if not self.has_equal_sizes and (not self.names_say_label or (image.unknown and label.unknown)):
            return "the sizes differ"
        if self.rule.image_words & words.RESULTS and not (self.is_given[0] or self.rule.image_words & words.IMAGE):
            return "the images seem to be a model's results"
        if "flow" in self.rule.image_words and self.rule.label_words & words.SIDE_MAPS and not any(self.is_given):
            return "optical flow and outlines are both made from other files"
        if not self._are_labels:
            return "nothing shows that these are labels"
        return None if self._are_images else "nothing shows that these are images"

    @property
    def _are_labels(self) -> bool:
        image, label = self.image_flatness, self.label_flatness
        if self.names_say_label:
            return True
        if label is None:
            formats = _format(self.examples[0].image), _format(self.examples[0].labels[0])
            return formats[0] == "JPEG" and formats[1] in ("PNG", "BMP", "GIF", "TIFF")
        if image is None:
            return label > Flatness.PHOTO
        flatter = [label.flatness > image.flatness for image, label in self._seen]
        return 2 * sum(flatter) > len(flatter)

    @property
    def _are_images(self) -> bool:
        own = self.rule.image_words
        if self.names_say_image and self.names_say_label:
            return True
        if own & words.PREDICTION - {"vis"}:
            return False
        first = self.examples[0].image
        if first in self.looks and not self.image_looks and not self.names_say_label:
            return _format(first) == "JPEG"  # It cannot be read, and may as well be a damaged label.
        if self.image_flatness == Flatness.PHOTO:
            return self.label_flatness != Flatness.PHOTO or own.isdisjoint(words.LABEL)
        # A dark scan is as soft as a prediction, but has no second tone.
        is_mask = self.image_flatness == Flatness.FLAT or any(look.is_two_toned for look in self.image_looks)
        return not (is_mask or own & (words.LABEL.keys() | words.OUTPUT))


def label_points(found: frozenset[str], *, edges: bool = False) -> float:
    """What these words say for a set of labels."""
    best = max((_EDGE_TASK if edges and word in words.EDGE else words.LABEL.get(word, 0) for word in found), default=0)
    is_outline = not edges and bool(found & words.EDGE)
    return (min(best, words.LABEL["edge"]) if is_outline else best) + sum(
        points for group, points in _LABEL_WORDS if group & found
    )


def _format(path: str) -> str:
    return FORMATS.get(split_extension(path)[1], "")


def _steps(one: str, other: str) -> int:
    """How many folders of the two paths the other lacks."""
    return len(set(one.split("/")[:-1]) ^ set(other.split("/")[:-1]))
