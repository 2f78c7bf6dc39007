"""What becomes of the files that no rule has paired: a sample that lacks a partner, a sample on its own, or neither."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from labelcheck.find import words
from labelcheck.find.lone_files import may_lack_labels
from labelcheck.find.pairing import reasons
from labelcheck.find.pairing.evidence import BesidePairs, WithoutPairs, without_role_words
from labelcheck.find.pairing.fates import LEFTOVERS, decide
from labelcheck.find.pairing.pairs import FEW, Group, Pairs, Side
from labelcheck.find.pairing.reasons import Reason
from labelcheck.find.tokens import Name, Tree, singular, words_in
from labelcheck.model.facts import Flatness
from labelcheck.model.samples import Missing, Role
from labelcheck.sampling import spread

_MOST_GLANCED = 40


def settle_unpaired(pairs: Pairs, root_name: str) -> list[Group]:
    """The samples without a partner. Every other open file is passed over, with a reason."""
    names = [name for name in pairs.tree.names.values() if pairs.is_open(name.path)]
    if not names:
        return []
    samples, rest = _orphans(pairs, names)
    shapes = defaultdict(list)
    for name in rest:
        shapes[name.shape].append(name)
    sets = sorted(shapes.values(), key=len, reverse=True)
    if pairs.samples:
        fates = [
            decide(LEFTOVERS, BesidePairs(pairs, *each)) for each in zip(sets, _flatness(pairs, sets), strict=True)
        ]
    else:
        fates = _without_pairs(pairs, sets, root_name)
    for members, (row, fate) in zip(sets, fates, strict=True):
        for name in members:
            pairs.rows[name.path] = row
            own = pairs.given[name.path][0] if name.path in pairs.given else fate
            if isinstance(own, Reason) or not pairs.may_be(name.path, own):
                pairs.passed_over[name.path] = own if isinstance(own, Reason) else reasons.NOT_ASKED_FOR
            else:
                samples.append(_lone(name.path, own))
    return samples


def _lone(path: str, role: Role, why: str | None = None) -> Group:
    missing = (Missing("label" if role == "image" else "image", why),) if why else ()
    return Group((path,), missing=missing) if role == "image" else Group(labels=(path,), missing=missing)


def _orphans(pairs: Pairs, names: Sequence[Name]) -> tuple[list[Group], list[Name]]:
    """A name that fits one side of a rule shares the fate of that side. Returns the others too."""
    strictest = sorted(pairs.sides, key=lambda side: (side.pattern.is_loose, -len(side.pattern.words)))
    siblings = _PlacedSiblings(pairs)
    fitting: dict[Side, list[tuple[str, Name]]] = defaultdict(list)
    rest = []
    for name in names:
        for side in strictest:
            if (key := side.pattern.key_of(name)) is not None and siblings.is_at_home(name, side):
                fitting[side].append((key, name))
                break
        else:
            rest.append(name)
    leftovers = set(map(without_role_words, rest))
    cases: dict[object, Group] = {}
    for side, found in fitting.items():
        if isinstance(side.fate, Reason):
            pairs.passed_over.update((name.path, side.fate) for _, name in found)
            continue
        lone = _count_siblings(found, pairs.tree)
        for key, name in found:
            case = (side.winner, key) if side.fate == "image" else name
            if case in cases and side.pattern != side.winner.image:
                cases[case].images += (name.path,)
            else:
                why = siblings.why(name, side, lone, has_namesake=without_role_words(name) in leftovers)
                cases[name if case in cases else case] = _lone(name.path, side.fate, why)
    return list(cases.values()), rest


def _folder_and_split(name: Name, tree: Tree) -> tuple[object, object]:
    """The keys under which a file's siblings are counted: those in its folder, and those in its split."""
    split = tree.split_of(name.path)
    return (name.folder, split), (split,)


def _count_siblings(keyed: Iterable[tuple[str, Name]], tree: Tree) -> Counter[object]:
    """The number of samples in each folder, in each split, and of each shape. A family of masks counts once."""
    keys = {name: key for key, name in reversed(list(keyed))}
    members = {(key, place) for name, key in keys.items() for place in (*_folder_and_split(name, tree), name.shape)}
    return Counter(place for _, place in members)


class _PlacedSiblings(dict[Side, Counter[object]]):
    """For each side, how many of its samples have found their place, counted by `_count_siblings`."""

    def __init__(self, pairs: Pairs) -> None:
        self._pairs = pairs
        self._spellings: dict[Side, tuple[set[str], set[str]]] = {}

    def __missing__(self, side: Side) -> Counter[object]:
        pairs = self._pairs
        placed = {"image": pairs.by_image, "label": pairs.by_label}.get(side.fate, pairs.passed_over)  # type: ignore[arg-type]
        self[side] = found = _count_siblings(
            ((key, n) for key, n in side.pattern.read(pairs.tree) if n.path in placed), pairs.tree
        )
        return found

    def is_at_home(self, name: Name, side: Side) -> bool:
        """A pattern without words, such as `{}/{}`, would fit any logo."""
        if not isinstance(side.fate, Reason) and not self._pairs.may_be(name.path, side.fate):
            return False
        is_near = self[side][_folder_and_split(name, self._pairs.tree)[0]] or self[side][name.shape]
        return bool(
            is_near or (side.pattern.words and not singular(name.tokens) & words.PREDICTION - side.pattern.words)
        )

    def _is_of_another_kind(self, name: Name, side: Side) -> bool:
        """Such as previews of paired photos: named as those are, in a format that none of them has."""
        if side not in self._spellings:
            placed = self._pairs.by_image if side.fate == "image" else self._pairs.by_label
            names = [each for _, each in side.pattern.read(self._pairs.tree) if each.path in placed]
            self._spellings[side] = {each.format for each in names}, {each.stem for each in names}
        formats, stems = self._spellings[side]
        return name.stem in stems and name.format not in formats and not self._pairs.tree.split_of(name.path)

    def why(self, name: Name, side: Side, lone: Counter[object], *, has_namesake: bool) -> str | None:
        """Why the file should have a partner, if it should. One paired sibling is enough, however many are alone.

        With `has_namesake`, a file that fits no rule may be its partner, in a dataset with another layout.
        """
        tree, paired = self._pairs.tree, self[side]
        folder, split = _folder_and_split(name, tree)
        if paired[folder] and not paired[name.shape] and len(tree.shapes[name.shape]) > FEW:
            return None  # Such as the `_4d` file that each case has beside its labelled frames.
        if not paired[folder]:
            is_apart = may_lack_labels(name.path) if side.fate == "image" else words.OUTPUT & singular(name.tokens)
            if is_apart or has_namesake or self._is_of_another_kind(name, side):
                return None
        is_near = paired[folder] and paired[folder] + lone[folder] >= FEW
        if paired[folder if is_near else split]:
            return f"was found for this {side.fate}"
        if side.fate == "label" and tree.split_of(name.path) in ("train", "val"):
            return f"for any label of the {tree.split_of(name.path)} split"
        return None


def _flatness(pairs: Pairs, sets: Sequence[Sequence[Name]]) -> list[Flatness | None]:
    chosen = [[name.path for name in spread(members, FEW)] for members in sets[:_MOST_GLANCED]]
    pairs.look_at(path for paths in chosen for path in paths)
    seen = [[look.flatness for path in paths if (look := pairs.looks[path])] for paths in chosen]
    return [statistics.median_low(found) if found else None for found in seen] + [None] * len(sets[_MOST_GLANCED:])


def _without_pairs(pairs: Pairs, sets: Sequence[Sequence[Name]], root_name: str) -> list[tuple[str, Role | Reason]]:
    """The sets whose words speak most for labels come first, and the others are held against them."""
    is_label_folder = any(word in words.LABEL for word in words_in(root_name)[-1:])
    better: dict[tuple[str, ...], frozenset[str]] = {}
    lone = [
        WithoutPairs(pairs, *each, is_label_folder, better) for each in zip(sets, _flatness(pairs, sets), strict=True)
    ]
    sizes = Counter(each.role for each in lone if not each.are_predictions for _ in each.members)
    fates = {}
    for each in sorted(lone, key=lambda each: -each.points):
        each.are_images_rare = 10 * sizes["image"] < sizes["label"]
        fates[id(each)] = _, fate = decide(LEFTOVERS, each)
        if fate == "label":
            better.update(dict.fromkeys(each.keys, each.words & words.ROLE))
    return [fates[id(each)] for each in lone]


def mark_incomplete(pairs: Pairs) -> None:
    """Marks the samples that lack one of the channels, or one of the named label sets, which most others have."""
    slots = {path: slot for path, (role, slot) in pairs.given.items() if slot}
    if not slots and len(pairs.by_image) == len(pairs.all_samples):
        return
    siblings: dict[object, list[Group]] = defaultdict(list)
    for sample in pairs.all_samples:
        image, label = (pairs.tree.names[paths[0]] for paths in (sample.images, sample.labels))
        siblings[image.folder if slots else (_folder_and_split(label, pairs.tree)[1], label.folder.count("/"))].append(
            sample
        )
    for members in siblings.values():
        images = Counter(len(sample.images) for sample in members)
        sets = Counter(slot for sample in members for slot in {slots.get(label, 0) for label in sample.labels})
        usual = max(images, key=lambda count: (images[count], count))
        expected = {slot for slot, count in sets.items() if 2 * count >= len(members)}
        for sample in members:
            if len(sample.images) < usual and 2 * images[usual] >= len(members):
                why = f"for one of its channels: it has {len(sample.images)}, and most have {usual}"
                sample.missing += (Missing("image", why),)
            if expected - {slots.get(label, 0) for label in sample.labels}:
                sample.missing += (Missing("label", f"in one of the {len(sets)} label sets, though most have one"),)
