"""Act on a quarantine list: move its samples out, or copy a split file without them."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from labelcheck.discovery import discover
from labelcheck.errors import BadInput, LabelcheckError
from labelcheck.files.originals import reached_by
from labelcheck.files.packs.pack import is_named_as_pack, pack_of
from labelcheck.files.paths import absolute, folder_of, from_here, is_url, name_of
from labelcheck.files.quarantine import ListedSample, StoredList, read_list, stamp_of
from labelcheck.find import words
from labelcheck.find.tokens import split_of, words_in
from labelcheck.formats import is_picture
from labelcheck.measure.measurer import Measurer
from labelcheck.nnunet.case_count import description_advice
from labelcheck.pipeline import target_of
from labelcheck.repair import filtering, moving

_INSTEAD = "Skip `load_quarantine(LIST).ids` in your loader, or write a loose copy without them with `labelcheck fix`"


class Applied(NamedTuple):
    outcome: moving.Outcome
    shared: list[str]
    """Files that stay, since good samples need them too."""
    dangling: list[str]
    """Links to files that were moved."""
    stale: dict[str, int]
    """The split files and COCO files that still name listed samples, and how many each names."""
    advice: list[str]
    """What else the dataset needs now."""
    changed: list[str]
    """The samples that stay, since they are no longer as the scan saw them."""


def apply_list(
    list_file: str, to: Path, root: str | None = None, *, dry_run: bool = False, force: bool = False
) -> Applied:
    stored, folder = _list_and_root(list_file, root)
    if is_url(folder):
        raise LabelcheckError(
            "only local files are moved; use `labelcheck quarantine filter`, or the list in your loader"
        )
    packs = [next(filter(None, (pack_of(f"{folder}/{path}") for path in each.files)), None) for each in stored.samples]
    if pack := next(filter(None, packs), None):
        stays = f"Samples that lie in {from_here(pack)} are not moved, since it is never changed. {_INSTEAD}"
        if all(packs):
            raise LabelcheckError(stays)
        logging.getLogger("labelcheck").warning("%s", stays)
        stored = structs.replace(
            stored, samples=tuple(x for x, own in zip(stored.samples, packs, strict=True) if not own)
        )
    changed = [] if force else list(_changed_since(stored, folder, list_file))
    spared = set(map(id, changed))
    stored = structs.replace(stored, samples=tuple(each for each in stored.samples if id(each) not in spared))
    split_filter = filtering.filter_for(stored, folder)
    stored = _sparing(stored, _needed_by_others(stored, split_filter))
    dangling = sorted({link for links in _links_to(stored, split_filter).values() for link in links})
    outcome = moving.move_out(stored, Path(folder), split_filter.originals(), to, dry_run=dry_run, force=force)
    dropped = filtering.ask_split_files(stored, split_filter, lambda location: split_filter.filter(location).dropped)
    stale = {location: count for location, count in dropped.items() if count}
    stale |= Counter(os.path.join(folder, each.path) for sample in stored.samples for each in sample.entries)
    advice = [*description_advice(folder, split_filter.listing, outcome.moved)]
    advice += _out_of_step(split_filter.listing.pictures, outcome.moved)
    return Applied(outcome, stored.shared, dangling, stale, advice, [sample.files[0] for sample in changed])


def _changed_since(stored: StoredList, root: str, list_file: str) -> Iterator[ListedSample]:
    """Somebody may have mended them. A file that is not there has not changed: it may have been moved already."""
    stamp, completed = cache(stamp_of), _newly_paired(stored, root, list_file)
    for sample in stored.samples:
        stamps = ((old, stamp(os.path.join(root, path), by_content=":" in old)) for path, old in sample.stamps.items())
        is_edited = any(new and new != old for old, new in stamps)
        if sample.files and (is_edited or (sample.lacks_partner and not completed.isdisjoint(sample.files))):
            yield sample


def _newly_paired(stored: StoredList, root: str, list_file: str) -> set[str]:
    """The files whose partner has come since the list was written."""
    if not any(sample.lacks_partner and sample.files for sample in stored.samples):
        return set()
    try:
        target = target_of([root], {})
        with Measurer(target.settings) as measurer:
            samples = discover(target, measurer).dataset.samples
    except BadInput:
        return set()
    listed, since = set(stored.movable), os.stat(list_file).st_mtime_ns
    return {
        path
        for sample in samples
        if not (sample.missing or listed.isdisjoint(sample.files))
        if any(os.lstat(os.path.join(root, new)).st_ctime_ns >= since for new in sample.files if new not in listed)
        for path in sample.files
    }


def _out_of_step(pictures: Iterable[str], moved: Iterable[str]) -> Iterator[str]:
    """A folder that was as full as one beside it, and keeps all its files, may hold another set of labels."""
    sizes, emptied = Counter(map(folder_of, pictures)), dict.fromkeys(map(folder_of, moved))

    def kind(folder: str) -> tuple[str, int, str | None]:
        return folder_of(folder), sizes[folder], split_of(folder)

    peers = {kind(folder): folder for folder in emptied}
    for folder in sizes:
        is_of_labels = not words.LABEL.keys().isdisjoint(words_in(name_of(folder)))
        if is_of_labels and folder not in emptied and (peer := peers.get(kind(folder))):
            yield (
                f"{folder}/ keeps all its files, and now has more than {peer}/. "
                "If your loader pairs them by sorted position, restore the samples, and scan with that folder too"
            )


def _links_to(stored: StoredList, split_filter: filtering.SplitFilter) -> dict[str, list[str]]:
    return reached_by(split_filter.root, {*split_filter.listing.pictures} - {*stored.movable}, stored.movable)


def _needed_by_others(stored: StoredList, split_filter: filtering.SplitFilter) -> set[str]:
    """The list knows only the samples that were scanned. Others show in split files, or as links of the same role."""
    needed = set[str]().union(*filtering.ask_split_files(stored, split_filter, split_filter.borrowed_in).values())
    for path, links in _links_to(stored, split_filter).items():
        peers = (link for link in links if filtering.role_words(link) == filtering.role_words(path))
        if any(_is_other_link(Path(split_filter.root, link), Path(split_filter.root, path)) for link in peers):
            needed.add(path)
    return needed


def _is_other_link(link: Path, file: Path) -> bool:
    """Not the file itself, seen through a linked folder."""
    return link.is_symlink() and not (link.name == file.name and link.parent.resolve() == file.parent.resolve())


def _sparing(stored: StoredList, files: set[str]) -> StoredList:
    samples = (structs.replace(s, shared=(*s.shared, *sorted(files.intersection(s.files)))) for s in stored.samples)
    return structs.replace(stored, samples=tuple(samples))


def filter_file(list_file: str, split_file: str, output: str, root: str | None = None) -> filtering.Filtered:
    if is_named_as_pack(split_file):
        raise LabelcheckError(f"{split_file} is no split file. {_INSTEAD}")
    if is_picture(output):
        raise LabelcheckError(f"--output {output} is the name of a picture; choose another")
    (stored, folder), location = _list_and_root(list_file, root), absolute(split_file)
    if not stored.doubt_about(folder) and (home := _other_dataset(stored, folder, location)):
        _warn_of(stored, home)
    return filtering.write_filtered(stored, folder, location, output)


def _other_dataset(stored: StoredList, root: str, split_file: str) -> str | None:
    """A folder above the split file that has its own files under the listed names."""
    names = [name for sample in stored.samples for name in sample.files]
    for folder in () if is_url(split_file) else Path(split_file).parents:
        if folder.resolve() == Path(root).resolve():
            break
        namesakes = (name for name in names if os.path.exists(folder / name))
        if any(os.path.realpath(folder / name) != os.path.realpath(Path(root, name)) for name in namesakes):
            return str(folder)
    return None


def _list_and_root(list_file: str, root: str | None) -> tuple[StoredList, str]:
    stored = read_list(list_file)
    folder = absolute(root or stored.root)
    _warn_of(stored, folder)
    return stored, folder


def _warn_of(stored: StoredList, root: str) -> None:
    if doubt := stored.doubt_about(root):
        logging.getLogger("labelcheck").warning("%s", doubt)
