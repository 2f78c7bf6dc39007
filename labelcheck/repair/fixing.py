"""Write a repaired copy of a dataset. It is right, or it is not written."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from labelcheck import phrases
from labelcheck.discovery import discover_in_place
from labelcheck.errors import LabelcheckError
from labelcheck.files.address import Ref
from labelcheck.files.new_folder import NewFolder, filling
from labelcheck.files.packed_store import PackedStore
from labelcheck.files.paths import PathLike, absolute, from_here, joined, name_of, relative
from labelcheck.files.quarantine import DEFAULT_NAME
from labelcheck.files.stores import Store
from labelcheck.files.waiting import overlapped
from labelcheck.find.listing import files_of, walk
from labelcheck.find.scope import Scope
from labelcheck.find.target import Target
from labelcheck.formats.table import companions_of, is_picture
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Facts
from labelcheck.model.samples import Dataset, Sample
from labelcheck.packed.loose import as_loose
from labelcheck.passes import Progress, no_progress
from labelcheck.pipeline import check, settings_for, target_of
from labelcheck.repair.copied_lists import lists_for_copy
from labelcheck.repair.copies import LEFT_OUT_NAME, FixedCopy, FixOptions, LabelRepair, require_whole
from labelcheck.repair.copy_config import config_of, settings_for_copy
from labelcheck.repair.masks import MaskRepair
from labelcheck.repair.meanings import Witness, differences
from labelcheck.repair.odd_labels import patched, patches_for
from labelcheck.repair.shapes import ShapeRepair
from labelcheck.report.json_text import list_json
from labelcheck.report.public import Report
from labelcheck.settings.commands import as_flags
from labelcheck.settings.config import CONFIG_NAME
from labelcheck.settings.layers import resolve

_TOOLS = re.compile(r"(^|/)\.(git|hg|svn|dvc|venv|tox|idea|vscode|\w*cache|ipynb_checkpoints|[^/]*labelcheck[^/]*)$")


class Fixed(NamedTuple):
    before: Report
    copy: FixedCopy
    after: Report | None
    """The scan of the copy. None if no sample could be repaired."""


def fix(
    paths: Sequence[PathLike],
    flags: Mapping[str, Any],
    options: FixOptions,
    config: PathLike | None = None,
    progress: Progress = no_progress,
) -> Fixed:
    """Scans a dataset, writes its copy, and holds the scan of that against the first."""
    target, copy = target_of(paths, flags, config), FixedCopy()
    options.check(target)
    with Measurer(target.settings) as measurer:
        if isinstance(target.store, PackedStore) or target.closed_packs:
            target = as_loose(*discover_in_place(target, measurer))
        original, before = _scan(target, measurer, progress)
        if original.are_mixed and (patches := patches_for(original.source, original.settings, measurer)):
            original, before = _scan(target := patched(target, patches), measurer, progress)
            copy.mended = {path: patch.was for path, patch in patches.items()}
        before.quarantined = before.listed  # What a person has dropped is left out too.
        copy.guessed_flags = as_flags(original.settings.guesses)
        require_whole(target, before)
        repair: LabelRepair
        if before.dataset.shape_kind:
            repair = ShapeRepair(original.source, before, options, measurer, copy)
        else:
            repair = MaskRepair(target, before, options, measurer, copy, original.final - copy.mended.keys())
        if len(copy.left_out) == len(before.dataset.samples):
            return Fixed(before, copy, None)
        with filling(options.output) as folder:
            rewritten = set()
            for label in repair.rewritten(progress):
                folder.write(label.name, [label.content])
                rewritten.add(label.original)
                copy.renamed |= {label.original: label.name} if label.name != label.original else {}
            if len(copy.left_out) == len(before.dataset.samples):
                return Fixed(before, copy, None)
            expected = _bring_the_rest(target, before, options, folder, copy, rewritten)
            copied, after = _scan(_target_in(options.output, target), measurer, progress, original.photos)
            _compare(original, copied, copy, expected)
    return Fixed(before, copy, after)


def _scan(
    target: Target, measurer: Measurer, progress: Progress, photos: Mapping[Ref, Facts] | None = None
) -> tuple[Witness, Report]:
    """`photos` are those of the original. A copy that has the same bytes is not decoded again."""
    source = discover_in_place(target, measurer)[1]
    if photos:
        copies = [ref for sample in source.dataset.samples for ref in sample.images if ref in photos]
        read = zip(copies, measurer.facts(source.dataset.store, ((ref, "digest") for ref in copies)), strict=True)
        same = {ref: photos[ref] for ref, facts in read if facts.digest == photos[ref].digest}
        source = replace(source, known={**same, **source.known})
    witness = Witness(source, settings_for(source, target.settings, progress))
    # The copy's config declares what was guessed, so a label that is unlike the rest would fail there.
    return witness, check(witness, witness.settings.with_guesses_as_flags(), progress, measurer)


def _bring_the_rest(
    target: Target, report: Report, options: FixOptions, folder: NewFolder, copy: FixedCopy, rewritten: set[str]
) -> set[str]:
    """Gives every other file of the original its fate. Returns the names that the copy must have."""
    dataset, listing = report.dataset, target.listing
    lists = lists_for_copy(target, report, copy, options.output)
    for name, content in lists.items():
        folder.write(name, [content])
    kept = {path for sample in _kept(dataset, copy) for path in sample.files}
    # A rewritten label holds its own voxels.
    gone = {path for sample, _ in copy.left_out for path in sample.files} - kept
    gone |= {CONFIG_NAME, DEFAULT_NAME, LEFT_OUT_NAME, *(name for path in rewritten for name in companions_of(path))}
    # A mask that is left out would lie unconverted among the converted ones.
    left_out = () if dataset.shape_kind else filter(is_picture, dataset.files_that_are("left out"))
    copy.omitted = sorted([*left_out, *listing.excluded_folders])
    hidden = list(_hidden_files(target, copy))
    settled = {*rewritten, *lists, *gone, *copy.omitted}
    rest = [path for path in (*files_of(listing), *hidden) if path not in settled]
    labels = {path for sample in dataset.samples for path in sample.label_files}

    def bring(path: str) -> bool:
        if target.store.holder_of(path):
            folder.write(path, [target.store.read(path, target.settings.max_pixels)])
        elif os.path.isfile(location := target.store.resolve(Ref(path)).path):
            (folder.link if options.link and is_picture(path) and path not in labels else folder.copy)(location, path)
        elif target.is_excluded(path):
            return False
        else:
            raise LabelcheckError(f"cannot copy {location}: it is no plain file. Mend that first, or --exclude it")
        return True

    rest.sort(key=target.store.position)
    for path, is_brought in zip(rest, (overlapped if target.store.is_local else map)(bring, rest), strict=True):
        copy.omitted += [path] * (not is_brought)
        copy.unconverted += is_brought and is_picture(path) and path not in kept and not dataset.shape_kind
    copy.settings = settings_for_copy(report, has_new_names=bool(copy.renamed))
    folder.write(CONFIG_NAME, config_of(report, copy.settings))
    if copy.left_out:
        folder.write(LEFT_OUT_NAME, list_json(report, copy.left_out))
    return {*rest, *lists, *(copy.renamed.get(path, path) for path in rewritten)}.difference(copy.omitted)


def _hidden_files(target: Target, copy: FixedCopy) -> Iterator[str]:
    """What a scan skips is copied too, unless it belongs to a tool or to the system."""
    copy.not_data += target.listing.strays
    for path in sorted(target.listing.skipped):
        location = target.store.locate(path)
        if _TOOLS.search(path) or not name_of(path).startswith(".") or not os.path.exists(location):
            copy.not_data.append(path)
        elif os.path.isdir(location):
            yield from (
                relative(file, target.store.root) for file in sorted(Path(location).rglob("*")) if file.is_file()
            )
        else:
            yield path


def _kept(dataset: Dataset, copy: FixedCopy) -> list[Sample]:
    left_out = {sample.id for sample, _ in copy.left_out}
    return [sample for sample in dataset.samples if sample.id not in left_out]


def _target_in(output: Path, original: Target) -> Target:
    """The copy, named as the original was. `locate` would refuse it, since it is not finished yet."""
    root = absolute(str(output))
    settings = resolve({}, root)
    named = tuple(joined(root, path) for path in original.named)
    paths = tuple(from_here(path) for path in named) or (str(output),)
    settings = replace(settings, invocation=replace(settings.invocation, paths=paths))
    scope = Scope(root, descriptions=named, files_only=original.scope.files_only)
    return Target(scope, Store(root), walk(root, [""], settings.exclusion(root)), settings)


def _compare(original: Witness, copied: Witness, copy: FixedCopy, expected: set[str]) -> None:
    store, listed = copied.dataset.store, (path for sample in copied.dataset.samples for path in sample.files)
    wrong = [f"{path} is not there" for path in sorted(expected.difference(listed)) if not store.has(path)]
    wrong += differences(original, copied, _kept(original.dataset, copy), copy.renamed)
    if wrong:
        raise LabelcheckError(f"the copy does not say what the original says: {phrases.listing(wrong, 3)}")
