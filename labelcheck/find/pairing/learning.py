"""Pair files: apply the best rename rule, and go on with what is left.

A later rule either finds new pairs, or brings further files to the pairs that exist.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from labelcheck.files.paths import folder_of
from labelcheck.find import words
from labelcheck.find.pairing import further_sets
from labelcheck.find.pairing.candidates import candidates
from labelcheck.find.pairing.pairs import FEW, Decision, Pairs, Side
from labelcheck.find.pairing.patterns import ANY
from labelcheck.find.pairing.renames import Match, Rename
from labelcheck.find.pairing.scoring import Candidate, label_points
from labelcheck.find.tokens import Tree, singular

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
        for candidate, matches in _ranked(
            pairs, [rule for rule in rules if pairs.given or _is_worth_a_try(rule)], part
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
    if new and _are_pairs(pairs, candidate, new):
        rule = candidate.rule
        pairs.take(new, rule)
        pairs.sides += [Side(rule.image, "image", rule), Side(rule.label, "label", rule)]
        pairs.decisions.append(Decision(candidate, new[0], len(new)))
    elif len(new) >= FEW and candidate.objection and not pairs.samples:
        pairs.refused.append(candidate)
    further_sets.settle(pairs, candidate, further)


def _are_pairs(pairs: Pairs, candidate: Candidate, matches: Sequence[Match]) -> bool:
    rule, label = candidate.rule, pairs.names(matches[0])[1]
    if candidate.objection or not _is_one_family(pairs, candidate, matches) or _is_chance(pairs, rule, matches):
        return False
    if not pairs.samples or candidate.is_given[1]:
        return True
    if candidate.may_hold_no_picture or candidate.takes_photos_for_labels:
        return False
    # Beside real pairs, `test/7.png` with `test/7_out.png` is none, and neither is `ROI.jpg` with `ROI.bmp`.
    if candidate.names_say_label:
        return label_points(rule.label_words) >= 0
    return len(matches) >= FEW and label_points(singular(label.tokens)) >= 0


def _is_one_family(pairs: Pairs, candidate: Candidate, matches: Sequence[Match]) -> bool:
    """Masks in several folders belong together only as `masks/liver/7.png` and `masks/lung/7.png` do."""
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


def _is_chance(pairs: Pairs, rule: Rename, matches: Sequence[Match]) -> bool:
    """Whether the names agree by accident, as those of any two orphans do in part."""
    image, label = pairs.names(matches[0])
    winner = pairs.winner_for(image.path, "image")
    if winner and winner.label.key_of(label) is not None:
        # Such as `bear/7` with `boat/7`. Or one `7_mask.png` among plain names, which is not where a loader looks.
        is_odd_one = len(matches) == 1 and sum(n.path in pairs.by_label for n in pairs.tree.folders[label.folder]) > FEW
        if is_odd_one or (rule.image.is_narrower(winner.image) and rule.label.is_narrower(winner.label)):
            return True
    if len(matches) >= FEW or not (rule.image.unknown and (rule.label.unknown or rule.label.is_loose)):
        return False
    # A rule that spells out both names of a pair or two must at least leave few such labels over.
    return 2 * len(matches) < pairs.tree.count_kin([label])
