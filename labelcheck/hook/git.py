"""Ask git what is in the index and what has changed. Paths are relative to the top of the work tree."""

import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from labelcheck.errors import LabelcheckError
from labelcheck.formats import FORMATS

_PICTURE_ENDINGS = tuple(f".{extension}" for extension in FORMATS)


def without_pictures(paths: Sequence[str]) -> list[str]:
    """Quick, and not exact: a picture whose extension is in capitals stays."""
    return [path for path in paths if not path.endswith(_PICTURE_ENDINGS)]


class Repository:
    def __init__(self) -> None:
        self._home = os.curdir
        self._home = self.top = os.path.realpath(self._ask("rev-parse", "--show-toplevel").removesuffix("\n"))

    def _ask(self, *arguments: str, feed: Sequence[str] = (), **environment: str) -> str:
        command, paths = ["git", "--no-optional-locks", *arguments], os.fsencode("\0".join(feed))
        try:
            done = subprocess.run(
                command, cwd=self._home, env=os.environ | environment, input=paths, capture_output=True
            )
        except OSError as error:
            raise LabelcheckError(f"cannot run git: {error.strerror}") from None
        if done.returncode:
            raise LabelcheckError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return os.fsdecode(done.stdout)

    def _paths(self, *arguments: str) -> list[str]:
        return self._ask(*arguments).split("\0")[:-1]

    @cached_property
    def tracked(self) -> list[str]:
        return self._paths("ls-files", "-z", "--deduplicate")

    @cached_property
    def non_pictures(self) -> list[str]:
        """Of the tracked files. They are few, so a search through them is quick."""
        return without_pictures(self.tracked)

    @cached_property
    def untracked(self) -> list[str]:
        """Without what git ignores, since images are often kept out of a repository on purpose."""
        return self._paths("ls-files", "-z", "--others", "--exclude-standard")

    @cached_property
    def left_out(self) -> set[str]:
        """What a sparse checkout keeps off the disk."""
        return {entry[2:] for entry in self._paths("ls-files", "-z", "-t") if entry.startswith("S ")}

    def files_named(self, arguments: Sequence[str]) -> list[str]:
        return [self.relative(name) for name in arguments]

    def changes(self) -> tuple[list[str], list[str]]:
        """The changed and the deleted files: staged, or between the refs of `pre-commit run --from-ref`."""
        start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
        compare = "diff", "-z", "--name-status", "--no-renames", "--no-relative", "--no-ext-diff"
        try:
            fields = self._paths(
                *compare, *(["--end-of-options", f"{start}...{end}"] if start and end else ["--cached"])
            )
        except LabelcheckError:
            if not (start and end):
                raise
            fields = self._paths(*compare, "--end-of-options", f"{start}..{end}")  # A shallow clone has no merge base.
        entries = list(zip(fields[::2], fields[1::2], strict=True))
        return [path for status, path in entries if status != "D"], [path for status, path in entries if status == "D"]

    def edited_since_staging(self, paths: Sequence[str]) -> list[str]:
        return self._paths("--literal-pathspecs", "diff", "-z", "--name-only", "--no-relative", "--", *paths[:500])

    def spoilt_as_text(self, paths: Sequence[str]) -> list[str]:
        """Those of these binary files whose line ends git changes, because an attribute says that they are text."""
        fields = self._ask("check-attr", "-z", "--stdin", "text", "eol", feed=paths).split("\0") if paths else []
        spoilt = []
        for path, text, eol in zip(fields[::6], fields[2::6], fields[5::6], strict=False):
            if text == "set" or (text == "unspecified" and eol in ("lf", "crlf")):
                with suppress(OSError), open(os.path.join(self._home, path), "rb") as file:
                    spoilt += [path] * ((b"\n" if eol == "crlf" else b"\r\n") in file.read())
        return spoilt

    def relative(self, argument: str) -> str:
        """A path from the command line. The file itself may be a link, which is not followed."""
        location = os.path.abspath(argument)
        if not location.startswith(self.top + os.sep):
            location = os.path.join(os.path.realpath(os.path.dirname(location)), os.path.basename(location))
        return os.path.relpath(location, self.top).replace(os.sep, "/")
