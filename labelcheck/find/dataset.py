"""From a listing to samples, by the names of the files and by split files."""

import os
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence

from labelcheck import phrases
from labelcheck.errors import BadInput
from labelcheck.files import globs
from labelcheck.files.paths import folder_of, name_of
from labelcheck.files.stores import Store
from labelcheck.find import file_kinds, layout, splits
from labelcheck.find.listing import Listing
from labelcheck.find.pairing import accounting, learning, reasons, unpaired
from labelcheck.find.pairing.doubts import doubts
from labelcheck.find.pairing.listed_pairs import add_listed_pairs
from labelcheck.find.pairing.pairs import Given, Pairs
from labelcheck.find.pairing.renames import Rename
from labelcheck.find.pairing.scoring import Glance
from labelcheck.find.path_samples import PathDataset, PathSample
from labelcheck.find.tokens import Tree, split_of
from labelcheck.formats import is_picture, split_extension, stem_of
from labelcheck.model.samples import Role
from labelcheck.settings import Settings


class NothingToCheck(BadInput):
    """No label was found, or none that pairs."""

    def __init__(self, message: str, labels: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.labels = set(labels)


def find_dataset(
    store: Store, listing: Listing, settings: Settings, glance: Glance, *, whole: bool = True
) -> PathDataset:
    is_excluded = settings.exclusion(store.root)
    pictures = [path for path in listing.pictures if not is_excluded(path)] if settings.exclude else listing.pictures
    dataset = PathDataset.empty(store, listing, is_excluded, whole=whole)
    lists = splits.lists_of(listing, settings, store, dataset.unchecked)

    def pair(paths: Sequence[str]) -> tuple[Pairs, list[PathSample]]:
        given = _given_roles(paths, store.root, settings)
        told = frozenset(role for role, _ in given.values() if _globs(settings)[role])
        pairs = Pairs(Tree(paths), glance, given, told, edges=settings.task == "edge")
        _follow_given_rules(pairs, store.root, settings)
        dataset.list_faults += add_listed_pairs(lists, pairs)
        learning.learn(pairs)
        unpaired.mark_incomplete(pairs)
        return pairs, unpaired.settle_unpaired(pairs, name_of(store.root))

    pairs, lone = pair(pictures)
    if len(pictures) < len(listing.pictures) and any(sample.missing for sample in lone):
        # To exclude a file is to exclude its sample, and not to orphan its partner.
        with_excluded = (s.files for s in pair(listing.pictures)[0].all_samples if any(map(is_excluded, s.files)))
        partnered = {path for files in with_excluded for path in files}
        lone = [sample for sample in lone if not (sample.missing and partnered.intersection(sample.files))]
    if not pairs.samples:
        _require_labels_alone(lone, pairs, store.root, listing)

    dataset.samples, unlisted = splits.apply_lists([*pairs.all_samples, *lone], lists, dataset, is_excluded)
    pairs.passed_over.update(dict.fromkeys(unlisted, reasons.NOT_LISTED))
    complete_samples(dataset.samples, pairs.tree)
    accounting.account(dataset, pairs)
    dataset.unchecked += doubts(dataset, pairs, settings)
    return dataset


def dataset_of_files(store: Store, paths: Sequence[str]) -> PathDataset:
    """Files that were named one by one are all checked: as labels, but for those that their names make images."""
    pairs = learning.by_names(paths)
    paired = {path for sample in pairs.all_samples for path in sample.files}
    samples = [*pairs.all_samples, *(PathSample(labels=(path,)) for path in paths if path not in paired)]
    complete_samples(samples, pairs.tree)
    return PathDataset(store, samples, pairings=accounting.pairings(samples, pairs), whole=False)


def _follow_given_rules(pairs: Pairs, root: str, settings: Settings) -> None:
    """A config's rules start at its own folder, and may be about files outside this scan."""
    for text in settings.pair:
        rule, decided = Rename.parse(text), len(pairs.decisions)
        if settings.pair_base is None:
            learning.follow(pairs, rule, "--pair")
            if len(pairs.decisions) == decided:
                raise NothingToCheck(f"--pair {shlex.quote(text)} pairs no files in {root}")
        elif root == settings.pair_base:
            learning.follow(pairs, rule, "the config")
        elif root.startswith(settings.pair_base + "/"):
            image, label = (side.below(root[len(settings.pair_base) + 1 :]) for side in rule)
            if image and label:
                learning.follow(pairs, Rename(image, label), "the config")


def _globs(settings: Settings) -> dict[Role, tuple[str, ...]]:
    return {"image": settings.images, "label": settings.labels}


def _given_roles(pictures: Sequence[str], root: str, settings: Settings) -> Given:
    """Where globs overlap, as `--images . --labels '*_mask.png'`, the label's wins."""
    given: dict[str, tuple[Role, int]] = {}
    for role, patterns in _globs(settings).items():
        hits = [list(filter(globs.matcher([pattern], root), pictures)) for pattern in patterns]
        for slot, (pattern, paths) in enumerate(zip(patterns, hits, strict=True)):
            # A config's globs are absolute. What they name may lie outside the scan, or be kept out of git.
            if not paths and not (os.path.isabs(pattern) and (any(hits) or role == "image")):
                raise NothingToCheck(f"--{role}s {shlex.quote(pattern)} matches no picture in {root}")
            given |= dict.fromkeys(paths, (role, slot if role == "label" else 0))
    hints = next((preset.labels for preset in reversed(settings.presets) if preset.labels), ())
    for slot, pattern in enumerate(() if settings.labels else hints):
        # Matched below the root only: the dataset itself may be in a folder called `edges`.
        matches = globs.matcher([pattern], "/", ignore_case=True)
        given |= {path: ("label", slot) for path in pictures if path not in given and matches(path)}
    return given


def _unread_data(listing: Listing) -> str:
    """A line for each kind of file that may hold the labels, such as an archive."""
    examples = {file_kinds.kind_by_name(path): path for path in listing.others if not file_kinds.is_no_data(path)}
    return "".join(f"\n  {path} was not read ({kind.noun}). {kind.remedy}." for kind, path in examples.items() if kind)


def _require_labels_alone(samples: list[PathSample], pairs: Pairs, root: str, listing: Listing) -> None:
    images = [sample.images[0] for sample in samples if sample.images]
    labels = [sample.labels[0] for sample in samples if sample.labels]
    if not labels:
        found = f"only images ({layout.pattern_of(images)})" if images else "no pictures"
        hint = f" To check an info pickle, name it: {listing.pickles[0]}." if listing.pickles else ""
        hint += _unread_data(listing)
        raise NothingToCheck(f"no label found in {root}, which holds {found}. Say where they are with --labels.{hint}")
    if not images:
        return
    if pairs.refused:
        best = pairs.refused[0]
        raise NothingToCheck(
            f"the names in {root} pair as {best.rule}, but {best.objection}.\n"
            f"  If that rule is right, pass --pair {shlex.quote(str(best.rule))}.\n"
            "  Otherwise name the files with --images and --labels, or scan the folder of labels alone.",
            labels,
        )
    raise NothingToCheck(
        f"{root} holds images and labels, but none of their names pair:\n"
        f"  images: {phrases.listing(images, 3)}\n  labels: {phrases.listing(labels, 3)}\n"
        f"  These were taken for --images {shlex.quote(layout.pattern_of(images))} and "
        f"--labels {shlex.quote(layout.pattern_of(labels))}. If they are the wrong files, pass the right ones.\n"
        "  Otherwise list the pairs in two columns for --split-file, or scan the folder of labels alone.",
        labels,
    )


def complete_samples(samples: list[PathSample], tree: Tree) -> None:
    """Sorts the samples, and gives each a unique id and, unless a list has, a split."""

    def lead(sample: PathSample) -> str:
        return (sample.images or sample.labels or (sample.missing[0].path or "",))[0]

    samples.sort(key=lead)
    as_tuple: dict[str | None, tuple[str, ...]] = {None: ()}
    for sample in samples:
        path = lead(sample)
        sample.id = stem_of(path) if is_picture(path) else path
        if not sample.splits:
            folders = (split_of(folder_of(file)) for file in sample.files)
            split = next(filter(None, folders), None) or tree.split_of(path)
            sample.splits = as_tuple.setdefault(split, (split or "",))
    for spell in (lambda s: split_extension(lead(s))[0], lead, lambda s: f"{lead(s)} + {' + '.join(s.labels)}"):
        repeats = Counter(sample.id for sample in samples)
        if len(repeats) == len(samples):
            break
        for sample in samples:
            if repeats[sample.id] > 1:
                sample.id = spell(sample)
