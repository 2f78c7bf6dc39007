"""Find the image and the label inside files that hold several arrays, by their keys."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from msgspec import structs

from labelcheck import phrases
from labelcheck.errors import BadInput
from labelcheck.files.address import ArrayKey, Ref
from labelcheck.find import words
from labelcheck.find.draft import Draft
from labelcheck.find.layout import pattern_of
from labelcheck.find.target import Target
from labelcheck.find.tokens import tokens_of, words_in
from labelcheck.formats.table import companions_of, is_container, split_extension
from labelcheck.measure.jobs import ListArrays
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Facts
from labelcheck.model.samples import Dataset
from labelcheck.sampling import spread
from labelcheck.settings import Settings

ArrayShapes = Mapping[str, tuple[int, ...] | None]
_FEW, _MANY = 5, 200
_NAME_THEM = "name the arrays that training reads with --image-key and --label-key"
_ONE_SAMPLE = (
    "a scan reads one sample of each file. Choose another with --image-key and --label-key, "
    "or save each sample as a file of its own"
)


class Keys(NamedTuple):
    images: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    """Further arrays that may be images or labels."""
    further_samples: tuple[str, ...] = ()
    """The arrays of the file's other samples."""
    is_image: bool = False
    """The file holds just one array, and that is called an image."""


@dataclass
class Containers:
    """A loader asks every file for the same keys. So files that are named alike share theirs, and few are opened."""

    keys: dict[str, Keys] = field(default_factory=dict)

    @classmethod
    def of(cls, target: Target, measurer: Measurer) -> "Containers":
        settings, store = target.settings, target.store
        alike = defaultdict(list)
        for path in filter(is_container, target.listing.pictures):
            known = frozenset(words_in(path)) & words.KNOWN
            alike[target.is_excluded(path), known, split_extension(path)[1]].append(path)
        found, seen = cls(), set[str]()

        def shapes_in(paths: Sequence[str]) -> dict[str, ArrayShapes]:
            jobs = (ListArrays(store.resolve(Ref(path))) for path in paths)
            answers = dict(zip(paths, measurer.run(jobs), strict=True))
            seen.update(key for answer in answers.values() for key in answer.shapes)
            return {path: answer.shapes for path, answer in answers.items() if not answer.problem}

        for paths in alike.values():
            found._learn(paths, shapes_in, settings)
        for flag, given in (("--image-key", settings.image_key), ("--label-key", settings.label_key)):
            if seen and not target.is_commit and (unknown := [key for key in given if key not in seen]):
                held = phrases.listing(sorted(seen), 8)
                raise BadInput(f"{flag} {shlex.quote(unknown[0])} names no array; the files hold {held}")
        found._adopt_unread(alike.values())
        return found

    def _learn(
        self, paths: Sequence[str], shapes_in: Callable[[Sequence[str]], Mapping[str, ArrayShapes]], settings: Settings
    ) -> None:
        """A few files must all agree, or most of many. Otherwise each file has its own keys."""
        for most, share in ((_FEW, 1), (_MANY, 0.5), (len(paths) + 1, 1)):
            some = spread(paths, most)
            own = {path: keys_in(shapes, settings) for path, shapes in shapes_in(some).items()}
            votes = Counter(own.values())
            usual = max(votes, key=lambda keys: (votes[keys], bool(keys.labels)), default=None)
            if usual and votes[usual] >= share * len(own) and (share == 1 or votes[usual] > 1):
                self.keys |= dict.fromkeys(paths, usual)
                return
            if not own and most == _MANY:
                return
        self.keys |= own

    def _adopt_unread(self, groups: Iterable[Sequence[str]]) -> None:
        """Where no file of a group opens, it is taken to be like the others, so that its damage is reported."""
        kinds = Counter(self.keys.values())
        if len(kinds) and all(keys.images and keys.labels for keys in kinds):
            for path in (path for paths in groups for path in paths):
                self.keys.setdefault(path, kinds.most_common(1)[0][0])

    @property
    def pairs(self) -> list[str]:
        """The files that hold both an image and its label."""
        return [path for path, keys in self.keys.items() if keys.images and keys.labels]

    def main_array(self, path: str) -> Ref:
        keys = self.keys.get(path, Keys())
        return Ref(path, next(map(ArrayKey, keys.labels + keys.images), None))

    def fill(self, draft: Draft, target: Target) -> None:
        """Gives the references their keys, and notes the arrays that are left."""
        if not self.keys:
            return
        left: dict[tuple[tuple[str, ...], str], list[str]] = defaultdict(list)
        draft.amend = partial(self._with_own_arrays, target.settings)
        for sample in draft.dataset.samples:
            for path in target.included(sample.files):
                keys = self.keys.get(path, Keys())
                for arrays, remedy in ((keys.others, _NAME_THEM), (keys.further_samples, _ONE_SAMPLE)):
                    if arrays:
                        left[arrays, remedy].append(path)
            sample.images = tuple(self._with_keys(sample.images, is_label=False))
            sample.labels = tuple(self._with_keys(sample.labels, is_label=True))
        for (arrays, remedy), paths in left.items():
            files = f"{phrases.plural(len(paths), 'file')} ({pattern_of(paths)})"
            message = f"the arrays {phrases.listing(arrays, 4)} in {files}; {remedy}"
            draft.ledger.not_checked("unread-data", message, len(paths))

    def _with_own_arrays(self, settings: Settings, ref: Ref, facts: Facts) -> Facts:
        """The keys were learnt from a few files. Each label comes with those of its own, which may be more."""
        if len(facts.arrays) < 2 or not (usual := self.keys.get(ref.path)) or ref.member not in usual.labels[:1]:
            return facts
        own = keys_in(dict(facts.arrays), settings)
        known = {*usual.images, *usual.labels, *usual.others, *usual.further_samples}
        more = [key for key in (*own.images, *own.labels, *own.others, *own.further_samples) if key not in known]
        unread = f"{ref.path} also holds {phrases.listing(more, 4)}, unlike the others; {_NAME_THEM}"
        return structs.replace(facts, unread=unread) if more else facts

    def _with_keys(self, refs: Sequence[Ref], *, is_label: bool) -> Iterator[Ref]:
        for ref in refs:
            keys = self.keys.get(ref.path, Keys())
            members = (keys.labels if is_label else keys.images) or keys.labels + keys.images
            yield from [Ref(ref.path, ArrayKey(member)) for member in members] or [ref]


def keys_in(shapes: ArrayShapes, settings: Settings) -> Keys:
    """No keys at all where the file holds just one array, or where nothing tells which is which."""
    points = {key: _label_points(key) for key in shapes if key not in settings.image_key}
    labels = [key for key in settings.label_key if key in shapes]
    if not settings.label_key and any(points.values()):
        labels = [max(points, key=points.__getitem__)]
    rest = [key for key in shapes if key not in labels]
    if labels:
        rest = [key for key in rest if _fits(shapes[key], shapes[labels[0]]) or points.get(key) or _is_image(key)]
    images = [key for key in settings.image_key if key in rest or (key in shapes and key not in labels)]
    if not settings.image_key:
        inputs = [key for key in rest if not points[key] and words.DEMOTING.isdisjoint(words_in(key))]
        # Where each sample has a group, the image is in the label's.
        inputs = [key for key in inputs if labels and _group(key) == _group(labels[0])] or inputs
        named = list(filter(_is_image, inputs))
        # Of `train_images` and `val_images`, the one that is named like the label.
        named.sort(key=lambda key: not (labels and _stem(key) == _stem(labels[0])))
        images = named[:1] or (inputs if labels else [])
    if len(shapes) == 1 or not (images or labels):
        return Keys(is_image=bool(images))
    further = _further_samples(shapes, images, labels)
    taken = {*images, *further}
    others = [key for key in rest if key not in taken and not (settings.label_key and points.get(key))]
    is_told = settings.label_key and settings.image_key
    return Keys(tuple(images), tuple(labels), () if is_told else tuple(others), tuple(further))


def _further_samples(shapes: ArrayShapes, images: Sequence[str], labels: Sequence[str]) -> list[str]:
    """A second label alone is no second sample. It needs an image of its own, if the first has one."""
    left = [key for key in shapes if key not in images and key not in labels]
    sides = [[key for key in left if any(_are_alike(key, own) for own in side)] for side in (images, labels) if side]
    return sorted({key for side in sides for key in side}) if all(sides) else []


def _are_alike(key: str, other: str) -> bool:
    """As `ann/label` and `bob/label`, `labels/ann` and `labels/bob`, or `y_train` and `y_val`."""
    names = [each.rpartition("/")[2] for each in (key, other)]
    if _group(key) and _group(key) == _group(other) and words.ROLE.isdisjoint(words_in(" ".join(names))):
        return not words.ROLE.isdisjoint(words_in(_group(key)))
    one, two = ([t for t in tokens_of(name) if not t.isdecimal() and t not in words.FOLDER_SPLITS] for name in names)
    return one == two and (bool(one) or _group(key) == _group(other))


def _group(key: str) -> str:
    return key.rpartition("/")[0]


def _label_points(key: str) -> float:
    found = set(words_in(key))
    if found & words.PREDICTION:
        return 0
    best = float(key.lower().partition("_")[0] == "y")
    best = max([best, *(words.LABEL.get(word, 0) for word in found)])
    is_second = found & (words.DEMOTING - words.OBJECTS)
    return (best or 1 * bool(found & {"scribble", "instance"})) / (4 if is_second else 1)


def _is_image(key: str) -> bool:
    return key.lower().partition("_")[0] == "x" or not words.IMAGE.isdisjoint(words_in(key))


def _stem(key: str) -> list[str]:
    return [token for token in tokens_of(key) if words.SINGULAR.get(token) not in words.ROLE and token not in "xy"]


def _fits(shape: tuple[int, ...] | None, label: tuple[int, ...] | None) -> bool:
    """Whether it has the label's sides, and perhaps channels."""
    if shape is None or label is None:
        return True
    return (Counter(shape) & Counter(side for side in label if side > 1)).total() >= 2


def add_companions(dataset: Dataset, present: Sequence[str]) -> None:
    """Gives each sample the data files of its headers."""
    if files := set(present):
        for sample in dataset.samples:
            sample.companions = tuple(name for path in sample.files for name in companions_of(path) if name in files)
