"""Decide for each finding whether a file or the loader is at fault."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from labelcheck import phrases
from labelcheck.loader.comparison import Comparison, Mistake, stored_in, values_of
from labelcheck.loader.records import Observation, OpenedFile
from labelcheck.model.facts import UNSUPPORTED, Facts, Number
from labelcheck.model.findings import Finding, Severity
from labelcheck.model.fits import POOR_FIT

_OF_VALUES = ("class-out-of-range", "unmapped-ignore", "non-integer-class", "value-out-of-range")


class Charge(NamedTuple):
    """A finding about one item, with the file or the mistake of the loader that caused it."""

    finding: Finding
    seen: Observation
    file: str | None = None
    """The file at fault."""
    cause: Mistake | None = None
    is_told: bool = True
    """False where no file could be compared, so that either may be at fault."""
    is_common: bool = False
    """It comes from the file, but most files are like that."""
    owner: int | None = None
    """The sample to which `file` belongs, if that is known."""
    of_image: bool = False
    also_stored: frozenset[Number] = frozenset()
    """Beside the `cause`: values of the file that the loss refuses."""


def _is_constant(facts: Facts) -> bool:
    return len(values_of(facts)) == 1


def _holds_non_finite(facts: Facts) -> bool:
    return bool(facts.counts and len(values_of(facts)) < len(facts.counts.values))


_IN_THE_FILE: dict[str, Callable[[Facts], bool]] = {
    "faint-mask": lambda facts: values_of(facts) == {0, 1},
    "multi-channel": lambda facts: facts.channels > 1,
    "interpolated-label": lambda facts: bool(facts.seams),
    "non-finite": _holds_non_finite,
}
"""By rule: whether a label file has the fault itself."""
_OF_CONSTANT_FILES = ("empty-mask", "full-mask", "all-ignored", "non-finite")
"""Scaling by the minimum and the maximum makes NaN of a constant label."""


def _has_fault(rule: str, facts: Facts, seen: Observation, comparison: Comparison) -> bool:
    in_tensor = values_of(seen.target)
    if rule in _OF_CONSTANT_FILES and _is_constant(facts) and not (rule == "non-finite" and in_tensor):
        # A loader that flattens every label does so whatever the file holds.
        return comparison.keeps_detail or values_of(facts) == in_tensor
    return rule in _IN_THE_FILE and _IN_THE_FILE[rule](facts)


def charge(finding: Finding, seen: Observation, comparison: Comparison, *, of_image: bool) -> Charge:
    if of_image:
        photos = [file for file in seen.files or () if not file.is_label and file.facts]
        guilty = next((file for file in photos if file.facts and _holds_non_finite(file.facts)), None)
        return _charged(_of_the_image(finding), seen, guilty, is_told=bool(photos))._replace(of_image=True)
    if seen.shapes:  # Annotation files are not read.
        return Charge(replace(finding, related=()), seen, is_told=False)
    if finding.rule == "faint-mask":
        finding = _as_in_the_tensor(finding)
        if cause := comparison.silent_cause(seen):
            return _caused(finding, seen, cause, comparison)
    if finding.fit or finding.rule in ("inverted-mask", "fit-unknown"):
        if not finding.fit or seen.files_fit is None:
            return Charge(finding, seen, is_told=False)
        is_in_files = seen.files_fit < max(POOR_FIT, finding.fit.best / 3)
        return _charged(finding, seen, next(iter(seen.labels), None) if is_in_files else None, is_told=True)
    if finding.rule in _OF_VALUES:
        cause = comparison.cause(seen)
        values = {value for value in comparison.refused(seen) if phrases.number(value) in (finding.values or ())}
        guilty = comparison.file_behind(values, seen)
        # A fill can come on top of a bad file.
        if cause and not (cause == "fill-value" and guilty and not comparison.maps_ids):
            return _caused(finding, seen, cause, comparison)
    elif finding.rule == "interpolated-label" and (cause := comparison.cause_of_seams(seen)):
        return _caused(finding, seen, cause, comparison)
    elif finding.rule == "size-mismatch":
        sizes = {file.facts.shape[-2:] for file in seen.files or () if file.facts}
        guilty = next(iter(seen.labels), None) if len(sizes) > 1 else None
    else:
        faulty = (file for file in seen.labels if file.facts and _has_fault(finding.rule, file.facts, seen, comparison))
        guilty = next(faulty, None)
    return _charged(finding, seen, guilty, is_told=bool(seen.labels))


def _of_the_image(finding: Finding) -> Finding:
    """An item does not say which axes of its image are channels, so neither pixels nor a place can be given."""
    if finding.rule != "non-finite":
        return replace(finding, message=f"in the image: {finding.message}")
    what = " and ".join(finding.values or ()).replace("nan", "NaN")
    return replace(finding, message=f"the image holds {what}", first=None)


def _as_in_the_tensor(finding: Finding) -> Finding:
    extent = phrases.plural(sum((finding.values or {}).values()), "pixel")
    return replace(finding, message=f"the highest value is 1/255, on {extent}, so the target is almost blank")


def _caused(finding: Finding, seen: Observation, cause: Mistake, comparison: Comparison) -> Charge:
    also_stored = () if cause == "incomplete-map" else comparison.refused_as_stored(seen)
    return Charge(finding, seen, cause=cause, also_stored=frozenset(also_stored))


def _charged(finding: Finding, seen: Observation, guilty: OpenedFile | None, *, is_told: bool) -> Charge:
    return Charge(finding, seen, guilty.path if guilty else None, is_told=is_told)


def own_charges(seen: Observation, comparison: Comparison, severity: Callable[[str], Severity]) -> Iterator[Charge]:
    """The findings that only a running loader can give."""

    def finding(rule: str, message: str) -> Finding:
        return Finding(rule, severity(rule), None, str(seen.index), message)

    if seen.failure:
        file, why = _broken_file(seen)
        if not file and comparison.fails_on_values(seen):
            file, why = _file_with_novel_ids(seen, comparison)
        yield Charge(finding("loader-error", f"{seen.failure}{why}"), seen, file)
    if seen.classless:
        message = f"the one-hot target gives no class to {phrases.plural(seen.classless, 'pixel')}"
        if strays := comparison.strays(seen) - comparison.voids(seen):
            message += f"; the file holds {phrases.ranges(strays)}, which the loss has no class for"
            yield Charge(finding("class-out-of-range", message), seen, _holder(strays, seen))
        elif not comparison.voids(seen):
            yield Charge(finding("classless-pixels", message), seen, is_told=bool(seen.labels))
    if hidden := comparison.cropped_away(seen):
        message = f"the file holds {phrases.ranges(hidden)}, which the loss has no class for, and this crop misses"
        missed = finding("class-out-of-range", message)
        missed = replace(missed, severity="warning") if comparison.may_be_replaced(hidden) else missed
        yield Charge(missed, seen, _holder(hidden, seen))
    for rule, message in seen.unfit.items():
        yield Charge(finding(rule, message), seen)
    if seen.target and not comparison.refused(seen) and (cause := comparison.silent_cause(seen)):
        held = "values up to 1/255" if cause == "divided-twice" else phrases.ranges(values_of(seen.target))
        message = f"the file holds {phrases.ranges(stored_in(seen))}, and the target {held}"
        message += ", with false ids along its borders" * (cause == "smooth-resize")
        yield _caused(finding("altered-label", message), seen, cause, comparison)


def _holder(values: set[Number], seen: Observation) -> str:
    return next(file.path for file in seen.labels if values & values_of(file.facts))


def _file_with_novel_ids(seen: Observation, comparison: Comparison) -> tuple[str | None, str]:
    if strays := comparison.strays(seen):
        return _holder(strays, seen), f"; the file holds {phrases.ranges(strays)}, which the loss has no class for"
    novel = phrases.ranges(comparison.novel(seen))
    return None, f"; the file holds {novel}, unlike the compared files that gave a valid target"


def _broken_file(seen: Observation) -> tuple[str | None, str]:
    for file in seen.files or ():
        if file.facts and (problem := file.facts.problem) and problem.rule not in (UNSUPPORTED, "too-large"):
            return file.path, f"; the file is at fault: {problem.message}"
    # A loader may try several names for one file. Only the last absent one counts.
    if seen.files and (absent := [file.path for file in seen.files if file.is_absent]):
        return absent[-1], "; the file is not there"
    return None, ""


def to_its_item(charge: Charge) -> Charge:
    """An item that names itself, and opened no file, can be left out by that name."""
    is_own = charge.seen.key and not (charge.is_told or charge.cause or charge.seen.failure)
    return charge._replace(owner=charge.seen.index) if is_own else charge


def with_swapped_axes(charges: Sequence[Charge], judged: Sequence[Observation]) -> Sequence[Charge]:
    outside = {charge.seen.index for charge in charges if charge.finding.rule == "outside-image"}
    if len(outside) < max(2, len(judged) / 20) or sum(x.fits_transposed for x in judged) < 0.95 * len(judged):
        return charges
    return [x._replace(cause="swapped-axes", is_told=True) if x.finding.rule == "outside-image" else x for x in charges]
