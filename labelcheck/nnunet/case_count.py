"""What an nnU-Net dataset's description needs once cases have been moved out."""

import os
import posixpath
from collections.abc import Collection, Iterator

from labelcheck.errors import BadInput
from labelcheck.files import textfile
from labelcheck.files.paths import relative
from labelcheck.find.listing import Listing

_DESCRIPTION = "dataset.json"


def description_advice(root: str, listing: Listing, moved: Collection[str]) -> Iterator[str]:
    """The listing is from before the move."""
    for name in (name for name in listing.texts if posixpath.basename(name) == _DESCRIPTION):
        location = os.path.join(root, name)
        try:
            document = textfile.read_json(location)
        except BadInput:
            continue
        if not isinstance(document, dict) or "numTraining" not in document:
            continue
        if cases := document.get("dataset") or document.get("training"):
            text = str(cases)
            if any(posixpath.basename(path) in text for path in moved):
                yield f"{relative(location)} still names moved cases; remove them, and lower numTraining"
            continue
        folder, ending = posixpath.join(posixpath.dirname(name), "imagesTr"), str(document.get("file_ending", ""))
        images = {path for path in listing.pictures if posixpath.dirname(path) == folder and path.endswith(ending)}
        left = len({path.rpartition("_")[0] for path in images.difference(moved)})
        if not images.isdisjoint(moved) and left != document["numTraining"]:
            yield f"lower numTraining to {left} in {relative(location)}, or nnU-Net will refuse the dataset"
