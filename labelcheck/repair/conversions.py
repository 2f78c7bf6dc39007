"""How the labels of a delivery become labels of another dataset: masks, or shapes with a file for each image."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from labelcheck import phrases
from labelcheck.errors import LabelcheckError
from labelcheck.files.address import Ref
from labelcheck.files.paths import folder_of
from labelcheck.find.source import FileSource
from labelcheck.formats.opening import open_file
from labelcheck.formats.refusals import Budget
from labelcheck.model.facts import Facts, Problem
from labelcheck.model.samples import ClassList, Dataset
from labelcheck.model.shapes import Shapes
from labelcheck.repair.restating import Restate, can_be_a_model
from labelcheck.repair.rewriting import Written
from labelcheck.repair.vocabulary import Ours, Theirs, agreed_names, label_folders, lists_for, spelt
from labelcheck.sampling import spread
from labelcheck.settings.options import Settings
from labelcheck.shapes.per_image import FilePerImage
from labelcheck.workers.jobs import FileJob, Job

_MOST_MODELS = 200
Table = dict[Any, Any]
"""From what a delivered label holds, to what is stored: values of pixels, or classes of shapes."""


class Conversion(Protocol):
    names: list[str]
    """The classes of the dataset that the delivery is to join."""

    def names_in(self, path: str, facts: Facts) -> Mapping[Any, str] | Problem:
        """What each value of a delivered label is called, or why that label cannot join."""

    def stored(self, name: str) -> int | str | None: ...

    def job(self, label: Ref, table: Table, image: str) -> Job[Written]:
        """`image` is the path that the photo will have, from the label's folder."""


def conversion_of(home: FileSource, ours: Settings, delivery: Dataset, theirs: Settings) -> Conversion:
    kinds = [dataset.format or dataset.shape_kind or None for dataset in (home.dataset, delivery)]
    for dataset, kind in zip((home.dataset, delivery), kinds, strict=True):
        pairs = [sample for sample in dataset.samples if sample.is_pair]
        if kind and not isinstance(kind, FilePerImage):
            raise LabelcheckError(
                f"--like cannot merge the {dataset.shape_kind} of {dataset.root} into another file. Scan the "
                "delivery, merge it yourself, and run `labelcheck diff`"
            )
        if not pairs:
            raise LabelcheckError(f"--like needs image files with their labels, and {dataset.root} has no such pair")
        if odd := next((sample for sample in pairs if len(sample.images) + len(sample.labels) > 2), None):
            raise LabelcheckError(f"--like needs one image and one label a sample, not {phrases.listing(odd.files, 3)}")
    if _kind_of(home.dataset) != _kind_of(delivery):
        raise LabelcheckError(f"--like does not turn {_kind_of(delivery)} into {_kind_of(home.dataset)}")
    for key, value in sorted(delivery.skeleton - home.dataset.skeleton):
        if own := dict(home.dataset.skeleton).get(key):
            raise LabelcheckError(f"the delivery has other keypoints: its {key} is {value}, and yours is {own}")
    labels = [sample.labels[0] for sample in home.dataset.samples if sample.is_pair]
    if isinstance(format := kinds[0], FilePerImage):
        return _OfShapes(home, labels, format, delivery)
    return _OfMasks(home, spread(labels, _MOST_MODELS), ours, delivery, theirs)


def _kind_of(dataset: Dataset) -> str:
    return f"{dataset.format.name} shapes" if dataset.format else "masks"


def _unnamed(rule: str, values: Sequence[str]) -> Problem:
    return Problem(rule, f"its table does not name {phrases.listing(values, 3)}")


class _OfMasks:
    def __init__(
        self, home: FileSource, refs: Sequence[Ref], ours: Settings, delivery: Dataset, theirs: Settings
    ) -> None:
        labels = dict(zip(refs, home.facts((ref, "ids") for ref in refs), strict=True))
        usual = Counter(facts.mode for facts in labels.values()).most_common(1)[0][0]
        if not (model := next((ref for ref, x in labels.items() if x.mode == usual and can_be_a_model(x)), None)):
            raise LabelcheckError(f"--like writes flat PNG, TIFF or BMP labels, and {refs[0].path} is none")
        self._model, self._ours = home.dataset.store.resolve(model), Ours(ours, labels[model], labels.values())
        self._theirs = Theirs(delivery, theirs, may_be_binary=self._ours.is_binary)
        self.names = self._ours.names

    def names_in(self, path: str, facts: Facts) -> Mapping[Any, str] | Problem:
        names = self._theirs.names_in(path, facts)
        if unknown := [value for value, name in names.items() if not name]:
            if facts.colored:
                return _unnamed("unknown-color", [f"#{int(value):06x}" for value in unknown])
            return _unnamed("class-out-of-range", list(map(str, unknown)))
        return {value: name for value, name in names.items() if name}

    def stored(self, name: str) -> int | None:
        return self._ours.stored.get(spelt(name))

    def job(self, label: Ref, table: Table, image: str) -> Job[Written]:
        return Restate(label, "ids", table, self._model)


class _Relabel(FileJob, frozen=True):
    format: FilePerImage
    table: Table
    image: str

    def run(self, budget: Budget) -> Written:
        with open_file(self.file) as file:
            return Written(content=self.format.relabelled(file.read(), self.table, self.image))


class _OfShapes:
    def __init__(self, home: FileSource, refs: Sequence[Ref], format: FilePerImage, delivery: Dataset) -> None:
        self._format, self._kinds, used = format, set[str](), Counter[str]()
        for facts in home.facts((ref, "ids") for ref in refs):
            self._kinds.update(_kinds_in(shapes := facts.shapes or Shapes()))
            used.update(str(use.label) for use in shapes.uses)
        classes: list[tuple[str, int | str]]
        if format.takes_classes:
            classes = [(name, number) for number, name in _named(home.dataset, home.dataset.class_lists).items()]
            lists = lists_for(label_folders(delivery), delivery.class_lists)
            self._listed = {folder: _named(delivery, own or delivery.class_lists) for folder, own in lists.items()}
        else:
            classes = [(name, name) for name in (*dict(used.most_common()), *home.dataset.class_names.values())]
        self.names = list(dict.fromkeys(name for name, _ in classes))
        # Two ids of one name cannot be told apart, so that name is lacking.
        repeats = Counter(spelt(name) for name, _ in classes if format.takes_classes)
        self._stored = {spelt(name): value for name, value in reversed(classes) if repeats[spelt(name)] < 2}

    def names_in(self, path: str, facts: Facts) -> Mapping[Any, str] | Problem:
        shapes = facts.shapes or Shapes()
        # Beside one box, Ultralytics drops all polygons of a dataset.
        if odd := [*shapes.unread, *sorted(_kinds_in(shapes) - self._kinds if self._kinds else ())]:
            return Problem("odd-label", f"it holds {odd[0]}, and yours hold {phrases.listing(sorted(self._kinds))}")
        if not self._format.takes_classes:
            return {use.label: str(use.label) for use in shapes.uses}
        names = self._listed[folder_of(path)]
        unknown = [str(number) for number in shapes.classes if number not in names]
        return _unnamed("class-out-of-range", unknown) if unknown else {each: names[each] for each in shapes.classes}

    def stored(self, name: str) -> int | str | None:
        return self._stored.get(spelt(name))

    def job(self, label: Ref, table: Table, image: str) -> Job[Written]:
        return _Relabel(label, self._format, table, image)


def _kinds_in(shapes: Shapes) -> set[str]:
    posed = {f"keypoints in rows of {pose.columns} columns" for pose in shapes.poses}
    return posed or {f"{kind}{'es' if kind.endswith('x') else 's'}" for kind in shapes.kinds}


def _named(dataset: Dataset, lists: Sequence[ClassList]) -> dict[int, str]:
    try:
        names = agreed_names(lists)
    except LabelcheckError as error:
        raise LabelcheckError(f"in {dataset.root}, {error}") from None
    if not names:
        raise LabelcheckError(f"nothing names the classes of {dataset.root}. Put a data.yaml or a classes.txt on top")
    return names
