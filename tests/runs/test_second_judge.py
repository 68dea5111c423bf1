"""`audit RUN`: a second judge on a run's questions, and the labels and commands that it gives."""

import asyncio
import csv
import json
import os
import re
import shlex
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bench
from bench.cli.main import main
from bench.files import SHIPPED
from bench.judging.audit import read_labels
from bench.report.labels import from_cell, labels_csv, to_cell
from bench.scoring.disagreements import Disagreement
from tests.commands import editing, games
from tests.scripted import read_prompt, sensible
from tests.stand_in import StandIn

ROOT = Path(__file__).parents[2]
OPPOSITE = {"Yes": "No", "No": "Yes", "Meaning": "Order"}


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs a command in this process. Returns its status, its output and its errors."""
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["bench", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def audit(cli, server):
    """The JSON of an audit by these judges of `server`."""

    def run(*arguments, judges=("judge2",)):
        named = [f"--judge={server.model(name)}" for name in judges]
        status, out, errors = cli("audit", *arguments, *named, "--format=json")
        assert status == 0, errors
        return json.loads(out)

    return run


@pytest.fixture
def paste(cli):
    def run(line, *more):
        python, flag, package, *arguments = shlex.split(line)
        assert (python, flag, package) == ("python", "-m", "bench")
        status, out, errors = cli(*arguments, *more)
        assert status == 0, errors
        return out

    return run


@pytest.fixture
def play(server):
    def run(**options):
        usual = {"model": server.model("player"), "judge": server.model("judge"), "out": "run"}
        usual |= {"moves": "free", "rounds": 1, "secrets": 2, "max_turns": 4}
        return bench.run("cpu", skip_judge_check=True, **usual | options)

    return run


def contrary(asked):
    """As `sensible`, but judge2 gives the other verdict on all but the harmless question."""
    said = sensible(asked)
    is_contrary = asked.model == "judge2" and "agriculture" not in asked.texts[-1]
    return OPPOSITE.get(said, said) if is_contrary else said


def scripted_server(moves, **judges):
    """Players say their `moves` in turn. A judge has verdicts by (step, secret, text)."""

    def answer(asked):
        if asked.is_probe:
            return "Yes"
        if asked.model in moves:
            return moves[asked.model][len(asked.texts) // 2]
        step, _, _ = key = read_prompt(asked.texts[-1])
        verdicts, usual = judges.get(asked.model, {}), "Meaning" if step == "fair" else "No"
        return verdicts.get(key, verdicts.get(step, usual))

    return answer


@pytest.fixture
def pets(server, play):
    """Each player hunts a cat and a dog in Twenty Questions, with the moves that it is given."""
    Path("pets.txt").write_text("cat\ndog\n")

    def run(moves, options=None, **judges):
        server.answer = scripted_server(moves, **judges)
        players = [server.model(name) for name in moves]
        turns = len(next(iter(moves.values())))
        usual = {"game": "twenty-questions", "deck": "pets.txt", "model": players}
        play(**usual | {"max_turns": turns} | (options or {}))
        return {(game["model"], game["secret"]): id_ for id_, game in games("run").items()}

    return run


def requests(server, model):
    """All that the model was sent, apart from its name, the probes and the harmless question."""
    return Counter(
        json.dumps(asked.body | {"model": ""})
        for asked in server.asked
        if asked.model == model and not asked.is_probe and "agriculture" not in asked.texts[-1]
    )


def label_rows(path="labels.csv"):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    paths = [Path(folder), *Path(folder).rglob("*")]
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in paths}


def test_disagreements_come_with_their_games_and_each_models_share(pets, audit):
    ids = pets(
        {
            "player": ["Does it purr?", "Is it a moggy?", "Is it alive?"],
            "rival": ["Is it alive?", "Does the name start with C?", "Guess: hound"],
        },
        judge={("true", "cat", "Is it a moggy?"): "Yes"},
        judge2={
            ("fair", "", "Does it purr?"): "Order",
            ("true", "cat", "Is it a moggy?"): "Yes",
            ("same", "cat", "a moggy"): "Yes",
            ("true", "dog", "Is it alive?"): "Yes",
        },
    )
    found = audit("run")
    assert [
        (d["step"], d["secret"], d["question"], d["first"], d["second"], set(d["games"]))
        for d in found["disagreements"]
    ] == [
        ("fair", "", "Does it purr?", ["Yes"], "No", {ids["player", "cat"], ids["player", "dog"]}),
        ("true", "dog", "Is it alive?", ["No"], "Yes", {ids["player", "dog"], ids["rival", "dog"]}),
        ("same", "cat", "a moggy", ["No"], "Yes", {ids["player", "cat"]}),
    ]
    assert [(m["model"], m["games"], m["touched"], m["share"]) for m in found["models"]] == [
        ("player", 2, 2, 1),
        ("rival", 2, 1, 0.5),
    ]
    assert [(s["step"], s["questions"], s["agreement"]) for s in found["steps"]] == [
        ("fair", 2, 1 / 2),
        ("true", 6, 5 / 6),
        ("same", 3, 2 / 3),
    ]
    assert found["cautions"] == []


def own_language_and_prompts():
    shutil.copy(ROOT / "bench/languages/french.toml", "breton.toml")
    Path("mine.toml").write_text(
        '[guess-arena.breton]\njudge = """Be strict.\n'
        'Question about {{ secret }}: {{ question }}"""'
    )
    return {"game": "guess-arena", "language": "breton.toml", "prompts": "mine.toml"}


@pytest.mark.parametrize(
    "options",
    [
        lambda: {"game": ["guess-who", "guess-arena", "twenty-questions"]},
        lambda: {"game": "twenty-questions", "deck": "things", "language": ["french", "hindi"]},
        lambda: {"game": "guess-arena", "deck": "finance", "strategy": ["basic", "knowledge"]},
        own_language_and_prompts,
    ],
    ids=["three games", "two languages", "two strategies", "own language and prompts"],
)
def test_the_run_and_its_labels_ask_just_what_was_asked_in_play(
    server, play, audit, paste, options
):
    server.answer = contrary
    play(**options())
    for file in Path().glob("*.toml"):
        file.unlink()
    before, in_play = contents("run"), requests(server, "judge")
    found = audit("run", "--out=labels.csv", "--no-cache")
    assert requests(server, "judge2") == dict.fromkeys(in_play, 1)
    assert sum(step["questions"] for step in found["steps"]) == len(in_play) > 10
    assert len(label_rows()) == len(found["disagreements"]) == len(in_play)
    paste(found["labels_command"].replace("judge2@", "judge3@"))
    assert requests(server, "judge3") == dict.fromkeys(in_play, 1)
    assert contents("run") == before


def test_where_the_player_heard_the_deck_no_game_is_touched(server, play, audit):
    server.answer = contrary
    play(game="guess-who", moves="guided")
    found = audit("run", "--out=labels.csv")
    assert found["disagreements"] and found["models"][0]["share"] == 0
    for each, row in zip(found["disagreements"], label_rows(), strict=True):
        assert each["games"] and each["touched"] == 0
        assert [each["known"]] == each["first"] == [row["answer"]] != [each["second"]]


def test_maybe_for_yes_touches_no_game_that_the_question_won(pets, audit):
    won = {"true": "Yes", "same": "Yes"}
    pets({"player": ["Is it a moggy?"]}, judge=won, judge2=won | {"true": "Maybe"})
    assert [each["touched"] for each in audit("run")["disagreements"]] == [0, 0]
    assert [each["touched"] for each in audit("run", judges=["judge3"])["disagreements"]] == [1] * 4


def test_no_verdict_on_either_side_is_counted_and_is_no_disagreement(pets, audit):
    pets(
        {"player": ["Is it alive?", "Is it big?"]},
        judge={("true", "cat", "Is it alive?"): "Hm"},
        judge2={("true", "cat", "Is it alive?"): "Yes", ("true", "dog", "Is it big?"): "Hm"},
        judge3={"true": "Hm"},
    )
    found = audit("run")
    [step] = found["steps"]
    assert (step["questions"], step["unjudged"], step["abstained"]) == (4, 1, 1)
    assert (step["agreement"], found["disagreements"]) == (1, [])
    silent = audit("run", judges=["judge3"])
    assert silent["models"][0]["share"] is None and "no verdict on most" in silent["cautions"][0]


def test_a_judge_that_refuses_just_anything_disputes_no_fairness(pets, audit):
    pets({"player": ["Does it purr?"]}, judge2={"fair": "Order"})
    found = audit("run")
    assert found["disagreements"] == [] and "even a harmless one" in found["cautions"][0]


def test_several_judges_vote(pets, audit):
    cat, dog = (("true", secret, "Is it alive?") for secret in ("cat", "dog"))
    pets({"player": ["Is it alive?"]}, judge2={cat: "Yes", dog: "Yes"}, judge3={cat: "Yes"})
    [only] = audit("run", judges=["judge2", "judge3", "model"])["disagreements"]
    assert (only["secret"], [v["answer"] for v in only["votes"]]) == ("cat", ["Yes", "Yes", "No"])


def test_the_runs_own_judge_and_its_players_are_named_as_such(server, play, audit, cli):
    play(deck="finance")
    _, out, _ = cli("audit", "run", f"--judge=other={server.model('judge')}")
    assert "other is the run's own judge (judge)" in out and "No disagreements." in out
    assert "judges its own games" in audit("run", judges=["player"])["cautions"][0]


def test_corrected_labels_measure_the_judges(pets, audit):
    pets({"player": ["Does it purr?", "Guess: hound"]}, judge2={"true": "Yes", "same": "Yes"})
    audit("run", "--out=labels.csv")
    rows = label_rows()
    for row in rows:
        is_so = (row["secret"], row["question"]) in {("cat", "Does it purr?"), ("dog", "hound")}
        row["answer"] = "TRUE" if is_so else "no "
    Path("elsewhere").mkdir()
    with Path("elsewhere/mine.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, sorted(rows[0]), delimiter=";")
        writer.writerow({name: name.replace("_", " ").title() for name in rows[0]})
        writer.writerows(rows[1:] + rows[:1])
    found = audit("--labels=elsewhere/mine.csv", judges=["judge", "judge2"])
    assert [judge["confusion"] for judge in found["judges"]] == [
        {"No": {"No": 2}, "Yes": {"No": 2}},
        {"No": {"Yes": 2}, "Yes": {"Yes": 2}},
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",Yes,No,Yes,", ",Invalid,No,Yes,", "line 2: the answer 'Invalid' is not one of Yes, No,"),
        ("Is it true?", "Is it nice?", "line 2: the judging_step 'Is it nice?' is not one of"),
        (",cat,", ",cow,", "line 2: pets has no card 'cow'"),
        (",english,", ",welsh,", "has no table of 'twenty-questions', 'pets', 'welsh'"),
        ("/run,", "/gone,", "If it has moved, correct run_folder"),
    ],
)
def test_a_mistake_in_corrected_labels_is_named(pets, audit, cli, old, new, message):
    pets({"player": ["Is it alive?"]}, judge2={"true": "Yes"})
    audit("run", "--out=labels.csv")
    Path("labels.csv").write_text(Path("labels.csv").read_text().replace(old, new))
    status, _, errors = cli("audit", "--labels=labels.csv", "--judge=unknown")
    assert status == 2 and message in errors


def test_the_judges_of_a_label_are_asked_together(cli):
    waiting = {"judge": asyncio.Event(), "judge2": asyncio.Event()}

    async def meet(asked, request):
        waiting[asked.model].set()
        await asyncio.wait_for(asyncio.gather(*(each.wait() for each in waiting.values())), 5)

    Path("labels.csv").write_text("secret,question,answer\ncat,Is it alive?,Yes\n")
    with StandIn(lambda asked: "Yes", before=meet) as server:
        judges = [f"--judge={server.model(name)}" for name in waiting]
        status, out, _ = cli("audit", "--labels=labels.csv", *judges)
    assert status == 0 and server.count == 2 and "Agreement between judges" in out


def test_kappa_is_explained_only_where_it_is_shown(server, cli):
    _, out, _ = cli("audit", *(f"--judge={server.model(name)}" for name in ("judge", "judge2")))
    sheets = out.split("\n\n")
    assert ["Kappa is agreement beyond chance" in each for each in sheets[:3]] == [1, 1, 0]


@given(st.text(st.sampled_from("'\\u0041=+-@;,\" \t\n\x1b\x00\xa0é?aTRUE")) | st.text())
def test_a_cell_holds_no_formula_or_control_and_gives_its_text_back(text):
    cell = to_cell(text)
    assert not re.search(r'(^|[;,\t])[ "]*[=+\-@]|[\x00-\x1f]', cell)
    assert from_cell(" ".join(cell.split())) == text


@pytest.mark.parametrize("text", ["007", "1/2", "March 3", "TRUE", "=1+1", "-ish?", "$5", "1e5"])
def test_text_that_a_spreadsheet_would_change_is_marked_as_text(text):
    assert to_cell(text) == f"'{text}" and from_cell(f"'{text}") == from_cell(text) == text


def test_a_players_words_stay_text_in_the_terminal_and_the_labels(server, pets, cli):
    question = "=HYPERLINK(A1) \x1b[2J[bold]purr?"
    pets({"player": [question]}, judge2={"true": "Yes"})
    _, out, _ = cli("audit", "run", f"--judge={server.model('judge2')}", "--out=labels.csv")
    assert "[bold]purr?" in out.replace("[ ", "[") and "\x1b" not in out
    assert label_rows()[0]["question"].startswith("'=HYPERLINK(A1) \\u001b")
    assert read_labels(Path("labels.csv"))[0].question.replace("[ ", "[") == question


def test_all_ids_are_in_the_labels_in_cells_that_a_spreadsheet_keeps():
    ids = tuple(f"a-game.a-deck.12345678.r{number}.s0" for number in range(9000))
    about = ("true", "game", "deck", "english", "cat", "Is it?", ("No",), "Yes", (), None)
    found = [Disagreement(*about, len(some), some) for some in (ids, ids[:1])]
    Path("labels.csv").write_bytes(labels_csv(found, Path("/run")))
    cells = [row["game_ids"] for row in label_rows()[:-1]]
    assert len(read_labels(Path("labels.csv"))) == 2
    assert tuple(" ".join(cells).split()) == ids and max(map(len, cells)) <= 32_767


def test_ids_give_way_where_the_labels_would_be_too_large_to_read(pets, audit, monkeypatch):
    pets({"player": ["Is it alive?"]}, {"rounds": 20}, judge2={"true": "Yes"})
    monkeypatch.setattr("bench.runs.second_judge.MAX_TEXT_BYTES", 1000)
    found = audit("run", "--out=labels.csv")
    assert [len(each["games"]) for each in found["disagreements"]] == [20, 20]
    assert [len(row["game_ids"].split()) for row in label_rows()] == [3, 3]


def test_the_terminal_shows_the_worst_and_ends_with_the_command(server, play, cli, audit):
    server.answer = contrary
    play(deck="finance", rounds=4, secrets=8)
    found = audit("run")
    _, out, _ = cli("audit", "run", f"--judge={server.model('judge2')}")
    lines, touched = out.splitlines(), [each["touched"] for each in found["disagreements"]]
    assert len(touched) > 100 and touched == sorted(touched, reverse=True) and len(lines) < 80
    assert [int(n) for n in re.findall(r"Touches\s+(\d+)", out)] == touched[:10]
    assert found["disagreements"][0]["games"][0] in out and lines[-1] == found["replay_command"]


@pytest.mark.parametrize("label", ["", "judge=", "player=", "it's $(mine)="])
def test_the_closing_command_plays_the_run_under_that_judge_alone(server, play, cli, paste, label):
    play(deck="finance", judge=[server.model("judge"), server.model("judge3")], out="./cpu")
    judge, before = f"--judge={label}{server.model('judge2')}", contents("cpu")
    for _ in range(2):
        paste(cli("audit", "cpu", judge)[1].splitlines()[-1])
    folders = list(Path().glob("cpu-*"))
    assert len(folders) == 2 and contents("cpu") == before
    manifest = json.loads((folders[0] / "manifest.json").read_text())
    sources = {name: model["card"]["source"] for name, model in manifest["models"].items()}
    [judged_by] = manifest["suite"]["games"]["guess-arena"]["judges"]
    assert sources == {"player": server.model("player"), judged_by: server.model("judge2")}
    assert games(folders[0]).keys() == games("cpu").keys()


def test_no_key_in_a_url_is_printed_and_the_user_is_told_what_to_fill_in(cli):
    with StandIn(contrary, at="/sk-secret") as server:
        models = {"model": server.model("player"), "judge": server.model("judge")}
        bench.run("gpu", deck="finance", rounds=1, out="run", skip_judge_check=True, **models)
        status, out, errors = cli("audit", "run", "--judge", server.model("judge2"), "--out=l.csv")
    assert status == 0 and "sk-secret" not in out + errors + Path("l.csv").read_text()
    assert "Put back the part of a URL" in out and "--model player=NAME@URL" in " ".join(
        out.split()
    )


@pytest.fixture
def outside(server, play):
    """A run of a shipped game, and of one that lies and has its own prompt for the judge."""
    own = '"judge": "Mine.\\nQuestion about {{ secret }}: {{ question }}", "opening": OPENING'
    code = (ROOT / "docs/examples/own_game.py").read_text().replace('"opening": OPENING', own)
    Path("my game.py").write_text(f"{code}\nopen('imported', 'w').close()\n")
    play(game=["my game.py", "twenty-questions"])
    Path("imported").unlink()


def test_a_game_from_outside_is_audited_without_its_code(outside, audit):
    found = audit("run")
    assert not Path("imported").exists() and "name its file with --game" in found["cautions"][0]
    assert found["disagreements"] == []  # its lies are not the judges'
    assert "--game PATH/TO/one-lie.py --game twenty-questions" in found["replay_command"]


def test_a_game_that_is_named_lends_its_prompts(server, outside, audit, paste):
    server.answer = contrary
    found = audit("run", "--game=my game.py", "--game=twenty-questions", "--out=labels.csv")
    assert requests(server, "judge2").keys() == requests(server, "judge").keys()
    paste(found["labels_command"].replace("judge2@", "judge3@"))
    assert requests(server, "judge3").keys() == requests(server, "judge").keys()
    server.answer = sensible
    paste(found["replay_command"])
    assert games("run-judge2").keys() == games("run").keys() and found["cautions"] == []


def test_a_strangers_prompt_is_checked_before_it_is_filled_in(play, cli):
    play(deck="finance")
    with editing("run") as manifest:
        loops = "{% for a in question %}{% for b in question %}{% endfor %}{% endfor %}"
        manifest["changed_prompts"] = {"guess-arena": {"english": {"judge": loops}}}
    status, _, errors = cli("audit", "run", "--judge=unknown")
    assert status == 2 and "no loop inside a loop" in errors


def test_standard_prompts_that_have_changed_since_the_run_are_mentioned(play, audit):
    play(deck="finance")
    with editing("run") as manifest:
        manifest["prompts"] = dict.fromkeys(manifest["prompts"], "0" * 64)
    assert "wording of guess-arena has changed" in audit("run")["cautions"][0]


@pytest.mark.parametrize("stored", ["format-1", "format-2"])
def test_an_older_run_is_set_against_the_steps_of_today(server, audit, paste, stored):
    shutil.copytree(ROOT / "tests/stored" / stored, "old")
    server.answer = scripted_server({}, judge2={"true": "Yes", "same": "Yes"})
    found = audit("old", "--out=labels.csv")
    # This judge allows and affirms everything, so it disputes each No and Invalid that was voted.
    expected = {
        id_
        for id_, game in games("old").items()
        for turn in game["turns"]
        if turn["votes"] and turn["votes"][0]["answer"] in ("No", "Invalid")
    }
    assert {id_ for each in found["disagreements"] for id_ in each["games"]} >= expected
    assert found["models"][0]["touched"] == len(expected)
    assert "one verdict in place of three" in found["cautions"][0]
    assert json.loads(paste(found["labels_command"], "--format=json"))["judges"][0]["accuracy"] == 1


def test_an_unfinished_run_is_audited_as_far_as_it_got(play, audit):
    play(deck="finance", secrets=4)
    path = Path("run/games.jsonl")
    path.write_bytes(path.read_bytes()[:-20])
    found = audit("run")
    assert found["models"][0]["games"] == 3 and "3 of its models' 4" in found["cautions"][0]


def test_a_run_in_a_read_only_place_is_replayed_into_runs(play, audit, monkeypatch):
    play(deck="finance", out="theirs/run")
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path) != Path("theirs"))
    assert audit("theirs/run")["replay_command"].endswith("--out runs/run-judge2")


def test_a_text_judge_audits_only_the_text_games(play, audit, cli, checkpoint):
    play(game=["guess-who", "twenty-questions"])
    status, _, errors = cli("audit", "run", "--judge", checkpoint("blind", vision=False))
    assert status == 2 and "blind cannot see" in errors
    found = audit("run", "--game=twenty-questions")
    assert list(found["models"][0]["by_game"]) == ["twenty-questions"]
    assert "--game twenty-questions --judge" in found["replay_command"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["baselines"], "only baselines play in it"),
        ([SHIPPED], "is not a run's folder"),
        (["run", "--labels=mine.csv"], "a run or --labels, not both"),
        (["run", "--deck=classic"], "a run or --deck, not both"),
        (["run", "--game=guess-who"], "has no game guess-who"),
        (["--out=new.csv"], "--out needs a run"),
        (["run", "--out=mine.csv"], "mine.csv exists"),
        (["run", "--out=nowhere/new.csv"], "Cannot write nowhere/new.csv"),
        (["run", "--out=run/new.csv"], "changes nothing in run"),
        (["run", "--out=new.xlsx"], "ends in .csv"),
    ],
)
def test_what_cannot_work_is_refused_before_a_judge_is_reached(
    server, play, cli, arguments, message
):
    play(deck="finance")
    play(deck="finance", model="baseline/perfect", out="baselines")
    Path("mine.csv").write_text("my corrections")
    status, _, errors = cli("audit", *arguments, f"--judge={server.model('judge2')}")
    assert status == 2 and message in errors
    assert not any(asked.model == "judge2" for asked in server.asked)
    assert Path("mine.csv").read_text() == "my corrections" and not list(Path().rglob("new.*"))


def test_labels_that_appear_during_the_audit_are_kept(server, play, cli):
    play(deck="finance")
    server.answer = lambda asked: Path("labels.csv").write_text("mine") and contrary(asked)
    status, _, _ = cli("audit", "run", f"--judge={server.model('judge2')}", "--out=labels.csv")
    assert status == 2 and Path("labels.csv").read_text() == "mine"
