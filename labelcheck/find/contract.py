"""What a config pins is a contract. A bare scan adapts to the files that it finds, and a gate must not."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence

from labelcheck.files.paths import by_folder, folders_above, relative
from labelcheck.find.draft import Draft
from labelcheck.find.listing import files_of
from labelcheck.find.pairing.pairs import Group
from labelcheck.find.pairing.renames import Rename
from labelcheck.find.roles import EMPTY, damage_of
from labelcheck.find.target import Target
from labelcheck.find.tokens import Tree
from labelcheck.formats.table import split_extension
from labelcheck.model.findings import Told
from labelcheck.model.samples import Missing
from labelcheck.model.shapes import Fault
from labelcheck.phrases import listing, plural
from labelcheck.settings.config import CONFIG_NAME

_ADVICE = "If the change is meant, change your loader too, and edit the config"


def hold_to_pins(draft: Draft, target: Target) -> None:
    """The splits, the files that must be there, and the format. The labels' facts show a mask's encoding."""
    dataset, settings, config = draft.dataset, target.settings, _config(target)
    if target.scope.starts != ("",):
        return
    for split in settings.splits:
        if not any(sample.labels and split in sample.splits for sample in dataset.samples):
            dataset.faults.append((config, _breach(f"it pins the split {split}, and no label is in it")))
    if settings.requires:
        files = files_of(target.listing)
        present = {*files, *(above for folder in by_folder(files) for above in folders_above(f"{folder}/"))}
        for path in settings.requires:
            if posixpath.normpath(path) not in present and not target.is_excluded(path):
                dataset.faults.append((config, _breach(f"it requires {path}, which is not there", is_absence=True)))
            elif (
                path in target.listing.texts
                and path not in dict(dataset.faults)
                and damage_of(target.store, path) is EMPTY
            ):
                dataset.faults.append((path, _breach("it is empty, and the config requires it")))
    if settings.encoding and dataset.format and dataset.format.name not in settings.encoding:
        message = f"it pins labels that are {listing(settings.encoding)}, and these are {dataset.format.name}"
        dataset.faults.append((config, _breach(message)))


def hold_pairs_to(
    rules: Sequence[Rename], made: Sequence[Group], learnt: Sequence[Group], tree: Tree, draft: Draft, target: Target
) -> None:
    """`made` are the pairs that the config's rules gave. `learnt` were found without them, so the loader may not."""
    for group, why in misspelt(rules, made):
        group.missing += (Missing("label", why),)
    moved = 0
    for group in learnt:
        image, label = tree.names[group.images[0]], tree.names[group.labels[0]]
        if rule := next((rule for rule in rules if rule.image.key_of(image) is not None), None):
            group.missing += (Missing("label", f"at {rule.label}, where the config looks; it is at {label.path}"),)
        elif rule := next((rule for rule in rules if rule.label.key_of(label) is not None), None):
            group.missing += (Missing("image", f"at {rule.image}, where the config looks; it is at {image.path}"),)
        moved += rule is not None
    if moved:
        message = f"the files of {plural(moved, 'sample')} are not where the config's `pair` rule looks"
        draft.dataset.causes.append(("layout-changed", Told(message, f"Move them back. {_ADVICE}.")))
    is_everything = target.store.root == target.settings.pair_base and target.scope.starts == ("",)
    if is_everything and not moved and not target.settings.invocation.flags.keys() & {"exclude", "split_file"}:
        for rule in rules:
            if not any(rule.image.key_of(tree.names[group.images[0]]) is not None for group in made):
                has_labels = next(rule.label.read(tree), None) is not None
                breach = _breach(f"its rule '{rule}' pairs no files", is_absence=has_labels)
                draft.dataset.faults.append((_config(target), breach))


def misspelt(rules: Sequence[Rename], groups: Sequence[Group]) -> Iterator[tuple[Group, str]]:
    """The pairs that fit a rule only in another letter case. Pairing takes them, and a loader on Linux does not."""
    spellings = list(map(_Spelling, rules))
    endings = {group.labels[0].rpartition(".")[2] for group in groups}
    for group in groups:
        image, label = group.images[0], group.labels[0]
        ending = label.rpartition(".")[2]
        verdicts = {spelling.fits(image, label) for spelling in spellings}
        if (False in verdicts and True not in verdicts) or (ending != ending.lower() and ending.lower() in endings):
            yield group, f"as the config's rule spells it: {label} fits only in another letter case"


class _Spelling:
    def __init__(self, rule: Rename) -> None:
        texts = (re.escape(split_extension(str(side))[0]) for side in rule)
        self._patterns = [text.replace(r"\{\}", "([^/]+)").replace(r"\*", "[^/]+") + r"\.[^/]+" for text in texts]
        self._exact = list(map(re.compile, self._patterns))

    def fits(self, image: str, label: str) -> bool | None:
        """None where the pair differs from the rule by more than letter case."""
        paths = [f"{split_extension(path)[0]}.x" for path in (image, label)]
        exact = [pattern.fullmatch(path) for pattern, path in zip(self._exact, paths, strict=True)]
        found = [a or re.fullmatch(b, path, re.I) for a, b, path in zip(exact, self._patterns, paths, strict=True)]
        if not (found[0] and found[1]):
            return None
        one, other = ("".join(match.groups()) for match in (found[0], found[1]))
        return all(exact) and (one == other or one.casefold() != other.casefold())


def _config(target: Target) -> str:
    path = target.settings.config_file or CONFIG_NAME
    return relative(path, target.store.root) if target.store.is_local else os.path.basename(path)


def _breach(message: str, *, is_absence: bool = False) -> Fault:
    return Fault("config-mismatch", f"{message}. {_ADVICE}", is_absence=is_absence)
