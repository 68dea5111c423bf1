"""Replies on disk, by a hash of everything that can change them."""

import os
import re
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from platformdirs import user_cache_path

from bench.errors import Failure, UserError
from bench.terminal import warn

REPLIES, FINGERPRINTS = "replies.sqlite", "fingerprints.sqlite"

_SECONDS_TO_WAIT, _SECONDS_BETWEEN_TRIES = 0.5, 20.0
_LOCKED = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_PROTOCOL")
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
_GET = "SELECT reply FROM replies WHERE key = ?"
_PUT = "INSERT OR REPLACE INTO replies VALUES (?, ?)"


def cache_folder() -> Path:
    return Path(os.environ.get("BENCH_CACHE_DIR") or user_cache_path("guessbench"))


def shared_cache_path() -> Path:
    return cache_folder() / REPLIES


def choose_cache(path: str | Path | None, no_cache: bool) -> Path | None:
    if path and no_cache:
        raise UserError("Give --cache or --no-cache, not both.")
    return None if no_cache else Path(path or shared_cache_path()).expanduser()


class Cache:
    """With no path, replies last until `close`, in a temporary file.

    A cache only saves work, so one that is locked or damaged must not stop any.
    """

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._db: sqlite3.Connection | None = None
        self._held: Cache | None = None  # replies that came while the file was locked
        self._locked_until: dict[str, float] = {}  # by statement: readers seldom have to wait
        self._rebuilt = False
        self.get(b"")

    def get(self, key: bytes) -> bytes | None:
        if self._held and (reply := self._held.get(key)):
            return reply
        rows = self._execute(_GET, key)
        return rows[0][0] if rows else None

    def put(self, key: bytes, reply: bytes) -> None:
        is_held = self._held and self._held.get(key)
        if is_held or self._execute(_PUT, key, reply) is None:
            if not self._held:
                warn(f"Another process has locked {self._path}. Going on without waiting for it.")
                self._held = Cache(None)
            self._held.put(key, reply)

    def close(self) -> None:
        if self._held:
            self._locked_until.clear()
            with suppress(Failure):
                for row in self._held._execute("SELECT * FROM replies") or ():
                    self._execute(_PUT, *row)
            self._held.close()
        if self._db:
            self._db.close()

    def _execute(self, statement: str, *values: bytes) -> list[tuple[bytes, ...]] | None:
        """The rows, or None while another process has locked the file."""
        if self._locked_until and time.monotonic() < self._locked_until.get(statement, 0):
            return None
        try:
            self._db = self._db or _connect(self._path)
            return self._db.execute(statement, values).fetchall()
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "sqlite_errorname", "")
            if cause.startswith(_LOCKED):
                self._locked_until[statement] = time.monotonic() + _SECONDS_BETWEEN_TRIES
                return None
            if cause.startswith(_DAMAGED) and self._rebuild():
                return self._execute(statement, *values)
            if self._db or re.search("full|I/O|No space", str(error)):
                where = self._path or "a temporary file"
                raise Failure(f"The cache in {where} failed: {error}.") from None
            raise UserError(
                f"Cannot open the cache {self._path}: {error}. Name another with --cache, or "
                "another folder in BENCH_CACHE_DIR."
            ) from None

    def _rebuild(self) -> bool:
        """Start the file afresh, once. One with another name than ours may be the user's own."""
        if self._rebuilt or not self._path or self._path.name not in (REPLIES, FINGERPRINTS):
            return False
        warn(f"The cache {self._path} is damaged, so it is being rebuilt.")
        if self._db:
            self._db.close()
        self._db, self._rebuilt = None, True
        for ending in ("", "-wal", "-shm"):
            Path(f"{self._path}{ending}").unlink(missing_ok=True)
        return True


def describe_cache(path: Path) -> str:
    [(replies,)] = _maintain(path, "SELECT count(*) FROM replies") or [(0,)]
    files = (Path(f"{path}{ending}") for ending in ("", "-wal"))
    size = sum(file.stat().st_size for file in files if file.is_file())
    return f"{path}: {replies:,} replies, {size / 1e6:,.1f} MB"


def clear_cache(path: Path) -> str:
    """Through SQLite, so that a run which is using it comes to no harm."""
    before = describe_cache(path)
    _maintain(path, "DELETE FROM replies", "VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)")
    return f"Cleared {before}"


def _maintain(path: Path, *statements: str) -> list[tuple[int]]:
    if not path.exists():
        return []
    if path.name == REPLIES:
        Cache(path).close()  # which rebuilds a damaged one
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            db.execute("SELECT key, reply FROM replies LIMIT 0")  # or it is some other database
            return [db.execute(statement).fetchall() for statement in statements][-1]
    except sqlite3.Error as error:
        if error.sqlite_errorname.startswith(_LOCKED):
            raise Failure(f"Another process has locked {path}. Try again.") from None
        raise UserError(f"{path} cannot be used as a cache of replies: {error}.") from None


def _connect(path: Path | None) -> sqlite3.Connection:
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    # SQLite waits for a lock without returning to Python, where Ctrl-C is heard.
    db = sqlite3.connect(path or "", timeout=_SECONDS_TO_WAIT, isolation_level=None)
    try:
        db.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
            "CREATE TABLE IF NOT EXISTS replies (key BLOB PRIMARY KEY, reply BLOB) WITHOUT ROWID"
        )
    except sqlite3.Error:
        db.close()
        raise
    return db
