"""The flags that commands share. Those of the settings come from their one declaration."""

from collections.abc import Callable, Collection
from functools import cache, wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, Literal

import typer

from labelcheck.settings.options import OPTIONS, Section, Settings, key_of

Function = Callable[..., None]
_HEADINGS: dict[Section, str] = {
    "loader": "What your training code does",
    "layout": "Which files to read",
    "rules": "What to check",
    "execution": "How to run",
    "scan": "How to run",
}

FORMAT = typer.Option(show_default=False, help="What to print. Default: text.")

Paths = Annotated[list[str], typer.Argument(metavar="PATH...")]
Config = Annotated[str | None, typer.Option(metavar="FILE", help="Use this file, and not the nearest labelcheck.toml.")]
FormatOption = Annotated[Literal["text", "json", "csv", "github"], FORMAT]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Show everything, and cut no list short.")]


def with_settings(*sections: Section, without: Collection[str] = ()) -> Callable[[Function], Function]:
    """The command takes `flags`, which holds the settings that were given. They are parsed with the config's."""
    names = [
        name
        for name, option in OPTIONS.items()
        if option.section in sections and option.metavar != "" and name not in without
    ]

    def decorate(function: Function) -> Function:
        @wraps(function)
        def run(**arguments: Any) -> None:
            given = {name: arguments.pop(name) for name in names}
            function(
                flags={name: value for name, value in given.items() if value not in (None, False, [])}, **arguments
            )

        # Typer reads both the signature and the annotations.
        own = [each for each in signature(function).parameters.values() if each.name != "flags"]
        parameters = [*own, *map(_parameter, names)]
        run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate


@cache
def _parameter(name: str) -> Parameter:
    option = OPTIONS[name]
    flag = typer.Option(
        "--" + key_of(name), metavar=option.metavar, help=option.help, rich_help_panel=_HEADINGS[option.section]
    )
    if option.metavar is None:
        return Parameter(name, Parameter.KEYWORD_ONLY, default=False, annotation=Annotated[bool, flag])
    kind = list[str] if getattr(Settings, name) == () else str
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, flag])
