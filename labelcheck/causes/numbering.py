"""The causes that lie in what the ids mean. They look only at the regular values, so no stray one can steer them."""

from collections.abc import Iterator
from typing import Any

from labelcheck import phrases
from labelcheck.causes.registry import cause, declare_cause
from labelcheck.causes.signs import (
    FEW_MORE_CLASSES,
    are_levels,
    encodings_doubt,
    holds_raw_ids,
    is_soft,
    levels,
    numbers_objects,
    voc_greys,
)
from labelcheck.causes.trials import Cure, Trial
from labelcheck.model.loader import VOID_MARKERS
from labelcheck.settings.tables import LAST_IS_VOID, MAPS, RAW_IDS, VOID, Table, inline_table

MOST_IGNORED = 1 << 62


def proposals(trial: Trial, classes: int) -> Iterator[Cure]:
    """In the order that settles a tie. A cause with evidence of its own rules out the guesses."""
    settings = trial.settings
    if any(abs(value) > MOST_IGNORED for value in trial.invalid):
        return
    if settings.map and (trial.is_mapped_twice or trial.is_common(trial.rules["class-out-of-range"])):
        yield from _mapped_twice(trial, classes)
    is_raw = not (settings.map or settings.reduce_zero_label or settings.colors)
    finders = (_objects, _raw_ids, _stretched, _voc_greys, _soft, _two_toned, _binary) if is_raw else (_objects,)
    named = [cure for find in finders for cure in find(trial, classes)]
    yield from named
    yield from _void(trial, classes)
    if not named:
        shifts = list(_one_based(trial, classes)) if is_raw else []
        more = list(_too_few(trial, classes))
        yield from _sparse(trial, classes) if is_raw else ()
        yield from (more + shifts if 0 in trial.ids.regular else shifts + more)


@cause("mapped-twice")
def _mapped_twice(trial: Trial, classes: int) -> Iterator[Cure]:
    """The labels hold final ids, and a map or reduce-zero-label is applied to them again.

    Take that step out of your loader, and scan with --map none.
    """
    message = f"the labels hold ids within 0..{classes - 1} already, so they are mapped twice"
    yield Cure("mapped-twice", {"map": None}, message, "Take the map out of your loader.", is_guess=True)


for _raw in RAW_IDS:
    declare_cause(
        _raw.cause,
        f"The labels hold the raw ids of {_raw.dataset}, up to {_raw.last}, and the model has {_raw.classes} classes."
        f"\n\nMap them in your loader, and scan with --map {_raw.maps[0]} --ignore {VOID}.",
    )


def _raw_ids(trial: Trial, classes: int) -> Iterator[Cure]:
    for raw in RAW_IDS:
        if holds_raw_ids(raw, trial) and trial.is_most(trial.rules["class-out-of-range"]):
            changes = _with_one_void(trial, MAPS[raw.maps[raw.last + 1 in trial.ids.common]], [VOID])
            yield Cure(
                raw.cause,
                changes,
                f"these are raw {raw.dataset} label ids (0..{raw.last}), not train ids (0..{raw.classes - 1})",
                f"Map them in your loader{', with ignore_index=255 in the loss' * ('ignore' in changes)}.",
                is_known=True,
            )


def objects_cure(trial: Trial, classes: int) -> Cure:
    if trial.is_most(trial.kinds["matlab"]) and 0 not in trial.ids.extents and classes <= 2:
        message = "the ids number the segments of each picture, as in BSDS, and are no classes"
        return Cure("instance-ids", {"task": "edge"}, message, "Train on the Boundaries field of these files.")
    advice = "Train on the objects, or use mask > 0 to get two classes."
    return Cure("instance-ids", {"task": "instance"}, "the ids number objects, and are no classes", advice)


@cause("instance-ids")
def _objects(trial: Trial, classes: int) -> Iterator[Cure]:
    """The ids count the objects of each picture, and are no classes.

    Scan with --task instance, or with --task edge for the segments of BSDS.
    """
    # Where the ids fit a few more classes, the labels may just hold the common ones more often.
    if trial.invalid and numbers_objects(trial) and max(trial.ids.extents) > classes + min(classes, FEW_MORE_CLASSES):
        yield objects_cure(trial, classes)


def _stretched(trial: Trial, classes: int) -> Iterator[Cure]:
    for depth, step in ((2, 85), (4, 17)):
        if trial.invalid and trial.is_most(trial.kinds[f"{depth}-bit"]) and not trial.kinds["palette"]:
            message = f"the files have {depth} bits, and readers stretch each id by {step}"
            table = inline_table({step * value: value for value in range(1, 1 << depth)})
            yield Cure("scaled-ids", {"map": table}, message, f"Divide by {step} in your loader.", is_known=True)


@cause("colors-as-gray")
def _voc_greys(trial: Trial, classes: int) -> Iterator[Cure]:
    """VOC colours were saved as grey, so id 1 became 38.

    Map the greys back in your loader, and scan with that --map.
    """
    if trial.invalid and (ids := voc_greys(trial)):
        doubt = " Ids 1 and 16 share a grey, as do 3 and 18, so export the labels again if you can." * (classes > 16)
        yield Cure(
            "colors-as-gray",
            _with_one_void(trial, inline_table(ids), [VOID] * (VOID in ids.values())),
            "these are VOC colours that were saved as grey (id 1 became 38)",
            f"Map the greys back in your loader.{doubt}",
            is_known=True,
        )


@cause("soft-mask")
def _soft(trial: Trial, classes: int) -> Iterator[Cure]:
    """The masks hold 0 and 255, with greys along the edges.

    For one foreground, train with a binary loss and scan with --task binary. For several classes, export the labels
    again as ids.
    """
    if classes <= 2 and is_soft(trial) and not trial.is_common(trial.traits["jpeg"]):
        advice = "Divide them by 255, and train with a binary loss."
        message = f"the masks run from 0 to {max(trial.ids.extents)}, with soft edges"
        yield Cure("soft-mask", {"task": "binary"}, message, advice)


def _two_toned(trial: Trial, classes: int) -> Iterator[Cure]:
    """Noisy masks of black and white."""
    ids, is_jpeg = trial.ids, trial.is_common(trial.traits["jpeg"])
    if classes != 2 or not ids.pixels or not (is_jpeg or is_soft(trial)):
        return
    greys = [value for value in ids.extents if 64 <= value < 192]
    if min(ids.extents) < 64 and 192 <= max(ids.extents) <= 255 and ids.share(greys) < 0.25:
        noise = "are JPEGs, with noise along every edge" if is_jpeg else "have soft edges"
        message = f"the masks are black and white, and {noise}"
        yield Cure(
            "jpeg-noise" if is_jpeg else "soft-mask", {"threshold": 128}, message, "Use mask > 127 in your loader."
        )


@cause("binary-255")
def _binary(trial: Trial, classes: int) -> Iterator[Cure]:
    """The masks hold 0 and 255, and the loss needs 0 and 1.

    Map 255 to 1 in your loader, and scan with --map 255=1. To ignore 255 would leave nothing to learn.
    """
    ids = trial.ids
    high = [value for value in ids.regular if value not in (0, 1)]
    if classes > 2 or not high or high[-1] not in (255, 65535):
        return
    top, more = high[-1], {"classes": 2} if classes == 1 else {}
    if len(high) > 1:
        if high[0] > 0.95 * top and len(ids.families(high)) == len(high) and ids.background not in high:
            message = f"the masks hold 0 and a white ({phrases.ranges(high)}), and the loss needs 0 and 1"
            changes = {"map": inline_table(dict.fromkeys(high, 1)), **more}
            yield Cure("binary-255", changes, message, f"Use mask = (mask >= {high[0]}) in your loader.")
        return
    message = f"the masks hold 0 and {top}, and the loss needs 0 and 1"
    if ids.background == top and 1 not in ids.regular and top in trial.settings.ignored:
        advice = "Use mask = (mask == 0) in your loader."
        changes = {"map": inline_table({0: 1, top: 0}), **more}
        yield Cure("binary-255", changes, f"{message}: {top} fills the frame, so it is the background", advice)
        message += f", and the model is to find what is {top}"
    elif ids.background == top:
        message += f". {top} fills the frame, so check that it is what the model is to find"
    elif top in trial.settings.ignored:
        message += f": {top} is the foreground, not void"
    advice = f"Add mask[mask == {top}] = 1 to your loader."
    yield Cure("binary-255", {"map": inline_table({top: 1}), **more}, message, advice)


def _with_one_void(trial: Trial, table: Table | None, voids: list[int]) -> dict[str, Any]:
    """The changes after which the map is `table`, and `voids` are ignored. A loss takes one such value."""
    ignored = trial.settings.ignored
    void = max(ignored or voids, default=VOID)
    if others := set(voids) - {void} - ignored:
        ids = dict(table.ids) if table else {}
        table = inline_table({key: void if v in others else v for key, v in ({x: x for x in others} | ids).items()})
    changes = {"ignore": (void,)} if voids and not ignored else {}
    return changes if table == trial.settings.map else {"map": table, **changes}


def _ignoring(trial: Trial, values: list[int]) -> tuple[dict[str, Any], str]:
    changes = _with_one_void(trial, trial.settings.map, values)
    void = max(trial.settings.ignored or values)
    if "map" in changes:
        others = phrases.ranges(set(values) - {void})
        return changes, f"The loss takes one ignore_index, so map {others} to {void} in your loader, and ignore that."
    return changes, f"Pass ignore_index={void} to your loss."


@cause("unmapped-ignore")
def _void(trial: Trial, classes: int) -> Iterator[Cure]:
    """One value marks void pixels in many labels, and the loss is not told.

    Pass it to the loss as ignore_index, and scan with --ignore.
    """
    ids, invalid = trial.ids, trial.invalid
    values = [value for value in invalid if value in VOID_MARKERS and trial.is_many(ids.files(value))]
    is_complete = all(map(ids.files, range(classes)))
    if not values and len(invalid) == 1 and invalid[0] != classes and is_complete:
        values = [value for value in invalid if trial.is_many(ids.files(value)) and trial.is_most(ids.files(value))]
    values = values or [value for value in ids.void_specks if trial.refuses(value)]
    if values:
        changes, advice = _ignoring(trial, values)
        files = phrases.plural(max(map(ids.files, values)), "label")
        message = f"{phrases.ranges(values)} marks void pixels in {files}, and the loss is not told to ignore it"
        yield Cure("unmapped-ignore", changes, message, advice, extends_map=True)


@cause("sparse-ids")
def _sparse(trial: Trial, classes: int) -> Iterator[Cure]:
    """The labels use a few values with gaps, such as 0, 128 and 255.

    Map them to 0, 1, 2 and so on in your loader, and scan with that --map.
    """
    ids, values = trial.ids, levels(trial)
    others = [value for value in ids.drawn if value not in values and value not in trial.settings.ignored]
    if len(values) + len(others) == classes:  # The user's count takes in the rare values, or the marker.
        values = sorted(values + others)
    elif len(values) == classes + 1 and values[-1] in trial.settings.ignored and ids.share(values[-1:]) < 0.25:
        values = values[:-1]
    is_needed = any(trial.refuses(value) and trial.is_many(ids.files(value)) for value in values)
    if not is_needed or values == list(range(1, classes + 1)) or not (len(values) == classes or are_levels(trial)):
        return
    count = len(values)
    yield Cure(
        "sparse-ids",
        {"map": inline_table({value: rank for rank, value in enumerate(values) if value != rank})}
        | ({"classes": count} if count != classes else {}),
        f"the labels use {count} values with gaps ({phrases.ranges(values, 8)}), not 0..{count - 1}",
        f"{encodings_doubt(trial)}Map them in your loader."
        + f" Give your model {count} output channels." * (count != classes),
        is_guess=True,
    )


@cause("one-based-ids")
def _one_based(trial: Trial, classes: int) -> Iterator[Cure]:
    """The ids run from 1 to N, for N classes.

    Subtract one in your loader, and scan with --reduce-zero-label.
    """
    if set(trial.invalid) - {VOID} == {classes} and trial.is_many(trial.ids.files(classes)):
        zero = ", and 0 may mean unlabelled" if trial.ids.files(0) else ""
        yield Cure(
            "one-based-ids",
            {"reduce_zero_label": True},
            f"the ids run from 1 to {classes}, not from 0 to {classes - 1}{zero}",
            "Subtract one in your loader, and ignore what was 0: reduce_zero_label=True in MMSegmentation.",
            is_guess=True,
        )


@cause("too-few-classes")
def _too_few(trial: Trial, classes: int) -> Iterator[Cure]:
    """The ids reach the number of classes, or a little past it.

    Give the model more outputs, and scan with that --classes. If the last id marks void, use --ignore.
    """
    top = trial.ids.top or 0
    past = [value for value in trial.invalid if classes <= value <= top]
    is_spread = are_levels(trial) and not trial.settings.colors
    if not past or is_spread or not trial.is_many(max(map(trial.ids.files, past))):
        return
    top = past[-1]
    doubt = ""
    if not trial.ids.files(0) and top > classes:
        doubt = f" But no label holds 0. If your ids start at 1, subtract one, and mend those over {classes}."
    more = Cure(
        "too-few-classes",
        {"classes": top + 1},
        f"the ids run up to {top}, which makes {top + 1} classes, not {classes}",
        f"Give your model {top + 1} output channels.{doubt}",
        is_guess=True,
    )
    if top != classes:
        yield more
        return
    changes, advice = _ignoring(trial, [top])
    void = Cure("too-few-classes", changes, f"id {top} marks void pixels, and is no class", advice, is_guess=True)
    # A void is what is left over in nearly every label. Only a published table makes that likelier than a class.
    is_void = top in LAST_IS_VOID and trial.ids.files(top) >= 0.9 * trial.labels
    yield from (void, more) if is_void else (more, void)
