"""Find the rename rules that are worth a try: take a few files, find their likely partners, and diff the paths."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from labelcheck.find import words
from labelcheck.find.pairing.patterns import Pattern
from labelcheck.find.pairing.renames import Rename, crosses_splits
from labelcheck.find.tokens import Name, Tree, singular
from labelcheck.sampling import spread

_WITNESSES, _PER_SHAPE = 90, 3
_PARTNERS = 12
_MOST_SHARERS, _MOST_NEAR = 20_000, 400
_MOST_RULES = 120
_WHOLE_TREE = 1000


def candidates(tree: Tree, is_open: Callable[[str], bool]) -> tuple[list[Rename], Tree]:
    """The rules that some open files suggest, with either side first, and the part of the tree to try them on.

    Of a large tree, that part is a few hundred samples. So the cost of a try does not grow with the dataset.
    """
    witnesses = _witnesses(tree, is_open)
    is_large = len(tree.names) > _WHOLE_TREE
    others = spread([name for name in tree.names.values() if is_open(name.path)], _WITNESSES) if is_large else []
    sharers = _sharers(tree, [*witnesses, *others])
    partners = {name: _partners(name, sharers) for name in (*witnesses, *others)}
    doubled = _Doubled(tree)
    votes: Counter[Rename] = Counter()
    for witness in witnesses:
        for partner in partners[witness]:
            one, other = sorted((witness, partner), key=lambda name: (name.shape, name.path))
            formats = [name.format if doubled[name.folder] else "" for name in (one, other)]
            if all(formats) or (one.folder, one.stem) != (other.folder, other.stem):
                votes[Rename.between(one.path, other.path, formats)] += 1
    rules = [*islice(_loosened(votes), _MOST_RULES), *(rule for rule, _ in votes.most_common(_MOST_RULES))]
    return rules, tree.part(chain(partners, *partners.values())) if is_large else tree


def _witnesses(tree: Tree, is_open: Callable[[str], bool]) -> list[Name]:
    shapes = sorted(([name for name in names if is_open(name.path)] for names in tree.shapes), key=len, reverse=True)
    in_turns = chain.from_iterable(zip_longest(*(spread(names, _PER_SHAPE) for names in shapes[:_WITNESSES])))
    return [name for name in in_turns if name][:_WITNESSES]


def _sharers(tree: Tree, witnesses: Iterable[Name]) -> dict[str, list[Name]]:
    """The files that hold each of the witnesses' tokens, unless a great many do."""
    sharers: dict[str, list[Name]] = {token: [] for name in witnesses for token in name.tokens}
    wanted = set(sharers)
    for folder, names in tree.folders.items():
        in_folder = wanted.intersection(folder.replace("/", "").split())
        for name in names:
            for token in in_folder.union(wanted.intersection(name.stem.split())):
                sharers[token].append(name)
                if len(sharers[token]) > _MOST_SHARERS and token in wanted:
                    wanted.remove(token)
                    in_folder = in_folder - {token}
    everything = list(tree.names.values())
    # In a tree of a few files, `image.png` and `mask.png` share nothing.
    return {token: sharers[token] for token in wanted} | {"": everything if len(everything) <= _PARTNERS else []}


def _partners(witness: Name, sharers: dict[str, list[Name]]) -> list[Name]:
    """The files that share the rarest tokens with the witness: of each shape the best, and its equal."""
    own, numbers = set(witness.tokens), _numbers(witness)
    rarity = {token: len(sharers[token]) ** -0.5 for token in own if len(sharers.get(token, ())) > 1}
    rare = sorted(rarity, key=lambda token: (token in words.SINGULAR, -rarity[token], token))
    near = set(sharers[rare[0]]) if rare else set()
    for token in rare[1:]:  # In a grid of clips and frames, no token is rare alone.
        if len(near) > _MOST_NEAR and len(both := near.intersection(sharers[token])) > 1:
            near = both | set(spread(sharers[rare[0]], _MOST_NEAR // 4))
        elif len(sharers[token]) <= _MOST_NEAR:
            near.update(sharers[token])

    def likeness(name: Name) -> float:
        shared = own.intersection(name.tokens)
        # Clip 3, frame 2 has the same tokens as clip 2, frame 3.
        is_in_order = _numbers(name) == numbers
        rare = sum(rarity.get(token, 0.01) for token in shared - words.SINGULAR.keys())
        return round(rare + 1e-4 * len(shared) + 1e-6 * is_in_order, 9)

    by_shape: dict[int, list[tuple[float, Name]]] = defaultdict(list)
    for score, name in sorted(((likeness(n), n) for n in near.union(sharers[""])), key=_best_first):
        best = by_shape[name.shape]
        if len(best) < 2 and (not best or best[0][0] == score) and _may_be_partners(witness, name):
            best.append((score, name))
    ranked = sorted(chain.from_iterable(by_shape.values()), key=_best_first)
    return _undominated([name for _, name in ranked[: 4 * _PARTNERS]], own)[:_PARTNERS]


def _numbers(name: Name) -> list[str]:
    return [token for token in name.tokens if token.isdecimal()]


def _best_first(item: tuple[float, Name]) -> tuple[float, str]:
    return -item[0], item[1].path


def _may_be_partners(one: Name, other: Name) -> bool:
    """Files of one shape are two samples, unless one name is the other with more."""
    is_extended = one.stem != other.stem and (one.stem.startswith(other.stem) or other.stem.startswith(one.stem))
    return (one.shape != other.shape or is_extended) and not crosses_splits(one.path, other.path)


def _undominated(names: Sequence[Name], own: set[str]) -> list[Name]:
    """For `images/ulm/7`, `masks/bonn/7` is no partner if `masks/ulm/7` exists."""
    seen = [(own.intersection(name.tokens), singular(name.tokens) & words.ROLE) for name in names]
    return [
        name
        for name, (shared, roles) in zip(names, seen, strict=True)
        if not any(shared < more and roles == same and roles - singular(own) for more, same in seen)
    ]


class _Doubled(dict[str, bool]):
    """Whether most stems of a folder come in two formats, as `1.jpg` and `1.png`. Only then does the format tell."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def __missing__(self, folder: str) -> bool:
        formats = Counter(
            stem for stem, _ in {(name.stem, name.format) for name in self._tree.folders[folder][:_WHOLE_TREE]}
        )
        doubled = sum(count > 1 for count in formats.values())
        self[folder] = answer = 3 * doubled >= len(formats) or doubled > 8 + len(formats) // 10
        return answer


def _loosened(rules: Iterable[Rename]) -> Iterator[Rename]:
    """Rules that differ only by a number or a name make one rule with a `*`."""
    families: dict[object, list[Rename]] = defaultdict(list)
    for rule in chain.from_iterable((rule, Rename(rule.label, rule.image)) for rule in rules):
        image, label = (side.loosened(range(len(side.parts))) for side in rule)
        families[rule.image, label].append(rule)
        families[image, label, "both"].append(rule)
    found = (Rename(*map(_merged, zip(*family, strict=True))) for family in families.values() if len(family) > 1)
    return (rule for rule in dict.fromkeys(found) if not (rule.image.is_ambiguous and rule.label.is_ambiguous))


def _merged(patterns: Sequence[Pattern]) -> Pattern:
    parts = zip(*(pattern.tokens for pattern in patterns), strict=True)
    return patterns[0].loosened([index for index, spellings in enumerate(parts) if len(set(spellings)) > 1])
