"""A cache only saves work, so none that is locked or damaged stops any."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import bench
from tests.commands import games


@pytest.fixture
def pinned(arena, server):
    """Plays with a model whose replies go to the shared cache, and counts its requests."""
    Path("player.toml").write_text(f'source = "{server.model("player")}"\nrevision = "v1"')

    def play(**options):
        server.asked.clear()
        arena(model="player.toml", **options)
        return sum(asked.model == "player" and not asked.is_probe for asked in server.asked)

    return play


@pytest.mark.timeout(50)
@pytest.mark.parametrize("mode", ["NORMAL", "EXCLUSIVE"])
def test_a_run_plays_on_while_another_process_locks_the_cache(pinned, mode):
    pinned(out="first")
    with closing(sqlite3.connect("cache/replies.sqlite", isolation_level=None)) as other:
        other.executescript(f"PRAGMA locking_mode={mode}; BEGIN EXCLUSIVE; DELETE FROM replies")
        pinned(rounds=3)
    assert games("run").items() > games("first").items()


def test_replies_that_came_under_a_lock_are_kept_once_it_has_gone(pinned, server):
    pinned(out="first")
    other = sqlite3.connect("cache/replies.sqlite", isolation_level=None, check_same_thread=False)
    other.execute("BEGIN IMMEDIATE")

    async def unlock(asked, request):
        if len(asked.texts) > 5:
            other.close()

    server.before = unlock
    assert pinned(rounds=3) > 0 == pinned(rounds=3, out="again")


@pytest.mark.parametrize("path", ["run/replies.sqlite", "cache/replies.sqlite"])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"not a database" * 100,
        lambda data: data[:4096] + b"\xff" * (len(data) - 4096),
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b'{"', b"{?"),
    ],
)
def test_a_damaged_cache_is_rebuilt(pinned, path, spoil):
    pinned(rounds=3)
    before = games("run")
    Path("run/games.jsonl").unlink()
    Path(path).write_bytes(spoil(Path(path).read_bytes()))
    pinned(rounds=3)
    assert games("run") == before


def test_a_file_of_the_users_that_is_named_as_the_cache_is_left_alone(arena):
    Path("notes.db").write_text("my notes" * 100)
    with pytest.raises(bench.UserError, match="Cannot open the cache"):
        arena(cache="notes.db")
    assert Path("notes.db").read_text() == "my notes" * 100
