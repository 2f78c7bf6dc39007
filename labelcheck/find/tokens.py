"""Read a path as tokens, so that `Masks/Frame-007` and `masks/frame_7` are the same: masks, frame, 7."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache

from msgspec import Struct

from labelcheck.files.paths import folder_of
from labelcheck.find import words
from labelcheck.formats import FORMATS, split_extension

_RAW_BYTE = re.compile("[\udc80-\udcff]")
_CHUNKS = re.compile(r"[^\W_]+")
_RUNS = re.compile(r"(?<!\d)(?:1st|2nd|3rd|[45]th)|\d+|\D+")
_WITH_DIGITS = re.compile(r"\S*\d\S* ")
_SPLIT_GLUE = "|".join(words.SPLIT_GLUE)
_SPLIT_WORD = re.compile(rf"\b({'|'.join(words.SPLITS)}) ")
_GLUED_SPLIT = re.compile(rf"(?:{_SPLIT_GLUE})?({'|'.join(words.SPLITS)})(?:(?:{_SPLIT_GLUE})(?:e?s)?)?")
_HASH_LENGTH = 8
_FEW_FOLDERS, _MANY_FOLDERS = 6, 16
_FEW_FILES = 8
_SYSTEMATIC = 0.05

NameShape = tuple[tuple[object, ...], frozenset[str], str]
"""Equal for files that are named alike: their folders, the words that their names have by design, and their format."""


class Name(Struct, eq=False, gc=False):
    """A picture's path. `folder` and `stem` are tokens, each followed by a space."""

    path: str
    folder: str
    stem: str
    format: str
    shape: int = 0

    @property
    def tokens(self) -> list[str]:
        return (self.folder.replace("/", "") + self.stem).split()


def folded(text: str) -> str:
    """For comparing names. Bytes of a name that are not UTF-8 are read as a list would spell them."""
    if text.isascii():
        return text.lower()
    spelt = _RAW_BYTE.sub(lambda byte: bytes([ord(byte[0]) & 0xFF]).decode("cp1252", "replace"), text)
    return unicodedata.normalize("NFC", spelt).casefold()


def tokens_of(text: str) -> list[str]:
    return _spaced(text).split()


def _spaced(text: str) -> str:
    if text.isdecimal():
        return (text.lstrip("0") or "0") + " "
    chunks = _CHUNKS.findall(folded(text))
    return "".join([(chunk.lstrip("0") or "0") + " " if chunk.isdecimal() else _split(chunk) for chunk in chunks])


@lru_cache(1 << 12)
def _split(chunk: str) -> str:
    """A hash stays whole, so that the `gt` in `4fgt9a01` is no word."""
    runs = _RUNS.findall(chunk)
    tokens: list[str] = []
    for run in runs:
        tokens += [run.lstrip("0") or "0"] if run[0].isdecimal() else words.split_word(run)
    is_hash = len(chunk) >= _HASH_LENGTH and len(runs) > 3
    if is_hash and not any(len(token) > 3 and token in words.SINGULAR for token in tokens):
        return chunk + " "
    return " ".join(tokens) + " "


def singular(tokens: Iterable[str]) -> frozenset[str]:
    return frozenset([words.SINGULAR.get(token, token) for token in tokens])


def words_in(text: str) -> list[str]:
    return [words.SINGULAR.get(token, token) for token in tokens_of(text) if not token.isdecimal()]


@lru_cache(1 << 12)
def split_of(folder: str) -> str | None:
    """The split that the innermost folder names."""
    if not folder:
        return None
    parent, _, name = folder.rpartition("/")
    found = words_in(name)
    splits = [words.SPLITS[match[1]] for word in found if (match := _GLUED_SPLIT.fullmatch(word))]
    # `imagesTr` and `DUTS-TE-Mask` are splits. The patient `DU_A5TR_1997` is none.
    short = re.search(r"(?<!\d)t[rse]\d?(?=[\W_][^\d]*$|$)", folded(name))
    if short and short[0][:2] in found and words.ROLE.issuperset(found[found.index(short[0][:2]) + 1 :]):
        splits.append(words.FOLDER_SPLITS[short[0][:2]])
    return "trainval" if {"train", "val"} <= set(splits) else splits[-1] if splits else split_of(parent)


def words_of(names: Sequence[Name]) -> frozenset[str]:
    """The words that these names have by design."""
    return singular(names[0].tokens) & singular(names[-1].tokens) & singular(names[len(names) // 2].tokens)


class Tree:
    """The names of a dataset's pictures, by folder and by shape."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.names: dict[str, Name] = {}
        self.folders: dict[str, list[Name]] = {}
        self._role_words: dict[int, frozenset[str]] = {}
        spelt: dict[str, tuple[str, list[Name]]] = {}
        for path in paths:
            folder, _, file = path.rpartition("/")
            if folder not in spelt:
                tokens = "".join([_spaced(part) + "/" for part in folder.split("/")]) if folder else ""
                spelt[folder] = tokens, self.folders.setdefault(tokens, [])
            tokens, members = spelt[folder]
            stem, extension = split_extension(file)
            self.names[path] = name = Name(path, tokens, _spaced(stem), FORMATS.get(extension, extension))
            members.append(name)
        shapes = self._by_shape()
        self.shapes: list[list[Name]] = list(shapes.values())
        kinds: dict[object, list[int]] = defaultdict(list)
        for number, (place, own, format) in enumerate(shapes):
            kinds[place, singular(own) & words.ROLE, format].append(number)
        self._kin = {number: numbers for numbers in kinds.values() for number in numbers}
        """For each shape, those that differ from it in no role word, as `cat_7.jpg` and `dog_7.jpg` do."""
        for number, members in enumerate(self.shapes):
            for name in members:
                name.shape = number

    def split_of(self, path: str) -> str | None:
        return split_of(folder_of(path)) or self.stem_splits.get(path)

    @cached_property
    def stem_splits(self) -> dict[str, str]:
        """File names give the split only if many do: `train_12.jpg` beside `bus_12.jpg` is a train.

        A dataset with nothing but `test001.jpg` and its like is somebody's trial, and no test split.
        """
        shapes = (names for names in self.shapes if _SPLIT_WORD.search(names[0].stem))
        found = ((name.path, _SPLIT_WORD.search(name.stem)) for names in shapes for name in names)
        splits = {path: words.SPLITS[match[1]] for path, match in found if match}
        is_trial = len(splits) == len(self.names) and set(splits.values()) == {"test"}
        return splits if 3 * len(splits) > len(self.names) and not is_trial else {}

    def role_words(self, path: str) -> frozenset[str]:
        """Those that files like this one have by design. In a file's own name, `image` is often a part of the id."""
        shape = self.names[path].shape
        if shape not in self._role_words:
            names = self.shapes[shape]
            in_folder = singular(names[0].folder.replace("/", "").split())
            self._role_words[shape] = words_of(names) & (words.ROLE - words.IMAGE | in_folder & words.IMAGE)
        return self._role_words[shape]

    def count_kin(self, names: Iterable[Name]) -> int:
        """How many files are named like these, whatever their ids."""
        shapes = {kin for shape in {name.shape for name in names} for kin in self._kin[shape]}
        return sum(len(self.shapes[shape]) for shape in shapes)

    def part(self, names: Iterable[Name]) -> "Tree":
        part = Tree(())
        part._kin, part.shapes = self._kin, [[] for _ in self.shapes]
        for name in sorted(set(names), key=lambda name: name.path):
            part.names[name.path] = name
            part.folders.setdefault(name.folder, []).append(name)
            part.shapes[name.shape].append(name)
        return part

    def _by_shape(self) -> dict[NameShape, list[Name]]:
        alike: dict[tuple[object, ...], dict[tuple[str, str], list[Name]]] = defaultdict(lambda: defaultdict(list))
        for place, members in self._places():
            stems = alike[place]
            for name in members:
                stems[_WITH_DIGITS.sub("", name.stem), name.format].append(name)
        shapes: dict[NameShape, list[Name]] = defaultdict(list)
        for place, stems in alike.items():
            # Among thousands of free-form names, a few hold `mask` or `photo` by chance.
            files: Counter[str] = Counter()
            for (stem, _), members in stems.items():
                files.update(dict.fromkeys(["", *stem.split()], len(members)))
            least = max(_SYSTEMATIC * files[""], 3 if files[""] > _FEW_FILES else 0)
            for (stem, format), members in stems.items():
                shapes[place, frozenset([word for word in stem.split() if files[word] >= least]), format] += members
        return shapes

    def _places(self) -> Iterator[tuple[tuple[object, ...], list[Name]]]:
        """Each folder, without the numbers, and without the names that vary from case to case."""
        parts = {folder: _WITH_DIGITS.sub("", folder.replace("/", " / ")).split("/") for folder in self.folders}
        variety = Counter(depth for depth, _ in {item for found in parts.values() for item in enumerate(found)})
        most = _MANY_FOLDERS if len(self.names) > _FEW_FILES * len(self.folders) else _FEW_FOLDERS
        for folder, members in self.folders.items():
            place = [
                part if variety[depth] <= most else singular(part.split()) & words.KNOWN
                for depth, part in enumerate(parts[folder])
            ]
            yield tuple(place), members
