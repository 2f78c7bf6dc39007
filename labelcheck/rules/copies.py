"""Rules about images and labels that occur more than once."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Sized

from labelcheck import phrases
from labelcheck.judge.grouping import group_of, path_of
from labelcheck.judge.registry import DatasetRule, Hit, whole_dataset
from labelcheck.judge.shared_labels import SharedLabels
from labelcheck.judge.subjects import Case, Label
from labelcheck.judge.survey import Survey
from labelcheck.model.copies import Likeness, NearCopy, groups_of
from labelcheck.model.samples import Sample
from labelcheck.model.sketches import stored_fit

_LEAST_CONFLICT = 0.02
_WORSE_FIT = 0.75
_TURN_WORDS = {"none": "", "mirror": "mirrored", "flip": "flipped"}


class _Copies:
    """Finds the samples whose images are identical, byte for byte. Blank images have no digest, and are left out."""

    def __init__(self) -> None:
        self.groups: dict[int, list[int]] = {}
        """The samples that share their images, under the first of them."""
        self.label_hashes = array("q")
        self.is_drawn = bytearray()
        """For each sample, whether all its labels are polygons or boxes that could be parsed."""
        self._first_with: dict[int, int] = {}
        self._originals: dict[int, int] = {}

    def add(self, case: Case) -> None:
        index = len(self.label_hashes)
        # Equal counts at equal first positions stand in for equal pixels, however the files are encoded.
        self.label_hashes.append(hash(tuple([_content(label) for label in case.labels])) if case.labels else 0)
        self.is_drawn.append(bool(case.shapes) and _is_drawn(case))
        digests = tuple([image.facts.digest for image in case.images])
        if any(digests) and len(digests) == len(case.sample.images):
            first = self._first_with.setdefault(hash(digests), index)
            if first != index:
                self.groups.setdefault(first, [first]).append(index)
                self._originals[index] = first

    def are_identical(self, one: int, other: int) -> bool:
        return self._originals.get(one, one) == self._originals.get(other, other)

    def joined_with(self, near: Iterable[NearCopy]) -> list[list[int]]:
        """The groups of identical images and near copies together."""
        return groups_of([*self._originals.items(), *((copy.original, copy.sample) for copy in near)])


def drawn_copies(survey: Survey) -> list[list[int]]:
    """The groups of samples that have identical images, and shapes to compare."""
    copies, samples = survey.tracker(_Copies), survey.dataset.samples
    if not copies.groups or "conflicting-labels" in survey.settings.disable:
        return []
    # A shared file without any annotation, as of a test split, does not say that its images are empty.
    annotated = {ref.path for sample in samples for ref in sample.labels if ref.spans or not ref.is_shared}
    groups = (
        [i for i in group if copies.is_drawn[i] and any(ref.path in annotated for ref in samples[i].labels)]
        for group in copies.groups.values()
    )
    return [group for group in groups if len(group) > 1]


def _is_drawn(case: Case) -> bool:
    return len(case.shapes) == len(case.sample.labels) and all(
        case.format and not any(fault.rule == "malformed-annotation" for fault in shapes.faults)
        for ref, shapes in case.shapes
    )


def _label_of(sample: Sample) -> str:
    """A file that holds the labels of many images does not say which one is meant."""
    label = sample.labels[0]
    return f"{label.member} of {label.path} ({sample.images[0].path})" if label.is_shared else label.path


def _content(label: Label) -> object:
    counts = label.facts.counts
    return counts and (tuple(label.reading.seen) if counts.code not in "fd" else counts.packed, counts.tally)


def _in_all(group: Sized) -> str:
    return f" ({len(group):,} copies in all)" if len(group) > 2 else ""


def _changes(likeness: Likeness) -> str:
    words = [
        _TURN_WORDS.get(likeness.turn, "turned"),
        "cropped" if likeness.is_cropped else "resized" * likeness.is_resized,
        "brighter or darker" * likeness.is_retoned,
    ]
    return f": {', '.join(filter(None, words))}" if any(words) else ""


def _leak(splits: Iterable[str]) -> list[str]:
    found = set(splits)
    if "trainval" in found and found & {"train", "val"}:
        found.remove("trainval")
    return sorted(found, key=lambda split: (not split.startswith("train"), split == "test")) if len(found) > 1 else []


@whole_dataset.rule("split-leak", "warning", needs=["whole"])
class SplitLeak(DatasetRule):
    """One image, a near copy of it, or one patient or video is in two splits.

    The score on it is inflated. `trainval` overlaps `train` and `val` by design, and so do the folds of a
    cross-validation. A plain scan finds byte-identical copies. `--deep` also finds those that were re-encoded, resized,
    flipped, turned, brightened or slightly cropped. All copies of one image make one finding. With `--group-by`, so
    does each patient or video that is in two splits.

    Keep it in one split.
    """

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._copies = survey.tracker(_Copies)

    def finish(self) -> Iterator[Hit]:
        samples = self.survey.dataset.samples
        for sample in samples:
            if len(sample.splits) > 1 and sample.files and (splits := _leak(sample.splits)):
                yield Hit(f"listed in {' and '.join(splits)}", sample.files[0], sample=sample)
        near = self.survey.comparisons.copies
        likenesses = {(copy.original, copy.sample): copy.likeness for copy in near}
        for group in self._copies.joined_with(near):
            firsts = {samples[index].split or "": index for index in reversed(group)}
            if splits := _leak(filter(None, firsts)):
                earlier, later = sorted(firsts[split] for split in splits)[:2]
                other, sample = samples[earlier], samples[later]
                if self._copies.are_identical(earlier, later):
                    relation = f"identical to {other.images[0].path} in {other.split}"
                else:
                    relation = f"a near copy of {other.images[0].path} in {other.split}"
                    relation += _changes(likenesses.get((earlier, later), Likeness()))
                related = tuple(samples[index].images[0].path for index in group if index != later)
                message = f"in {sample.split}, and {relation}{_in_all(group)}"
                yield Hit(message, sample.images[0].path, sample=sample, related=related)
        if pattern := self.survey.settings.group_by:
            yield from _group_leaks(samples, pattern)


def _group_leaks(samples: Sequence[Sample], pattern: str) -> Iterator[Hit]:
    groups: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for sample in samples:
        if name := group_of(sample, pattern):
            for split in sample.splits:
                groups[name][split].append(sample)
    for name, members in groups.items():
        if splits := _leak(members):
            places = " and ".join(f"{split} ({phrases.plural(len(members[split]), 'sample')})" for split in splits)
            *others, sample = (members[split][0] for split in splits)
            related = tuple(path_of(other) for other in others if other is not sample)
            yield Hit(f"group {name} is in {places}", path_of(sample), sample=sample, related=related)


@whole_dataset.rule("conflicting-labels", "warning", needs=["whole"])
class ConflictingLabels(DatasetRule):
    """Identical images have different labels.

    At least one of them is wrong, or a file was overwritten by another. Masks are compared by the count and first
    position of each value. Polygons and boxes are compared by their classes and corners, in any order, to within a
    pixel. `--deep` also reports near copies whose labels disagree on over 2% of the picture. It puts the
    finding on the label that fits its image clearly worse.

    Look at both, and keep the right one.
    """

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._copies = survey.tracker(_Copies)

    def finish(self) -> Iterator[Hit]:
        samples, found = self.survey.dataset.samples, self.survey.comparisons
        hashes, near = self._copies.label_hashes, found.copies
        originals = {copy.sample: copy.original for copy in self._conflicts(near)} | self.survey.shape_conflicts
        for group in self._copies.groups.values():
            labelled = [index for index in group if hashes[index]]
            originals |= {index: labelled[0] for index in labelled if hashes[index] != hashes[labelled[0]]}
        for group in self._copies.joined_with(near):
            if (odd := next((index for index in group if index in originals), None)) is not None:
                other = originals[odd]
                if stored_fit(found, (other, 0)) < _WORSE_FIT * stored_fit(found, (odd, 0)):
                    odd, other = other, odd
                others = dict.fromkeys([other, *group])
                related = tuple(
                    samples[index].labels[0].path for index in others if index != odd and samples[index].labels
                )
                relation = "identical" if self._copies.are_identical(other, odd) else "near copies"
                sample, original = samples[odd], samples[other]
                message = f"differs from {_label_of(original)}, though their images are {relation}{_in_all(group)}"
                if (label := sample.labels[0]).is_shared:
                    message = f"{label.member} ({sample.images[0].path}) {message}"
                member = label.member if label.is_shared else None
                yield Hit(message, label.path, sample=sample, member=member, related=related)

    def _conflicts(self, near: Iterable[NearCopy]) -> Iterator[NearCopy]:
        """Values mean nothing where they number objects, or where two labels store one colour in different ways."""
        settings, patterns = self.survey.settings, list(self.survey.patterns)
        for copy in near:
            pair = copy.original, copy.sample
            labels = [facts for sample in pair for facts, _ in patterns[self.survey.pattern_of[sample]].labels]
            by_region = (
                settings.task == "instance"
                or len({facts.colored for facts in labels}) > 1
                or (settings.colors and any(facts.palette for facts in labels))
            )
            difference = copy.likeness.region_difference if by_region else copy.likeness.label_difference
            if difference > _LEAST_CONFLICT and not self._copies.are_identical(*pair):
                yield copy


@whole_dataset.rule("duplicate-label", "warning", needs=["whole"])
class DuplicateLabel(DatasetRule):
    """One detailed label belongs to different images.

    It fits at most one of them. Most likely an export wrote the same mask twice. Simple shapes and still scenes are not
    reported. Nor is a dataset in which many labels are shared, as by recoloured versions of each image.

    Look at the images, and label again those that it does not fit.
    """

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self._labels = SharedLabels()

    def add(self, case: Case) -> None:
        self._labels.add(case)

    def finish(self) -> Iterator[Hit]:
        near = groups_of((copy.original, copy.sample) for copy in self.survey.comparisons.copies)
        for group in self._labels.groups({sample: copies[0] for copies in near for sample in copies}):
            (_, first), (sample, path), *more = group
            message = f"the same as {first}, though their images differ{_in_all(group)}"
            related = (first, *(other for _, other in more))
            yield Hit(message, path, sample=self.survey.dataset.samples[sample], related=related)
