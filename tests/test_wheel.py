import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bench.games.catalogue import GAMES
from tests.commands import command

UV = shutil.which("uv", path=Path(sys.executable).parent)


@pytest.mark.skipif(not UV, reason="scripts/install has not put uv here")
def test_the_installed_package_plays_from_another_folder_with_its_own_data(server, tmp_path):
    site, project = tmp_path / "site", Path(__file__).parents[1]
    install = [UV, "pip", "install", "--system-certs", "--no-deps", "--python", sys.executable]
    subprocess.run([*install, "--target", site, project], check=True, capture_output=True)
    installed = {"env": os.environ | {"PYTHONPATH": str(site)}}
    where = [sys.executable, "-c", "from bench.files import SHIPPED; print(SHIPPED)"]
    assert subprocess.check_output(where, text=True, **installed).strip() == str(site / "bench")

    models = ["--model", server.model("player"), "--judge", server.model("judge")]
    games = [*(f"--game={name}" for name in GAMES), "--deck=classic", "--rounds=1", "--max-turns=2"]
    played = command("run", "gpu", *models, *games, "--out=run", **installed)
    assert played.returncode == 0, played.stderr
    assert "Twenty Questions" in played.stdout and Path("run/report.html").exists()
    assert "No problems found" in command("deck", "check", "crowds", **installed).stdout
    assert "qwen3-vl-8b" in command("run", "--model=typo", **installed).stderr
