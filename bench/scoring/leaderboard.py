"""One table of results: a game, a deck, a strategy, a language and a kind of moves."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bench.records import BASELINE, Rules, Run, TableKey
from bench.scoring.audit import AuditFigures, figures
from bench.scoring.diagnosis import Diagnosis, diagnose, perfect_standing
from bench.scoring.duels import HeadToHead, deal_by_deal, duels
from bench.scoring.intervals import Interval, share
from bench.scoring.ranks import Difference
from bench.scoring.scores import PaperScore, paper_score
from bench.scoring.summary import Deal, Summary, total
from bench.scoring.table_games import Progress, TableGames
from bench.scoring.trueskill import ratings


@dataclass(frozen=True, slots=True)
class Row:
    model: str
    games: int
    solved: int
    score: float
    interval: Interval | None
    rank: str | None
    turns: float | None  # the mean of the solved games
    rating: float | None
    paper: PaperScore | None
    self_judged: bool
    judges_family: bool
    system_prompt: bool
    left_out: int  # games on deals that another model has not played
    diagnosis: Diagnosis
    figures: Mapping[str, float | None]  # the mean of each, over the games that have it


@dataclass(frozen=True, slots=True)
class Leaderboard:
    key: TableKey
    rules: Rules
    rows: tuple[Row, ...]  # best first, baselines last
    notes: tuple[str, ...]
    cards: int  # on one board
    boards: int
    par: int | None
    rounds: int
    deals: tuple[Deal, ...]
    judges: tuple[str, ...]
    polled: int  # moves on which two judges or more voted, and
    split: float | None  # the share of them on which the votes differed
    judged: int  # moves on which any judge voted
    in_play: AuditFigures | None  # the judges, on those whose answers the deck knows
    head_to_head: tuple[HeadToHead, ...]
    differences: tuple[Difference, ...]
    perfect_standing: tuple[float, ...]
    finished: bool
    base: str | None
    progress: Mapping[str, Progress]  # by model, with those that have no row yet


def leaderboard(run: Run, table: TableGames) -> Leaderboard:
    key, plan, rules = table.key, table.plan, table.plan.rules
    placed = table.standings(table.games)
    meetings = _meetings(table)
    rated = ratings(meetings, plan.seed) if rules.duels and not table.base else {}
    rows = []
    for model, score in placed.scores.items():
        games = table.games[model]
        solved_in = [game.finish.turns for game in games if game.solved]
        paper = paper_score(table.cards, len(games), solved_in)
        rows.append(
            Row(
                model=model,
                games=len(games),
                solved=len(solved_in),
                score=score.value,
                interval=score.interval,
                rank=placed.ranks.get(model),
                turns=share(sum(solved_in), len(solved_in)),
                rating=rated.get(model),
                paper=paper if rules.paper_score else None,
                self_judged=model in table.self_judged,
                judges_family=model in table.judges_kin,
                system_prompt=model in plan.with_system,
                left_out=table.left_out.get(model, 0),
                diagnosis=diagnose(run, key.marked(key.deck), model, games),
                figures={name: _mean(name, games) for name in rules.figures},
            )
        )
    if not table.finished:  # an order by score would pass for a ranking
        rows.sort(key=lambda row: (row.model.startswith(BASELINE), row.model))
    counts = total([game for games in table.games.values() for game in games])
    return Leaderboard(
        key=key,
        rules=rules,
        rows=tuple(rows),
        notes=table.notes,
        cards=table.cards,
        boards=plan.boards,
        par=plan.par,
        rounds=len({number for number, _ in table.deals}),
        deals=table.deals,
        judges=plan.judges,
        polled=counts.polled,
        split=share(counts.split, counts.polled),
        judged=counts.judged,
        in_play=figures(table.in_play) if table.in_play.items else None,
        head_to_head=meetings,
        differences=placed.differences,
        perfect_standing=perfect_standing(table.cards) if rules.board else (),
        finished=table.finished,
        base=table.base,
        progress=table.progress,
    )


def _meetings(table: TableGames) -> tuple[HeadToHead, ...]:
    """Of the contenders alone: a rating or a tally would rank the others after all."""
    meet = duels if table.plan.rules.duels else deal_by_deal
    games, base = {model: table.games[model] for model in table.contenders}, table.base
    if not base:
        return meet(games)
    meetings: list[HeadToHead] = []
    for model in (model for model in games if model != base and base in games):
        shared = min(len(games[model]), len(games[base]))
        meetings += meet({each: games[each][:shared] for each in (model, base)})
    return tuple(meetings)


def _mean(figure: str, games: Sequence[Summary]) -> float | None:
    values = [game.figures[figure] for game in games if figure in game.figures]
    return share(math.fsum(values), len(values))
