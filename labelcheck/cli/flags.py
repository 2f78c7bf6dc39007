"""The flags that commands share. Those of the settings come from their one declaration."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any

import click

from labelcheck.cli.help_page import HeadedOption
from labelcheck.settings.options import OPTIONS, Section, Settings, key_of

Function = Callable[..., None]
Decorator = Callable[[Function], Function]
_HEADINGS: dict[Section, str] = {
    "loader": "What your training code does",
    "layout": "Which files to read",
    "rules": "What to check",
    "execution": "How to run",
}

with_paths = click.argument("paths", metavar="PATH...", nargs=-1, required=True)
with_config = click.option("--config", metavar="FILE", help="Use this file, and not the nearest labelcheck.toml.")
with_verbose = click.option("--verbose", "-v", is_flag=True, help="Show everything, and cut no list short.")
with_root = click.option("--root", metavar="DIR", help="Where the dataset is now, if it has moved.")


def with_format(*more: str) -> Decorator:
    formats = click.Choice(["text", "json", *more])
    return click.option("--format", type=formats, default="text", help="What to print. Default: text.")


def with_outputs(function: Function) -> Function:
    """The fields of `Outputs`."""
    for flag in (
        click.option("--keep-lists", metavar="DIR", help="Write a list of the good samples for each split."),
        click.option(
            "--html", metavar="FILE", help="Write a page on which you see the faults, and keep or drop samples."
        ),
        click.option("--no-quarantine", is_flag=True, help="Do not write the list of bad samples."),
        click.option(
            "--quarantine",
            metavar="FILE",
            help="Where to write the list of bad samples. Default: labelcheck-quarantine.json.",
        ),
    ):
        function = flag(function)
    return function


def with_settings(*sections: Section, without: Collection[str] = ()) -> Decorator:
    """The command takes `flags`, which holds the settings that were given. They are parsed with the config's."""
    options = {name: option for name, option in OPTIONS.items() if option.section in sections and option.metavar != ""}
    options = {name: option for name, option in options.items() if name not in without}

    def decorate(function: Function) -> Function:
        @wraps(function)
        def run(**arguments: Any) -> None:
            given = {name: arguments.pop(name) for name in options}
            flags = {name: list(value) if isinstance(value, tuple) else value for name, value in given.items()}
            function(
                flags={name: value for name, value in flags.items() if value not in (None, False, [])}, **arguments
            )

        for name, option in reversed(options.items()):
            kind: dict[str, Any] = {"metavar": option.metavar, "multiple": getattr(Settings, name) == ()}
            kind = kind if option.metavar else {"is_flag": True}
            heading = _HEADINGS[option.section]
            click.option("--" + key_of(name), name, cls=HeadedOption, heading=heading, help=option.help, **kind)(run)
        return run

    return decorate
