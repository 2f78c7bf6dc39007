"""Describe sets of files as globs, and samples as lines, so that a person can see what was paired with what."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence

from labelcheck.files.address import ArrayKey, Ref
from labelcheck.files.paths import folder_of, name_of
from labelcheck.find import words
from labelcheck.find.tokens import Tree, split_of, words_in
from labelcheck.formats import split_extension
from labelcheck.model.samples import Pairing, Sample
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
    extension = (
        extension if any("." in name_of(path) and not path.rpartition(".")[2].isdecimal() for path in paths) else ""
    )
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


def pairings(samples: Sequence[Sample], kinds: Mapping[str, Hashable]) -> list[Pairing]:
    """A line for each kind of pair, and for each kind of file that stands alone."""
    lines: dict[Hashable, list[Sample]] = defaultdict(list)
    lone: dict[str, list[Sample]] = defaultdict(list)
    has_pairs = any(sample.is_pair for sample in samples)
    for sample in samples:
        if sample.is_pair:
            image = sample.images[0].path
            lines[kinds.get(image), image == sample.labels[0].path].append(sample)
        elif not sample.missing or (sample.labels and not has_pairs):
            lone[(sample.images or sample.labels)[0].path].append(sample)
    for number, paths in enumerate(sets_of(lone)):
        for sample in (sample for path in paths for sample in lone[path]):
            lines["lone", bool(sample.images), number].append(sample)
    found = []
    for members in lines.values():
        images, labels = [ref for s in members for ref in s.images], [ref for s in members for ref in s.labels]
        are_sets = len(labels) > len(members) and not labels[0].is_shared
        found.append(Pairing(_described(images), _described(labels, are_sets=are_sets), len(members)))
    return sorted(found, key=lambda line: (not (line.images and line.labels), -line.samples))


def _described(refs: Sequence[Ref], *, are_sets: bool = False) -> str | None:
    paths = list(dict.fromkeys(ref.path for ref in refs))
    if not paths:
        return None
    keys = ", ".join(ref.key.name for ref in refs if ref.path == paths[0] and isinstance(ref.key, ArrayKey))
    return " + ".join(map(pattern_of, sets_of(paths) if are_sets else [paths])) + f" [{keys}]" * bool(keys)


def sets_of(paths: Collection[str], tree: Tree | None = None) -> list[list[str]]:
    """Sorted by the role words that they have by design."""
    tree = tree or Tree(paths)
    sets = defaultdict(list)
    for path in paths:
        sets[tree.role_words(path)].append(path)
    return list(sets.values())
