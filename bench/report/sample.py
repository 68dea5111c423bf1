"""The replays that a page holds, as the plain data that its script reads."""

import base64
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from bench.records import BASELINE, GameRecord, Run, TableKey, Turn
from bench.report import words
from bench.scoring.duels import duel, partner
from bench.scoring.leaderboard import Leaderboard
from bench.scoring.results import Results
from bench.scoring.summary import Deal, Summary, secret_flipped_at, summarise

MAX_REPLAYS = 1_500
MAX_REASONING = 4_000_000  # characters, shared equally among the turns that have any
_MAX_MOVE = 1_000


def sample(run: Run, results: Results) -> list[GameRecord]:
    """Every game if they are few. Else the first deals of each table, by all of its models.

    Deals are shuffled, so the first are as fair a sample as any. Duels are kept whole.
    """
    wanted: dict[TableKey, set[Deal]] = {}
    for table in results.tables:
        pairs = list(dict.fromkeys((number, seat // 2) for number, seat in table.deals))
        kept = set(pairs[: max(1, MAX_REPLAYS // (2 * len(_models(table)) * len(results.tables)))])
        wanted[table.key] = {deal for deal in table.deals if (deal[0], deal[1] // 2) in kept}
    place = {
        (table.key, model): (first, second)
        for first, table in enumerate(results.tables)
        for second, model in enumerate(_models(table))
    }
    games = [
        game
        for game in run.games()
        if (game.table, game.model) in place
        and (results.games <= MAX_REPLAYS or (game.round, game.seat) in wanted[game.table])
    ]

    def order(game: GameRecord) -> tuple[int, ...]:
        table, row = place[game.table, game.model]
        return (table, game.model.startswith(BASELINE), game.round, game.seat, row)

    return sorted(games, key=order)


def _models(table: Leaderboard) -> list[str]:
    return list(dict.fromkeys([*(row.model for row in table.rows), *table.progress]))


def replay_data(run: Run, games: Sequence[GameRecord]) -> dict[str, Any]:
    summaries = {game.id: summarise(game, run) for game in games}
    hunts: dict[tuple[TableKey, int, int], list[GameRecord]] = {}
    for game in games:
        if run.tables[game.table].rules.duels and not game.model.startswith(BASELINE):
            hunts.setdefault((game.table, game.round, game.seat), []).append(game)
    reasoned = sum(bool(turn.reasoning) for game in games for turn in game.turns)
    room = MAX_REASONING // max(1, reasoned)
    replays = []
    for game in games:
        opposite = hunts.get((game.table, game.round, partner(game.seat)), [])
        rivals = [] if game.model.startswith(BASELINE) else opposite
        duels = {
            rival.id: duel(summaries[game.id].finish, summaries[rival.id].finish)
            for rival in rivals
            if rival.model != game.model
        }
        table = words.table_name(game.table, run.tables[game.table].rules)
        replays.append(_replay(game, summaries[game.id], room) | {"table": table, "duels": duels})
    shown: dict[str, set[str]] = {}
    for game in games:
        if game.board:
            shown.setdefault(game.deck, set()).update(game.board)
    return {
        "games": replays,
        "endings": words.ENDINGS,
        "portraits": {deck: _portraits(run, deck, shown[deck]) for deck in sorted(shown)},
    }


def _replay(game: GameRecord, summary: Summary, room: int) -> dict[str, Any]:
    places = {card: place for place, card in enumerate(game.board or ())}
    return {
        "id": game.id,
        "deck": game.deck,
        "model": game.model,
        "round": game.round,
        "secret": game.secret,
        "outcome": words.OUTCOMES[game.outcome],
        "ending": words.ending(game),
        "cause": summary.cause and words.CAUSES[summary.cause],
        "board": game.board,
        "fatal": secret_flipped_at(game),
        "turns": [_turn(turn, places, room) for turn in game.turns],
    }


def _turn(turn: Turn, places: Mapping[str, int], room: int) -> dict[str, Any]:
    return {
        "question": _clipped(turn.question or words.NO_MOVE, _MAX_MOVE),
        "answer": turn.answer,
        "remark": words.remark(turn),
        "votes": [(vote.judge, vote.answer, said) for vote, said in words.votes_in_words(turn)],
        "look": turn.own_look,
        "reasoning": _clipped(turn.reasoning.strip(), room),
        "standing": None if turn.board is None else [places[card] for card in turn.board],
    }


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
