import csv
import io
import json
import re
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from aiohttp import web

import bench
from bench.runs.candidates import entrants
from tests.commands import command, editing, eventually, games, reported, rows, start
from tests.skilled import THINGS, skilled, write_deck
from tests.stand_in import StandIn

SKILLS = {"base": 0.5, "poor": 0.1, "equal": 0.5, "good": 0.7, "best": 0.95, "mute": None}
SKILLS |= {"lopsided": (1.0, 0.25)}


@pytest.fixture
def server():
    with StandIn(skilled(SKILLS), keep=False) as running:
        running.names += SKILLS
        yield running


def options(server, **more):
    usual = {"deck": write_deck(), "judge": server.model("judge"), "moves": "free", "out": "run"}
    return usual | {"max_turns": 4} | more


def compare(server, *names, **more):
    return bench.compare(*map(server.model, ("base", *names)), **options(server, **more))


def arguments(server, *names, **more):
    flags = [f"--{key.replace('_', '-')}={x}" for key, x in options(server, **more).items()]
    return ["compare", *map(server.model, ("base", *names)), *flags]


def by_model(answer):
    return {each["model"]: each for each in answer["candidates"]}


def test_the_best_is_shipped_and_the_others_stop_when_they_cannot_be(server):
    answer = compare(server, "poor", "equal", "good", "best")
    found = by_model(answer)
    assert (answer["base"], answer["best"]) == ("base", "best")
    assert (found["poor"]["verdict"], found["best"]["verdict"]) == ("worse", "better")
    assert (found["equal"]["verdict"], found["equal"]["behind"]) == ("undecided", "best")
    assert found["equal"]["rounds"] < found["best"]["rounds"] < 60
    for name, each in found.items():
        assert each["interval"][0] < SKILLS[name] - 0.5 < each["interval"][1]
        played = [game for game in games("run").values() if game["model"] == name]
        assert len(played) == 8 * each["rounds"]


def test_the_winners_lead_is_from_rounds_after_it_was_picked_and_the_others_had_stopped(server):
    answer = compare(server, "good", "best")
    best, fresh = by_model(answer)["best"], answer["fresh_rounds"]
    late = [game for game in games("run").values() if game["round"] > best["rounds"] - fresh]
    signs = {"best": 1, "base": -1}
    lead = sum(signs[game["model"]] for game in late if game["outcome"] == "solved") / (8 * fresh)
    assert best["difference"] == pytest.approx(lead)


def test_the_command_answers_in_a_sentence_and_report_gives_the_same_answer(server):
    done = command(*arguments(server, "poor", "best"))
    assert done.returncode == 0, done.stderr
    sentence = done.stdout.splitlines()[0]
    assert re.fullmatch(r"Ship best: \+0\.\d\d over the base \(0\.\d+ to 0\.\d+\)\.", sentence)
    assert len(done.stdout.splitlines()) < 15
    assert command("report", "run").stdout.startswith(done.stdout.rstrip())
    assert sentence in Path("run/report.html").read_text()
    answer = json.loads(command(*arguments(server, "poor", "best", format="json")).stdout)
    results = reported("run")
    assert results["comparison"]["candidates"] == answer["candidates"]
    leads = {each["model"]: each["interval"] for each in results["tables"][0]["differences"]}
    assert leads == {name: pytest.approx(e["interval"]) for name, e in by_model(answer).items()}
    assert command(*arguments(server, "poor", "best", format="markdown")).stdout.startswith(
        "**Ship"
    )


@pytest.mark.parametrize(
    ("name", "required", "status"),
    [
        ("best", "better", 0),
        ("equal", "better", 3),
        ("equal", "not-worse", 0),
        ("poor", "not-worse", 3),
    ],
)
def test_require_is_a_gate(server, name, required, status):
    done = command(*arguments(server, name, require=required, margin=0.2))
    assert done.returncode == status, done.stderr
    assert done.stdout.startswith("Ship" if name == "best" else "Keep the base")
    assert done.stdout.endswith("is not met.\n" if status else f"is met by {name}.\n")


def test_a_gate_does_not_pass_on_the_old_games_of_a_server_that_is_down(server, quick_retries):
    with StandIn(skilled(SKILLS)) as other:
        other.names += SKILLS
        names = (server.model("base"), other.model("best"))
        assert bench.compare(*names, **options(server, require="better"))["met"]
    with pytest.raises((bench.Failure, bench.UserError), match="best"):
        bench.compare(*names, **options(server, require="better"))


def test_no_verdict_is_given_before_every_board_has_been_played(server):
    cards = [f"{thing} {board},{board}" for board in range(12) for thing in THINGS[:2]]
    Path("boards.csv").write_text("\n".join(["name,board", *cards]))
    more = {"deck": "boards.csv", "max_turns": 1, "moves": "free", "skip_judge_check": True}
    with pytest.raises(bench.UserError, match="at least 24"):
        bench.compare(
            *map(server.model, ("player", "rival")), **options(server, max_rounds=20, **more)
        )
    answer = bench.compare(
        *map(server.model, ("player", "rival")), **options(server, max_rounds=40, **more)
    )
    assert answer["candidates"][0]["rounds"] == 36


def test_a_comparison_that_stops_before_its_first_game_is_reported_as_unfinished(server):
    server.answer = lambda asked: "Yes"
    with pytest.raises(bench.UserError, match="fails its check"):
        compare(server, "best")
    assert not reported("run")["finished"]
    assert command("report", "run").returncode == 0


def test_too_few_rounds_leave_it_undecided_and_more_go_on_from_there(server):
    first = compare(server, "good", max_rounds=8, require="better")
    [good] = first["candidates"]
    assert (first["best"], first["met"], good["rounds"]) == (None, False, 8)
    assert first["answer"].startswith("Undecided after 8 rounds") and good["more_rounds"] > 0
    before = games("run")
    assert compare(server, "good")["best"] == "good"
    assert before.items() < games("run").items()


def test_a_winner_that_got_worse_in_one_game_is_said_to(server):
    answer = compare(server, "lopsided", game=["guess-arena", "twenty-questions"])
    assert answer["best"] == "lopsided"
    assert answer["answer"].endswith("but it is clearly worse in Twenty Questions.")
    short = compare(server, "lopsided", game=["guess-arena", "twenty-questions"], max_rounds=10)
    assert short["answer"].endswith("but it may be worse in Twenty Questions.")


def test_a_checkpoint_that_makes_no_move_does_not_hold_up_the_others(server):
    answer = compare(server, "mute", "best")
    mute = by_model(answer)["mute"]
    assert (answer["best"], mute["verdict"], mute["difference"]) == ("best", "undecided", None)
    assert "never made a move" in mute["problem"]
    assert answer["answer"].endswith("but mute could not be compared.")
    assert reported("run", "--base=base")["finished"]
    bench.run(model=[server.model("base"), server.model("best")], **options(server, secrets=32))
    [lead] = reported("run")["overall"]["differences"]
    assert lead["interval"] == pytest.approx(by_model(answer)["best"]["interval"])


def test_nothing_is_shipped_on_the_word_of_judges_who_gave_no_verdicts(server):
    fair = server.answer
    server.answer = lambda asked: "Hm" if "topic 2?" in asked.texts[-1] else fair(asked)
    answer = compare(server, "best", require="not-worse")
    assert (answer["best"], answer["met"], answer["candidates"][0]["rounds"]) == (None, False, 5)
    assert answer["answer"].startswith("No verdict")


def test_a_failing_server_gives_no_verdict_and_the_same_call_goes_on(server, quick_retries):
    async def fail_later(asked, _):
        fails = server.count > 900 and asked.model == "best" and not asked.is_probe
        return web.Response(status=500) if fails else None

    server.before = fail_later
    with pytest.raises(bench.Failure, match="unplayed"):
        compare(server, "good", "best")
    stopped = reported("run")
    assert (stopped["finished"], stopped["comparison"]["best"]) == (False, None)
    server.before = None
    resumed, whole = (compare(server, "good", "best", out=out) for out in ("run", "other"))
    assert resumed["candidates"] == whole["candidates"]


def test_killed_halfway_it_resumes_to_the_same_verdict_and_then_plays_no_more(server):
    whole = compare(server, "equal", "good", out="whole")
    half = Path("whole/games.jsonl").stat().st_size // 2
    with start(*arguments(server, "equal", "good")) as process, ExitStack() as ending:
        ending.callback(process.kill)
        eventually(lambda: sum(f.stat().st_size for f in Path().glob("run/games.jsonl")) > half)
    assert not reported("run")["finished"]
    assert compare(server, "equal", "good")["candidates"] == whole["candidates"]
    assert games("run") == games("whole")
    asked = server.count
    assert compare(server, "equal", "good")["candidates"] == whole["candidates"]
    assert server.count - asked < 40


def test_other_candidates_in_the_same_folder_get_the_answer_of_a_fresh_one(server):
    compare(server, "equal", "good")
    again, fresh = (compare(server, "good", "best", out=out) for out in ("run", "fresh"))
    assert again["candidates"] == fresh["candidates"]
    assert set(rows(reported("run"))) == {"base", "good", "best"}


def test_run_prints_the_models_asked_for_and_report_narrows_without_touching_the_folder(server):
    def run(*names):
        flags = [f"--{key.replace('_', '-')}={x}" for key, x in options(server, rounds=40).items()]
        return command("run", *flags, *(f"--model={server.model(name)}" for name in names)).stdout

    run("base", "poor")
    printed = run("base", "best")
    assert printed.startswith("best is clearly ahead") and "poor" not in printed
    assert "Head to head" not in printed and "Judge check" not in printed
    whole = Path("run/results.json").read_bytes()
    assert set(rows(reported("run", "--model=poor", "--model=best"))) == {"poor", "best"}
    text = command("report", "run", "--base=base", "--format=csv").stdout
    leads = {r["model"]: r for r in csv.DictReader(io.StringIO(text)) if r["game"] == "*"}
    scores = {model: row["score"] for model, row in rows(json.loads(whole)).items()}
    assert {model: float(row["difference"]) for model, row in leads.items()} == pytest.approx(
        {model: scores[model] - scores["base"] for model in ("best", "poor")}
    )
    assert Path("run/results.json").read_bytes() == whole
    refused = command("report", "run", "--base=nobody")
    assert refused.returncode == 2 and "Choose from: base, poor, best" in refused.stderr


def test_whole_lists_give_bits_a_question_and_show_a_guess_that_was_ruled_out(server):
    bench.run(model=server.model("poor"), **options(server, rounds=2))
    [row] = rows(reported("run")).values()
    assert row["diagnosis"]["bits_per_question"] == 1
    assert row["diagnosis"]["losses"] == {"guessed_ruled_out": 16 - row["solved"]}
    bench.run(model=server.model("poor"), **options(server, rounds=2, secrets=4, out="halves"))
    assert rows(reported("halves"))["poor"]["diagnosis"]["bits_per_question"] is None


def test_a_manifest_with_a_made_up_comparison_is_refused(server):
    compare(server, "best")
    with editing("run") as manifest:
        manifest["comparison"]["fresh"] = [900, 901]
    assert "its comparison is not" in command("report", "run").stderr


@pytest.fixture
def training(checkpoint):
    checkpoint("base", vision=False)
    for name in ("out", "second"):
        Path(name).mkdir()
        for step in (100, 20, 1000):
            checkpoint(f"{name}/checkpoint-{step}", vision=False)
    for stray in ("out/runs", "out/tmp-checkpoint-1100", "empty"):
        Path(stray).mkdir()


def labels(*names):
    return {each.spec.label: each.step for each in entrants(names[0], names[1:])[1:]}


def test_a_training_folder_stands_for_its_checkpoints_by_step(training):
    assert list(labels("./base", "out").items()) == [
        (f"checkpoint-{n}", n) for n in (20, 100, 1000)
    ]
    assert list(labels("out/checkpoint-20", "out")) == ["checkpoint-100", "checkpoint-1000"]
    assert list(labels("./base", "out", "lr=second"))[2:4] == [
        "checkpoint-1000",
        "lr/checkpoint-20",
    ]
    assert list(labels("./base", "out", "second"))[2:4] == [
        "out/checkpoint-1000",
        "second/checkpoint-20",
    ]


def test_trainings_whose_folders_share_a_name_are_told_apart(training):
    for name in ("low", "high"):
        shutil.copytree("out", f"{name}/out")
    assert list(labels("./base", "low/out", "high/out"))[3] == "high/out/checkpoint-20"


def test_a_copy_of_the_base_and_a_checkpoint_that_is_being_saved_are_left_out(training):
    shutil.copytree("base", "out/checkpoint-0")
    Path("out/checkpoint-2000").mkdir()
    assert list(labels("./base", "out").values()) == [20, 100, 1000]


def test_a_training_folders_own_model_plays_unless_it_is_a_checkpoint(training, checkpoint):
    shutil.copytree("out/checkpoint-1000", "out", dirs_exist_ok=True)
    assert len(labels("./base", "out")) == 3
    checkpoint("out", vision=False)
    assert labels("./base", "out")["out"] is None


@pytest.mark.parametrize(
    ("candidate", "more", "message"),
    [
        ("empty", {}, "no checkpoint-N folder in empty"),
        ("./base", {}, "same model as the base"),
        ("again=./base", {}, "same model as the base"),
        ("./copy", {}, "same model as the base"),
        ("baseline/blind", {}, "takes models"),
        ("out", {"margin": 0}, "margin"),
        ("out", {"margin": 5}, "margin"),
        ("out", {"margin": "nan"}, "margin"),
        ("out", {"max_rounds": 2}, "max_rounds"),
        ("out", {"require": "best"}, "require"),
        ("out", {"rounds": 5}, "Unknown option 'rounds'"),
        ("out", {"judge": "self"}, "would also judge"),
        ("out", {"game": "twenty-questions", "temperature": 0}, "temperature above 0"),
    ],
)
def test_what_cannot_be_decided_is_refused_before_a_folder_is_made(
    server, training, candidate, more, message
):
    shutil.copytree("base", "copy")
    with pytest.raises(bench.UserError, match=message):
        bench.compare("./base", candidate, **options(server, **more))
    assert not Path("run").exists() and not server.count


def test_a_base_that_cannot_see_plays_the_suites_text_games_on_whole_boards(server, training):
    plan = bench.compare("./base", ["out"], judge=server.model("judge"), dry_run=True)["plan"]
    assert "information-technology, basic, english, guided: 150 games a model in 5 rounds" in plan
    assert "twenty-questions" in plan and "guess-who" not in plan
