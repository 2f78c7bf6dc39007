"""From a source's draft to a dataset: the lists, `--exclude`, ids, the layout's lines, and a fate for every file."""

from collections import Counter
from collections.abc import Mapping, Sequence

from labelcheck.files.paths import folder_of
from labelcheck.find.class_files import read_class_files
from labelcheck.find.contract import hold_to_pins
from labelcheck.find.draft import Draft, NothingToCheck
from labelcheck.find.dvc import account_for_dvc
from labelcheck.find.layout import pairings
from labelcheck.find.listing import files_of
from labelcheck.find.lone_files import settle_lone_files
from labelcheck.find.misnamed import match_misnamed
from labelcheck.find.other_files import account_for_other_files
from labelcheck.find.source import FileSource
from labelcheck.find.split_assignment import apply_lists
from labelcheck.find.target import Target
from labelcheck.find.tokens import split_of
from labelcheck.formats.table import is_picture, split_extension, stem_of
from labelcheck.measure.measurer import Measurer
from labelcheck.model.samples import Sample
from labelcheck.settings.layers import edition_for


def finish(draft: Draft, target: Target, measurer: Measurer) -> FileSource:
    dataset, ledger, listing = draft.dataset, draft.ledger, target.listing
    # Where a description leads outside the folder, the root has moved, and the listing says nothing of it.
    is_folder = (
        dataset.whole and dataset.root == target.store.root and not (target.named or target.scope.annotation_file)
    )
    if is_folder:
        dataset.faults += [(path, fault) for path, fault in listing.closed_folders if not target.is_excluded(path)]
    pools = apply_lists(draft, target)
    _exclude(draft, target)
    if not dataset.samples and not dataset.faults:
        if not (target.settings.exclude or target.settings.split_file):
            raise NothingToCheck(
                f"no sample of {dataset.root} is named in {' or '.join(dataset.annotation_files) or 'its files'}"
            )
        raise NothingToCheck(f"--exclude and --split-file leave no sample of {dataset.root} to check")
    if not draft.is_ordered:
        dataset.samples.sort(key=_lead)
    _give_ids(dataset.samples)
    _give_splits(dataset.samples, draft.splits_by_name)
    if dataset.whole:
        settle_lone_files(draft, target, pools)
        match_misnamed(dataset.samples)
    dataset.pairings = pairings(dataset.samples, draft.kinds)
    if is_folder:
        dataset.strays = target.included(listing.strays)
        dataset.texts = target.included(path for path in listing.texts if path.count("/") <= 2)[:200]
        read_class_files(draft, target)
        account_for_dvc(draft, target)
        account_for_other_files(draft, target)
        others = sorted([*listing.skipped, *listing.empty_folders, *dataset.files_that_are("no data")])
        dataset.bystanders = target.included(others)
        hold_to_pins(draft, target)
    for note in target.unchecked:
        ledger.not_checked(note.what, note.message, note.files)
    labels = (path for sample in dataset.samples for path in sample.label_files)
    implied = edition_for(target.settings, () if dataset.shape_kind else labels) | draft.implied
    return FileSource(dataset, measurer, implied, draft.known, draft.amend)


def _exclude(draft: Draft, target: Target) -> None:
    """To exclude a file is to exclude its sample, and not to orphan its partner."""
    if not target.settings.exclude:
        return
    kept, partners = [], set[str]()
    for sample in draft.dataset.samples:
        absent = (missing.path for missing in sample.missing if missing.path and not missing.member)
        if any(map(target.is_excluded, (*sample.files, *absent))):
            partners.update(sample.files)
        else:
            kept.append(sample)
    draft.dataset.samples = kept
    draft.ledger.enter(partners.difference(path for sample in kept for path in sample.files), "left out")
    draft.ledger.enter(filter(target.is_excluded, files_of(target.listing)), "left out")


def _lead(sample: Sample) -> str:
    """The path by which a sample is known."""
    if not (refs := sample.images or sample.labels):
        return sample.missing[0].path or sample.id
    return f"{refs[0].path}: {refs[0].member}" if refs[0].is_shared else refs[0].path


def _give_ids(samples: Sequence[Sample]) -> None:
    """The source's own id, or else the stem. Where that repeats, as much more as tells the samples apart."""

    def without_extension(sample: Sample) -> str:
        return split_extension(_lead(sample))[0] if sample.files or is_picture(_lead(sample)) else _lead(sample)

    def with_labels(sample: Sample) -> str:
        return " + ".join([_lead(sample), *sample.label_files])

    for sample in samples:
        if not sample.id:
            lead = _lead(sample)
            sample.id = stem_of(lead) if sample.images or sample.labels or is_picture(lead) else lead
    for spell in (without_extension, _lead, with_labels):
        repeats = Counter(sample.id for sample in samples)
        if len(repeats) == len(samples):
            break
        for sample in samples:
            if repeats[sample.id] > 1:
                sample.id = spell(sample)


def _give_splits(samples: Sequence[Sample], by_name: Mapping[str, str]) -> None:
    """Where no list and no description has, a folder's name decides, and then the file's."""
    shared: dict[str | None, tuple[str, ...]] = {None: ()}
    for sample in samples:
        if not sample.splits:
            folders = (split_of(folder_of(ref.path)) for ref in sample.images + sample.labels)
            split = next(filter(None, folders), None) or by_name.get(_lead(sample))
            sample.splits = shared.setdefault(split, (split or "",))
