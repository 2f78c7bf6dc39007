"""From the paths on a command line to one root, and the places below it to list."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from glob import escape, glob

from labelcheck.errors import LabelcheckError
from labelcheck.files import globs
from labelcheck.files.packs.pack import is_named_as_table, pack_of
from labelcheck.files.paths import (
    PathLike,
    absolute,
    common_folder,
    folder_of,
    is_inside,
    is_url,
    joined,
    split_url,
)
from labelcheck.find.file_kinds import kind_by_name
from labelcheck.formats import PICKLES, is_picture, split_extension
from labelcheck.settings import Settings

_DESCRIPTIONS = ("json", "xml", "yaml", "yml")


@dataclass(frozen=True)
class Scope:
    root: str
    starts: tuple[str, ...] = ("",)
    files_only: bool = False
    annotation_file: str | None = None
    """An info pickle."""
    descriptions: tuple[str, ...] = ()
    """Files of shapes, or a `data.yaml`, that were given as PATH. Their images are looked for below the root."""
    packs: tuple[str, ...] = ()
    """The archives and Parquet files that were given as PATH, or that a PATH leads into."""


def scope_of(paths: Sequence[PathLike]) -> Scope:
    names = [name for path in paths for name in _expanded(_local_if_so(os.fspath(path)))]
    if not names or not all(names):
        raise LabelcheckError("no path given")
    if not any(map(is_url, names)):
        located = list(dict.fromkeys(map(absolute, names)))
        return replace(_local_scope(names, located), packs=_packs_among(located))
    protocol, path = split_url(names[0])
    url, *others = urls = [f"{protocol}://{re.sub('//+', '/', split_url(name)[1]).rstrip('/')}" for name in names]
    packs = _packs_among(urls) if all(map(is_url, names)) else ()
    if others and {*urls} != {*packs}:
        raise LabelcheckError("a URL must be the only path, unless all are archives")
    if others or (url in packs and is_named_as_table(url)):
        root = folder_of(os.path.commonprefix(urls))
        return Scope(root, tuple(each[len(root) + 1 :] for each in packs), packs=packs)
    is_file = split_extension(url)[1] in _DESCRIPTIONS and "/" in path.strip("/")
    return Scope(folder_of(url), descriptions=(url,), packs=packs) if is_file else Scope(url, packs=packs)


def _packs_among(locations: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(pack_of, locations))))


def _is_folder(location: str) -> bool:
    """An archive is one. Inside it, the name tells."""
    if not (pack := pack_of(location)):
        return os.path.isdir(location)
    is_file = is_picture(location) or split_extension(location)[1] in _DESCRIPTIONS
    return not (is_named_as_table(pack) or is_file)


def _local_scope(names: Sequence[str], located: Sequence[str]) -> Scope:
    for name in names:
        if not (os.path.exists(name) or (os.path.lexists(name) and is_picture(name)) or pack_of(absolute(name))):
            raise LabelcheckError(f"no such file or folder: {name}")
    files = [path for path in located if not _is_folder(path)]
    if pickles := [path for path in files if split_extension(path)[1] in PICKLES]:
        if len(located) > 1:
            raise LabelcheckError("scan one info pickle at a time, with no other path")
        return Scope(os.path.dirname(pickles[0]), annotation_file=pickles[0])
    if len(files) == len(located) and all(split_extension(path)[1] in _DESCRIPTIONS for path in files):
        return Scope(common_folder(list(map(os.path.dirname, files))), descriptions=tuple(files))
    are_files = len(files) == len(located) and not any(map(is_named_as_table, files))
    if are_files and not any(map(is_picture, files)):
        kind = kind_by_name(names[0])
        remedy = f". {kind.remedy}" if kind else "; a list of samples goes after --split-file"
        raise LabelcheckError(f"{names[0]} is not a label file or a folder{remedy}")
    root = common_folder([os.path.dirname(path) if path in files else path for path in located])
    return Scope(root, _starts(root, located), files_only=are_files)


def _local_if_so(name: str) -> str:
    if not name.startswith("file://"):
        return name
    from urllib.request import url2pathname

    return url2pathname(name.removeprefix("file://").removeprefix("localhost"))


def _expanded(name: str) -> list[str]:
    """The shells of Windows leave wildcards to the program, and a report quotes them."""
    return (not os.path.exists(name) and sorted(glob(name))) or [name]


def _starts(root: str, located: Sequence[str]) -> tuple[str, ...]:
    folders = [path.rstrip("/") + "/" for path in located if _is_folder(path)]
    outermost = [path for path in located if not any(path.startswith(folder) and path != "/" for folder in folders)]
    return tuple(path[len(root) :].lstrip("/") for path in dict.fromkeys(outermost))


def widened(scope: Scope, settings: Settings) -> tuple[Scope, Settings]:
    """Takes in the images or labels that the settings place outside the root."""
    if is_url(scope.root) or scope.files_only or pack_of(scope.root):
        return scope, settings
    outside: list[str] = []
    roles_outside = 0
    for patterns in (settings.images, settings.labels):
        places = [absolute(joined(scope.root, globs.fixed_part(pattern))) for pattern in patterns]
        if not any(is_inside(place, scope.root) or is_inside(scope.root, place) for place in places):
            roles_outside += bool(places)
            outside += filter(os.path.exists, places)
    if not outside:
        return scope, settings
    home = os.path.dirname(settings.config_file or "")
    is_below_config = home and is_inside(os.path.dirname(scope.root), home)
    if is_below_config and roles_outside == 2 and all(map(os.path.isabs, settings.images + settings.labels)):
        return scope, replace(settings, images=(), labels=())  # The config's layout is about other folders.
    return taking_in(scope, settings, outside)


def taking_in(scope: Scope, settings: Settings, outside: Sequence[str]) -> tuple[Scope, Settings]:
    """A scope whose root holds these places too. The globs keep their meaning."""

    def anchored(patterns: Sequence[str]) -> tuple[str, ...]:
        return tuple(joined(escape(scope.root), pattern) for pattern in patterns)

    exclude = tuple(anchored([pattern])[0] if "/" in pattern else pattern for pattern in settings.exclude)
    root = common_folder([scope.root, *outside])
    inside = [joined(scope.root, start).rstrip("/") for start in scope.starts]
    return (
        replace(scope, root=root, starts=_starts(root, [*inside, *outside])),
        replace(settings, images=anchored(settings.images), labels=anchored(settings.labels), exclude=exclude),
    )
