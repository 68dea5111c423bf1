"""Which games of a table may be compared, which models may be ranked, and why not the others."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from bench.records import BASELINE, GUESS_WHO, Run, TableKey, Trait, games_in
from bench.scoring.intervals import MIN_ROUNDS, Rounds, by_round
from bench.scoring.summary import Deal, Summary

MAX_UNJUDGED = 0.05


@dataclass(frozen=True, slots=True)
class Progress:
    """One model's games at one table."""

    played: int
    planned: int
    whole_rounds: int  # from the first, with none missing


@dataclass(frozen=True, slots=True)
class Lineup:
    key: TableKey
    cards: int
    traits: Mapping[str, Mapping[str, Trait]]  # by card
    games: Mapping[str, Sequence[Summary]]  # by model: those that count, in the order dealt
    deals: tuple[Deal, ...]
    left_out: Mapping[str, int]  # games on other deals, by model
    rivals: tuple[str, ...]  # the real models, if they share any deal
    contenders: tuple[str, ...]  # the rivals that may have a rank
    independent: bool  # False if later rounds only repeat earlier ones, or if it is unfinished
    self_judged: tuple[str, ...]
    judges_kin: tuple[str, ...]  # players from the family of a judge
    notes: tuple[str, ...]
    progress: Mapping[str, Progress]

    @property
    def finished(self) -> bool:
        return all(each.played == each.planned for each in self.progress.values())


def line_up(run: Run, key: TableKey, played: Mapping[str, Sequence[Summary]]) -> Lineup:
    """Short games end first, and a server may fail on long ones, so only whole rounds count."""
    rules, cards = run.rules[key.game], len(run.decks[key.deck])
    progress = {
        model: _progress(played.get(model, ()), rounds, cards, rules.secrets)
        for model, rounds in sorted(run.planned.get(key, {}).items())
    }
    whole = dict(played)
    for model, each in progress.items():
        whole[model] = [game for game in played.get(model, ()) if game.round <= each.whole_rounds]
    if any(each.played < each.planned for each in progress.values()):
        return _unfinished(
            run, key, {model: kept for model, kept in whole.items() if kept}, progress
        )
    return _finished(run, key, played, whole, progress)


def _progress(games: Sequence[Summary], planned: int, cards: int, secrets: int) -> Progress:
    counts, whole = Counter(game.round for game in games), 0
    while counts[whole + 1] == games_in(whole + 1, cards, secrets) - games_in(
        whole, cards, secrets
    ):
        whole += 1
    rounds = max(planned, whole)
    played = sum(count for number, count in counts.items() if number <= rounds)
    return Progress(played, games_in(rounds, cards, secrets), whole)


def _unfinished(
    run: Run,
    key: TableKey,
    games: Mapping[str, Sequence[Summary]],
    progress: Mapping[str, Progress],
) -> Lineup:
    """Which rounds are whole depends on how their games went, so nothing is compared."""
    played, planned = (sum(getattr(p, n) for p in progress.values()) for n in ("played", "planned"))
    note = (
        f"Unfinished: {played:,} of {planned:,} played. Each model is scored on its unbroken first "
        "rounds alone, and none is compared or ranked. The command that began it finishes it; a "
        "model that has no games can be left out of that."
    )
    players = [model for model in sorted(games) if not model.startswith(BASELINE)]
    judges = run.rules[key.game].judges
    return Lineup(
        key=key,
        cards=len(run.decks[key.deck]),
        traits={name: card.traits for name, card in run.decks[key.deck].items()},
        games={model: sorted(games[model], key=lambda game: game.deal) for model in sorted(games)},
        deals=tuple(sorted({game.deal for kept in games.values() for game in kept})),
        left_out={model: progress[model].played - len(kept) for model, kept in games.items()},
        rivals=(),
        contenders=(),
        independent=False,
        self_judged=tuple(model for model in players if _judged_itself(run, judges, model)),
        judges_kin=tuple(model for model in players if _kin_of_a_judge(run, judges, model)),
        notes=(note,),
        progress=progress,
    )


def _finished(
    run: Run,
    key: TableKey,
    played: Mapping[str, Sequence[Summary]],
    whole: Mapping[str, Sequence[Summary]],
    progress: Mapping[str, Progress],
) -> Lineup:
    rules, cards = run.rules[key.game], len(run.decks[key.deck])
    players = sorted(model for model in played if not model.startswith(BASELINE))
    dealt = [{game.deal for game in whole[model]} for model in players or played]
    shared = set.intersection(*dealt)
    deals = shared or set.union(*dealt)
    games = {
        model: sorted((game for game in whole[model] if game.deal in deals), key=lambda g: g.deal)
        for model in sorted(played)
    }
    left_out = {m: extra for m in games if (extra := len(played[m]) - len(games[m]))}
    rounds = {number for number, _ in deals}
    first_pass = math.ceil(cards / rules.secrets)
    independent = rules.temperature > 0 or max(rounds) <= first_pass
    self_judged = [model for model in players if _judged_itself(run, rules.judges, model)]
    kin = [model for model in players if _kin_of_a_judge(run, rules.judges, model)]
    moves = [game.counts for model in players for game in games[model]]
    unjudged = sum(each.unjudged for each in moves) / max(1, sum(each.moves for each in moves))
    rivals = players if shared else []
    barred = players if unjudged > MAX_UNJUDGED else self_judged if key.game == GUESS_WHO else []

    notes = []
    if players and not shared:
        notes.append("The models share no deal, so they are not compared. Finish the run.")
    if left_out:
        counts = ", ".join(f"{extra:,} of {model}" for model, extra in left_out.items())
        notes.append(f"Only the deals that all models played count. Games left out: {counts}.")
    if not independent:
        notes.append(
            f"No intervals or ranks: at temperature 0, rounds after round {first_pass} only "
            "repeat earlier games. Use a --temperature above 0."
        )
    elif len(rounds) < MIN_ROUNDS:
        notes.append(
            f"No intervals or ranks: they need {MIN_ROUNDS} rounds, and this table has "
            f"{len(rounds)}. Raise --rounds."
        )
    if unjudged > MAX_UNJUDGED:
        notes.append(
            f"No ranks: every judge abstained on {unjudged:.1%} of the moves, and the limit is "
            f"{MAX_UNJUDGED:.0%}. Try another --judge."
        )
    if self_judged:
        so = ", so not ranked: a model agrees with its own eyes" if key.game == GUESS_WHO else ""
        notes.append(f"Self-judged{so} ({', '.join(self_judged)}).")
    if kin:
        notes.append(f"Of a judge's family, and may share its mistakes: {', '.join(kin)}.")
    return Lineup(
        key=key,
        cards=cards,
        traits={name: card.traits for name, card in run.decks[key.deck].items()},
        games={model: kept for model, kept in games.items() if kept},
        deals=tuple(sorted(deals)),
        left_out=left_out,
        rivals=tuple(rivals),
        contenders=tuple(model for model in rivals if model not in barred),
        independent=independent,
        self_judged=tuple(self_judged),
        judges_kin=tuple(kin),
        notes=tuple(notes),
        progress=progress,
    )


def scores_of(games: Iterable[Summary]) -> Rounds:
    return by_round((game.round, game.score) for game in games)


def _judged_itself(run: Run, judges: Sequence[str], model: str) -> bool:
    if tuple(judges) == ("self",):
        return True
    return {run.entrants[judge].weights for judge in judges} == {run.entrants[model].weights}


def _kin_of_a_judge(run: Run, judges: Sequence[str], model: str) -> bool:
    player = run.entrants[model]
    others = [run.entrants[judge] for judge in judges if judge != "self"]
    return bool(player.family) and any(
        judge.family == player.family and judge.weights != player.weights for judge in others
    )
