"""What the values suggest where a setting is absent: the task, which is inferred, and the classes, which never are."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from msgspec import structs

from labelcheck import phrases
from labelcheck.causes import numbering, signs
from labelcheck.causes.courses import best_courses, effect, only_strays_fail
from labelcheck.causes.reading import are_drawn_in_greys
from labelcheck.causes.trials import Trial, Trials
from labelcheck.causes.values import several_meanings
from labelcheck.judge.registry import Hit
from labelcheck.model.facts import Counts, Facts, Number
from labelcheck.model.findings import Suggestion
from labelcheck.model.loader import is_gray
from labelcheck.settings.commands import as_flags, scan_command
from labelcheck.settings.options import Settings, Task

_SOFT_RUN = 5
_SOFT_VALUES = 16
_NEAR_WHITE = 0xF0F0F0


class Suggested(NamedTuple):
    changes: dict[str, Any]
    trial: Trial
    lead: str


def infer_task(labels: Iterable[Facts]) -> Task:
    """Each label votes."""
    votes = Counter(map(_vote, labels))
    return "binary" if votes["binary"] > votes["segmentation"] else "segmentation"


def _vote(facts: Facts) -> Task | None:
    counts = facts.counts
    if counts is None:
        return None
    values = counts.values
    if facts.alpha_only:
        return "binary"
    if facts.colored:
        if _is_soft_on_white(counts):
            return "binary"
        if not is_gray(values) and facts.format != "JPEG":
            return "segmentation"
        values = [int(value) & 0xFF for value in values]
    elif facts.palette and len(values) > 4 * _SOFT_VALUES and facts.palette[::3] == facts.palette[2::3]:
        facts, values = structs.replace(facts, palette=b""), list(facts.palette[1::3])  # A grey picture.
    if set(values) == {0}:
        return None
    if counts.code in "fd":
        # Volumes often store their ids as floats.
        are_ids = all(value % 1 == 0 for value in values if value == value) and not set(values) <= {0, 1, 255}
        return "segmentation" if (are_ids and len(values) < 64) or facts.geometry else "binary"
    if facts.depth == 16 and len(values) > _SOFT_VALUES and values[-2] > 0xC000:
        return "binary"  # Soft masks over the whole range. Among ids, 65535 stands apart.
    if facts.mode == "1" or facts.format == "JPEG" or set(values) <= {0, 255}:
        return "binary"
    extremes = sum(pixels for value, pixels in zip(values, counts.pixels, strict=True) if value in (0, 255))
    # VOC's labels are mostly 0 and 255 too, with a few small ids.
    is_soft = any(128 <= value < 255 for value in values) and (255 in values or len(values) > 16) and not facts.palette
    # A few greys that fill whole regions are classes. Soft values lie along the edges.
    runs = sum(runs for value, runs in zip(values, counts.runs, strict=True) if value not in (0, 255))
    is_soft &= len(values) > 16 or sum(counts.pixels) - extremes <= _SOFT_RUN * runs
    return (
        "binary" if (is_soft and 2 * extremes > sum(counts.pixels)) or _is_heat_map(values, facts) else "segmentation"
    )


def _is_heat_map(values: Sequence[Number], facts: Facts) -> bool:
    """Whether it is mostly dark, and else changes from pixel to pixel through many greys."""
    assert facts.counts
    if len(values) <= 4 * _SOFT_VALUES or facts.depth > 8 or facts.palette:
        return False
    rows = list(zip(values, facts.counts.pixels, facts.counts.runs, strict=True))
    bright = [(pixels, runs) for value, pixels, runs in rows if value >= _SOFT_VALUES]
    pixels, runs = sum(each for each, _ in bright), sum(each for _, each in bright)
    return pixels <= 3 * runs and 2 * sum(count for value, count, _ in rows if value >= 64) < sum(facts.counts.pixels)


def _is_soft_on_white(counts: Counts) -> bool:
    """Whether white and one other colour fill the label, with many blends between them."""
    if len(counts.values) <= _SOFT_VALUES:
        return False
    (most, one), (second, other), (third, _) = sorted(zip(counts.pixels, counts.values, strict=True))[:-4:-1]
    has_white = any(int(color) & _NEAR_WHITE == _NEAR_WHITE for color in (one, other))
    return has_white and most + second > 0.75 * sum(counts.pixels) and second > 5 * third


def with_guesses(changes: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """All that a command needs in order to be read alike. Classes imply their task."""
    guesses = settings.guesses
    if "classes" in changes:
        guesses = {name: value for name, value in guesses.items() if name not in ("task", "scale")}
    return guesses | changes


def suggestion_of(found: Suggested, trials: Trials) -> Suggestion:
    changes, trial, lead = found
    changes = with_guesses(changes, trials.settings)
    failing = f" {phrases.plural(trial.by_values, 'sample')} would fail." * bool(trial.by_values)
    kept = effect(trial) * (trial.settings.task == "segmentation")
    command = scan_command(trials.settings, trials.dataset.root, changes)
    return Suggestion(f"{kept}{failing} {lead}".lstrip(), as_flags(changes), command)


def suggested(trials: Trials, base: dict[str, Any]) -> Suggested | None:
    """Settings under which the regular ids are valid and kept. A number of classes is tried, and then cured."""
    reading = base | next((course.changes for course in best_courses(trials, base)), {})
    if (trial := trials.run(reading)).settings.task != "segmentation":
        is_sound = only_strays_fail(trial) and not (trial.learns_nothing or trial.fired["classes-as-target"])
        return Suggested(reading, trial, "If that is right, say so with these settings.") if is_sound else None
    for guess, lead in _guesses(trials.run(reading), trials):
        changes = reading | guess
        trial = trials.run(changes)
        if trial.invalid or trial.learns_nothing:
            for course in best_courses(trials, changes)[:1]:
                changes, trial = changes | course.changes, course.trial
        # Blur in many labels is how they were made, so a setting that refuses it blames sound files.
        refuses_blur = trial.is_many(trial.by_values) and any(map(trial.refuses, trial.ids.blur))
        if not (trial.invalid or trial.learns_nothing or refuses_blur) and only_strays_fail(trial):
            return Suggested(changes, trial, lead)
    return None


def _guesses(trial: Trial, trials: Trials) -> Iterator[tuple[dict[str, Any], str]]:
    """The likeliest first, each with the sentence that introduces it."""
    ids, lead = trial.ids, "If your model has these settings, scan with them."
    if trial.is_most(trial.kinds["busy"]) or not ids.regular or trial.is_common(trial.fired["dithered-label"]):
        return
    tones = {color & _NEAR_WHITE for color in trial.colors.extents}
    if ids.blur and trial.is_most(trial.kinds["palette"]) and tones == {0, _NEAR_WHITE}:
        yield {"task": "binary"}, "The palettes hold only black and white, and their indices are no ids."
    if are_drawn_in_greys(trial):
        yield {"reader": "pillow-gray", "classes": len(trial.colors.drawn)}, lead
    if signs.numbers_objects(trial):
        cure = numbering.objects_cure(trial, 0)
        yield cure.changes, f"It seems that {cure.message}."
    if signs.is_soft(trial):
        yield {"task": "binary"}, f"The masks run from 0 to {max(ids.extents)}, with soft edges."
    if greys := set(signs.voc_greys(trial).values()) - {255}:
        yield {"classes": max(greys) + 1}, "The values are VOC colours that were saved as grey."
    if several_meanings(trial):
        return
    if set(ids.regular) == {0, 1, 255}:  # Two ways to store one foreground, unless 255 lies beside it.
        yield {"classes": 2}, lead
    if signs.are_levels(trial) and not trial.settings.colors:
        yield {"classes": len(signs.levels(trial))}, signs.encodings_doubt(trial) + lead
    if ids.top is not None:
        top = max(
            (value for value in ids.regular if value <= ids.top and value not in trial.settings.ignored), default=1
        )
        listed = [value for value in trial.settings.names if value not in ids.voids and value < 250]
        # A list of which the labels use little may belong to other data.
        if listed and max(listed) > top and 2 * len(ids.regular) > len(listed):
            yield (
                {"classes": max(listed) + 1},
                "If your model has the classes of the list of names, scan with these settings.",
            )
        if top > 1 and ids.background == 1 and not ids.files(0):  # The ids count from 1, as in MATLAB.
            yield {"classes": top}, lead
        yield {"classes": max(top, 1) + 1}, lead
    yield {"classes": max(2, len(signs.levels(trial)))}, lead


def other_reading(trials: Trials) -> Suggestion | None:
    """What the task that was not inferred would find. The same files are sound for one loss, and fatal for another."""
    settings = trials.settings
    survey = trials.judge_for(settings).survey
    has_palettes = any(facts.mode == "P" for pattern in survey.patterns for facts, _ in pattern.labels)
    if has_palettes and not settings.has_ids:  # As a target a palette gives its brightness, and as ids its indices.
        survey = trials.judge_for(replace(settings, task="segmentation")).survey
    weights = Counter(survey.pattern_of)
    tops: Counter[float] = Counter()
    for pattern, number in survey.patterns.items():
        for facts, _ in pattern.labels:
            if facts.counts and facts.mode != "1" and not facts.is_array and facts.counts.code == "B":
                tops[facts.counts.values[-1]] += weights[number]
    changes: dict[str, Any]
    if not settings.has_ids and (failing := sum(count for top, count in tops.items() if top > 1)):
        changes = {"classes": 2}
        outcome = f"takes class ids, as cross-entropy does, {phrases.plural(failing, 'label')} would fail"
        outcome += f": they hold values up to {max(tops)}"
    elif settings.has_ids and tops[1] and max(tops) == 1:
        changes = {"task": "binary"} | ({"reader": "to-tensor"} if has_palettes and not settings.reader else {})
        outcome = f"gets them divided by 255, as by ToTensor(), {phrases.plural(tops[1], 'label')} would turn blank"
    else:
        return None
    command = scan_command(settings, survey.dataset.root, changes)
    return Suggestion(f"If your loss {outcome}.", as_flags(changes), command)


def strays_under(trial: Trial, trials: Trials) -> Iterator[Hit]:
    """The labels that the suggested settings refuse for a stray id."""
    survey = trials.judge_for(trial.settings).survey
    for index in sorted(trial.failing):
        if found := trial.refused.get(survey.pattern_of[index]):
            (slot, values), sample = found, survey.dataset.samples[index]
            what = f"value{'s' * (len(values) > 1)} {phrases.ranges(values)}"
            ref = sample.labels[slot]
            yield Hit(
                f"it holds the {what}, which hardly any other label holds", ref.path, sample=sample, member=ref.member
            )
