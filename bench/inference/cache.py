"""Replies on disk, by a hash of everything that can change them."""

import os
import re
import sqlite3
from pathlib import Path

from platformdirs import user_cache_path

from bench.errors import Failure, UserError


def cache_folder() -> Path:
    return Path(os.environ.get("BENCH_CACHE_DIR") or user_cache_path("guessbench"))


def shared_cache_path() -> Path:
    return cache_folder() / "replies.sqlite"


def choose_cache(path: str | Path | None, no_cache: bool) -> Path | None:
    if path and no_cache:
        raise UserError("Give --cache or --no-cache, not both.")
    return None if no_cache else Path(path or shared_cache_path()).expanduser()


class Cache:
    """With no path, replies last until `close`, in a temporary file."""

    def __init__(self, path: Path | None) -> None:
        self._path = path or "a temporary file"
        try:
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(path or "", timeout=60, isolation_level=None)
            self._db.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
                "CREATE TABLE IF NOT EXISTS replies (key BLOB PRIMARY KEY, reply BLOB)"
                " WITHOUT ROWID"
            )
        except (OSError, sqlite3.Error) as error:
            full = re.search("full|I/O|No space", str(error))
            raise (Failure if full else UserError)(
                f"Cannot open the cache {path}: {error}. Name another with --cache."
            ) from None

    def get(self, key: bytes) -> bytes | None:
        row = self._execute("SELECT reply FROM replies WHERE key = ?", key).fetchone()
        return row[0] if row else None

    def put(self, key: bytes, reply: bytes) -> None:
        self._execute("INSERT OR IGNORE INTO replies VALUES (?, ?)", key, reply)

    def clear(self) -> None:
        self._execute("DELETE FROM replies")

    def close(self) -> None:
        self._db.close()

    def _execute(self, statement: str, *values: bytes) -> sqlite3.Cursor:
        try:
            return self._db.execute(statement, values)
        except sqlite3.Error as error:
            raise Failure(f"The cache in {self._path} failed: {error}.") from None
