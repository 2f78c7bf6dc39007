"""`check_dataset` and `replay`."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

from labelcheck.causes.suggestions import infer_task
from labelcheck.errors import LabelcheckError
from labelcheck.features import RULES
from labelcheck.files.paths import PathLike
from labelcheck.loader import seeding
from labelcheck.loader.commands import Call, readdressed
from labelcheck.loader.drawings import draw_items
from labelcheck.loader.feeds import Feed, Pick, feed_of
from labelcheck.loader.judging import report_of
from labelcheck.loader.observing import Plan
from labelcheck.loader.passes import Walk, walk
from labelcheck.report.public import Report
from labelcheck.settings import Settings
from labelcheck.settings.layers import resolve
from labelcheck.settings.options import OF_FILES, Task
from labelcheck.workers.pool import usable_cores

_VOTERS = 16


def check_dataset(
    data: Any,
    *,
    passes: int = 1,
    limit: int | None = None,
    seed: int = 0,
    pick: Pick | None = None,
    config: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> Report:
    """Checks what a Dataset, a DataLoader or an iterable returns, after all its transforms.

    The other keywords describe the loss and the run, as in `check_dataset(data, classes=19, ignore=[255], jobs=4)`.
    `pick(item)` returns `(image, target)`, for items of an unusual form.
    `deep=True` also checks that each target fits its image, which finds transforms that reach only one of them.
    Raises `LabelcheckError` if the check cannot be done.
    """
    return run_check(feed_of(data, pick), settings_of(settings, config), Call(passes, limit, seed))


def replay(data: Any, index: int, *, seed: int = 0, epoch: int = 0) -> Any:
    """Fetches again, in this process, the item that a finding is about. `epoch` counts the passes from 0."""
    feed = feed_of(data)
    generators = seeding.own_generators(feed.data, feed.collate)
    with seeding.states_kept(generators):
        if feed.indices is not None:
            seeding.seed_item(generators, seed, epoch, index)
            return feed.data[index]
        seeding.seed_item(generators, seed, epoch, 0)
        for place, item in enumerate(feed.data):
            if place == index:
                return item
            seeding.seed_item(generators, seed, epoch, place + 1)
    raise LabelcheckError(f"the iterable ends before sample {index}")


def settings_of(flags: Mapping[str, Any], config: PathLike | None) -> Settings:
    """What a config or a preset says about files and readers is left out, since the real loader runs."""
    if misplaced := OF_FILES & flags.keys():
        raise LabelcheckError(f"{min(misplaced)} is a setting for a scan of files; here your own loader does that step")
    given = resolve(flags, os.getcwd(), config, RULES)
    plain = {name: getattr(Settings, name) for name in OF_FILES}
    return replace(given, **plain, ignore=tuple(sorted(given.ignored)), preset=(), trainer=None)


def run_check(feed: Feed, given: Settings, call: Call) -> Report:
    limit = call.limit
    _require_whole("passes", call.passes, least=1)
    if limit is not None:
        _require_whole("limit", limit, least=1)
    _require_whole("seed", call.seed, least=0)
    # The forks then share it, and its reads are watched even where `__getitem__` is the first to import it.
    import_module("cv2")
    jobs = 1 if feed.indices is None else given.jobs or usable_cores()

    def plan_for(settings: Settings) -> Plan:
        return Plan(feed, settings.loader, call.seed, settings.max_pixels, settings.deep)

    settings = given
    if not given.task:
        voters = walk(
            plan_for(replace(given, task="binary", deep=False)), 1, min(limit or _VOTERS, _VOTERS), jobs, given.timeout
        )
        settings = replace(given, task=_task_of(voters))
    plan = plan_for(settings)
    walked = walk(plan, call.passes, limit, jobs, settings.timeout)
    report = replace(report_of(walked, settings, call.seed), task_inferred=not given.task)
    return replace(readdressed(report, call), draw=partial(draw_items, plan, walked, jobs, settings.timeout))


def _require_whole(name: str, value: object, *, least: int) -> None:
    if not isinstance(value, int) or value < least:
        raise LabelcheckError(f"{name} must be a whole number of {least} or more, not {value!r}")


def _task_of(voters: Walk) -> Task:
    """Only floats can be targets from 0 to 1."""
    return infer_task(
        seen.target for seen in voters.observations if seen.target and seen.target.mode.startswith("float")
    )
