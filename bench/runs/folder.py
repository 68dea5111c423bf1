"""A run's folder. Playing only appends to it, so a crash costs no finished game."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import FileLock, Timeout

from bench.cache import REPLIES
from bench.decks.deck import Deck
from bench.decks.loading import load_deck, write_deck
from bench.errors import UserError
from bench.files import is_inside, write_atomically
from bench.games.catalogue import GAMES
from bench.records import Audit, GameRecord, Sitting
from bench.runs.manifest import FILE, Manifest, read_manifest
from bench.runs.setup import set_up

GAMES_FILE, CHECKS_FILE, SITTINGS_FILE = "games.jsonl", "checks.jsonl", "sittings.jsonl"
RESULTS_FILE, REPORT_FILE = "results.json", "report.html"
MIXED_FILE = "mixed.jsonl"
# Each holds how many games there were when the served models were last known to be the same.
_UNCHECKED, _IN_DOUBT = ".unchecked", ".in-doubt"
_OPENED = (
    FILE,
    GAMES_FILE,
    CHECKS_FILE,
    SITTINGS_FILE,
    MIXED_FILE,
    _UNCHECKED,
    _IN_DOUBT,
    ".lock",
    "decks",
    "logs",
)

T = TypeVar("T")


class _Played(msgspec.Struct):
    id: str
    model: str


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path.parent if path.name == FILE else path
        self._appending: dict[str, int] = {}
        self._write_error: OSError | None = None

    def manifest(self) -> Manifest:
        if not self.is_run:
            raise UserError(f"{self.path} is not a run's folder: it has no {FILE}.")
        self._refuse_links()
        manifest = read_manifest(self.path / FILE)
        if manifest.rules:
            return manifest
        # Format 1 knew only the shipped games, and left their rules to them.
        whole = set_up(manifest, {name: self.deck(name) for name in manifest.decks}, GAMES)
        return whole.manifest.model_copy(update={"prompts": manifest.prompts})

    @property
    def is_run(self) -> bool:
        return (self.path / FILE).is_file()

    def deck(self, name: str) -> Deck:
        return load_deck(self.path / "decks" / name / "deck.toml")

    def games(self) -> Iterator[GameRecord]:
        return self._read(GAMES_FILE, GameRecord)

    def game(self, id_: str) -> GameRecord:
        for game in self._read(GAMES_FILE, GameRecord, holding=msgspec.json.encode(id_)):
            if game.id == id_:
                return game
        raise UserError(f"{self.path} has no game {id_!r}. `replay` with no id lists its games.")

    def played(self) -> dict[str, str]:
        """The model of each finished game, by the game's id."""
        return {game.id: game.model for game in self._read(GAMES_FILE, _Played)}

    def audits(self) -> list[Audit]:
        return list(self._read(CHECKS_FILE, Audit))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for writing. The lock goes with the process, even after `kill -9`."""
        ours = (GAMES_FILE, CHECKS_FILE, RESULTS_FILE, REPORT_FILE, "decks")
        if not self.is_run and (found := [name for name in ours if (self.path / name).exists()]):
            raise UserError(f"{self.path} has a {found[0]} that is not a run's. Use another --out.")
        self._refuse_links()
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.path / ".lock", timeout=0)
            lock.acquire()
        except Timeout:
            raise UserError(f"Another run is using {self.path}. Wait, or use --out.") from None
        except (FileExistsError, NotADirectoryError, PermissionError) as error:
            raise UserError(f"Cannot keep a run in {self.path}: {error.strerror}.") from None
        try:
            yield
        finally:
            self._close_files()
            lock.release()

    def save(self, manifest: Manifest, decks: Sequence[Deck], fresh: bool) -> None:
        """`fresh` says that no game has been played, so what an earlier attempt left is void."""
        self.save_manifest(manifest)
        if fresh:
            (self.path / CHECKS_FILE).unlink(missing_ok=True)
        for deck in decks:
            if fresh or not (self.path / "decks" / deck.name / "deck.toml").exists():
                write_deck(deck, self.path / "decks" / deck.name)

    def save_manifest(self, manifest: Manifest) -> None:
        write_atomically(self.path / FILE, manifest.model_dump_json(indent=2) + "\n")

    def drop_results(self) -> None:
        """Before more is played. If that is interrupted, they would pass for the whole run's."""
        for name in (RESULTS_FILE, REPORT_FILE):
            (self.path / name).unlink(missing_ok=True)

    def append(self, record: GameRecord | Audit | Sitting) -> None:
        if self._write_error:  # the file may end in half a line, which has to stay the last
            raise self._write_error
        name = {GameRecord: GAMES_FILE, Audit: CHECKS_FILE, Sitting: SITTINGS_FILE}[type(record)]
        line = memoryview(msgspec.json.encode(record) + b"\n")
        try:
            file = self._appending.get(name) or self._open(name)
            while line:
                line = line[os.write(file, line) :]
        except OSError as error:
            self._write_error = error
            raise

    def begin_unchecked(self) -> None:
        write_atomically(self.path / _UNCHECKED, str(len(self.played())))

    def end_unchecked(self) -> None:
        for name in (_UNCHECKED, _IN_DOUBT):
            (self.path / name).unlink(missing_ok=True)

    def doubt_unchecked(self) -> None:
        """Other weights have been seen, and may have come while a killed sitting still played."""
        with suppress(FileNotFoundError):
            (self.path / _UNCHECKED).replace(self.path / _IN_DOUBT)

    def in_doubt(self) -> set[str]:
        try:
            start = int((self.path / _IN_DOUBT).read_bytes())
        except (FileNotFoundError, ValueError):
            return set()
        return set(list(self.played())[start:])

    def set_aside(self, ids: Collection[str]) -> None:
        """Move these games out of the results, into a file of their own."""
        lines: dict[bool, list[bytes]] = {True: [], False: []}
        for game in self.games():
            lines[game.id in ids].append(msgspec.json.encode(game) + b"\n")
        self._close_files()
        with (self.path / MIXED_FILE).open("ab") as file:
            file.writelines(lines[True])
        write_atomically(self.path / GAMES_FILE, b"".join(lines[False]))

    def _close_files(self) -> None:
        while self._appending:
            file = self._appending.popitem()[1]
            os.fsync(file)
            os.close(file)

    def _refuse_links(self) -> None:
        """In a stranger's folder, a link would have us read or write the user's own files."""
        entries = [*(self.path / name for name in _OPENED), *self.path.glob(f"{REPLIES}*")]
        while entries:
            entry = entries.pop()
            if entry.is_symlink() or not is_inside(entry, self.path):
                raise UserError(f"{entry} is a link or a device. A run holds only its own files.")
            entries += entry.iterdir() if entry.is_dir() else ()

    def _open(self, name: str) -> int:
        path = self.path / name
        file = self._appending[name] = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
        with path.open("rb") as lines:
            os.ftruncate(file, sum(len(line) for line in lines if line.endswith(b"\n")))
        return file

    def _read(self, name: str, shape: type[T], holding: bytes = b"") -> Iterator[T]:
        """A last line with no end was torn by a crash, and is dropped."""
        path, decoder = self.path / name, msgspec.json.Decoder(shape)
        if not path.exists():
            return
        with path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                if line.endswith(b"\n") and holding in line and not line.isspace():
                    try:
                        yield decoder.decode(line)
                    except msgspec.DecodeError as error:
                        raise UserError(
                            f"{path}, line {number} is damaged ({error}). Delete that line, and "
                            "run the same command again."
                        ) from None
