"""Walk the dataset, and keep what is needed of each item."""

import sys
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain

from labelcheck.errors import LabelcheckError
from labelcheck.loader.observing import Plan
from labelcheck.loader.pool import observe, start_method_kept
from labelcheck.loader.records import Observation
from labelcheck.model.loader import HARMLESS, Loader
from labelcheck.model.samples import Unchecked
from labelcheck.phrases import plural

_MOST_UNREADABLE, _MOST_LOST = 32, 16


@dataclass
class Walk:
    plan: Plan
    jobs: int
    kept: dict[int, list[Observation]] = field(default_factory=dict)
    """By index: the first pass, and each later pass that shows a new kind of fault or is no longer blank."""
    unchecked: list[Unchecked] = field(default_factory=list)

    @property
    def observations(self) -> list[Observation]:
        return list(chain.from_iterable(self.kept.values()))


@start_method_kept()
def walk(plan: Plan, passes: int, limit: int | None, jobs: int, timeout: float) -> Walk:
    from tqdm import tqdm

    order, indices = plan.feed.order, plan.feed.indices
    result = Walk(plan, jobs, unchecked=list(order.unchecked if order else ()))
    total = None if indices is None else passes * len(indices[:limit])
    lost = readable = 0
    progress = sys.stderr.isatty() or "ipykernel" in sys.modules
    bar = tqdm(desc="checking", total=total, unit=" items", leave=False, disable=not progress)
    with bar, closing(_observations(plan, passes, limit, jobs, timeout)) as observations:
        for seen in observations:
            bar.update()
            earlier = result.kept.setdefault(seen.index, [])
            trouble = _trouble(seen, plan.loader) if earlier else None
            # One crop that hits an object shows that the labels are not constant.
            is_telling = trouble or (earlier and "constant" in _trouble(earlier[0], plan.loader))
            if not earlier or (is_telling and all(trouble != _trouble(other, plan.loader) for other in earlier)):
                earlier.append(seen)
            readable += seen.has_target
            if not readable and len(result.kept) == _MOST_UNREADABLE:
                _require_readable(result)
            # An iterable that only raises would never end.
            lost = lost + 1 if seen.failure and (seen.failure.kind == "lost" or indices is None) else 0
            if lost == _MOST_LOST:
                what = "failed" if indices is None else "crashed or hung"
                why = f"the items after sample {seen.index}, because {lost} in a row {what}"
                result.unchecked.append(Unchecked("items", why))
                return result
    if not readable:
        _require_readable(result)
    if limit and len(result.kept) == limit and (indices is None or len(indices) > limit):
        result.unchecked.append(Unchecked("items", f"all but the first {plural(limit, 'item')}, because of the limit"))
    elif indices is None and any(
        seen.failure and seen.failure.kind in ("raised", "lost") for seen in result.kept[max(result.kept)]
    ):
        result.unchecked.append(
            Unchecked("items", f"the items after sample {max(result.kept)}, where the iterable broke")
        )
    return result


def _observations(
    plan: Plan, passes: int, limit: int | None, jobs: int, timeout: float
) -> Generator[Observation, None, None]:
    feed = plan.feed
    if feed.indices is not None:
        batches = chain.from_iterable(feed.batches(epoch, limit) for epoch in range(passes))
        with closing(observe(plan, batches, jobs, timeout)) as answers:
            yield from chain.from_iterable(answers)
        return
    for epoch in range(passes):  # Each in a new worker, which has its own copy of an iterator.
        with closing(observe(plan, feed.batches(epoch, limit), 1, timeout)) as answers:
            for answer in answers:
                yield from answer
                if len(answer) < feed.usual_batch or any(x.failure and x.failure.kind == "lost" for x in answer):
                    break


def _trouble(seen: Observation, loader: Loader) -> frozenset[object]:
    """The kinds of thing that are wrong with an item."""
    if seen.failure:
        return frozenset([(seen.failure.name, seen.failure.place)])
    if seen.shapes and (shapes := seen.shapes.shapes):
        refused_ids = (value for value in shapes.classes if loader.fate(value, 1) not in HARMLESS)
        return frozenset([*(fault.rule for fault in shapes.faults), *refused_ids, *["outside"] * bool(shapes.overhang)])
    target, image = seen.target, seen.image
    assert target and target.counts
    values = loader.see(target.counts.values, target)
    refused = [value for value in values if loader.fate(value, 1) not in HARMLESS]
    signs = {
        "constant": len(values) == 1,
        "classless": seen.classless,
        "seams": target.seams,
        "channels": target.channels > 1,
        "non-finite": image and image.counts,
        "size": image and image.shape != target.shape,
    }
    kinds = {loader.fate(value, 1) for value in refused}
    few = [repr(value) for value in refused] if len(refused) < 3 else []
    return frozenset([*kinds, *few, *seen.unfit, *(name for name, sign in signs.items() if sign)])


def _require_readable(result: Walk) -> None:
    """Called while no item has given a target."""
    if not result.kept:
        raise LabelcheckError("the dataset has no items")
    for seen in result.observations:
        if seen.failure and seen.failure.kind == "unreadable":
            raise LabelcheckError(
                f"sample {seen.index}: {seen.failure}. Say where the image and the target are with pick=, "
                "as in pick=lambda item: (item['photo'], item['truth'])"
            )
