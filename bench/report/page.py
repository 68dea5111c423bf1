"""report.html: one file that opens offline, and may load or send nothing."""

import base64
import hashlib
import shlex
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bench.records import BASELINE, Run
from bench.report import audit, findings, plots, sheet, words
from bench.report import results as sheets
from bench.report.sample import replay_data, sample
from bench.scoring.results import Results

_HERE = Path(__file__).parent
_COLOURS = 12  # as many as page.css has


def render_page(run: Run, results: Results) -> str:
    """Reads the run's games again, for the replays."""
    style, script = ((_HERE / name).read_text("utf-8") for name in ("page.css", "page.js"))
    games = sample(run, results)
    models = dict.fromkeys(row.model for table in results.tables for row in table.rows)
    models |= dict.fromkeys(model for table in results.tables for model in table.progress)
    players = [model for model in models if not model.startswith(BASELINE)]
    environment = Environment(
        loader=FileSystemLoader(_HERE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template("page.html").render(
        run=run,
        results=results,
        colours={model: place % _COLOURS for place, model in enumerate(players)},
        replays=replay_data(run, games),
        manifests=[shlex.quote(f"{folder}/manifest.json") for folder in run.folders],
        style=style,
        script=script,
        policy=(
            f"default-src 'none'; img-src data:; style-src {_digest(style)}; "
            f"script-src {_digest(script)}; base-uri 'none'; form-action 'none'"
        ),
        audit=audit,
        findings=findings,
        plots=plots,
        sheets=sheets,
        show=sheet,
        words=words,
    )


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
