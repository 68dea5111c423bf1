"""`play_game`: one game of Twenty Questions, with the interface of the `twentyq` package."""

import atexit
import os
import re
import secrets
import threading
from contextlib import AsyncExitStack
from functools import cache
from pathlib import Path
from typing import Any

from bench.blocking import wait_for
from bench.decks.deck import Card, Deck, DeckKind
from bench.decks.loading import MAX_NAME_LENGTH, load_deck
from bench.decks.names import unaccented
from bench.errors import UserError, unknown
from bench.files import write_atomically
from bench.games.hunt import Hunt
from bench.games.table import Round
from bench.games.twenty_questions import GAME
from bench.inference.dispatch.dispatcher import Model
from bench.inference.fleet import open_models
from bench.inference.models.addresses import shown
from bench.judging.panel import Panel
from bench.languages.language import load_language
from bench.records import END, YES

_GAME_TYPES: dict[str, DeckKind] = {"things": "things", "celebrities": "celebrities"}
_JUDGE_TEMPERATURE = 0.2
_NOT_APPLICABLE = "N/A"


class _Resident:
    """The models of the latest calls, kept loaded for the next."""

    def __init__(self) -> None:
        self._begin()
        os.register_at_fork(after_in_child=self._begin)
        atexit.register(self._unload)

    def _begin(self) -> None:
        self._names: tuple[str, ...] = ()
        self._models: list[Model] = []
        self._stack = AsyncExitStack()
        self._users = 0
        self._changed = threading.Condition()

    def take(self, names: tuple[str, ...]) -> list[Model]:
        """Calls from several threads share the models, and their requests are batched."""
        with self._changed:
            self._changed.wait_for(lambda: names == self._names or not self._users)
            if names != self._names:
                self._unload()
                opened = open_models(names, remember=False)
                self._models, self._names = wait_for(self._stack.enter_async_context(opened)), names
            self._users += 1
            return self._models

    def give_back(self, broken: bool) -> None:
        with self._changed:
            self._users -= 1
            if broken:  # a model that failed to load gets another try
                self._names = ()
            self._changed.notify_all()

    def _unload(self) -> None:
        if self._models:
            self._names, self._models = (), []
            wait_for(self._stack.aclose())


_resident = _Resident()


def play_game(
    name: str,
    guesser_model_name: str = "gpt-4o",
    num_turns: int = 20,
    temperature: float = 0.8,
    language: str = "english",
    base_output_dir: str | Path = "./outputs",
    game_type: str = "celebrities",
    *,
    judge_model_name: str | None = None,
    seed: int | None = None,
) -> dict[str, dict[str, Any]]:
    """Play one game with the secret `name`, write its dialogue to a file, and return it.

    The guesser is also the judge, unless `judge_model_name` is given. With no `seed`, each call is
    a fresh game.
    """
    if not isinstance(name, str) or not 0 < len(name.strip()) <= MAX_NAME_LENGTH:
        raise UserError(f"`name` is the secret: a text of 1 to {MAX_NAME_LENGTH} characters.")
    if (kind := _GAME_TYPES.get(str(game_type).casefold())) is None:
        raise unknown("game_type", game_type, _GAME_TYPES)
    if not isinstance(num_turns, int) or num_turns < 1 or not 0 <= temperature <= 2:
        raise UserError("`num_turns` is a whole number from 1, and `temperature` is from 0 to 2.")
    spoken = load_language(str(language).casefold())
    deck = _shipped(kind)
    secret = next((c for c in deck.cards if unaccented(c.name) == unaccented(name)), None)
    secret = secret or Card(name.strip())
    ending = f"_{num_turns}_turns_{language}"
    folder = Path(base_output_dir, _file_name(shown(guesser_model_name), ending))

    models = _resident.take((guesser_model_name, *filter(None, [judge_model_name])))
    broken = True
    try:
        folder.mkdir(parents=True, exist_ok=True)
        table = GAME.table(
            Deck(deck.name, kind, (secret,) if secret not in deck.cards else deck.cards),
            spoken,
            max_turns=num_turns,
            temperature=temperature,
            judge_temperature=_JUDGE_TEMPERATURE,
        )
        round_ = Round(1, secrets.randbits(31) if seed is None else seed, (secret,), (secret,))
        hunt = Hunt(table, round_, secret, models[0], Panel(models[-1:]))
        (outcome, _), turns = wait_for(GAME.play_out(hunt)), hunt.turns
        broken = False
    finally:
        _resident.give_back(broken)

    answers = [spoken.file.answers[turn.answer] for turn in turns]
    lines = [f"Guesser: {t.question}\nAnswerer: {a}\n" for t, a in zip(turns, answers, strict=True)]
    write_atomically(folder / _file_name(name, ".txt"), "".join(lines))
    return {
        name: {
            "guesser": [turn.question for turn in turns],
            "answerer": answers,
            "Success": outcome == "solved",
            "Has_Given_Up": outcome == "gave_up",
            "Turn_At_Which_Given_Up": len(turns) if outcome == "gave_up" else _NOT_APPLICABLE,
            "Num_Turns_To_Answer": len(turns) if outcome == "solved" else _NOT_APPLICABLE,
            "Num_Yes": sum(turn.answer in (YES, END) for turn in turns),
        }
    }


@cache
def _shipped(kind: str) -> Deck:
    """A secret that is one of its cards gets that card's aliases and description."""
    return load_deck(kind)


def _file_name(text: str, ending: str) -> str:
    safe = re.sub(r'[<>:"/\\|?*\x00-\x1f\x7f]', "_", text)
    return safe.encode()[:200].decode(errors="ignore") + ending
