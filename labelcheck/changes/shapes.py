"""Compare the shapes of two versions of one image."""

from collections import Counter
from struct import iter_unpack

from labelcheck.model.changes import Transition, Value
from labelcheck.shapes.outlines import Outline

_SAME_OBJECT = 0.7
"""So much must two boxes overlap."""
_MOST_TRIED = 250_000


def transitions_between(old: set[Outline], new: set[Outline]) -> list[tuple[Transition, bool]]:
    """Each with whether it is a change. A shape that was drawn anew goes from its class to the same."""
    old_ones, new_ones = ({_identity(each): each for each in side} for side in (old, new))
    gone = [old_ones[key] for key in sorted(old_ones.keys() - new_ones.keys(), key=repr)]
    come = [new_ones[key] for key in sorted(new_ones.keys() - old_ones.keys(), key=repr)]
    steps: list[tuple[Outline | None, Outline | None, bool]] = [
        (each, each, False) for key, each in old_ones.items() if key in new_ones
    ]
    boxes = {each: _box(each) for each in (*gone, *come)}
    for before in gone:
        tried = come if len(gone) * len(come) < _MOST_TRIED else [x for x in come if x.corners == before.corners]
        fits = {each: (1 if each.runs == before.runs != 0 else _overlap(boxes[before], boxes[each])) for each in tried}
        after = max(fits, key=lambda each: (fits[each], each.label == before.label), default=None)
        if after and fits[after] >= _SAME_OBJECT:
            come.remove(after)
        steps.append((before, after if after and fits[after] >= _SAME_OBJECT else None, True))
    steps += [(None, each, True) for each in come]
    pixels, shapes = Counter[tuple[Value, Value, bool]](), Counter[tuple[Value, Value, bool]]()
    for one, other, is_change in steps:
        shapes[key := (one.label if one else None, other.label if other else None, is_change)] += 1
        pixels[key] += next(each.area for each in (other, one) if each)
    return [(Transition(key[0], key[1], pixels[key], count), key[2]) for key, count in shapes.most_common()]


def _identity(outline: Outline) -> object:
    """An area may differ by rounding alone."""
    return outline.label, outline.corners, outline.runs, outline.keypoints


def _box(outline: Outline) -> tuple[int, ...]:
    xs, ys = zip(*iter_unpack("ii", outline.corners), strict=True) if outline.corners else ((), ())
    return (min(xs), min(ys), max(xs) + 1, max(ys) + 1) if xs else ()


def _overlap(one: tuple[int, ...], other: tuple[int, ...]) -> float:
    if not (one and other):
        return 0
    width, height = (max(0, min(one[i + 2], other[i + 2]) - max(one[i], other[i])) for i in (0, 1))
    areas = sum((box[2] - box[0]) * (box[3] - box[1]) for box in (one, other))
    return width * height / (areas - width * height)
