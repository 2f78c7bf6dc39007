"""Where a dataset would keep a new sample."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher

from labelcheck.files.paths import folder_of
from labelcheck.formats.table import FORMATS, split_extension, stem_of
from labelcheck.model.samples import Sample
from labelcheck.sampling import spread

_SEPARATORS = "_-. "


def own_name(image: str, label: str) -> str:
    """What the two names share, such as `7` of `7_sat.jpg` and `7_mask.png`."""
    one, other = (re.findall(r"[^\W\d_]+|\d+|.", stem_of(path)) for path in (image, label))
    start, _, size = SequenceMatcher(None, one, other, autojunk=False).find_longest_match()
    return "".join(one[start : start + size]).strip(_SEPARATORS)


class Arrangement:
    def __init__(self, pairs: Sequence[Sample]) -> None:
        by_split = defaultdict(list)
        for sample in pairs:
            by_split[sample.split].append(sample)
        self._places = {
            split: [
                _Place([(*each.files[:1], each.labels[0].path) for each in spread(own, 200)], side) for side in (0, 1)
            ]
            for split, own in by_split.items()
        }
        self._usual = "train" if "train" in by_split else max(by_split, key=lambda split: len(by_split[split]))

    def split_for(self, sample: Sample) -> str | None:
        return sample.split if sample.split in self._places else self._usual

    def paths_for(self, sample: Sample, name: str) -> tuple[str, str]:
        """An image is never converted. So it gets the dataset's extension only if that means its own format."""
        image, label = self._places[self.split_for(sample)]
        own = split_extension(sample.images[0].path)[1]
        extension = image.extension if FORMATS.get(own) == FORMATS.get(image.extension.lower()) else own
        return image.path(name, extension), label.path(name, label.extension)

    def has_usual_extension(self, sample: Sample, path: str) -> bool:
        return path.endswith(f".{self._places[self.split_for(sample)][0].extension}")


class _Place:
    """Of the images or the labels of one split: their folder, and what their names have around a sample's own."""

    def __init__(self, pairs: Sequence[tuple[str, ...]], side: int) -> None:
        paths = [pair[side] for pair in pairs]
        shared = os.path.commonprefix([folder_of(path).split("/") for path in paths])
        self._folder = "".join(f"{name}/" for name in shared if name)
        around = [stem_of(pair[side]).partition(own_name(*pair) or stem_of(pair[side]))[::2] for pair in pairs]
        self._before, self._after = max(around, key=around.count)
        endings = [path[-len(split_extension(path)[1]) :] for path in paths]
        self.extension = max(endings, key=endings.count)

    def path(self, name: str, extension: str) -> str:
        return f"{self._folder}{self._before}{name}{self._after}.{extension}"
