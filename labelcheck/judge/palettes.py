"""Tell palettes and colour tables that give one colour different meanings."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

from labelcheck.judge.subjects import Label
from labelcheck.model.samples import ClassList

Holder = TypeVar("Holder")
_MOST_COLORS = 256
"""With more in all, the palettes are those of photos or of blurred pictures."""
_Entries = frozenset[tuple[int, bytes]]
"""The ids that a label uses, each with its colour."""


class Palettes(Generic[Holder]):
    def __init__(self) -> None:
        self._owners: dict[_Entries, list[Holder]] = defaultdict(list)
        self._files: Counter[tuple[int, bytes]] = Counter()

    def add(self, label: Label, owner: Holder, times: int = 1) -> None:
        settings, palette = label.settings, label.facts.palette
        if palette and settings.task == "segmentation" and not settings.colors:
            colors = (palette[at : at + 3] for at in range(0, len(palette), 3))
            entries = frozenset(zip(map(int, label.reading.stored), colors, strict=False))
            self._owners[entries].append(owner)
            self._files.update(dict.fromkeys(entries, times))

    @property
    def colors(self) -> int:
        return len({color for _, color in self._files})

    def conflicts(self) -> Iterator[tuple[Holder, bytes, int, int]]:
        """Each label that departs from the others, with a colour, its id there, and its usual id."""
        if self.colors > _MOST_COLORS:
            return
        ids, colors = defaultdict(list), defaultdict(set)
        for (number, color), _ in sorted(self._files.items(), key=lambda item: (-item[1], item[0])):
            ids[color].append(number)
            colors[number].add(color)
        for entries, owners in self._owners.items():
            own = Counter(color for _, color in entries)
            for number, color in sorted(entries):
                usual = ids[color][0]
                # One palette for all may give two ids one colour. Then neither id has another colour anywhere.
                if number != usual and own[color] == 1 and len(colors[number] | colors[usual]) > 1:
                    yield from ((owner, color, number, usual) for owner in owners)
                    break

    def are_the_classes(self, classes: int | None, ignored: int) -> bool:
        """Whether the colours may be what the labels mean. If there are more of them, they only decorate the ids."""
        return classes is not None and self.colors <= classes + max(ignored, 1)


def color_clash(lists: Sequence[ClassList]) -> tuple[int, tuple[ClassList, ClassList]] | None:
    """A colour that two tables give to different classes, with those tables."""
    firsts: dict[int, ClassList] = {}
    for each in lists:
        for color, name in each.colors.items():
            if (first := firsts.setdefault(color, each)).colors[color].lower() != name.lower():
                return color, (first, each)
    return None
