"""Compare two versions of a dataset. A label whose bytes are the same is not decoded."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from msgspec import structs

from labelcheck import phrases
from labelcheck.changes import faults
from labelcheck.changes.faults import Relabelled
from labelcheck.changes.matching import Held, match
from labelcheck.changes.pixels import CompareMasks, Read
from labelcheck.changes.shapes import transitions_between
from labelcheck.errors import LabelcheckError
from labelcheck.files.address import Ref
from labelcheck.formats.table import stem_of
from labelcheck.measure.measurer import Measurer
from labelcheck.model.changes import Changes, LabelChange, Moved, Renamed, Transition
from labelcheck.model.facts import UNSUPPORTED
from labelcheck.model.samples import Dataset, Sample, Unchecked
from labelcheck.model.shapes import Fault
from labelcheck.passes import Progress, no_progress
from labelcheck.review.contents import contents_of, outlines_by_sample
from labelcheck.settings.options import Settings

_MOST_TRANSITIONS = 32


@dataclass(frozen=True)
class Side:
    dataset: Dataset
    settings: Settings

    def read(self, label: Ref) -> Read:
        return Read(self.dataset.store.resolve(label), self.settings.view, self.settings.loader_for(label.path))

    @property
    def reading(self) -> object:
        """Under two equal ones, the same bytes give the loss the same values."""
        loader = self.settings.loader
        return self.settings.view, structs.replace(loader, classes=None, ignored=loader.ignored - {-100})


class Comparison:
    """It leaves the faults that it finds with the samples of `new`, where a check of those reports them."""

    def __init__(self, old: Side, new: Side, since: str, measurer: Measurer, progress: Progress = no_progress) -> None:
        if bool(old.dataset.shape_kind) != bool(new.dataset.shape_kind) or (
            new.dataset.shape_kind and not new.dataset.format
        ):
            kinds = (side.dataset.shape_kind or "masks" for side in (old, new))
            raise LabelcheckError(
                f"masks are compared with masks, and shapes with shapes. These are {' and '.join(kinds)}"
            )
        self.old, self.new, self._measurer, self._progress = old, new, measurer, progress
        pairs, removed, added = match(*(self._held(side.dataset) for side in (old, new)))
        self.changes = changes = Changes(
            since, sorted(x.sample.id for x in added), sorted(x.sample.id for x in removed)
        )
        pairs.sort(key=lambda pair: pair[1].sample.id)
        self.formers = {after.sample.id: before.sample for before, after in pairs}
        changes.images = self._other_images(
            [pair for pair in pairs if pair[0].content.images != pair[1].content.images]
        )
        for before, after in ((one.sample, other.sample) for one, other in pairs):
            if before.id != after.id and _stem(before) != _stem(after):
                changes.renamed.append(Renamed(before.id, after.id))
            if before.splits != after.splits and before.split != after.split:
                changes.moved.append(Moved(after.id, before.split, after.split))
        changes.shared = _passed_on(pairs)
        is_read_alike = old.reading == new.reading or bool(new.dataset.format)
        differing = [
            (a.sample, b.sample) for a, b in pairs if a.content.labels != b.content.labels or not is_read_alike
        ]
        self._judge(list(self._shapes(differing) if new.dataset.format else self._masks(differing)))

    def _held(self, dataset: Dataset) -> list[Held]:
        return list(map(Held, dataset.samples, contents_of(dataset, dataset.samples, self._measurer)))

    def _other_images(self, pairs: Sequence[tuple[Held, Held]]) -> list[str]:
        """Where one file holds the image and its label, the pixels tell."""
        inside = [(a.sample, b.sample) for a, b in pairs if a.sample.images and any(x.key for x in b.sample.images)]
        olds, news = (
            list(self._measurer.facts(side.dataset.store, [(pair[place].images[0], "image") for pair in inside]))
            for place, side in enumerate((self.old, self.new))
        )
        same = {pair[1].id for pair, a, b in zip(inside, olds, news, strict=True) if a.digest == b.digest != 0}
        return [after.sample.id for _, after in pairs if after.sample.id not in same]

    def job_for(self, before: Ref, after: Ref) -> CompareMasks:
        new = self.new.read(after)
        return CompareMasks(Ref(new.file.path), self.old.read(before), new)

    def _masks(self, pairs: Sequence[tuple[Sample, Sample]]) -> Iterator[Relabelled]:
        refs = [list(zip_longest(before.labels, after.labels)) for before, after in pairs]
        answers = self._measurer.run(self.job_for(*pair) for own in refs for pair in own if all(pair))
        unread = []
        for sample, own in zip(self._progress([after for _, after in pairs], "comparing"), refs, strict=True):
            for before, after in own:
                if not (before and after):
                    remark = "the label is gone" if before else "the label is new"
                    self.changes.labels.append(LabelChange(sample.id, (after or before).path, 1, (), remark))
                elif problem := (answer := next(answers)).problem:
                    unread += [f"{after.path} ({problem.message})"] * (problem.rule in ("not-fetched", UNSUPPORTED))
                    self.changes.labels.append(LabelChange(sample.id, after.path, 1, (), problem.message))
                else:
                    marked = [(each, each.old != each.new) for each in answer.transitions]
                    yield from self._noted(sample, after.path, marked, answer.remark)
        if unread:  # A damaged label has a finding of its own, or has just been mended.
            message = f"how {phrases.plural(len(unread), 'label')} changed, such as {unread[0]}"
            self.new.dataset.unchecked.append(Unchecked("changes", message, len(unread)))

    def _shapes(self, pairs: Sequence[tuple[Sample, Sample]]) -> Iterator[Relabelled]:
        olds, news = (
            outlines_by_sample(side.dataset, [pair[place] for pair in pairs], self._measurer)
            for place, side in enumerate((self.old, self.new))
        )
        for (before, after), old, new in zip(pairs, olds, news, strict=True):
            path = (after.labels or before.labels)[0].path
            if None in old or None in new:
                self.changes.labels.append(LabelChange(after.id, path, 1, (), "one of the two cannot be read"))
            else:
                sides = ({outline for own in side for outline in own or ()} for side in (old, new))
                yield from self._noted(after, path, transitions_between(*sides))

    def _noted(
        self, sample: Sample, path: str, transitions: Sequence[tuple[Transition, bool]], remark: str = ""
    ) -> Iterator[Relabelled]:
        """Nothing, if the loss sees the same."""
        changed = [each for each, is_change in transitions if is_change]
        if changed or remark:
            share = sum(x.shapes or x.pixels for x in changed) / sum(x.shapes or x.pixels for x, _ in transitions)
            self.changes.labels.append(LabelChange(sample.id, path, share, tuple(changed[:_MOST_TRANSITIONS]), remark))
            yield Relabelled(sample, path, [each for each, _ in transitions])

    def _judge(self, labels: Sequence[Relabelled]) -> None:
        """Where the class list has moved, that is told once, and the labels are judged by their names."""
        dataset, replaced = self.new.dataset, set(self.changes.images)
        names = self.new.settings.names or self.old.settings.names
        settings, moved = replace(self.new.settings, names=names), faults.renumbering(self.old.settings.names, names)
        if moved:
            moves = [f"{names[new]} from {old} to {new}" for old, new in moved.items() if isinstance(new, int)]
            dataset.faults.append(
                ("", Fault("classes-swapped", f"the class list has moved {phrases.listing(moves, 3)}"))
            )
        labels = [
            Relabelled(
                sample, path, [structs.replace(x, old=moved.get(x.old, x.old)) for x in own], sample.id in replaced
            )
            for sample, path, own, _ in labels
        ]
        found = list(faults.find_faults(labels, settings, are_shapes=bool(dataset.format)))
        for label, fault in found:
            own = f" ({label.sample.id})" * label.sample.is_entry
            label.sample.faults += ((label.path, structs.replace(fault, message=fault.message + own)),)
        told = (each for each in found if each[1].rule not in settings.disable)
        every = [faults.lead_of(sample) for sample in dataset.samples if sample.labels] if found else []
        self.changes.shared += faults.shared_by_many(told, every, "label" if dataset.format else "mask")


def _passed_on(pairs: Sequence[tuple[Held, Held]]) -> list[str]:
    """A loader or a script that pairs by position gives labels to their neighbours."""
    counts = Counter(before.content.labels for before, _ in pairs)
    owners = {before.content.labels: before.sample.id for before, _ in pairs if counts[before.content.labels] == 1}
    taken = [
        f"{after.sample.id} has that of {owners[after.content.labels]}"
        for before, after in pairs
        if before.content.images == after.content.images and before.content.labels != after.content.labels
        if after.content.labels in owners
    ]
    return [f"{len(taken):,} samples got another's old label: {phrases.listing(taken, 2)}"] * (len(taken) > 1)


def _stem(sample: Sample) -> str:
    """An id also has its folder where it would repeat. That is no new name."""
    return stem_of(sample.files[0]) if sample.files and "/" in sample.id else sample.id
