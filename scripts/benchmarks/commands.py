"""Whole commands, against scripted models that answer at once: what is left is our own time."""

import json
import statistics
from pathlib import Path

import numpy as np
from PIL import Image

from bench.games.catalogue import GAMES
from bench.runs.changed_prompts import all_prompts
from scripts.benchmarks.measuring import measure, simulated_gpu

EXAMPLE = Path(__file__).parents[2] / "docs/examples/own_game.py"
RUN = """
import sys, bench
games = ["guess-who", "guess-arena", "twenty-questions"]
suite, player, judge, out = sys.argv[1:]
bench.run(suite, game=games, deck="classic", model=player, judge=judge, out=out)
"""
PLAY_GAMES = """
import sys
from bench import play_game
for n in range(int(sys.argv[3])):
    play_game(f"thing {n}", sys.argv[1], judge_model_name=sys.argv[2], base_output_dir=sys.argv[4])
"""


def scale(scratch, options):
    """10,000 games of Guess Who and then 100,000, with three referees, on the instant stand-in."""
    with simulated_gpu(scratch, "--instant") as server:
        judges = [f"--judge={server.model(name)}" for name in ("judge", "judge2", "judge3")]
        run = [
            "-m",
            "bench",
            "run",
            "gpu",
            "--deck=classic",
            "--secrets=8",
            f"--model={server.model('player')}",
            *judges,
        ]
        costs = {}
        for games in (10_000, 100_000):
            whole = [*run, f"--rounds={games // 8}", f"--out={scratch / str(games)}"]
            cost = costs[games] = measure(scratch, *whole)
            requests = json.loads(server.call("/figures"))["requests"]
            yield f"{games:,} games, {requests:,} requests: {cost}"
        yield f"ten times the games took {cost.wall / costs[10_000].wall:.1f}x the time"
        large = scratch / "100000"
        with (large / "games.jsonl").open() as lines:
            last = json.loads(max(enumerate(lines))[1])["id"]
        for name, arguments in {
            "report": ["-m", "bench", "report", large],
            "replay of the last game": ["-m", "bench", "replay", large, last],
            "resuming to add a round": [*run, "--rounds=12501", f"--out={large}"],
        }.items():
            cost = measure(scratch, *arguments)
            yield f"{name}, at 100,000 games: {cost}"


def commands(scratch, options):
    """Every other command and both Python entry points, start-up included."""
    photos = scratch / "photos"
    photos.mkdir()
    grain = np.random.default_rng(0).integers(0, 24, (3024, 4032, 3), dtype=np.uint8)
    for n in range(48):
        patches = np.random.default_rng(n).integers(0, 230, (6, 8, 3), dtype=np.uint8)
        photo = np.asarray(Image.fromarray(patches).resize((4032, 3024))) + grain
        Image.fromarray(photo).save(photos / f"Person {n}.jpg", quality=90)
    labels = scratch / "labels.csv"
    rows = (
        f"thing {n % 500},Is it of kind {n}?,{'yes' if n % 2 else 'no'}\n" for n in range(20_000)
    )
    labels.write_text("secret,question,answer\n" + "".join(rows))
    with simulated_gpu(scratch, "--instant") as server:
        player, judge, bench = server.model("player"), server.model("judge"), ["-m", "bench"]
        (plain := scratch / "plain.toml").touch()  # the defaults: 8 secrets, and 10 rounds or so
        suite = [*bench, "run", plain, f"--model={player}", f"--judge={judge}"]
        # The stand-in's judges know the faces of this deck alone.
        games = [*(f"--game={name}" for name in GAMES), "--deck=classic"]
        run = [*suite, *games, f"--out={scratch / 'run'}"]
        own = [f"--game={EXAMPLE}", "--rounds=160", f"--out={scratch / 'own'}"]
        (scratch / "mine.toml").write_text(all_prompts([], []).replace("Let's play", "We play"))
        changed = [f"--prompts={scratch / 'mine.toml'}", "--system=Be brief."]
        changed += [f"--out={scratch / 'changed'}"]
        for name, repeats, arguments in [
            ("--help", 5, [*bench, "--help"]),
            ("run, 962 games of all three kinds", 1, run),
            ("bench.run, the same", 1, ["-c", RUN, plain, player, judge, scratch / "py"]),
            ("the finished run again", 5, run),
            ("run, 960 games of the example game", 1, [*suite, *own]),
            ("run, 962 games with changed prompts", 1, [*run[:-1], *changed]),
            ("list", 3, [*bench, "list"]),
            ("prompts", 3, [*bench, "prompts"]),
            ("cache", 3, [*bench, "cache"]),
            ("report of it", 3, [*bench, "report", scratch / "run"]),
            ("replay of it", 3, [*bench, "replay", scratch / "run"]),
            ("play_game, 1 game", 3, ["-c", PLAY_GAMES, player, judge, 1, scratch]),
            ("play_game, 200 games", 1, ["-c", PLAY_GAMES, player, judge, 200, scratch]),
            ("audit, the default deck", 3, [*bench, "audit", f"--judge={judge}"]),
            (
                "audit, 20,000 labels",
                1,
                [*bench, "audit", f"--judge={judge}", f"--labels={labels}"],
            ),
            (
                "deck import, 48 photos of 12 megapixels",
                1,
                [*bench, "deck", "import", photos, f"--out={scratch / 'a'}"],
            ),
            (
                "deck portraits --drawn, 240 cards",
                1,
                [*bench, "deck", "portraits", "--drawn", f"--out={scratch / 'b'}"],
            ),
            ("deck check of them", 3, [*bench, "deck", "check", scratch / "b"]),
        ]:
            walls = [measure(scratch, *arguments).wall for _ in range(repeats)]
            yield f"{name}: {statistics.median(walls):.2f} s"
