"""Read the training split, and add it up."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from labelcheck import phrases
from labelcheck.discovery import discover
from labelcheck.errors import LabelcheckError
from labelcheck.files.paths import PathLike
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Facts
from labelcheck.model.moments import Moments
from labelcheck.model.samples import Sample
from labelcheck.passes import Progress, no_progress
from labelcheck.pipeline import settings_for, target_of
from labelcheck.settings.commands import as_flags
from labelcheck.settings.options import Settings
from labelcheck.stats.weights import ClassTotals


@dataclass(frozen=True)
class Stats:
    """The fields are the keys of the JSON output."""

    split: str | None
    samples: int
    mean: list[float] | None
    std: list[float] | None
    scaled: bool
    sizes: list[dict[str, int]]
    class_weights: dict[str, list[float]] | None
    pos_weight: float | None
    class_names: list[str] | None
    notes: list[str]


def gather(
    paths: Sequence[PathLike],
    flags: Mapping[str, Any],
    config: PathLike | None = None,
    progress: Progress = no_progress,
) -> Stats:
    target = target_of(paths, flags, config)
    with Measurer(target.settings) as measurer:
        source = discover(target, measurer)
        dataset, settings = source.dataset, settings_for(source, target.settings)
        split, samples = _training_split(dataset.samples)
        pixels, classes, unread = PixelTotals(), ClassTotals(settings), []

        moments = measurer.facts(dataset.store, ((ref, "moments") for sample in samples for ref in sample.images))
        facts = source.facts((ref, settings.view) for sample in samples for ref in sample.labels)
        for sample in progress(samples, "reading"):
            images, labels = list(islice(moments, len(sample.images))), list(islice(facts, len(sample.labels)))
            problems = [image.problem for image in images] + [label.problem for label in labels]
            refs = sample.images + sample.labels
            unread += [f"{ref.path}: {why.message}" for ref, why in zip(refs, problems, strict=True) if why]
            if not any(image.problem for image in images):
                pixels.add(images)
            for ref, label in zip(sample.labels, labels, strict=True):
                classes.add(ref.path, label)

    weights, notes = classes.weights()
    if "colors" in settings.guesses:
        notes.append(f"the ids of the colours are a guess: {' '.join(as_flags(settings.guesses))}")
    if unread:
        notes.insert(0, f"{phrases.plural(len(unread), 'file')} could not be read, such as {unread[0]}")
    if not pixels.channels and not weights:
        raise LabelcheckError(f"no image could be read; {'; '.join(notes)}")
    return Stats(
        split,
        len(samples),
        [channel.mean for channel in pixels.channels] or None,
        [channel.std for channel in pixels.channels] or None,
        pixels.is_scaled,
        [
            dict(zip(("width", "height", "depth"), reversed(shape), strict=False), images=images)
            for shape, images in pixels.sizes.most_common()
        ],
        weights,
        classes.pos_weight() if weights else None,
        _names(settings, len(next(iter(weights.values()))) if weights else 0),
        [*pixels.notes, *notes, *(f"not read: {unchecked.message}" for unchecked in dataset.unchecked)],
    )


def _names(settings: Settings, count: int) -> list[str] | None:
    """By class id. One that nothing names has its number."""
    ids = range(count or settings.classes or 0)
    return (
        [settings.names.get(each, str(each)) for each in ids] if settings.names and settings.has_ids and ids else None
    )


def _training_split(samples: Sequence[Sample]) -> tuple[str | None, Sequence[Sample]]:
    for split in ("train", "trainval"):
        if chosen := [sample for sample in samples if split in sample.splits]:
            return split, chosen
    return None, samples


_Kind = tuple[bool, int]
"""Whether the values are scaled, and how many channels there are. Only images of one kind can be averaged."""


class PixelTotals:
    def __init__(self) -> None:
        self.sizes: Counter[tuple[int, ...]] = Counter()
        self._totals: dict[_Kind, list[Moments]] = {}
        self._images: Counter[_Kind] = Counter()

    def add(self, images: Sequence[Facts]) -> None:
        """Takes one sample. Several files of one channel each are the channels of one image, as in nnU-Net."""
        if len(images) > 1 and all(len(image.moments) == 1 for image in images):
            channels = tuple(image.moments[0] for image in images)
            images = [Facts(shape=images[0].shape, divisor=min(image.divisor for image in images), moments=channels)]
        for image in images:
            channels = image.moments * 3 if image.divisor and len(image.moments) == 1 else image.moments
            kind = bool(image.divisor), len(channels)
            totals = self._totals.get(kind, [Moments()] * len(channels))
            self._totals[kind] = [total + channel for total, channel in zip(totals, channels, strict=True)]
            self._images[kind] += 1
            self.sizes[image.shape] += 1

    @property
    def channels(self) -> list[Moments]:
        return self._totals[self._kind] if self._totals else []

    @property
    def is_scaled(self) -> bool:
        return bool(self._totals) and self._kind[0]

    @property
    def notes(self) -> list[str]:
        others = self._images.total() - max(self._images.values(), default=0)
        message = f"mean and std leave out {phrases.plural(others, 'image')} with other channels or another type"
        return [message] if others else []

    @property
    def _kind(self) -> _Kind:
        return self._images.most_common(1)[0][0]
