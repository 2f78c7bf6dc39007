"""What the commands `scan`, `layout` and `show` do, as functions. Only `scan` is public."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from labelcheck.discovery import discover, discover_in_place
from labelcheck.errors import LabelcheckError
from labelcheck.files.address import Ref
from labelcheck.files.packs.pack import is_named_as_table, pack_of
from labelcheck.files.paths import PathLike, absolute, is_url
from labelcheck.files.stores import is_file
from labelcheck.files.writing import check_target, write
from labelcheck.measure.measurer import Measurer
from labelcheck.model.drawings import Drawing
from labelcheck.model.samples import Dataset
from labelcheck.passes import Progress, no_progress
from labelcheck.pipeline import scan_target, settings_for, target_of
from labelcheck.report.outputs import Outputs
from labelcheck.report.public import Report

if TYPE_CHECKING:
    from labelcheck.report.label_view import LabelView

_PICTURE_SIDE = 800


def scan(
    path: str | os.PathLike[str],
    *more: str | os.PathLike[str],
    config: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> Report:
    """Checks a dataset, and writes nothing but the cache.

    The keywords are the flags' names, as in `scan("data", classes=19, ignore=[255], no_cache=True)`.
    Raises `LabelcheckError` where the command would exit with status 2.
    """
    target = target_of([path, *more], settings, config)
    with Measurer(target.settings) as measurer:
        return scan_target(target, measurer)


@dataclass(frozen=True)
class ScanRun:
    report: Report
    written: list[str]
    """A line for each output."""
    measured: int
    cached: int


def scan_with_outputs(
    paths: Sequence[PathLike],
    flags: Mapping[str, Any],
    outputs: Outputs,
    config: PathLike | None = None,
    progress: Progress = no_progress,
) -> ScanRun:
    outputs.check()
    target = target_of(paths, flags, config)
    with Measurer(target.settings) as measurer:
        report = scan_target(target, measurer, progress)
        written = outputs.write(report, target.originals, measurer)
        return ScanRun(report, written, measurer.measured, measurer.cached)


def find_layout(paths: Sequence[PathLike], flags: Mapping[str, Any], config: PathLike | None = None) -> Dataset:
    """The samples that a scan would check. Only a few pictures are opened."""
    target = target_of(paths, flags, config)
    with Measurer(target.settings) as measurer:
        return discover(target, measurer).dataset


def view_label(
    file: str,
    flags: Mapping[str, Any],
    config: PathLike | None = None,
    output: str | None = None,
    image: str | None = None,
) -> "LabelView":
    """Reads one label with every reader, and draws it over `image`. The picture, if any, is saved to `output`."""
    from labelcheck.drawing.labels import Draw
    from labelcheck.report.label_view import CALLS, OWN_PICTURE, LabelView, with_legend

    if os.path.isdir(file) or is_url(file):
        raise LabelcheckError(f"{file} is not a local file; show takes one label")
    if image and not is_file(absolute(image)):
        raise LabelcheckError(f"--image {image} is not a local file")
    if output:
        check_target(output, OWN_PICTURE)
    if is_named_as_table(pack_of(absolute(file)) or ""):
        raise LabelcheckError("show takes one label. To see the rows of a Parquet file, run `labelcheck review` on it")
    target, name = target_of([file], flags, config), os.path.basename(file)
    if name not in target.listing.pictures:
        raise LabelcheckError(f"{file} is not a label file")
    with Measurer(target.settings) as measurer:
        source = discover_in_place(target, measurer)[1]
        settings = settings_for(source, target.settings)
        # The picture is to show what the file holds, and not a guess from this one file.
        settings = replace(settings, reader=settings.declared("reader"), colors=settings.declared("colors"))
        label = next((ref for sample in source.dataset.samples for ref in sample.labels if ref.path == name), Ref(name))
        facts, *others = measurer.facts(target.store, [(label, view) for view in (settings.view, *CALLS)])
        view = LabelView(facts, dict(zip(CALLS, others, strict=True)), Drawing(facts.problem), settings)
        if view.header:
            location, loader = target.store.resolve(label), settings.loader_for(name)
            photo = Ref(absolute(image)) if image else None
            job = Draw(location, settings.view, loader, photo, _PICTURE_SIDE, bool(facts.seams))
            (view.drawing,) = measurer.run([job])
    if image and not view.drawing.problem and not view.drawing.photo:
        raise LabelcheckError(f"--image {image} cannot be read as a picture")
    if output and not view.drawing.problem:
        write(output, [with_legend(view.drawing, view.legend)], OWN_PICTURE)
    return view
