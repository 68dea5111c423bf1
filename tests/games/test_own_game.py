"""A game from outside the package gets all that a shipped one does."""

import json
import re
from pathlib import Path

import pytest

import bench
from tests.commands import command, editing, games, reported, rows
from tests.scripted import sensible

EXAMPLE = (Path(__file__).parents[2] / "docs/examples/own_game.py").read_text()
ANIMALS = re.findall(r'^    "(\w+)": "A ', EXAMPLE, re.M)


def three_questions_and_a_guess(asked):
    if asked.model != "player" or asked.is_probe or "animals" not in asked.texts[0]:
        return sensible(asked)
    return f"Is it of kind {len(asked.texts)}?" if len(asked.texts) < 7 else "Guess: otter"


@pytest.fixture
def play(server):
    """Plays the example as mine.py, with each `old` in it replaced by its `new`."""
    server.answer = three_questions_and_a_guess

    def play(*changes, **options):
        source = EXAMPLE
        for old, new in changes:
            assert old in source
            source = source.replace(old, new)
        Path("mine.py").write_text(source)
        models = {"model": server.model("player"), "judge": server.model("judge")}
        return bench.run(
            "gpu",
            **{"game": "./mine.py", "rounds": 2, "secrets": 8, "out": "run"} | models | options,
        )

    return play


def test_the_example_is_short():
    assert len(EXAMPLE.splitlines()) < 80 and len(ANIMALS) == 12


def test_it_is_played_reported_and_replayed_after_its_file_is_gone(play):
    results = play()
    Path("mine.py").unlink()
    [table] = reported("run")["tables"]
    assert table == results["tables"][0] and table["par"] == 7
    row = rows(results)["player"]
    assert (row["games"], row["solved"], row["score"]) == (12, 1, pytest.approx(1 / 12))
    assert row["figures"] == {"answers": 3}
    assert results["judge_checks"][0]["subject"] == "one-lie in English"
    for game in games("run").values():
        lies = [turn["answer"] != turn["votes"][0]["answer"] for turn in game["turns"][:3]]
        assert sum(lies) == 1
    won = next(id_ for id_, game in games("run").items() if game["secret"] == "otter")
    replay = command("replay", "run", won).stdout
    assert replay.startswith("One Lie\n") and "Solved after 4 turns" in replay
    assert re.search(r"Answers\s.*heard", command("report", "run").stdout, re.S)
    assert "figure_answers" in command("report", "run", "--format=csv").stdout
    assert "One Lie" in Path("run/report.html").read_text()


def test_it_resumes_extends_and_shares_its_requests(play, server):
    play()
    assert (
        sum(a.model == "player" and len(a.texts) == 1 and not a.is_probe for a in server.asked) == 2
    )
    first = games("run")
    server.asked.clear()
    play()
    assert all(asked.is_probe for asked in server.asked)
    play(rounds=4)
    play(rounds=4, out="whole")
    assert games("run") == games("whole") and first.items() < games("run").items()


def test_changed_code_neither_extends_nor_pools(play):
    play()
    change = ("randint(1, 3)", "randint(1, 2)")
    with pytest.raises(bench.UserError, match="the code of one-lie was"):
        play(change, rounds=4)
    play(change, out="other")
    assert "cannot be pooled" in command("report", "run", "other").stderr


def test_a_module_a_suite_and_a_deck_of_the_users_play_it(play, server, monkeypatch, tmp_path):
    play()
    monkeypatch.syspath_prepend(tmp_path)
    play(game="mine", out="module")
    Path("suites").mkdir()
    Path("suites/own.toml").write_text('games = ["../mine.py"]\n[one-lie]\nrounds = 2')
    models = {"model": server.model("player"), "judge": server.model("judge")}
    bench.run("suites/own.toml", **models, out="suite")
    assert games("module") == games("suite") == games("run")
    Path("pets.txt").write_text("otter\ncat\ndog")
    [table] = bench.run("suites/own.toml", **models, deck="pets.txt", out="pets")["tables"]
    assert (table["game"], table["deck"], table["par"]) == ("one-lie", "pets", 5)


def test_it_borrows_the_suites_text_models_but_not_its_baselines(play, server):
    play()
    models = f'models = ["{server.model("player")}", "baseline/perfect"]'
    Path("suite.toml").write_text(f'[guess-arena]\n{models}\njudges = ["{server.model("judge")}"]')
    assert (
        "one-lie: player; judged by judge"
        in bench.run("suite.toml", game="mine.py", dry_run=True)["plan"]
    )


@pytest.mark.parametrize("name", ["one-lie", "trap", "trap.py", "./trap.py", "../trap.py"])
def test_a_manifest_never_causes_an_import(play, name):
    play()
    for folder in (".", "run"):
        Path(folder, "trap.py").write_text("open('sprung', 'w')")
    with editing("run") as manifest:
        for part in (manifest["suite"]["games"], manifest["rules"], manifest["code"]):
            part[name] = part.pop("one-lie")
    done = command("run", "run", "--out=again")
    assert done.returncode == 2 and "--game" in done.stderr
    command("report", "run")
    assert not Path("sprung").exists()


def test_naming_its_file_repeats_a_run(play, capsys):
    play()
    bench.run("run", game="mine.py", out="again")
    assert games("again") == games("run") and "Differences: none" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("GAME = Game(", "GAMES = Game(", "defines no game"),
        ("import random", "import random random", "SyntaxError"),
        ("import random", "import nowhere", r"line 7: ModuleNotFoundError"),
        ("import random", "raise SystemExit(0)", "SystemExit"),
        ("title=", "tilte=", "tilte"),
        ('"One Lie",', "None,", "title"),
        ('"one-lie"', '"guess-arena"', "shipped game"),
        ('"one-lie"', '"../lie"', "its name is"),
        ('"opening":', '"start":', "needs a prompt named opening"),
        ("{{ turns }}", "{{ trns }}", "trns"),
        ("{{ turns }}", "{{ turns", "the prompt opening, line"),
        ("par=par", "par=0", "par of one-lie is 0"),
        ("3 * cards)", "3 * crds)", r"line \d+: NameError"),
        ("cards=CARDS", "cards=list(CARDS)", r"Expected `object`.*cards"),
        ("cards=CARDS,", "", "no cards of its own"),
        ('"bat":', '"Owl":', "the same name"),
        ("listed=True", "board=True", "a board needs vision"),
        ("listed=True", "listed=False", "'names' is undefined"),
        ("listed=True", "deck_sizes=12", "is a range"),
        ('"One Lie"', '"GuessArena"', "title of a shipped game"),
        ("OPENING}", 'OPENING, "last_turn": "{{ turns }}"}', "'turns' is undefined"),
    ],
)
def test_a_mistake_in_the_declaration_is_named_before_any_request(play, server, old, new, message):
    with pytest.raises(bench.UserError, match=message):
        play((old, new))
    assert not server.asked and not Path("run").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("return outcome", "return True", "play returned True"),
        ("dialogue.move()", "dialogue.move(hunt.table.prompt('opening'))", r"line \d+: Prompt"),
        ("hunt.turns.append(turn)", "open('nowhere')", r"mine.py, line \d+: FileNotFoundError"),
        ("hunt.turns.append(turn)", "pass", "hunt.turns"),
        ("OPPOSITE[turn.answer]", "None", "answer|None"),
        ('{"answers": "', '{"other": "', "'answers' is not declared"),
        ('["answers"] = 0', '["answers"] = float("nan")', "not finite"),
        ("for _ in range(hunt.table.max_turns)", "while True", "more moves than"),
    ],
)
def test_a_mistake_in_play_stops_the_run_and_spoils_no_record(play, old, new, message):
    with pytest.raises(bench.UserError, match=message):
        play((old, new), max_turns=3 if "moves" in message else None)
    assert not reported("run")["finished"]


def test_a_game_may_say_its_own_words_and_need_no_list_or_par(play, server):
    Path("clues.py").write_text("""
from bench import Dialogue, Game, Turn

async def play(hunt):
    dialogue = Dialogue(hunt)
    move = await dialogue.move(hunt.table.prompt("clue", text=hunt.secret.description))
    right = move.said == hunt.secret.name
    hunt.turns.append(Turn(move.said, "End" if right else "No", (), "guess", "code"))
    return "solved" if right else "wrong_guess"

GAME = Game(name="clues", title="Clues", play=play, cards={"owl": "hoots", "cow": "moos"},
    prompts={"opening": "Name it.", "clue": "What {{ text }}?"})
""")
    server.answer = lambda a: "owl" if a.texts[0].startswith("What ") else sensible(a)
    row = rows(play(game="clues.py", rounds=1))["player"]
    assert (row["games"], row["score"]) == (2, 0.5)
    assert json.loads(Path("run/manifest.json").read_text())["tables"][0]["par"] is None


def test_the_manuals_smallest_game_plays(play):
    manual = (Path(__file__).parents[2] / "docs/own.md").read_text()
    Path("pets.py").write_text(re.search(r"```python\n(.*?)```", manual, re.S)[1])
    assert rows(play(game="pets.py", rounds=1))["player"]["games"] == 3


def test_each_game_gets_its_own_neighbours_and_their_hash(play):
    for name in "ab":
        Path(name).mkdir()
        source = EXAMPLE.replace("one-lie", name).replace(
            "OPPOSITE =", "from data import CARDS\nOPPOSITE ="
        )
        Path(name, "game.py").write_text(source)
        Path(name, "data.py").write_text(f"CARDS = dict.fromkeys(['otter', 'cat {name}'], '')")
    play(game=["a/game.py", "b/game.py"])
    secrets = {(game["game"], game["secret"]) for game in games("run").values()}
    assert secrets == {("a", "otter"), ("a", "cat a"), ("b", "otter"), ("b", "cat b")}
    Path("b/data.py").write_text(Path("b/data.py").read_text() + "\nCHANGED = True")
    with pytest.raises(bench.UserError, match="the code of b"):
        play(game=["a/game.py", "b/game.py"])


def test_bare_guesses_are_moves_and_an_answer_may_be_any_text(play, server):
    def riddler(asked):
        if asked.model != "player" or asked.is_probe:
            return sensible(asked)
        return "otter" if len(asked.texts) > 9 else f"noun{len(asked.texts)}"

    server.answer = riddler
    hint = "hunt.turns.append(replace(turn, answer='Colder.') if turn.answer != 'End' else turn)"
    results = play(
        ("listed=True", "guided=False"),
        (': {{ names | join(", ") }}', ""),
        ("hunt.turns.append(turn)", hint),
        ("outcome := outcome_of(turn)", "outcome := turn.answer == 'End' and 'solved'"),
        rounds=12,
    )
    assert rows(results)["player"]["solved"] == 6
    assert any("Colder." in asked.texts for asked in server.asked)
