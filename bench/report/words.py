"""What the report calls games, tables, outcomes and causes."""

from collections.abc import Mapping

from bench.records import GameRecord, MoveKind, Outcome, Rules, TableKey, Turn, Vote
from bench.report.sheet import counted
from bench.scoring.breakdowns import ALL
from bench.scoring.duels import DuelEnding
from bench.scoring.results import Results
from bench.scoring.summary import Cause
from bench.scoring.votes import majority

NO_GAMES = "No game has finished yet."
NO_MOVE = "(no move)"
OUTCOMES: Mapping[Outcome, str] = {
    "solved": "solved",
    "wrong_guess": "wrong guess",
    "out_of_turns": "out of turns",
    "gave_up": "gave up",
}
CAUSES: Mapping[Cause, str] = {
    "misled": "Misled by the judges",
    "flipped_secret": "Flipped the secret",
    "guessed_ruled_out": "Guessed a card that its answers had ruled out",
    "guessed_too_early": "Guessed too early",
    "guessed_wrong": "Guessed wrong",
    "weak_questions": "Weak questions",
    "ran_out": "Ran out of turns",
    "wasted_turns": "Wasted its turns",
    "gave_up": "Gave up",
    "context_full": "Filled its context",
    "unjudged": "Went unjudged",
}
ENDINGS: Mapping[DuelEnding, str] = {
    "WIN": "it found its secret first",
    "WRONG_GUESS": "it found its secret after the other went wrong",
    "MAX_TURNS_REACHED": "both ran out of turns, and the smaller board wins if it holds its secret",
    "DRAW": "neither found its secret",
}
_KINDS: Mapping[MoveKind, str] = {
    "give_up": "gave up",
    "foul": "against the rules",
    "refusal": "a refusal",
    "not_a_question": "not a question",
    "cut_off": "cut off by the token budget",
}


def table_name(key: TableKey, rules: Rules) -> str:
    """The game and the deck, then whatever differs from the defaults."""
    parts = [
        "all decks" if key.deck == ALL else "" if key.deck == key.game else key.deck,
        key.strategy if key.strategy != "basic" else "",
        key.language if key.language not in ("english", ALL) else "",
        f"{key.moves} moves" if key.moves != "free" else "",
    ]
    return key.marked(": ".join(filter(None, (rules.title, ", ".join(filter(None, parts))))))


def vote_words(vote: Vote) -> str:
    if vote.answer is None:
        return "abstained"
    sure = vote.probabilities.get(vote.answer)
    return vote.answer if sure is None else f"{vote.answer} {sure:.0%}"


def remark(turn: Turn) -> str:
    """What is unusual about a move, if anything."""
    if turn.decided_by == "nobody":
        return "unjudged: the judges gave no verdict"
    if turn.kind == "guess":
        named = f" of {turn.guess}" if turn.guess else ""
        return f"a guess{named}, decided by {'code' if turn.decided_by == 'code' else 'the judges'}"
    if turn.decided_by == "deck" and majority(turn.votes) != turn.answer:
        return "the deck's answer, which the judges missed"
    if turn.fair_votes and not turn.votes:
        return "unfair"
    return _KINDS.get(turn.kind, "")


def votes_in_words(turn: Turn) -> list[tuple[Vote, str]]:
    """Of every step, in the order that they were asked."""
    steps = {"fair? ": turn.fair_votes, "": turn.votes, "the same thing? ": turn.same_votes}
    return [(vote, step + vote_words(vote)) for step, votes in steps.items() for vote in votes]


def ending(game: GameRecord) -> str:
    words = f"{OUTCOMES[game.outcome].capitalize()} after {counted(len(game.turns), 'turn')}"
    last = game.turns[-1].board if game.turns and game.turns[-1].kind != "guess" else None
    if game.context_full:
        return f"{words}: its own words filled its context."
    if last is not None and len(last) <= 1:
        return f"{words}, with {last[0] if last else 'no card'} left standing."
    return f"{words}."


def unfinished(results: Results) -> str:
    if results.comparison:
        return f"This comparison is unfinished, after {counted(results.games, 'game')}."
    planned = results.games + results.unplayed
    return f"This run is unfinished: {results.games:,} of {planned:,} played."
