"""Mend the few labels that are stored unlike the rest, where what they mean is certain."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from statistics import median
from typing import NamedTuple

import xxhash

from labelcheck.files.address import Ref
from labelcheck.files.overlay import Overlay, Version
from labelcheck.find.source import Source
from labelcheck.find.target import Target
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Facts, Number, View
from labelcheck.model.loader import is_gray
from labelcheck.repair.restating import Restate, can_be_a_model
from labelcheck.settings.options import Settings

_WHITES = frozenset([1, 255, 65535])
_GREY = 0x010101
_CLEARLY = 0.1


class Patch(NamedTuple):
    content: bytes
    was: str
    """How the label was stored."""


class _Plan(NamedTuple):
    label: Ref
    view: View
    table: dict[Number, int]
    model: Ref
    was: str


class _Label(NamedTuple):
    ref: Ref
    facts: Facts
    share: float
    """Of the pixels that are not 0."""

    @property
    def greys(self) -> list[Number] | None:
        """Its values, unless they are real colours or too many."""
        if not self.facts.counts or self.facts.counts.truncated:
            return None
        values = list(self.facts.counts.values)
        if not self.facts.colored:
            return values if self.facts.channels == 1 else None
        return [value // _GREY for value in values] if is_gray(values) and not self.facts.is_wide_color else None

    @property
    def storage(self) -> tuple[str, str]:
        return self.facts.format, self.facts.mode


def _share_drawn(facts: Facts) -> float:
    if not (counts := facts.counts):
        return 0
    return 1 - counts.pixels[0] * (counts.values[0] == 0) / sum(counts.pixels)


def patches_for(source: Source, settings: Settings, measurer: Measurer) -> dict[str, Patch]:
    """By the label's path."""
    dataset = source.dataset
    if dataset.shape_kind or settings.colors or settings.has_own_reader:
        return {}
    plans: list[_Plan] = []
    for slot in range(max((len(sample.labels) for sample in dataset.samples), default=0)):
        refs = list(dict.fromkeys(ref for x in dataset.samples for ref in x.labels[slot : slot + 1] if not ref.key))
        labels = [
            _Label(ref, facts.slim(), _share_drawn(facts))
            for ref, facts in zip(refs, source.facts((ref, "ids") for ref in refs), strict=True)
        ]
        plans += _plans([label for label in labels if not label.facts.problem], settings, source)
    resolve = dataset.store.resolve
    jobs = (Restate(resolve(ref), view, table, resolve(model)) for ref, view, table, model, _ in plans)
    answers = zip(plans, measurer.run(jobs), strict=True)
    return {plan.label.path: Patch(answer.content, plan.was) for plan, answer in answers if not answer.problem}


def _plans(labels: Sequence[_Label], settings: Settings, source: Source) -> Iterator[_Plan]:
    storages = Counter(label.storage for label in labels)
    usual = [label for label in labels if 2 * storages[label.storage] > len(labels) and label.greys is not None]
    if not (model := next((label for label in usual if can_be_a_model(label.facts)), None)):
        return
    white = _white(usual, labels, settings)
    spread = _GREY if model.facts.colored else 1
    most = 1 if model.facts.mode == "1" else 65535 if model.facts.depth > 8 else 255
    for label in (each for each in labels if each.facts.format == model.facts.format and len(each.facts.shape) == 2):
        facts, greys = label.facts, label.greys
        if facts.alpha_only and white:
            (alpha,) = source.facts([(label.ref, "pillow-alpha")])
            levels = alpha.counts.values if alpha.counts else ()
            # The object may as well be the transparent part. The opaque one must be about as large as is usual.
            opaque, middle = _share_drawn(alpha), median(each.share for each in usual)
            is_upright = abs(opaque - middle) + _CLEARLY < abs(1 - opaque - middle)
            if is_upright and ({*levels} == {0, 255} or (white == 255 and not settings.has_ids)):
                table = {level: spread * int(level * white // 255) for level in levels}
                yield _Plan(label.ref, "pillow-alpha", table, model.ref, "a shape in the alpha channel")
        elif (
            greys
            and facts.counts
            and not (facts.alpha or facts.palette or facts.footprint)
            and facts.counts.code not in "fd"
        ):
            top = max(greys)
            is_other_white = white and top != white and top in _WHITES - settings.ignored and {*greys} <= {0, top}
            new = [white if is_other_white and grey else int(grey) for grey in greys]
            is_same_scale = (
                settings.has_ids or facts.depth == model.facts.depth or is_other_white or {*new} <= {0, white}
            )
            if (
                (is_other_white or label.storage != model.storage)
                and is_same_scale
                and 0 <= min(new) <= max(new) <= most
            ):
                was = (
                    f"0 and {top}" if is_other_white else "grey saved as RGB" if facts.colored else f"{facts.depth}-bit"
                )
                table = {old: spread * each for old, each in zip(facts.counts.values, new, strict=True)}
                yield _Plan(label.ref, "ids", table, model.ref, was)


def _white(usual: Sequence[_Label], labels: Sequence[_Label], settings: Settings) -> int:
    """The value of the foreground in most labels. 0 unless there is just one foreground."""
    tops = Counter(max(greys) for label in usual if (greys := label.greys) and max(greys))
    ((white, count),) = tops.most_common(1) or [(0, 0)]
    has_classes = (settings.classes or 2) > 2 or any(len({*(label.greys or ())} - {0}) > 1 for label in labels)
    is_clear = white in _WHITES and 2 * count > tops.total() and not (settings.has_ids and has_classes)
    return int(white) if is_clear and settings.task != "instance" else 0


def patched(target: Target, patches: dict[str, Patch]) -> Target:
    """As if the mended labels had been copied over the originals."""
    versions = {
        path: Version(len(each.content), xxhash.xxh3_64_hexdigest(each.content), partial(bytes, each.content))
        for path, each in patches.items()
    }
    return replace(target, store=Overlay(target.store, versions)) if patches else target
