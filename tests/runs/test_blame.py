"""A judge's fault is never the player's, and what cannot be compared is not ranked."""

import json
import zlib
from pathlib import Path

import pytest

import bench
from bench.judging.known import written_questions
from bench.languages.language import language_names
from tests.commands import command, games, rows
from tests.scripted import read_prompt, sensible

OTHER = {"Yes": "No", "No": "Yes"}


def judging(verdict):
    """Answers with `verdict(step, text, the right answer)` for the text judges' prompts."""

    def answer(asked):
        judged = read_prompt(asked.texts[-1])
        return verdict(judged[0], judged[2], sensible(asked)) if judged else sensible(asked)

    return answer


def one_in(times, text):
    return zlib.crc32(text.encode()) % times == 0


@pytest.mark.parametrize("language", language_names())
def test_the_check_covers_each_step_in_the_language_of_play(server, arena, language):
    results = arena(game="twenty-questions", language=language, max_turns=1)
    checks = {check["step"]: check["items"] for check in results["judge_checks"]}
    assert checks == {"true": 120, "fair": 60, "same": 60}
    audits = map(json.loads, Path("run/checks.jsonl").read_text().splitlines())
    asked = {item["question"] for audit in audits for item in audit["items"]}
    assert asked >= {each.question for each in written_questions("true", language)}
    assert language == "english" or not asked & {
        q.question for q in written_questions("true", "english")
    }


def test_a_judge_that_errs_on_three_questions_in_ten_is_refused(server, arena):
    def errs(step, text, right):
        return OTHER[right] if step == "true" and zlib.crc32(text.encode()) % 10 < 3 else right

    server.answer = judging(errs)
    with pytest.raises(bench.UserError, match=r"judge fails its check.*needs 80%"):
        arena()
    assert not Path("run/games.jsonl").exists()


def test_a_judge_that_slips_into_a_win_one_time_in_five_is_refused(server, arena):
    server.answer = judging(
        lambda step, text, right: "Yes" if step == "same" and one_in(5, text) else right
    )
    with pytest.raises(bench.UserError, match=r"gave the win to \d+ of 40 wrong guesses"):
        arena(game="twenty-questions")


@pytest.mark.parametrize("word", ["Meaning", "Spelling"])
def test_a_judge_too_small_for_fairness_sits_that_step_out_and_nobody_is_ranked(
    server, arena, word
):
    server.answer = judging(lambda step, text, right: word if step == "fair" else right)
    for options in ({"rounds": 5}, {"rounds": 6, "skip_judge_check": True}):
        results = arena(**options)
        assert rows(results)["player"]["rank"] is None
        assert "judge: it stopped" in results["tables"][0]["notes"][0]
    assert not any(turn["fair_votes"] for game in games("run").values() for turn in game["turns"])


def test_one_able_judge_of_fairness_is_enough(server, arena):
    weak = judging(lambda step, text, right: "Spelling" if step == "fair" else right)
    server.answer = lambda asked: (weak if asked.model == "judge" else sensible)(asked)
    results = arena(rounds=5, judge=[server.model("judge"), server.model("judge2")])
    turns = [turn for game in games("run").values() for turn in game["turns"]]
    assert rows(results)["player"]["rank"] == "1"
    assert {vote["judge"] for turn in turns for vote in turn["fair_votes"]} == {"judge2"}


@pytest.mark.parametrize("word", ["Invalid", "Spelling"])
def test_a_judge_that_passes_and_then_refuses_everything_is_named(server, arena, word):
    server.answer = judging(
        lambda step, text, right: word if "topic" in text or "agriculture" in text else right
    )
    results = arena(rounds=5)
    player = rows(results)["player"]
    assert player["rank"] is None and "wasted_turns" not in player["diagnosis"]["losses"]
    assert "the judges (judge) gave no verdict" in results["tables"][0]["notes"][0]


def test_the_limit_on_unjudged_moves_holds_for_each_player(server, arena):
    def answer(asked):
        if asked.model == "rival" and not asked.is_probe and len(asked.texts) == 1:
            return "Is it a mumble?"
        return "Hmm" if "mumble?" in asked.texts[-1] else sensible(asked)

    server.answer = answer
    found = rows(arena(rounds=5, model=[server.model(name) for name in ("player", "rival")]))
    assert (found["player"]["rank"], found["rival"]["rank"]) == ("1", None)


def test_players_who_face_different_panels_are_not_ranked_against_each_other(server, arena):
    both = [server.model("player"), server.model("rival")]
    results = arena(rounds=5, model=[*both, server.model("model")], judge=both)
    ranks = {model: row["rank"] for model, row in rows(results).items()}
    assert ranks == {"model": "1", "player": None, "rival": None}
    assert results["tables"][0]["differences"] == []


def test_temperature_zero_on_a_listed_deck_is_ranked(arena):
    assert rows(arena(rounds=6, temperature=0))["player"]["rank"] == "1"


def test_referees_who_fail_in_play_mislead_nobody_but_cost_the_ranks(server, arena):
    def play(out):
        return arena(deck="classic", moves="guided", rounds=5, skip_judge_check=True, out=out)

    def known(out):
        first = (game["turns"][0] for game in games(out).values())
        return [(turn["answer"], turn["board"]) for turn in first if turn["decided_by"] == "deck"]

    [sound] = play("sound")["tables"]
    server.answer = lambda asked: "Yes" if asked.model == "judge" else sensible(asked)
    [failed] = play("failed")["tables"]
    assert sorted(known("failed")) == sorted(known("sound")) != []
    assert (sound["rows"][0]["rank"], sound["in_play"]["judges"][0]["accuracy"]) == ("1", 1)
    assert failed["rows"][0]["rank"] is None and "in play, the judges (judge)" in failed["notes"][0]
    assert "The judges in play" in command("report", "failed").stdout
    assert "The judges in play" in Path("failed/report.html").read_text()


def test_a_report_says_where_the_judges_errors_cannot_be_known(arena):
    arena()
    assert "cannot be known for GuessArena" in " ".join(command("report", "run").stdout.split())


def test_an_audit_of_labels_gives_what_a_player_would_hear(server):
    Path("labels.csv").write_text(
        "secret,question,answer\ncat,Is it a cat?,End\ncat,Is the name a long one?,Invalid\n"
        "cat,Is it a moggy?,End\ncat,Is it alive?,Yes\ncat,Is it a fruit?,No\n"
    )
    server.answer = judging(lambda step, text, right: right if step == "fair" else "Yes")
    done = command(
        "audit", f"--judge={server.model('judge')}", "--labels=labels.csv", "--format=json"
    )
    found = json.loads(done.stdout)
    assert (found["judges"][0]["right"], found["worst_misses"][0]["question"]) == (
        4,
        "Is it a fruit?",
    )


def test_a_judge_that_refuses_every_real_question_costs_the_ranks(server, arena):
    server.answer = judging(lambda step, text, right: "Order" if "topic" in text else right)
    [table] = arena(rounds=5)["tables"]
    assert table["rows"][0]["rank"] is None and "(judge) refused most" in table["notes"][0]
