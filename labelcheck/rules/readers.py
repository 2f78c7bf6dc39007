"""Notes on which library reads the files, and on what another one would see."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from labelcheck import phrases
from labelcheck.judge.registry import DatasetRule, Hit, whole_dataset
from labelcheck.judge.subjects import Case
from labelcheck.judge.survey import Survey
from labelcheck.model.facts import Facts
from labelcheck.model.findings import OTHER_READER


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
        for label in case.labels:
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
