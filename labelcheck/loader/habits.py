"""Mistakes of a loader that leave every value legal. One item may show their signs by chance, so most must."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from os.path import basename
from typing import NamedTuple

from labelcheck import phrases
from labelcheck.loader.comparison import Comparison, Mistake, given_ignored, stored_in, values_of
from labelcheck.loader.records import Appearance, Observation
from labelcheck.loader.samples import SampleFiles
from labelcheck.loader.strangers import strangers
from labelcheck.model.loader import HARMLESS

MISMATCHED, SUSPECT = "mismatched-pair", "suspect-transform"
_FEWEST = 3


class Habit(NamedTuple):
    """As one item shows it."""

    rule: str
    cause: Mistake
    seen: Observation
    message: str


def habits_of(observations: Sequence[Observation], files: SampleFiles, comparison: Comparison) -> Iterator[Habit]:
    firsts = [seen for seen in observations if seen.has_target and not seen.epoch]
    yield from _shuffled([seen for seen in observations if not seen.epoch], files)
    yield from _merged(firsts, comparison)
    yield from _padded(firsts, comparison)
    for seen in _showing(firsts, lambda look: look.is_blank, 0.8):
        yield Habit(SUSPECT, "lost-image", seen, "the image is one flat colour, and its file is not")
    for seen in _showing(firsts, lambda look: look.is_bgr, 0.8):
        yield Habit(SUSPECT, "bgr-images", seen, "the image has its file's red and blue the other way round")
    for seen in _showing(firsts, lambda look: look.is_moved_alone, 0.1):
        yield Habit(MISMATCHED, "image-moved-alone", seen, "the image was moved, and the target lies as in its file")


def _showing(
    items: Sequence[Observation], sign: Callable[[Appearance], bool | None], share: float
) -> list[Observation]:
    """The items with the sign, if they are this share of those for which it could be told."""
    told = [(seen, sign(seen.appearance)) for seen in items if seen.appearance and sign(seen.appearance) is not None]
    found = [seen for seen, has_it in told if has_it]
    return found if len(found) >= max(_FEWEST, share * len(told)) else []


def _shuffled(items: Sequence[Observation], files: SampleFiles) -> Iterator[Habit]:
    by_index = {seen.index: seen for seen in items}
    pairs = {seen.index: pair for seen in items if (pair := files.pair(seen))}
    for index in strangers(pairs):
        image, label = map(basename, pairs[index])
        yield Habit(
            MISMATCHED, "pairs-shuffled", by_index[index], f"it opened the image {image} with the label {label}"
        )


def _padded(items: Sequence[Observation], comparison: Comparison) -> Iterator[Habit]:
    """Without an ignore value, padding has to get some class."""
    loader = comparison.loader
    if not loader.has_ids or not given_ignored(loader):
        return
    padded = defaultdict(list)
    for seen in items:
        if seen.appearance and (value := seen.appearance.padded_as) is not None and not value % 1:
            padded[int(value)].append(seen)
    # In a dataset with a background, a few labels still have none along their frame.
    backgrounds = sum(bool(seen.appearance and seen.appearance.has_background) for seen in items)
    for value, own in padded.items():
        if len(own) >= max(_FEWEST, backgrounds) and value not in loader.ignored and loader.fate(value, 1) in HARMLESS:
            message = f"where the image is padded, the target holds class {value}"
            yield from (Habit(SUSPECT, "class-as-padding", seen, message) for seen in own)


def _merged(items: Sequence[Observation], comparison: Comparison) -> Iterator[Habit]:
    """A map that merges on purpose has more ids than classes, and leaves no class empty."""
    loader = comparison.loader
    compared = [seen for seen in items if seen.target and seen.labels and not comparison.silent_cause(seen)]
    if not (loader.has_ids and loader.classes and comparison.keeps_detail and compared):
        return
    stored = Counter(value for seen in compared for value in stored_in(seen))
    kept = set().union(*(values_of(seen.target) for seen in items))
    if len(stored.keys() - loader.ignored) > loader.classes or len(kept) >= len(stored):
        return
    if kept & loader.ignored and not stored.keys() & loader.ignored:  # The loader ignores some ids.
        return
    common = {value for value, files in stored.items() if files >= max(_FEWEST, len(compared) / 4)}
    lost = {value for value in common - kept - loader.ignored if loader.fate(value, 1) in HARMLESS}
    for seen in compared:
        if own := lost & stored_in(seen):
            yield Habit(SUSPECT, "merged-classes", seen, f"the file holds {phrases.ranges(own)}, and no target does")
