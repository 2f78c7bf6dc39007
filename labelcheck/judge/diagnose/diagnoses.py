"""Name the one cause behind many findings. A cure is printed only after it has been tried."""

from collections import Counter
from collections.abc import Iterator

from msgspec import structs

from labelcheck import phrases
from labelcheck.judge.diagnose.courses import Course, best_courses, effect
from labelcheck.judge.diagnose.cure import Cure
from labelcheck.judge.diagnose.misplacement import misplacements
from labelcheck.judge.diagnose.numbering import holds_raw_cityscapes_ids, is_soft
from labelcheck.judge.diagnose.shape_causes import shape_causes
from labelcheck.judge.diagnose.suggestions import suggested
from labelcheck.judge.diagnose.trials import Trial, Trials
from labelcheck.judge.registry import RULES
from labelcheck.judge.verdicts import Judge
from labelcheck.model.findings import Diagnosis
from labelcheck.settings.commands import fix_command, scan_command
from labelcheck.settings.options import as_flags

_THRESHOLD = ("--threshold", "128")


def diagnose(judge: Judge, trials: Trials) -> list[Diagnosis]:
    fired = Counter(finding.rule for finding in judge.findings)
    failing = len({finding.sample for finding in judge.findings if finding.severity == "error" and finding.sample})
    diagnoses = []
    if pointers := judge.causes["lfs-pointer"]:
        message = f"{phrases.plural(pointers, 'file is a Git LFS pointer', 'files are Git LFS pointers')}"
        diagnoses.append(Diagnosis("lfs-not-pulled", message, "Run `git lfs pull`.", [], 0, failing))

    for cause in judge.survey.dataset.causes:
        command = scan_command(trials.settings, trials.dataset.root, more=cause.flags) if cause.flags else None
        diagnoses.append(structs.replace(cause, remaining=failing, command=command))
    if judge.survey.dataset.shape_kind:
        return [*diagnoses, *shape_causes(judge)]
    if fired["label-misfit"]:
        is_volume = any(len(image.shape) > 2 for images in judge.survey.images for image in images)
        found = misplacements(judge.survey.comparisons, judge.survey.misfits, is_volume=is_volume)
        diagnoses += [Diagnosis(*words, [], 0, failing) for words in found]

    if 2 * fired["missing-label"] > len(judge.survey.dataset.samples) and not judge.survey.dataset.causes:
        remedy = "Look for a copy that was cut short. If your loader lists the labels, pass --disable missing-label."
        diagnoses.append(Diagnosis("few-labels", "most images have no label", remedy, [], 0, failing))
    if fired["size-mismatch"] >= max(3, 0.9 * judge.survey.labels):
        remedy = "If your loader resizes both to one size, pass --disable size-mismatch."
        diagnoses.append(
            Diagnosis("other-resolution", "the labels have another size than their images", remedy, [], 0, failing)
        )

    of_values = {rule.name for rule in RULES.values() if "reading" in rule.needs}
    has_errors = any(finding.severity == "error" and finding.rule in of_values for finding in judge.findings)
    has_errors |= bool(fired["mapped-twice"])
    holds_classes = any(finding.rule == "classes-as-target" and not finding.sample for finding in judge.findings)
    if not (has_errors or fired["interpolated-label"] or fired["photo-as-label"] or holds_classes):
        return diagnoses
    start = trials.run({})
    beyond_flags = list(_beyond_flags(start))
    courses = best_courses(trials, {}, may_guess=not beyond_flags) if has_errors else []
    cures = [_diagnosis(course, start, trials) for course in courses]
    if holds_classes or (start.is_common(fired["faint-mask"]) and not cures):
        cures += _as_classes(start, trials)
    is_complete = cures and 2 * cures[0].explains > failing
    advice = [
        Diagnosis(cause, message, remedy, [], 0, failing, fix_command=_threshold_command(cause, start, trials))
        for cause, message, remedy in beyond_flags
        if not (is_complete and cause == "not-a-mask")  # The cure has read them as masks.
    ]
    return [*cures, *advice, *diagnoses] if is_complete else [*diagnoses, *advice, *cures]


def _as_classes(start: Trial, trials: Trials) -> list[Diagnosis]:
    """For targets that seem to be classes. It stands only if they can be read as such."""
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


def _beyond_flags(trial: Trial) -> Iterator[tuple[str, str, str]]:
    is_common = trial.is_common
    if trial.settings.has_ids and is_common(trial.kinds["wide-color"]) and (trial.by_values or trial.learns_nothing):
        yield (
            "wide-color",
            "the labels are 16-bit colour files, of which Pillow and grey readers keep only the top 8 bits",
            "Read them with cv2.imread(path, -1), and save the channel that holds the ids as a grey PNG.",
        )
    if is_common(trial.traits["planes"]):
        yield (
            "channel-per-class",
            "these labels have a channel of 0 and 1 for each class",
            "For cross-entropy, take the argmax over the channels and a background. If your loss takes a target for "
            "each channel, scan with --task binary --disable multi-channel.",
        )
    if trial.has_rival_tables and is_common(trial.kinds["colored"]):
        yield (
            "tables-disagree",
            "the colour tables beside the labels give one colour to different classes",
            "Convert each part by itself: run `labelcheck fix` on its folder, with its own table as --colors.",
        )
    if trial.is_mapped_twice and trial.settings.reduce_zero_label:
        yield "mapped-twice", "the ids start at 0 already", "Take reduce_zero_label out of your loader and settings."
    if trial.settings.has_ids and is_common(trial.traits["jpeg"]):
        yield (
            "jpeg-noise",
            "the labels are JPEGs, and compression has invented values along every edge",
            "Export them again as PNG. For two classes, use mask > 127 in your loader.",
        )
    elif is_common(trial.kinds["busy"]):
        yield (
            "not-a-mask",
            "these files hold very many values, like photos, scans, overlays or smoothed drawings",
            "Name the real labels with --labels, or export them again as ids.",
        )
    elif (trial.settings.classes or 0) > 2 and is_common(trial.rules["class-out-of-range"]) and is_soft(trial):
        yield (
            "soft-mask",
            "the masks are black and white, with soft edges, and hold no class ids",
            "For one foreground, train with a binary loss and scan with --task binary. For several classes, export "
            "the labels again as ids.",
        )
    if holds_raw_cityscapes_ids(trial) and not trial.is_most(raw := trial.rules["class-out-of-range"]):
        yield (
            "cityscapes-label-ids",
            f"{raw:,} labels hold raw Cityscapes label ids (0..33), while the rest hold train ids",
            "Convert those too, as with createTrainIdLabelImgs. A map would spoil the ones that are converted.",
        )
    if is_common(trial.rules["interpolated-label"]) and not is_soft(trial):
        yield (
            "smooth-resize",
            "the labels were resized with interpolation, which has put false ids along every edge",
            "Resize the originals again with the nearest neighbour. No setting can undo this.",
        )


def _threshold_command(cause: str, start: Trial, trials: Trials) -> str | None:
    """For noisy masks of black and white."""
    ids, settings = start.ids, trials.settings
    if cause not in ("jpeg-noise", "soft-mask") or settings.classes != 2 or not ids.pixels:
        return None
    greys = [value for value in ids.extents if 64 <= value < 192]
    is_two_toned = min(ids.extents) < 64 and 192 <= max(ids.extents) <= 255 and ids.share(greys) < 0.25
    return fix_command(settings, trials.dataset.root, {}, _THRESHOLD) if is_two_toned else None


def _diagnosis(course: Course, start: Trial, trials: Trials) -> Diagnosis:
    changes, end, root, cause = course.changes, course.trial, trials.dataset.root, course.cures[0].cause
    is_in_files = any(changes.get(name) for name in ("reader", "colors", "map", "reduce_zero_label"))
    is_in_files |= "ignore" in changes and len(end.settings.ignored) > 1
    can_be_baked = is_in_files and cause != "label-scaled" and trials.dataset.whole
    return Diagnosis(
        cause=cause,
        message="; also, ".join(cure.message for cure in course.cures),
        advice=" ".join(dict.fromkeys(cure.advice for cure in course.cures)),
        flags=as_flags(changes),
        explains=len(start.failing - end.failing),
        remaining=len(end.failing),
        command=scan_command(trials.settings, root, changes),
        fix_command=fix_command(trials.settings, root, changes)
        if can_be_baked
        else _threshold_command(cause, start, trials),
        effect=effect(end),
    )
