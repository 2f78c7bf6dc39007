"""Walk a dataset in other workers where it fails only in ours. It may train well in the user's own process."""

import re
from contextlib import closing
from dataclasses import replace

from labelcheck.errors import LabelcheckError
from labelcheck.loader import pool
from labelcheck.loader.observing import Plan
from labelcheck.loader.passes import Walk, walk
from labelcheck.loader.records import Batch, Observation

_OF_A_FORK = re.compile(r"forked subprocess|CUDA error: initialization error")


def fair_walk(plan: Plan, passes: int, limit: int | None, jobs: int, timeout: float) -> Walk:
    """The walk says with which plan and how many workers it was done."""
    walked = walk(plan, passes, limit, jobs, timeout)
    failed = next(filter(_is_unexplained, walked.observations), None)
    if not (failed and failed.failure) or plan.feed.workers:  # With workers of its own, training would fail too.
        return walked
    is_of_a_fork = bool(_OF_A_FORK.search(failed.failure.detail))
    # Forks share the position in an open file.
    if jobs > 1 and failed.failure.kind == "raised" and _works(plan, failed, timeout):
        return walk(plan, passes, limit, 1, timeout)
    # A fork has neither its parent's GPU nor its threads.
    spawned = replace(plan, feed=replace(plan.feed, start_method="spawn"))
    is_total = is_of_a_fork or not any(seen.has_target for seen in walked.observations)
    if is_total and pool.start_method(plan) == "fork" and _works(spawned, failed, timeout):
        return walk(spawned, passes, limit, 1, timeout)
    if is_of_a_fork:
        raise LabelcheckError(
            "the dataset uses the GPU, which it cannot do in labelcheck's worker process. This says nothing against "
            "your data. For the check, build it with its tensors on the CPU"
        )
    return walked


def _is_unexplained(seen: Observation) -> bool:
    has_a_bad_file = any(file.is_absent or (file.facts and file.facts.problem) for file in seen.files or ())
    return bool(seen.failure and seen.failure.kind in ("raised", "lost")) and not has_a_bad_file


def _works(plan: Plan, seen: Observation, timeout: float) -> bool:
    try:
        with (
            pool.start_method_kept(),
            closing(pool.observe(plan, [Batch(seen.epoch, (seen.index,))], 1, timeout)) as got,
        ):
            return any(again.has_target for answer in got for again in answer)
    except LabelcheckError:  # It cannot be pickled.
        return False
