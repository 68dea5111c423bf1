import asyncio
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import bench
from bench.decks.loading import load_deck
from bench.runs.options import Options
from bench.runs.resolving import resolve
from bench.runs.setup import round_count
from bench.runs.suites import load_suite, shipped_suites
from bench.scoring.intervals import Evidence, Part
from bench.scoring.ranks import LEADS
from tests.commands import command, games, rows
from tests.scripted import sensible

BASELINES = ["baseline/perfect", "baseline/blind"]


@pytest.fixture
def run(server):
    def play(**options):
        players = {"model": server.model("player"), "judge": server.model("judge")}
        return bench.run(**players | {"moves": "free", "rounds": 1, "out": "run"} | options)

    return play


def test_all_three_games_are_played_recorded_and_reported(server, run):
    results = run(
        game=["guess-who", "guess-arena", "twenty-questions"],
        model=[server.model("player"), "rival=" + server.model("rival"), *BASELINES],
        judge=[server.model(name) for name in ("judge", "judge2", "judge3")],
        strategy=["basic", "knowledge"],
        rounds=5,
    )
    assert [(table["game"], table["strategy"]) for table in results["tables"]] == [
        ("guess-who", "basic"),
        ("guess-arena", "basic"),
        ("guess-arena", "knowledge"),
        ("twenty-questions", "basic"),
    ]
    player = rows(results)["player"]
    assert player["games"] == 40 and player["solved"] > 30
    assert player["interval"] and player["rank"] and player["rating"]
    assert json.loads(Path("run/results.json").read_text())["tables"] == results["tables"]
    hunt = next(game for game in games("run").values() if game["model"] == "player")
    assert [vote["judge"] for vote in hunt["turns"][0]["votes"]] == ["judge", "judge2", "judge3"]
    bodies = [json.dumps(asked.body) for asked in server.asked]
    assert len(set(bodies)) == len(bodies)

    assert hunt["turns"][0]["question"] in command("replay", "run", hunt["id"]).stdout
    assert "Oceania" in command("report", "run", "--by", "region").stdout


def test_a_finished_run_asks_only_a_few_probes_and_can_be_extended(server, run):
    first, before = run(), games("run")
    asked = len(server.asked)
    assert run() == first
    assert [each.is_probe for each in server.asked[asked:]] == [True] * 7
    results = run(model=server.model("rival"), rounds=2)
    assert set(rows(results)) == {"player", "rival"}
    assert games("run").items() >= before.items() and len(games("run")) == 8 + 16
    assert rows(results)["rival"]["games"] == 8  # the rounds that both have played


def test_the_default_folder_follows_the_settings_but_not_players_or_rounds(server, run):
    folder = run(out=None)["folder"]
    assert run(out=None, rounds=2, model=server.model("rival"))["folder"] == folder
    assert run(out=None, seed=1)["folder"] != folder


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 1}, "seed was 0, and is now 1"),
        ({"temperature": 0}, "temperature"),
        ({"judge": "self"}, "judges"),
    ],
)
def test_any_other_change_is_refused_by_name(run, change, named):
    run()
    before = games("run")
    with pytest.raises(bench.UserError, match=named):
        run(**change)
    assert games("run") == before


def test_a_new_seed_or_round_gets_new_samples(run):
    def openings(folder):
        return {game["turns"][0]["question"] for game in games(folder).values()}

    run(game="twenty-questions", rounds=6, max_turns=2)
    run(game="twenty-questions", rounds=6, max_turns=2, seed=1, out="other")
    assert len(openings("run")) > 2 and openings("run") != openings("other")


def test_a_running_servers_replies_are_shared_only_if_its_card_pins_a_revision(server, run):
    def asked_by_player():
        return sum(asked.model == "player" and not asked.is_probe for asked in server.asked)

    run()
    once = asked_by_player()
    run(out="second")
    assert asked_by_player() == 2 * once
    Path("player.toml").write_text(
        f'source = "{server.model("player")}"\nrevision = "v1"\nvision = true'
    )
    run(out="third", model="player.toml")
    pinned = asked_by_player()
    run(out="fourth", model="player.toml")
    assert asked_by_player() == pinned > 2 * once


def test_a_weak_judge_is_refused_with_its_figures_and_the_folder_stays_usable(server, run):
    server.answer = lambda asked: "Yes" if asked.model == "judge" else sensible(asked)
    with pytest.raises(bench.UserError, match=r"judge fails its check.*75 of 150"):
        run()
    with pytest.raises(bench.UserError, match="fails its check"):
        run(judge=server.model("judge"), out="other")
    assert rows(run(judge=server.model("judge2"), out="other"))["player"]["games"] == 8
    server.answer = sensible  # better weights behind the same name
    assert rows(run())["player"]["games"] == 8


def test_a_server_that_ignores_the_constraint_is_noticed_before_play(server, run):
    server.answer = lambda _: {"message": {"content": "The"}, "logprobs": None}
    with pytest.raises(bench.UserError, match="ignores the verdict's constraint"):
        run()
    assert not Path("run/games.jsonl").exists()


def test_a_manifest_repeats_a_run_from_its_folder_alone(run, capsys):
    Path("terms.txt").write_text("\n".join(f"term {n}" for n in range(12)))
    Path("notes.txt").write_text("Some background.")
    run(deck="terms.txt", knowledge="notes.txt", strategy="knowledge", seed=5)
    Path("terms.txt").unlink()
    shutil.move("run", "moved")
    bench.run("moved/manifest.json", out="again", no_cache=True)
    assert games("again") == games("moved")
    assert "Differences: none" in capsys.readouterr().err
    bench.run("moved/manifest.json", out="warmer", temperature=1.0)
    assert "temperature was 0.7, and is now 1.0" in capsys.readouterr().err


def test_runs_are_pooled_once_each_or_refused(server, run):
    run(out="a", rounds=2)
    run(out="b", rounds=3, model=[server.model("player"), server.model("rival")])
    run(out="c", seed=9)
    pooled = json.loads(command("report", "a", "b", "a", "--format", "json").stdout)
    assert {name: row["games"] for name, row in rows(pooled).items()} == {"player": 24, "rival": 24}
    refused = command("report", "a", "c")
    assert refused.returncode == 2 and "seed was 0, and is now 9" in refused.stderr


def test_run_works_inside_a_running_event_loop(run):
    async def notebook():
        return run(model=BASELINES)

    assert rows(asyncio.run(notebook()))["baseline/perfect"]["score"] == 1


@pytest.mark.parametrize("name", ["education", "finance", "info_tech"])
def test_the_papers_decks_load_unchanged_and_the_baselines_set_the_scale(outside_data, name):
    deck, notes = (outside_data / "guessarena" / f"{name}_{end}.txt" for end in ("30", "kbg"))
    results = bench.run(deck=deck, knowledge=notes, strategy="knowledge", model=BASELINES, rounds=4)
    perfect, blind = (rows(results)[name] for name in BASELINES)
    assert (perfect["score"], perfect["paper_score"]) == pytest.approx((1, 0.97), abs=0.005)
    assert (blind["score"], blind["paper_score"]) == pytest.approx((1 / 30, 0.67), abs=0.005)


@pytest.mark.parametrize("name", sorted(set(shipped_suites()) - {"cpu"}))
def test_gpu_suites_play_whole_passes_with_judges_from_other_families(name):
    manifest = resolve(load_suite(name), Options()).manifest
    assert len(manifest.suite.games) == 3
    for game in manifest.suite.games.values():
        families = [manifest.models[label].family for label in game.judges]
        players = {
            manifest.models[label].family for label in game.models if label in manifest.models
        }
        assert len(set(families)) == len(families) and not players & set(families)
        for deck in map(load_deck, game.decks):
            rounds = round_count(game, deck)
            assert game.secrets == 32 and rounds % -(-deck.board_size // 32) == 0


@pytest.mark.parametrize("flags", [{}, {"decks": ["finance"]}, {"decks": ["things"]}])
def test_the_gpu_suite_finds_a_lead_of_a_tenth_four_times_in_five_in_each_game(flags):
    setup, chance = resolve(load_suite("gpu"), Options(**flags)), np.random.default_rng(0)

    def leads(table):
        sizes = [len(each.secrets) for each in setup.rounds(table)]
        luck = 0.22 * np.sqrt(max(sizes) / np.array(sizes))
        drawn = np.clip(chance.normal(0.1, luck, (300, len(sizes))), -1, 1) * sizes
        return [
            Part(dict(enumerate(zip(run, sizes, strict=True))), table.deck.name) for run in drawn
        ]

    for game in setup.games:
        runs = zip(*(leads(table) for table in setup.tables if table.game == game), strict=True)
        found = np.mean([Evidence(sample, LEADS, comparisons=3).is_above(0) for sample in runs])
        print(f"\n{game}: {found:.0%}")
        assert found >= 0.8


def test_a_suites_paths_are_relative_to_it_and_flags_override_it(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/terms.txt").write_text("a1\nb2\nc3")
    (tmp_path / "mine/s.toml").write_text(
        'models = "baseline/blind"\nseed = 1\n[guess-arena]\ndecks = ["terms.txt"]\nseed = 2'
    )
    suite = load_suite("mine/s.toml")
    [(game, settings)] = resolve(suite, Options()).manifest.suite.games.items()
    assert (game, settings.decks, settings.seed) == ("guess-arena", ["terms"], 2)
    assert resolve(suite, Options(seed=0)).manifest.suite.games[game].seed == 0


def test_help_report_and_a_finished_run_load_no_torch(run):
    run(model=BASELINES)
    again = ["run", "--model", BASELINES[0], "--rounds", "1"]
    for arguments in (["--help"], ["report", "run"], again):
        python = [sys.executable, "-X", "importtime", "-m", "bench"]
        done = subprocess.run([*python, *arguments], capture_output=True, text=True, check=True)
        assert "typer" in done.stderr and "torch" not in done.stderr
