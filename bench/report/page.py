"""report.html: one file that opens offline, and may load or send nothing."""

import base64
import hashlib
import itertools
import shlex
from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bench.records import BASELINE, Run
from bench.report import audit, findings, lead_curve, page_layout, plots, sheet, words
from bench.report import results as sheets
from bench.report.page_data import replay_data
from bench.report.sample import sample
from bench.scoring.results import Results

_HERE = Path(__file__).parent
_COLOURS = 12  # as many as page.css has


def render_page(run: Run, results: Results) -> str:
    """Reads the run's games again, for the replays."""
    style, script = _joined("page.css", "page_replays.css"), _joined("page_viewer.js", "page.js")
    held, models = sample(run, results), page_layout.models_of(results)
    candidates = results.comparison.candidates if results.comparison else ()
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
        colours=_colours({model: model for model in models if not model.startswith(BASELINE)}),
        series_colours=_colours({each.model: lead_curve.series_of(each) for each in candidates}),
        held=held,
        replays=replay_data(run, held),
        new_id=itertools.count().__next__,
        manifests=[shlex.quote(f"{folder}/manifest.json") for folder in run.folders],
        style=style,
        script=script,
        policy=(
            f"default-src 'none'; img-src data:; style-src {_digest(style)}; "
            f"script-src {_digest(script)}; base-uri 'none'; form-action 'none'"
        ),
        audit=audit,
        findings=findings,
        layout=page_layout,
        leads=lead_curve,
        plots=plots,
        sheets=sheets,
        show=sheet,
        words=words,
    )


def _joined(*names: str) -> str:
    return "\n".join((_HERE / name).read_text("utf-8") for name in names)


def _colours(groups: Mapping[str, str]) -> dict[str, int]:
    """By model. Those of one group share a colour."""
    places = {group: place for place, group in enumerate(dict.fromkeys(groups.values()))}
    return {model: places[group] % _COLOURS for model, group in groups.items()}


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
