"""`fix --patch`: write only the labels that are mended, to be copied over the originals."""

from collections.abc import Mapping, Sequence
from typing import Any

from labelcheck.discovery import discover_in_place
from labelcheck.errors import LabelcheckError
from labelcheck.files.new_folder import filling
from labelcheck.files.paths import PathLike
from labelcheck.measure.measurer import Measurer
from labelcheck.passes import Progress, no_progress
from labelcheck.pipeline import check, settings_for, target_of
from labelcheck.repair.copies import FixOptions
from labelcheck.repair.odd_labels import Patch, patched, patches_for
from labelcheck.report.public import Report


def write_patch(
    paths: Sequence[PathLike],
    flags: Mapping[str, Any],
    options: FixOptions,
    config: PathLike | None = None,
    progress: Progress = no_progress,
) -> tuple[dict[str, Patch], Report]:
    """The labels that were written, and a scan of the dataset as it is with them."""
    target = target_of(paths, flags, config)
    options.check(target)
    with Measurer(target.settings) as measurer:
        target, source = discover_in_place(target, measurer)
        if source.dataset.shape_kind or source.dataset.has_keys or source.dataset.root != target.store.root:
            raise LabelcheckError(
                "--patch mends masks that are files in one folder. Without it, fix writes a whole copy"
            )
        settings = settings_for(source, target.settings, progress)
        patches = patches_for(source, settings, measurer)
        source.dataset.store = patched(target, patches).store
        report = check(source, settings, progress, measurer)
    if patches:
        with filling(options.output) as folder:
            for path, patch in patches.items():
                folder.write(path, [patch.content])
    return patches, report
