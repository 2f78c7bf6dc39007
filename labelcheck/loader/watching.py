"""Learn which files an item opens. Only for a worker: what this changes in a process is never undone."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from types import ModuleType
from typing import Any

from labelcheck.formats import is_picture

_NATIVE_READERS = {
    "cv2": ("imread", "imreadmulti"),
    "torchvision.io.image": ("read_file",),
    "SimpleITK": ("ReadImage",),
    "rasterio": ("open",),
}
"""They open files without Python. All other readers pass through the audit event `open`."""

_ANNOTATIONS = (".xml", ".json", ".txt")
_MOST_FILES = 64


class Watcher:
    def __init__(self) -> None:
        self._opened: dict[str, None] | None = None
        self._unwatched = dict(_NATIVE_READERS)
        sys.addaudithook(self._audit)

    @contextmanager
    def watch(self, opened: dict[str, None]) -> Iterator[None]:
        """Adds the paths to `opened`."""
        for module in self._unwatched.keys() & sys.modules.keys():
            for name in self._unwatched.pop(module):
                if reader := getattr(sys.modules[module], name, None):
                    _replace_everywhere(name, reader, self._watched(reader))
        self._opened = opened
        try:
            yield
        finally:
            self._opened = None

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and self._opened is not None and not arguments[2] & (os.O_WRONLY | os.O_CREAT):
            self._note(arguments[0])

    def _watched(self, reader: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(reader)
        def read(*arguments: Any, **keywords: Any) -> Any:
            self._note(next(iter((*arguments, *keywords.values())), None))
            return reader(*arguments, **keywords)

        return read

    def _note(self, file: object) -> None:
        if self._opened is not None and len(self._opened) < _MOST_FILES and isinstance(file, str | bytes | os.PathLike):
            path = os.fsdecode(file)
            if (is_picture(path) or path.lower().endswith(_ANNOTATIONS)) and "://" not in path:
                self._opened[os.path.abspath(path).replace(os.sep, "/")] = None


def _replace_everywhere(name: str, old: object, new: object) -> None:
    """Also where a module has said `from cv2 import imread`."""
    for module in list(sys.modules.values()):
        is_real = issubclass(type(module), ModuleType)  # A cffi library passes `isinstance`, and has no namespace.
        if is_real and (names := object.__getattribute__(module, "__dict__")).get(name) is old:
            names[name] = new
