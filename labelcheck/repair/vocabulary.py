"""Join the classes of a delivery to those of a dataset, by their names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec import structs

from labelcheck.errors import LabelcheckError
from labelcheck.files.paths import folder_of, folders_above
from labelcheck.find.class_files import lists_near_the_top
from labelcheck.model.facts import Facts, Number
from labelcheck.model.loader import VOID_MARKERS
from labelcheck.model.samples import ClassList, Dataset
from labelcheck.settings.options import Settings

VOID, BACKGROUND, FOREGROUND = "(ignored)", "(0)", "(1)"
"""They stand for names where a value has a meaning, and no name."""
_MEANS_VOID = frozenset(["void", "ignore", "ignored", "unlabeled", "unlabelled"])


def spelt(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name.casefold()).strip()


def label_folders(dataset: Dataset) -> set[str]:
    return {folder_of(sample.labels[0].path) for sample in dataset.samples if sample.is_pair}


def lists_for(folders: Iterable[str], lists: Sequence[ClassList]) -> dict[str, list[ClassList]]:
    """The lists above each folder of labels, the nearest first. A list of one batch says nothing about another."""
    homes = defaultdict(list)
    for each in lists:
        for path in each.paths:
            homes[folder_of(path)].append(structs.replace(each, paths=[path]))
    above = {folder: [x for home in folders_above(f"{folder}/") for x in homes[home]] for folder in sorted(folders)}
    bare, other = [folder for folder, own in above.items() if not own], next(filter(None, above.values()), None)
    if bare and other:
        raise LabelcheckError(
            f"nothing names the classes of {bare[0] or '.'}/. If {other[0].paths[0]} holds for it too, copy that there"
        )
    return above


def agreed_names(lists: Sequence[ClassList]) -> dict[int, str]:
    """Of YOLO's ids. Nothing shows which of two lists is stale, so they must not differ."""
    names: dict[int, str] = {}
    for each in lists:
        path, known = each.paths[0], set(map(spelt, names.values()))
        if each.has_blank_lines or sorted(each.names) != list(range(len(each.names))):
            raise LabelcheckError(f"the ids in {path} are not certain. Give it one name a line, with no blank line")
        for number, name in each.names.items():
            if spelt(names[number]) != spelt(name) if number in names else spelt(name) in known:
                other = next(
                    x.paths[0] for x in lists if number in x.names or spelt(name) in map(spelt, x.names.values())
                )
                raise LabelcheckError(f"{path} has {name} as {number}, and {other} does not. Remove the wrong one")
        names |= each.names
    return names


class Theirs:
    """What each stored value of a delivery is called."""

    def __init__(self, dataset: Dataset, settings: Settings, *, may_be_binary: bool) -> None:
        self._settings = settings
        self._is_binary = not settings.has_ids or (
            may_be_binary and not settings.names and (settings.classes or 2) == 2
        )
        is_told = any(map(settings.is_chosen, ("colors", "map", "reduce_zero_label", "preset", "threshold")))
        lists = [] if is_told else [*dataset.class_lists, *(lists_near_the_top(dataset) if settings.has_ids else ())]
        self._lists = lists_for(label_folders(dataset), lists)

    def names_in(self, path: str, facts: Facts) -> dict[Number, str | None]:
        """None for a value that no table explains. The table that lies nearest above the label counts."""
        settings, values = self._settings, facts.counts.values if facts.counts else ()
        own = next(iter(self._lists[folder_of(path)]), None)
        loader = settings.loader_for(path)
        if own:
            colors = [int.from_bytes(facts.palette[3 * place : 3 * place + 3], "big") for place in range(len(values))]
            colors = colors if facts.palette else [int(value) * (1 if facts.colored else 0x010101) for value in values]
            is_painted = facts.colored or (bool(facts.palette or any(colors)) and {*colors} <= own.colors.keys())
            if is_painted and own.colors:
                return dict(zip(values, map(own.colors.get, colors), strict=True))
            ids = [value // 0x010101 if not value % 0x010101 else None for value in values] if facts.colored else values
            return {value: _name(each, own.names, settings) for value, each in zip(values, ids, strict=True)}
        seen = loader.see(values, facts)
        if self._is_binary:
            ends = {0: BACKGROUND, 1 if settings.has_ids else loader.divisor(facts): FOREGROUND}
            return {
                value: ends.get(each) if each is not None else None for value, each in zip(values, seen, strict=True)
            }
        if not settings.names:
            raise LabelcheckError(f"nothing names the classes of {path}. Put a class list or a colour table beside it")
        return {value: _name(each, settings.names, settings) for value, each in zip(values, seen, strict=True)}


def _name(value: Number | None, names: Mapping[int, str], settings: Settings) -> str | None:
    if value in settings.ignored or (value in VOID_MARKERS and value not in names):
        return VOID
    return names.get(value) if isinstance(value, int) else None


class Ours:
    """What a dataset stores for each name, so that its loader arrives at that class."""

    def __init__(self, settings: Settings, model: Facts, labels: Iterable[Facts]) -> None:
        loader = settings.loader
        used = Counter(
            value for facts in labels if facts.counts and facts.mode == model.mode for value in facts.counts.values
        )
        possible: Sequence[Number] = (
            [*(settings.colors.ids if settings.colors else ())] if model.colored else range(256)
        )
        if model.palette and settings.colors:
            raise LabelcheckError("--like cannot write labels whose palette is read through --colors")
        values = [*(value for value, _ in used.most_common()), *possible]
        stored = {
            seen: int(value) for value, seen in reversed(list(zip(values, loader.see(values, model), strict=True)))
        }
        ids: dict[str, Number] = {
            spelt(part): key for key, name in settings.names.items() for part in name.split(" + ")
        }
        self.is_binary = not settings.has_ids or (not ids and (settings.classes or max(used) + 1) == 2)
        if self.is_binary:
            white = 1 if settings.has_ids else loader.divisor(model)
            ids = {name: key and white for name, key in ids.items() if key in (0, 1)} | {
                BACKGROUND: 0,
                FOREGROUND: white,
            }
        elif not ids:
            raise LabelcheckError(
                "nothing names the classes of the dataset after --like. Put a class_names.txt at its top"
            )
        if settings.ignored:
            ids = dict.fromkeys([VOID, *_MEANS_VOID], max(settings.ignored)) | ids
        self.stored = {name: stored[key] for name, key in ids.items() if key in stored}
        self.names = list(settings.names.values()) or ["a background and a foreground, without names"]
