"""Facts kept between scans, in SQLite. The cache is disposable: whatever goes wrong with it, the scan goes on."""

import getpass
import logging
import os
import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import xxhash

import labelcheck
from labelcheck.formats.table import TABLE

_DECODERS = ("PIL", "cv2", "imagecodecs", "kornia_rs", "numpy", "simplejpeg", "zlib_ng")
_DECODERS_VARIABLES = ("OPENCV_", "PILLOW_", "JSIMD_", "JPEGMEM")
_MAX_BYTES = 4 << 30  # A soft mask's facts take up to 2.3 kB, and a million of them should fit.
_KEEP_DAYS = 90
_REFRESH_DAYS = 7
_WRITE_EVERY_SECONDS = 1
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")  # The last is a table that is not ours.
_FAILING = ("SQLITE_IOERR", "SQLITE_FULL", "SQLITE_PROTOCOL")
# A scan goes through paths in order, so its rows and their index entries lie together. Under hashed keys, each
# write would touch pages all over the file, and cost more the larger the file grows.
_SCHEMA = """
    PRAGMA auto_vacuum = FULL;
    CREATE TABLE IF NOT EXISTS facts (name BLOB UNIQUE, seal BLOB, day INTEGER, answer BLOB);
"""

CacheKey = tuple[bytes, bytes]
"""What names an entry (path and view), and the stamp of the file's state."""


def cache_folder() -> Path:
    if folder := os.environ.get("LABELCHECK_CACHE_DIR"):
        return Path(folder)
    import platformdirs

    return platformdirs.user_cache_path("labelcheck")


def fingerprint() -> int:
    """Changes with all that has a say in a file's facts, apart from the file: our code, the decoders, their
    variables, and who may read what. It imports no decoder.
    """
    digest = xxhash.xxh3_64()
    sources = []
    for folder, below, names in os.walk(os.path.dirname(labelcheck.__file__)):
        below[:] = [name for name in below if name != "__pycache__"]
        sources += [f"{folder}/{name}" for name in names if name.endswith(".py")]
    for name in (*_DECODERS, *(format.library for format in TABLE if format.library)):
        with suppress(ImportError, ValueError):
            sources += [spec.origin] if (spec := find_spec(name)) and spec.origin else []
    for source in sorted(sources):
        with suppress(OSError):
            state = os.stat(source)
            digest.update(b"%d %d %d %d;" % (state.st_size, state.st_mtime_ns, state.st_ctime_ns, state.st_ino))
    variables = sorted(item for item in os.environ.items() if item[0].startswith(_DECODERS_VARIABLES))
    user = (os.geteuid(), os.getegid(), sorted(os.getgroups())) if hasattr(os, "geteuid") else getpass.getuser()
    digest.update(ascii((variables, user)).encode())
    return digest.intdigest()


class Cache:
    """A row is believed only if its seal matches the name, the stamp, the code and the row's own content."""

    def __init__(self, name: str = "facts", seed: int | None = None, most_bytes: int | None = None) -> None:
        """With a `seed` of its own, its rows outlive a change of the code."""
        self._path, self._most_bytes = cache_folder() / f"{name}.sqlite", most_bytes or _MAX_BYTES
        self._seed = fingerprint() if seed is None else seed
        self._today = int(time.time() // 86400)
        self._unwritten: list[tuple[bytes, bytes, int, bytes]] = []
        self._written_at = time.monotonic()
        self._has_grown = False
        self._db: sqlite3.Connection | None = None
        if self._open():
            self._open()

    def get(self, entries: Sequence[CacheKey]) -> list[bytes | None]:
        names = [name for name, _ in entries]
        rows = {}
        try:
            if self._db:
                query = f"SELECT name, seal, day, answer FROM facts WHERE name IN ({','.join('?' * len(names))})"
                rows = {row[0]: row for row in self._db.execute(query, names)}
        except sqlite3.Error as error:
            self._give_up(error)
        answers: list[bytes | None] = []
        for entry in entries:
            _, seal, day, answer = rows.get(entry[0], (b"", b"", 0, None))
            is_valid = isinstance(answer, bytes) and isinstance(day, int) and seal == self._seal(entry, answer)
            answers.append(answer if is_valid else None)
            if is_valid and day < self._today - _REFRESH_DAYS:
                self.put(entry, answer)
        return answers

    def put(self, entry: CacheKey, answer: bytes) -> None:
        if self._db:
            self._unwritten.append((entry[0], self._seal(entry, answer), self._today, answer))
            if time.monotonic() - self._written_at > _WRITE_EVERY_SECONDS:
                self._write()

    def close(self, *, tidy: bool) -> None:
        self._write()
        if self._db:
            with suppress(sqlite3.Error, OSError):
                if tidy and self._has_grown:
                    self._prune(self._db)
            self._db.close()

    def _seal(self, entry: CacheKey, answer: bytes) -> bytes:
        return xxhash.xxh3_64_digest(entry[0] + entry[1] + answer, self._seed)

    def _open(self) -> bool:
        """Whether another try is worthwhile."""
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            # No write-ahead log, which is unsafe on NFS.
            self._db = sqlite3.connect(self._path, timeout=0.5, check_same_thread=False)
            if not self._db.execute("SELECT 1 FROM sqlite_master").fetchone():
                self._db.executescript(_SCHEMA)
            if "name" not in [column[1] for column in self._db.execute("PRAGMA table_info(facts)")]:
                raise sqlite3.DatabaseError("the table is another version's")
            self._db.execute("PRAGMA synchronous = OFF")  # The seals catch what a power cut spoils.
        except (sqlite3.Error, OSError) as error:
            return self._give_up(error)
        return False

    def _write(self) -> None:
        rows, self._unwritten = self._unwritten, []
        try:
            if self._db and rows:
                with self._db:
                    self._db.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?, ?, ?)", rows)
                self._has_grown = True
        except sqlite3.Error as error:
            if _is(error, _DAMAGED + _FAILING):  # If it is locked or read-only, it can still be read.
                self._give_up(error)
        self._written_at = time.monotonic()

    def _give_up(self, error: Exception) -> bool:
        """Deletes the file only if it is damaged: one that this machine cannot lock may serve another.

        Returns whether another try is worthwhile.
        """
        if self._db:
            self._db.close()
        self._db = None
        if _is(error, _DAMAGED):
            with suppress(OSError):
                self._path.unlink()
        elif _is(error, _FAILING):
            logging.getLogger("labelcheck").warning(
                "going on without the cache %s (%s). Set LABELCHECK_CACHE_DIR to a local disk with free space",
                self._path,
                error,
            )
        return not _is(error, _FAILING)

    def _prune(self, db: sqlite3.Connection) -> None:
        """Once a day, drops what no scan has used for long. Past the size limit, drops the older half."""
        with db:
            if db.execute("PRAGMA user_version").fetchone()[0] != self._today:
                db.execute("DELETE FROM facts WHERE day < ?", [self._today - _KEEP_DAYS])
                db.execute(f"PRAGMA user_version = {self._today}")
            if self._path.stat().st_size > self._most_bytes:
                half = db.execute("SELECT count(*) FROM facts").fetchone()[0] // 2
                db.execute("DELETE FROM facts WHERE rowid IN (SELECT rowid FROM facts ORDER BY day LIMIT ?)", [half])


def _is(error: Exception, kinds: tuple[str, ...]) -> bool:
    # Python 3.10 gives no code. There, only a damaged file raises the base class.
    code: str = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT" if type(error) is sqlite3.DatabaseError else "")
    return code.startswith(kinds)
