"""Which games of a table may be compared, which models may be ranked, and why not the others."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from bench.records import BASELINE, GUESS_WHO, Run, TableKey, Trait
from bench.scoring.intervals import MIN_ROUNDS, Rounds, by_round
from bench.scoring.summary import Deal, Summary

MAX_UNJUDGED = 0.05


@dataclass(frozen=True, slots=True)
class Lineup:
    key: TableKey
    cards: int
    traits: Mapping[str, Mapping[str, Trait]]  # by card
    games: Mapping[str, Sequence[Summary]]  # by model, on the shared deals, in the order dealt
    deals: tuple[Deal, ...]
    left_out: Mapping[str, int]  # games on other deals, by model
    rivals: tuple[str, ...]  # the real models, if they share any deal
    contenders: tuple[str, ...]  # the rivals that may have a rank
    independent: bool  # False if later rounds only repeat earlier ones
    self_judged: tuple[str, ...]
    judges_kin: tuple[str, ...]  # players from the family of a judge
    notes: tuple[str, ...]


def line_up(run: Run, key: TableKey, played: Mapping[str, Sequence[Summary]]) -> Lineup:
    rules, cards = run.rules[key.game], len(run.decks[key.deck])
    players = sorted(model for model in played if not model.startswith(BASELINE))
    dealt = [{game.deal for game in played[model]} for model in players or played]
    shared = set.intersection(*dealt)
    deals = shared or set.union(*dealt)
    games = {
        model: sorted((game for game in played[model] if game.deal in deals), key=lambda g: g.deal)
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
