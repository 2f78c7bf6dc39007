"""How `--deep` joins a scan: it keeps each sample's sketches, and then compares them."""

from collections.abc import Callable, Sequence

from labelcheck.deep.misfits import misfits_in, unchecked_fits
from labelcheck.deep.sketchbook import Sketchbook
from labelcheck.judge.verdicts import Judge
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Facts
from labelcheck.passes import Progress, SecondPass, second_pass


@second_pass
class CompareSketches(SecondPass):
    def __init__(self, judge: Judge) -> None:
        super().__init__(judge)
        dataset, settings = self.survey.dataset, self.survey.settings
        turns_photos = settings.image_library == "opencv" or bool(dataset.format and dataset.format.turns_photos)
        self._book = Sketchbook(heeds_exif=turns_photos)

    def add(self, images: Sequence[Facts], labels: Sequence[Facts]) -> None:
        if self.survey.settings.deep:
            self._book.add(images, labels)

    def finish(self, workers: Callable[[], Measurer], progress: Progress) -> None:
        if (survey := self.survey).settings.deep:
            from labelcheck.deep.comparing import compare  # It loads OpenCV, which a plain scan leaves to its workers.

            ticks = progress(survey.dataset.samples, "comparing")
            survey.comparisons = compare(survey.dataset, self._book, survey.settings, workers(), ticks)
            survey.misfits = misfits_in(survey.comparisons)
            if {"label-misfit", "fit-unknown"}.isdisjoint(survey.settings.disable):
                self.judge.unchecked += unchecked_fits(survey.comparisons, survey.misfits)

    def close(self) -> None:
        self._book.close()
