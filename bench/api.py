"""`bench.run`: the `run` command from Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench.report.exports import as_dict
from bench.runs.running import Order, carry_out, rehearse

Several = str | Path | Sequence[str | Path] | None


def run(
    suite: str | Path | None = None,
    *,
    game: Several = None,
    deck: Several = None,
    model: Several = None,
    judge: Several = None,
    strategy: Several = None,
    language: Several = None,
    knowledge: str | Path | None = None,
    rounds: int | None = None,
    secrets: int | None = None,
    seed: int | None = None,
    max_turns: int | None = None,
    moves: str | None = None,
    temperature: float | None = None,
    max_tokens: int | None = None,
    thinking: bool | str | None = None,
    engine: str | None = None,
    waves: bool = False,
    timeout: float | None = None,
    out: str | Path | None = None,
    cache: str | Path | None = None,
    no_cache: bool = False,
    dry_run: bool = False,
    skip_judge_check: bool = False,
    same_weights: bool = False,
) -> dict[str, Any]:
    """Play a suite, and return the content of its results.json, with its `folder`.

    The options are the command's flags. Raises `UserError` if something has to be changed, and
    `Failure` if games are left that another call may play. A dry run returns its `plan`.
    """
    order = Order.from_options(locals())
    if dry_run:
        return {"plan": rehearse(order)}
    ending = carry_out(order)
    if ending.problem:
        raise ending.problem
    return as_dict(ending.results) | {"folder": str(ending.folder)}
