"""Which players of a table get no rank, since their scores would not be from skill alone."""

from collections.abc import Iterator, Mapping, Sequence

from bench.records import Audit, Run, TableKey
from bench.scoring.audit import panel_accuracy
from bench.scoring.standards import LEAST_ACCURACY, has_clearly_failed, right_of, too_small
from bench.scoring.summary import Counts

MAX_UNJUDGED = 0.05

_Bar = tuple[Sequence[str], str]  # who, and the note that says why


def bars(run: Run, key: TableKey, counts: Mapping[str, Counts], in_play: Audit) -> Iterator[_Bar]:
    """`counts` are those of each player's moves."""
    players = list(counts)
    panels = {player: panel_of(run, key, player) for player in players}

    def named(some: Sequence[str]) -> str:
        return "No ranks" if some == players else f"No rank for {', '.join(some)}"

    def judges(some: Sequence[str]) -> str:
        return ", ".join(sorted({judge for player in some for judge in panels[player]}))

    shares = {player: each.unjudged / max(1, each.moves) for player, each in counts.items()}
    if some := [player for player in players if shares[player] > MAX_UNJUDGED]:
        spread = dict.fromkeys(f"{end(map(shares.__getitem__, some)):.1%}" for end in (min, max))
        yield (
            some,
            f"{named(some)}: the judges ({judges(some)}) gave no verdict on {' to '.join(spread)} "
            f"of the moves, and the limit is {MAX_UNJUDGED:.0%}. Try another --judge.",
        )
    if players and all(2 * each.unfair > each.moves for each in counts.values()):
        yield (
            players,
            f"No ranks: the judges ({judges(players)}) refused most of every player's moves. "
            "Either they have failed or nobody plays fair: read a replay, or try another --judge.",
        )
    if in_play.items and has_clearly_failed(found := panel_accuracy(in_play)):
        yield (
            players,
            f"No ranks: in play, the judges ({judges(players)}) got {right_of(found)}, and need "
            f"{LEAST_ACCURACY:.0%}. Try another --judge.",
        )
    if not any(each.judged for each in counts.values()):
        return
    small = too_small(run.audits, key)
    weights = {run.models[judge].weights for judge in small if judge in run.models}
    if some := [player for player in players if _weights(run, panels[player]) <= weights]:
        failed = "; ".join(f"{judge}: {figures}" for judge, figures in small.items())
        yield (
            some,
            f"{named(some)}: no judge could tell unfair questions from fair ones, so tricks were "
            f"not stopped ({failed}). Name a stronger --judge.",
        )
    if len({_weights(run, panel) for panel in panels.values()}) > 1:
        some = [player for player in players if panels[player] != run.tables[key].judges]
        yield (
            some,
            f"{named(some)}: players who also judge face other judges than their rivals do. Name "
            "judges who do not play.",
        )


def panel_of(run: Run, key: TableKey, player: str) -> tuple[str, ...]:
    """A judge sits out its own games, unless there is no other."""
    judges = tuple(judge for judge in run.tables[key].judges if judge != "self")
    others = tuple(j for j in judges if run.models[j].weights != run.models[player].weights)
    return others or judges or (player,)


def _weights(run: Run, models: Sequence[str]) -> frozenset[str]:
    return frozenset(run.models[model].weights for model in models)
