"""Made-up records: single games written out by hand, and whole runs played from a seed."""

import io
import math
import random
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from PIL import Image

from bench.games.catalogue import GAMES
from bench.records import (
    BASELINE,
    END,
    INVALID,
    NO,
    YES,
    Audit,
    CardFacts,
    GameRecord,
    Item,
    ModelFacts,
    Outcome,
    Run,
    TableKey,
    TablePlan,
    Turn,
    Vote,
    games_in,
    seeds_of,
)

GUESS_WHO, GUESS_ARENA, TWENTY_QUESTIONS = GAMES
JUDGES = ("judge-a", "judge-b", "judge-c")
REGIONS = ("Africa", "Americas", "Asia", "Europe")
NAMES = tuple(first + rest for first in "BDKLMRST" for rest in ("ana", "eo", "iri"))
TERMS = tuple(f"term {number}" for number in range(1, 31))
SECRETS = 8

WHO = TableKey(GUESS_WHO, "faces", "basic", "english", "free")
ARENA = TableKey(GUESS_ARENA, "finance", "basic", "english", "free")
TWENTY = TableKey(TWENTY_QUESTIONS, "things", "basic", "english", "free")
SKILLS = {"strong": 0.97, "middling": 0.85, "weak": 0.65, "baseline/perfect": 1.0}


def cards_of(table: TableKey) -> tuple[str, ...]:
    return NAMES if table.game == GUESS_WHO else TERMS


def turn(answer: str = YES, question: str = "Is it big?", **fields) -> Turn:
    return Turn(question, answer, **{"votes": (), **fields})


def game(
    model: str = "a",
    round: int = 1,
    seat: int = 0,
    outcome: Outcome = "solved",
    turns: int | Sequence[Turn] = 5,
    table: TableKey = WHO,
    **fields,
) -> GameRecord:
    """A number of `turns` stands for that many different questions, which flip nothing."""
    cards = cards_of(table)
    if isinstance(turns, int):
        turns = [turn(question=f"Question {number}?") for number in range(turns)]
    tag = zlib.crc32(repr((model, table)).encode())
    made = GameRecord(
        f"{table.game}.{table.deck}.{tag:08x}.r{round}.s{seat}",
        **table._asdict(),
        model=model,
        round=round,
        seat=seat,
        secret=cards[((round - 1) * SECRETS + seat) % len(cards)],
        outcome=outcome,
        turns=tuple(turns),
        board=cards if table.game == GUESS_WHO else None,
    )
    return replace(made, **fields)


def plan_of(table: TableKey, judges=JUDGES, temperature=0.7) -> TablePlan:
    declared = GAMES[table.game]
    seeds = seeds_of(table.game, table.deck)
    par = declared.par and declared.par(len(cards_of(table)))
    return TablePlan(declared.rules, par, judges, SECRETS, 0, temperature, {}, seeds=seeds)


def run_of(
    games: Iterable[GameRecord],
    judges: tuple[str, ...] = JUDGES,
    temperature: float = 0.7,
    **fields,
) -> Run:
    games = list(games)
    labels = {*judges, *(each.model for each in games)} - {"self"}
    keys = sorted({each.table for each in games}, key=lambda k: (list(GAMES).index(k.game), k))
    made = Run(
        name="made-up",
        folders=("runs/made-up",),
        games=lambda: iter(games),
        tables={key: plan_of(key, judges, temperature) for key in keys},
        decks={table.deck: _deck(table) for table in {each.table for each in games}},
        models={name: ModelFacts(name, "") for name in labels if not name.startswith(BASELINE)},
        audits=(),
        manifest={
            "suite": {"seed": 0, "temperature": temperature, "games": [{"game": GUESS_WHO}]},
            "models": {name: {"revision": "0123abc"} for name in sorted(labels)},
            "versions": {"guessbench": "0.1.0"},
            "hardware": {"cpus": 2, "gpus": []},
        },
    )
    return replace(made, **fields)


def played_run(
    tables: Sequence[TableKey] = (WHO, ARENA, TWENTY),
    skills: Mapping[str, float] = SKILLS,
    rounds: int = 6,
    seed: int = 0,
) -> Run:
    """A whole run. A model's skill is the chance that any one of its steps goes well."""
    chance = random.Random(seed)
    players = [model for model in skills if not model.startswith(BASELINE)]
    audits = [audit(dict.fromkeys(JUDGES, 0.9), chance)]
    audits += [replace(audit({m: skills[m]}, chance), role="player") for m in players]
    return run_of(played_games(tables, skills, rounds, seed), audits=tuple(audits))


def planned(run: Run) -> Run:
    """With the rounds that a manifest would plan, of which a pass's last may be short."""
    games = []
    for each in run.games():
        ends = (
            games_in(n, len(cards_of(each.table)), SECRETS, 1) for n in (each.round - 1, each.round)
        )
        rounds = run.tables[each.table].rounds
        rounds[each.model] = max(rounds.get(each.model, 0), each.round)
        if each.seat < len(range(*ends)):
            games.append(each)
    return replace(run, games=lambda: iter(games))


def played_games(
    tables: Sequence[TableKey], skills: Mapping[str, float], rounds: int, seed: int = 0
) -> Iterator[GameRecord]:
    chance = random.Random(seed)
    for table in tables:
        for model, skill in skills.items():
            for number in range(1, rounds + 1):
                for seat in range(SECRETS):
                    yield _play(game(model, number, seat, turns=0, table=table), skill, chance)


def audit(accuracies: Mapping[str, float], chance: random.Random, items: int = 48) -> Audit:
    made = []
    for number in range(items):
        truth = (YES, NO)[number % 2]
        votes = tuple(_vote(judge, truth, right, chance) for judge, right in accuracies.items())
        answers = [vote.answer for vote in votes]
        answer = max((YES, NO), key=answers.count)
        made.append(Item(NAMES[number % 24], f"Is trait {number} there?", truth, answer, votes))
    return Audit("judge", WHO.deck, tuple(made))


def _play(dealt: GameRecord, skill: float, chance: random.Random) -> GameRecord:
    on_board = dealt.game == GUESS_WHO
    judges = () if dealt.model.startswith(BASELINE) else JUDGES
    standing, turns = list(cards_of(dealt.table)), []
    while len(standing) > 1 and len(turns) < 12:
        board = tuple(standing) if on_board else None
        if chance.random() > math.sqrt(skill):
            kind = chance.choice(["foul", "refusal", "cut_off"])
            turns.append(turn(INVALID, "Hmm.", kind=kind, decided_by="code", board=board))
            continue
        fit = set(chance.sample(standing, max(1, int(len(standing) * skill / 2))))
        answer, other = (YES, NO) if dealt.secret in fit else (NO, YES)
        look = answer if chance.random() < math.sqrt(skill) else other
        standing = [card for card in standing if (card in fit) == (look == YES)]
        turns.append(
            Turn(
                f"Does it have trait {chance.randrange(40)}?",
                answer,
                tuple(_vote(judge, answer, 0.95, chance) for judge in judges),
                board=tuple(standing) if on_board else None,
                own_look=look if on_board else None,
                reasoning="That should halve what is left." if len(turns) % 2 else "",
                tokens=chance.randrange(5, 40),
            )
        )
    solved = standing == [dealt.secret]
    outcome: Outcome = "solved" if solved else "wrong_guess"
    if len(standing) > 1:
        outcome = "out_of_turns"
    elif dealt.game == TWENTY_QUESTIONS and not solved:
        outcome = "gave_up"
        turns.append(turn(NO, "I give up.", kind="give_up", decided_by="code"))
    elif not on_board:
        guess = {"kind": "guess", "decided_by": "code", "guess": standing[0]}
        turns.append(turn(END if solved else NO, f"Guess: {standing[0]}", **guess))
    return replace(dealt, outcome=outcome, turns=tuple(turns))


def _vote(judge: str, truth: str, right: float, chance: random.Random) -> Vote:
    other = NO if truth == YES else YES
    said, unsaid = (truth, other) if chance.random() < right else (other, truth)
    sure = chance.randrange(51, 100) / 100
    return Vote(judge, said, {said: sure, unsaid: round(1 - sure, 2)})


def _deck(table: TableKey) -> dict[str, CardFacts]:
    return {
        name: CardFacts({"glasses": place % 2 == 0}, partial(_swatch, place))
        if table.game == GUESS_WHO
        else CardFacts({"region": REGIONS[place % 4]} if table.game != GUESS_ARENA else {}, None)
        for place, name in enumerate(cards_of(table))
    }


def _swatch(place: int) -> bytes:
    picture = io.BytesIO()
    Image.new("RGB", (8, 8), f"hsl({place * 15}, 60%, 70%)").save(picture, "JPEG")
    return picture.getvalue()
