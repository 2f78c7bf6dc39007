"""Rules about the dataset as a whole. The hook, and a scan of single files, skip those that need it whole."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from labelcheck import phrases
from labelcheck.judge.constancy import Constancy
from labelcheck.judge.palettes import Palettes, color_clash
from labelcheck.judge.registry import DatasetRule, Hit, declare_rule, whole_dataset
from labelcheck.judge.subjects import Bucket, Case
from labelcheck.judge.survey import Survey
from labelcheck.model.facts import Facts
from labelcheck.model.findings import Severity
from labelcheck.model.samples import Sample
from labelcheck.settings import Settings

_FEW = 0.25


declare_rule(
    __name__,
    "split-file-entry",
    "error",
    """A line of a split file pairs files against the rule that all its other lines follow.

    The loader reads another sample's label and learns it without a sound, or stops at a file that is not there. The
    files themselves are fine, so this rule quarantines nothing.

    Correct the line.
    """,
)


@whole_dataset.rule("mixed-image-mode", "warning", needs=["whole"])
class MixedImageMode(DatasetRule):
    """A few images have another mode than the rest, such as grey or RGBA among RGB, or another number of bands.

    A loader that does not convert stops with `stack expects each tensor to be equal size`.

    Call `.convert("RGB")` in the loader. `cv2.imread` converts by default, so `--image-reader opencv` silences this.
    """

    def finish(self) -> Iterator[Hit]:
        survey = self.survey
        kinds = [self._kind(images[0]) if images else "" for images in survey.images]
        modes = Counter(filter(None, kinds))
        if len(modes) < 2:
            return
        usual, total = modes.most_common(1)[0][0], modes.total()
        rare = {mode for mode, count in modes.items() if count <= max(1, _FEW * total) and count < modes[usual]}
        for sample, kind in zip(survey.dataset.samples, kinds, strict=True):
            if kind in rare:
                message = f"{kind}, where {modes[usual]:,} of {total:,} images are {usual}"
                yield Hit(message, sample.images[0].path, sample=sample)

    def _kind(self, image: Facts) -> str:
        dataset = self.survey.dataset
        if image.is_array or image.read_by:  # A description's own rule counts the bands.
            return f"of {image.channels} bands" * (image.channels > 1 and not (dataset.description or dataset.bands))
        return image.mode * (self.survey.settings.image_library != "opencv")


@whole_dataset.rule("uneven-sizes", "note", needs=["whole"])
class UnevenSizes(DatasetRule):
    """The samples differ in size.

    A loader that batches them as they are stops with `stack expects each tensor to be equal size`.

    Resize, crop or pad in the loader. Resize labels with nearest-neighbour interpolation.
    """

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._sizes: Counter[tuple[int, ...]] = Counter()

    def add(self, case: Case) -> None:
        # A label's size is free of channels. Where it is not its image's, that is a fault of the one sample.
        sizes = [file.facts.shape for file in (*case.images[:1], *case.labels[:1])]
        if case.labels and sizes[0] == sizes[-1]:
            self._sizes[sizes[0]] += 1

    def finish(self) -> Iterator[Hit]:
        if len(self._sizes) > 1 and not self.survey.dataset.description:  # nnU-Net resamples and crops by itself.
            ends = sorted(self._sizes, key=math.prod)
            span = f"from {phrases.size(ends[0])} to {phrases.size(ends[-1])}"
            yield Hit(f"the samples have {len(ends):,} sizes, {span}, so a loader must resize or crop them")


@whole_dataset.rule("palette-conflict", "error", needs=["whole", "reading"])
class PaletteConflict(DatasetRule):
    """Palette files give the same colour different ids.

    The masks look alike in a viewer, and the loader gets the ids. A tool that builds a palette for each picture does
    this, so one class is 1 here and 2 there. It is a warning without `--classes`, or with more colours than classes.

    Turn the colours into ids with `--colors`, and write a copy with `labelcheck fix`.
    """

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._palettes: Palettes[tuple[str, Sample]] = Palettes()

    def add(self, case: Case) -> None:
        for label in case.labels:
            self._palettes.add(label, (label.path, case.sample))

    def finish(self) -> Iterator[Hit]:
        settings = self.survey.settings
        is_sure = self._palettes.are_the_classes(settings.classes, len(settings.ignored))
        for (path, sample), color, own, usual in sorted(self._palettes.conflicts(), key=lambda each: each[0][0]):
            message = f"the colour #{color.hex()} is id {own} here, and id {usual} in other labels"
            yield Hit(message, path, sample=sample, severity=None if is_sure else "warning")


@whole_dataset.rule("inconsistent-classes", "warning", needs=["whole"])
class InconsistentClasses(DatasetRule):
    """The class lists that come with the samples number the classes differently.

    labelme's `label_names.txt` numbers only the classes of its own image. So id 2 is a dog in one label and a person
    in the next, and the model learns neither. Two colour tables that give one colour to two classes do the same. With
    `--colors`, that is an error. COCO files whose categories differ between splits give an AP near 0. YOLO
    folders whose lists have another order teach the wrong classes.

    Export all labels again with one class list.
    """

    def finish(self) -> Iterator[Hit]:
        first: dict[int | str, tuple[int, str, str]] = {}
        """For each id and each name, the first entry that has it, and its file."""
        clashes = []
        # A description often renames the classes of a labelling tool's list. So there, only a name that moves counts.
        start = 1 if self.survey.dataset.shape_kind else 0
        for each in sorted(self.survey.dataset.class_lists, key=lambda each: -len(each.paths)):
            entries = [(number, name, each.paths[0]) for number, name in each.names.items()]
            rivals = [(own, first[key]) for own in entries for key in own[:2][start:] if key in first]
            if clash := next(((own, other) for own, other in rivals if own[:2] != other[:2]), None):
                clashes.append((*clash, each.paths))
            else:
                # A name that one list repeats, such as "unused", has no one id.
                repeats = Counter(each.names.values())
                first = {key: own for own in entries for key in own[:2] if repeats[own[1]] == 1} | first
        if clashes:
            (number, name, path), (other_number, other_name, other), _ = clashes[0]
            paths = [path for _, _, paths in clashes for path in paths]
            message = f"has {name} as {number}, where {other} has {other_name} as {other_number}"
            count = f"{phrases.plural(len(paths), 'class list')} at odds with the rest"
            yield Hit(f"{message} ({count})", path, related=(other, *paths[1:]))
        if rivals_in_color := color_clash(self.survey.dataset.class_lists):
            color, (one, another) = rivals_in_color
            message = f"has #{color:06x} as {another.colors[color]}, where {one.paths[0]} has it as {one.colors[color]}"
            severity: Severity | None = "error" if self.survey.settings.colors else None
            yield Hit(message, another.paths[0], related=(one.paths[0],), severity=severity)


_FINE_AND_IGNORED = frozenset(["fine", "ignored"])


def learns_nothing(values: Collection[Bucket], settings: Settings) -> bool:
    ignored = settings.ignored - {0}
    # Blank labels alone are a test split, unless it is the loader that blanks them.
    has_both = (0 in values or settings.reduce_zero_label) and not ignored.isdisjoint(values)
    return has_both and all(value == 0 or value in ignored for value in values)


@whole_dataset.rule("foreground-ignored", "error", needs=["whole", "reading"])
class ForegroundIgnored(DatasetRule):
    """Every label holds only 0 and the ignore value. This rule quarantines nothing.

    A mask of 0 and 255 with `ignore_index=255` trains without complaint, and learns to predict background everywhere.
    Where most labels are like that, the invalid values of the others do not count. With two classes, such a mask among
    masks of 0 and 1 gets a warning, unless some label holds both 1 and the ignore value.

    Map 255 to 1 in the loader, and pass `--map 255=1` here.
    """

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._passing = 0
        self._suspects: list[tuple[str, Sample]] | None = [] if survey.settings.classes == 2 else None
        """The labels of only 0 and the ignore value. None once that value is seen to be a void."""

    def add(self, case: Case) -> None:
        for label in case.labels:
            if label.reading.present == _FINE_AND_IGNORED:
                self._passing += 1
                if label.reading.counted != {0}:
                    self._suspects = None
                elif self._suspects is not None:
                    self._suspects.append((label.path, case.sample))

    def finish(self) -> Iterator[Hit]:
        settings, values, which = self.survey.settings, set(self.survey.all_files()), "label"
        valid = {x for x in values if isinstance(x, int) and settings.loader.fate(x, 1) in _FINE_AND_IGNORED}
        if settings.has_ids and valid != values and 2 * self._passing > self.survey.labels:
            values, which = set(valid), "label that passes"
        if learns_nothing(values, settings):
            ignored = phrases.ranges(value for value in values if isinstance(value, int) and value)
            held = f"0 and {ignored}" if 0 in values else ignored
            yield Hit(f"every {which} holds only {held}, which is ignored: the model would learn nothing")
        elif 1 in values:
            message = "only 0 and the ignore value, where other labels hold 0 and 1: its foreground may be lost"
            yield from (Hit(message, path, sample=sample, severity="warning") for path, sample in self._suspects or ())


@whole_dataset.rule("constant-labels", "error", needs=["whole", "reading"])
class ConstantLabels(DatasetRule):
    """All training labels hold one and the same value. This rule quarantines nothing.

    The loss falls at once, and the model learns to predict that value everywhere. Ignored pixels do not count. Where
    there is no training split, all labels outside the test split count.

    Look at a label with `labelcheck show`. If it is blank too, export the labels again. If not, check the map.
    """

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._all, self._training = survey.tracker(Constancy), Constancy()

    def add(self, case: Case) -> None:
        if case.sample.split == "train":
            self._training.add(case)

    def finish(self) -> Iterator[Hit]:
        survey = self.survey
        if self._all.is_constant:
            if not learns_nothing(survey.all_files(), survey.settings):
                samples = (sample for sample in survey.dataset.samples if sample.split != "test")
                yield from _all_alike(self._all, samples, "labels give the loss")
        elif self._training.is_constant:  # The validation labels vary, but the model never learns from those.
            samples = (sample for sample in survey.dataset.samples if sample.split == "train")
            yield from _all_alike(self._training, samples, "training labels hold")


def _all_alike(constancy: Constancy, samples: Iterable[Sample], words: str) -> Iterator[Hit]:
    # A few blank labels among many that could not be read prove nothing.
    if 2 * constancy.labels > sum(len(sample.labels) for sample in samples):
        held = "".join(phrases.number(round(value, 4)) for value in constancy.values) or "ignored pixels"
        yield Hit(f"all {constancy.labels:,} {words} nothing but {held}: the model would learn nothing")


@whole_dataset.rule("absent-class", "warning", needs=["whole", "reading"])
class AbsentClass(DatasetRule):
    """A declared class is in no label, or in none of the training split.

    The model cannot learn it, its IoU is 0 or NaN, and a weight of one over its frequency is infinite. It often means
    that the ids are shifted by one.

    Check `--classes` and the map, or add samples of the class.
    """

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._constancy = survey.tracker(Constancy)
        self._sound_labels = 0

    def add(self, case: Case) -> None:
        for label in case.labels:
            self._sound_labels += label.has_values and label.reading.present <= {"fine", "ignored", "void"}

    def finish(self) -> Iterator[Hit]:
        survey = self.survey
        settings, everywhere = survey.settings, survey.all_files()
        is_sound = 2 * self._sound_labels > survey.labels and not learns_nothing(everywhere, settings)
        if not settings.classes or not is_sound or self._constancy.is_constant:
            return
        names = settings.names or survey.dataset.class_names
        declared = [value for value in range(min(settings.classes, 1 << 16)) if value not in settings.ignored]

        def named(values: list[int], where: str) -> str:
            text = phrases.listing([f"{v} {names[v]}" for v in values]) if set(values) <= names.keys() else None
            count = f"{len(values):,} of the {settings.classes:,} classes {'is' if len(values) == 1 else 'are'}"
            return f"{count} {where}: {text or phrases.ranges(values, 8)}"

        if nowhere := [value for value in declared if value not in everywhere]:
            yield Hit(named(nowhere, "in no label"))
        training = survey.files.get("train")
        if training and (elsewhere := [value for value in declared if value in everywhere and value not in training]):
            yield Hit(named(elsewhere, "only outside the training split"))
