"""Split files for samples of shapes. A listed image needs no label, except in VOC."""

from collections import defaultdict
from collections.abc import Sequence

from labelcheck.errors import BadInput
from labelcheck.files.paths import folder_of
from labelcheck.find import splits
from labelcheck.find.layout import pattern_of
from labelcheck.find.shapes.export import Export, Search
from labelcheck.find.splits.resolving import Resolver
from labelcheck.formats import is_picture, stem_of
from labelcheck.model.samples import Missing, PassedOver, Sample, Unchecked
from labelcheck.phrases import plural


def apply_lists(export: Export, search: Search) -> list[Sample]:
    """Returns the samples that --split-file leaves out."""
    dataset, given = export.dataset, search.target.settings.split_file
    owners = {ref.path: sample for sample in dataset.samples for ref in sample.images}
    lone = {sample.id: sample for sample in dataset.samples if not sample.images}
    listed: set[int] = set()
    for split_file, split in _lists(export, search, Resolver(list(owners))):
        file = split_file.file
        export.used.add(file.name)
        dataset.split_files.append(file.name)
        for row, cells in split_file.rows():
            where, expected = f"though {file.name} (line {row.line}) lists it", cells[0].expected
            found = [owners[path] for path in cells[0].candidates]
            if not found and not search.is_excluded(expected):
                name = stem_of(expected) if is_picture(expected) else expected
                if name not in lone:
                    dataset.samples.append(lone.setdefault(name, Sample(id=name)))
                found = [lone[name]]
                if search.target.whole and owners:
                    found[0].missing = found[0].missing or (Missing("image", where, expected),)
            for sample in found:
                if id(sample) not in listed:
                    listed.add(id(sample))
                    sample.splits = () if split or row.split or file.split else sample.splits
                sample.add_splits(split or row.split or file.split)
                if export.form == "voc" and sample.images and not sample.labels and file.split != "test":
                    sample.missing = (Missing("label", where),)
    if listed and not given:
        _pass_over_leftovers(export, listed)
    unlisted = [sample for sample in dataset.samples if given and id(sample) not in listed]
    dataset.samples = [
        s for s in dataset.samples if (not given or id(s) in listed) and (s.missing or s.images or s.labels)
    ]
    return unlisted


def _pass_over_leftovers(export: Export, listed: set[int]) -> None:
    """Where the lists name every image of a folder's labels, a label without an image and a line is never read."""
    dataset, folders = export.dataset, defaultdict(list)
    for sample in dataset.samples:
        for path in sample.label_files[:1]:
            folders[folder_of(path)].append(sample)
    left = []
    for samples in folders.values():
        if {id(sample) in listed for sample in samples if sample.images} == {True}:
            left += [sample for sample in samples if sample.missing and id(sample) not in listed]
    if paths := [path for sample in left for path in sample.files]:
        dataset.passed_over.append(PassedOver(pattern_of(paths), len(paths), "without an image, and in no split file"))
        gone = set(map(id, left))
        dataset.samples = [sample for sample in dataset.samples if id(sample) not in gone]


def _set_aside(export: Export, search: Search, lists: Sequence[splits.SplitFile]) -> None:
    """Another trainer may read such a list. It would stop at an image that is absent."""
    for each in lists:
        export.used.add(name := each.file.name)
        absent = [cells[0].expected for _, cells in each.rows() if not cells[0].candidates]
        if search.target.whole and (count := sum(not search.is_excluded(path) for path in absent)):
            why = f"{export.described_by} gives the splits. It lists {plural(count, 'absent image')}"
            flags = "--split-file", search.target.store.locate(name)
            export.dataset.unchecked.append(Unchecked("split-file", f"{name} was not used, because {why}", 1, flags))


def _lists(export: Export, search: Search, resolver: Resolver) -> list[tuple[splits.SplitFile, str | None]]:
    store, given = search.target.store, search.target.settings.split_file
    if given:
        return [(each, None) for each in splits.named_lists(given, store, resolver)]
    if export.form == "coco":  # Its files are the splits.
        return []
    if not export.lists:
        texts = [path for path in search.files if path.endswith(".txt") and path not in export.used]
        found = splits.found_lists(texts, store, resolver, export.dataset.unchecked)
        if not export.described_by:
            return [(each, None) for each in found]
        _set_aside(export, search, found)
    lists = []
    for path, split in dict.fromkeys(export.lists):
        try:
            lists += [(each, split) for each in splits.named_lists([store.locate(path)], store, resolver)]
        except BadInput as error:
            if store.state(path)[0] > 2:
                export.dataset.unchecked.append(Unchecked("split-file", f"a split file was not used: {error}"))
    return lists
