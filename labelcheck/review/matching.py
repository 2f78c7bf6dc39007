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
    return [each for location in locations for each in read_decisions(location)]


def matched(decisions: Sequence[Decision], dataset: Dataset, measurer: Measurer) -> dict[str, tuple[Decision, bool]]:
    """By the id of its sample: each decision, and whether that sample has changed since. A keep does not outlive that.

    The samples with the decisions' names are hashed first. The others only if a decision is left over.
    """
    if not decisions:
        return {}
    names = {name_of(path) for each in decisions for path in each.files} | {each.sample for each in decisions}
    groups: dict[bool, list[Sample]] = {True: [], False: []}
    for sample in dataset.samples:
        groups[sample.id in names or not names.isdisjoint(map(name_of, sample.files))].append(sample)
    search = _Search(decisions)
    search.known += zip(groups[True], contents_of(dataset, groups[True], measurer), strict=True)
    search.settle(lambda x, _: x.labels or x.images, lambda d, sample, x: _is_same(d.content, x) and _is_at(d, sample))
    search.settle(lambda x, _: x.images, lambda d, sample, x: _is_at(d, sample))
    if dataset.whole and any(each.decision != "open" and not each.has_twin for each in search.left):
        search.known += zip(groups[False], contents_of(dataset, groups[False], measurer), strict=True)
        search.settle(lambda x, _: x, lambda d, sample, x: not d.has_twin)
        search.settle(lambda x, _: x.images, lambda d, sample, x: not d.has_twin)
    search.settle(lambda _, files: name_of(files[-1]) if files else None, lambda d, sample, x: _is_at(d, sample))
    return {key: own for key, own in search.found.items() if own[0].decision != "keep" or not own[1]}


class _Search:
    def __init__(self, decisions: Sequence[Decision]) -> None:
        self.left = sorted(decisions, key=lambda each: each.time, reverse=True)
        self.known: list[tuple[Sample, Content]] = []
        self.found: dict[str, tuple[Decision, bool]] = {}

    def settle(
        self, key: Callable[[Content, Sequence[str]], Hashable], fits: Callable[[Decision, Sample, Content], bool]
    ) -> None:
        """Gives a decision to a sample that has its key, and fits. An empty key matches nothing."""
        alike = defaultdict(list)
        for sample, content in self.known if self.left else ():
            alike[key(content, sample.files) or None].append((sample, content))
        rest = []
        for decision in self.left:
            owners = [x for x in alike.get(key(decision.content, decision.files) or "", ()) if fits(decision, *x)]
            owners.sort(key=lambda each: each[0].id != decision.sample)
            if free := next((each for each in owners if each[0].id not in self.found), None):
                self.found[free[0].id] = decision, not _is_same(decision.content, free[1])
            elif not owners:
                rest.append(decision)
        self.left = rest


def _is_same(decided: Content, seen: Content) -> bool:
    """A scan may see the labels without their images, as the hook does where git holds none."""
    return decided.labels == seen.labels and (decided.images == seen.images or not (decided.images and seen.images))


def _is_at(decision: Decision, sample: Sample) -> bool:
    """The scan may start above the folder of that day, or below it."""
    if not (decision.files and sample.files):
        return decision.sample == sample.id
    pairs = ((f"/{one}", f"/{other}") for one in decision.files for other in sample.files)
    return any(one.endswith(other) or other.endswith(one) for one, other in pairs)
