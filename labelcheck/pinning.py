"""What `init` writes into a config: the flags that were given, and what was found, so that a change is noticed."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from labelcheck.discovery import discover
from labelcheck.errors import BadInput, LabelcheckError
from labelcheck.files.packs.pack import pack_of
from labelcheck.files.paths import absolute, folder_of, from_here, stays_inside
from labelcheck.files.writing import check_target, write
from labelcheck.find.contract import misspelt
from labelcheck.find.pairing.pairs import Group
from labelcheck.find.pairing.renames import Rename
from labelcheck.find.roles import damage_of
from labelcheck.find.source import Source
from labelcheck.find.target import Target
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import label_encoding
from labelcheck.model.findings import split_order
from labelcheck.model.samples import Dataset
from labelcheck.passes import Progress, no_progress
from labelcheck.pipeline import settings_for, target_of
from labelcheck.sampling import spread
from labelcheck.settings.config import CONFIG_NAME
from labelcheck.settings.config_writing import config_text, config_values, flags_as_config
from labelcheck.settings.options import Settings

_MOST_FOLDERS = 32


@dataclass(frozen=True)
class NewConfig:
    path: str
    text: str
    dataset: Dataset
    settings: Settings


def write_config(folder: str, flags: Mapping[str, Any], progress: Progress = no_progress) -> NewConfig:
    path = os.path.join(folder, CONFIG_NAME)
    if pack := pack_of(absolute(folder)):
        raise LabelcheckError(
            f"an archive is never changed. Give init the folder that holds it: {from_here(folder_of(pack))}"
        )
    if not os.path.isdir(folder):
        raise LabelcheckError(f"no such folder: {folder}")
    check_target(path)
    target = target_of([folder], flags, os.devnull)
    if target.settings.has_own_reader:
        raise LabelcheckError("a config never runs code, so it cannot hold this --reader. Pass it to each command")
    with Measurer(target.settings) as measurer:
        source = discover(target, measurer)
        dataset, settings = source.dataset, settings_for(source, target.settings, progress)
        values: dict[str, Any] = {} if dataset.shape_kind else {"task": settings.task}
        if not target.settings.task and "task" not in source.implied and not dataset.shape_kind:
            values |= config_values(settings.found, absolute(folder))
        values |= flags_as_config(flags, target.settings, absolute(folder))
        is_open = not values.keys() & {"images", "labels", "pair", "split-file"}
        if is_open and (rules := _rules(target, dataset, measurer)):
            values["pair"] = rules
        splits = {split for sample in dataset.samples if sample.labels for split in sample.splits}
        pins = {"splits": sorted(splits, key=split_order), "encoding": _encodings(source, settings, progress)}
        if dataset.root == absolute(folder):
            pins["requires"] = _required(dataset, has_rules="pair" in values)
    content = config_text(values | {key: value for key, value in pins.items() if value})
    write(path, [content])
    return NewConfig(path, content.decode(), dataset, settings)


def _rules(target: Target, dataset: Dataset, measurer: Measurer) -> list[str]:
    """The rules in use, in each spelling that many pairs have. None unless they give the same samples again."""
    rules = [Rename.parse(text) for text in dict.fromkeys(each.rule for each in dataset.renames if each.is_used)]
    if not rules:
        return []
    groups = [Group(tuple(s.image_files), tuple(s.label_files)) for s in dataset.samples if s.is_pair]
    odd = [group for group, _ in misspelt(rules, groups)]
    others = (Rename.between(group.images[0], group.labels[0]) for group in spread(odd, _MOST_FOLDERS))
    texts = list(dict.fromkeys(map(str, (*rules, *(rule for rule in others if rule in rules)))))
    if 2 * len(list(misspelt(list(map(Rename.parse, texts)), odd))) > len(groups):
        return []  # The loader must be changing the letter case, and a rule cannot say that.
    try:
        again = discover(replace(target, settings=replace(target.settings, pair=tuple(texts))), measurer).dataset
    except BadInput:
        return []
    return texts if again.samples == dataset.samples else []


def _encodings(source: Source, settings: Settings, progress: Progress) -> list[str]:
    """Every label is read, or a rare encoding would fail the first scan."""
    dataset = source.dataset
    if dataset.format:
        return [dataset.format.name]
    labels = [ref for sample in dataset.samples for ref in sample.labels]
    answers = zip(labels, source.facts((ref, settings.view) for ref in labels), strict=True)
    shown = (each for sample in progress(dataset.samples, "reading") for each in islice(answers, len(sample.labels)))
    return sorted({label_encoding(ref.path, facts) for ref, facts in shown if not facts.problem})


def _required(dataset: Dataset, *, has_rules: bool) -> list[str]:
    """The files that describe the samples. Their folders too, unless a rule says where those are."""
    files = {
        path for path in dataset.files_that_are("read") if stays_inside(path) and not damage_of(dataset.store, path)
    }
    files = files if len(files) <= _MOST_FOLDERS else {*dataset.annotation_files, *dataset.split_files} & files
    own = [(path, dataset.store.holder_of(path)) for sample in dataset.samples for path in sample.files]
    folders = {pack or folder_of(path) for path, pack in own if pack or not has_rules}
    while len(folders) > _MOST_FOLDERS:
        depth = max(folder.count("/") for folder in folders)
        folders = {folder_of(folder) if folder.count("/") == depth else folder for folder in folders}
    return sorted((files | folders) - {""})
