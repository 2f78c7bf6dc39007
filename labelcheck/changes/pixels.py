"""Compare two masks, and draw where they differ. This runs in workers."""

from collections import Counter
from typing import TYPE_CHECKING

from msgspec import Struct

from labelcheck import phrases
from labelcheck.files.address import Ref
from labelcheck.formats.opening import open_file
from labelcheck.formats.refusals import Budget, Refusal
from labelcheck.model.changes import Transition, Value
from labelcheck.model.drawings import Drawing
from labelcheck.model.facts import UNSUPPORTED, Problem, View
from labelcheck.model.loader import Loader
from labelcheck.workers.jobs import FileJob

if TYPE_CHECKING:
    from labelcheck.formats.raster import Array


class Read(Struct, frozen=True):
    """A label, and how its version is read."""

    file: Ref
    view: View
    loader: Loader

    def pixels(self, budget: Budget, void: Value) -> tuple["Array", list[Value]]:
        """For each pixel a place in the list. Every ignored value is `void`, since the loss cannot tell them apart."""
        from labelcheck.formats.reading import identify, open_raster
        from labelcheck.measure.pixel_fates import see_pixels

        with open_file(self.file) as file:
            seen = see_pixels(open_raster(identify(file, self.file, self.view, budget)), self.loader)
        values: list[Value] = []
        for stored, value, fate in zip(seen.stored, seen.values, seen.fates, strict=True):
            if fate == "ignored" or value is None or fate == "non-finite":
                values.append(void if fate == "ignored" else f"#{int(stored):06x}" if value is None else str(value))
            else:
                values.append(value if self.loader.has_ids else round(value / seen.divisor, 4))
        return seen.places, values


class Transitions(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    transitions: tuple[Transition, ...] = ()
    """With those from a value to itself."""
    remark: str = ""


class CompareMasks(FileJob, frozen=True):
    old: Read
    new: Read

    def pixels(self, budget: Budget) -> tuple["Array", list[Value], "Array", list[Value], str]:
        from labelcheck.drawing.layers import resampled

        void = max(self.new.loader.ignored or self.old.loader.ignored, default=None)
        try:
            before, olds = self.old.pixels(budget, void)
        except Refusal as refusal:
            raise Refusal(refusal.problem.rule, f"the older one cannot be read: {refusal.problem.message}") from None
        after, news = self.new.pixels(budget, void)
        if before.shape == after.shape:
            return before, olds, after, news, ""
        remark = f"its size went from {phrases.size(before.shape)} to {phrases.size(after.shape)}"
        if before.ndim != 2 or after.ndim != 2:
            raise Refusal(UNSUPPORTED, remark)
        return resampled(before, (after.shape[1], after.shape[0])), olds, after, news, remark

    def run(self, budget: Budget) -> Transitions:
        import numpy as np

        before, olds, after, news, remark = self.pixels(budget)
        before, after = before.ravel(), after.ravel()
        starts = np.flatnonzero(np.concatenate([[True], (before[1:] != before[:-1]) | (after[1:] != after[:-1])]))
        codes, places = np.unique(before[starts].astype(np.int64) * len(news) + after[starts], return_inverse=True)
        pixels = Counter[tuple[Value, Value]]()
        for code, count in zip(codes.tolist(), np.bincount(places, np.diff(starts, append=len(after))), strict=True):
            pixels[olds[code // len(news)], news[code % len(news)]] += int(count)
        return Transitions(None, tuple(Transition(*pair, count) for pair, count in pixels.most_common()), remark)


class DrawDifference(FileJob, frozen=True):
    """Marks the changed pixels on the photo."""

    comparison: CompareMasks
    photo: Ref | None
    side: int

    def run(self, budget: Budget) -> Drawing:
        import numpy as np

        from labelcheck.drawing import layers

        before, olds, after, news, _ = self.comparison.pixels(budget)
        numbers = {value: number for number, value in enumerate({*olds, *news})}
        differs = np.array([numbers[x] for x in olds])[before] != np.array([numbers[x] for x in news])[after]
        planes = differs.reshape(-1, *differs.shape[-2:])
        plane = planes[index := int(planes.sum(axis=(1, 2)).argmax())]
        size = layers.scaled((plane.shape[1], plane.shape[0]), self.side / max(plane.shape))
        photo = layers.read_photo(self.photo, budget, index if len(planes) > 1 else None)
        return layers.stacked(photo and photo.resize(size), None, layers.marks_on(plane, size))
