"""Find the split files of a dataset."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from labelcheck import phrases
from labelcheck.errors import BadInput
from labelcheck.files.paths import folder_of
from labelcheck.files.stores import Store
from labelcheck.find import words
from labelcheck.find.file_kinds import MOST_LIST_BYTES, kind_by_content
from labelcheck.find.listing import Listing
from labelcheck.find.splits.parsing import ListFile, Row, names_pictures, parse_list
from labelcheck.find.splits.resolving import Cell, Resolver
from labelcheck.find.tokens import split_of, words_in
from labelcheck.formats import split_extension, stem_of
from labelcheck.formats.table import is_yaml
from labelcheck.model.samples import Role, Unchecked
from labelcheck.settings import Settings

_LIST_FOLDER = re.compile(r"(^|/)(splits?|lists?|imagesets/segmentation\w*)$", re.IGNORECASE)
_OTHER_TASKS = re.compile(r"imagesets/(main|action|layout)$", re.IGNORECASE)
_MOST_PER_FOLDER = 64
_MOST_BYTES = 1 << 28
_INDEX_NAME = re.compile(
    r"(^|/|[-_ ])((pair|list|idx|index|manifest|metadata|file|sample|fold)s?|all|data|dataset(?!\.json))"
    r"[-_ \d]*\.(txt|csv|tsv|jsonl?)$|(^|/)(image2label|label2image)\.json$",
    re.IGNORECASE,
)


@dataclass
class SplitFile:
    file: ListFile
    cells: list[list[Cell]]
    is_named: bool
    """The user has named it, so what is unclear in it is an error."""
    roles: dict[int, list[Role | None]] = field(default_factory=dict)
    """Of each column, in the rows that have so many. Pairing fills it in."""

    def rows(self) -> Iterator[tuple[Row, list[Cell]]]:
        return zip(self.file.rows, self.cells, strict=True)


def lists_of(listing: Listing, settings: Settings, store: Store, unchecked: list[Unchecked]) -> list[SplitFile]:
    """Those that the user has named, or else those that lie among the data."""
    resolver, is_excluded = Resolver(listing.pictures), settings.exclusion(store.root)
    if settings.split_file:
        return named_lists(settings.split_file, store, resolver)
    return found_lists([path for path in listing.texts if not is_excluded(path)], store, resolver, unchecked)


def named_lists(locations: Sequence[str], store: Store, resolver: Resolver) -> list[SplitFile]:
    lists = []
    for location in locations:
        inside = location.removeprefix(store.root + "/")
        folder = None if inside == location else folder_of(inside)
        file = parse_list(store.read_named(location, _MOST_BYTES), location if folder is None else inside, folder)
        if not file.rows:
            raise BadInput(f"{file.name} lists no samples")
        lists.append(SplitFile(file, resolver.resolve(file), is_named=True))
    return lists


def likely_lists(texts: Sequence[str]) -> list[str]:
    """Judged by name. A folder with a text file for each image holds annotations."""
    crowd = Counter(folder_of(path) for path in texts)
    found = []
    for path in texts:
        folder = folder_of(path)
        is_placed = crowd[folder] <= _MOST_PER_FOLDER and not _OTHER_TASKS.search(folder)
        if is_placed and (_is_named_as_list(path) or _INDEX_NAME.search(path)):
            found.append(path)
    # The first list to name a sample gives it its split. So folds come late.
    return sorted(found, key=lambda path: (not _is_named_as_list(path), path.count("/"), len(re.findall(r"\d", path))))


def _is_named_as_list(path: str) -> bool:
    stem, folder = stem_of(path), folder_of(path)
    is_named = split_of(stem) or stem.lower() in ("split", "splits") or split_extension(path)[1] == "lst"
    return bool(is_named or _LIST_FOLDER.search(folder))


def _proves_itself(file: ListFile) -> bool:
    """Under a name such as `index.csv`, each row must give a split or a pair, and not a model's results."""
    said = words_in(" ".join([file.name, *file.header, *(path for row in file.rows[:1] for path in row.paths)]))
    is_list = all(row.split or len(row.paths) > 1 for row in file.rows)
    return is_list and (words.PREDICTION | words.OUTPUT).isdisjoint(said)


def found_lists(texts: Sequence[str], store: Store, resolver: Resolver, unchecked: list[Unchecked]) -> list[SplitFile]:
    """The likely lists of which most rows name files here. The others are noted, unless they are no lists at all."""
    lists = []
    for path in likely_lists(texts):
        is_named = _is_named_as_list(path)
        is_document = is_yaml(path) or split_extension(path)[1] == "json"
        if (is_document or not is_named) and store.state(path)[0] > MOST_LIST_BYTES:
            continue  # It is accounted for with the other files that were not read.
        # A `train.yaml` is more often a trainer's config.
        must_be_list = is_named and (not is_yaml(path) or "split" in path.lower())
        try:
            file = parse_list(data := store.read(path, _MOST_BYTES), path, folder_of(path))
        except BadInput as error:
            if must_be_list:
                unchecked.append(Unchecked("split-file", f"a split file was not used: {error}"))
            continue
        if not file.rows:
            if must_be_list and is_document and names_pictures(file.text) and not kind_by_content(path, data):
                unchecked.append(Unchecked("split-file", f"{path} was not used: it names pictures in an unknown form"))
            continue
        if not (is_named or _proves_itself(file)):
            continue
        cells = resolver.resolve(file)
        absent = [row for row, found in zip(file.rows, cells, strict=True) if not any(c.candidates for c in found)]
        is_plain_list = absent and (absent[0].paths or stem_of(path).lower() in words.SPLITS or is_yaml(path))
        if 2 * len(absent) <= len(file.rows):
            lists.append(SplitFile(file, cells, is_named=False))
        elif len(absent) < len(file.rows) or (must_be_list and is_plain_list):
            counts = f"{len(absent):,} of its {phrases.plural(len(file.rows), 'entry', 'entries')}"
            cause = f"{counts} name no file here, the first on line {absent[0].line}"
            unchecked.append(
                Unchecked(
                    "split-file", f"{path} was not used: {cause}. To use it all the same, name it with --split-file"
                )
            )
    return lists
