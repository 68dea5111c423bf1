"""A second judge's view of a run, in the terminal and as JSON."""

from dataclasses import dataclass
from pathlib import Path

from bench.files import as_json, plain
from bench.records import FORMAT
from bench.report import sheet as show
from bench.report.audit import KAPPA, explain_kappa
from bench.report.labels import STEP_WORDS
from bench.report.layout import print_line, print_paragraph, print_sheet
from bench.report.sheet import Column, Sheet, counted, line_of
from bench.report.words import vote_words
from bench.scoring.disagreements import Disagreement, SecondOpinion

_MOST_SHOWN, _IDS_SHOWN, _LONGEST_TEXT = 10, 2, 200


@dataclass(frozen=True, slots=True)
class NextSteps:
    labels: str | None  # the file that was written
    labels_command: str | None
    replay_command: str
    replay_notes: list[str]  # what has to be filled in before it is run


def print_second_opinion(found: SecondOpinion, next_: NextSteps) -> None:
    print_sheet(_steps(found))
    _print_disagreements(found)
    print_sheet(_touched(found))
    if next_.labels and next_.labels_command:
        print_paragraph(
            f"{Path(next_.labels).name} has {counted(len(found.disagreements), 'label')}. Each "
            "answer is the second judge's, or the deck's. Correct them, then measure any judge:"
        )
        print_line(next_.labels_command)
        print_line("")
    for note in next_.replay_notes:
        print_paragraph(note, "yellow")
    print_paragraph(f"To play the run again, judged by {', '.join(found.judges)}:")
    print_line(next_.replay_command)


def second_opinion_json(found: SecondOpinion, next_: NextSteps) -> str:
    return as_json(plain({"format": FORMAT, **line_of(found), **line_of(next_)}))


def _steps(found: SecondOpinion) -> Sheet:
    columns = [
        Column("step", "Step", STEP_WORDS.__getitem__, label=True),
        Column("questions", "Questions", show.whole),
        Column("disagreements", "Disputed", show.whole),
        Column("agreement", "Agreed", show.percent),
        KAPPA,
        Column("unjudged", "Unjudged", show.whole),
        Column("abstained", "Abstained", show.whole),
    ]
    lines = [
        line_of(step, unjudged=step.unjudged or None, abstained=step.abstained or None)
        for step in found.steps
    ]
    notes = ["Each distinct question counts once."]
    if any(step.unjudged or step.abstained for step in found.steps):
        notes.append(
            "Unjudged: the run's judges gave no verdict. Abstained: the second gave none. Neither "
            "is a disagreement."
        )
    title = f"Second judge of {found.run}: {', '.join(found.judges)}"
    return explain_kappa(Sheet(title, columns, lines, notes, cautions=found.cautions))


def _print_disagreements(found: SecondOpinion) -> None:
    """As paragraphs, since a table has no room for ids that can be copied."""
    every = found.disagreements
    print_line(f"Disagreements: {len(every):,}" if every else "No disagreements.", "bold")
    for number, each in enumerate(every[:_MOST_SHOWN], 1):
        about = f"{each.secret}: " if each.secret else ""
        text = each.question[:_LONGEST_TEXT] + ("..." if each.question[_LONGEST_TEXT:] else "")
        print_paragraph(f'{about}"{text}"', indent="    ", hang=f"{number:>2}. ")
        print_paragraph(_verdicts(each), indent="    ")
        more = len(each.games) - _IDS_SHOWN
        ids = " ".join(each.games[:_IDS_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
        print_paragraph(ids, "dim", indent="    ")
    if len(every) > _MOST_SHOWN:
        print_paragraph(
            f"These {_MOST_SHOWN} touch the most games. --format json and --out FILE have all.",
            "dim",
        )
    print_line("")


def _verdicts(each: Disagreement) -> str:
    votes = ", ".join(map(vote_words, each.votes))
    second = votes if len(each.votes) == 1 else f"{each.second} ({votes})"
    known = f" The deck: {each.known}." if each.known else ""
    touches = counted(each.touched, "game") if each.touched else "no game"
    return (
        f"{STEP_WORDS[each.step]} The run: {' or '.join(each.first)}. Second: {second}.{known} "
        f"Touches {touches}."
    )


def _touched(found: SecondOpinion) -> Sheet:
    columns = [
        Column("model", "Model", label=True),
        Column("games", "Games", show.whole),
        Column("touched", "Touched", show.whole),
        Column("share", "Share", show.percent),
    ]
    games = sorted({game for each in found.models for game in each.by_game})
    if len(games) > 1:
        columns += [Column(f"in {game}", f"in {game}", show.percent) for game in games]
    lines = [
        line_of(each, **{f"in {game}": share for game, share in each.by_game.items()})
        for each in found.models
    ]
    note = (
        "A game is touched if the second judge would have told its player something else. Where "
        "the deck knew the answer, the player heard that. Neither judge need be right."
    )
    return Sheet("Games touched", columns, lines, [note])
