"""Write a list that looks like a user's own, and that has no room for a mark inside it.

A hidden receipt beside the list says what it was made from, and what its content was. Only a list that still matches
its receipt is replaced.
"""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from labelcheck.files.originals import Originals
from labelcheck.files.paths import is_url
from labelcheck.files.writing import OutputKind, check_target, explained, is_stream, write

_HEADING = b"labelcheck wrote the file beside this one, and may replace it while it is unchanged.\n"
_MOST_BYTES = 4096


def _lines_of(receipt: str | Path) -> list[bytes]:
    if not os.path.isfile(receipt):
        return []
    with open(receipt, "rb") as file:
        return file.read(_MOST_BYTES).splitlines(keepends=True)


_RECEIPT = OutputKind("receipt of labelcheck's", lambda path: _lines_of(path)[:1] == [_HEADING])


@dataclass(frozen=True)
class ReceiptedList:
    path: str | Path
    content: bytes
    source: str
    """The dataset or the split file that it is made from."""
    originals: Originals

    def check(self) -> None:
        check_target(self.path, self._kind)

    def write(self) -> None:
        self.check()
        if not is_stream(self.path):
            with explained(f"cannot read {self.path}"):
                present = self._real.read_bytes() if self._real.exists() else None
            if present == self.content:
                return  # It may be the user's own, so it earns no receipt.
            # The receipt goes first and covers both contents, so that a kill in between blocks no later run.
            contents = [present, self.content] if present else [self.content]
            write(self._receipt, [_HEADING, *map(self._line, contents)], _RECEIPT)
        write(self.path, [self.content], self._kind)

    @property
    def _kind(self) -> OutputKind:
        return OutputKind(f"unchanged list that labelcheck made from {self.source}", self._may_replace, self.originals)

    @property
    def _real(self) -> Path:
        return Path(os.path.realpath(self.path))

    @property
    def _receipt(self) -> Path:
        return self._real.with_name(f".{self._real.name}.labelcheck")

    def _may_replace(self, path: str) -> bool:
        present = Path(path).read_bytes()
        return present == self.content or self._line(present) in _lines_of(self._receipt)

    def _line(self, content: bytes) -> bytes:
        """The source is taken relative to the list, so that both may move together."""
        source = self.source if is_url(self.source) else os.path.realpath(self.source)
        if Path(source).anchor == self._real.anchor:
            source = os.path.relpath(source, self._real.parent)
        return hashlib.sha256(os.fsencode(source) + b"\0" + content).hexdigest().encode() + b"\n"
