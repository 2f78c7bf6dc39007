"""In a worker: fetch a batch of items, and reduce each one to an observation."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec.structs import replace

from labelcheck.errors import MachineFault, machine_cause
from labelcheck.files.address import Ref
from labelcheck.formats.raster import Array, countable
from labelcheck.formats.refusals import Budget
from labelcheck.loader import items, seeding, tensor_facts
from labelcheck.loader.comparison import stored_in, values_of
from labelcheck.loader.feeds import Feed
from labelcheck.loader.opened_files import read_files
from labelcheck.loader.records import COLLATING, Batch, Observation, ValuePlaces
from labelcheck.loader.watching import Watcher
from labelcheck.measure.seams import find_seams, ramp_share, step_ids
from labelcheck.model.drawings import Drawing
from labelcheck.model.facts import Facts, View
from labelcheck.model.fits import Move
from labelcheck.model.loader import HARMLESS, Loader
from labelcheck.usercode.failures import Failure, failure_of

_ALWAYS_COMPARED, _THEN_EVERY = 24, 61
_DRAWS = 6
_MOST_VALUES = 512
_PICTURE_SIDE = 480
_FEW_IDS, _THIN_RUN = 4, 4


@dataclass(frozen=True)
class Plan:
    """All that a worker is given."""

    feed: Feed
    loader: Loader
    seed: int
    max_pixels: int
    deep: bool = False


@dataclass
class _Fetched:
    index: int
    paths: dict[str, None] = field(default_factory=dict)
    item: Any = None
    pair: items.Pair | None = None
    failure: Failure | None = None
    is_before_collate: bool = False


class Observer:
    def __init__(self, plan: Plan, running: Callable[[int], AbstractContextManager[None]]) -> None:
        """`running` wraps all work on one item, so that the parent knows which item crashed or hung."""
        self._plan, self._feed, self._running = plan, plan.feed, running
        self._watcher = Watcher()
        self._generators = seeding.own_generators(plan.feed.data, plan.feed.collate)
        self._iterator: Iterator[Any] | None = None
        self._position = 0
        self._first = (plan.feed.indices or range(_ALWAYS_COMPARED))[:_ALWAYS_COMPARED]

    def observe(self, batch: Batch) -> list[Observation]:
        """Fewer than were asked for, once an iterable has ended."""
        fetched = []
        for index in batch.indices:
            try:
                lost = batch.lost.get(index)
                fetched.append(_Fetched(index, failure=lost) if lost else self._fetch(batch.epoch, index))
            except StopIteration:
                break
        collate_failure = batch.lost.get(COLLATING) or self._collate(batch.epoch, [x for x in fetched if not x.failure])
        observations = []
        for each in fetched:
            with self._running(each.index):
                observations.append(self._reduce(each, batch))
        if collate_failure and fetched:
            indices = ", ".join(str(each.index) for each in fetched[:8]) + ", ..." * (len(fetched) > 8)
            detail = f"{collate_failure.detail} [the batch of samples {indices}]".strip()
            failure = replace(collate_failure, kind="collate", detail=detail)
            observations.append(Observation(fetched[0].index, batch.epoch, failure=failure))
        return observations

    def _fetch(self, epoch: int, index: int) -> _Fetched:
        fetched = _Fetched(index)
        with self._running(index):
            try:
                with self._watcher.watch(fetched.paths):
                    fetched.item = self._item(epoch, index, fetched.paths)
            except (Exception, SystemExit) as error:
                if isinstance(error, StopIteration) and self._feed.indices is None:
                    raise
                if cause := machine_cause(error):
                    raise MachineFault(f"stopped at sample {index}: {cause}") from None
                fetched.failure = failure_of(error)
        return fetched

    def _item(self, epoch: int, index: int, paths: dict[str, None]) -> Any:
        if self._feed.indices is not None:
            seeding.seed_item(self._generators, self._plan.seed, epoch, index)
            return self._feed.data[index]
        while True:  # A fresh worker must first walk up to the item.
            paths.clear()
            seeding.seed_item(self._generators, self._plan.seed, epoch, self._position)
            if self._iterator is None:
                self._iterator = iter(())  # If it cannot start, it has ended.
                self._iterator = iter(self._feed.data)
            self._position += 1
            item = next(self._iterator)
            if self._position > index:
                return item

    def _collate(self, epoch: int, fetched: list[_Fetched]) -> Failure | None:
        """Where the user's own function joins the items, what it returns is judged."""
        if not self._feed.collate or not fetched:
            return None
        whole = [each.item for each in fetched]
        with self._running(COLLATING):
            seeding.seed_item(self._generators, self._plan.seed, epoch, -1 - fetched[0].index)
            try:
                batch = self._feed.collate(list(whole))
            except (Exception, SystemExit) as error:
                return failure_of(error, "collate")
            if self._feed.has_own_collate and not items.is_list_of(batch, whole):
                pairs = items.pairs_in(batch, whole, self._feed.pick)
                for place, each in enumerate(fetched):
                    each.pair, each.is_before_collate = pairs[place] if pairs else None, not pairs
        return None

    def _reduce(self, fetched: _Fetched, batch: Batch) -> Observation:
        plan, paths = self._plan, tuple(fetched.paths)
        view: View = "ids" if plan.loader.has_ids else "target"
        seen = Observation(fetched.index, batch.epoch, paths, fetched.failure or self._unpack(fetched))
        if seen.failure or not fetched.pair:
            return replace(seen, files=read_files(paths, view, plan.max_pixels, photos=True))
        image, target, unfit, pixels, classless = tensor_facts.measure(*fetched.pair, plan.loader)
        seen = replace(seen, image=image, target=target, unfit=unfit, classless=classless)
        seen = replace(seen, is_before_collate=fetched.is_before_collate)
        if batch.draw:
            moves = [None, batch.moves[seen.index]] if seen.index in batch.moves else [None]
            return replace(seen, drawings=tuple(self._draw(fetched.pair[0], pixels, move) for move in moves))
        if plan.deep:
            from labelcheck.loader.sketches import with_sketches  # It loads OpenCV.

            seen = with_sketches(seen, fetched.pair[0], pixels, view, plan.max_pixels)
        blames_image = bool(image and (image.counts or image.shape != target.shape))
        is_routine = not batch.epoch and (seen.index in self._first or not seen.index % _THEN_EVERY)
        if blames_image or is_routine or classless or seen.files_fit is not None or _is_suspect(target, plan.loader):
            files = read_files(paths, view, plan.max_pixels, photos=blames_image)
            seen = replace(seen, files=files, outline=outline_of(pixels) if target.channels == 1 else None)
        if plan.loader.has_ids and not batch.epoch:
            read = replace(seen, files=seen.files or read_files(paths, view, plan.max_pixels, photos=False))
            if self._may_hide_values(read):
                seen = replace(read, is_crop=True)
        if not batch.epoch and seen.index == self._first[0]:
            holders = tuple(dict.fromkeys(generator.holder for generator in self._generators))
            seen = replace(seen, generators=holders, is_repeatable=self._is_repeatable(fetched))
        if is_routine and not self._feed.pick:
            seen = replace(seen, doubt=items.doubt_about(fetched.item))
        return seen

    def _unpack(self, fetched: _Fetched) -> Failure | None:
        try:
            fetched.pair = fetched.pair or items.pair_in(fetched.item, self._feed.pick)
        except items.Unreadable as error:
            return Failure("unreadable", "an item that cannot be read", str(error))
        except Exception as error:  # Pillow decodes late, so this may be a damaged file too.
            return replace(failure_of(error), kind="unreadable" if self._feed.pick else "raised")
        return None

    def _may_hide_values(self, seen: Observation) -> bool:
        """Whether the label file holds a refused id that the target lacks, and the target is a random part of it."""
        loader = self._plan.loader
        in_file, in_tensor = stored_in(seen), values_of(seen.target)
        if not in_tensor - loader.ignored <= in_file or all(loader.fate(v, 1) in HARMLESS for v in in_file - in_tensor):
            return False
        assert seen.target and seen.target.counts
        if self._feed.indices is None or self._feed.has_own_collate:  # The item cannot be fetched again by itself.
            return any(
                file.is_label and file.facts and file.facts.shape != seen.target.shape for file in seen.files or ()
            )
        for epoch in range(1, _DRAWS):
            again = self._fetch(epoch, seen.index)
            if not (again.failure or self._unpack(again)) and again.pair:
                counts = tensor_facts.measure(*again.pair, loader)[1].counts
                if counts and list(counts.pixels) != list(seen.target.counts.pixels):
                    return True
        return False

    def _is_repeatable(self, first: _Fetched) -> bool:
        if self._feed.indices is None or self._feed.has_own_collate or not first.pair:
            return True
        again = self._fetch(0, first.index)
        if again.failure or self._unpack(again) or not again.pair:
            return False
        return all(
            np.asarray(a).tobytes() == np.asarray(b).tobytes() for a, b in zip(first.pair, again.pair, strict=True)
        )

    def _draw(self, image: Array | None, target: Array, move: Move | None) -> Drawing:
        from labelcheck.drawing.labels import Draw

        with tempfile.TemporaryDirectory() as folder:
            label, photo = (os.path.join(folder, name) for name in ("target.npy", "image.npy"))
            np.save(label, target)
            if image is not None:
                np.save(photo, image)
            plan = self._plan
            job = Draw(Ref(label), "ids", plan.loader, Ref(photo), _PICTURE_SIDE, move=move)
            return job.run(Budget(plan.max_pixels))


def _is_suspect(target: Facts, loader: Loader) -> bool:
    """Whether a rule may fire. Then the files are read, to learn whose fault it is."""
    assert target.counts
    values = loader.see(target.counts.values, target)
    if len(values) == 1 or target.seams or target.channels > 1 or target.divisor:
        return True
    if loader.has_ids and len(values) <= _FEW_IDS:  # Among so few ids, a smooth resize leaves no seams.
        inner = zip(target.counts.pixels[1:-1], target.counts.runs[1:-1], strict=True)
        if any(pixels <= _THIN_RUN * runs for pixels, runs in inner):
            return True
    return any(loader.fate(value, 1) not in HARMLESS for value in values)


def outline_of(pixels: Array) -> ValuePlaces:
    pixels = countable(pixels)
    frame = np.unique(np.concatenate([pixels[..., [0, -1], :].ravel(), pixels[..., [0, -1]].ravel()]))
    seams = find_seams(pixels.reshape(-1, *pixels.shape[-2:]))
    return ValuePlaces(frozenset(frame[:_MOST_VALUES].tolist()), frozenset(seams), step_ids(pixels), ramp_share(pixels))
