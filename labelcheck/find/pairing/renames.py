"""A rename rule, such as `images/{}.* -> masks/{}_mask.*`: how a loader gets from an image to its label."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from labelcheck.files.paths import folder_of
from labelcheck.find import words
from labelcheck.find.pairing.patterns import ANY, KEY, Pattern, Piece, marked, pieces_of
from labelcheck.find.tokens import Name, Tree, split_of
from labelcheck.formats import FORMATS, split_extension, stem_of
from labelcheck.model.samples import Role

MayBe = Callable[[str, Role], bool]
"""Whether the user's globs allow this path to play this role."""

_PREFERENCE = {extension: rank for rank, extension in enumerate(FORMATS)}
_MOST_SPELLINGS = 256


class Match(NamedTuple):
    image: str
    labels: tuple[str, ...]
    doubles: tuple[str, ...] = ()
    """Files with the stem of one of those, in another format."""


class Rename(NamedTuple):
    image: Pattern
    label: Pattern

    def __str__(self) -> str:
        return f"{self.image} -> {self.label}"

    @classmethod
    def parse(cls, text: str) -> "Rename":
        image, _, label = text.partition("->")
        return cls(Pattern.parse(image.strip()), Pattern.parse(label.strip()))

    @classmethod
    def between(cls, image: str, label: str, formats: Sequence[str] = ("", "")) -> "Rename":
        """The tokens that both paths have, in order, are the key. The rest is the rule."""
        sides = [[pieces_of(part) for part in split_extension(path)[0].split("/")] for path in (image, label)]
        shared = _common_places(*(list(_comparable(parts)) for parts in sides))
        return cls(*map(Pattern.of, (list(_with_keys(*side)) for side in zip(sides, shared, strict=True)), formats))

    @property
    def image_words(self) -> frozenset[str]:
        """Words that both sides have, like `seg` in `seg_images` and `seg_masks`, say nothing about roles."""
        return self.image.words - self.label.words

    @property
    def label_words(self) -> frozenset[str]:
        return self.label.words - self.image.words

    def apply(self, tree: Tree, may_be: MayBe | None = None) -> list[Match]:
        """The pairs that this rule makes, in the order of their images."""
        sides: list[dict[str, list[Name]]] = []
        for pattern, role in zip(self, ("image", "label"), strict=True):
            sides.append(defaultdict(list))
            for key, name in pattern.read(tree):
                if not may_be or may_be(name.path, role):  # type: ignore[arg-type]
                    sides[-1][key].append(name)
        images, labels = sides
        keys = [key for key in images if key in labels]
        if self.image.is_ambiguous or self.label.is_ambiguous:
            keys = _longest_keys(keys, images, labels)
        matches = []
        for key in keys:
            left, right = images[key], labels[key]
            if len(left) == len(right) == 1:
                matches += [Match(left[0].path, (right[0].path,))] if left[0] is not right[0] else []
            else:
                matches += self._untangle(left, right)
        return sorted(matches)

    def _untangle(self, left: list[Name], right: list[Name]) -> Iterator[Match]:
        """Several files share a key: a family of masks, one stem in two formats, or spellings such as `1` and `01`."""
        if len(self.image.words) >= len(self.label.words):  # A name that fits both sides belongs to the stricter.
            right = [name for name in right if name not in left]
        images = _by_stem([name for name in left if name not in right])
        labels = _by_stem(right)
        if self.label.is_loose and len(images) == 1 and labels:
            doubles = (*images[0][1:], *(path for paths in labels for path in paths[1:]))
            yield Match(images[0][0], tuple(sorted(paths[0] for paths in labels)), doubles)
        elif len(images) == len(labels) and not self.image.is_loose:
            for image, label in zip(images, labels, strict=True):
                yield Match(image[0], (label[0],), (*image[1:], *label[1:]))
        elif ANY not in (*self.image.tokens[-1], *self.label.tokens[-1]) and len(images) <= _MOST_SPELLINGS:
            for image in reversed(images if not self.image.is_loose or len(images) == 1 else []):
                if spelt_alike := next((label for label in labels if stem_of(image[0]) in stem_of(label[0])), None):
                    labels.remove(spelt_alike)
                    yield Match(image[0], (spelt_alike[0],), (*image[1:], *spelt_alike[1:]))


def crosses_splits(one: str, other: str) -> bool:
    first, second = (split_of(folder_of(path)) for path in (one, other))
    return bool(first and second) and first not in second and second not in first  # type: ignore[operator]


def _comparable(parts: list[list[Piece]]) -> Iterator[object]:
    """A role word in a folder's name is key only if the whole name is: `image_2` and `gt_image_2` share just the 2."""
    for part in parts:
        for token, _ in part:
            is_role = part is not parts[-1] and words.SINGULAR.get(token) in words.ROLE
            yield (token, *(piece.token for piece in part)) if is_role else token


def _common_places(one: Sequence[object], other: Sequence[object]) -> tuple[set[int], set[int]]:
    """Where a longest common subsequence lies in each. Of equal tokens the last is taken, as in `7/7.png`.

    difflib would not do: it takes one block first, and loses all that crosses it.
    """
    lengths = [[0] * (len(other) + 1) for _ in range(len(one) + 1)]
    for i, left in enumerate(one):
        above, row = lengths[i], lengths[i + 1]
        for j, right in enumerate(other):
            row[j + 1] = above[j] + 1 if left == right else max(above[j + 1], row[j])
    places: tuple[set[int], set[int]] = set(), set()
    i, j = len(one), len(other)
    while lengths[i][j]:
        if one[i - 1] == other[j - 1]:
            i, j = i - 1, j - 1
            places[0].add(i)
            places[1].add(j)
        elif lengths[i - 1][j] > lengths[i][j - 1]:
            i -= 1
        else:
            j -= 1
    return places


def _with_keys(parts: list[list[Piece]], shared: set[int]) -> Iterator[list[Piece]]:
    start = 0
    for part in parts:
        yield [marked(piece, KEY) if start + i in shared else piece for i, piece in enumerate(part)]
        start += len(part)


def _longest_keys(keys: list[str], images: dict[str, list[Name]], labels: dict[str, list[Name]]) -> list[str]:
    """Leaves each name under one key: the longest that the other side has too."""
    taken: set[Name] = set()
    # Under `{} -> {}_*`, the mask `7_lung` also reads as an image. It is none, since the image `7` exists.
    as_label = {name for key in keys for name in labels[key]}
    kept = []
    for key in sorted(keys, key=len, reverse=True):
        images[key] = [name for name in images[key] if name not in taken and name not in as_label]
        labels[key] = [name for name in labels[key] if name not in taken]
        if images[key] and labels[key]:
            taken.update(images[key], labels[key])
            kept.append(key)
    return kept


def _by_stem(names: Sequence[Name]) -> list[list[str]]:
    stems = defaultdict(list)
    for name in sorted(names, key=lambda name: _PREFERENCE.get(split_extension(name.path)[1], len(_PREFERENCE))):
        stems[split_extension(name.path)[0]].append(name.path)
    return [stems[stem] for stem in sorted(stems, key=lambda stem: (len(stem), stem))]
