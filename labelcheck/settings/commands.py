"""The commands that a report prints. Each holds PATH and settings only, and runs as printed."""

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from typing import Any

from labelcheck.files.packs.pack import ENDING, pack_of
from labelcheck.files.paths import absolute, folder_of, from_here, is_url, name_of
from labelcheck.phrases import printable
from labelcheck.settings.options import OPTIONS, Settings, key_of
from labelcheck.settings.tables import Table


def scan_command(
    settings: Settings, root: str, changes: Mapping[str, Any] | None = None, more: Sequence[str] = ()
) -> str:
    """The scan that the user ran, with `changes` to its settings and `more` flags."""
    return _command("scan", settings, root, changes or {}, more)


def review_command(settings: Settings, root: str, more: Sequence[str] = ()) -> str:
    return _command("review", settings, root, {}, more)


def with_page(command: str, page: str | None) -> str:
    """A scan that a page offers writes that page again."""
    return f"{command} --html {_quoted(page)}" if page and command.startswith("labelcheck scan ") else command


def fix_command(settings: Settings, root: str, changes: Mapping[str, Any], more: Sequence[str] = ()) -> str | None:
    """Writes a copy beside the dataset. None where `fix` cannot copy what was scanned."""
    paths = settings.invocation.paths
    if is_url(root) or len(paths) != 1:
        return None
    if not (pack := pack_of(absolute(paths[0]))) and os.path.abspath(paths[0]) != os.path.abspath(root):
        return None
    stem = f"{folder_of(pack)}/{ENDING.sub('', name_of(pack))}" if pack else root
    output, number = f"{stem}-fixed", 1
    while os.path.lexists(output):
        number += 1
        output = f"{stem}-fixed-{number}"
    return _command("fix", settings, root, changes, [*more, "--output", from_here(output)])


def as_flags(changes: Mapping[str, Any]) -> list[str]:
    """The command line that sets these parsed values."""
    flags = []
    for name, value in changes.items():
        flag = "--" + key_of(name)
        if isinstance(value, bool):
            flags += [flag] * value
        elif isinstance(value, tuple) and OPTIONS[name].section == "layout":  # A path may hold a comma.
            flags += [word for item in value for word in (flag, item)]
        elif isinstance(value, tuple):
            flags += [flag, ",".join(map(str, value))]
        else:
            flags += [flag, value.source if isinstance(value, Table) else "none" if value is None else str(value)]
    return flags


def _command(name: str, settings: Settings, root: str, changes: Mapping[str, Any], more: Sequence[str]) -> str:
    given = settings.invocation
    merged = {**given.flags, **changes}
    values = {key: merged[key] for key in OPTIONS if key in merged and _shapes_the_report(key)}
    if name != "scan":
        values.pop("quick", None)
    if changes.get("task", "segmentation") != "segmentation":
        values.pop("classes", None)
    values = {key: value for key, value in values.items() if f"--{key}" not in more or isinstance(value, tuple)}
    paths = [f"./{path}" if path.startswith("-") else path for path in given.paths] or [from_here(root)]
    config = ["--config", given.config] if given.config else []
    words = ["labelcheck", name, *paths, *config, *as_flags(values), *more]
    return subprocess.list2cmdline(words) if os.name == "nt" else " ".join(map(_quoted, words))


def _shapes_the_report(name: str) -> bool:
    option = OPTIONS[name]
    return option.metavar != "" and (option.section != "execution" or name == "max_pixels")


def _quoted(word: str) -> str:
    """No control character is ever printed, so the shell has to spell it."""
    if printable(word) == word:
        return shlex.quote(word)
    body = word.rstrip("\n")  # A command substitution drops these.
    spelled = "".join(chr(byte) if bytes([byte]).isalnum() else f"\\{byte:03o}" for byte in os.fsencode(body))
    return f"\"$(printf '{spelled}')\"" + "$'\\n'" * (len(word) - len(body))
