"""Rules about how shapes fit their image, and the other labels of the dataset."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from labelcheck import phrases
from labelcheck.files.paths import folder_of
from labelcheck.judge.registry import DatasetRule, Hit, each_sample, has_shapes, whole_dataset
from labelcheck.judge.subjects import Case
from labelcheck.judge.survey import Survey
from labelcheck.model.shapes import SLACK, Extent, Fault
from labelcheck.shapes.census import ShapeCensus, size_as_read
from labelcheck.shapes.rules import hit_for, measured

_FEWEST_EMPTY = 3


@each_sample.rule("outside-image", "warning", when=has_shapes)
def outside_image(case: Case) -> Iterator[Hit]:
    """A shape reaches more than a pixel outside its image. It is an error where Ultralytics drops the image: a
    YOLO keypoint, or the centre or the size of a YOLO box or of a polygon's box, is outside -0.01..1.01.

    Most trainers clip the shape. Albumentations stops with `Expected x_max for bbox ... to be in the range`. A shape
    that is far outside was drawn on another size of the image, or is stored in another form.

    Clip the shape to the image. Divide YOLO coordinates by the image's width and height.
    """
    yield from measured(case, "outside-image")
    for ref, shapes in case.shapes:
        if not shapes.overhang:
            continue
        declared = shapes.size if shapes.size and min(shapes.size) > 0 else ()
        size = declared or (size_as_read(case.images[0], turns=shapes.is_relative) if case.images else ())
        if len(size) == 2 and (faults := [f for x in shapes.overhang if (f := _spill(x, size, shapes.is_relative))]):
            yield hit_for(case, ref, faults)


def _spill(extent: Extent, size: tuple[int, ...], is_relative: bool) -> Fault | None:
    height, width = size
    scales = (width, height) * 2 if is_relative else (1,) * 4
    left, top, right, bottom = (value * scale for value, scale in zip(extent.box, scales, strict=True))
    spill = max(-left, -top, right - width, bottom - height)
    message = f"it reaches {spill:,.1f} pixels outside the {phrases.size(size)} image"
    return Fault("", message, extent.member, extent.line) if spill > SLACK + 1e-3 else None


@each_sample.also("invalid-rle", when=has_shapes)
def runs_past_the_end(case: Case) -> Iterator[Hit]:
    for ref, shapes in case.shapes:
        if shapes.run_ends and (size := case.images[0].facts.shape if case.images else shapes.size):
            has = f"the {phrases.size(size)} image has {math.prod(size):,}"
            past = ((line, end) for line, end in shapes.run_ends if end > math.prod(size))
            if faults := [Fault("", f"a run ends at pixel {end:,}, and {has}", f"line {n}", n) for n, end in past]:
                yield hit_for(case, ref, faults)


@each_sample.also("size-mismatch", when=has_shapes)
def declared_size(case: Case) -> Iterator[Hit]:
    for ref, shapes in case.shapes:
        for image in case.images[:1] if shapes.size else ():
            if shapes.size != (size := size_as_read(image)):
                message = f"it declares {phrases.size(shapes.size)}, and the image is {phrases.size(size)}"
                if image.facts.orientation > 4:
                    applies = "applies" if case.settings.image_library == "opencv" else "does not apply"
                    message += f"; {case.settings.image_library} {applies} the image's EXIF rotation"
                yield hit_for(case, ref, [Fault("", message, ref.member or "size", shapes.line)])


@each_sample.also("exif-orientation", when=has_shapes)
def turned_photo(case: Case) -> Iterator[Hit]:
    """Labelling tools turn the photo. Where that leaves its size as it was, nothing else shows it."""
    for image in case.images if case.settings.image_library != "opencv" else ():
        if image.facts.orientation != 1 and any(shapes.size == image.facts.shape for _, shapes in case.shapes):
            yield Hit(f"EXIF orientation {image.facts.orientation}: OpenCV applies it, and Pillow does not", image.path)


@whole_dataset.also("malformed-annotation")
class BoxesAmongPolygons(DatasetRule):
    """Ultralytics trains masks only if every object has a polygon."""

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._census = survey.tracker(ShapeCensus)

    def finish(self) -> Iterator[Hit]:
        boxes, polygons = self._census.only_boxes, len(paths := self._census.with_polygons)
        if not (boxes and polygons and self.survey.dataset.whole):
            return
        if len(boxes) > polygons:
            message = f"only {polygons:,} of {len(boxes) + polygons:,} labels hold polygons, so it can train only boxes"
            yield Hit(message, paths[0], related=tuple(paths[1:]), severity="warning")
            return
        for sample, use in boxes:
            message = f"{use.member}: a box, where {phrases.plural(polygons, 'label holds', 'labels hold')} polygons"
            yield Hit(message, sample.labels[0].path, sample=sample, member=use.member, line=use.line)


@whole_dataset.also("constant-labels")
class NoShapes(DatasetRule):
    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._census = survey.tracker(ShapeCensus)

    def finish(self) -> Iterator[Hit]:
        filled, labels, dataset = self._census.splits_with_content, self._census.labels, self.survey.dataset
        if any(item.what == "shapes" for item in dataset.unchecked):
            return
        if not filled:
            if labels > 1 and any(each.labels and each.split != "test" for each in dataset.samples):
                yield Hit(f"none of the {labels:,} labels holds a shape: the model would learn nothing")
        elif filled.isdisjoint(["train", "trainval", None]):
            count = sum(bool(each.labels) and "train" in each.splits for each in dataset.samples)
            if count > 1:
                yield Hit(
                    f"none of the {count:,} labels of the train split holds a shape: the model would learn nothing"
                )
        elif "val" not in filled and (count := sum(bool(x.labels) and "val" in x.splits for x in dataset.samples)) > 1:
            message = f"none of the {count:,} labels of the val split holds a shape: its scores would mean nothing"
            yield Hit(message, severity="warning")


def _has_optional_files(survey: Survey) -> bool:
    format = survey.dataset.format
    return bool(format and format.has_backgrounds and not format.lists_many)


@whole_dataset.also("missing-label", when=_has_optional_files)
class DoubtfulBackgrounds(DatasetRule):
    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._census = survey.tracker(ShapeCensus)

    def finish(self) -> Iterator[Hit]:
        dataset, empty = self.survey.dataset, self._census.empty_labels
        labelled = Counter(folder_of(each.images[0].path) for each in dataset.samples if each.is_pair)
        alone: dict[str, list[str]] = defaultdict(list)
        for sample in dataset.samples if dataset.whole else ():
            if sample.images and not (sample.labels or sample.missing or sample.split == "test"):
                alone[folder_of(sample.images[0].path)].append(sample.images[0].path)
        has_other_mark = empty >= max(_FEWEST_EMPTY, sum(map(len, alone.values())))
        for folder, paths in alone.items():
            if labelled[folder] and (has_other_mark or len(paths) > labelled[folder]):
                share = f"{len(paths):,} of the {len(paths) + labelled[folder]:,} images in its folder"
                message = f"no label file, so it trains as background. That holds for {share}"
                message += f", though {empty:,} other backgrounds have an empty file" * has_other_mark
                yield Hit(message, paths[0], related=tuple(paths[1:]), severity="warning")
