"""Finish a dataset of shapes: the ids, the layout's lines, and what became of every other file."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from labelcheck.files.paths import by_folder, folder_of
from labelcheck.find import words
from labelcheck.find.layout import pattern_of
from labelcheck.find.other_files import account_for_other_files
from labelcheck.find.path_samples import PathDataset, PathSample
from labelcheck.find.shapes.export import Export, Search
from labelcheck.find.shapes.label_files import add_backgrounds
from labelcheck.find.shapes.listed import apply_lists
from labelcheck.find.shapes.runs import written_by_training
from labelcheck.find.tokens import split_of, words_in
from labelcheck.formats import split_extension, stem_of
from labelcheck.formats.shapes import SHAPE_FORMATS
from labelcheck.model.findings import Diagnosis
from labelcheck.model.samples import Dataset, Pairing, PassedOver, Sample, Unchecked
from labelcheck.phrases import plural

_EXCLUDE = "--exclude what training does not read"


def complete(export: Export, search: Search, masks: Sequence[str]) -> None:
    """`masks` are the few raster labels that lie beside the shapes."""
    dataset, target = export.dataset, search.target
    is_whole_folder = target.whole and not search.named
    taken = {ref.path for sample in dataset.samples for ref in sample.images}
    others = [path for path in target.listing.pictures if path not in taken]
    if is_whole_folder:
        _account_for_pictures(export, search, [path for path in others if not search.is_excluded(path)], masks)
    if unlisted := [path for sample in apply_lists(export, search) for path in sample.files]:
        dataset.passed_over.append(PassedOver(pattern_of(unlisted), len(unlisted), "not in a split file"))
    if target.settings.exclude:
        dataset.samples = [sample for sample in dataset.samples if not any(map(search.is_excluded, sample.files))]
    _give_ids(dataset.samples)
    dataset.pairings = _pairings(dataset.samples)
    dataset.shape_kind = f"{SHAPE_FORMATS[export.form].name} shapes"
    dataset.whole = target.whole
    dataset.unchecked += target.unchecked
    rest = PathDataset.empty(target.store, target.listing, search.is_excluded, whole=target.whole)
    dataset.strays = rest.strays
    if is_whole_folder:
        dataset.closed_folders = rest.closed_folders
        rest.samples = [PathSample(images=(path,)) for path in taken]
        account_for_other_files(rest, target, export.used, export.among_labels)
        dataset.passed_over += rest.passed_over
        dataset.unchecked += rest.unchecked


def _account_for_pictures(export: Export, search: Search, paths: Sequence[str], masks: Sequence[str]) -> None:
    dataset = export.dataset
    homes = {folder_of(ref.path) for sample in dataset.samples for ref in sample.images}
    is_narrowed = search.target.settings.images or search.target.settings.labels
    if masks:
        _not_checked(dataset, masks, "raster mask", "beside the shapes", _EXCLUDE, ("--labels", pattern_of(masks)))
    groups: dict[str, list[str]] = defaultdict(list)
    plots = written_by_training(paths)
    for folder, files in by_folder(sorted({*paths} - {*masks})).items():
        if folder in homes:
            groups["in no annotation file, so training does not read them"] += files
        elif files[0] in plots:
            groups["written by a training run"] += files
        elif not words.PREDICTION.isdisjoint(words_in(folder)):
            groups["previews or predictions"] += files
        elif is_narrowed:
            groups["outside --images and --labels"] += files
        elif split_of(folder) == "test" and words.LABEL.keys().isdisjoint(words_in(folder)):
            add_backgrounds(export, files)
        else:
            groups[""] += files
    for why, files in groups.items():
        if why:
            dataset.passed_over.append(PassedOver(pattern_of(files), len(files), why))
        else:
            _account_for_unnamed(dataset, files)


def _account_for_unnamed(dataset: Dataset, paths: Sequence[str]) -> None:
    """To exclude them is good advice only if no annotation is meant for them."""
    lacking = {sample.id for sample in dataset.samples if any(each.role == "image" for each in sample.missing)}
    misplaced: list[str] = []
    for files in by_folder(paths).values():
        found = [path for path in files if stem_of(path) in lacking]
        misplaced += found if 2 * len(found) > len(files) else []  # Masks have the names of all the images.
    if misplaced:
        _not_checked(dataset, misplaced, "picture", "with the names of missing images", "move them to the others")
        message = f"{plural(len(misplaced), 'missing image')} may be in another folder: {pattern_of(misplaced)}"
        advice = "If these are the same photos, move them to the folder of the other images."
        dataset.causes.append(Diagnosis("images-misplaced", message, advice, [], 0, 0))
    if rest := sorted({*paths} - {*misplaced}):
        empty = {*dataset.annotation_files} - {ref.path for sample in dataset.samples for ref in sample.labels}
        broken = [path for path, _ in dataset.file_faults if path in empty]
        lacks_train = all("train" not in sample.splits for sample in dataset.samples)
        remedy = _EXCLUDE
        if broken:
            remedy = f"{broken[0]} may name them, so mend that file first"
        elif lacks_train and any(split_of(folder) == "train" for folder in by_folder(rest)):
            remedy = "the annotations of the train split may be missing"
        _not_checked(dataset, rest, "picture", "that no checked annotation names", remedy)


def _not_checked(
    dataset: Dataset, paths: Sequence[str], noun: str, why: str, remedy: str, flags: tuple[str, ...] = ()
) -> None:
    pattern, count = pattern_of(paths), len(paths)
    dataset.passed_over.append(PassedOver(pattern, count, f"{noun}s {why}", is_guess=True))
    dataset.unchecked.append(Unchecked("unpaired", f"{plural(count, noun)} {why} ({pattern}); {remedy}", count, flags))


def _give_ids(samples: list[Sample]) -> None:
    """The image's stem, or where that repeats, as much more as tells them apart."""

    def lead(sample: Sample) -> str:
        if sample.files or not sample.labels:
            return (*sample.files, sample.id)[0]
        return f"{sample.labels[0].path}: {sample.labels[0].member}"

    samples.sort(key=lead)
    for spell in (lambda sample: split_extension(lead(sample))[0] if sample.files else lead(sample), lead):
        repeats = Counter(sample.id for sample in samples)
        for sample in samples if len(repeats) < len(samples) else ():
            if repeats[sample.id] > 1:
                sample.id = spell(sample)


def _pairings(samples: Sequence[Sample]) -> list[Pairing]:
    groups: dict[tuple[bool, bool], tuple[list[str], dict[str, None], list[int]]] = {}
    for sample in samples:
        if sample.images or sample.labels:
            images, labels, count = groups.setdefault((not sample.labels, not sample.images), ([], {}, [0]))
            images += [ref.path for ref in sample.images]
            labels.update((ref.path, None) for ref in sample.labels)
            count[0] += 1
    return [
        Pairing(pattern_of(images) if images else None, pattern_of(list(labels)) if labels else None, count)
        for _, (images, labels, (count,)) in sorted(groups.items())
    ]
