"""`fix --like`: write a delivery in the layout and the ids of another dataset."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from labelcheck import phrases
from labelcheck.discovery import discover_in_place
from labelcheck.errors import LabelcheckError
from labelcheck.features import RULES
from labelcheck.files.address import Ref
from labelcheck.files.new_folder import NewFolder, filling
from labelcheck.files.paths import PathLike, absolute
from labelcheck.files.stores import Store
from labelcheck.find.source import FileSource
from labelcheck.find.target import Target
from labelcheck.formats.table import stem_of
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Number
from labelcheck.model.findings import Finding
from labelcheck.model.samples import Dataset, Sample
from labelcheck.passes import Progress, no_progress
from labelcheck.pipeline import check, settings_for, target_of
from labelcheck.repair.arranging import Arrangement, own_name
from labelcheck.repair.copies import LEFT_OUT_NAME, FixOptions, require_whole
from labelcheck.repair.restating import Restate, can_be_a_model
from labelcheck.repair.vocabulary import VOID, Ours, Theirs, spelt
from labelcheck.report.json_text import list_json
from labelcheck.report.public import Report
from labelcheck.sampling import spread

_MOST_MODELS = 200


@dataclass
class Adopted:
    written: list[Sample] = field(default_factory=list)
    rejects: list[tuple[Sample, list[Finding]]] = field(default_factory=list)
    joined: dict[str, int] = field(default_factory=dict)
    """What is stored for each of the delivery's names."""
    remarks: list[str] = field(default_factory=list)
    after: Report | None = None
    """The scan of what was written, with the other dataset's settings."""


class _Home:
    """The dataset that the delivery is to join."""

    def __init__(self, target: Target, measurer: Measurer) -> None:
        source = discover_in_place(target, measurer)[1]
        self.dataset, self.settings = source.dataset, settings_for(source, target.settings)
        _require_masks(self.dataset)
        pairs = [sample for sample in self.dataset.samples if sample.is_pair]
        refs = [sample.labels[0] for sample in spread(pairs, _MOST_MODELS)]
        labels = dict(zip(refs, source.facts((ref, "ids") for ref in refs), strict=True))
        usual = Counter(facts.mode for facts in labels.values()).most_common(1)[0][0]
        if not (model := next((ref for ref, x in labels.items() if x.mode == usual and can_be_a_model(x)), None)):
            raise LabelcheckError(f"--like writes flat PNG, TIFF or BMP labels, and {refs[0].path} is none")
        self.model = self.dataset.store.resolve(model)
        self.classes, self.arrangement = Ours(self.settings, labels[model], labels.values()), Arrangement(pairs)
        self._images = {path: sample.images[0].path for sample in pairs for path in sample.files}

    def image_under(self, image: str, label: str) -> str | None:
        """That of the sample which has one of these paths already."""
        return self._images.get(label) or (image if self.dataset.store.has(image) else None)


def _require_masks(dataset: Dataset) -> None:
    pairs = [sample for sample in dataset.samples if sample.is_pair]
    if dataset.shape_kind:
        raise LabelcheckError(
            f"--like converts only masks, and {dataset.root} holds polygons or boxes. Scan the delivery, see that "
            "its classes are in your order, copy it in, and run `labelcheck diff`"
        )
    if not pairs or any(len(sample.images) + len(sample.labels) > 2 for sample in pairs):
        raise LabelcheckError(
            f"--like needs one image and one mask for each sample, which {dataset.root} does not have"
        )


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
        home = _Home(other, measurer)
        target, source = discover_in_place(target, measurer)
        _require_masks(source.dataset)
        report = check(source, settings_for(source, target.settings, progress), progress, measurer)
        require_whole(target, report)
        adopted = Adopted()
        tables = _tables(source, report, home, adopted)
        if not tables:
            return adopted
        with filling(options.output) as folder:
            _write(tables, report, home, folder, measurer, progress, adopted)
            if adopted.rejects:
                folder.write(LEFT_OUT_NAME, list_json(report, adopted.rejects))
            copy = FileSource(Dataset(Store(absolute(str(options.output))), adopted.written, whole=False), measurer)
            after = check(copy, replace(home.settings, baseline=None), progress, measurer)
            # Advice about the loader would be for the other dataset, and rest on these few labels.
            adopted.after = replace(after, diagnoses=[], suggestion=None, other_reading=None)
    adopted.remarks += [
        f"Not checked, and not written: {each.message}." for each in source.dataset.unchecked if each.files
    ]
    return adopted


def _tables(
    source: FileSource, report: Report, home: _Home, adopted: Adopted
) -> list[tuple[Sample, dict[Number, int]]]:
    """For each sample that is taken, what becomes of its values. The scan's verdict on those does not count."""
    theirs, tables, lacking = (
        Theirs(source.dataset, report.settings, may_be_binary=home.classes.is_binary),
        [],
        dict[str, str](),
    )
    faults = {x.id: [f for f in own if "reading" not in RULES[f.rule].needs] for x, own in report.listed}
    facts_of = source.facts((sample.labels[0], "ids") for sample in source.dataset.samples if sample.is_pair)
    for sample in source.dataset.samples:
        facts, path = next(facts_of) if sample.is_pair else None, next(iter(sample.label_files or sample.files), None)
        if faults.get(sample.id) or not (facts and facts.counts and path):
            why = facts.problem.message if facts and facts.problem else "it is no pair"
            adopted.rejects.append(
                (sample, faults.get(sample.id) or [Finding("missing-label", "error", path, sample.id, why)])
            )
            continue
        names = theirs.names_in(path, facts)
        if unknown := [
            f"#{int(value):06x}" if facts.colored else str(value) for value, name in names.items() if not name
        ]:
            why = f"its table does not name {phrases.listing(unknown, 3)}"
            rule = "unknown-color" if facts.colored else "class-out-of-range"
            adopted.rejects.append((sample, [Finding(rule, "error", path, sample.id, why)]))
            continue
        stored = {name: home.classes.stored.get(spelt(name)) for name in names.values() if name}
        lacking |= {name: path for name, value in stored.items() if value is None}
        adopted.joined |= {name: value for name, value in stored.items() if value is not None}
        tables.append((sample, {value: stored[name] or 0 for value, name in names.items() if name}))
    if lacking:
        said = phrases.listing(
            [f"{'an ignore value' if x == VOID else x} (in {path})" for x, path in lacking.items()], 5
        )
        raise LabelcheckError(
            f"nothing was written, because {home.dataset.root} lacks {said}.\n  Its classes are "
            f"{phrases.listing(home.classes.names, 30)}. Give the class one of these names in the delivery's table"
        )
    return tables


def _write(
    tables: Sequence[tuple[Sample, dict[Number, int]]],
    report: Report,
    home: _Home,
    folder: NewFolder,
    measurer: Measurer,
    progress: Progress,
    adopted: Adopted,
) -> None:
    store, arrangement = report.dataset.store, home.arrangement
    names = [own_name(x.images[0].path, x.labels[0].path) or stem_of(x.images[0].path) for x, _ in tables]
    repeats, replacing, unusual = Counter(map(str.casefold, names)), [], []
    answers = measurer.run(Restate(store.resolve(x.labels[0]), "ids", table, home.model) for x, table in tables)
    for sample, name, answer in zip(progress([x for x, _ in tables], "writing"), names, answers, strict=True):
        if answer.problem:
            finding = Finding(answer.problem.rule, "error", sample.labels[0].path, sample.id, answer.problem.message)
            adopted.rejects.append((sample, [finding]))
            continue
        is_own = repeats[name.casefold()] == 1 and not store.place_of(sample.images[0].path)[1]
        name = name if is_own else re.sub(r"[^\w-]+", "_", sample.id)
        image, label = arrangement.paths_for(sample, name)
        photo = store.read(sample.images[0].path)
        if (ours := home.image_under(image, label)) and home.dataset.store.read(ours) != photo:
            why = f"its name is taken by {ours}, which has other bytes. Rename one of them, or remove yours"
            adopted.rejects.append((sample, [Finding("duplicate-id", "error", sample.images[0].path, sample.id, why)]))
            continue
        folder.write(image, [photo])
        folder.write(label, [answer.content])
        adopted.written.append(
            Sample((Ref(image),), (Ref(label),), name, tuple(filter(None, [arrangement.split_for(sample)])))
        )
        replacing += [label] * home.dataset.store.has(label)
        unusual += [image] * (not arrangement.has_usual_extension(sample, image))
    remarks = {
        f"These would replace your labels of the same images: {phrases.listing(replacing, 3)}": replacing,
        f"These images keep their format, which is not the dataset's: {phrases.listing(unusual, 3)}": unusual,
        f"Add the new samples to your lists: {phrases.listing(home.dataset.split_files, 3)}": home.dataset.split_files,
    }
    adopted.remarks += [line for line, applies in remarks.items() if applies]
