"""The sources whose labels are pictures or arrays: a folder, and files that were named one by one."""

from collections.abc import Sequence
from contextlib import suppress

from labelcheck.files import globs
from labelcheck.files.address import Ref
from labelcheck.find.by_names import pair_by_names
from labelcheck.find.containers import Containers, add_companions
from labelcheck.find.draft import Draft, NothingToCheck
from labelcheck.find.layout import pattern_of
from labelcheck.find.pairing import learning
from labelcheck.find.pairing.pairs import Group
from labelcheck.find.pairing.scoring import Glance
from labelcheck.find.split_files import lists_of
from labelcheck.find.target import Target
from labelcheck.find.tokens import Tree
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Look
from labelcheck.model.samples import Dataset, Sample
from labelcheck.phrases import plural


def find(target: Target, measurer: Measurer) -> Draft:
    containers = Containers.of(target, measurer)

    def glance(paths: Sequence[str]) -> list[Look | None]:
        refs = map(containers.main_array, paths)
        return [facts.look for facts in measurer.facts(target.store, ((ref, "glance") for ref in refs))]

    draft = _with_own_labels(target, containers, glance) or pair_by_names(target, glance, target.listing.pictures)
    containers.fill(draft, target)
    add_companions(draft.dataset, target.listing.others)
    return draft


def find_named(target: Target, measurer: Measurer) -> Draft | None:
    """Each file is checked: as a label, unless its name makes it an image."""
    if not target.scope.files_only:
        return None
    pictures, containers = target.listing.pictures, Containers.of(target, measurer)
    pairs, packed = learning.by_names(pictures), set(containers.pairs)
    paired = {path for group in pairs.all_samples for path in (*group.images, *group.labels, *group.rivals)}
    lone = [Group((path,) * (path in packed), (path,)) for path in pictures if path not in paired]
    samples = list(map(Group.as_sample, (*pairs.all_samples, *lone)))
    draft = Draft(Dataset(target.store, samples, whole=False), splits_by_name=pairs.tree.stem_splits)
    containers.fill(draft, target)
    return draft


def _with_own_labels(target: Target, containers: Containers, glance: Glance) -> Draft | None:
    """Files that hold both an image and its label need no partner.

    None if there is no such file, or if the user has said that the images and the labels are apart.
    """
    packed = target.included(containers.pairs)
    for patterns in filter(None, (target.settings.images, target.settings.labels)):
        packed = list(filter(globs.matcher(patterns, target.store.root), packed))
    if not packed:
        return None
    rest, draft = sorted(set(target.listing.pictures).difference(packed)), None
    with suppress(NothingToCheck):
        draft = pair_by_names(target, glance, rest)
    if draft is None or not draft.pairs:
        draft = Draft(Dataset(target.store, []))
        draft.lists = lists_of(target, draft.ledger)
        _add_images_alone(draft, target.included(rest), containers)
    draft.dataset.samples += [Sample((Ref(path),), (Ref(path),)) for path in packed]
    draft.splits_by_name = Tree(sorted({path for each in draft.dataset.samples for path in each.files})).stem_splits
    return draft


def _add_images_alone(draft: Draft, paths: list[str], containers: Containers) -> None:
    """As a test set has them. What else there is counts as unchecked."""
    images = {path for path in paths if (keys := containers.keys.get(path)) and (keys.images or keys.is_image)}
    draft.dataset.samples += [Sample((Ref(path),)) for path in sorted(images)]
    if others := [path for path in paths if path not in images]:
        why = "beside files that hold their own labels"
        message = f"{plural(len(others), 'file')} in {pattern_of(others)}: {why}"
        draft.ledger.doubt(others, why, f"{message}. If they are data, scan them by themselves; if not, --exclude them")
