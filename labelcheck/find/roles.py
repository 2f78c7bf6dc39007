"""A file's place and name say what role it has. If its content no longer fits, that is a finding about the file."""

import codecs
import os
import re

from labelcheck.errors import BadInput, Damaged, NotFetched, OverLimit
from labelcheck.files.stores import Store
from labelcheck.find.tokens import split_of, words_in
from labelcheck.formats.refusals import Refusal, refuse_pointer
from labelcheck.model.shapes import Fault

_HEAD_BYTES = 1 << 16
_MARKS_OF_WIDE_TEXT = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_WEB_PAGE = re.compile(rb"(?i)\s*<(!doctype html|html|head|body)")
EMPTY = Fault("corrupt-file", "the file is empty")


def text_head(store: Store, path: str) -> bytes | Fault:
    """The start of a text file, or why it cannot play any role."""
    try:
        head = store.head(path, _HEAD_BYTES)
        refuse_pointer(head)
    except Refusal as refusal:
        return Fault(refusal.problem.rule, refusal.problem.message)
    except OverLimit:
        return b""
    except (Damaged, NotFetched) as error:
        return Fault(
            "corrupt-file" if isinstance(error, Damaged) else "not-fetched", str(error).removeprefix(f"{path}: ")
        )
    except BadInput as error:
        location = store.locate(path)
        if os.path.islink(location) and not os.path.exists(location):
            return Fault("not-fetched", f"a link to {os.readlink(location)}, which is not there")
        return Fault("unreadable-file", str(error).replace(location, path))
    if b"\0" in head and not head.startswith(_MARKS_OF_WIDE_TEXT):
        return Fault("corrupt-file", "it holds NUL bytes, so it is no text")
    return Fault("corrupt-file", "a web page, as a failed download leaves it") if _WEB_PAGE.match(head) else head


def damage_of(store: Store, path: str, *, may_be_empty: bool = False) -> Fault | None:
    head = text_head(store, path)
    if isinstance(head, Fault):
        return head
    return None if head.strip() or may_be_empty or store.state(path)[0] > _HEAD_BYTES else EMPTY


def head_of(store: Store, path: str) -> bytes:
    """The start of any file. Empty if it cannot be read."""
    try:
        return store.head(path, _HEAD_BYTES)
    except BadInput:
        return b""


def kin_key(path: str) -> tuple[str, ...]:
    """Equal for paths that differ only by a split or a number, as `train/labels` and `val/labels` do."""
    return tuple(word for word in words_in(path) if not split_of(word))
