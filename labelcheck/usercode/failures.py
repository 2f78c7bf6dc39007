"""Say how the user's code failed, and at which line."""

import linecache
import os
import re
import sysconfig
import traceback
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

_OURS = os.path.dirname(os.path.dirname(__file__)) + os.sep
_WATCHER = os.path.join(_OURS, "loader", "watching.py")
"""Its wrappers stand between the user's code and a library."""
_STANDARD = sysconfig.get_path("stdlib") + os.sep
_INSTALLED = re.compile(r"[\\/](site|dist)-packages[\\/]")
_DUMPED_FRAME = re.compile(r'File "(.*)", line (\d+) in (.*)')

Frame = tuple[str, int, str]


class Failure(Struct, frozen=True):
    """Why an item gave no target."""

    kind: Literal["raised", "lost", "unreadable", "collate"]
    """`lost`: the worker crashed or hung. `unreadable`: the item came, and labelcheck found no target in it."""
    name: str
    """Failures with one name at one place have one cause."""
    detail: str = ""
    place: str = ""
    """The user's own line of the traceback."""

    def __str__(self) -> str:
        return self.name + f": {self.detail}" * bool(self.detail) + f" ({self.place})" * bool(self.place)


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
    ours = [n for n, frame in enumerate(frames) if frame[0].startswith(_OURS) and frame[0] != _WATCHER]
    called = [frame for frame in frames[: ours[0] if ours else None] if not frame[0].startswith((_OURS, "<frozen"))]
    own = [frame for frame in called if not frame[0].startswith(_STANDARD) and not _INSTALLED.search(frame[0])]
    if not (called if may_be_a_library else own):
        return ""
    file, line, name = (own or called)[0]
    code = linecache.getline(file, line).strip()[:120]
    return f"{os.path.basename(file)}:{line} in {name}" + f": {code}" * bool(code)
