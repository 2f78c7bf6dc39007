"""Rules about shapes that one trainer or tool refuses, or drops, and another takes."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator

from labelcheck import phrases
from labelcheck.files.paths import folder_of
from labelcheck.judge.registry import DatasetRule, Hit, each_sample, has_shapes, whole_dataset
from labelcheck.judge.subjects import Case, MeasuredFile
from labelcheck.judge.survey import Survey
from labelcheck.model.facts import Facts
from labelcheck.model.samples import Sample
from labelcheck.model.shapes import TRAINER_REFUSES
from labelcheck.rules.strays import is_rare
from labelcheck.shapes.census import size_as_read
from labelcheck.shapes.rules import measured

_LEAST_YOLO_SIDE = 10
_SKIPPED_BY_YOLO = (".gif", ".jfif", ".jpe", ".pbm", ".pgm", ".pnm", ".ppm")


@each_sample.also(TRAINER_REFUSES, when=has_shapes)
def refused_shapes(case: Case) -> list[Hit]:
    return measured(case, TRAINER_REFUSES)


def _yolo_images(case: Case) -> list[MeasuredFile]:
    return case.images if case.shapes and case.shapes[0][1].is_relative else []


@each_sample.also("unreadable-file", when=has_shapes)
def too_small_for_yolo(case: Case) -> Iterator[Hit]:
    for image in _yolo_images(case):
        if min(size := size_as_read(image), default=_LEAST_YOLO_SIDE) < _LEAST_YOLO_SIDE:
            yield Hit(f"it is {phrases.size(size)}, and Ultralytics drops images under 10 pixels", image.path)


@each_sample.also("wrong-extension", when=has_shapes)
def skipped_by_yolo(case: Case) -> Iterator[Hit]:
    for image in _yolo_images(case):
        if image.path.lower().endswith(_SKIPPED_BY_YOLO):
            yield Hit("Ultralytics skips images with this extension, without a word. Save it as a PNG", image.path)


@each_sample.also(TRAINER_REFUSES, when=has_shapes)
def unread_by_yolo(case: Case) -> Iterator[Hit]:
    for image in _yolo_images(case):
        facts = image.facts
        is_foreign = facts.format in ("GIF", "PNM") and not image.path.lower().endswith(_SKIPPED_BY_YOLO)
        if is_foreign or facts.is_array or "pillow" in facts.refused_by:
            yield Hit(f"Ultralytics drops this kind of {facts.format} file ({facts.mode}) as corrupt", image.path)
        elif facts.mode in ("F", "I") and facts.depth > 16:
            yield Hit("Ultralytics cannot load 32-bit grey, and stops with `Image Not Found`", image.path)


@each_sample.also(TRAINER_REFUSES, when=has_shapes)
def one_label_for_two(case: Case) -> Iterator[Hit]:
    if len({image.facts.digest for image in _yolo_images(case)}) > 1:
        first, second = (image.path for image in case.images[:2])
        yield Hit(f"Ultralytics gives it the label of {first}, which has the same stem", second, related=(first,))


def _bands(facts: Facts) -> int:
    return facts.shape[0] if len(facts.shape) == 3 else 3 if facts.channels == 1 else facts.channels


@whole_dataset.also(TRAINER_REFUSES)
class OtherBands(DatasetRule):
    """Against `channels` in a YOLO description. For 1 or 3, Ultralytics converts any picture."""

    def finish(self) -> Iterator[Hit]:
        dataset = self.survey.dataset
        for sample, images in zip(dataset.samples, self.survey.images, strict=True) if dataset.bands > 4 else ():
            if images and not images[0].problem and (own := _bands(images[0])) != dataset.bands:
                message = f"Ultralytics reads {own} bands, and the description's `channels` is {dataset.bands}"
                yield Hit(message, sample.images[0].path, sample=sample)


@whole_dataset.also(TRAINER_REFUSES, when=has_shapes)
class OtherImage(DatasetRule):
    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._hits: list[Hit] = []

    def add(self, case: Case) -> None:
        store = self.survey.dataset.store
        for ref, shapes in case.shapes if case.format and case.format.follows_image_path else ():
            if shapes.image and not shapes.embeds_image and case.sample.images:
                named = posixpath.join(store.locate(folder_of(ref.path)), shapes.image.replace("\\", "/"))
                image = case.sample.images[0].path
                if posixpath.normpath(named) != posixpath.normpath(store.locate(image)):
                    message = (
                        f"{case.format and case.format.name} opens {shapes.image}, which it names, and not {image}"
                    )
                    self._hits.append(Hit(message, ref.path, sample=case.sample, related=(image,)))

    def finish(self) -> list[Hit]:
        return self._hits


@whole_dataset.also(TRAINER_REFUSES, when=has_shapes)
class PastTheEdge(DatasetRule):
    """So common that it is only a note, and said once."""

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._paths: list[str] = []

    def add(self, case: Case) -> None:
        for ref, shapes in case.shapes:
            if shapes.overhang and shapes.is_relative and shapes.kinds == ("box",):
                self._paths.append(ref.path)

    def finish(self) -> Iterator[Hit]:
        if paths := self._paths:
            count = phrases.plural(len(paths), "label has", "labels have")
            message = f"{count} a box past the image's edge. Albumentations refuses that, unless you set clip=True"
            yield Hit(message, paths[0], related=tuple(paths[1:]), severity="note")


@whole_dataset.also("odd-label", when=has_shapes)
class RareQuirks(DatasetRule):
    """What all files have, the user's parser must be taking."""

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._labels = 0
        self._holders: dict[str, list[tuple[str, Sample]]] = defaultdict(list)

    def add(self, case: Case) -> None:
        for ref, shapes in case.shapes:
            self._labels += bool(shapes.uses)
            for quirk in shapes.quirks if shapes.uses else ():
                self._holders[quirk].append((ref.path, case.sample))

    def finish(self) -> Iterator[Hit]:
        for quirk, holders in self._holders.items():
            if is_rare(len(holders), self._labels):
                message = f"it has {quirk}, unlike {self._labels - len(holders):,} of the {self._labels:,} labels"
                yield from (Hit(message, path, sample=sample) for path, sample in holders)


@whole_dataset.also("odd-label", when=has_shapes)
class OtherSpellings(DatasetRule):
    """Converters number the classes by their names as they are spelt."""

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._holders: dict[str, list[tuple[str, Sample]]] = defaultdict(list)

    def add(self, case: Case) -> None:
        for ref, shapes in case.shapes:
            for use in shapes.uses:
                if isinstance(use.label, str):
                    self._holders[use.label].append((ref.path, case.sample))

    def finish(self) -> Iterator[Hit]:
        usual: dict[str, str] = {}
        # A class list says which names are right. Single letters in two cases are two classes.
        for name in () if self.survey.settings.names else sorted(self._holders, key=lambda x: -len(self._holders[x])):
            if len(name) > 1 and (first := usual.setdefault(name.strip().casefold(), name)) != name:
                message = f"its class '{name}' is spelt '{first}' elsewhere, so the two become different classes"
                yield from (Hit(message, path, sample=sample) for path, sample in self._holders[name])
