"""Name the one cause behind many findings. A cure is printed only after it has been tried."""

from msgspec import structs

from labelcheck.causes.courses import Course, best_courses, effect
from labelcheck.causes.registry import CAUSES, cause, of_findings, of_values
from labelcheck.causes.suggestions import suggested, with_guesses
from labelcheck.causes.trials import Cure, Trial, Trials
from labelcheck.judge.registry import RULES
from labelcheck.judge.verdicts import Judge
from labelcheck.model.findings import Diagnosis, Told
from labelcheck.settings.commands import as_flags, fix_command, scan_command

_DOUBTS = ("interpolated-label", "photo-as-label", "dithered-label")
"""Warnings that may have a cause in the values."""


def diagnose(judge: Judge, trials: Trials) -> list[Diagnosis]:
    dataset, fired, settings = judge.survey.dataset, judge.fired, trials.settings
    failing = len({finding.sample for finding in judge.findings if finding.severity == "error" and finding.sample})

    def told_of(name: str, told: Told) -> Diagnosis:
        return structs.replace(
            CAUSES[name].diagnosis(told, failing),
            command=scan_command(settings, dataset.root, more=told.flags) if told.flags else None,
            fix_command=fix_command(settings, dataset.root, {}, told.fix_flags) if told.fix_flags else None,
        )

    diagnoses = [told_of(*each) for each in (*dataset.causes, *of_findings.causes_in(judge))]
    by_values = {rule.name for rule in RULES.values() if "reading" in rule.needs}
    has_errors = any(finding.severity == "error" and finding.rule in by_values for finding in judge.findings)
    has_errors |= bool(fired["mapped-twice"])
    holds_classes = any(finding.rule == "classes-as-target" and not finding.sample for finding in judge.findings)
    is_in_doubt = any(name in _DOUBTS or RULES[name].rests_on_a_guess(settings) for name in +fired)
    is_in_doubt |= settings.task == "segmentation" and not settings.classes
    if dataset.shape_kind or not (has_errors or is_in_doubt or holds_classes):
        return diagnoses
    start = trials.run({})
    beyond_flags = [told_of(*each) for each in of_values.causes_in(start)]
    courses = best_courses(trials, {}, may_guess=not beyond_flags) if has_errors else []
    cures = [_diagnosis(course, start, trials) for course in courses]
    if holds_classes or (start.is_common(fired["faint-mask"]) and not cures and not settings.threshold):
        cures += _as_classes(start, trials)
    is_complete = cures and 2 * cures[0].explains > failing
    cured = {"not-a-mask", *(each.cause for each in cures)} if is_complete else ()  # The cure has read them as masks.
    advice = [each for each in beyond_flags if each.cause not in cured]
    return [*cures, *advice, *diagnoses] if is_complete else [*diagnoses, *advice, *cures]


@cause("classes-as-target")
def _as_classes(start: Trial, trials: Trials) -> list[Diagnosis]:
    """Binary targets turn out to be faint ids, or whole regions of one grey.

    Train on them as class ids, and scan with --classes. For one foreground, use mask > 0 in your loader.
    """
    base = {"task": "segmentation"} | ({"scale": None} if trials.settings.scale else {})
    course = suggested(trials, base)
    if course is None or not course.trial.settings.has_ids:
        return []
    cure = Cure(
        "classes-as-target",
        course.changes,
        "the labels hold classes, which a binary loss gets as shades of grey",
        "Train on them as class ids. For one foreground, use mask > 0 in your loader.",
    )
    return [_diagnosis(Course((cure,), course.trial), start, trials)]


def _diagnosis(course: Course, start: Trial, trials: Trials) -> Diagnosis:
    changes = with_guesses(course.changes, trials.settings)
    end, root, name = course.trial, trials.dataset.root, course.cures[0].cause
    is_in_files = any(changes.get(key) for key in ("reader", "colors", "map", "reduce_zero_label", "threshold"))
    can_be_baked = is_in_files and name != "label-scaled" and trials.dataset.whole
    return Diagnosis(
        cause=CAUSES[name].name,
        message="; also, ".join(cure.message for cure in course.cures),
        advice=" ".join(dict.fromkeys(cure.advice for cure in course.cures)),
        flags=as_flags(changes),
        explains=len(start.failing - end.failing),
        remaining=len(end.failing),
        command=scan_command(trials.settings, root, changes),
        fix_command=fix_command(trials.settings, root, changes) if can_be_baked else None,
        effect=effect(end),
    )
