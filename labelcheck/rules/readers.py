"""Notes on which library reads the files, and on what another one would see."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from labelcheck import phrases
from labelcheck.judge.registry import DatasetRule, Hit, whole_dataset
from labelcheck.judge.subjects import Case
from labelcheck.judge.survey import Survey
from labelcheck.model.facts import Facts
from labelcheck.model.findings import OTHER_READER
from labelcheck.settings.options import key_of


@whole_dataset.rule("reader-dependent", "note", needs=["whole"])
class ReaderDependent(DatasetRule):
    """Another common reader would see other values in these labels.

    In a VOC palette file, id 1 is 1 for `np.array(Image.open(p))` and 38 for `cv2.imread(p, 0)`, which also divides
    16-bit ids by 256. Files of 1, 2 or 4 bits are stretched up to 255. Pillow also stretches a PGM to its declared
    maximum, and inverts or turns a TIFF as its tags say. tifffile and scikit-image give a TIFF as it is stored.

    Pass the `--reader` that the training code uses, or write plain grey copies with `labelcheck fix`.
    """

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._holds_ids = survey.settings.has_ids and not survey.settings.colors
        self._reasons: Counter[str] = Counter()

    def add(self, case: Case) -> None:
        for label in () if case.settings.is_chosen("reader") else case.labels:
            if reason := label.facts.ambiguity or (self._holds_ids and _ambiguity_of_ids(label.facts)):
                self._reasons[reason] += 1

    def finish(self) -> Iterator[Hit]:
        if causes := self._reasons.most_common():
            yield Hit("; ".join(f"{phrases.plural(n, 'label has', 'labels have')} {why}" for why, n in causes))


@whole_dataset.rule(OTHER_READER, "note")
class OtherReader(DatasetRule):
    """Valid files were read by another library, because Pillow cannot read them whole.

    tifffile reads TIFF stacks, many bands and rare types such as float64. OpenCV reads rare variants of other formats.
    A loader that calls Pillow on these files fails, or gets only a part of them.

    Use the same library in the loader. If it does use Pillow, pass `--reader pillow` to see which files it refuses.
    """

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._files: Counter[tuple[str, str]] = Counter()

    def add(self, case: Case) -> None:
        for role, files in (("image", case.images), ("label", case.labels)):
            for file in files:
                if file.facts.read_by:
                    self._files[file.facts.read_by, role] += 1

    def finish(self) -> Iterator[Hit]:
        files = defaultdict(list)
        for (library, role), count in sorted(self._files.items()):
            files[library].append(phrases.plural(count, role))
        if files:
            read = "; ".join(f"{library} read {' and '.join(counts)}" for library, counts in files.items())
            yield Hit(f"{read}, which Pillow cannot read whole")


@whole_dataset.rule("deep-image", "note", needs=["whole"])
class DeepImage(DatasetRule):
    """Grey photos have more than 8 bits, and the usual calls spoil them.

    `convert("RGB")` and `convert("L")` clip each value at 255, so the photo turns white. `cv2.imread` keeps only the
    top 8 bits, so a 12-bit photo is left with 16 shades.

    Read them with `np.array(Image.open(p))` or `cv2.imread(p, -1)`, and scale them yourself.
    """

    def finish(self) -> Iterator[Hit]:
        survey = self.survey
        rows = zip(survey.dataset.samples, survey.images, strict=True)
        deep = [(sample, images[0]) for sample, images in rows if images and images[0].mode[:1] in ("I", "F")]
        if deep and not survey.settings.nnunet:
            (sample, facts), is_opencv = deep[0], survey.settings.image_library == "opencv"
            harm = "cv2.imread keeps their top 8 bits" if is_opencv else 'convert("RGB") clips their values at 255'
            count = phrases.plural(len(deep), "image is", "images are")
            yield Hit(f"{count} {facts.depth}-bit grey, such as {sample.images[0].path}; {harm}")


def _ambiguity_of_ids(facts: Facts) -> str:
    if facts.is_wide_color:
        return "16-bit colour: Pillow and grey readers keep only the top 8 bits, so small ids become 0"
    if facts.mode == "P":
        return "a palette: Pillow gives the ids, and OpenCV their brightness"
    if facts.is_array or facts.channels > 1:
        return ""
    if facts.depth > 8:
        return "over 8 bits: a grey reader cuts or divides the ids, or fails"
    return "under 8 bits: readers stretch the ids up to 255" if facts.depth < 8 else ""


_OF_MASKS = ("ignore", "reader", "colors", "map", "reduce_zero_label", "threshold", "scale", "resizes")


@whole_dataset.rule("unused-flag", "note", needs=["whole"])
class UnusedFlag(DatasetRule):
    """A flag has no effect on this dataset.

    You may believe that something was checked which was not. For example, `--classes` does not apply to a COCO file,
    which declares its own categories.

    Take the flag out. If it should have an effect, look in the report's first lines at which files were read.
    """

    def finish(self) -> Iterator[Hit]:
        dataset, settings = self.survey.dataset, self.survey.settings
        reasons = {"scale": "class ids"} if settings.has_ids else {}
        if format := dataset.format:
            reasons = dict.fromkeys(_OF_MASKS, dataset.shape_kind)
            if not format.takes_classes:
                ids = f", with the ids {phrases.ranges(dataset.class_names)}" * format.orders_classes
                reasons["classes"] = f"{dataset.shape_kind}, which name their own classes{ids}"
        for name, what in reasons.items():
            if name in settings.invocation.flags:
                yield Hit(f"--{key_of(name)} has no effect on {what}")
