"""From the arguments of `compare` to its players: training folders, steps and labels."""

import filecmp
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.errors import UserError
from bench.files import is_toml
from bench.inference.finding import name_model, split_label
from bench.inference.models.checkpoints import CONFIGS, check_folder
from bench.inference.models.spec import ModelSpec
from bench.records import BASELINE
from bench.terminal import tell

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
        given = _entrant(name)
        found = [
            each for each in _trained(given) or [given] if not _is_the_base(each, first, given)
        ]
        if not found:
            raise same_as_base(given.spec, first.spec)
        others |= {each.spec.model_dump_json(): each for each in found}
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


def _is_the_base(each: Entrant, base: Entrant, given: Entrant) -> bool:
    """A training may have saved its starting point too."""
    is_copy = each is not given and each.folder and base.folder and _alike(base.folder, each.folder)
    return bool(is_copy) or each.spec.card == base.spec.card


def _trained(given: Entrant) -> list[Entrant]:
    """A training folder's checkpoints by step, and its own model unless that is one of them."""
    label, rest = split_label(given.name)
    if not (folder := given.folder) or is_toml(rest):
        return []
    inner = {path: _CHECKPOINT.fullmatch(path.name) for path in folder.iterdir() if path.is_dir()}
    saved = [path for _, path in sorted((int(m[1]), path) for path, m in inner.items() if m)]
    if len(saved) > 1 and _flaw_of(saved[-1]) and not _flaw_of(saved[-2]):
        tell(f"{saved.pop()} is left out, as it has not been saved yet.")
    is_model = any((folder / name).exists() for name in CONFIGS)
    if not (saved or is_model):
        raise UserError(f"There is no checkpoint-N folder in {rest}. {_flaw_of(folder)}")
    found = [_entrant(f"{label}/{path.name}={path}" if label else str(path)) for path in saved]
    is_further = (
        is_model
        and not (saved and _flaw_of(folder))
        and not any(_alike(folder, path) for path in saved)
    )
    return [*found, given] if is_further else found


def _flaw_of(folder: Path) -> str | None:
    try:
        check_folder(folder)
    except UserError as error:
        return str(error)
    return None


def _alike(one: Path, other: Path) -> bool:
    weights = sorted(path.name for path in one.glob("*.safetensors"))
    return bool(weights) and filecmp.cmpfiles(one, other, weights, shallow=False)[0] == weights


def _told_apart(everyone: list[Entrant]) -> list[Entrant]:
    """Checkpoints of several trainings are named after the folders that tell those apart."""
    unnamed = {
        each.name: each.folder
        for each in everyone
        if each.folder and each.step is not None and each.spec.label == each.folder.name
    }
    if len(parents := {folder.parent for folder in unnamed.values()}) < 2:
        return everyone
    shared = os.path.commonpath(parents)

    def renamed(each: Entrant) -> Entrant:
        label = str(unnamed[each.name].relative_to(shared)).replace("=", "-")
        return _entrant(f"{label}={split_label(each.name)[1]}")

    return [renamed(each) if each.name in unnamed else each for each in everyone]
