"""What the files that hold several named arrays share."""

from collections.abc import Mapping

from labelcheck import phrases
from labelcheck.formats.arrays import squeezed
from labelcheck.formats.refusals import Refusal, corrupt
from labelcheck.model.facts import UNSUPPORTED, View

ShapesByKey = Mapping[str, tuple[int, ...] | None]
"""The shape of each array by its key. None where it is not known, as for one that is stored in another file."""


def may_be_picture(shape: tuple[int, ...] | None) -> bool:
    """False for the numbers and vectors that often come with one, such as its spacing."""
    return shape is None or sum(side > 1 for side in squeezed(shape)) >= 2


def only_key(shapes: ShapesByKey) -> str:
    """The array that is meant where no key is given."""
    keys = [key for key, shape in shapes.items() if may_be_picture(shape)] or list(shapes)
    if not keys:
        raise corrupt("it holds no array")
    if len(keys) > 1:
        message = f"several arrays ({phrases.listing(keys, 4)}); name them with --image-key and --label-key"
        raise Refusal(UNSUPPORTED, message)
    return keys[0]


def absent(key: str, shapes: ShapesByKey, view: View) -> Refusal:
    others = f"only {phrases.listing(list(shapes), 4)}" if shapes else "nor any other"
    return Refusal("missing-image" if view == "image" else "missing-label", f"it has no array '{key}', {others}")
