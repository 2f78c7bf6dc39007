"""A further set of files for samples that exist: it joins them, or it is passed over as a by-product or a rival."""

from collections.abc import Sequence
from dataclasses import replace

from labelcheck.find.pairing.evidence import MoreImages, MoreLabels
from labelcheck.find.pairing.fates import LEFTOVERS, decide
from labelcheck.find.pairing.pairs import Decision, Pairs, Side
from labelcheck.find.pairing.reasons import Reason
from labelcheck.find.pairing.renames import Match
from labelcheck.find.pairing.scoring import Candidate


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
