"""A label under a wrong name leaves two lone files. They are one mistake, so each learns of the other."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from msgspec.structs import replace

from labelcheck.files.paths import name_of
from labelcheck.formats.table import stem_of
from labelcheck.model.samples import Sample

_MOST_COMPARED = 10_000
"""With more lone files than that allows, the cause is no slip of the hand."""
_FEW_FORMS = 8
_ALIKE_WITH_NUMBERS, _ALIKE_BY_FORM, _ALIKE = 0.45, 0.7, 0.8


def match_misnamed(samples: Sequence[Sample]) -> None:
    """Each of the two must be the other's one best match."""
    lone = [sample for sample in samples if len(sample.missing) == 1 == len(sample.files) and not sample.is_pair]
    images, labels = [each for each in lone if each.images], [each for each in lone if each.labels]
    if not 0 < len(images) * len(labels) <= _MOST_COMPARED:
        return
    forms = {_form(path) for sample in samples if sample.is_pair for path in sample.files}
    scores = {
        (row, column): score
        for row, image in enumerate(images)
        for column, label in enumerate(labels)
        if (image.split == label.split or not (image.split and label.split))
        and (score := _likeness(image.files[0], label.files[0], forms))
    }
    best: dict[tuple[int, int], float] = {}
    for places, score in scores.items():
        best.update({key: max(best.get(key, 0), score) for key in enumerate(places)})
    mutual = [places for places, score in scores.items() if all(best[key] == score for key in enumerate(places))]
    claims = Counter(key for places in mutual for key in enumerate(places))
    for row, column in mutual:
        if claims[0, row] == claims[1, column] == 1:
            for own, other in ((images[row], labels[column]), (labels[column], images[row])):
                own.missing = (replace(own.missing[0], partner=other.files[0]),)


def _form(path: str) -> str:
    return re.sub(r"\d", "0", name_of(path))


def _likeness(image: str, label: str, forms: set[str]) -> float:
    """0 for two names of the usual form, such as `003.jpg` and `005.png`: each of those has lost its own partner."""
    if _form(image) in forms and _form(label) in forms:
        return 0
    one, other = stem_of(image).casefold(), stem_of(label).casefold()
    fewer, more = sorted(([int(digits[:18]) for digits in re.findall(r"\d+", stem)] for stem in (one, other)), key=len)
    has_same_numbers = bool(fewer) and fewer == more[: len(fewer)]
    if has_same_numbers or not more:
        least = _ALIKE_WITH_NUMBERS * (one not in other) if has_same_numbers else _ALIKE
    else:
        least = _ALIKE_BY_FORM if len(forms) <= _FEW_FORMS else 1
    ratio = SequenceMatcher(None, one, other).ratio()
    return ratio + has_same_numbers if ratio >= least else 0
