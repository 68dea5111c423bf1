"""Whole `compare` commands, against scripted models that answer at once."""

import json

from scripts.benchmarks.measuring import measure
from tests.skilled import skilled, write_deck
from tests.stand_in import StandIn

COMPARE = """
import sys, bench
deck, judge, out, *models = sys.argv[1:]
bench.compare(*models, deck=deck, judge=judge, moves="free", out=out)
"""


def compare(scratch, options):
    """From the command line and from Python, beside `run` for about as many games."""
    skills = {f"step{n}": 0.5 + 0.2 * (n % 7) / 7 for n in range(101)}
    deck = write_deck(scratch / "eight.txt")
    with StandIn(skilled(skills), keep=False) as server:
        server.names += skills
        judge, bench = server.model("judge"), ["-m", "bench"]

        def timed(name, folder, *arguments):
            before = server.count
            cost = measure(scratch, *arguments)
            games = len((folder / "games.jsonl").read_bytes().splitlines())
            requests = server.count - before
            return f"{name}: {games:,} games, {requests / games:.2f} requests each: {cost}"

        for count in (10, 100):
            models = [server.model(name) for name in list(skills)[: count + 1]]
            flags = [f"--deck={deck}", f"--judge={judge}", "--moves=free"]
            out, python, fixed = (scratch / f"{name}{count}" for name in ("out", "python", "fixed"))
            command = [*bench, "compare", *models, *flags, f"--out={out}"]
            yield timed(f"compare, {count} candidates", out, *command)
            yield timed("  again, finished", out, *command)
            yield timed("  bench.compare", python, "-c", COMPARE, deck, judge, python, *models)
            games = json.loads((out / "results.json").read_text())["games"]
            flags += [f"--rounds={round(games / 8 / len(models))}", f"--out={fixed}"]
            yield timed("  run", fixed, *bench, "run", *(f"--model={m}" for m in models), *flags)
