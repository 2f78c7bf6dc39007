"""`labelcheck show`."""

import os
import shutil
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from labelcheck import phrases
from labelcheck.cli import terminal
from labelcheck.cli.flags import Config, with_settings
from labelcheck.errors import LabelcheckError
from labelcheck.files.paths import absolute
from labelcheck.files.stores import is_file

if TYPE_CHECKING:
    from labelcheck.model.drawings import Drawing
    from labelcheck.settings import Settings

_SHAPE_FILES = (".txt", ".json", ".xml", ".csv")


@with_settings("loader", "execution")
def show(
    flags: dict[str, Any],
    file: Annotated[str, typer.Argument(metavar="FILE")],
    image: Annotated[
        str | None,
        typer.Option(metavar="PHOTO", help="Draw the label over this image, in the terminal and in --output."),
    ] = None,
    output: Annotated[str | None, typer.Option(metavar="PNG", help="Save the picture with its legend.")] = None,
    config: Config = None,
) -> None:
    """Show one label: a mask with its values under each reader, or a file of polygons and boxes."""
    if is_file(absolute(file)) and file.lower().endswith(_SHAPE_FILES):
        _show_shapes(file, flags, config, output, image)
    else:
        _show_mask(file, flags, config, output, image)


def _show_mask(file: str, flags: dict[str, Any], config: str | None, output: str | None, image: str | None) -> None:
    from labelcheck.api import view_label
    from labelcheck.report import label_view

    view = view_label(file, flags, config, output, image)
    header, problem = view.header, view.drawing.problem
    if header:
        terminal.tell(f"{file}: {header.format}, {phrases.size(header.shape)}, {header.mode}, {header.depth}-bit")
        terminal.tell(*label_view.reader_lines({"as stored": view.facts} if view.facts.is_array else view.by_reader))
    if not problem:
        _print(view.drawing, view.title, view.legend, output)
        return
    terminal.tell(f"{file}: {problem.rule}: {problem.message}")
    if problem.rule == "corrupt-file":
        drawing = label_view.draw_damaged(file, _settings(file, flags, config))
        if not drawing.problem:
            _save(drawing, [], output)
            _print(drawing, "", [], output)
    sys.exit(1)


def _show_shapes(file: str, flags: dict[str, Any], config: str | None, output: str | None, image: str | None) -> None:
    from labelcheck.files.writing import check_target
    from labelcheck.measure.measurer import Measurer
    from labelcheck.pipeline import check, settings_for
    from labelcheck.report import label_view
    from labelcheck.shapes.one_file import one_sample

    if image and not is_file(absolute(image)):
        raise LabelcheckError(f"--image {image} is not a local file")
    if output:
        check_target(output, label_view.OWN_PICTURE)
    with Measurer(settings := _settings(file, flags, config)) as measurer:
        source = one_sample(file, image, settings, measurer)
        report = check(source, settings_for(source, settings), measurer=measurer)
        drawing, legend = label_view.draw_shapes(report, measurer)
    if image and not drawing.photo:
        raise LabelcheckError(f"--image {image} cannot be read as a picture")
    terminal.tell(f"{file}: {report.dataset.shape_kind}")
    terminal.tell(*(f"  {each.severity}  {each.rule}  {each.message}" for each in report.findings))
    terminal.tell(*(f"Not checked: {each.message}." for each in report.unchecked if each.what == "shapes"))
    if drawing.problem:
        terminal.tell(f"No picture: {drawing.problem.message}")
        sys.exit(1)
    _save(drawing, legend, output)
    _print(drawing, "Classes:" * bool(legend), legend, output)


def _settings(file: str, flags: dict[str, Any], config: str | None) -> "Settings":
    from labelcheck.settings.layers import resolve

    return replace(resolve(flags, os.path.dirname(absolute(file)), config, None), deep=False, baseline=None)


def _save(drawing: "Drawing", legend: list[str], output: str | None) -> None:
    from labelcheck.files.writing import write
    from labelcheck.report import label_view

    if output:
        write(output, [label_view.with_legend(drawing, legend)], label_view.OWN_PICTURE)


def _print(drawing: "Drawing", title: str, legend: list[str], output: str | None) -> None:
    from labelcheck.report import label_view

    if terminal.has_color():
        terminal.say(label_view.terminal_picture(drawing, min(96, shutil.get_terminal_size().columns)))
    if title:
        terminal.tell(title)
    for swatch, line in zip(drawing.legend, legend, strict=True):
        terminal.say(["  " + label_view.terminal_swatch(swatch.color) * terminal.has_color() + phrases.printable(line)])
    if drawing.caption:
        terminal.tell(drawing.caption)
    terminal.tell(f"Picture: {output}" if output else "--output FILE.png saves a picture with this legend.")
