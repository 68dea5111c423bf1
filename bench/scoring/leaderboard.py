"""One table of results: a game, a deck, a strategy, a language and a kind of moves."""

from collections.abc import Mapping
from dataclasses import dataclass

from bench.records import BASELINE, GUESS_ARENA, GUESS_WHO, TWENTY_QUESTIONS, Run, TableKey
from bench.scoring.diagnosis import Diagnosis, diagnose, perfect_standing, total
from bench.scoring.duels import Meeting, deal_by_deal, duels
from bench.scoring.intervals import Interval, share
from bench.scoring.lineup import Lineup, Progress, scores_of
from bench.scoring.ranks import Difference, standings
from bench.scoring.scores import PaperScore, paper_score, par
from bench.scoring.summary import Deal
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
    left_out: int  # games on deals that another model has not played
    diagnosis: Diagnosis


@dataclass(frozen=True, slots=True)
class Table:
    key: TableKey
    rows: tuple[Row, ...]  # best first, baselines last
    notes: tuple[str, ...]
    cards: int
    par: int | None
    rounds: int
    deals: tuple[Deal, ...]
    judges: tuple[str, ...]
    polled: int  # moves on which two judges or more voted, and
    split: float | None  # the share of them on which the votes differed
    head_to_head: tuple[Meeting, ...]
    differences: tuple[Difference, ...]
    perfect_standing: tuple[float, ...]
    finished: bool
    progress: Mapping[str, Progress]  # by model, with those that have no row yet


def leaderboard(run: Run, lineup: Lineup) -> Table:
    key, rules = lineup.key, run.rules[lineup.key.game]
    samples = {model: [scores_of(games)] for model, games in lineup.games.items()}
    placed = standings(samples, lineup.contenders, lineup.independent)
    rivals = {model: lineup.games[model] for model in lineup.rivals}
    duelling = key.game == GUESS_WHO
    meetings = duels(rivals) if duelling else deal_by_deal(rivals)
    rated = ratings(meetings, rules.seed) if duelling else {}
    rows = []
    for model, score in placed.scores.items():
        games = lineup.games[model]
        solved_in = [game.finish.turns for game in games if game.solved]
        paper = paper_score(lineup.cards, len(games), solved_in)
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
                paper=paper if key.game == GUESS_ARENA else None,
                self_judged=model in lineup.self_judged,
                judges_family=model in lineup.judges_kin,
                left_out=lineup.left_out.get(model, 0),
                diagnosis=diagnose(run, key.deck, model, games),
            )
        )
    if not lineup.finished:  # an order by score would pass for a ranking
        rows.sort(key=lambda row: (row.model.startswith(BASELINE), row.model))
    counts = total([game for games in lineup.games.values() for game in games])
    return Table(
        key=key,
        rows=tuple(rows),
        notes=lineup.notes,
        cards=lineup.cards,
        par=None if key.game == TWENTY_QUESTIONS else par(key.game, lineup.cards),
        rounds=len({number for number, _ in lineup.deals}),
        deals=lineup.deals,
        judges=rules.judges,
        polled=counts.polled,
        split=share(counts.split, counts.polled),
        head_to_head=meetings,
        differences=placed.differences,
        perfect_standing=perfect_standing(lineup.cards) if duelling else (),
        finished=lineup.finished,
        progress=lineup.progress,
    )
