"""Ask git what is in the index or in a commit, and what has changed. Paths are relative to the top of the work tree."""

import os
import subprocess
import weakref
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from labelcheck.errors import BadInput, LabelcheckError, NotFetched
from labelcheck.formats import FORMATS

_PICTURE_ENDINGS = tuple(f".{extension}" for extension in FORMATS)


def without_pictures(paths: Sequence[str]) -> list[str]:
    """Quick, and not exact: a picture whose extension is in capitals stays."""
    return [path for path in paths if not path.endswith(_PICTURE_ENDINGS)]


class Blob(NamedTuple):
    id: str
    size: int
    is_link: bool


class Repository:
    def __init__(self, inside: str = os.curdir) -> None:
        self._home = inside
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

    def commit_of(self, name: str) -> str:
        try:
            return self._ask("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}").strip()
        except LabelcheckError:
            raise BadInput(f"git knows no commit {name}") from None

    def differing_from(self, commit: str) -> set[str]:
        """The files that the work tree does not have as the commit has them."""
        return set(
            self._paths("diff", "-z", "--name-only", "--no-renames", "--no-relative", "--no-ext-diff", commit, "--")
        )

    def blobs_in(self, commit: str) -> dict[str, Blob]:
        entries = (
            (head.split(), path)
            for head, _, path in (x.partition("\t") for x in self._paths("ls-tree", "-zrl", commit))
        )
        return {path: Blob(x[2], int(x[3]), x[0] == "120000") for x, path in entries if x[3].isdecimal()}

    def content(self, blob: str) -> bytes:
        assert self._reader.stdin and self._reader.stdout
        self._reader.stdin.write(f"{blob}\n".encode())
        self._reader.stdin.flush()
        size = self._reader.stdout.readline().rpartition(b" ")[2].strip()
        if not size.isdigit():
            raise NotFetched("git does not have its content")
        return self._reader.stdout.read(int(size) + 1)[:-1]

    @cached_property
    def _reader(self) -> "subprocess.Popen[bytes]":
        """One process gives all contents. It ends with this object, and a partial clone fetches nothing for it."""
        environment, pipe = os.environ | {"GIT_NO_LAZY_FETCH": "1"}, subprocess.PIPE
        process = subprocess.Popen(
            ["git", "cat-file", "--batch"], cwd=self._home, env=environment, stdin=pipe, stdout=pipe
        )
        weakref.finalize(self, process.communicate)
        return process

    @cached_property
    def large_files(self) -> str:
        """Where Git LFS keeps its objects."""
        shared = os.path.join(self._home, self._ask("rev-parse", "--git-common-dir").removesuffix("\n"))
        return os.path.join(shared, self._ask("config", "--default", "lfs", "lfs.storage").strip(), "objects")

    def base(self) -> str:
        """What `changes` compares with."""
        start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
        with suppress(LabelcheckError):
            return self._ask("merge-base", "--end-of-options", start, end).strip() if start and end else "HEAD"
        return start or "HEAD"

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
        """A command line takes only so many paths, so for more than that, git looks at all."""
        named = paths if len(paths) <= 500 else ()
        edited = self._paths("--literal-pathspecs", "diff", "-z", "--name-only", "--no-relative", "--", *named)
        return sorted({*edited}.intersection(paths))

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
