"""Run the rules: on each sample as its facts arrive, and then on the whole."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from labelcheck.files.address import Ref
from labelcheck.judge.coverage import disabled_by_path
from labelcheck.judge.registry import RULES, DatasetRule, Hit, Rule, each_file, each_label, each_sample, whole_dataset
from labelcheck.judge.subjects import Case, Label, MeasuredFile, Readings
from labelcheck.judge.survey import Survey
from labelcheck.model.facts import UNSUPPORTED, Facts
from labelcheck.model.findings import Finding
from labelcheck.model.samples import Dataset, Sample, Unchecked
from labelcheck.model.shapes import Fault
from labelcheck.settings import Settings

_LEAVE_FILES_UNREAD = ("corrupt-file", "not-fetched", "unreadable-file", "malformed-annotation", "missing-image")


def label_hits(
    label: Label, disabled: frozenset[str], checks: Sequence[tuple[Rule, Callable[[Label], Hit | None]]] = ()
) -> Iterator[tuple[str, Hit]]:
    """A rule speaks once about a label. `checks` are those of a scan, and otherwise all."""
    for rule, check in checks or each_label.checks:
        if (hit := check(label)) and rule.name not in disabled:
            disabled |= {rule.name}
            yield rule.name, hit
            if rule.stops:
                return


def _hit_of(fault: Fault) -> Hit:
    message = f"{fault.member}: {fault.message}" if fault.member else fault.message
    return Hit(
        message, member=fault.member or None, line=fault.line or None, severity=fault.severity, related=fault.related
    )


class Judge:
    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        self.survey = Survey(dataset, settings)
        self.findings: list[Finding] = []
        self.silenced: list[Finding] = []
        """The warnings with which a person has kept their samples."""
        self.skipped: Counter[tuple[str, str]] = Counter()
        """The files that were not checked, by the kind of reason and the reason."""
        self.skimmed = 0
        """The photos of which only the head and the tail were read."""
        self.unchecked: list[Unchecked] = []
        """What the passes across samples could not tell."""
        self.beyond_settings: set[str] = set()
        """The ids of the samples that fail whatever the loader does with their values."""
        self.signs: Counter[str] = Counter()
        """How many findings are a sign of each cause."""
        self.fired: Counter[str] = Counter()
        """How many findings each rule has."""
        self.has_label_content = False
        """Whether any label holds values to check. A list of no boxes holds none."""
        self._last_problem: object = None
        self._dataset, self._settings = dataset, settings
        self._severities = {name: rule.severity_under(settings) for name, rule in RULES.items()}
        self._disabled = frozenset(settings.disable).union(*(preset.moot_rules for preset in settings.presets))
        self._readings = {is_mapped: Readings(loader) for is_mapped, loader in settings.loaders.items()}
        self._dataset_rules = [
            (rule, make(self.survey))
            for rule, make in whole_dataset.for_scan(self.survey)
            if (dataset.whole or "whole" not in rule.needs) and rule.name not in self._disabled
        ]
        self._adds = [rule.add for _, rule in self._dataset_rules if type(rule).add is not DatasetRule.add]
        self._file_checks = each_file.for_scan(self.survey)
        self._label_checks = each_label.for_scan(self.survey)
        self._sample_checks = each_sample.for_scan(self.survey)

    def add(self, sample: Sample, images: Sequence[Facts], labels: Sequence[Facts]) -> None:
        """Samples come in the dataset's order."""
        if (loader := self._settings.nnunet) and any(
            f"/{path}".endswith(f"/{loader.first_image}") for path in sample.image_files[:1]
        ):
            self._settings = replace(self._settings, nnunet=loader.settled_by(images[0]))
        disabled = self._disabled_for(sample.files) if self._settings.per_path_disable else self._disabled
        case = self._case(sample, images, labels, disabled)

        for file in (*case.images, *case.labels):
            for rule, file_check in self._file_checks:
                if (hit := file_check(file)) and rule.name not in disabled:
                    self._record(rule.name, hit, file.path, sample, file.member)
        for label in case.labels:
            for name, hit in label_hits(label, disabled, self._label_checks):
                self._record(name, hit, label.path, sample, label.member, of_values=True)
        for rule, sample_check in self._sample_checks:
            for hit in sample_check(case):
                if rule.name not in disabled:
                    self._record(rule.name, hit, None, sample)
        for path, fault in sample.faults:
            if fault.rule not in disabled:
                self._record(fault.rule, _hit_of(fault), path, sample)
        for add in self._adds:
            add(case)
        self.survey.add(case, images, disabled)

    def finish(self) -> None:
        for path, fault in self._dataset.faults:
            if fault.rule not in self._disabled_for([path]):
                self._record(fault.rule, _hit_of(fault), path or None, None)
            elif not fault.severity and fault.rule in _LEAVE_FILES_UNREAD:
                self.skipped[fault.rule, f"{fault.rule} is disabled"] += 1
        for rule, dataset_rule in self._dataset_rules:
            self.record(rule.name, dataset_rule.finish())
        for rule in RULES.values():
            if self.fired[rule.name] and rule.rests_on_a_guess(self._settings):
                self._fold(rule.name)

    def record(self, rule: str, hits: Iterable[Hit]) -> None:
        """For what is known only once all samples are in."""
        for hit in hits:
            if rule not in self._disabled_for(hit.sample.files if hit.sample else [hit.path or ""]):
                self._record(rule, hit, None, hit.sample, of_values="reading" in RULES[rule].needs)

    def _fold(self, rule: str) -> None:
        """What most labels share is no oddity of any one of them. It says that the guess does not fit."""
        excused = [each for each in self.findings if each.rule == rule and each.severity != "error"]
        if 2 * len(excused) > max(4, self.survey.labels):
            first, paths = excused[0], tuple(each.path for each in excused if each.path)
            message = f"{len(excused):,} of {self.survey.labels:,} labels, such as {first.path}: {first.message}"
            self.findings = [each for each in self.findings if each.rule != rule or each.severity == "error"]
            self.findings.append(Finding(rule, first.severity, None, None, message, related=paths))

    def _case(self, sample: Sample, images: Sequence[Facts], labels: Sequence[Facts], disabled: frozenset[str]) -> Case:
        """Reports what could not be read, and gathers the rest."""
        settings = self._settings
        case = Case(sample, [], [], [], settings, self._dataset.format)
        for ref, facts in zip(sample.images, images, strict=True):
            self.skimmed += facts.is_skimmed
            if self._is_readable(ref, facts, sample, disabled):
                case.images.append(MeasuredFile(ref.path, facts, settings, member=ref.member))
        for ref, facts in zip(sample.labels, labels, strict=True):
            self.has_label_content |= bool(facts.shapes.classes) if facts.shapes else not self._dataset.shape_kind
            if facts.unread:
                self.skipped["unread-data", facts.unread] += 1
            if facts.shapes is not None:
                case.shapes.append((ref, facts.shapes))
                for what in facts.shapes.unread:
                    self.skipped["shapes", what] += 1
            elif self._is_readable(ref, facts, sample, disabled):
                reading = self._readings[settings.is_mapped(ref.path)].of(facts)
                case.labels.append(Label(ref.path, facts, settings, reading, sample.split, member=ref.member))
        return case

    def _disabled_for(self, paths: Sequence[str]) -> frozenset[str]:
        return self._disabled | disabled_by_path(self._settings, self._dataset.root, paths)

    def _is_readable(self, ref: Ref, facts: Facts, sample: Sample, disabled: frozenset[str]) -> bool:
        problem = facts.problem
        if problem is None:
            return True
        if problem.cause == "not-on-this-machine":  # Whoever knows why reports it.
            return False
        if problem.rule == UNSUPPORTED:
            self.skipped["format", problem.message] += 1
        elif problem.rule in disabled:
            self.skipped[problem.rule, f"{problem.rule} is disabled"] += 1
        elif (ref.path, sample.id, problem) != self._last_problem:  # A damaged file fails for each of its arrays.
            self._last_problem = ref.path, sample.id, problem
            self._record(problem.rule, Hit(problem.message, sign=problem.cause or ""), ref.path, sample, ref.member)
        return False

    def _record(
        self,
        rule: str,
        hit: Hit,
        path: str | None,
        sample: Sample | None,
        member: str | None = None,
        *,
        of_values: bool = False,
    ) -> None:
        severity, identity = self._severities[rule], sample.id if sample else None
        if hit.severity and rule not in dict(self._settings.severity):
            severity = hit.severity
        path, cell = self._dataset.store.place_of(own) if (own := hit.path or path) else (None, None)
        message = f"{cell}: {hit.message}" if cell else hit.message
        details = message, hit.values, hit.first, False, cell or hit.member or member, hit.related, hit.line, hit.fit
        finding = Finding(rule, severity, path, identity, *details, hit.more_members, hit.count)
        decision, _ = self._dataset.decisions.get(identity or "", (None, False))
        if decision and decision.decision == "keep" and severity == "warning" and rule in decision.rules:
            self.silenced.append(finding)
            return
        self.findings.append(finding)
        self.fired[rule] += 1
        self.signs[hit.sign] += 1
        if sample and severity == "error" and not of_values:
            self.beyond_settings.add(sample.id)
