"""Match paths against the user's globs. A glob that matches a folder matches everything in it."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable

from labelcheck.errors import BadInput
from labelcheck.files.paths import is_url, joined, slashed, split_url

_MOST_SPELLINGS = 8192


def matcher(
    patterns: Iterable[str], root: str, *, anywhere: bool = False, ignore_case: bool = False
) -> Callable[[str], bool]:
    """Takes paths relative to `root`. With `anywhere`, a glob without a slash matches a name at any depth."""
    if not (patterns := list(map(slashed, patterns))):
        return lambda _: False
    from wcmatch import glob  # Most scans have no glob, and do not pay for the import.

    root = "/" + split_url(root)[1] if is_url(root) else slashed(root)
    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX
    flags |= glob.IGNORECASE if ignore_case or os.path.normcase("A") == "a" else glob.CASE
    choices = []
    for pattern in patterns:
        pattern = f"**/{pattern}" if anywhere and "/" not in pattern.rstrip("/") else pattern
        as_glob = posixpath.normpath(joined(glob.escape(root, unix=True), pattern))
        as_name = glob.escape(posixpath.normpath(joined(root, pattern)), unix=True)  # A name may hold brackets.
        choices += [spelling.rstrip("/") + end for spelling in (as_glob, as_name) for end in ("", "/**")]
    try:
        expressions, _ = glob.translate(choices, flags=flags, limit=len(choices) + _MOST_SPELLINGS)
    except Exception:  # wcmatch has no public name for the error of its limit.
        raise BadInput(f"the braces in {', '.join(patterns)} give over {_MOST_SPELLINGS // 2:,} choices") from None
    match, prefix = re.compile("|".join(expressions)).match, root.rstrip("/") + "/"
    return lambda path: match(prefix + path) is not None


def fixed_part(pattern: str) -> str:
    """The leading folders that hold no wildcard."""
    parts = []
    for part in pattern.split("/"):
        if re.search(r"[*?\[]|\{.*,", re.sub(r"\[[*?\[]\]", "", part)):
            break
        parts.append(re.sub(r"\[([*?\[])\]", r"\1", part))
    return "/".join(parts)
