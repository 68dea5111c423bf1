import csv
import io
import json

import pytest

from bench.report.exports import as_dict, export
from bench.scoring.results import score
from tests.made_up import ARENA, TWENTY, WHO, game, played_run, run_of

RESULTS = score(played_run())


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_json_has_the_promised_fields_for_each_game():
    content = json.loads(export(RESULTS, "json"))
    assert content == as_dict(RESULTS)
    assert content["format"] == 1
    common = {"model", "games", "solved", "score", "interval", "rank"}
    special = {"rating", "paper_score", "E", "F", "K"}
    for table, key, own in zip(
        content["tables"],
        (WHO, ARENA, TWENTY),
        ({"rating"}, special - {"rating"}, set()),
        strict=True,
    ):
        assert key.columns.items() <= table.items()
        assert table["rows"][0].keys() & (common | special) == common | own


@pytest.mark.parametrize("table", [WHO, ARENA, TWENTY])
def test_a_game_lost_before_any_move_gives_numbers_or_null(table):
    run = run_of([game(table=table, outcome="out_of_turns", turns=0, context_full=True)])
    (row,) = as_dict(score(run))["tables"][0]["rows"]
    assert (row["score"], row["solved"], row["turns"], row["interval"]) == (0, 0, None, None)
    assert row["diagnosis"]["invalid"] is None


def test_csv_is_one_table_with_every_digit():
    rows = read_csv(export(RESULTS, "csv"))
    expected = [(table, row) for table in RESULTS.tables for row in table.rows]
    for found, (table, row) in zip(rows, expected, strict=True):
        assert (found["game"], found["model"]) == (table.key.game, row.model)
        assert float(found["score"]) == row.score
        assert (float(found["interval_low"]), float(found["interval_high"])) == row.interval


def test_a_range_of_ranks_is_two_numbers_in_csv_and_not_a_date():
    games = [game(model, number) for model in "ab" for number in range(1, 6)]
    rows = read_csv(export(score(run_of(games)), "csv"))
    assert [(row["rank_best"], row["rank_worst"]) for row in rows] == [("1", "2")] * 2


def test_csv_by_a_trait_holds_the_breakdown():
    rows = read_csv(export(RESULTS, "csv", ["glasses"]))
    assert {(row["by"], row["group"], row["games"]) for row in rows} == {
        ("glasses", "yes", "24"),
        ("glasses", "no", "24"),
    }


def test_json_adds_the_breakdowns_asked_for_to_the_usual_ones():
    content = json.loads(export(RESULTS, "json", ["glasses", "region"]))
    assert [each["by"] for each in content["breakdowns"]] == ["region", "glasses"]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1"])
def test_a_formula_stays_text_in_csv(name):
    (row,) = read_csv(export(score(run_of([game(name)])), "csv"))
    assert row["model"] == "'" + name.replace("\t", " ")


def test_markup_stays_text_in_markdown():
    text = export(score(run_of([game("<script>|*a*\n![x](http://y)")])), "markdown")
    assert r"| \<script\>\|\*a\* \!\[x\](http:\//y) | 1.000 |" in text


def test_no_games_export_in_every_format():
    results = score(run_of([]))
    assert json.loads(export(results, "json"))["tables"] == []
    assert read_csv(export(results, "csv")) == []
    assert "No game" in export(results, "markdown")
