"""guessbench and Inspect AI, each as a whole process, on the same games."""

import json

from bench.inference.finding import find_model
from scripts.benchmarks.measuring import agreement, measure, real_vllm, simulated_gpu, write_suite

ALL_GAMES = ["guess-who", "guess-arena", "twenty-questions"]


def _ours(scratch, suite):
    return measure(
        scratch, "-m", "bench", "run", suite, "--out", scratch / "ours", "--skip-judge-check"
    )


def _theirs(scratch, suite, connections):
    return measure(
        scratch, "-m", "scripts.benchmarks.inspect_task", suite, scratch / "theirs", connections
    )


def _compared(scratch, ours, theirs):
    yield agreement(scratch / "ours/games.jsonl", scratch / "theirs/games.jsonl")
    yield f"wall: {ours.wall:.1f} s against {theirs.wall:.1f} s: {theirs.wall / ours.wall:.1f}x"


def simulated(scratch, options):
    """All three games, as the GPU suites deal them, against a simulation of a GPU server."""
    with simulated_gpu(scratch) as server:
        judges = [server.model(name) for name in ("judge", "judge2", "judge3")]
        suite = write_suite(
            scratch / "s.toml", games=ALL_GAMES, models=[server.model("player")], judges=judges[:1]
        )
        with suite.open("a") as file:
            file.write(f"[guess-who]\njudges = {json.dumps(judges)}\n")
        ours, sent = _ours(scratch, suite), json.loads(server.call("/figures"))
        theirs, their_sent = _theirs(scratch, suite, 64), json.loads(server.call("/figures"))
    each = 1000 * ours.cpu / sent["requests"]
    yield from _compared(scratch, ours, theirs)
    yield f"requests: {sent['requests']:,} against {their_sent['requests']:,}"
    yield f"capacity used while playing: {sent['used']:.0%} against {their_sent['used']:.0%}"
    yield (
        f"client CPU: {ours.cpu:.1f} s against {theirs.cpu:.1f} s: "
        f"{theirs.cpu / ours.cpu:.1f}x less, and {each:.2f} ms a request"
    )


def vllm(scratch, options):
    """All three games against a real vLLM server, whose one model judges itself."""
    with real_vllm(scratch, options.model) as server:
        suite = write_suite(
            scratch / "s.toml",
            games=ALL_GAMES,
            decks=["classic", "finance", "things"],
            models=[server.model()],
            judges=["self"],
            moves="guided",
            rounds=options.rounds,
            max_turns=6,
        )
        # Another seed, so that neither side pays for the server's first picture and patterns alone.
        warm_up = ["--seed=1", "--secrets=1", "--rounds=1", "--max-turns=2", "--skip-judge-check"]
        measure(scratch, "-m", "bench", "run", suite, "--out", scratch / "warm", *warm_up)
        server.forget()
        counts, ours = [server.answered()], _ours(scratch, suite)
        server.forget()
        counts, theirs = [*counts, server.answered()], _theirs(scratch, suite, 64)
        counts.append(server.answered())
    yield from _compared(scratch, ours, theirs)
    yield f"requests: {counts[1] - counts[0]:,} against {counts[2] - counts[1]:,}"
    yield f"client CPU: {ours.cpu:.1f} s against {theirs.cpu:.1f} s"


def transformers(scratch, options):
    """The text games in process, against Inspect's `hf` provider: greedy, free moves, float32."""
    players, judges = ["smollm2-360m"], ["smollm2-135m"]
    for name in players + judges:
        find_model(name).files().download()
    suite = write_suite(
        scratch / "s.toml",
        games=ALL_GAMES[1:],
        decks=["finance", "things"],
        models=players,
        judges=judges,
        engine="transformers",
        temperature=0,
        rounds=4,
        secrets=2,  # greedy games repeat each other, which would flatter our merging
        max_turns=3,
        max_tokens=24,
    )
    yield from _compared(scratch, _ours(scratch, suite), _theirs(scratch, suite, 32))
