"""The list of commands, and the layout of their `--help`.

Typer keeps the classes of contexts and formatters private, so the overrides here take `Any`.
"""

import os
from collections.abc import Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption
from typer.main import get_group

import labelcheck
from labelcheck.cli import checking, dataset, fix, hook, quarantine, review, show, terminal
from labelcheck.cli.flags import Function

_IS_SHORT, _IN_SHORT_HELP = "labelcheck.short_help", 10
_USUAL = "classes ignore task map colors html reader labels deep exclude preset verbose format".split()  # noqa: SIM905
_RARE = ("help", "config", "quarantine", "no_quarantine", "keep_lists")


class Command(TyperCommand):
    """Its help is plain text. `-h` gives ten options, and `--help` all, with the settings under their headings."""

    def get_short_help_str(self, limit: int = 0) -> str:
        return (self.help or "").partition("\n")[0]  # Left to itself, typer cuts it short.

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Each metavar as it is written. Typer would add braces and dots."""
        return ["[OPTIONS]", *(each.metavar or "" for each in self.params if isinstance(each, TyperArgument))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        options = [each for each in self.get_params(ctx) if isinstance(each, TyperOption)]
        is_short = ctx.meta.get(_IS_SHORT) and len(options) > _IN_SHORT_HELP + 1
        groups: dict[str, list[tuple[str, str]]] = {"Options": []}
        for option in _most_needed(options) if is_short else options:
            if row := option.get_help_record(ctx):
                groups.setdefault("Options" if is_short else option.rich_help_panel or "Options", []).append(row)
        for heading, rows in groups.items():
            with formatter.section(heading):
                formatter.write_dl(rows)
        if is_short:
            formatter.write_paragraph()
            formatter.write_text(f"--help shows all {len(options) - 1} options.")

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta[_IS_SHORT] = "--help" not in args
        return super().parse_args(ctx, args)


def _most_needed(options: Sequence[TyperOption]) -> list[TyperOption]:
    """The command's own, and then the usual ones."""
    by_name = {option.name: option for option in options}
    own = [each for each in options if not each.rich_help_panel and each.name not in (*_USUAL, *_RARE)]
    return [*own, *(by_name[name] for name in _USUAL if name in by_name)][:_IN_SHORT_HELP]


class TakesAnyFileName(Command):
    """pre-commit puts the file names after the flags, with no `--` between. So `-notes.txt` would be a flag."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        files: list[str] = []
        seen = set()
        while args and args[-1] not in seen and os.path.lexists(args[-1]):
            seen.add(name := args.pop())
            files.append(f"./{name}" if name.startswith("-") else name)
        return super().parse_args(ctx, [*args, *reversed(files)])


# In the order of their use.
_COMMANDS: dict[str, Function] = {
    "scan": checking.scan,
    "probe": checking.probe,
    "layout": dataset.layout,
    "init": dataset.init,
    "show": show.show,
    "stats": dataset.stats,
    "explain": checking.explain,
    "audit": checking.audit,
    "diff": checking.diff,
    "review": review.review,
    "fix": fix.fix,
    "hook": hook.hook,
}


def build(arguments: Sequence[str] = ()) -> TyperGroup:
    """Each flag takes time to build. So if the arguments start with a command, the others are left out."""
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    names = [*_COMMANDS, "quarantine"]
    for name in [word for word in arguments[:1] if word in names] or names:
        if name == "quarantine":
            app.add_typer(_quarantine(), name=name)
        else:
            app.command(name, cls=TakesAnyFileName if name == "hook" else Command)(_COMMANDS[name])
    return get_group(app)


def _quarantine() -> typer.Typer:
    group = typer.Typer(help="Move bad samples out and back, or drop them from a list.", no_args_is_help=True)
    group.command("apply", cls=Command)(quarantine.apply)
    group.command("restore", cls=Command)(quarantine.restore)
    group.command("filter", cls=Command)(quarantine.filter_split_file)
    return group


def _print_version(is_given: bool) -> None:
    if is_given:
        terminal.tell(f"labelcheck {labelcheck.__version__}")
        raise typer.Exit


def _root(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", is_eager=True, callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Check image and mask datasets before training, and name the files that would crash it.

    To start: labelcheck scan FOLDER

    Exit status: 0 no errors, 1 errors in the data, 2 the job could not be done, 130 interrupted.
    """
    if context.invoked_subcommand == "scan":
        from labelcheck.workers import pool

        context.with_resource(pool.early_worker())
