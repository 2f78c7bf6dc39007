"""From pictures to samples, by their names and by the pairs that split files spell out."""

import os
import shlex
from collections.abc import Sequence
from functools import partial

from labelcheck import phrases
from labelcheck.files import globs
from labelcheck.files.paths import name_of
from labelcheck.find import file_kinds, layout, words
from labelcheck.find.contract import hold_pairs_to
from labelcheck.find.draft import Draft, NothingToCheck
from labelcheck.find.layout import pattern_of
from labelcheck.find.listing import Listing
from labelcheck.find.pairing import accounting, learning, reasons, unpaired
from labelcheck.find.pairing.listed_pairs import add_listed_pairs
from labelcheck.find.pairing.pairs import Given, Group, Pairs
from labelcheck.find.pairing.renames import Rename
from labelcheck.find.pairing.scoring import Glance
from labelcheck.find.roles import head_of
from labelcheck.find.split_files import lists_of
from labelcheck.find.target import Target
from labelcheck.find.tokens import Tree, words_in
from labelcheck.formats.table import stem_of
from labelcheck.model.samples import Dataset, Role
from labelcheck.phrases import plural
from labelcheck.settings import Settings


def pair_by_names(target: Target, glance: Glance, pictures: Sequence[str]) -> Draft:
    store, settings = target.store, target.settings
    draft = Draft(Dataset(store, []))
    draft.lists = lists_of(target, draft.ledger)
    pictures = target.included(pictures)
    given = _given_roles(pictures, store.root, settings)
    told = frozenset(role for role, _ in given.values() if _globs(settings)[role])
    pairs = Pairs(Tree(pictures), glance, given, told, edges=settings.task == "edge")
    pinned = _follow_given_rules(pairs, store.root, settings)
    by_pinned_rules = pairs.all_samples
    draft.dataset.faults += add_listed_pairs(draft.lists, pairs)
    settled = set(pairs.by_image)
    learning.learn(pairs)
    unpaired.mark_incomplete(pairs)
    if pinned and not (settings.invocation.flags.keys() & {"images", "labels"}):
        learnt = [group for group in pairs.all_samples if group.images[0] not in settled]
        hold_pairs_to(pinned, by_pinned_rules, learnt, pairs.tree, draft, target)
    lone = unpaired.settle_unpaired(pairs, name_of(store.root))
    if not pairs.samples:
        _require_labels_alone(lone, pairs, store.root, target.listing)
        _refuse_annotated_photos([path for group in lone for path in group.labels], pairs, target)
    accounting.account(draft, pairs)
    draft.dataset.samples += map(Group.as_sample, _with_excluded_partners(lone, pairs, target))
    _doubt_the_settings(draft, pairs, settings)
    return draft


def _with_excluded_partners(lone: list[Group], pairs: Pairs, target: Target) -> list[Group]:
    """Excluded files have no say in the rules. But a file whose partner is one of them leaves with it."""
    if not (lone and target.settings.exclude):
        return lone
    excluded = set(filter(target.is_excluded, target.all_pictures))
    tree = Tree(sorted(excluded.union(path for group in lone for path in group.images + group.labels)))
    rules = {each.candidate.rule for each in pairs.decisions if each.fate is None}
    whole = {
        path: Group((match.image,), match.labels)
        for rule in rules
        for match in rule.apply(tree)
        if not excluded.isdisjoint(paths := (match.image, *match.labels))
        for path in paths
    }
    return [whole.get((group.images or group.labels)[0], group) for group in lone]


def _doubt_the_settings(draft: Draft, pairs: Pairs, settings: Settings) -> None:
    if any(os.path.isabs(pattern) for pattern in settings.labels):  # A config's globs may be older than the data.
        unasked = [path for path, reason in pairs.passed_over.items() if reason is reasons.NOT_ASKED_FOR]
        if outside := list(learning.by_names(unasked).by_label):
            message = f"{plural(len(outside), 'pair')} outside `images` and `labels` ({pattern_of(outside)})"
            draft.ledger.not_checked("unpaired", f"{message}; add them there, or exclude them", len(outside))
    for preset in () if settings.labels else settings.presets:
        for pattern in preset.labels[1:]:
            matches = globs.matcher([pattern], "/", ignore_case=True)
            labels = [path for path in pairs.by_label if pairs.tree.split_of(path) != "test"]
            if labels and not any(map(matches, labels)):
                draft.ledger.not_checked("unpaired", f"the preset trains on {pattern} too, and there are none")


def _follow_given_rules(pairs: Pairs, root: str, settings: Settings) -> list[Rename]:
    """Returns those of the config. They start at its own folder, and may be about files outside this scan."""
    pinned = []
    for text in settings.pair:
        rule, decided = Rename.parse(text), len(pairs.decisions)
        if settings.pair_base is None:
            learning.follow(pairs, rule, "--pair")
            if len(pairs.decisions) == decided:
                raise NothingToCheck(f"--pair {shlex.quote(text)} pairs no files in {root}")
        elif root == settings.pair_base:
            pinned.append(rule)
        elif root.startswith(settings.pair_base + "/"):
            image, label = (side.below(root[len(settings.pair_base) + 1 :]) for side in rule)
            pinned += [Rename(image, label)] if image and label else []
    for rule in pinned:
        learning.follow(pairs, rule, "the config")
    return pinned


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


def _require_labels_alone(samples: list[Group], pairs: Pairs, root: str, listing: Listing) -> None:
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


def _refuse_annotated_photos(labels: Sequence[str], pairs: Pairs, target: Target) -> None:
    """Scans, drawings and screenshots look flat. Only their look makes them labels, and annotations outweigh that."""
    said = {*words_in(name_of(target.store.root)), *pairs.tree.role_words(labels[0])}
    if pairs.given or said & (words.LABEL.keys() | words.INSTANCE):
        return
    stems = set(map(stem_of, labels))
    texts = target.included((*target.listing.texts, *target.listing.others))
    texts = [path for path in texts if file_kinds.extension_of(path) in file_kinds.DOCUMENTS]
    unread = [path for path in texts if stem_of(path) in stems]
    if 2 * len(unread) <= len(stems):
        unread = file_kinds.annotations_among(texts, partial(head_of, target.store))
    if unread:
        raise NothingToCheck(
            f"no label found in {target.store.root} that can be checked. {pattern_of(labels)} seem to be images, whose "
            f"annotations are in a format that is not read: {phrases.listing(unread, 3)}. If they are masks, name them "
            "with --labels.",
            labels,
        )
