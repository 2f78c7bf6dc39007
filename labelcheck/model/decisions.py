"""What a person has decided about one sample. The review file and the page's download hold these."""

from typing import Literal

from msgspec import Struct

REVIEW_NAME = "labelcheck-review.json"
DROPPED = "dropped"
"""The rule under which a dropped sample is listed."""

Choice = Literal["keep", "drop", "open"]
"""The last takes an earlier decision back. It is stored too, so that no older download brings that back."""


class Content(Struct, frozen=True, gc=False):
    """A hash of a sample's images, and one of its labels. Each is empty where it has none."""

    images: str = ""
    labels: str = ""


class Decision(Struct, frozen=True, kw_only=True):
    sample: str
    """Its id at the time. Only the content and the files say which sample is meant."""
    decision: Choice
    comment: str = ""
    rules: tuple[str, ...] = ()
    """The warnings that it had, which a keep silences."""
    time: str = ""
    """In UTC, as in `2027-01-31T09:30:00.000Z`."""
    files: tuple[str, ...] = ()
    content: Content
    has_twin: bool = False
    """Another sample had the same image. So it holds only under its own name, or the twin would inherit it."""
