"""Describe sets of files as globs, so that a person can see what was paired with what."""

import os
import re
from collections.abc import Sequence

from labelcheck.files.paths import folder_of, name_of
from labelcheck.find import words
from labelcheck.find.tokens import split_of, words_in
from labelcheck.formats import split_extension
from labelcheck.sampling import spread

_MOST_EXAMINED = 2000
_MOST_LISTED = 3


def pattern_of(paths: Sequence[str]) -> str:
    if len(paths) == 1:
        return paths[0]
    folders = [folder.split("/") for folder in {folder_of(path) for path in paths}]
    is_few = len(folders) <= _MOST_LISTED and len(paths) > _MOST_LISTED * len(folders)
    if len({len(parts) for parts in folders}) == 1:
        parts = [_alternatives(set(names), is_few) for names in zip(*folders, strict=True)]
    else:
        parts = [*os.path.commonprefix(folders), "**"]
    names = [split_extension(name_of(path)) for path in spread(paths, _MOST_EXAMINED)]
    stems = {stem for stem, _ in names}
    ending = os.path.commonprefix([stem[::-1] for stem in stems])[::-1]
    suffix = re.search(r"[-_. ][^-_. ]*[^\W\d_].*", ending)
    opening = re.match(r"[^\W\d_]+[-_. ]?", os.path.commonprefix(list(stems)))
    prefix = opening[0] if opening and words.ROLE.intersection(words_in(opening[0])) else ""
    stem = ending if len(stems) == 1 else f"{prefix}*{suffix[0] if suffix else _label_word(stems)}"
    first = paths[0][-len(split_extension(paths[0])[1]) - 1 :]
    extension = first if all(path.endswith(first) for path in paths) else ".*"
    return "/".join([*filter(None, parts), stem + extension])


def _label_word(stems: set[str]) -> str:
    """Such as `_seg*`, if every name has it somewhere after its start."""
    found = (word for word in re.findall(r"[-_. ][^\W\d_]+", min(stems)) if word[1:].lower() in words.LABEL)
    return next((word + "*" for word in found if all(word in stem for stem in stems)), "")


def _alternatives(names: set[str], is_few: bool) -> str:
    if len(names) == 1:
        return names.pop()
    ending = os.path.commonprefix([name[::-1] for name in names])[::-1]
    if words.ROLE.intersection(words_in(ending)):
        return f"*{ending}"
    is_telling = (split_of(name) or not words.ROLE.isdisjoint(words_in(name)) for name in names)
    return "{" + ",".join(sorted(names)) + "}" if is_few or (len(names) <= _MOST_LISTED and all(is_telling)) else "*"
