"""Rules about the few files that are unlike those around them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import compress

from labelcheck import phrases
from labelcheck.files.paths import folder_of, name_of
from labelcheck.judge.registry import DatasetRule, Hit, whole_dataset
from labelcheck.judge.subjects import Case
from labelcheck.judge.survey import Survey
from labelcheck.model.facts import label_encoding
from labelcheck.model.samples import Sample

_RARE = 0.1
_CASE_FOLDERS = 8


@whole_dataset.rule("stray-file", "warning", needs=["whole"])
class StrayFile(DatasetRule):
    """A `._x.png`, `.DS_Store` or `Thumbs.db` among the data. An empty folder, or a hidden or other file, is a note.

    These are never samples, but `os.listdir` and `Path.glob` return them, and the loader fails or shifts its pairs.

    Delete them, or make the loader choose files by their extension.
    """

    def finish(self) -> Iterator[Hit]:
        dataset = self.survey.dataset
        if not (dataset.strays or dataset.bystanders):
            return
        folders = Counter(folder_of(path) for sample in dataset.samples for path in sample.files)
        for path in dataset.strays:
            if folder_of(path) in folders:
                yield Hit("left by macOS or Windows; a loader that lists this folder takes it for data", path)
        # Where each sample has a folder of its own, a loader lists the folder above those.
        parents = Counter(map(folder_of, folders))
        listed = folders + Counter({folder: count for folder, count in parents.items() if count >= _CASE_FOLDERS})
        others = defaultdict(list)
        for path in () if dataset.shape_kind else dataset.bystanders:
            if folder_of(path):  # A loader that takes samples from the top folder must be choosing already.
                others[folder_of(path)].append(path)
        odd = [path for folder, paths in others.items() if listed[folder] >= _CASE_FOLDERS for path in paths]
        odd = [path for path in odd if len(others[folder_of(path)]) <= max(3, _RARE * listed[folder_of(path)])]
        if odd:
            names = phrases.listing(list(dict.fromkeys(map(name_of, odd))), 3)
            message = f"a loader that lists the folders of samples also gets {names}"
            yield Hit(message, odd[0], related=tuple(odd[1:]), severity="note")


def is_rare(count: int, total: int) -> bool:
    return count <= max(1, _RARE * total) and 4 * count <= total


@whole_dataset.rule("odd-label", "warning", needs=["whole", "reading"])
class OddLabel(DatasetRule):
    """A label is unlike the others: it is stored in another way, holds a stray value, lacks a tag that they
    have, or spells a class differently.

    A loader that was written for the others may stop at this one, or read other values. Of masks, only a scan without
    `--classes` says this, since it does not know your loader.

    Save the label as the others are. To learn whether it breaks your training, pass your loader's settings.
    """

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._labels: dict[str, list[tuple[str, Sample]]] = defaultdict(list)

    def add(self, case: Case) -> None:
        for label in case.labels if case.settings.is_guessed("reader") and len(case.labels) == 1 else ():
            if label.has_values and label.facts.format != "JPEG":  # The others have a warning already.
                self._labels[label_encoding("", label.facts).strip()].append((label.path, case.sample))

    def finish(self) -> Iterator[Hit]:
        total = sum(map(len, self._labels.values()))
        usual = max(self._labels, key=lambda encoding: len(self._labels[encoding]), default="")
        for encoding, labels in self._labels.items():
            if is_rare(len(labels), total) and len(labels) < len(self._labels[usual]):
                message = f"stored as {encoding}, where {len(self._labels[usual]):,} of {total:,} labels are {usual}"
                yield from (Hit(message, path, sample=sample) for path, sample in labels)


@whole_dataset.also("empty-mask")
class RareEmptyVolume(DatasetRule):
    """Many flat pictures show nothing on purpose. A scan is rarely taken without its organ."""

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._empty: list[tuple[str, Sample]] = []

    def add(self, case: Case) -> None:
        for label in case.labels if case.settings.has_ids and case.sample.split != "test" else ():
            if len(label.facts.shape) > 2 and label.reading.counted == {0}:
                self._empty.append((label.path, case.sample))

    def finish(self) -> Iterator[Hit]:
        if self.survey.dataset.whole and is_rare(len(self._empty), self.survey.labels):
            yield from (Hit("nothing but 0, unlike the other volumes", path, sample=each) for path, each in self._empty)


@whole_dataset.rule("unfinished-label", "warning", needs=["whole", "reading"])
class UnfinishedLabel(DatasetRule):
    """Far more of the label is ignored than of the labels around it.

    Somebody may have stopped drawing. Nothing crashes, but the sample teaches little, and what is missing was paid for.

    Look at the label. If it is as it should be, keep it with `labelcheck review --keep`.
    """

    _AROUND, _FEWEST = 20, 8
    _LEAST_SHARE, _TIMES = 0.4, 3

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._shares: dict[tuple[str | None, int], list[tuple[float, Sample]]] = defaultdict(list)

    def add(self, case: Case) -> None:
        for slot, label in enumerate(case.labels if case.settings.ignored and case.sample.split != "test" else ()):
            reading, counts = label.reading, label.facts.counts
            if counts and label.has_values and reading.counted and len(case.labels) == len(case.sample.labels):
                pixels = counts.pixels if "ignored" in reading.present else ()
                void = sum(compress(pixels, map("ignored".__eq__, reading.fates))) if pixels else 0
                self._shares[label.split, slot].append((void and void / sum(pixels), case.sample))

    def finish(self) -> Iterator[Hit]:
        for (_, slot), labels in self._shares.items():
            shares = [share for share, _ in labels]
            # Where void is common anywhere in the split, as in scribbles, a lot of it is no sign.
            least = max(self._LEAST_SHARE, 2 * sorted(shares)[len(shares) * 9 // 10 - 1])
            for place, (share, sample) in enumerate(labels if len(labels) >= self._FEWEST else ()):
                if share >= least:
                    around = sorted(shares[max(0, place - self._AROUND) : place + self._AROUND])
                    if share >= self._TIMES * (usual := around[len(around) * 3 // 4 - 1]):
                        message = f"{share:.0%} of it is ignored, and of most labels around it at most {usual:.0%}"
                        yield Hit(message, sample.labels[slot].path, sample=sample)
