"""Which changes of a label look like accidents, and what many of them share."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os.path import commonprefix
from typing import NamedTuple

from labelcheck import phrases
from labelcheck.files.paths import folder_of, name_of
from labelcheck.model.changes import Transition, Value
from labelcheck.model.samples import Sample
from labelcheck.model.shapes import Fault
from labelcheck.settings.options import Settings

_NEARLY_ALL, _MOST = 0.9, 0.8
_MANY = 2


class Relabelled(NamedTuple):
    sample: Sample
    path: str
    transitions: Sequence[Transition]
    """With those from a value to itself."""
    has_other_image: bool = False
    """Then it may be another scene. Only what keeps the old outlines is a sign."""


class _Flows:
    """Where each class of one label went."""

    def __init__(self, transitions: Iterable[Transition], settings: Settings) -> None:
        self._settings = settings
        self.goes: dict[Value, Counter[Value]] = defaultdict(Counter)
        for each in transitions:
            self.goes[each.old][each.new] += each.shapes or each.pixels
        self.now = {value for flows in self.goes.values() for value in flows}
        classes = [value for value in self.goes if self._is_class(value)]
        wholly = {value: self.goes[value].most_common(1)[0] for value in classes}
        self.moves = {
            value: new
            for value, (new, amount) in wholly.items()
            if new != value and self._is_class(new) and amount >= _NEARLY_ALL * self.goes[value].total()
        }
        """The classes that have become another one, nearly whole."""
        self.kept = [value for value in classes if 2 * self.goes[value][value] > self.goes[value].total()]
        others = [value for value in self.goes if value in self.now]
        self.stays = sum(self.goes[value][value] for value in others) / max(
            1, sum(self.goes[x].total() for x in others)
        )
        """The share of the classes that are still there which is as it was. Another sample's label has little."""
        self.lost = [value for value in classes if value not in self.now]

    def _is_class(self, value: Value) -> bool:
        """To repaint an invalid id is a repair."""
        if not isinstance(value, int | float):
            return value is not None and not value.startswith("#")
        if not self._settings.has_ids:
            return value in (0, 1)
        return self._settings.loader.fate(value, 1) == "fine"

    @property
    def swaps(self) -> set[frozenset[Value]]:
        return {frozenset(move) for move in self.moves.items() if self.moves.get(move[1]) == move[0]}


def find_faults(
    labels: Sequence[Relabelled], settings: Settings, *, are_shapes: bool
) -> Iterator[tuple[Relabelled, Fault]]:
    flows = [_Flows(label.transitions, settings) for label in labels]
    # A label that holds just one of two swapped classes shows it only beside the others.
    swaps = set[frozenset[Value]]().union(*(each.swaps for each in flows))

    def named(value: Value) -> str:
        return phrases.class_name(value or 0, settings.names) if settings.has_ids else f"{value:g}"

    def listed(values: Iterable[Value], joint: str) -> str:
        return joint.join(map(named, sorted(values, key=lambda value: (isinstance(value, str), value))))

    for label, own in zip(labels, flows, strict=True):
        swapped = sorted({listed(move, " and ") for move in map(frozenset, own.moves.items()) if move in swaps})
        is_renumbered = len({*own.moves.values()} - {*own.kept}) >= max(2, len(own.kept), len(own.goes) / 2)
        had_content = len(own.goes.keys() - {None}) > (not are_shapes)
        if had_content and (own.now == {None} if are_shapes else len(own.now) == 1):
            left = "no shape" if are_shapes else f"only {listed(own.now, '')}"
            if not label.has_other_image:
                yield label, Fault("label-blanked", f"{left} is left")
        elif settings.task == "instance":
            continue
        elif swapped:
            yield label, Fault("classes-swapped", f"{phrases.listing(swapped, 3)} changed places")
        elif is_renumbered:
            moves = [f"{named(old)} became {named(new)}" for old, new in own.moves.items()]
            yield label, Fault("classes-swapped", f"the classes have other ids: {phrases.listing(sorted(moves), 3)}")
        elif own.lost and own.kept and own.stays >= _MOST and settings.has_ids:
            yield label, Fault("class-erased", f"{listed(own.lost, ', ')} {'is' if len(own.lost) == 1 else 'are'} gone")


def shared_by_many(faults: Iterable[tuple[Relabelled, Fault]], every: Sequence[str], noun: str) -> list[str]:
    """`every` holds the paths of all samples. What the others have too says nothing."""
    groups: dict[str, list[str]] = defaultdict(list)
    for label, fault in faults:
        groups[fault.message.partition(":")[0]].append(lead_of(label.sample) if label.sample.labels else label.path)
    many = sorted((item for item in groups.items() if len(item[1]) >= _MANY), key=lambda item: -len(item[1]))
    return [f"{said} in {phrases.plural(len(paths), noun)}{_in_common(paths, every)}" for said, paths in many]


def lead_of(sample: Sample) -> str:
    return next(iter(sample.label_files or sample.files), sample.id)


def _in_common(paths: Sequence[str], every: Sequence[str]) -> str:
    folder = "/".join(commonprefix([folder_of(path).split("/") for path in paths]))
    start = commonprefix([name_of(path) for path in paths]).rstrip("0123456789")
    end = commonprefix([name_of(path)[::-1] for path in paths])[::-1].lstrip("0123456789")
    traits = [f"lie in {folder}/"] * (bool(folder) and not all(path.startswith(f"{folder}/") for path in every))
    traits += [f"begin with {start}"] * (not all(name_of(path).startswith(start) for path in every))
    traits += [f"end in {end}"] * (not all(path.endswith(end) for path in every))
    return f", which all {' and '.join(traits)}" if traits else f", from {name_of(min(paths))} to {name_of(max(paths))}"


def renumbering(old: Mapping[int, str], new: Mapping[int, str]) -> dict[Value, Value]:
    """The new id of each class that the class list has moved."""
    olds, news = ({key: name.casefold() for key, name in names.items()} for names in (old, new))
    ids = {name: key for key, name in news.items() if olds.get(key) != name}
    return {key: ids[name] for key, name in olds.items() if news.get(key) != name and name in ids}
