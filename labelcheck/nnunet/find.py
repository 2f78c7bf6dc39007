"""An nnU-Net dataset as a source: its samples."""

import os
from collections.abc import Sequence

from labelcheck import phrases
from labelcheck.errors import BadInput
from labelcheck.files import globs
from labelcheck.files.address import Ref
from labelcheck.files.paths import common_folder, joined
from labelcheck.files.stores import Store
from labelcheck.find import folder
from labelcheck.find.containers import add_companions
from labelcheck.find.draft import Draft
from labelcheck.find.layout import pattern_of
from labelcheck.find.listing import Listing
from labelcheck.find.roles import damage_of
from labelcheck.find.split_files import named_lists
from labelcheck.find.splits.resolving import Resolver
from labelcheck.find.target import Target
from labelcheck.measure.measurer import Measurer
from labelcheck.model.samples import Dataset, Sample
from labelcheck.model.shapes import Fault
from labelcheck.nnunet.cases import find_cases
from labelcheck.nnunet.description import read_description
from labelcheck.nnunet.implied import implied_settings
from labelcheck.settings import Settings


def find(target: Target, measurer: Measurer) -> Draft | None:
    settings = target.settings
    if not (settings.description and settings.has_ids):
        return None
    if draft := _cases(target):
        first_image = next(iter(draft.dataset.samples[0].image_files), "")
        add_companions(draft.dataset, target.listing.others)
    else:
        draft, first_image = folder.find(target, measurer), ""
    draft.implied = implied_settings(draft, settings, first_image)
    return draft


def _cases(target: Target) -> Draft | None:
    """None if the files are to be paired by their names instead."""
    settings, store, listing, name = target.settings, target.store, target.listing, target.settings.description
    if not store.state(name)[0] and name not in listing.texts:
        return None
    if damage := damage_of(store, name):
        raise BadInput(f"{store.locate(name)}: {damage.message}")
    description = read_description(store, name)
    cases = find_cases(description, store, listing)
    training = [sample for sample in cases.samples if sample.split == "train"]
    has_both = any(sample.images for sample in training) and any(sample.labels for sample in training)
    if not (has_both or description.cases) or not _globs_agree(training, listing, settings, store.root):
        return None
    draft = Draft(Dataset(store, cases.samples, description=name), is_ordered=True)
    taken = {path for sample in cases.samples for path in sample.files}
    if unread := target.included(path for path in listing.pictures if path not in taken):
        message = f"{phrases.plural(len(unread), 'picture')} that nnU-Net does not read ({pattern_of(unread)})"
        draft.ledger.doubt(unread, f"in no case of {name}", f"{message}; if that is meant, --exclude them")
    if settings.split_file:
        resolver = Resolver(sorted(taken.union(filter(target.is_excluded, listing.pictures))))
        draft.lists = named_lists(settings.split_file, store, resolver)
    _take_in_outside_files(draft.dataset, is_commit=target.is_commit)
    draft.kinds = {sample.images[0].path: sample.split for sample in draft.dataset.samples if sample.images}
    faults = (Fault("invalid-description", text) for text in (*description.faults, *cases.faults))
    draft.dataset.faults += [(draft.dataset.description, fault) for fault in faults]
    return draft if draft.dataset.samples else None


def _globs_agree(training: Sequence[Sample], listing: Listing, settings: Settings, root: str) -> bool:
    """Whether `images` and `labels`, as `init` stores them, name the description's own cases."""
    images, labels = [p for s in training for p in s.image_files], [p for s in training for p in s.label_files]
    for patterns, paths in ((settings.images, images), (settings.labels, labels)):
        if patterns:
            matches = globs.matcher(patterns, root)
            folders = {"imagesTs", "labelsTs", *map(os.path.dirname, paths)}
            others = (path for path in listing.pictures if os.path.dirname(path) not in folders)
            if not all(map(matches, paths)) or any(map(matches, others)):
                return False
    return True


def _take_in_outside_files(dataset: Dataset, *, is_commit: bool) -> None:
    """Moves the root up to the folder that holds every case, so that no path leaves it."""
    outside = [path for sample in dataset.samples for path in sample.files if os.path.isabs(path)]
    if is_commit:  # They are in no commit.
        dataset.samples = [sample for sample in dataset.samples if not any(map(os.path.isabs, sample.files))]
    if is_commit or not outside:
        return
    home = dataset.root
    dataset.store = Store(common_folder([home, *map(os.path.dirname, outside)]))

    def moved(ref: Ref) -> Ref:
        return Ref(joined(home, ref.path).removeprefix(dataset.store.locate("")))

    for sample in dataset.samples:
        sample.images, sample.labels = tuple(map(moved, sample.images)), tuple(map(moved, sample.labels))
    dataset.description = moved(Ref(dataset.description)).path
