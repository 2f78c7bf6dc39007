"""Rules about ids that a known loader spoils before the loss sees them."""

from collections import Counter
from collections.abc import Iterator

from labelcheck import phrases
from labelcheck.judge.offenders import spot
from labelcheck.judge.registry import DatasetRule, Hit, each_label, whole_dataset, with_setting
from labelcheck.judge.subjects import Case, Label
from labelcheck.judge.survey import Survey
from labelcheck.settings.tables import REFUSED, VOID


@each_label.also("class-out-of-range", first=True, when=with_setting("map"))
def id_outside_the_map(label: Label) -> Hit | None:
    reading, table = label.reading, label.settings.map
    if not table or REFUSED not in reading.counted or REFUSED in reading.stored:
        return None
    offenders = [index for index, fate in enumerate(reading.fates) if fate == "out-of-range"]
    what = f"stored id{'s' * (len(offenders) > 1)} {phrases.ranges(reading.stored[index] for index in offenders)}"
    remark = f"not among the raw ids of {table.source}"
    return spot(label.facts, offenders, lambda index: phrases.number(reading.stored[index]), what, remark)


@each_label.rule("wrapped-id", "error", when=with_setting("presets"))
def wrapped_id(label: Label) -> Hit | None:
    """The loader casts labels to 8 bits, and that turns an id into another valid class.

    MMSegmentation does so: id 300 becomes 44. Nothing crashes, and the model learns the wrong class. A value that
    becomes the ignore value, as -1 and 65535 become 255, does no harm.

    Repaint the pixels. For more than 256 classes, write a loading step that keeps 16 bits.
    """
    reading = label.reading
    if not label.settings.loader.cast_uint8 or label.facts.colored:
        return None
    offenders = [i for i, value in enumerate(reading.stored) if not 0 <= value < 256 and reading.fates[i] == "fine"]
    if not offenders:
        return None
    stored = [reading.stored[index] for index in offenders]
    what = f"id{'s' * (len(stored) > 1)} {phrases.ranges(stored)}"
    remark = f"the cast to 8 bits gives {phrases.ranges(value % 256 for value in stored)}"
    return spot(label.facts, offenders, lambda index: phrases.number(reading.stored[index]), what, remark)


@whole_dataset.rule("mapped-twice", "warning", needs=["whole", "reading"])
class MappedTwice(DatasetRule):
    """The labels seem to hold final ids already, and the map or reduce-zero-label changes them again.

    Nothing crashes. Cityscapes' train id 0, the road, is ignored, and id 7, the traffic sign, becomes the road.

    Take the step out of the loader, or give it the raw labels.
    """

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._may_fire = bool(survey.settings.map or survey.settings.reduce_zero_label) and not survey.settings.colors
        self._stored: Counter[float] = Counter()
        self._dropped = 0

    def add(self, case: Case) -> None:
        for label in case.labels if self._may_fire and case.sample.split != "test" else ():
            if label.has_values and label.facts.counts and case.settings.is_mapped(label.path):
                reading = label.reading
                for value, fate, pixels in zip(reading.stored, reading.fates, label.facts.counts.pixels, strict=True):
                    if value != VOID and value not in case.settings.ignored:
                        self._stored[value] += pixels
                        self._dropped += pixels * (fate != "fine")
        self._may_fire &= len(self._stored) <= 2 * (case.settings.classes or 0)

    def finish(self) -> Iterator[Hit]:
        settings, stored = self.survey.settings, self._stored
        if settings.is_mapped_copy and (settings.map or settings.reduce_zero_label):
            yield Hit("this is a copy in which `labelcheck fix` has mapped the ids already")
            return
        classes = settings.classes or 0
        raw = sum(pixels for value, pixels in stored.items() if not 0 <= value < classes)
        if not self._may_fire or len(stored) < 2 or raw > 1e-4 * stored.total():
            return
        lost = f"{self._dropped / stored.total():.0%} of the pixels"
        already = f"the labels hold ids below {classes} already"
        if settings.map and not settings.reduce_zero_label:
            expects_raw = any(value >= classes and value != VOID for value in settings.map.ids)
            if expects_raw and 4 * self._dropped > stored.total():
                yield Hit(f"{already}, and mapping them twice drops {lost}")
        elif not settings.map and all(value in stored for value in range(classes)):
            yield Hit(f"{already}, and reduce-zero-label drops class 0, with {lost}")
