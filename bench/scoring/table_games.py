"""Which games of a table may be compared, which models may be ranked, and why not the others."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from bench.records import (
    BASELINE,
    Audit,
    Run,
    TableKey,
    TablePlan,
    Trait,
    games_in,
    rounds_in_a_pass,
)
from bench.scoring.barring import bars, panel_of
from bench.scoring.intervals import MIN_ROUNDS, Part, by_round
from bench.scoring.ranks import Standings, standings
from bench.scoring.summary import Deal, Summary, total

_CHANGED_PROMPTS = "Not the standard prompts, so not for comparing with other tables."


@dataclass(frozen=True, slots=True)
class Progress:
    """One model's games at one table."""

    played: int
    planned: int
    whole_rounds: int  # from the first, with none missing


@dataclass(frozen=True, slots=True)
class TableGames:
    key: TableKey
    plan: TablePlan
    cards: int  # on one board
    traits: Mapping[str, Mapping[str, Trait]]  # by card
    games: Mapping[str, Sequence[Summary]]  # by model: those that count, in the order dealt
    deals: tuple[Deal, ...]
    left_out: Mapping[str, int]  # games on other deals, by model
    self_judged: tuple[str, ...]
    judges_kin: tuple[str, ...]  # players from the family of a judge
    progress: Mapping[str, Progress]
    in_play: Audit
    base: str | None
    candidates: int  # of its comparison, if it is one
    contenders: tuple[str, ...] = ()  # the players that share deals, and may have a rank
    independent: bool = False  # not if later rounds only repeat earlier ones, or it is unfinished
    notes: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()  # those of the notes that are about its judges

    @property
    def finished(self) -> bool:
        return all(each.played == each.planned for each in self.progress.values())

    def part(self, games: Iterable[Summary], weight: float = 1.0) -> Part:
        """The scores of some of its games."""
        return Part(by_round((game.round, game.score) for game in games), self.plan.seeds, weight)

    def standings(self, games: Mapping[str, Sequence[Summary]]) -> Standings:
        """On some of its games, by model."""
        samples = {model: [self.part(games[model])] for model in games}
        return standings(samples, self.contenders, self.independent, self.base, self.candidates)


def select_games(
    run: Run, key: TableKey, played: Mapping[str, Sequence[Summary]], in_play: Audit
) -> TableGames:
    """Short games end first, and a server may fail on long ones, so only whole rounds count.

    Which rounds are whole depends on how their games went, so an unfinished table compares nothing.
    """
    plan, deck = run.tables[key], run.decks[key.deck]
    progress = {
        model: _progress(played.get(model, ()), rounds, len(deck), plan)
        for model, rounds in sorted(plan.rounds.items())
    }
    whole = {model: sorted(played[model], key=lambda game: game.deal) for model in sorted(played)}
    for model in whole.keys() & progress.keys():
        whole[model] = [game for game in whole[model] if game.round <= progress[model].whole_rounds]
    games = {model: kept for model, kept in whole.items() if kept}
    players = [model for model in games if not model.startswith(BASELINE)]
    table = TableGames(
        key=key,
        plan=plan,
        cards=len(deck) // plan.boards,
        traits={name: card.traits for name, card in deck.items()},
        games=games,
        deals=tuple(sorted({game.deal for kept in games.values() for game in kept})),
        left_out={model: len(played[model]) - len(kept) for model, kept in games.items()},
        self_judged=tuple(model for model in players if _judged_itself(run, key, model)),
        judges_kin=tuple(model for model in players if _kin_of_a_judge(run, plan.judges, model)),
        progress=progress,
        in_play=in_play,
        base=run.base,
        candidates=len(run.comparison.steps) if run.comparison else 0,
        notes=(_CHANGED_PROMPTS,) if key.prompts else (),
    )
    if table.finished:
        return _compared(run, table, players)
    note = (
        f"Unfinished: {sum(each.played for each in progress.values()):,} of "
        f"{sum(each.planned for each in progress.values()):,} played. Each model is scored on its "
        "unbroken first rounds alone, and none is compared or ranked. The command that began it "
        "finishes it. To rank those that have finished, name them with report --model."
    )
    return replace(table, notes=(note, *table.notes))


def _progress(games: Sequence[Summary], planned: int, cards: int, plan: TablePlan) -> Progress:
    def dealt(rounds: int) -> int:
        return games_in(rounds, cards, plan.secrets, plan.boards)

    counts, whole = Counter(game.round for game in games), 0
    while counts[whole + 1] == dealt(whole + 1) - dealt(whole):
        whole += 1
    rounds = max(planned, whole)
    played = sum(count for number, count in counts.items() if number <= rounds)
    return Progress(played, dealt(rounds), whole)


def _compared(run: Run, table: TableGames, players: Sequence[str]) -> TableGames:
    """Only the deals that all the players have played, unless each is set against a base."""
    plan = table.plan
    dealt = [{game.deal for game in table.games[model]} for model in players or table.games]
    shared = set.intersection(*dealt)
    deals = shared if shared and not run.base else set.union(*dealt)
    games = {m: [game for game in table.games[m] if game.deal in deals] for m in table.games}
    extra = {m: table.left_out[m] + len(table.games[m]) - len(games[m]) for m in games}
    left_out = {model: count for model, count in extra.items() if count}
    rounds = {number for number, _ in deals}
    first_pass = rounds_in_a_pass(table.cards * plan.boards, plan.secrets, plan.boards)
    # Each round shuffles a list anew, so there even a greedy player's games differ.
    independent = plan.temperature > 0 or plan.rules.listed or max(rounds) <= first_pass
    rivals = players if shared else []
    barred = set(table.self_judged if plan.rules.vision else ())

    notes = []
    if players and not shared:
        notes.append("The models share no deal, so they are not compared. Finish the run.")
    if left_out:
        each = ", ".join(f"{count:,} of {model}" for model, count in left_out.items())
        notes.append(f"Only the deals that all models played count. Games left out: {each}.")
    if run.base and len(set(map(len, dealt))) > 1:
        notes.append(
            "The models played different numbers of rounds, so compare their leads, and not their "
            "scores."
        )
    if len(rounds) < plan.boards:
        notes.append(f"These figures are for the first {len(rounds)} of {plan.boards:,} boards.")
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
    counts = {model: total(games[model]) for model in players}
    cautions = []
    for some, note in bars(run, table.key, counts, table.in_play):
        barred.update(some)
        cautions.append(note)
    if table.self_judged:
        so = ", so not ranked: a model agrees with its own eyes" if plan.rules.vision else ""
        cautions.append(f"Self-judged{so} ({', '.join(table.self_judged)}).")
    if kin := ", ".join(table.judges_kin):
        cautions.append(f"Of a judge's family, and may share its mistakes: {kin}.")
    return replace(
        table,
        games={model: kept for model, kept in games.items() if kept},
        deals=tuple(sorted(deals)),
        left_out=left_out,
        contenders=tuple(model for model in rivals if model not in barred),
        independent=independent,
        notes=(*notes, *cautions, *table.notes),
        cautions=tuple(cautions),
    )


def _judged_itself(run: Run, key: TableKey, model: str) -> bool:
    return run.models[panel_of(run, key, model)[0]].weights == run.models[model].weights


def _kin_of_a_judge(run: Run, judges: Sequence[str], model: str) -> bool:
    player = run.models[model]
    others = [run.models[judge] for judge in judges if judge != "self"]
    return bool(player.family) and any(
        judge.family == player.family and judge.weights != player.weights for judge in others
    )
