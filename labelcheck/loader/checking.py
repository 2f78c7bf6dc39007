"""`check_dataset` and `replay`."""

import os
from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

from labelcheck.causes.suggestions import infer_task
from labelcheck.errors import LabelcheckError, MachineFault
from labelcheck.features import RULES
from labelcheck.files.paths import PathLike
from labelcheck.loader import seeding
from labelcheck.loader.commands import Call, readdressed
from labelcheck.loader.data_modules import feeds_of
from labelcheck.loader.feeds import Feed, Pick
from labelcheck.loader.joining import joined_report
from labelcheck.loader.observing import Plan
from labelcheck.loader.passes import Walk
from labelcheck.loader.retries import fair_walk
from labelcheck.model.samples import Unchecked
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
    """Checks what a Dataset, a DataLoader, a DataModule or an iterable returns, after all its transforms.

    The other keywords describe the loss and the run, as in `check_dataset(data, classes=19, ignore=[255], jobs=4)`.
    `pick(item)` returns `(image, target)`, for items of an unusual form.
    `deep=True` also checks that each target fits its image, which finds transforms that reach only one of them.
    Raises `LabelcheckError` if the check cannot be done.
    """
    return run_check(data, pick, settings_of(settings, config), Call(passes, limit, seed))


def replay(data: Any, index: int, *, seed: int = 0, epoch: int = 0, split: str = "") -> Any:
    """Fetches again, in this process, the item that a finding is about.

    `epoch` counts the passes from 0. `split` names one loader of a DataModule.
    """
    feeds, _ = feeds_of(data)
    if not (feed := feeds.get(split)):
        raise LabelcheckError(f"split must be {' or '.join(map(repr, feeds))}, not {split!r}")
    generators = seeding.own_generators(feed.data, feed.collate)
    with seeding.states_kept(generators):
        if feed.indices is not None:
            seeding.seed_item(generators, seed, epoch, index)
            return feed.item(index)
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


def run_check(data: Any, pick: Pick | None, given: Settings, call: Call) -> Report:
    _require_whole("passes", call.passes, least=1)
    if call.limit is not None:
        _require_whole("limit", call.limit, least=1)
    _require_whole("seed", call.seed, least=0)
    feeds, unchecked = feeds_of(data, pick)
    # The forks then share it, and its reads are watched even where `__getitem__` is the first to import it.
    import_module("cv2")
    settings = given
    if not given.task:
        few = replace(call, passes=1, limit=min(call.limit or _VOTERS, _VOTERS))
        voters = _walk(next(iter(feeds.values())), replace(given, task="binary", deep=False), few)
        settings = replace(given, task=_task_of(voters))
    walks: dict[str, Walk] = {}
    for name, feed in feeds.items():
        try:
            walks[name] = _walk(feed, settings, call)
        except LabelcheckError as error:
            if not walks or isinstance(error, MachineFault):
                raise
            unchecked.append(Unchecked("items", f"the loader {name}: {error}"))  # A test set may have no targets.
    return readdressed(replace(joined_report(walks, settings, unchecked), task_inferred=not given.task), call)


def _walk(feed: Feed, settings: Settings, call: Call) -> Walk:
    plan = Plan(feed, settings.loader, call.seed, settings.max_pixels, settings.deep)
    jobs = 1 if feed.indices is None else settings.jobs or usable_cores()
    return fair_walk(plan, call.passes, call.limit, jobs, settings.timeout)


def _require_whole(name: str, value: object, *, least: int) -> None:
    if not isinstance(value, int) or value < least:
        raise LabelcheckError(f"{name} must be a whole number of {least} or more, not {value!r}")


def _task_of(voters: Walk) -> Task:
    """Only floats can be targets from 0 to 1."""
    return infer_task(
        seen.target for seen in voters.observations if seen.target and seen.target.mode.startswith("float")
    )
