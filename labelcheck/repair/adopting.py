"""`fix --like`: write a delivery in the layout and the ids of another dataset."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, NamedTuple

from labelcheck import phrases
from labelcheck.discovery import discover_in_place
from labelcheck.errors import LabelcheckError
from labelcheck.features import RULES
from labelcheck.files.address import Ref
from labelcheck.files.new_folder import NewFolder, filling
from labelcheck.files.paths import PathLike, absolute, folder_of
from labelcheck.files.stores import Store
from labelcheck.files.waiting import overlapped
from labelcheck.find.source import FileSource
from labelcheck.formats.table import stem_of
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Problem
from labelcheck.model.findings import Finding
from labelcheck.model.samples import Dataset, Sample
from labelcheck.passes import Progress, no_progress
from labelcheck.pipeline import check, settings_for, target_of
from labelcheck.repair.arranging import Arrangement, own_name
from labelcheck.repair.conversions import Conversion, Table, conversion_of
from labelcheck.repair.copies import LEFT_OUT_NAME, FixOptions, require_whole
from labelcheck.repair.shapes import require_sound_passes
from labelcheck.repair.vocabulary import VOID
from labelcheck.report.json_text import list_json
from labelcheck.report.public import Report


@dataclass
class Adopted:
    written: list[Sample] = field(default_factory=list)
    rejects: list[tuple[Sample, list[Finding]]] = field(default_factory=list)
    joined: dict[str, int | str] = field(default_factory=dict)
    """What is stored for each of the delivery's names."""
    remarks: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """The files of the delivery that are in no sample, and may be data."""
    after: Report | None = None
    """The scan of what was written, with the other dataset's settings."""

    def reject(self, sample: Sample, path: str, problem: Problem) -> None:
        self.rejects.append((sample, [Finding(problem.rule, "error", path, sample.id, problem.message)]))


class _Taken(NamedTuple):
    sample: Sample
    table: Table
    image: str = ""
    label: str = ""
    name: str = ""


def adopt(
    paths: Sequence[PathLike],
    like: str,
    flags: Mapping[str, Any],
    options: FixOptions,
    config: PathLike | None = None,
    progress: Progress = no_progress,
) -> Adopted:
    """The flags are about the delivery. The other dataset is read with its own config."""
    target, other = target_of(paths, flags, config), target_of([like], {})
    if target.settings.config_file == other.settings.config_file and not config:  # It lies in that dataset's folder.
        target = target_of(paths, flags, os.devnull)
    for each in (target, other):
        options.check(each)
    with Measurer(target.settings) as measurer:
        home = discover_in_place(other, measurer)[1]
        target, source = discover_in_place(target, measurer)
        ours, theirs = settings_for(home, other.settings), settings_for(source, target.settings, progress)
        conversion = conversion_of(home, ours, source.dataset, theirs)
        report = check(source, theirs, progress, measurer)
        require_whole(target, report)
        require_sound_passes(report)
        adopted, arrangement = Adopted(), Arrangement([each for each in home.dataset.samples if each.is_pair])
        if not (taken := _translated(source, report, conversion, like, adopted)):
            return adopted
        taken = list(_placed(taken, source.dataset.store, home, arrangement, adopted))
        with filling(options.output) as folder:
            _write(taken, source, conversion, arrangement, folder, progress, adopted)
            if adopted.rejects:
                folder.write(LEFT_OUT_NAME, list_json(report, adopted.rejects))
            kind = {name: getattr(home.dataset, name) for name in ("format", "shape_kind", "class_names")}
            copy = Dataset(Store(absolute(str(options.output))), adopted.written, whole=False, **kind)
            after = check(FileSource(copy, measurer), replace(ours, baseline=None), progress, measurer)
            # Advice about the loader would be for the other dataset, and rest on these few labels.
            adopted.after = replace(after, diagnoses=[], suggestion=None, other_reading=None)
    adopted.remarks += _remarks(taken, home.dataset, arrangement)
    adopted.unread = [each.message for each in source.dataset.unchecked if each.files]
    return adopted


def _translated(
    source: FileSource, report: Report, conversion: Conversion, like: str, adopted: Adopted
) -> list[_Taken]:
    """What becomes of the values of each sound sample. The scan's verdict on the values of a mask does not count."""
    dataset, taken, lacking = source.dataset, [], dict[str, str]()
    faults = {
        sample.id: [each for each in own if dataset.format or "reading" not in RULES[each.rule].needs]
        for sample, own in report.listed
    }
    facts_of = source.facts((sample.labels[0], "ids") for sample in dataset.samples if sample.is_pair)
    for sample in dataset.samples:
        facts, path = next(facts_of) if sample.is_pair else None, (sample.label_files or [*sample.files, ""])[0]
        if faults.get(sample.id):
            adopted.rejects.append((sample, faults[sample.id]))
        elif not facts:
            why = "it has no label. Give a background an empty one" if dataset.format and sample.images else ""
            adopted.reject(sample, path, Problem("missing-label", why or "it is no pair"))
        elif isinstance(names := facts.problem or conversion.names_in(path, facts), Problem):
            adopted.reject(sample, path, names)
        else:
            stored = {name: conversion.stored(name) for name in names.values()}
            lacking |= {name: path for name, value in stored.items() if value is None}
            adopted.joined |= {name: value for name, value in stored.items() if value is not None}
            taken.append(_Taken(sample, {value: stored[name] for value, name in names.items()}))
    if lacking:
        said = [f"{'an ignore value' if name == VOID else name} (in {path})" for name, path in lacking.items()]
        raise LabelcheckError(
            f"nothing was written, because {like} lacks {phrases.listing(said, 5)}.\n  Its classes are "
            f"{phrases.listing(conversion.names, 30)}. Give the class one of these names in the delivery"
        )
    return taken


def _placed(
    taken: Sequence[_Taken], store: Store, home: FileSource, arrangement: Arrangement, adopted: Adopted
) -> Iterator[_Taken]:
    """A photo may come again under its own name, with a new label. Under another, it could leak between splits."""
    photos = [each.sample.images[0].path for each in taken]
    names = [own_name(x, each.sample.labels[0].path) or stem_of(x) for x, each in zip(photos, taken, strict=True)]
    repeats, known = (
        Counter(map(str.casefold, names)),
        _images_of(home, {x for x, _ in overlapped(store.state, photos)}),
    )
    owners = {path: each.images[0].path for each in home.dataset.samples if each.images for path in each.files}
    firsts: dict[int, tuple[str, str | None]] = {}
    digests = (facts.digest for facts in home.measurer.facts(store, [(photo, "digest") for photo in photos]))
    for each, photo, name, digest in zip(taken, photos, names, digests, strict=True):
        is_own = repeats[name.casefold()] == 1 and not store.place_of(photo)[1]
        name = name if is_own else re.sub(r"[^\w-]+", "_", each.sample.id)
        (image, label), split = arrangement.paths_for(each.sample, name), arrangement.split_for(each.sample)
        ours, twins = owners.get(label) or (image if home.dataset.store.has(image) else None), known.get(digest, [])
        if twins and ours not in twins:
            adopted.reject(each.sample, photo, Problem("split-leak", f"you have this image already, as {twins[0]}"))
        elif ours and ours not in twins:
            why = f"its name is taken by {ours}, which has other bytes. Rename one of them, or remove yours"
            adopted.reject(each.sample, photo, Problem("duplicate-id", why))
        elif (first := firsts.setdefault(digest, (photo, split)))[1] != split:
            adopted.reject(each.sample, photo, Problem("split-leak", f"it is also in {first[1]}, as {first[0]}"))
        else:
            yield each._replace(image=image, label=label, name=name)


def _images_of(home: FileSource, sizes: set[int]) -> dict[int, list[str]]:
    """Those that have one of these sizes in bytes, by their digests."""
    store, found = home.dataset.store, defaultdict(list)
    paths = [path for sample in home.dataset.samples for path in sample.image_files]
    paths = list(compress(paths, [size in sizes for size, _ in overlapped(store.state, paths)]))
    for path, facts in zip(paths, home.measurer.facts(store, [(path, "digest") for path in paths]), strict=True):
        found[facts.digest].append(path)
    return found


def _write(
    taken: Sequence[_Taken],
    source: FileSource,
    conversion: Conversion,
    arrangement: Arrangement,
    folder: NewFolder,
    progress: Progress,
    adopted: Adopted,
) -> None:
    store = source.dataset.store
    answers = source.measurer.run(
        conversion.job(
            store.resolve(x.sample.labels[0]), x.table, posixpath.relpath(x.image, folder_of(x.label) or ".")
        )
        for x in taken
    )
    for sample, each, answer in zip(progress([x.sample for x in taken], "writing"), taken, answers, strict=True):
        if answer.problem:
            adopted.reject(sample, sample.labels[0].path, answer.problem)
            continue
        folder.write(each.image, [store.read(sample.images[0].path)])
        folder.write(each.label, [answer.content])
        splits = tuple(filter(None, [arrangement.split_for(sample)]))
        adopted.written.append(Sample((Ref(each.image),), (Ref(each.label),), each.name, splits))


def _remarks(taken: Sequence[_Taken], home: Dataset, arrangement: Arrangement) -> list[str]:
    replacing = [each.label for each in taken if home.store.has(each.label)]
    unusual = [each.image for each in taken if not arrangement.has_usual_extension(each.sample, each.image)]
    remarks = {
        f"These would replace your labels of the same images: {phrases.listing(replacing, 3)}": replacing,
        f"These images keep their format, which is not the dataset's: {phrases.listing(unusual, 3)}": unusual,
        f"Add the new samples to your lists: {phrases.listing(home.split_files, 3)}": home.split_files,
    }
    moves = Counter((each.sample.split, arrangement.split_for(each.sample)) for each in taken)
    return [line for line, applies in remarks.items() if applies] + [
        f"You have no {old} split, so its {phrases.plural(count, 'sample goes', 'samples go')} to {new}."
        for (old, new), count in moves.items()
        if old and new and old != new
    ]
