"""In a worker: reduce each item of a batch to an observation."""

import pickle
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from labelcheck.formats import is_picture
from labelcheck.formats.raster import Array, countable
from labelcheck.loader import items, painting, tensor_facts
from labelcheck.loader.boxes import Objects, drawn_of, fits_transposed
from labelcheck.loader.comparison import RAMPS_OF_A_RESIZE, stored_in, values_of
from labelcheck.loader.feeds import Feed
from labelcheck.loader.fetching import Fetched, Fetcher, Running
from labelcheck.loader.opened_files import read_files, with_ramps
from labelcheck.loader.records import COLLATING, Batch, Observation, ValuePlaces
from labelcheck.measure.seams import find_seams, ramp_share, step_ids
from labelcheck.model.facts import Facts, View
from labelcheck.model.loader import HARMLESS, Loader
from labelcheck.shapes.measure import summarise

_ALWAYS_COMPARED, _THEN_EVERY = 24, 61
_DRAWS = 6
_MOST_VALUES = 512
_FEW_IDS, _THIN_RUN = 4, 4


@dataclass(frozen=True)
class Plan:
    """All that a worker is given."""

    feed: Feed
    loader: Loader
    seed: int
    max_pixels: int
    deep: bool = False

    @property
    def view(self) -> View:
        return "ids" if self.loader.has_ids else "target"


class Observer:
    def __init__(self, plan: Plan, running: Running) -> None:
        self._plan, self._feed, self._running = plan, plan.feed, running
        self._fetcher = Fetcher(plan.feed, plan.seed, running)
        self._first = (plan.feed.indices or range(_ALWAYS_COMPARED))[:_ALWAYS_COMPARED]

    def observe(self, batch: Batch) -> list[Observation]:
        """Fewer than were asked for, once an iterable has ended."""
        fetched = []
        for index in batch.indices:
            try:
                lost = batch.lost.get(index)
                fetched.append(Fetched(index, failure=lost) if lost else self._fetcher.fetch(batch.epoch, index))
            except StopIteration:
                break
        collate_failure = batch.lost.get(COLLATING) or self._fetcher.collate(
            batch.epoch, [x for x in fetched if not x.failure]
        )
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

    def _reduce(self, fetched: Fetched, batch: Batch) -> Observation:
        plan, pair, paths = self._plan, self._fetcher.unpack(fetched), tuple(filter(is_picture, fetched.paths))
        seen = Observation(fetched.index, batch.epoch, paths, fetched.failure, key=items.key_of(fetched.item))
        if len(paths) == 1 and len(fetched.paths) == 2:
            seen = replace(seen, annotation=next(path for path in fetched.paths if path not in paths))
        if not pair:
            return replace(seen, files=read_files(paths, plan.view, plan.max_pixels, photos=True))
        image, target = pair
        seen = replace(seen, is_before_collate=fetched.is_before_collate)
        is_routine = not batch.epoch and (seen.index in self._first or not seen.index % _THEN_EVERY)
        if isinstance(target, Objects):
            seen = self._with_objects(seen, image, target, batch)
        else:
            seen = self._with_target(seen, image, target, batch, is_routine=is_routine)
        if not batch.epoch and seen.index == self._first[0]:
            holders = tuple(dict.fromkeys(generator.holder for generator in self._fetcher.generators))
            seen = replace(seen, generators=holders, is_repeatable=self._is_repeatable(fetched))
        if is_routine and not self._feed.pick:
            seen = replace(seen, doubt=items.doubt_about(fetched.item))
        return replace(seen, unfit={}) if seen.unfit and items.is_of_monai(fetched.item) else seen

    def _with_objects(self, seen: Observation, image: Array | None, objects: Objects, batch: Batch) -> Observation:
        photo = None if image is None else tensor_facts.of_image(image)
        drawn = drawn_of(objects, photo.shape[-2:] if photo else (), self._plan.loader)
        seen = replace(seen, image=photo, shapes=Facts(shapes=summarise(drawn)), fits_transposed=fits_transposed(drawn))
        return (
            replace(seen, drawings=(painting.of_shapes(image, drawn, self._plan.max_pixels),)) if batch.draw else seen
        )

    def _with_target(
        self, seen: Observation, photo: Array | None, mask: Array, batch: Batch, *, is_routine: bool
    ) -> Observation:
        plan, paths, view = self._plan, seen.paths, self._plan.view
        image, target, unfit, pixels, classless = tensor_facts.measure(photo, mask, plan.loader)
        seen = replace(seen, image=image, target=target, unfit=unfit, classless=classless)
        if batch.draw:
            moves = [None, batch.moves[seen.index]] if seen.index in batch.moves else [None]
            drawings = (painting.of_target(photo, pixels, plan.loader, move, plan.max_pixels) for move in moves)
            return replace(seen, drawings=tuple(drawings))
        if plan.deep:
            from labelcheck.loader.sketches import with_sketches  # It loads OpenCV.

            seen = with_sketches(seen, photo, pixels, view, plan.max_pixels)
        blames_image = bool(image and (image.counts or image.shape != target.shape))
        if blames_image or is_routine or classless or seen.files_fit is not None or _is_suspect(target, plan.loader):
            files = read_files(paths, view, plan.max_pixels, photos=blames_image)
            outline = outline_of(pixels) if target.channels == 1 else None
            if outline and outline.ramps > RAMPS_OF_A_RESIZE and plan.loader.has_ids:
                files = tuple(with_ramps(file, plan.max_pixels) for file in files)
            seen = replace(seen, files=files, outline=outline)
        if is_routine and photo is not None and seen.files and not blames_image:
            from labelcheck.loader.appearance import appearance_of  # It loads OpenCV.

            seen = replace(seen, appearance=appearance_of(photo, pixels, seen.files, plan.max_pixels, deep=plan.deep))
        if plan.loader.has_ids and not batch.epoch:
            read = replace(seen, files=seen.files or read_files(paths, view, plan.max_pixels, photos=False))
            if self._may_hide_values(read):
                seen = replace(read, is_crop=True)
        return seen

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
            again = self._fetcher.unpack(self._fetcher.fetch(epoch, seen.index))
            if again and not isinstance(again[1], Objects):
                counts = tensor_facts.measure(again[0], again[1], loader)[1].counts
                if counts and list(counts.pixels) != list(seen.target.counts.pixels):
                    return True
        return False

    def _is_repeatable(self, first: Fetched) -> bool:
        if self._feed.indices is None or self._feed.has_own_collate:
            return True
        return pickle.dumps(first.pair) == pickle.dumps(self._fetcher.unpack(self._fetcher.fetch(0, first.index)))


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
