"""What the rules and the diagnoses remember of labels that are shapes."""

from collections import Counter, defaultdict

from labelcheck.judge.subjects import Case, MeasuredFile
from labelcheck.model.samples import Sample
from labelcheck.model.shapes import ShapeCount, Use


def size_as_read(image: MeasuredFile, *, turns: bool = False) -> tuple[int, ...]:
    """With `turns`, the trainer is known to apply the EXIF rotation."""
    is_turned = image.facts.orientation > 4 and (turns or image.settings.image_library == "opencv")
    shape = image.facts.shape[-2:]  # The pages of a TIFF are bands.
    return shape[::-1] if is_turned else shape


class ShapeCensus:
    def __init__(self) -> None:
        self.labels = self.empty_labels = 0
        self.splits_with_content: set[str | None] = set()
        """Those in which some label holds anything."""
        self.classes: Counter[int] = Counter()
        """How many labels hold each class id."""
        self.signs: dict[str, set[str]] = defaultdict(set)
        """The ids of the samples that show each sign of a cause."""
        self.only_boxes: list[tuple[Sample, Use]] = []
        """The YOLO labels without a polygon."""
        self.with_polygons: list[str] = []
        self._files: dict[str | None, Counter[int | str]] = defaultdict(Counter)
        self._shapes: dict[str | None, Counter[int | str]] = defaultdict(Counter)

    def add(self, case: Case) -> None:
        for ref, shapes in case.shapes:
            if not case.format:
                continue
            self.labels += 1
            if own := shapes.categories or [use.label for use in shapes.uses for _ in range(use.count)]:
                files, tally = self._files[case.sample.split], self._shapes[case.sample.split]
                for label in set(own):
                    files[label] += 1
                    tally[label] += own.count(label)
            if ref.spans or shapes.kinds or shapes.faults or shapes.unread:
                self.splits_with_content.update(case.sample.splits or [None])
            else:
                self.empty_labels += 1
            found: list[str] = [fault.sign for fault in shapes.faults]
            found += [extent.sign or "overhang" for extent in shapes.overhang]
            if shapes.size and case.images:
                found += _size_signs(shapes.size, case.images[0])
            for sign in filter(None, found):
                self.signs[sign].add(case.sample.id)
            if shapes.is_relative:
                self.classes.update(shapes.classes)
                self.with_polygons += [ref.path] * ("polygon" in shapes.kinds)
                if shapes.kinds == ("box",):
                    self.only_boxes.append((case.sample, shapes.uses[0]))

    def counts(self) -> list[ShapeCount]:
        return [
            ShapeCount(split, label, self._files[split][label], count)
            for split, tally in self._shapes.items()
            for label, count in tally.items()
        ]


def _size_signs(declared: tuple[int, ...], image: MeasuredFile) -> list[str]:
    size, is_tagged = size_as_read(image), image.facts.orientation > 4
    if declared == size:
        return ["fits-this-reader"] if is_tagged and size != size[::-1] else []
    if declared == size[::-1]:
        return ["turned" if is_tagged else "swapped"]
    return ["resized"] if min(declared) > 0 else []
