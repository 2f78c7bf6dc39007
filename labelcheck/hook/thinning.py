"""A large dataset in small: the files and list lines near a change, and near some witnesses of the layout.

Discovery on it costs the same at any size. It is believed only where nothing in it is in doubt.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from labelcheck.errors import BadInput
from labelcheck.files import textfile
from labelcheck.files.paths import folder_of
from labelcheck.files.stores import Store
from labelcheck.find.splits.parsing import parse_list
from labelcheck.find.tokens import folded
from labelcheck.formats import is_picture, split_extension
from labelcheck.model.samples import Dataset, Sample

_TOKEN = re.compile(r"0*([0-9]+)|([^\W\d_]+)")
_HEADER = re.compile(r"[^\d./]+[,;|\s][^\d./]+")
_ONE_ROW_A_LINE = frozenset(["txt", "lst", "list", "csv", "tsv", "odgt", "jsonl"])
_SURVEYED = 256
_WITNESSES, _PER_KIND, _PER_LIST = 6, 2, 3
_MOST_KINDS = 24
_MOST_ZEROS = 20
_MOST_DOCUMENT_BYTES = 1 << 16


class CannotThin(Exception):
    """A split file cannot be cut down line by line."""


class Thinned(Store):
    """Each file of interest has a key: its rarest number or word. Whatever holds one of the keys is kept."""

    def __init__(self, root: str, paths: Sequence[str], touched: Collection[str], lists: Iterable[str]) -> None:
        super().__init__(root)
        surveyed = list(filter(is_picture, _spread(paths, _SURVEYED)))
        self._counts = Counter(token for path in surveyed for token in _tokens(path))
        texts = {name: self._text_of(name) for name in lists}
        # Lines are witnesses too. Otherwise a stale list would look sound, by the few lines that still name files.
        lines = [line for text in texts.values() for line in _some_lines(text)]
        witnesses = [*_spread(surveyed, _WITNESSES), *_of_each_kind(surveyed), *lines]
        self._keys = {key for text in (*touched, *witnesses) for key in self._key_of(text)}
        near = (paths[index] for index in _lines_with(self._keys, "\0".join(paths), "\0"))
        self.pictures = list({*touched, *filter(is_picture, near)})
        self._lists = {name: self._thinned(text) for name, text in texts.items() if text}

    def read(self, path: str, limit: int = textfile.MOST_BYTES) -> bytes:
        return self._lists[path] if path in self._lists else super().read(path, limit)

    def read_named(self, location: str, limit: int) -> bytes:
        return self.read(location.removeprefix(f"{self.root}/"), limit)

    def vouches_for(self, samples: Sequence[Sample], dataset: Dataset) -> bool:
        """Whether discovery on the whole dataset would give these samples too. `dataset` is the thinned one.

        The rules must all be given, by the config or a list, or all be learnt without a rival.
        """
        are_given = [not rule.score for rule in dataset.renames if rule.is_used]
        is_given = all(are_given)
        is_clear = not (any(are_given) or any(passed.is_guess for passed in dataset.passed_over))
        lists_hold = not (dataset.list_faults or any(note.what == "split-file" for note in dataset.unchecked))
        lacks_listed_file = any(missing.path for sample in dataset.samples for missing in sample.missing)
        channels = {len(sample.images) for sample in dataset.samples if sample.is_pair}
        needs_split = bool(dataset.split_files) and any(sample.splits for sample in dataset.samples)
        return (
            (is_given or is_clear)
            and lists_hold
            and not lacks_listed_file
            and len(channels) == 1
            and all(self._is_complete(sample) and (sample.splits or not needs_split) for sample in samples)
        )

    def _is_complete(self, sample: Sample) -> bool:
        """If all its files share a key, any further file of the sample would have been kept too."""
        shared = self._keys.intersection(*map(_tokens, sample.files))
        return sample.is_pair and bool(shared) and not (sample.missing or sample.rivals)

    def _key_of(self, text: str) -> list[str]:
        """None at all for a text without a number or a word."""
        return sorted(_tokens(text), key=lambda t: (max(1, self._counts[t]), not t.isdecimal(), -len(t), t))[:1]

    def _text_of(self, name: str) -> str:
        """Empty for a document that lists nothing, such as a trainer's `train.yaml`."""
        with suppress(BadInput):
            if split_extension(name)[1] in _ONE_ROW_A_LINE:
                return textfile.decode(super().read(name), name)
            if not parse_list(super().read(name, _MOST_DOCUMENT_BYTES), name, None).rows:
                return ""
        raise CannotThin

    def _thinned(self, text: str) -> bytes:
        """Line numbers change. But a list with a fault is never believed, so no report shows them."""
        lines = text.split("\n")
        kept = {*_lines_with(self._keys, text, "\n")}
        if _HEADER.fullmatch(lines[0].strip()):
            kept.add(0)
        return "".join(f"{lines[index]}\n" for index in sorted(kept)).encode(errors="surrogateescape")


def _tokens(text: str) -> set[str]:
    """`007` is `7`, as it is for pairing."""
    return {number or word for number, word in _TOKEN.findall(folded(text))}


def _spread(items: Sequence[str], count: int) -> list[str]:
    return [items[len(items) * (2 * i + 1) // (2 * count)] for i in range(count)] if items else []


def _some_lines(text: str) -> Iterator[str]:
    for i in range(_PER_LIST):
        start = text.rfind("\n", 0, len(text) * (2 * i + 1) // (2 * _PER_LIST)) + 1
        line = text[start : start + textfile.MOST_LINE].partition("\n")[0]
        if not _HEADER.fullmatch(line):
            yield line


def _of_each_kind(paths: Sequence[str]) -> list[str]:
    """So that a small set is seen too, since it may be a rival. Folders that differ by a number are of one kind."""
    kinds: dict[str, list[str]] = {}
    for path in paths:
        kinds.setdefault(re.sub(r"\d+", "", folder_of(path)), []).append(path)
    return [path for kind in sorted(kinds.values(), key=len)[:_MOST_KINDS] for path in _spread(kind, _PER_KIND)]


def _lines_with(keys: Iterable[str], text: str, separator: str) -> Iterator[int]:
    """The index of each line that holds a key as a whole token. A loop over all lines would be far slower."""
    text = folded(text)
    index = counted = 0
    for at in sorted(at for key in keys for at in _places(key, text)):
        index += text.count(separator, counted, at)
        counted = at
        yield index


def _places(key: str, text: str) -> Iterator[int]:
    """Each pattern starts with the key itself, since only then is the search quick."""
    if not key.isdecimal():
        return (hit.start() for hit in re.finditer(rf"{key}(?![^\W\d_])(?<![^\W\d_]{key})", text))
    starts = (hit.start() for hit in re.finditer(rf"{key}(?![0-9])(?<![1-9]{key})", text))
    return (at for at in starts if not text[max(0, at - _MOST_ZEROS) : at].rstrip("0")[-1:].isdecimal())
