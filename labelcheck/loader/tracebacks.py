"""Say how an item failed, and at which line of the user's own code."""

import linecache
import os
import re
import sysconfig
import traceback
from collections.abc import Sequence
from typing import Literal

from labelcheck.loader import watching
from labelcheck.loader.records import Failure

_OURS = os.path.dirname(os.path.dirname(__file__)) + os.sep
_STANDARD = sysconfig.get_path("stdlib") + os.sep
_INSTALLED = re.compile(r"[\\/](site|dist)-packages[\\/]")
_DUMPED_FRAME = re.compile(r'File "(.*)", line (\d+) in (.*)')

Frame = tuple[str, int, str]


def failure_of(error: BaseException, kind: Literal["raised", "collate"] = "raised") -> Failure:
    frames = [
        (frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    detail = re.sub(r" at 0x[0-9a-fA-F]+", "", " ".join(str(error).split()))[:300]
    name = type(error).__name__ + " in the collate step" * (kind == "collate")
    return Failure(kind, name, detail, _place(frames[::-1], may_be_a_library=kind != "collate"))


def place_in_dump(dump: str) -> str:
    """`dump` is what `faulthandler` wrote as a worker died."""
    return _place([(file, int(line), name) for file, line, name in _DUMPED_FRAME.findall(dump)])


def _place(frames: Sequence[Frame], *, may_be_a_library: bool = True) -> str:
    """The frames come innermost first. A library's line is given only if the user's code has none."""
    ours = [n for n, frame in enumerate(frames) if frame[0].startswith(_OURS) and frame[0] != watching.__file__]
    called = [frame for frame in frames[: ours[0] if ours else None] if not frame[0].startswith((_OURS, "<frozen"))]
    own = [frame for frame in called if not frame[0].startswith(_STANDARD) and not _INSTALLED.search(frame[0])]
    if not (called if may_be_a_library else own):
        return ""
    file, line, name = (own or called)[0]
    code = linecache.getline(file, line).strip()[:120]
    return f"{os.path.basename(file)}:{line} in {name}" + f": {code}" * bool(code)
