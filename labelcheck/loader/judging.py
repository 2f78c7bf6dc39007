"""Turn observations into a report. The usual rules judge the tensors. Then a file or the loader gets the blame."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from msgspec import structs

from labelcheck import phrases, pipeline
from labelcheck.features import RULES
from labelcheck.files.address import ItemKey, Ref
from labelcheck.files.stores import Store
from labelcheck.judge import baseline
from labelcheck.judge.coverage import Coverage
from labelcheck.loader import blame, folding
from labelcheck.loader.blame import Charge
from labelcheck.loader.boxes import Tensors
from labelcheck.loader.causes import about_tensors, diagnosis_of
from labelcheck.loader.comparison import Comparison, Mistake, stored_in
from labelcheck.loader.habits import habits_of
from labelcheck.loader.hidden_errors import hidden_errors
from labelcheck.loader.passes import Walk
from labelcheck.loader.records import Observation
from labelcheck.loader.samples import SampleFiles
from labelcheck.model.facts import Facts, View
from labelcheck.model.findings import Diagnosis, Finding, Severity
from labelcheck.model.samples import Dataset, Sample, Unchecked
from labelcheck.report.public import Report
from labelcheck.settings import Settings

_OF_FILES = ("wrong-extension", "sort-order", "reader-dependent", "duplicate-label", "unused-flag")
"""Rules that mean nothing for tensors."""
_IMAGE, _TARGET = "<image>", "<target>"

_Remark = tuple[str, str | None, str]
"""The rule, the path and the message of a finding that belongs to no sample."""


@dataclass
class TensorSource:
    """A sample for each observation that has a target. Its id is its place among them."""

    dataset: Dataset
    observations: Sequence[Observation]
    implied: Mapping[str, Any] = field(default_factory=dict)

    def facts(self, requests: Iterable[tuple[Ref, View]]) -> Iterator[Facts]:
        for ref, _ in requests:
            seen = self.observations[int(ref.member or "")]
            facts = seen.image if ref.path == _IMAGE else seen.target or seen.shapes
            assert facts
            yield facts


def report_of(walk: Walk, settings: Settings, root: str, name: str) -> Report:
    """A sample's id is its index. `name` is that of one loader among several."""
    observations = walk.observations
    files, comparison = SampleFiles(observations, root), Comparison(observations, settings.loader)
    judged = [seen for seen in observations if seen.has_target]
    report = _judge_tensors(judged, files, settings, is_whole=not walk.unchecked)
    charges = folding.acquit_common(_charges(observations, judged, report, files, comparison), len(walk.kept))
    if any(charge.cause == "lost-image" for charge in charges):
        charges = [charge for charge in charges if charge.finding.rule != "blank-image"]

    def path_of(charge: Charge) -> str | None:
        path = charge.file or files.path(charge.seen, of_image=charge.of_image)
        path = path or (files.path(charge.seen, of_image=True) if charge.seen.shapes else None)
        return path and files.relative(path)

    folded = list(folding.fold(charges, walk.plan.seed, name, path_of))
    causes = _diagnoses(charges, comparison, path_of)
    guesses = [] if causes else list(about_tensors(report.diagnoses, charges))
    if guesses and (repeats := _repeats(charges)):
        once = [seen for seen in judged if (seen.index, seen.epoch) not in repeats]
        upheld = {each.cause for each in _judge_tensors(once, files, settings, is_whole=False).diagnoses}
        guesses = [each for each in guesses if each.cause in upheld]
    # A mistake of the loader also leaves classes absent, and labels constant.
    echoes = ("absent-class", "constant-labels") if causes else ()
    of_all = [
        _of_all_items(finding, judged)
        for finding in report.findings
        if finding.sample is None and finding.rule not in echoes
    ]
    remarks = [
        Finding(rule, RULES[rule].severity_under(settings), path, None, text)
        for rule, path, text in (*_hidden_errors(judged, charges, files, settings), *_notes(walk, files))
        if rule not in settings.disable
    ]

    guilty: dict[int, list[tuple[Finding, Charge]]] = defaultdict(list)
    for finding, charge in folded:
        if charge.owner is not None and finding.severity == "error":
            guilty[charge.owner].append((finding, charge))
    samples = {
        index: files.sample(index, [(charge.seen, charge.file or "") for _, charge in guilty.get(index, ())])
        for index in walk.kept
    }
    dataset = replace(report.dataset, samples=list(samples.values()))
    return replace(
        report,
        dataset=dataset,
        is_of_loader=True,
        coverage=Coverage(
            dataset, settings, is_declared=bool(settings.classes or not settings.has_ids), is_of_loader=True
        ),
        settings=settings,
        findings=[*_with_baseline(folded, dataset, settings), *of_all, *remarks],
        quarantined=[(samples[index], [finding for finding, _ in guilty[index]]) for index in sorted(guilty)],
        diagnoses=causes or guesses,
        unchecked=[*walk.unchecked, *_unchecked(observations, settings), *report.unchecked],
    )


def _charges(
    observations: Sequence[Observation],
    judged: Sequence[Observation],
    report: Report,
    files: SampleFiles,
    comparison: Comparison,
) -> list[Charge]:
    """In the order of the items. `report` is that of the `judged` tensors."""
    settings = report.settings

    def severity(rule: str) -> Severity:
        return RULES[rule].severity_under(settings)

    charges = [charge for seen in observations for charge in blame.own_charges(seen, comparison, severity)]
    for finding in report.findings:
        if finding.sample is not None:
            seen = judged[int(finding.sample)]
            charges.append(blame.charge(_in_items(finding, judged), seen, comparison, of_image=finding.path == _IMAGE))
    for rule, cause, seen, message in habits_of(observations, files, comparison):
        charges.append(Charge(Finding(rule, severity(rule), None, str(seen.index), message), seen, cause=cause))
    return [
        charge._replace(owner=files.owner(charge.seen, charge.file)) if charge.file else blame.to_its_item(charge)
        for charge in sorted(blame.with_swapped_axes(charges, judged), key=lambda charge: charge.seen.index)
        if charge.finding.rule not in settings.disable
    ]


def _with_baseline(folded: Sequence[tuple[Finding, Charge]], dataset: Dataset, settings: Settings) -> list[Finding]:
    """A baseline knows bad files. It does not excuse a fault of the loader that is reported under such a file."""
    of_files = [finding for finding, charge in folded if charge.file]
    if settings.baseline:
        baseline.apply_baseline(
            of_files, baseline.known_errors(settings.baseline, dataset), Coverage(dataset, settings)
        )
    marked = iter(of_files)
    return [next(marked) if charge.file else finding for finding, charge in folded]


def _unchecked(observations: Sequence[Observation], settings: Settings) -> Iterator[Unchecked]:
    if "loader-error" in settings.disable and (failed := {seen.index for seen in observations if seen.failure}):
        yield Unchecked("loader-error", f"{phrases.plural(len(failed), 'item')} that failed: loader-error is disabled")
    if doubt := next((seen.doubt for seen in observations if seen.doubt), None):
        yield Unchecked("other-arrays", doubt)
    if any(seen.is_before_collate for seen in observations):
        why = "labelcheck found no target for each item in it, so it judged the items before that step"
        yield Unchecked("collate", f"the batch that your collate_fn returns: {why}")


def _judge_tensors(judged: Sequence[Observation], files: SampleFiles, settings: Settings, *, is_whole: bool) -> Report:
    samples = []
    for place, seen in enumerate(judged):
        label = next(map(files.relative, files.labels(seen)), _TARGET)  # So that per-path-disable applies.
        images = (Ref(_IMAGE, ItemKey(place)),) if seen.image else ()
        samples.append(Sample(images, (Ref(label, ItemKey(place)),), id=str(place)))
    moot = (*_OF_FILES, *["absent-class"] * (not is_whole))
    dataset = Dataset(Store(files.root), samples)
    if any(seen.shapes for seen in judged):
        dataset.format, dataset.shape_kind = Tensors(), "detection targets"
    source = TensorSource(dataset, judged)
    settings = replace(settings, disable=(*settings.disable, *moot), baseline=None, no_cache=True)
    return pipeline.check(source, pipeline.settings_for(source, settings))


def _in_items(finding: Finding, judged: Sequence[Observation]) -> Finding:
    """A tensor has no path, so another image that a target fits is named by its index."""
    if not (fit := finding.fit) or not fit.member:
        return finding
    index = judged[int(fit.member)].index
    message = f"the target fits the image of sample {index} (fit {fit.stored:.1f} on its own, {fit.best:.1f} there)"
    return structs.replace(
        finding, message=message, related=(), fit=structs.replace(fit, image=None, member=str(index))
    )


def _of_all_items(finding: Finding, judged: Sequence[Observation]) -> Finding:
    message = finding.message
    if finding.rule == "constant-labels" and (varied := [held for held in map(stored_in, judged) if len(held) > 1]):
        message += f"; but files hold {phrases.ranges(set().union(*varied))}, so the loader loses values"
        message += ". If it crops at random, it may only have missed them: raise passes"
    return structs.replace(finding, message=message, related=tuple(path for path in finding.related if path != _TARGET))


def _repeats(charges: Sequence[Charge]) -> set[tuple[int, int]]:
    """The index and pass of each item that only shows a bad file again. Counted, one bad file would look like many."""
    shown = [(charge.file, (charge.seen.index, charge.seen.epoch)) for charge in charges if charge.file]
    return {item for _, item in shown} - set(dict(shown).values())


def _diagnoses(
    charges: Sequence[Charge], comparison: Comparison, path_of: Callable[[Charge], str | None]
) -> list[Diagnosis]:
    caused: dict[Mistake, list[Charge]] = defaultdict(list)
    for charge in charges:
        if charge.cause:
            caused[charge.cause].append(charge)
    failing = len({charge.seen.index for charge in charges if charge.finding.severity == "error"})
    return sorted(
        (diagnosis_of(cause, own, comparison, failing, path_of) for cause, own in caused.items()),
        key=lambda each: -each.explains,
    )


def _hidden_errors(
    judged: Sequence[Observation], charges: Sequence[Charge], files: SampleFiles, settings: Settings
) -> Iterator[_Remark]:
    if "hidden-read-error" not in settings.disable:
        reported = {files.relative(charge.file) for charge in charges if charge.file}
        for path, message in hidden_errors(judged, files, settings).items():
            if path not in reported:
                yield "hidden-read-error", path, message


def _notes(walk: Walk, files: SampleFiles) -> Iterator[_Remark]:
    firsts = [kept[0] for kept in walk.kept.values()]
    if untraced := sum(
        bool(seen.target) and not seen.key and not (seen.labels if seen.files else files.labels(seen))
        for seen in firsts
    ):
        count = f"{untraced:,} of {phrases.plural(len(firsts), 'item')}"
        message = f"{count} opened no label file that could be read, so no file is blamed for their faults"
        yield "untraced-label", None, message
    first = firsts[0]
    if not first.is_repeatable:
        why = "a transform keeps a random generator or a state of its own, so another run may find other faults"
        yield "own-generator", None, f"sample {first.index} came out differently with the same seed: {why}"
    elif first.generators:
        what = "a random generator of its own, which this check seeds and your training may not"
        yield "own-generator", None, f"{phrases.listing(first.generators, 3)}: {what}"
