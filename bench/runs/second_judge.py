"""`audit RUN`: a run's played questions, put to a second judge."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from bench.decks.deck import Card
from bench.decks.facts import known_answer
from bench.errors import Failure, UserError
from bench.files import MAX_TEXT_BYTES, is_inside, read_text
from bench.games.game import Game
from bench.games.table import Table
from bench.games.turns import Judging
from bench.inference.dispatch.dispatcher import Model
from bench.judging.audit import ask_all
from bench.judging.panel import Panel
from bench.records import BASELINE, Run, games_in
from bench.report.labels import labels_csv
from bench.report.sheet import counted
from bench.runs.auditing import open_judges
from bench.runs.folder import Folder
from bench.runs.manifest import SELF, Manifest
from bench.runs.played_questions import PlayedQuestions
from bench.runs.pooling import load_run
from bench.runs.resolving import refuse_double_votes
from bench.runs.stored_tables import stored_tables
from bench.scoring.disagreements import (
    Disagreement,
    Played,
    Question,
    Second,
    SecondOpinion,
    StepAgreement,
    TablePlace,
    agreement_by_step,
    differ,
    find_disagreements,
    touched_by_model,
)
from bench.terminal import tell, warn

_FEW_IDS = 3


async def audit_run(
    folder: Folder,
    names: Sequence[str],
    games: Mapping[str, Game],
    engine: str | None,
    cache: Path | None,
) -> SecondOpinion:
    """Of the `games` that the user named, or else of all. The judges are in the order named."""
    stored, run = stored_tables(folder, games), load_run([folder.path])
    held = stored.manifest.suite.games
    if strays := games.keys() - held.keys():
        raise UserError(f"{folder.path} has no game {min(strays)}. It has {', '.join(held)}.")
    chosen = [name for name in held if name in (games or held)]
    asked = PlayedQuestions(stored, (game for game in run.games() if game.game in chosen))
    if not asked.played:
        raise UserError(f"{folder.path} has no verdicts to audit: {_why_none(run, chosen, asked)}.")
    vision = any(stored.manifest.rules[game].vision for _, game in asked.games)
    async with open_judges(names, engine, vision, cache) as judges:
        refuse_double_votes({judge.label: judge.spec for judge in judges})
        seconds = await _ask(Panel(judges), asked.played, stored.tables)
    steps = agreement_by_step(asked.played, seconds)
    cautions = [
        *_about_judges(judges, stored.manifest, chosen),
        *dict.fromkeys(stored.doubts[name] for name in chosen if name in stored.doubts),
        *_about_gaps(asked, steps, _planned(run, chosen)),
    ]
    return SecondOpinion(
        str(folder.path),
        [judge.label for judge in judges],
        cautions,
        steps,
        touched_by_model(asked.played, seconds, asked.games),
        find_disagreements(asked.played, seconds),
    )


def check_out(path: Path, folder: Folder) -> None:
    """Refuse now what could not be written, or read back, once the judges have answered."""
    if os.path.lexists(path):
        raise UserError(f"{path} exists, and may hold corrected labels. Name another --out.")
    if is_inside(path, folder.path):
        raise UserError(f"An audit changes nothing in {folder.path}. Name an --out outside it.")
    try:
        path.touch(exist_ok=False)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None
    try:
        read_text(path)
    except UserError:
        raise UserError(f"--out writes CSV. Give {path} a name that ends in .csv.") from None
    finally:
        path.unlink()


def write_labels(found: SecondOpinion, path: Path, folder: Folder) -> Path | None:
    """Returns `path` if there was anything to write. It never replaces a file."""
    if not found.disagreements:
        tell(f"There are no disagreements, so {path} was not written.")
        return None
    content = _readable(found.disagreements, path, folder.path.resolve())
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        raise UserError(f"{path} has appeared meanwhile. Name another --out.") from None
    except OSError as error:
        path.unlink(missing_ok=True)
        raise Failure(f"Cannot write {path}: {error.strerror}.") from None
    return path


def _readable(disagreements: Sequence[Disagreement], path: Path, run: Path) -> bytes:
    """Game ids give way, if the file would be too large for --labels."""
    limit = f"--labels reads {MAX_TEXT_BYTES // 10**6} MB at most"
    if len(content := labels_csv(disagreements, run)) > MAX_TEXT_BYTES:
        fewer = [replace(each, games=each.games[:_FEW_IDS]) for each in disagreements]
        content = labels_csv(fewer, run)
        warn(f"{path} has up to {_FEW_IDS} game ids a label, since {limit}. JSON has all.")
    if len(content) > MAX_TEXT_BYTES:
        warn(f"Delete the rows of {path} that you do not correct, since {limit}.")
    return content


async def _ask(
    panel: Panel, played: Collection[Played], tables: Mapping[TablePlace, Table]
) -> dict[Question, Second]:
    firsts: defaultdict[Question, tuple[str | None, ...]] = defaultdict(tuple)
    for each in played:
        firsts[each.question] += (each.verdict,)
    decks = {table.deck.name: table.deck for table in tables.values()}
    cards = {(name, card.name): card for name, deck in decks.items() for card in deck.cards}
    nobody = Card("")

    async def ask(question: Question) -> Second:
        place, step, secret, text = question
        table, card = tables[place], cards[place.deck, secret] if secret else nobody
        verdict = await Judging(table, card, panel).verdict_in(step, text)
        if not any(differ(first, verdict.answer) for first in firsts[question]):
            return Second(verdict.answer)
        known = known_answer(table.deck, card, text) if step == "true" else None
        return Second(verdict.answer, verdict.votes, known)

    questions = sorted(firsts)  # those about one card share a prefix
    title = f"Asking {', '.join(judge.label for judge in panel.judges)}"
    return dict(zip(questions, await ask_all(questions, ask, title), strict=True))


def _planned(run: Run, games: Collection[str]) -> int:
    """The games of models, which baselines are not."""
    return sum(
        games_in(rounds, len(run.decks[key.deck]), plan.secrets, plan.boards)
        for key, plan in run.tables.items()
        for model, rounds in plan.rounds.items()
        if key.game in games and not model.startswith(BASELINE)
    )


def _why_none(run: Run, games: Collection[str], asked: PlayedQuestions) -> str:
    if not _planned(run, games):
        return "only baselines play in it, and code answers them"
    return "code settled every move" if asked.games else "no model has finished a game yet"


def _about_judges(
    judges: Sequence[Model], manifest: Manifest, games: Collection[str]
) -> Iterator[str]:
    settings = [manifest.suite.games[name] for name in games]
    own = {label for g in settings for label in (g.models if SELF in g.judges else g.judges)}
    players = {label for game in settings for label in game.models}
    for judge in judges:
        alike = {label for label, m in manifest.models.items() if m.weights == judge.spec.weights}
        if alike & own:
            yield (
                f"{judge.label} is the run's own judge ({min(alike & own)}), so its agreement "
                "says little. Name another model for a second opinion."
            )
        elif alike & players:
            yield f"{judge.label} played in this run, and here judges its own games too."


def _about_gaps(
    asked: PlayedQuestions, steps: Sequence[StepAgreement], planned: int
) -> Iterator[str]:
    if (played := sum(map(len, asked.games.values()))) < planned:
        yield f"The run is unfinished: these are {played:,} of its models' {planned:,} games."
    if asked.left_out:
        yield f"Left out, since no step now asks the same: {counted(asked.left_out, 'verdict')}."
    for step in (step for step in steps if 2 * step.abstained > step.questions):
        why = ", or refuses even a harmless one" if step.step == "fair" else ""
        yield (
            f'The second judge gives no verdict on most questions of the step "{step.step}"{why}, '
            "so few disagreements can show there."
        )
