"""Sort a commit's files by the dataset that each belongs to."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from labelcheck.changes.git import Repository, without_pictures
from labelcheck.errors import LabelcheckError
from labelcheck.files.paths import folder_of
from labelcheck.find.listing import walk
from labelcheck.settings.config import CONFIG_NAME, CONFIG_NAMES, config_in, nearest_config

_NO_SETTINGS = (
    "the hook needs to know what is valid: run `labelcheck init DATA --classes N` and commit the labelcheck.toml, "
    "or give --classes or --task in the hook's args"
)


@dataclass
class Change:
    """What a commit does to one dataset. Paths are relative to its root."""

    repository: Repository
    folder: str
    """Relative to the top. Empty, or ending in a slash."""
    config: Path | None
    nested: tuple[str, ...]
    touched: set[str] = field(default_factory=set)
    deleted: set[str] = field(default_factory=set)

    @property
    def root(self) -> str:
        return os.path.join(self.repository.top, self.folder).rstrip("/")

    def holds(self, path: str) -> bool:
        return path.startswith(self.folder) and not path.startswith(self.nested)

    @cached_property
    def tracked(self) -> list[str]:
        return self._inside(self.repository.tracked) + self._linked(self._inside(self.repository.non_pictures))

    @cached_property
    def non_pictures(self) -> list[str]:
        """Of the tracked files."""
        return without_pictures(self.own(self.repository.non_pictures))

    def own(self, paths: Sequence[str]) -> list[str]:
        """Those of the repository's paths that are in this dataset, with the content of linked folders."""
        inside = self._inside(paths)
        return inside + self._linked(without_pictures(inside))

    def _inside(self, paths: Sequence[str]) -> list[str]:
        if not (self.folder or self.nested):
            return list(paths)
        start = len(self.folder)
        return [path[start:] for path in paths if path.startswith(self.folder) and not path.startswith(self.nested)]

    def _linked(self, paths: Sequence[str]) -> list[str]:
        linked = walk(self.root, [path for path in paths if os.path.isdir(f"{self.root}/{path}")], lambda _: False)
        return [*linked.pictures, *linked.texts, *linked.others]


def changes_of(
    repository: Repository, files: Sequence[str], flags: Mapping[str, Any], config: str | None
) -> list[Change]:
    top = Path(repository.top)
    changed, deleted = repository.changes()
    changed = list(files) or (_not_excluded(changed, top) if "PRE_COMMIT" in os.environ else changed)
    marked = [path for path in repository.non_pictures if path.endswith(CONFIG_NAMES)]
    roots = {folder_of(path) for path in marked if config_in((top / path).parent)}
    for path in marked if not config else ():
        is_absent = path.endswith(CONFIG_NAME) and not (top / path).exists() and path in repository.left_out
        if is_absent and any(name.startswith(path.removesuffix(CONFIG_NAME)) for name in (*changed, *deleted)):
            raise LabelcheckError(f"the hook needs {path}, which is outside the sparse checkout")
    has_flags = any(flags.get(name) for name in ("task", "classes", "preset", "from_"))

    @cache
    def config_for(folder: str) -> Path | None:
        return Path(os.path.abspath(config)) if config else nearest_config(top / folder)

    changes: dict[Path | None, Change] = {}
    for paths, is_deleted in ((changed, False), (deleted, True)):
        for path in paths:
            if path.startswith("../") or ((own := config_for(folder_of(path))) is None and not has_flags):
                continue
            if own not in changes:
                is_below = own and not config and top in own.parents and own.parent != top
                folder = f"{own.parent.relative_to(top).as_posix()}/" if own and is_below else ""
                nested = tuple(f"{root}/" for root in roots if not config and root and f"{root}/" != folder)
                changes[own] = Change(repository, folder, own, tuple(n for n in nested if n.startswith(folder)))
            change = changes[own]
            (change.deleted if is_deleted else change.touched).add(path)
    has_settings = changes or roots or has_flags or config_for("")
    if not (has_settings or any(path.endswith(CONFIG_NAMES) for path in (*deleted, *repository.untracked))):
        raise LabelcheckError(_NO_SETTINGS)
    for change in changes.values():
        change.touched, change.deleted = set(change.own([*change.touched])), set(change.own([*change.deleted]))
    return sorted(changes.values(), key=lambda change: change.folder)


def _not_excluded(paths: list[str], top: Path) -> list[str]:
    """pre-commit names no file if it excludes them all, and also under `pass_filenames: false`."""
    import yaml

    with suppress(OSError, yaml.YAMLError, LookupError, TypeError, AttributeError, re.error):
        config = yaml.safe_load((top / ".pre-commit-config.yaml").read_bytes())
        hooks = (hook for repository in config["repos"] for hook in repository["hooks"])
        ours = [hook for hook in hooks if "labelcheck" in f"{hook['id']} {hook.get('entry')}"]

        def is_taken(path: str, table: dict[str, str]) -> bool:
            return bool(re.search(table.get("files", ""), path)) and not re.search(table.get("exclude", "^$"), path)

        return [x for x in paths if not ours or (is_taken(x, config) and any(is_taken(x, hook) for hook in ours))]
    return paths


def require_task(task: str | None) -> None:
    if task is None:
        raise LabelcheckError(_NO_SETTINGS)
