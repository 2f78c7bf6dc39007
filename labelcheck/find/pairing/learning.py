"""Pair files: apply the best rename rule, and go on with what is left.

A later rule either finds new pairs, or brings further files to the pairs that exist.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from labelcheck.find import words
from labelcheck.find.pairing.candidates import candidates
from labelcheck.find.pairing.evidence import MoreImages, MoreLabels, NewPairs
from labelcheck.find.pairing.fates import ARE_PAIRS, LEFTOVERS, decide
from labelcheck.find.pairing.pairs import FEW, Decision, Pairs, Side
from labelcheck.find.pairing.reasons import Reason
from labelcheck.find.pairing.renames import Match, Rename
from labelcheck.find.pairing.scoring import Candidate
from labelcheck.find.tokens import Tree

_ROUNDS = 10
_MOST_GLANCED = 60


def follow(pairs: Pairs, rule: Rename, source: str, settled: Collection[str] = ()) -> None:
    """Applies a rule that is no guess, since a config or a split file gives it. It spares the images in `settled`."""
    if matches := pairs.matches(rule):
        winner = pairs.winner_for(matches[0].image, "image") or pairs.winner_for(matches[0].labels[0], "label") or rule
        pairs.take([match for match in matches if match.image not in settled], winner)
        pairs.sides += [Side(rule.image, "image", winner), Side(rule.label, "label", winner)]
        candidate = _candidate(pairs, rule, matches, pairs.tree)
        pairs.decisions.append(Decision(candidate, matches[0], len(matches), source=source))


def learn(pairs: Pairs) -> None:
    """Each round looks at a few of the files that are still open."""
    tried = {decision.candidate.rule for decision in pairs.decisions}
    for _ in range(_ROUNDS):
        decided = len(pairs.decisions)
        if pairs.is_done:
            return
        found, part = candidates(pairs.tree, pairs.is_open)
        rules = dict.fromkeys(r for rule in found for r in (rule, Rename(rule.label, rule.image)) if r not in tried)
        tried.update(rules)
        ranked = _ranked(pairs, [rule for rule in rules if pairs.given or _is_worth_a_try(rule)], part)
        for candidate, matches in ranked[:1] + sorted(
            ranked[1:], key=lambda each: not _is_apart(each, ranked[0], part)
        ):
            if any(pairs.is_open(path) for match in matches for path in (match.image, *match.labels)):
                _decide(pairs, candidate, matches if part is pairs.tree else pairs.matches(candidate.rule))
        if len(pairs.decisions) == decided:
            return


def by_names(paths: Iterable[str]) -> Pairs:
    """Without opening a file."""
    pairs = Pairs(Tree(paths), lambda paths: [None] * len(paths))
    learn(pairs)
    return pairs


def _is_apart(one: tuple[Candidate, list[Match]], best: tuple[Candidate, list[Match]], tree: Tree) -> bool:
    """Whether a rule pairs two whole sets of their own, such as `img` and `label` beside `image` and `mask`.

    Their numbers may start anew, so each would else be taken for more files of the best rule's samples.
    """
    (candidate, matches), taken = one, {path for match in best[1] for path in (match.image, *match.labels)}
    is_whole = candidate.siblings == candidate.images == tree.count_kin(tree.names[m.labels[0]] for m in matches)
    is_named = candidate.names_say_image and candidate.names_say_label and not candidate.objection
    is_plain = words.DEMOTING.isdisjoint(candidate.rule.image.words | candidate.rule.label.words)
    has_own_files = taken.isdisjoint(path for match in matches for path in (match.image, *match.labels))
    return is_whole and is_named and is_plain and has_own_files and len(matches) != len(best[1])


def _is_named(rule: Rename) -> bool:
    return not rule.label_words.isdisjoint(words.LABEL)


def _is_worth_a_try(rule: Rename) -> bool:
    """Not where only the images' names say label."""
    return _is_named(rule) or rule.image_words.isdisjoint(words.LABEL)


def _candidate(pairs: Pairs, rule: Rename, matches: Sequence[Match], tree: Tree) -> Candidate:
    siblings = tree.count_kin(tree.names[match.image] for match in matches)
    return Candidate.of(rule, matches, siblings, pairs.given, pairs.looks, edges=pairs.edges)


def _ranked(pairs: Pairs, rules: Sequence[Rename], tree: Tree) -> list[tuple[Candidate, list[Match]]]:
    """`tree` is the part of the dataset on which the rules are tried."""
    found = []
    for rule in sorted(rules, key=lambda rule: (rule.image.is_loose or rule.label.is_loose, not _is_named(rule))):
        if matches := pairs.matches(rule, tree):
            found.append((candidate := _candidate(pairs, rule, matches, tree), matches))
            is_everything = candidate.images + candidate.labels == len(tree.names)
            if is_everything and candidate.names_say_image and candidate.names_say_label and not rule.label.is_loose:
                return found[-1:]  # No other rule could matter, so no file need be opened.
    found = sorted(found, key=lambda item: -item[0].score)[:_MOST_GLANCED]
    pairs.look_at(path for candidate, _ in found for path in candidate.paths)
    return sorted(found, key=lambda item: (-round(item[0].score, 6), str(item[0].rule)))


def _decide(pairs: Pairs, candidate: Candidate, found: Sequence[Match]) -> None:
    """Shape by shape, since a rule may have a rival in one split and none in the next."""
    shapes = defaultdict(list)
    for match in found:
        shapes[pairs.tree.names[match.image].shape].append(match)
    small = [match for matches in shapes.values() if len(matches) < FEW for match in matches]
    new: list[Match] = []
    further: list[Match] = []
    for matches in (*(matches for matches in shapes.values() if len(matches) >= FEW), small):
        free = [match for match in matches if pairs.is_open(match.image) and pairs.is_open(match.labels[0])]
        if 2 * len(free) > len(matches):
            new += free
        if len(free) < len(matches):
            further += matches
    if len(further) > len(new) and not pairs.edges and candidate.rule.label_words & words.SIDE_MAPS:
        new, further = [], list(found)  # What is no label for most images is none for the rest.
    row, are_pairs = decide(ARE_PAIRS, NewPairs(pairs, candidate, new)) if new else ("", False)
    if are_pairs:
        rule = candidate.rule
        pairs.take(new, rule)
        pairs.sides += [Side(rule.image, "image", rule), Side(rule.label, "label", rule)]
        pairs.decisions.append(Decision(candidate, new[0], len(new), row=row))
    elif len(new) >= FEW and candidate.objection and not pairs.samples:
        pairs.refused.append(candidate)
    settle(pairs, candidate, further)


def settle(pairs: Pairs, candidate: Candidate, matches: Sequence[Match]) -> None:
    """One side of the rule must be, for the most part, a side that has been chosen. The other is then the new set."""
    rule = candidate.rule
    labels = [match for match in matches if any(map(pairs.is_open, match.labels))]
    known = [match for match in labels if match.image in pairs.by_image]
    if known and 2 * len(known) >= len(labels):
        first = pairs.by_image[known[0].image].labels[0]
        winner = pairs.winner_for(first, "label") or rule
        if not rule.image.is_narrower(winner.image):
            row, fate = decide(LEFTOVERS, MoreLabels(pairs, candidate, known, winner, first))
            paths = [path for match in labels for path in match.labels]
            _apply(pairs, candidate, Side(rule.label, fate, winner) if fate else None, labels, paths, row)

    images = [match for match in matches if pairs.is_open(match.image)]
    known = [match for match in images if match.labels[0] in pairs.by_label]
    if known and 2 * len(known) >= len(images):
        first = pairs.by_label[known[0].labels[0]].images[0]
        winner = pairs.winner_for(first, "image") or rule
        if not rule.label.is_narrower(winner.label):
            row, fate = decide(LEFTOVERS, MoreImages(pairs, candidate, known, winner, first))
            paths = [match.image for match in images]
            _apply(pairs, candidate, Side(rule.image, fate, winner) if fate else None, images, paths, row)


def _apply(
    pairs: Pairs, candidate: Candidate, side: Side | None, matches: Sequence[Match], paths: list[str], row: str
) -> None:
    if side is None:
        return
    pairs.rows.update(dict.fromkeys(filter(pairs.is_open, paths), row))
    if isinstance(side.fate, Reason):
        side = side._replace(fate=(reason := replace(side.fate, rule=candidate.rule)))
        pairs.passed_over.update(dict.fromkeys(filter(pairs.is_open, paths), reason))
    else:
        pairs.take(matches, side.winner)
    pairs.sides.append(side)
    pairs.decisions.append(Decision(candidate, matches[0], len(matches), side.fate, row=row))
