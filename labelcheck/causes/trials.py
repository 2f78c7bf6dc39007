"""Try other settings on what the survey remembers, once for each distinct pattern of values."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import product
from typing import Any

from msgspec import structs

from labelcheck.causes.census import Census, Paints
from labelcheck.causes.label_sets import unlike_sets
from labelcheck.files.paths import folder_of
from labelcheck.find import words
from labelcheck.find.tokens import words_in
from labelcheck.judge.constancy import Constancy
from labelcheck.judge.palettes import Palettes, color_clash
from labelcheck.judge.registry import RULES
from labelcheck.judge.subjects import Bucket, Label, Readings
from labelcheck.judge.verdicts import Judge, label_hits
from labelcheck.model.facts import Counts, Number
from labelcheck.model.loader import is_gray
from labelcheck.rules.dataset import learns_nothing
from labelcheck.rules.labels import is_photo
from labelcheck.sampling import spread
from labelcheck.settings import Settings
from labelcheck.settings.tables import COLORS, RAW_IDS, VOID, Table, inline_table

Rejudge = Callable[[Settings], Judge]
"""Measures the labels again, for settings with another reader."""

_MANY_COLORS = 100
_ZEROS_AND_ONES = {0, 1}, {int.from_bytes(bytes(color), "big") for color in product((0, 1), repeat=3)}
"""As values, and as packed colours."""


@dataclass
class Trial:
    """The outcome of one set of settings, and the evidence for what to try next. Counters count labels."""

    settings: Settings
    failing: set[int] = field(default_factory=set)
    """Indices of samples."""
    by_values: int = 0
    """How many of them fail by their labels' values."""
    learns_nothing: bool = False
    is_mapped_twice: bool = False
    is_named_for_objects: bool = False
    """The labels' folder has a word such as `instance`."""
    has_rival_tables: bool = False
    """Colour tables beside the labels disagree, so no one table reads them all."""
    labels: int = 0
    varied: int = 0
    """The labels in which the loss sees more than one value."""
    rules: Counter[str] = field(default_factory=Counter)
    fired: Counter[str] = field(default_factory=Counter)
    """The findings of the scan itself, which has seen more of each label."""
    refused: dict[int, tuple[int, list[Number]]] = field(default_factory=dict)
    """By the number of a pattern: which of its labels holds ids out of range, and those as they are stored."""
    paints: Paints = field(default_factory=Paints)
    unlike_sets: Callable[[], str] = str
    """Says how the sets of labels, such as the masks and the trimaps, differ in their values. Empty if they agree."""
    ids: Census = field(default_factory=Census)
    """As the loss sees them."""
    colors: Census = field(default_factory=Census)
    numbered: Counter[int] = field(default_factory=Counter)
    """The labels whose ids count up from 1 with hardly a gap, by their last id."""
    kinds: Counter[str] = field(default_factory=Counter)
    traits: Counter[str] = field(default_factory=Counter)
    """The kinds of the labels that fail."""

    @property
    def score(self) -> tuple[bool, bool, int]:
        return self.learns_nothing, self.is_mapped_twice, len(self.failing)

    @property
    def invalid(self) -> list[int]:
        """The regular ids that the loss refuses."""
        return [value for value in self.ids.regular if self.refuses(value)]

    def refuses(self, value: int) -> bool:
        return self.settings.loader.fate(value, 1) not in ("fine", "ignored")

    def is_many(self, count: int) -> bool:
        return self.ids.is_many(count)

    def is_most(self, count: int) -> bool:
        return 2 * count > self.labels

    def is_common(self, count: int) -> bool:
        return self.is_many(count) or self.is_most(count)


class Trials:
    def __init__(self, judge: Judge, rejudge: Rejudge, tables: Callable[[], Mapping[str, Table | str]]) -> None:
        self.settings, self.dataset = judge.survey.settings, judge.survey.dataset
        self.tables = cache(tables)
        """The colour tables that lie beside the data, each by its path. Text says why one cannot be read."""
        self._judges = {(self.settings.view, self.settings.has_ids): judge}
        self._rejudge = rejudge
        self._done: dict[Settings, Trial] = {}
        self._is_mapped_twice = any(finding.rule == "mapped-twice" for finding in judge.findings)

    def color_tables(self) -> list[Table]:
        """A guess has tried them already."""
        tables = () if self.settings.is_guessed("colors") else self.tables().values()
        return [table for table in tables if isinstance(table, Table)]

    def judge_for(self, settings: Settings) -> Judge:
        """A survey of targets keeps too little to weigh ids, so those are judged again."""
        key = settings.view, settings.has_ids or self.settings.has_ids
        if key not in self._judges:
            self._judges[key] = self._rejudge(settings)
        return self._judges[key]

    def run(self, changes: Mapping[str, Any]) -> Trial:
        settings = replace(self.settings, **changes)
        if settings.task != "segmentation":
            settings = replace(settings, classes=None)
        if settings not in self._done:
            trial = self._done[settings] = _try(self.judge_for(settings), settings)
            trial.unlike_sets = cache(partial(unlike_sets, self.judge_for(settings).survey))
            trial.is_mapped_twice = self._is_mapped_twice and settings.map == self.settings.map
        return self._done[settings]


def _try(judge: Judge, settings: Settings) -> Trial:
    survey, trial = judge.survey, Trial(settings)
    declared = settings.with_guesses_as_flags()
    errors = {name for name, rule in RULES.items() if rule.severity_under(declared) == "error"}
    trial.fired = judge.fired
    readings = {is_mapped: Readings(loader) for is_mapped, loader in settings.loaders.items()}
    weights = Counter(survey.pattern_of)
    buckets: set[Bucket] = set()
    failing, everything, training, palettes = set(), Constancy(), Constancy(), Palettes[int]()
    for pattern, number in survey.patterns.items():
        weight, examples = weights[number], survey.examples.get(number, ())
        for slot, (facts, is_mapped) in enumerate(pattern.labels):
            reader = readings[is_mapped or settings.map != survey.settings.map]
            label = Label("", facts, settings, reader.of(facts), pattern.split)
            rules = [name for name, _ in label_hits(label, pattern.disabled)]
            if fails := not errors.isdisjoint(rules):
                failing.add(number)
                fates = zip(label.reading.stored, label.reading.fates, strict=True)
                if label.has_values and (refused := [v for v, fate in fates if fate in ("void", "out-of-range")]):
                    trial.refused.setdefault(number, (slot, refused))
            if label.has_values:
                buckets.update(label.reading.buckets)
            everything.add_label(label, weight)
            if "palette-conflict" in errors - pattern.disabled and survey.dataset.whole:
                palettes.add(label, number, weight)
            if pattern.split == "train":
                training.add_label(label, weight)
            _classify(trial, label, rules, weight, fails=fails)
            tallies = [counts for each in examples if (counts := each[slot])]
            if facts.colored:
                trial.paints.add(tallies)
            if settings.has_ids and not (is_photo(label) or _is_busy(label)):
                _weigh(trial, label, reader, weight, tallies)
    if palettes.are_the_classes(settings.classes, len(settings.ignored)):
        conflicting = {number for number, *_ in palettes.conflicts()}
        trial.rules["palette-conflict"] = sum(weights[number] for number in conflicting)
        failing |= conflicting
    trial.has_rival_tables = bool(color_clash(survey.dataset.class_lists))
    trial.ids.labels = trial.colors.labels = trial.labels
    samples = survey.dataset.samples
    folders = {folder_of(path) for sample in spread(samples, 8) for path in sample.label_files}
    trial.is_named_for_objects = bool(folders) and all(words.INSTANCE.intersection(words_in(x)) for x in folders)
    trial.by_values = sum(weights[number] for number in failing)
    trial.failing = {
        i for i, n in enumerate(survey.pattern_of) if n in failing or samples[i].id in judge.beyond_settings
    }
    # A rule that is off excuses the user's own settings, but never a cure.
    is_cure = settings != survey.settings
    if learns_nothing(buckets, settings) or (trial.by_values and learns_nothing(trial.ids.drawn, settings)):
        trial.learns_nothing = is_cure or (survey.dataset.whole and "foreground-ignored" not in settings.disable)
    elif everything.is_constant or training.is_constant:
        trial.learns_nothing = is_cure or (survey.dataset.whole and "constant-labels" not in settings.disable)
    return trial


def _is_busy(label: Label) -> bool:
    facts = label.facts
    return facts.colored and (len(label.reading.stored) > _MANY_COLORS or bool(facts.counts and facts.counts.truncated))


def _classify(trial: Trial, label: Label, rules: list[str], weight: int, *, fails: bool) -> None:
    facts, stored = label.facts, label.reading.stored
    # A benchmark's test labels hold only void ids, and are evidence of nothing.
    benchmarks = (raw for raw in RAW_IDS if trial.settings.classes in (raw.classes, raw.classes + 1))
    is_blank = label.split == "test" and not fails and any(stored[-1] <= raw.last_blank for raw in benchmarks)
    trial.labels += weight * (not is_blank)
    trial.varied += weight * (len(label.reading.counted) > 1 and label.split != "test")
    for rule in rules:
        trial.rules[rule] += weight
    is_decoded = bool(trial.settings.colors and trial.settings.colors.source in COLORS)
    numbers = sorted(value for value in label.reading.counted if value and value != VOID) if is_decoded else stored
    objects = [value for value in numbers if value and value not in trial.settings.ignored]
    is_cut = bool(facts.counts and facts.counts.truncated)
    # An object that a crop has cut away leaves a gap.
    counts_up = bool(objects) and 1 <= objects[0] <= 1 + len(objects) // 8 and objects[-1] <= len(objects) * 9 // 8
    counts_up |= is_cut and objects[:1] == [1] and objects[15:16] == [16]
    if counts_up and (is_decoded or not (is_photo(label) or facts.colored)):
        trial.numbered[int(min(objects[-1], 1 << 31))] += weight
    is_gray_rgb = facts.colored and is_gray(stored)
    kinds = {
        "palette": facts.mode == "P",
        "gray-as-rgb": is_gray_rgb and not facts.alpha_only,
        "colored": facts.colored and not is_gray_rgb,
        "busy": (_is_busy(label) and not is_gray_rgb) or is_photo(label),
        "planes": facts.is_array
        and not (label.has_values or is_gray_rgb)
        and _ZEROS_AND_ONES[facts.colored] >= set(stored),
        "wide": stored[-1] > 255 and not facts.colored,
        "wide-color": facts.is_wide_color,
        "jpeg": facts.format == "JPEG",
        "matlab": facts.format == "MATLAB",
        "has-objects": bool(objects),
        "in-alpha": facts.alpha_only,
        "blank": len(stored) == 1 and not facts.alpha_only,
        "scaled": facts.is_scaled,
        f"{facts.depth}-bit": facts.format == "PNG" and facts.mode in ("L", "P", "1"),
    }
    for kind, applies in kinds.items():
        if applies:
            trial.kinds[kind] += weight
            trial.traits[kind] += weight * fails


def _weigh(trial: Trial, label: Label, reader: Readings, weight: int, examples: Sequence[Counts]) -> None:
    """Counts the label's ids and colours. The examples stand for all labels with its pattern."""
    for census, values in _columns(trial, label):
        held = frozenset(value for value in values if isinstance(value, int))
        census.held[held] += weight
        for number in held:
            census.extents[number].files += weight
    for counts in examples:
        facts, each = structs.replace(label.facts, counts=counts), weight / len(examples)
        example = Label("", facts, label.settings, reader.of(facts), label.split)
        for census, values in _columns(trial, example):
            largest: dict[int, int] = {}
            for value, pixels, runs, first in zip(values, counts.pixels, counts.runs, counts.firsts, strict=False):
                if not isinstance(value, int):
                    continue
                extent = census.extents[value]
                extent.pixels += each * pixels
                extent.runs += each * runs
                extent.corners += each * (first == 0)
                extent.weighed += each * (value not in largest)
                if value in largest and (census is trial.colors or value not in trial.settings.ignored):
                    census.merged += each * min(pixels, largest[value])
                largest[value] = max(pixels, largest.get(value, 0))


def _columns(trial: Trial, label: Label) -> list[tuple[Census, Sequence[Number | None]]]:
    columns: list[tuple[Census, Sequence[Number | None]]] = []
    if label.has_values:
        columns.append((trial.ids, label.reading.seen))
    if label.facts.colored:
        columns.append((trial.colors, label.reading.stored))
    elif (palette := label.facts.palette) and not trial.settings.colors:
        columns.append(
            (trial.colors, [int.from_bytes(palette[at : at + 3], "big") for at in range(0, len(palette), 3)])
        )
    return columns


@dataclass(frozen=True)
class Cure:
    cause: str
    changes: dict[str, Any]
    message: str
    advice: str
    """What must change in the training code."""
    is_guess: bool = False
    """It is fitted to the values found, so it would explain nearly any."""
    is_known: bool = False
    """It is a published table, which itself says what is void."""
    extends_map: bool = False
    """Its map holds that of an earlier cure."""


def numbered_colors(colors: Sequence[int]) -> Table:
    return inline_table({color: index for index, color in enumerate(colors)}, "06x")
