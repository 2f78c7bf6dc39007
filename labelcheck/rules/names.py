"""Rules about names that labelcheck can pair, and a loader may not."""

from collections import Counter
from collections.abc import Iterator
from os.path import commonprefix
from typing import NamedTuple

from labelcheck.files.paths import name_of
from labelcheck.formats import split_extension
from labelcheck.judge.registry import DatasetRule, Hit, whole_dataset
from labelcheck.sampling import spread

_VOTERS = 25
_FEWEST_PAIRS, _MOST_ODD = 10, 0.05


@whole_dataset.rule("sort-order", "warning", needs=["whole"])
class SortOrder(DatasetRule):
    """The names pair correctly, but zipping the two sorted listings would not.

    `1.jpg` sorts before `10.jpg`, and `1_mask.png` after `10_mask.png`. A loader that pairs by position then trains on
    the wrong labels, with no error.

    Derive each label's name from its image's name, or pad the numbers with zeros.
    """

    def finish(self) -> Iterator[Hit]:
        wrong = [
            (image, other)
            for pairs in self.survey.pairs_by_folder
            for (image, own, _), other in zip(pairs, sorted(label for _, label, _ in pairs), strict=True)
            if own != other
        ]
        if wrong:
            count = f"{len({image for image, _ in wrong}):,} of {len(self.survey.dataset.samples):,} samples"
            yield Hit(f"zipping sorted listings would mispair {count}: {wrong[0][0]} would get {wrong[0][1]}")


class _Naming(NamedTuple):
    """How a label's name follows from its image's: `old` in the stem becomes `new`, and the extension changes."""

    old: str
    new: str
    image_ending: str
    label_ending: str

    @classmethod
    def of(cls, image: str, label: str) -> "_Naming":
        old, new = (split_extension(name_of(path))[0] for path in (image, label))
        endings = name_of(image)[len(old) :], name_of(label)[len(new) :]
        for _ in range(2):  # From either end.
            same = len(commonprefix([old, new]))
            old, new = old[same:][::-1], new[same:][::-1]
        return cls(old, new, *endings)

    @property
    def is_of_case(self) -> bool:
        return self.old != self.new and self.old.lower() == self.new.lower()

    def holds_for(self, image: str, label: str) -> bool:
        if not (image.endswith(self.image_ending) and label.endswith(self.label_ending)):
            return False
        old, new = name_of(image).removesuffix(self.image_ending), name_of(label).removesuffix(self.label_ending)
        if self.old == self.new:
            return old == new
        places = (at for at in range(len(old) + 1) if old.startswith(self.old, at))
        return any(old[:at] + self.new + old[at + len(self.old) :] == new for at in places)


@whole_dataset.rule("odd-name", "warning", needs=["whole"])
class OddName(DatasetRule):
    """A pair is named differently from nearly all others in its folder.

    labelcheck pairs `3.jpg` with `03.png`, `3 .png` or `3.PNG`. A loader that builds the name raises
    `FileNotFoundError`. One that lists `*.jpg` skips `3.jpeg` in silence.

    Rename the file like the others.
    """

    def finish(self) -> Iterator[Hit]:
        for pairs in self.survey.pairs_by_folder:
            votes = Counter(_Naming.of(image, label) for image, label, _ in spread(pairs, _VOTERS))
            usual = votes.most_common(1)[0][0]
            odd = [pair for pair in pairs if not usual.holds_for(pair[0], pair[1])]
            if len(pairs) >= _FEWEST_PAIRS and 0 < len(odd) <= max(1, _MOST_ODD * len(pairs)) and not usual.is_of_case:
                like = " + ".join(map(name_of, next(pair[:2] for pair in pairs if usual.holds_for(*pair[:2]))))
                others = f"{len(pairs) - len(odd):,} others are named like {like}"
                for image, label, sample in odd:
                    path = label if image.endswith(usual.image_ending) else image
                    yield Hit(f"the pair is '{name_of(image)}' + '{name_of(label)}', but {others}", path, sample=sample)
                continue
            # Another letter case is odd however many pairs have it.
            for image, label, sample in pairs if usual.is_of_case else odd:
                if _Naming.of(image, label).is_of_case:
                    yield Hit(f"'{name_of(image)}' and '{name_of(label)}' differ in letter case", label, sample=sample)
