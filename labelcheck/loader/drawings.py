"""The page's pictures of a running loader. They show the tensors, so each item is fetched again."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from msgspec.structs import replace

from labelcheck.judge.fit_phrases import move_text
from labelcheck.loader import pool
from labelcheck.loader.observing import Plan
from labelcheck.loader.passes import Walk
from labelcheck.loader.records import Batch
from labelcheck.model.drawings import Drawing
from labelcheck.model.fits import BestFit, Move

if TYPE_CHECKING:
    from labelcheck.report.page.cards import Card


def draw_items(
    places: Mapping[str, tuple[Walk, int]], timeout: float, cards: Sequence["Card"]
) -> Iterator[list[Drawing]]:
    """`places` gives the walk and the index of each sample's id."""
    drawn: dict[str, list[Drawing]] = {}
    for walk in {id(walk): walk for walk, _ in places.values()}.values():
        own = [card for card in cards if places[card.sample.id][0] is walk]
        pictures = _of_one_walk(walk, [places[card.sample.id][1] for card in own], own, timeout)
        drawn |= zip((card.sample.id for card in own), pictures, strict=True)
    return (drawn[card.sample.id] for card in cards)


def _of_one_walk(
    walk: Walk, indices: Sequence[int], cards: Sequence["Card"], timeout: float
) -> Iterator[list[Drawing]]:
    # Where several passes of an item were judged, a finding does not say which one its fit is of.
    fits = {
        index: finding.fit
        for index, card in zip(indices, cards, strict=True)
        for finding in card.findings
        if finding.fit and len(_epochs(walk, index)) == 1
    }
    moves = {index: fit.move for index, fit in fits.items() if not fit.member}
    wanted = {*indices, *(int(fit.member) for fit in fits.values() if fit.member)}
    last_epochs = {index: epochs[-1] for index in wanted if (epochs := _epochs(walk, index))}
    drawn = _draw(walk.plan, last_epochs, moves, walk.jobs, timeout)
    for index in indices:
        own = drawn.get(index, ())
        yield [*own[:1], *(_best_fit(fits[index], own, drawn) if own and index in fits else ())]


def _epochs(walk: Walk, index: int) -> list[int]:
    """The passes in which the item gave a target, and showed something new."""
    return [seen.epoch for seen in walk.kept[index] if seen.has_target]


def _draw(
    plan: Plan, epochs: Mapping[int, int], moves: dict[int, Move], jobs: int, timeout: float
) -> dict[int, tuple[Drawing, ...]]:
    """`epochs` gives the pass in which to draw each index."""
    feed, drawn = plan.feed, dict[int, tuple[Drawing, ...]]()
    for epoch in set(epochs.values()):
        indices = {index for index in epochs if epochs[index] == epoch}
        groups = {feed.batch_of(index) if feed.has_own_collate else (index,) for index in indices}
        batches = [Batch(epoch, group, draw=True, moves=moves) for group in sorted(groups)]
        with closing(pool.observe(plan, batches, jobs, timeout)) as answers:
            observations = (seen for answer in answers for seen in answer)
            drawn |= {seen.index: seen.drawings for seen in observations if seen.drawings and seen.index in indices}
    return drawn


def _best_fit(fit: BestFit, own: Sequence[Drawing], drawn: Mapping[int, Sequence[Drawing]]) -> Iterator[Drawing]:
    """The target once more: moved, or over the other item's image."""
    if not fit.member:
        yield replace(own[-1], caption=f"The same label, {move_text(fit.move)}. {own[-1].caption}".strip())
    elif other := drawn.get(int(fit.member)):
        caption = f"The same label over the image of sample {fit.member}."
        yield replace(own[0], photo=other[0].photo, size=other[0].size, caption=caption)
