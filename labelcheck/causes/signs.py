"""What the labels' values look like: raw ids, numbers of objects, greys or levels. Causes and suggestions both ask."""

from itertools import pairwise

from labelcheck import phrases
from labelcheck.causes.trials import Trial
from labelcheck.model.loader import VOID_MARKERS
from labelcheck.settings.tables import VOC_NAMES, VOID, RawIds, voc_color

_MOST_LEVELS = 32
_LEAST_STEP = 5
_MANY_OBJECTS = 8
FEW_MORE_CLASSES = 5
_FEWEST_COUNTED, _MOST_NESTED = 12, 4


def levels(trial: Trial) -> list[int]:
    """The regular values that stand for classes. A marker counts unless it is used as void, even if it is ignored."""
    ids, ignored = trial.ids, trial.settings.ignored - VOID_MARKERS
    return [value for value in ids.regular if value not in ids.voids and value not in ignored]


def holds_raw_ids(raw: RawIds, trial: Trial) -> bool:
    """Against the dataset's classes, or one more with the void as a class."""
    ids, first = trial.ids, raw.classes + 2
    high = [value for value in ids.drawn if first <= value <= raw.last + 1]
    beyond = [value for value in ids.regular if value > raw.last + 1 and value != VOID]
    top = max(high, default=0)
    is_just_past = top < first + FEW_MORE_CLASSES and high == list(range(first, top + 1))
    is_like = raw.landmark in ids.drawn and len(high) > 1 and not is_just_past and not beyond
    is_for_it = trial.settings.classes in (raw.classes, raw.classes + 1)
    return is_like and is_for_it and trial.is_common(trial.rules["class-out-of-range"])


def numbers_objects(trial: Trial) -> bool:
    """Classes are the same in every label. Objects are counted anew in each, or each has a number of its own."""
    lasts, ids, labels = sorted(trial.numbered.elements()), trial.ids, trial.kinds["has-objects"]
    if ids.is_blurred or labels < 2:
        return False
    if len(lasts) >= 0.8 * labels:
        is_ragged = 3 * lasts.count(lasts[-1]) <= max(3, len(lasts)) and lasts[len(lasts) // 10] <= 0.7 * lasts[-1]
        are_many = lasts[-1] >= _MANY_OBJECTS and lasts[len(lasts) // 2] > 2
        # Of classes, some label would hold the third without the second. Nested ones, as organ and tumour, are fewer.
        never_skip = len(lasts) == labels >= _FEWEST_COUNTED and len(set(lasts)) > _MOST_NESTED
        return (is_ragged and (are_many or never_skip)) or (trial.is_named_for_objects and lasts[0] < lasts[-1])
    own = {value for value, extent in ids.extents.items() if extent.files == 1}
    owners = sum(not own.isdisjoint(held) for held in ids.held)  # One blurred label has many values of its own too.
    return len(own) > max(2 * labels, 0.95 * len(ids.extents), 64) and 2 * owners > labels


def _brightness(color: int, rounding: float) -> int:
    red, green, blue = color.to_bytes(3, "big")
    return int(0.299 * red + 0.587 * green + 0.114 * blue + rounding)


def voc_greys(trial: Trial) -> dict[int, int]:
    """From grey to id, if the values are the brightness of VOC's colours. Libraries round it, or cut it off."""
    values = [value for value in trial.ids.drawn if value]
    for rounding in (0.5, 1e-6):
        ids = {_brightness(voc_color(index), rounding): index for index in (VOID, *reversed(VOC_NAMES))}
        is_telling = len(values) > 1 or values == [38]
        if is_telling and ids.keys() >= set(values) and max(values) > _MOST_LEVELS and not trial.kinds["palette"]:
            return {value: ids[value] for value in values}
    return {}


def is_soft(trial: Trial) -> bool:
    """Whether these are masks of black and white, with greys only along the edges."""
    ids = trial.ids
    white = max(ids.extents, default=0)
    if not (ids.files(0) and 192 <= white <= 255):
        return False
    greys = [value for value in ids.regular if 0 < value < 0.95 * white]
    if ids.is_blurred:
        return all(ids.share([value]) <= 0.02 for value in greys)
    # Halving a mask's size leaves just three greys.
    are_seams = trial.is_common(trial.rules["interpolated-label"]) and all(ids.extents[x].is_thin for x in greys)
    return bool(greys) and are_seams and not ids.extents[white].is_thin


def are_levels(trial: Trial) -> bool:
    """Whether the values are spread out to be seen, and do not count up as ids do."""
    values = levels(trial)
    if not 1 < len(values) <= _MOST_LEVELS:
        return False
    is_everywhere = trial.labels >= 8 and all(trial.is_most(trial.ids.files(value)) for value in values)
    is_spread = all(b - a >= _LEAST_STEP for a, b in pairwise(values))
    return is_spread and (values[-1] > _MOST_LEVELS or (is_everywhere and not trial.kinds["palette"]))


def encodings_doubt(trial: Trial) -> str:
    """A sentence, if grey levels fall into two sets that never meet, as when two exports are joined."""
    families = trial.ids.families([value for value in levels(trial) if value]) if are_levels(trial) else []
    if len(families) != 2 or all(len(values) == 1 for values, _ in families):
        return ""
    one, other = (f"{phrases.plural(count, 'label')} with {phrases.ranges(values)}" for values, count in families)
    return f"These may be two encodings of the same classes: there are {one}, {other}, and none with both. "
