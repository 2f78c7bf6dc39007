"""Name the one cause behind many findings. A cure is printed only after it has been tried."""

from msgspec import structs

from labelcheck.causes.courses import Course, best_courses, effect
from labelcheck.causes.registry import CAUSES, cause, of_findings, of_values
from labelcheck.causes.suggestions import suggested
from labelcheck.causes.trials import Cure, Trial, Trials
from labelcheck.judge.registry import RULES
from labelcheck.judge.verdicts import Judge
from labelcheck.model.findings import Diagnosis
from labelcheck.settings.commands import fix_command, scan_command
from labelcheck.settings.options import as_flags

_THRESHOLD = ("--threshold", "128")


def diagnose(judge: Judge, trials: Trials) -> list[Diagnosis]:
    dataset, fired = judge.survey.dataset, judge.fired
    failing = len({finding.sample for finding in judge.findings if finding.severity == "error" and finding.sample})
    noticed = (CAUSES[name].diagnosis(told, failing) for name, told in dataset.causes)
    diagnoses = [
        structs.replace(each, command=scan_command(trials.settings, dataset.root, more=each.flags))
        if each.flags
        else each
        for each in (*noticed, *of_findings.diagnoses(judge, failing))
    ]
    by_values = {rule.name for rule in RULES.values() if "reading" in rule.needs}
    has_errors = any(finding.severity == "error" and finding.rule in by_values for finding in judge.findings)
    has_errors |= bool(fired["mapped-twice"])
    holds_classes = any(finding.rule == "classes-as-target" and not finding.sample for finding in judge.findings)
    if dataset.shape_kind or not (
        has_errors or fired["interpolated-label"] or fired["photo-as-label"] or holds_classes
    ):
        return diagnoses
    start = trials.run({})
    beyond_flags = list(of_values.diagnoses(start, failing))
    courses = best_courses(trials, {}, may_guess=not beyond_flags) if has_errors else []
    cures = [_diagnosis(course, start, trials) for course in courses]
    if holds_classes or (start.is_common(fired["faint-mask"]) and not cures):
        cures += _as_classes(start, trials)
    is_complete = cures and 2 * cures[0].explains > failing
    advice = [
        structs.replace(each, fix_command=_threshold_command(each.cause, start, trials))
        for each in beyond_flags
        if not (is_complete and each.cause == "not-a-mask")  # The cure has read them as masks.
    ]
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


def _threshold_command(cause: str, start: Trial, trials: Trials) -> str | None:
    """For noisy masks of black and white."""
    ids, settings = start.ids, trials.settings
    if cause not in ("jpeg-noise", "soft-mask") or settings.classes != 2 or not ids.pixels:
        return None
    greys = [value for value in ids.extents if 64 <= value < 192]
    is_two_toned = min(ids.extents) < 64 and 192 <= max(ids.extents) <= 255 and ids.share(greys) < 0.25
    return fix_command(settings, trials.dataset.root, {}, _THRESHOLD) if is_two_toned else None


def _diagnosis(course: Course, start: Trial, trials: Trials) -> Diagnosis:
    changes, end, root, name = course.changes, course.trial, trials.dataset.root, course.cures[0].cause
    is_in_files = any(changes.get(key) for key in ("reader", "colors", "map", "reduce_zero_label"))
    is_in_files |= "ignore" in changes and len(end.settings.ignored) > 1
    can_be_baked = is_in_files and name != "label-scaled" and trials.dataset.whole
    return Diagnosis(
        cause=CAUSES[name].name,
        message="; also, ".join(cure.message for cure in course.cures),
        advice=" ".join(dict.fromkeys(cure.advice for cure in course.cures)),
        flags=as_flags(changes),
        explains=len(start.failing - end.failing),
        remaining=len(end.failing),
        command=scan_command(trials.settings, root, changes),
        fix_command=fix_command(trials.settings, root, changes)
        if can_be_baked
        else _threshold_command(name, start, trials),
        effect=effect(end),
    )
