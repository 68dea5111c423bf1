"""The replays that a page holds, as the plain data that its script reads."""

import base64
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from bench.records import BASELINE, GameRecord, Run, TableKey, Turn
from bench.report import words
from bench.report.sample import SOLVED, UNSCORED, Sample, outcome_of, place_of
from bench.scoring.duels import duel, partner
from bench.scoring.summary import Finish, secret_flipped_at, summarise

MAX_REASONING = 4_000_000  # characters, shared equally among the turns that have any
_MAX_MOVE = 1_000
_LOST = "lost"
_OUTCOMES = {
    SOLVED: "Solved",
    _LOST: "Lost, for any cause",
    **{str(cause): name for cause, name in words.CAUSES.items()},
    UNSCORED: "Not scored",
}


def replay_data(run: Run, held: Sample) -> dict[str, Any]:
    names = {key: words.table_name(key, plan.rules) for key, plan in run.tables.items()}
    reasoned = sum(bool(turn.reasoning) for game in held.games for turn in game.turns)
    room = MAX_REASONING // max(1, reasoned)
    hunts, duels = _duels(run, held.games)
    list_of, lists = _lists(run, held.games)
    shown: defaultdict[str, set[str]] = defaultdict(set)
    for game in held.games:
        shown[game.deck].update(game.board or ())
    return {
        "games": [
            _replay(game, room)
            | {"table": names[game.table], "outcome": outcome_of(held.scored.get(place_of(game)))}
            | {"hunt": hunts.get(game.id), "list": list_of.get(game.id)}
            for game in held.games
        ],
        "counts": [
            {"table": names[table], "model": model, "outcome": outcome, "games": count}
            for (table, model, outcome), count in sorted(held.counts.items())
        ],
        "filters": _filters(held, names.values()),
        "duels": duels,
        "lists": lists,
        "portraits": [(deck, _portraits(run, deck, shown[deck])) for deck in sorted(shown)],
        "outcomes": _OUTCOMES,
        "endings": words.ENDINGS,
        "base": run.base,
        "folders": [shlex.quote(folder) for folder in run.folders],
    }


def _filters(held: Sample, tables: Iterable[str]) -> dict[str, list[tuple[str, str]]]:
    """The value and the text of each option."""
    models = sorted({(model.startswith(BASELINE), model) for _, model, _ in held.counts})
    outcomes = {_LOST, *(outcome for _, _, outcome in held.counts)}
    return {
        "table": [(name, name) for name in tables],
        "model": [(model, model) for _, model in models],
        "outcome": [(key, text) for key, text in _OUTCOMES.items() if key in outcomes],
    }


def _duels(run: Run, games: Sequence[GameRecord]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Each game's seat, its rivals' seat and its finish; and who wins, by pairs of finishes.

    Finishes are few, where pairs of games would grow with the square of the models.
    """
    numbers: dict[Finish, int] = {}
    seats: defaultdict[tuple[TableKey, int, int], set[Finish]] = defaultdict(set)
    hunts = {}
    for game in games:
        if run.tables[game.table].rules.duels and not game.model.startswith(BASELINE):
            finish = summarise(game, run).finish
            seats[game.table, game.round, game.seat].add(finish)
            number = numbers.setdefault(finish, len(numbers))
            hunts[game.id] = {"seat": game.seat, "against": partner(game.seat), "finish": number}
    duels = {
        f"{numbers[ours]} {numbers[theirs]}": duel(ours, theirs)
        for (table, round_, seat), finishes in seats.items()
        for ours in sorted(finishes)
        for theirs in sorted(seats.get((table, round_, partner(seat)), ()))
    }
    return hunts, duels


def _lists(run: Run, games: Sequence[GameRecord]) -> tuple[dict[str, int], list[list[str]]]:
    """The number of the list that each game's player was shown, and the lists, in deck order."""
    numbers: dict[tuple[str, object], int] = {}
    list_of = {}
    for game in games:
        plan, secret = run.tables[game.table], run.decks[game.deck][game.secret]
        if plan.rules.listed and not game.board:
            board = secret.traits.get("board") if plan.boards > 1 else None
            list_of[game.id] = numbers.setdefault((game.deck, board), len(numbers))
    return list_of, [
        [name for name, card in run.decks[deck].items() if at in (None, card.traits.get("board"))]
        for deck, at in numbers
    ]


def _replay(game: GameRecord, room: int) -> dict[str, Any]:
    places = {card: place for place, card in enumerate(game.board or ())}
    return {
        "id": game.id,
        "deck": game.deck,
        "model": game.model,
        "round": game.round,
        "secret": game.secret,
        "ending": words.ending(game),
        "board": game.board,
        "fatal": secret_flipped_at(game),
        "turns": [_turn(turn, places, room) for turn in game.turns],
    }


def _turn(turn: Turn, places: Mapping[str, int], room: int) -> dict[str, Any]:
    """Without the fields that hold nothing."""
    fields = {
        "question": _clipped(turn.question or words.NO_MOVE, _MAX_MOVE),
        "answer": turn.answer,
        "guess": turn.guess,
        "remark": words.remark(turn) or None,
        "votes": [(vote.judge, vote.answer, said) for vote, said in words.votes_in_words(turn)],
        "look": turn.own_look,
        "reasoning": _clipped(turn.reasoning.strip(), room) or None,
        "standing": None if turn.board is None else [places[card] for card in turn.board],
    }
    return {name: value for name, value in fields.items() if value is not None}


def _clipped(text: str, room: int) -> str:
    if len(text) <= room:
        return text
    return f"{text[:room]}… [{len(text) - room:,} more characters; the replay command shows all]"


def _portraits(run: Run, deck: str, shown: Collection[str]) -> list[tuple[str, str]]:
    return [
        (name, "data:image/jpeg;base64," + base64.b64encode(card.thumbnail()).decode())
        for name, card in run.decks[deck].items()
        if card.thumbnail and name in shown
    ]
