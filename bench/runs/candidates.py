"""From the arguments of `compare` to its players: training folders, steps and labels."""

import filecmp
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.errors import UserError
from bench.inference.finding import name_model, split_label
from bench.inference.models.checkpoints import CONFIGS, check_folder
from bench.inference.models.spec import ModelSpec
from bench.records import BASELINE

MAX_CANDIDATES = 200
_CHECKPOINT = re.compile(r"checkpoint-([0-9]{1,15})")


@dataclass(frozen=True)
class Entrant:
    name: str  # as --model takes it
    spec: ModelSpec  # not pinned

    @property
    def step(self) -> int | None:
        found = _CHECKPOINT.fullmatch(self.folder.name) if self.folder else None
        return int(found[1]) if found else None

    @property
    def folder(self) -> Path | None:
        return Path(self.spec.card.source) if self.spec.kind == "folder" else None


def entrants(base: str, names: Sequence[str]) -> list[Entrant]:
    """The base, and then the candidates."""
    if not names:
        raise UserError("Name a candidate after the base: a model, or a training folder.")
    first, others = _entrant(base), dict[str, Entrant]()
    for name in names:
        found = _trained(given := _entrant(name)) or [given]
        if all(each.spec.card == first.spec.card for each in found):
            raise same_as_base(found[0].spec, first.spec)
        for each in (each for each in found if each.spec.card != first.spec.card):
            others.setdefault(each.spec.card.model_dump_json(), each)
    if len(others) > MAX_CANDIDATES:
        raise UserError(f"That is {len(others):,} candidates, and the limit is {MAX_CANDIDATES}.")
    return _told_apart([first, *others.values()])


def same_as_base(candidate: ModelSpec, base: ModelSpec) -> UserError:
    return UserError(
        f"The candidate {candidate.label} is the same model as the base {base.label}, so there is "
        "nothing to compare. Name a fine-tune, or its training folder."
    )


def _entrant(name: str) -> Entrant:
    if name.startswith(BASELINE):
        raise UserError(f"{name} only shows what the scale means. `compare` takes models.")
    return Entrant(name, name_model(name))


def _trained(given: Entrant) -> list[Entrant]:
    """A training folder's checkpoints by step, and its own model unless that is one of them."""
    label, rest = split_label(given.name)
    if not (folder := given.folder) or not os.path.isdir(os.path.expanduser(rest)):  # noqa: PTH111, PTH112
        return []
    inner = {path: _CHECKPOINT.fullmatch(path.name) for path in folder.iterdir() if path.is_dir()}
    saved = [path for _, path in sorted((int(m[1]), path) for path, m in inner.items() if m)]
    is_model = any((folder / name).exists() for name in CONFIGS)
    if not saved and not is_model:
        try:
            check_folder(folder)
        except UserError as error:
            raise UserError(f"There is no checkpoint-N folder in {rest}. {error}") from None
    weights = sorted(path.name for path in folder.glob("*.safetensors"))

    def is_last(path: Path) -> bool:
        return filecmp.cmpfiles(folder, path, weights, shallow=False)[0] == weights

    found = [_entrant(f"{label}/{path.name}={path}" if label else str(path)) for path in saved]
    return [*found, given] if is_model and not any(map(is_last, saved)) else found


def _told_apart(everyone: list[Entrant]) -> list[Entrant]:
    """Checkpoints of several trainings are named after their folders too."""
    unnamed = [each for each in everyone if each.folder and each.spec.label == each.folder.name]
    steps = [each for each in unnamed if each.step is not None and not split_label(each.name)[0]]
    if len({each.folder.parent for each in steps if each.folder}) < 2:
        return everyone
    return [
        _entrant(f"{each.folder.parent.name.replace('=', '-')}/{each.folder.name}={each.name}")
        if each.folder and each in steps
        else each
        for each in everyone
    ]
