"""Combine cures, and choose among them by what they do to the labels' meaning.

Ignoring or blanking the labels always makes the errors go away. So a cure must first do no harm, and only then is it
ranked by the errors that it leaves. It does harm if it ignores or merges much of what is labelled, blanks many labels,
makes a stray value legal, swaps foreground and background, or needs a second ignore value. A void that is a thin
border, the background or that of a published table may be of any size. Only `--threshold` may merge, and only on masks
of black and white.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from labelcheck import phrases
from labelcheck.causes.reading import proposals
from labelcheck.causes.trials import Cure, Trial, Trials
from labelcheck.settings.commands import as_flags

_MOST_STEPS = 3
_MOST_COURSES = 3
_MOST_LOST = 0.25
"""Of what is labelled, for values that nothing marks as void."""
_MOST_VOID = 0.6
_MOST_MERGED = 0.02
_LEAST_VARIED = 2 / 3
"""Of the labels in which the loss saw several values, this share must keep them."""


@dataclass(frozen=True)
class Course:
    """Cures that are applied together."""

    cures: tuple[Cure, ...]
    trial: Trial

    @property
    def changes(self) -> dict[str, Any]:
        return {name: value for cure in self.cures for name, value in cure.changes.items()}

    def admits(self, cure: Cure) -> bool:
        """Two guesses together could explain anything."""
        guesses = sum(each.is_guess for each in (*self.cures, cure))
        return guesses < 2 and self.changes.keys() & cure.changes <= ({"map"} if cure.extends_map else set())


def best_courses(trials: Trials, base: dict[str, Any], *, may_guess: bool = True) -> list[Course]:
    """The best way on from the settings `base`, then the others that do as well."""
    start = trials.run(base)

    def extensions(course: Course) -> Iterator[Course]:
        for cure in proposals(course.trial, trials.color_tables):
            if course.admits(cure) and (may_guess or not cure.is_guess):
                after = trials.run(base | course.changes | cure.changes)
                if not _harms(cure, course.trial, after):
                    yield Course((*course.cures, cure), after)

    def completed(course: Course) -> Course:
        if len(course.cures) == _MOST_STEPS or not any(course.trial.score):
            return course
        return min([course, *map(completed, extensions(course))], key=_rank)

    courses = sorted(map(completed, extensions(Course((), start))), key=_rank)
    courses = [course for course in courses if _cures(start, course.trial)]
    chosen: list[Course] = []
    for course in courses:
        flags = set(as_flags(course.changes))
        is_new = not any(set(as_flags(other.changes)) <= flags for other in chosen)
        if is_new and course.trial.score == courses[0].trial.score:
            chosen.append(course)
    return chosen[:_MOST_COURSES]


def _rank(course: Course) -> tuple[object, ...]:
    # A missing ignore value is the lesser of two causes, so it never names the pair.
    is_misnamed = len(course.cures) > 1 and course.cures[0].cause == "unmapped-ignore"
    return course.trial.score, len(course.cures), is_misnamed


def only_strays_fail(trial: Trial) -> bool:
    """Whether what still fails is a fault of those files, and not of the settings."""
    by_ids = trial.rules["class-out-of-range"] + trial.rules["unmapped-ignore"]
    is_specks = not trial.invalid and not trial.ids.blur and not trial.is_many(trial.traits["busy"])
    return not trial.is_most(trial.by_values) or (is_specks and trial.by_values <= by_ids)


def _cures(start: Trial, end: Trial) -> bool:
    has_less_to_refuse = end.score == start.score and bool(start.invalid) and not (end.invalid or end.ids.blur)
    return (end.score < start.score or has_less_to_refuse) and not end.learns_nothing and only_strays_fail(end)


def _harms(cure: Cure, before: Trial, after: Trial) -> bool:
    """Whether the step ignores or merges much, blanks labels, or makes a stray value legal."""
    ids, old, new = before.ids, before.settings, after.settings
    if not (old.has_ids and new.has_ids) or old.view != new.view or old.colors != new.colors or old.map:
        return False  # The values before the step were misread, so there is nothing to compare.
    if new.threshold:
        return False  # It merges by design, and is offered only for two tones.
    ignored, fate = set(new.loader.ignored), {value: _after(value, before, after) for value in ids.extents}
    lost = [value for value in ids.regular if fate[value] in ignored and value not in old.ignored]
    voids = [value for value in lost if value in ids.voids or cure.is_known]
    regions = [value for value in voids if value != ids.background and not ids.is_border(value)]
    strays = set(ids.extents).difference(ids.regular, ids.void_specks)
    # Class ids have no holes, so a speck between them cannot be refused.
    between = range(max(ids.top or 0, len(ids.regular)))
    legalised = [v for v in strays if before.refuses(v) and not after.refuses(fate[v]) and v not in between]
    # Where the background itself becomes void, a label of one object is left with one value, and rightly so.
    blanks_labels = after.varied < _LEAST_VARIED * before.varied and ids.background not in voids
    return (
        ids.share([value for value in lost if value not in voids]) > _MOST_LOST
        or (ids.share(regions) > _MOST_VOID and not cure.is_known)
        or (after.ids.merged - ids.merged > _MOST_MERGED * _labelled_pixels(before))
        or blanks_labels
        or (bool(legalised) and not cure.is_known and new.task == "segmentation")
    )


def _labelled_pixels(trial: Trial) -> float:
    return sum(extent.pixels for value, extent in trial.ids.extents.items() if value != trial.ids.background)


def _after(value: int, before: Trial, after: Trial) -> int:
    """What the step makes of an id."""
    if after.settings.reduce_zero_label and not before.settings.reduce_zero_label:
        value = 255 if value in (0, 255) else value - 1
    return after.settings.map.ids.get(value, value) if after.settings.map else value


def effect(trial: Trial) -> str:
    """What the loss gets under these settings, and what it does not."""
    ids, ignored = trial.ids, trial.settings.loader.ignored
    if trial.settings.task != "segmentation" or not ids.pixels:
        return "The labels that pass lose no pixel." if trial.by_values else "No pixel is lost."
    kept = [value for value in ids.extents if value not in ignored and not trial.refuses(value)]
    parts = [f"The labels use {phrases.plural(len(kept), 'class', 'classes')}"]
    if len(kept) < (trial.settings.classes or 0):
        parts = [f"The labels use {len(kept):,} of the {trial.settings.classes:,} classes"]
    shares = {"ignored": sum(ids.extents[value].pixels for value in ignored & ids.extents.keys())}
    shares["merged into other classes"] = ids.merged
    losses = [f"{_percent(pixels / ids.pixels)} of the pixels are {what}" for what, pixels in shares.items() if pixels]
    parts += losses
    if refused := _refused(trial):
        return f"{', and '.join(parts)}. {refused} in none of the classes."
    if not losses:
        parts.append("the labels that pass lose no pixel" if trial.by_values else "no pixel is lost")
    return f"{', '.join(parts[:-1])}, and {parts[-1]}."


def _refused(trial: Trial) -> str:
    """The ids, or else the colours, that still fail. It ends with the verb."""
    if strays := [value for value in trial.ids.extents if trial.refuses(value)]:
        return (
            f"The stray value {strays[0]} is"
            if len(strays) == 1
            else f"The stray values {phrases.ranges(strays, 4)} are"
        )
    table, extents = trial.settings.colors, trial.colors.extents
    unknown = sorted(extents.keys() - table.ids.keys(), key=lambda color: -extents[color].pixels) if table else []
    names = [f"#{color:06x}" for color in unknown]
    if len(names) > 1:
        return f"The stray colours {phrases.listing(names, 4)} are"
    return f"The stray colour {names[0]} is" if names else ""


def _percent(share: float) -> str:
    return f"about {share:.0%}" if share >= 0.01 else "under 1%"
