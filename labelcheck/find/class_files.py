"""What files beside the data say about its classes."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec import structs

from labelcheck.errors import BadInput
from labelcheck.files import textfile
from labelcheck.files.paths import folder_of, folders_above
from labelcheck.find.draft import Draft
from labelcheck.find.roles import damage_of
from labelcheck.find.target import Target
from labelcheck.formats import stem_of
from labelcheck.formats.table import is_yaml
from labelcheck.model.samples import ClassList, Dataset
from labelcheck.settings.table_files import parse_class_names, parse_colors
from labelcheck.settings.table_rows import rows_of
from labelcheck.settings.tables import Table

_TABLE_NAME = re.compile(r"class|label|colou?r|palette|categor|legend|^meta$", re.IGNORECASE)
_OWN_LIST = re.compile(
    r"(?:^|/)(?:_?(?:classes|labelmap|(?:class|label)_?names)\.(?:txt|csv)|labels\.txt|[^/]*\.(?:names|labels))$", re.I
)
_COLOR = re.compile(rb"#[0-9a-fA-F]{6}|\b\d{1,3}([,; \t]+\d{1,3}){2}\b")
_MOST_BYTES = 1 << 18


def is_class_list(path: str) -> bool:
    """By its name."""
    return bool(_OWN_LIST.search(path))


def class_lists_above(labels: Iterable[str], files: Iterable[str]) -> list[str]:
    """Those of `files` that are named as class lists, and lie beside some of these labels or above them."""
    homes = {above for folder in set(map(folder_of, labels)) for above in folders_above(f"{folder}/")}
    return [path for path in files if folder_of(path) in homes and is_class_list(path)]


def read_class_files(draft: Draft, target: Target) -> None:
    """Beside masks, a class list only names the classes. Formats of shapes have read theirs."""
    dataset, lists = draft.dataset, dict[object, ClassList]()
    if dataset.shape_kind:
        return
    dataset.class_names = next((each.names for each in lists_near_the_top(dataset)), {})
    labels = (ref.path for sample in dataset.samples for ref in sample.labels)
    for path in class_lists_above(labels, target.included(target.listing.texts)):
        if damage := damage_of(dataset.store, path):
            draft.ledger.blame(path, structs.replace(damage, severity="warning"))
            continue
        with suppress(BadInput):
            own = class_list_in(dataset.store.read(path, _MOST_BYTES), path)
            if (first := lists.setdefault((*own.names.items(), *own.colors.items()), own)) is not own:
                first.paths.append(path)
            draft.ledger.enter([path], "read")
    dataset.class_lists = list(lists.values())


def class_list_in(data: bytes, path: str) -> ClassList:
    names, colors = parse_class_names(data, path), {}
    with suppress(BadInput):
        table = parse_colors(rows_of(data, path), path)
        colors = {color: table.names.get(value, str(value)) for color, value in table.ids.items()}
    lines = [line.strip() for line in textfile.decode(data, path).strip().splitlines()]
    return ClassList(names, colors, [path], "" in lines and set(names.values()) <= set(lines))


def lists_near_the_top(dataset: Dataset) -> Iterator[ClassList]:
    """Also those whose name is none of the usual ones, such as `class_dict.csv`."""
    for path, data in _candidates(dataset):
        with suppress(BadInput):
            names = (own := class_list_in(data, path)).names.values() if _is_named_for_classes(path) else ()
            # A list of files, or a table with a row for each, names no classes.
            if len(names) > 1 and not any(re.search(r"\.\w{3,4}\b|^[\d\s.]*$", name) for name in names):
                yield own


def _candidates(dataset: Dataset) -> list[tuple[str, bytes]]:
    found: list[tuple[str, bytes]] = []
    store = dataset.store
    for path in sorted(dataset.texts, key=lambda path: path.count("/")):
        is_likely = _TABLE_NAME.search(stem_of(path)) and path not in dataset.split_files and not is_yaml(path)
        if is_likely and len(found) < 8 and 0 < store.state(path)[0] <= _MOST_BYTES:
            with suppress(BadInput):
                found.append((path, store.read(path)))
    return found


def color_tables(dataset: Dataset) -> dict[str, Table | str]:
    """Each file near the top that holds colours, with its table, or with why that cannot be read."""
    tables: dict[str, Table | str] = {}
    for path, data in _candidates(dataset):
        try:
            tables[path] = parse_colors(rows_of(data, path), dataset.store.locate(path))
        except BadInput as error:
            if len(_COLOR.findall(data)) > 1 and _is_named_for_classes(path):
                tables[path] = str(error).removeprefix(dataset.store.locate(path)).removeprefix(path).lstrip(":, ")
    return tables


def _is_named_for_classes(path: str) -> bool:
    return bool(re.search("class|labelmap|label_?(names|colou?rs)|^labels$", stem_of(path), re.IGNORECASE))
