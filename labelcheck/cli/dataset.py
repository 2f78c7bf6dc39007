"""`labelcheck layout`, `init` and `stats`, which describe a dataset and do not judge it."""

import json
import shlex
from dataclasses import asdict
from typing import Annotated, Any, Literal

import typer

from labelcheck.cli import terminal
from labelcheck.cli.flags import FORMAT, Config, Paths, Verbose, with_settings


@with_settings("loader", "layout", "execution")
def layout(flags: dict[str, Any], paths: Paths, config: Config = None, verbose: Verbose = False) -> None:
    """Show which images are paired with which labels, and why.

    PATH is the dataset's folder. Only a few files are opened.
    """
    from labelcheck.api import find_layout
    from labelcheck.report.layout_text import layout_lines
    from labelcheck.report.text import Style

    terminal.say(layout_lines(find_layout(paths, flags, config), Style(terminal.has_color(), verbose)))


@with_settings("loader", "layout", "rules", "execution")
def init(flags: dict[str, Any], path: Annotated[str, typer.Argument(metavar="[PATH]")] = ".") -> None:
    """Store a dataset's settings in labelcheck.toml.

    PATH is the dataset's folder, or else the current folder. The file is written there. It holds the flags that you
    give, and pins what was found: the task, the layout, the splits and how the labels are encoded.

    Example: labelcheck init data --classes 19 --ignore 255
    """
    from labelcheck.pinning import write_config
    from labelcheck.report.summary import pairing_text

    config = write_config(path, flags, terminal.progress)
    terminal.tell(
        *(f"Found {pairing_text(pairing)}" for pairing in config.dataset.pairings[:5]), f"Wrote {config.path}:"
    )
    terminal.tell(*(f"  {line}" for line in config.text.splitlines()[1:] or ["(no setting is needed)"]))
    terminal.tell(*(f"Not checked: {item.message}." for item in config.dataset.unchecked[:5]))
    format = config.dataset.format
    if config.settings.has_ids and not config.settings.classes and (not format or format.takes_classes):
        terminal.tell(f"Add `classes = N` to have the ids checked. `labelcheck scan {shlex.quote(path)}` suggests N.")


@with_settings("loader", "layout", "execution")
def stats(
    flags: dict[str, Any],
    paths: Paths,
    config: Config = None,
    format: Annotated[Literal["text", "json"], FORMAT] = "text",
) -> None:
    """Print the mean, standard deviation, sizes and class weights.

    PATH is the dataset's folder. Its training split is read. If it has none, all samples are read.
    """
    from labelcheck.stats.gathering import gather
    from labelcheck.stats.text import stats_lines

    numbers = gather(paths, flags, config, terminal.progress)
    terminal.say([json.dumps(asdict(numbers), indent=2)] if format == "json" else stats_lines(numbers))
