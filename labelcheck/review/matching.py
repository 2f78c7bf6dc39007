"""Which sample a decision is about. Names change, so its content tells."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from labelcheck.files.paths import name_of
from labelcheck.find.target import Target
from labelcheck.measure.measurer import Measurer
from labelcheck.model.decisions import REVIEW_NAME, Content, Decision
from labelcheck.model.samples import Dataset, Sample
from labelcheck.review.contents import contents_of
from labelcheck.review.stored import nearest_review, read_decisions


def decisions_for(target: Target) -> list[Decision]:
    """Those in the nearest review file at the root or above it, and in any below it."""
    below = (target.store.locate(path) for path in target.listing.texts if name_of(path) == REVIEW_NAME)
    locations = dict.fromkeys(filter(None, [nearest_review(target.store.home), *below]))
    return [each for location in locations for each in read_decisions(location) if each.decision != "open"]


def matched(decisions: Sequence[Decision], dataset: Dataset, measurer: Measurer) -> dict[str, tuple[Decision, bool]]:
    """By the id of its sample: each decision, and whether that sample has changed since. Only a drop outlives that.

    The samples with the decisions' names are hashed first. The others only if a decision is left over.
    """
    found: dict[str, tuple[Decision, bool]] = {}
    left = sorted(decisions, key=lambda each: each.time, reverse=True)
    names = {name_of(path) for each in left for path in each.files} | {each.sample for each in left}
    is_named = [x.id in names or not names.isdisjoint(map(name_of, x.files)) for x in dataset.samples] if left else []
    known: list[tuple[Sample, Content]] = []

    def take_in(*, named: bool) -> None:
        samples = [sample for sample, own in zip(dataset.samples, is_named, strict=True) if own == named]
        known.extend(zip(samples, contents_of(dataset, samples, measurer), strict=True))

    def settle(key: Callable[[Content], Hashable], fits: Callable[[Decision, Sample, Content], bool]) -> None:
        alike = defaultdict(list)
        for sample, content in known:
            alike[key(content)].append((sample, content))
        rest = []
        for decision in left:
            owners = [each for each in alike.get(key(decision.content), ()) if fits(decision, *each)]
            owners.sort(key=lambda each: each[0].id != decision.sample)
            if free := next((each for each in owners if each[0].id not in found), None):
                found[free[0].id] = decision, not _is_same(decision.content, free[1])
            elif not owners:
                rest.append(decision)
        left[:] = rest

    if left:
        take_in(named=True)
        settle(lambda x: x.labels or x.images, lambda d, sample, x: _is_same(d.content, x) and _is_at(d, sample))
        settle(lambda x: x.images, lambda d, sample, x: bool(x.images) and _is_at(d, sample))
    if left and dataset.whole:
        take_in(named=False)
        settle(lambda x: x, lambda d, sample, x: not d.has_twin)
        settle(lambda x: x.images, lambda d, sample, x: bool(x.images) and not d.has_twin)
    settle(lambda x: x.labels if x.images else "", lambda d, sample, x: _is_at(d, sample))
    return {key: own for key, own in found.items() if own[0].decision != "keep" or not own[1]}


def _is_same(decided: Content, seen: Content) -> bool:
    """A scan may see the labels without their images, as the hook does where git holds none."""
    return decided.labels == seen.labels and (decided.images == seen.images or not (decided.images and seen.images))


def _is_at(decision: Decision, sample: Sample) -> bool:
    """The scan may start above the folder of that day, or below it."""
    if not (decision.files and sample.files):
        return decision.sample == sample.id
    pairs = ((f"/{one}", f"/{other}") for one in decision.files for other in sample.files)
    return any(one.endswith(other) or other.endswith(one) for one, other in pairs)
