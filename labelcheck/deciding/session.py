"""A scanned dataset, and the decisions that are made about it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from msgspec import structs

from labelcheck.changes.rules import OF_CHANGES
from labelcheck.errors import LabelcheckError
from labelcheck.files.paths import PathLike, tails_of
from labelcheck.measure.measurer import Measurer
from labelcheck.model.decisions import Choice, Content, Decision
from labelcheck.model.samples import Sample
from labelcheck.passes import Progress, no_progress
from labelcheck.phrases import listing
from labelcheck.pipeline import scan_target, target_of
from labelcheck.report.public import Report
from labelcheck.review import stored
from labelcheck.review.contents import UNREAD, contents_of
from labelcheck.review.matching import matched


class Session:
    def __init__(self, report: Report, measurer: Measurer, file: str) -> None:
        self.report, self.measurer, self.file = report, measurer, file
        self.samples = {sample.id: sample for sample in report.dataset.samples}
        self._failing = {sample.id for sample, _ in report.quarantined}
        self._pictures: dict[str, str] = {}
        self._warnings: dict[str | None, set[str]] = {}
        for finding in (*report.findings, *report.silenced):
            if finding.severity == "warning":
                self._warnings.setdefault(finding.sample, set()).add(finding.rule)

    def sample_called(self, name: str) -> Sample:
        """By its id, or by the path of one of its files."""
        if name in self.samples:
            return self.samples[name]
        for tail in tails_of(name):
            owners = [
                x for x in self.samples.values() if any(f"/{own}".endswith(f"/{tail}") for own in (x.id, *x.files))
            ]
            if len(owners) > 1:
                raise LabelcheckError(f"{name} may be any of {listing([each.id for each in owners], 4)}")
            if owners:
                return owners[0]
        raise LabelcheckError(
            f"no sample is called {name}. Give an id, such as {next(iter(self.samples), '')}, or a file's path"
        )

    def decide(self, choices: Sequence[tuple[Sample, Choice, str]]) -> list[Decision]:
        """Each comes with its comment."""
        contents = contents_of(self.report.dataset, [sample for sample, _, _ in choices], self.measurer)
        for (sample, _, _), content in zip(choices, contents, strict=True):
            if UNREAD in (content.images, content.labels) and sample.id not in self._failing:
                raise LabelcheckError(
                    f"the files of {sample.id} are gone since the scan. Start labelcheck review again"
                )
        return self._store(
            [
                Decision(
                    sample=x.id,
                    decision=choice,
                    comment=comment,
                    rules=(*self._warnings.get(x.id, ()), *OF_CHANGES),
                    time=stored.now(),
                    content=content,
                )
                for (x, choice, comment), content in zip(choices, contents, strict=True)
            ]
        )

    def take_in(self, location: str) -> tuple[list[Decision], int, list[str]]:
        """Those of a download that were stored, how many name no sample here, and the samples with a newer one."""
        decisions, known = stored.read_decisions(location), self.report.dataset.decisions
        found = matched(decisions, self.report.dataset, self.measurer)
        if decisions and not found:
            raise LabelcheckError(
                f"none of the decisions in {location} is about a sample of {self.report.root} as it is now"
            )
        newer = (
            structs.replace(decision, sample=key)
            for key, (decision, _) in found.items()
            if key not in known or known[key][0].time < decision.time
        )
        others = (key for key, (own, _) in found.items() if key in known and known[key][0].decision != own.decision)
        overruled = [key for key in others if known[key][0].time >= found[key][0].time]
        return self._store(list(newer)), len(decisions) - len(found), overruled

    def _store(self, decisions: Sequence[Decision]) -> list[Decision]:
        known, twins, final = self.report.dataset.decisions, self._twins(decisions), []
        for decision in (each for each in decisions if each.decision != "open" or each.sample in known):
            earlier = known.get(decision.sample, (decision, False))[0]
            rules = {*decision.rules, *(earlier.rules if earlier.content == decision.content else ())}
            files, has_twin = (
                self.samples[decision.sample].files,
                twins[own := _picture(decision.content)] > 1 or own == UNREAD,
            )
            final.append(structs.replace(decision, rules=tuple(sorted(rules)), files=files, has_twin=has_twin))
        if final:
            stored.store(self.file, final, [known[each.sample][0] for each in final if each.sample in known])
        for decision in final:
            known[decision.sample] = decision, False
        return final

    def _twins(self, decisions: Sequence[Decision]) -> Counter[str]:
        """How many samples have each of their images. Only files of the same size are hashed."""
        sizes = {self._sizes[each.sample] for each in decisions}
        alike = [
            sample
            for sample in self.samples.values()
            if self._sizes[sample.id] in sizes and sample.id not in self._pictures
        ]
        self._pictures |= {
            x.id: _picture(own)
            for x, own in zip(alike, contents_of(self.report.dataset, alike, self.measurer), strict=True)
        }
        return Counter(self._pictures.values())

    @cached_property
    def _sizes(self) -> dict[str, int]:
        state = self.report.dataset.store.state
        return {key: state(sample.files[0])[0] if sample.files else 0 for key, sample in self.samples.items()}

    def read_again(self) -> None:
        """Somebody else may have written the file since the scan."""
        dataset = self.report.dataset
        if stored.nearest_review(dataset.store.home):
            dataset.decisions |= matched(stored.read_decisions(self.file), dataset, self.measurer)


def _picture(content: Content) -> str:
    return content.images or content.labels


@contextmanager
def opened(
    paths: Sequence[PathLike], flags: Mapping[str, Any], config: PathLike | None, progress: Progress = no_progress
) -> Iterator[Session]:
    target = target_of(paths, flags, config)
    file = stored.place_for_review(target.store.home, target.settings)
    with Measurer(target.settings) as measurer:
        yield Session(scan_target(target, measurer, progress), measurer, file)
