"""What docs/architecture.md says of the code."""

import ast
import re
import tomllib
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

from packaging.requirements import Requirement

from bench.games.catalogue import GAMES

ROOT = Path(__file__).parents[1]
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path.read_text()
    for path in (ROOT / "bench").rglob("*.py")
}


def test_only_a_games_own_file_knows_its_name():
    allowed = {"games.catalogue", "runs.single_game", "making.showing"}
    for name in GAMES:
        own = f"games.{name.replace('-', '_')}"
        pattern = re.compile(name.replace("-", "[-_]"), re.IGNORECASE)
        knowing = {m.removeprefix("bench.") for m, text in SOURCES.items() if pattern.search(text)}
        assert knowing - allowed == {own}


def test_no_modules_import_each_other_even_for_types():
    imports = {
        module: {
            name
            for node in ast.walk(ast.parse(text))
            if isinstance(node, ast.ImportFrom)
            for name in (node.module, *(f"{node.module}.{each.name}" for each in node.names))
        }
        for module, text in SOURCES.items()
    }
    assert set(TopologicalSorter(imports).static_order()) >= SOURCES.keys()


def test_no_public_class_name_means_two_things():
    names = Counter(re.findall(r"^class ([A-Z]\w*)", "\n".join(SOURCES.values()), re.MULTILINE))
    assert [name for name, count in names.items() if count > 1] == []


def test_dependencies_are_ranges_and_the_constraints_lie_within_them():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [each for extra in project["optional-dependencies"].values() for each in extra]
    exact = dict(re.findall(r"^(\S+)==(\S+)$", (ROOT / "constraints.txt").read_text(), re.M))
    for needed in map(Requirement, project["dependencies"] + extras):
        assert ">=" in str(needed) and exact[needed.name] in needed.specifier
