"""Find the split files of a dataset."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from labelcheck import phrases
from labelcheck.errors import BadInput, OverLimit
from labelcheck.files.paths import folder_of
from labelcheck.files.stores import Store
from labelcheck.find import words
from labelcheck.find.draft import Ledger
from labelcheck.find.file_kinds import MOST_LIST_BYTES, is_no_data, kind_by_content
from labelcheck.find.roles import damage_of, head_of
from labelcheck.find.splits.parsing import ListFile, names_pictures, parse_list
from labelcheck.find.splits.resolving import Resolver, SplitFile
from labelcheck.find.target import Target
from labelcheck.find.tokens import split_of, words_in
from labelcheck.formats import split_extension, stem_of
from labelcheck.formats.table import is_yaml
from labelcheck.model.shapes import Fault

_LIST_FOLDER = re.compile(r"(^|/)(splits?|lists?|imagesets/segmentation\w*)$", re.IGNORECASE)
_OTHER_TASKS = re.compile(r"imagesets/(main|action|layout)$", re.IGNORECASE)
_WORDS_OF_A_LIST = {*words.SPLITS, *"split splits list lists pair pairs id ids name names file set image aug".split()}  # noqa: SIM905
_MOST_PER_FOLDER = 64
_MOST_BYTES = 1 << 28
_INDEX_NAME = re.compile(
    r"(^|/|[-_ ])((pair|list|idx|index|manifest|metadata|file|sample|fold)s?|all|data|dataset(?!\.json))"
    r"[-_ \d]*\.(txt|csv|tsv|jsonl?)$|(^|/)(image2label|label2image)\.json$",
    re.IGNORECASE,
)


def lists_of(target: Target, ledger: Ledger) -> list[SplitFile]:
    """Those that the user has named, or else those that lie among the data."""
    paths = target.settings.split_file or likely_lists(target.included(target.listing.texts))
    if not paths:
        return []
    resolver = Resolver(target.all_pictures)
    if target.settings.split_file:
        return named_lists(paths, target.store, resolver)
    return found_lists(paths, target.store, resolver, ledger)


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


def declared_lists(
    lists: Iterable[tuple[str, str | None]], store: Store, resolver: Resolver, ledger: Ledger
) -> list[SplitFile]:
    """Those that a description or a format's convention names. Each comes with its split, if that is given too."""
    found = []
    for path, split in lists:
        if damage := damage_of(store, path, may_be_empty=(split or split_of(stem_of(path))) == "test"):
            ledger.blame(path, damage)
        elif file := _read_list(path, store, ledger, is_declared=True):
            found.append(SplitFile(file, resolver.resolve(file), is_named=False, split=split))
        ledger.enter([path], "read")
    return found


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


def found_lists(paths: Sequence[str], store: Store, resolver: Resolver, ledger: Ledger) -> list[SplitFile]:
    """Those of the likely lists of which most rows name files here. The ledger learns why the others are not used."""
    lists, stale = [], []
    for path in paths:
        if not (file := _read_list(path, store, ledger)):
            continue
        found = SplitFile(file, resolver.resolve(file), is_named=False)
        absent = [row for row, cells in found.rows() if not any(cell.candidates for cell in cells)]
        if 2 * len(absent) <= len(file.rows):
            lists.append(found)
        else:
            stale.append((file, absent))
    homes = {each.file.folder for each in lists}
    for file, absent in stale:
        counts = f"{len(absent):,} of its {phrases.plural(len(file.rows), 'entry', 'entries')}"
        cause = f"{counts} name no file here, the first on line {absent[0].line}"
        names_some = len(absent) < len(file.rows)
        # A benchmark's test images are often a download of their own.
        if _can_only_be_a_list(file.name) and (
            names_some or (file.folder in homes and file.split not in (None, "test"))
        ):
            message = f"{cause}. To have each one named, pass it as --split-file. If it is out of use, --exclude it"
            ledger.blame(file.name, Fault("missing-image", message, line=absent[0].line, is_absence=not names_some))
        elif names_some or (_must_be_a_list(file.name) and (absent[0].paths or _is_plainly_named(file.name))):
            remedy = "To use it all the same, name it with --split-file"
            ledger.not_checked("split-file", f"{file.name} was not used: {cause}. {remedy}")
    return lists


def _is_plainly_named(path: str) -> bool:
    return stem_of(path).lower() in words.SPLITS or is_yaml(path)


def _must_be_a_list(path: str) -> bool:
    """A `train.yaml` is more often a trainer's config."""
    return _is_named_as_list(path) and (not is_yaml(path) or "split" in path.lower())


def _can_only_be_a_list(path: str) -> bool:
    """So its damage is an error. `train_log.txt` and `results/val.txt` may be anything."""
    is_plain = {*words_in(stem_of(path))} <= _WORDS_OF_A_LIST or _LIST_FOLDER.search(folder_of(path))
    is_output = is_no_data(path) or not words.OUTPUT.isdisjoint(words_in(folder_of(path)))
    return _must_be_a_list(path) and bool(is_plain) and not is_output


def _is_cut(file: ListFile) -> bool:
    """Whether its last line has no end, and fewer paths than each of the others."""
    *others, last = [len(row.paths) for row in file.rows] or [0]
    return not file.text.endswith(("\n", "\r")) and last < min(others, default=0)


def _read_list(path: str, store: Store, ledger: Ledger, *, is_declared: bool = False) -> ListFile | None:
    is_named, is_document = is_declared or _is_named_as_list(path), is_yaml(path) or split_extension(path)[1] == "json"
    if (is_document or not is_named) and store.state(path)[0] > MOST_LIST_BYTES:
        return None  # It is accounted for with the other files that were not read.
    # Scripts that split a dataset leave an empty test list where no test split is wanted.
    if _can_only_be_a_list(path) and (damage := damage_of(store, path, may_be_empty=split_of(stem_of(path)) == "test")):
        ledger.blame(path, damage)
        return None
    try:
        file = parse_list(data := store.read(path, _MOST_BYTES), path, folder_of(path))
    except BadInput as error:
        if isinstance(error, OverLimit) and kind_by_content(path, head_of(store, path)):
            return None  # Annotations have long lines.
        if (is_declared or _can_only_be_a_list(path)) and not isinstance(error, OverLimit):
            ledger.blame(path, Fault("corrupt-file", str(error).removeprefix(path).lstrip(", ")))
        elif is_declared or _must_be_a_list(path):
            ledger.not_checked("split-file", f"a split file was not used: {error}")
        return None
    if (is_declared or _can_only_be_a_list(path)) and _is_cut(file):
        ledger.blame(path, Fault("corrupt-file", "it ends in the middle of a line", line=file.rows[-1].line))
    if file.rows:
        return file if is_named or _proves_itself(file) else None
    if _must_be_a_list(path) and is_document and names_pictures(file.text) and not kind_by_content(path, data):
        ledger.not_checked("split-file", f"{path} was not used: it names pictures in an unknown form")
    return None
