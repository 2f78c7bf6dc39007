"""For `--quick`: a photo's size from its head, and from its tail that it is not cut off.

Like any shortcut, it accuses no file. What looks wrong or unusual at either end is checked in full.
"""

import io
import os
from types import ModuleType
from typing import BinaryIO

from msgspec.structs import replace

from labelcheck.files.address import Ref
from labelcheck.files.paths import is_url
from labelcheck.files.ranges import open_ranges
from labelcheck.formats import decoders, jpeg, png
from labelcheck.formats.opening import opened
from labelcheck.formats.refusals import Budget
from labelcheck.model.facts import Facts

_HEAD, _LONGEST_HEAD, _TAIL = 1 << 12, 1 << 20, 1 << 9


def load_ends(ref: Ref, size: int) -> BinaryIO:
    """All that comes before the pixels, and then the last bytes. `size` is that of an object in a store."""
    is_object = is_url(ref.path) and not ref.fetch
    with open_ranges(ref.path, size, _TAIL) if is_object else opened(ref) as file:
        head = file.read(_HEAD)
        while len(head) < (end := _module_for(head).head_end(head)) < _LONGEST_HEAD:
            if not (more := file.read(max(end - len(head) + _HEAD, len(head)))):
                break
            head += more
        file.seek(max(len(head), file.seek(0, os.SEEK_END) - _TAIL))
        return io.BytesIO(head + file.read(_TAIL))


def skimmed(ends: bytes, budget: Budget) -> Facts | None:
    module = _module_for(ends)
    if not (ends.startswith(module.START) and ends.endswith(module.END)) or module.head_end(ends) > len(ends):
        return None
    facts: Facts | None = module.head_facts(ends, budget)
    return facts and replace(facts, is_skimmed=True, over_pillow_limit=decoders.pillow_limit(facts.shape))


def _module_for(head: bytes) -> ModuleType:
    return jpeg if head.startswith(jpeg.START) else png
