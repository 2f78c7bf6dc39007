"""What files beside the data say about its classes."""

import re
from collections.abc import Sequence
from contextlib import suppress

from labelcheck.errors import BadInput
from labelcheck.files.paths import folder_of
from labelcheck.find.nnunet.description import read_description
from labelcheck.find.path_samples import PathDataset
from labelcheck.formats import stem_of
from labelcheck.formats.table import is_yaml
from labelcheck.model.samples import ClassList, Dataset
from labelcheck.settings.table_files import parse_class_names, parse_colors
from labelcheck.settings.table_rows import rows_of
from labelcheck.settings.tables import Table

_TABLE_NAME = re.compile(r"class|label|colou?r|palette|categor|legend", re.IGNORECASE)
_OWN_LIST = re.compile(r"(^|/)_?((label|class)_?names|classes|labelmap)\.(txt|csv)$", re.IGNORECASE)
_MOST_BYTES = 1 << 18


def _candidates(dataset: Dataset) -> list[tuple[str, bytes]]:
    found: list[tuple[str, bytes]] = []
    store = dataset.store
    for path in sorted(dataset.texts, key=lambda path: path.count("/")):
        is_likely = _TABLE_NAME.search(stem_of(path)) and path not in dataset.split_files and not is_yaml(path)
        if is_likely and len(found) < 8 and 0 < store.state(path)[0] <= _MOST_BYTES:
            with suppress(BadInput):
                found.append((path, store.read(path)))
    return found


def class_names(dataset: Dataset) -> dict[int, str]:
    """From nnU-Net's description, or from the first class list or colour table."""
    if "dataset.json" in dataset.texts:
        with suppress(BadInput):
            return read_description(dataset.store, "dataset.json").names
    for path, data in _candidates(dataset):
        if not re.search("class|labelmap|label_?(names|colou?rs)|^labels$", stem_of(path), re.IGNORECASE):
            continue
        with suppress(BadInput):
            names = parse_class_names(data, path)
            # A list of files, or a table with a row for each, names no classes.
            if len(names) > 1 and not any(re.search(r"\.\w{3,4}\b|^[\d\s.]*$", name) for name in names.values()):
                return names
    return {}


def class_lists(dataset: PathDataset, texts: Sequence[str]) -> list[ClassList]:
    """The different class lists that lie in the labels' own folders, where there are several such files."""
    paths = list(filter(_OWN_LIST.search, texts))
    if len(paths) < 2:
        return []
    folders = {folder_of(label) for sample in dataset.samples for label in sample.labels}
    lists: dict[object, ClassList] = {}
    for path in (path for path in paths if folder_of(path) in folders):
        with suppress(BadInput):
            names = parse_class_names(dataset.store.read(path, _MOST_BYTES), path)
            lists.setdefault(tuple(names.items()), ClassList(names, [])).paths.append(path)
    return list(lists.values())


def color_tables(dataset: Dataset) -> list[Table]:
    tables = []
    for path, data in _candidates(dataset) if dataset.store.is_local else ():
        with suppress(BadInput):
            tables.append(parse_colors(rows_of(data, path), dataset.store.locate(path)))
    return tables
