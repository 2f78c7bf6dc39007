"""The folders that a YOLO trainer writes. Their plots have names like `labels.jpg`, and are no data."""

import re
from collections.abc import Collection

from labelcheck.files.paths import folder_of

_RUN = re.compile(r"(?:^|/)runs/(?:detect|segment|pose|obb|classify|(?:train|val|test)(?:-seg)?/exp\d*)/")
_MOSAIC = re.compile(r"(?:^|/)(?:train_batch\d+|(?:val|test)_batch\d+_(?:labels|pred))\.jpg$")


def written_by_training(pictures: Collection[str]) -> set[str]:
    """A run may be saved under any name. Its mosaics of a batch give it away."""
    folders = {folder_of(path) for path in pictures if "_batch" in path and _MOSAIC.search(path)} - {""}
    return {path for path in pictures if folder_of(path) in folders or ("runs/" in path and _RUN.search(path))}
