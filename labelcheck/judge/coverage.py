"""What a scan has checked. An earlier finding is mended only where the same check was made again."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from labelcheck.files import globs
from labelcheck.judge.registry import RULES
from labelcheck.model.samples import Dataset, Sample
from labelcheck.settings.options import Settings

_NO_PART_OF_THE_READING = ("disable", "probe")


def disabled_by_path(settings: Settings, root: str, paths: Collection[str]) -> frozenset[str]:
    """A glob that matches one file of a sample applies to all of it."""
    found = (rules for glob, rules in settings.per_path_disable if any(map(_matcher(glob, root), paths)))
    return frozenset[str]().union(*found)


@cache
def _matcher(glob: str, root: str) -> Callable[[str], bool]:
    return globs.matcher([glob], root, anywhere=True)


@dataclass
class Coverage:
    dataset: Dataset
    settings: Settings
    unread: Collection[str] = ()
    is_declared: bool = True
    """The user or the dataset has said how labels are read, and which ids are valid."""
    is_of_loader: bool = False

    def has_checked(self, name: str, sample: Sample, earlier: Mapping[str, Any]) -> bool:
        """`earlier` are the settings, as they are described in JSON, under which the rule fired."""
        if not (rule := RULES.get(name)) or self.is_disabled(name, sample.files):
            return False
        needed = sample.labels if "reading" in rule.needs else sample.images + sample.labels
        if any(ref.path in self.unread for ref in needed):
            return False
        if self.settings.quick and sample.images and "reading" not in rule.needs:
            return False
        if self.is_of_loader and not earlier.get("probe"):
            return False  # A loader may crop or skip what a scan saw.
        has = {
            "reading": self.is_declared or self._is_like(earlier),
            "whole": self.dataset.whole,
            "pair": sample.is_pair,
            "deep": self.settings.deep,
            "loader": self.is_of_loader,
        }
        if rule.rests_on_a_guess(self.settings) and not self._is_like(earlier):
            return False
        is_same_reader = earlier.get("image_reader") in (None, self._described["image_reader"])
        is_reader_declared = self.is_declared or self.settings.is_chosen("image_reader")
        return (is_same_reader or is_reader_declared) and all(has[need] for need in rule.needs)

    def is_disabled(self, name: str, paths: Collection[str]) -> bool:
        return name in self.settings.disable or name in disabled_by_path(self.settings, self.dataset.root, paths)

    def _is_like(self, earlier: Mapping[str, Any]) -> bool:
        return all(
            earlier.get(key) == value for key, value in self._described.items() if key not in _NO_PART_OF_THE_READING
        )

    @cached_property
    def _described(self) -> dict[str, Any]:
        return self.settings.describe()
