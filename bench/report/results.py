"""A run's results as sheets: their columns, and what a reader needs to be told."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bench.records import BASELINE, TableKey
from bench.report import sheet as show
from bench.report.audit import accuracy
from bench.report.comparison import candidates
from bench.report.findings import finding, headline
from bench.report.layout import print_line, print_paragraph, print_sheet
from bench.report.sheet import Column, Line, Sheet, counted, line_of
from bench.report.words import CAUSES, NO_GAMES, table_name, unfinished
from bench.scoring.across import Average, Gain
from bench.scoring.breakdowns import ALL, Breakdown, break_down
from bench.scoring.intervals import MIN_ROUNDS
from bench.scoring.leaderboard import Leaderboard, Row
from bench.scoring.overall import Overall
from bench.scoring.results import Results

_RANK = Column("rank", "Rank")
_MODEL = Column("model", "Model", label=True)
_SCORE = Column("score", "Score", show.thousandths)
_INTERVAL = Column("interval", "95% interval", show.span, drawn="score")
_GAP_INTERVAL = Column("interval", "95% interval", show.signed_span, drawn="gap")
_GAMES = Column("games", "Games", show.whole)
_SOLVED = Column("solved", "Solved", show.whole)
_TURNS = Column("turns", "Turns", show.tenths)
_PAPER = Column("paper_score", "Paper score", show.thousandths)
_PAPER_NOTE = (
    "The paper score has the GuessArena paper's formula, but the judges and rules differ, so do "
    "not set it against published figures."
)
_PAPER_PARTS = (
    "It is the mean of E, the share solved; F, speed; and K, which is 1 unless trying the cards in "
    "turn would be faster."
)
_LEADS = (
    Column("gap", "Lead over the base", show.signed),
    replace(_GAP_INTERVAL, key="gap_interval"),
)


def print_results(results: Results, by: Sequence[str] = (), full: bool = False) -> None:
    """The answer, and the leaderboards. `full` adds all else that is known."""
    sheets = all_sheets(results, by) if full else map(leaderboard, results.tables)
    if results.games:
        print_answer(results)
    for sheet in sheets:
        if sheet.lines:
            print_sheet(sheet if len(results.tables) > 1 else replace(sheet, finding=""))
    for note in judging_notes(results, full) if results.games else [NO_GAMES]:
        print_paragraph(note)
    if not results.finished:
        print_paragraph(unfinished(results), "yellow")


def print_answer(results: Results) -> None:
    print_paragraph(headline(results), "bold")
    for line in game_findings(results):
        print_paragraph(line, indent="    ", hang="  ")
    print_line("")
    if (sheet := summary(results)).lines:
        print_sheet(sheet)


def summary(results: Results) -> Sheet:
    """What stands under the headline. It has no lines where one leaderboard says it all."""
    if results.comparison:
        return candidates(results)
    found = results.overall
    columns = [_RANK, _MODEL, _SCORE, _INTERVAL, *_LEADS]
    games = found.games if len(found.games) > 1 else {}
    columns += [Column(f"game {name}", it.title, show.thousandths) for name, it in games.items()]
    scores = {name: {row.model: row.score for row in it.rows} for name, it in games.items()}
    lines = [
        line_of(row, **_lead_over_base(row.model, found))
        | {f"game {name}": scores[name][row.model] for name in games}
        for row in (found.rows if len(results.tables) > 1 else ())
    ]
    each = "Each game has the same weight" if games else "Each has the same weight"
    notes = [f"The mean over {counted(len(results.tables), 'table')}. {each}."]
    if found.left_out:
        notes += [f"Left out, for want of some tables: {', '.join(found.left_out)}."]
    return Sheet(found.title, columns, lines, notes)


def game_findings(results: Results) -> list[str]:
    """Who leads each game, where there are several and no `compare` has given the answer."""
    games = results.overall.games.values()
    said = [f"{each.title}: {finding(each)}" for each in games if finding(each)]
    return said if len(games) > 1 and results.finished and not results.comparison else []


def all_sheets(results: Results, by: Sequence[str]) -> list[Sheet]:
    """In reading order, after the summary."""
    details = (leaderboard, head_to_head, differences, skills, faults, losses)
    sheets = [
        *(make(table) for table in results.tables for make in details),
        *map(average, results.averages),
        *gains(results.gains),
        *breakdowns(results, by),
        *map(accuracy, results.judge_checks),
        in_play(results),
        splits(results),
    ]
    return [sheet for sheet in sheets if sheet.lines]


def leaderboard(table: Leaderboard) -> Sheet:
    columns = [_RANK, _MODEL, _SCORE, _INTERVAL, _SOLVED, _GAMES, _TURNS]
    if table.base:
        columns[4:4] = _LEADS
    notes = [_scale(table)]
    if table.rules.duels:
        columns += [Column("rating", "Rating", show.tenths)]
    if any(row.rating is not None for row in table.rows):
        notes += ["Rating: TrueSkill from duels between the models, who all start at 25."]
    if table.rules.paper_score:
        columns += [_PAPER, *(Column(part, part, show.hundredths) for part in "EFK")]
        notes += [f"{_PAPER_NOTE} {_PAPER_PARTS}"]
    if any(row.system_prompt for row in table.rows):
        columns += [Column("system_prompt", "System prompt", lambda has: "yes" if has else "no")]
    if table.rules.figures:
        notes += ["The game's own figures are means over the games that record them."]
    titles = table.rules.figures.items()
    columns += [Column(f"figure_{name}", title, show.hundredths) for name, title in titles]
    lines = [
        line_of(row, **(line_of(row.paper) if row.paper else {}))
        | _lead_over_base(row.model, table)
        | {f"figure_{name}": mean for name, mean in row.figures.items()}
        for row in table.rows
    ]
    if not table.finished:
        columns = [replace(_GAMES, title="Scored") if each is _GAMES else each for each in columns]
        columns += [Column(key, key.title(), show.whole) for key in ("played", "planned")]
        scored = {line["model"]: line for line in lines}
        lines = [
            scored.get(model, {"model": model, "score": None}) | line_of(table.progress[model])
            for model in sorted(table.progress, key=lambda model: model.startswith(BASELINE))
        ]
    title = table_name(table.key, table.rules)
    said = finding(table) if any(each.interval for each in table.differences) else ""
    return Sheet(title, columns, lines, notes, table.key.columns, table.notes, said)


def head_to_head(table: Leaderboard) -> Sheet:
    tallies = {}
    for each in table.head_to_head:
        tallies[each.model, each.other] = (each.wins, each.draws, each.losses)
        tallies[each.other, each.model] = (each.losses, each.draws, each.wins)
    met = {model for model, _ in tallies}
    models = dict(enumerate((row.model for row in table.rows if row.model in met), 1))
    columns = [Column("number", "#", label=True), _MODEL] + [
        Column(
            f"v{n}",
            f"v {n}",
            lambda t: "-".join(map(str, t)),
            shade=lambda t: (t[0] - t[2]) / sum(t),
        )
        for n in models
    ]
    lines = [
        {"number": number, "model": model}
        | {f"v{n}": tallies.get((model, other)) for n, other in models.items()}
        for number, model in models.items()
    ]
    counting = "in duels" if table.rules.duels else "by the higher score on each deal"
    return Sheet("Head to head", columns, lines, [f"The row's wins, draws and losses, {counting}."])


def differences(table: Leaderboard | Overall) -> Sheet:
    columns = [
        _MODEL,
        Column("other", "Against", label=True),
        Column("gap", "Lead", show.signed),
        _GAP_INTERVAL,
        Column("p", "p", lambda p: "<0.001" if p < 0.001 else show.thousandths(p)),
        Column("clear", "Clear?", lambda clear: "yes" if clear else "no"),
        Column("rounds", "Rounds", show.whole),
        Column("more_rounds", "More to settle it", lambda n: show.whole(n) if n else show.MISSING),
    ]
    lines = [
        line_of(each, gap=each.difference, clear=None if each.p is None else each.clear)
        for each in table.differences
    ]
    note = (
        "The lead in score on the same deals. It is clear if its interval leaves out 0, and then p "
        "is under 0.05. They hold for all these pairs at once, however often rounds are added."
    )
    return Sheet("Paired differences", columns, lines, [note])


def skills(table: Leaderboard) -> Sheet:
    columns = [
        _MODEL,
        Column("bits_per_question", "Bits a question", show.hundredths),
        Column("yes_share", "Answered Yes", show.percent),
        Column("own_look_disagreed", "Own look differed", show.percent),
        Column("sight", "Sees traits", lambda sight: show.percent(sight.accuracy)),
        Column("sight_interval", "95% interval", show.percent_span),
        Column("tokens_per_game", "Tokens a game", show.whole),
    ]
    note = "Questions that halve the candidates are answered Yes half of the time."
    if any(row.diagnosis.bits_per_question is not None for row in _players(table)):
        note = "A question that halves the cards which fit the answers so far gains 1 bit."
    if table.rules.board:
        note = (
            "Halving the board gains 1 bit; flipping the secret gains nothing. Own look: how often "
            "the player saw the secret card otherwise than the answer that it heard."
        )
    lines = [{**x, "sight_interval": x["sight"] and x["sight"].interval} for x in _diagnosed(table)]
    return Sheet("Play", columns, lines, [note])


def faults(table: Leaderboard) -> Sheet:
    names = ("invalid", "repeated", "refused", "not_a_question", "cut_off", "unjudged")
    columns = [
        Column(name, name.replace("_", " ").capitalize(), show.percent, shade=lambda x: -x)
        for name in names
    ]
    return Sheet("Wasted moves", [_MODEL, *columns], _diagnosed(table), ["As shares of all moves."])


def losses(table: Leaderboard) -> Sheet:
    rows = _players(table)
    causes = [cause for cause in CAUSES if any(cause in row.diagnosis.losses for row in rows)]
    columns = [_MODEL, Column("lost", "Lost", show.whole)]
    columns += [
        Column(cause, CAUSES[cause], show.whole, shade=lambda n: -n / len(table.deals))
        for cause in causes
    ]
    lines: list[Line] = [
        {"model": row.model, "lost": row.games - row.solved}
        | {cause: row.diagnosis.losses.get(cause, 0) for cause in causes}
        for row in rows
    ]
    return Sheet("Why games were lost", columns, lines if causes else [])


def average(found: Average) -> Sheet:
    decks = list(found.rows[0].by_deck)
    columns = [_RANK, _MODEL, _SCORE, _INTERVAL, _PAPER]
    columns += [Column(f"deck {deck}", deck, show.thousandths) for deck in decks]
    lines = [
        line_of(row, **{f"deck {deck}": score for deck, score in row.by_deck.items()})
        for row in found.rows
    ]
    notes = [f"The average over {len(decks)} decks, each with the same weight."]
    if found.left_out:
        notes += [f"Left out, for want of some decks: {', '.join(found.left_out)}."]
    if found.rules.paper_score:
        notes += [_PAPER_NOTE]
    return Sheet(table_name(found.key, found.rules), columns, lines, notes, found.key.columns)


def gains(found: Sequence[Gain]) -> Iterator[Sheet]:
    groups: defaultdict[TableKey, list[Gain]] = defaultdict(list)
    for gain in found:
        groups[gain.key._replace(deck=ALL)].append(gain)
    for key, group in groups.items():
        columns = [
            _MODEL,
            Column("deck", "Deck", lambda deck: "average" if deck == ALL else deck, label=True),
            Column("basic", "basic", show.thousandths),
            replace(_SCORE, title=key.strategy),
            Column("gap", "Gain", show.signed),
            _GAP_INTERVAL,
        ]
        lines = [line_of(gain, deck=gain.key.deck, gap=gain.gain) for gain in group]
        name = table_name(key._replace(strategy="basic"), group[0].rules).replace(": all decks", "")
        note = "Each model against its own basic play, on the same deals."
        yield Sheet(f"{name}: gain from {key.strategy}", columns, lines, [note])


def breakdowns(results: Results, by: Sequence[str]) -> list[Sheet]:
    return [breakdown(each) for each in break_down(results.selected, by)]


def breakdown(found: Breakdown) -> Sheet:
    columns = [Column("group", found.by.capitalize(), label=True), _MODEL, _RANK, _GAMES]
    if found.has_par:
        columns += [_SCORE, _INTERVAL]
    columns += [
        Column("success", "Success", show.percent),
        Column("success_interval", "95% interval", show.percent_span, drawn="success"),
        _TURNS,
        Column("turns_interval", "95% interval", show.tenths_span),
    ]
    if not found.has_par or any(row.gave_up for row in found.rows):
        columns += [
            Column("gave_up", "Gave up", show.percent),
            Column("gave_up_interval", "95% interval", show.percent_span),
        ]
    notes = ["Ranks are among the models, within each group. Turns are those of solved games."]
    if any(row.interval is None for row in found.rows):
        notes += [f"Intervals and ranks need games from {MIN_ROUNDS} independent rounds."]
    title = f"{table_name(found.key, found.rules)}, by {found.by}"
    lines = [line_of(row) for row in found.rows]
    return Sheet(title, columns, lines, notes, found.key.columns | {"by": found.by})


def in_play(results: Results) -> Sheet:
    columns = [
        Column("table", "Table", label=True),
        Column("model", "Judge", label=True),
        Column("items", "Verdicts", show.whole),
        Column("wrong", "Wrong", show.whole),
        Column("accuracy", "Accuracy", show.percent),
        Column("interval", "95% interval", show.percent_span, drawn="accuracy"),
    ]
    lines = [
        line_of(judge, table=table_name(table.key, table.rules), wrong=judge.items - judge.right)
        for table in results.tables
        if (found := table.in_play)
        for judge in filter(None, (*found.judges, found.panel))
    ]
    note = "On the questions that were played and whose answers the deck knows, each counted once."
    return Sheet("The judges in play", columns, lines, [note])


def splits(results: Results) -> Sheet:
    columns = [
        Column("table", "Table", label=True),
        Column("polled", "Moves voted on", show.whole),
        Column("split", "Panel split", show.percent),
    ]
    polled = [table for table in results.tables if table.polled]
    lines = [line_of(table, table=table_name(table.key, table.rules)) for table in polled]
    notes = ["Of the moves on which two judges or more voted, the share where they differed."]
    return Sheet("The panel in play", columns, lines, notes)


def judging_notes(results: Results, full: bool = True) -> list[str]:
    """Said where there is no sheet to show, since a missing check is itself a finding."""
    if not any(_players(table) for table in results.tables):
        return []
    notes = []
    if not results.judge_checks:
        notes += ["The judges were not checked against known answers in this run."]
    if not full:
        return notes
    if unknown := [table for table in results.tables if table.judged and not table.in_play]:
        games = ", ".join(dict.fromkeys(table.rules.title for table in unknown))
        notes += [
            f"How often the judges were wrong in play cannot be known for {games}: the decks hold "
            "no answers to the questions that were asked."
        ]
    if not any(table.polled for table in results.tables):
        notes += ["No move had two votes, so the panel could not split."]
    return notes


def _lead_over_base(model: str, table: Leaderboard | Overall) -> dict[str, object]:
    leads = (each for each in table.differences if table.base and each.model == model)
    lead = next(leads, None)
    return {"gap": lead and lead.difference, "gap_interval": lead and lead.interval}


def _scale(table: Leaderboard) -> str:
    rounds = f"{counted(table.rounds, 'round')}, " if table.finished else ""
    boards = f"{table.boards:,} boards of " if table.boards > 1 else ""
    size = f"{rounds}{boards}{counted(table.cards, 'card')}."
    if table.par is None:
        return f"{size} The score is the share solved."
    return f"{size} A game scores 0 if lost, else min(1, {table.par} / turns)."


def _players(table: Leaderboard) -> list[Row]:
    return [row for row in table.rows if not row.model.startswith(BASELINE)]


def _diagnosed(table: Leaderboard) -> list[Line]:
    return [line_of(row.diagnosis, model=row.model) for row in _players(table)]
