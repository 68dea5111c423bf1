"""The page's replays, in real browsers."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

import bench
from bench.games.catalogue import GAMES
from bench.records import NO, YES, Vote
from bench.runs.pooling import load_run
from tests.made_up import ARENA, NAMES, TERMS, TWENTY, WHO, game, played_run, run_of, turn
from tests.report.browsers import chromium_only
from tests.report.pages import DESKTOP, SMALL_PHONE, TUNED, tournament, tournament_page

VOTES = (Vote("ann", YES, {YES: 0.9}), Vote("bob", NO, {NO: 0.6}), Vote("cy", YES))
FINDER = game("finder", 1, 0, "solved", [turn(board=NAMES[:n]) for n in (12, 3, 1)])
FLIPPER = game(
    "flipper",
    1,
    1,
    "wrong_guess",
    [turn(board=NAMES[:6], votes=VOTES), turn(board=NAMES[2:3], own_look=NO)],
)
DUEL = run_of([FINDER, FLIPPER])


def standing(page):
    return page.each(".side", "side => side.querySelectorAll('.card:not(.down)').length")


def listed(page):
    return page.each("#games a", "anchor => anchor.dataset.id")


def filters(page):
    return page.each(".filters select", "select => select.value")


@chromium_only
def test_the_report_of_a_run_that_was_played_opens_and_steps(visit, server):
    models = [server.model("player"), server.model("rival")]
    # Playwright's own event loop is running here, as a notebook's would be.
    played = {"game": list(GAMES), "deck": "classic", "rounds": 1, "max_turns": 6}
    bench.run("gpu", model=models, judge=server.model("judge"), out="run", **played)
    page = visit(Path("run/report.html").read_text(), "#replays")
    assert page.count(".card img") == 48 and standing(page) == [24, 24]
    page.press(*["ArrowRight"] * 4)
    assert max(standing(page)) < 24


def test_arrow_keys_step_through_a_duel_in_alternate_turns(visit):
    page = visit(DUEL, f"#game={FINDER.id}")
    assert "finder wins: it found its secret after" in page.text("#verdict")
    assert page.each(".card img", "picture => picture.naturalWidth") == [8] * 48
    boards = [standing(page)]
    for key in ["ArrowRight"] * 6 + ["ArrowLeft"]:
        page.press(key)
        boards.append(standing(page))
    assert boards == [[24, 24], [12, 24], [12, 6], [3, 6], [3, 1], [1, 1], [1, 1], [3, 1]]


def test_a_duel_shows_each_vote_and_the_turn_that_flipped_the_secret(visit):
    page = visit(DUEL, f"#game={FLIPPER.id}&step=1")
    assert page.texts(".vote") == ["ann: Yes 90%", "bob: No 60%", "cy: Yes"]
    assert not page.count(".card.secret.down")
    page.click(".log .fatal")
    assert page.text("#now .alarm") == "Flipped the secret: its own look at Beo said No."
    assert page.text(".card.secret.down") == "Beo"


@pytest.mark.parametrize("size", [DESKTOP, SMALL_PHONE])
def test_buttons_question_and_split_votes_are_in_view_together_at_every_step(visit, size):
    def is_split(each):
        return any(len({vote.answer for vote in move.votes}) > 1 for move in each.turns)

    split = next(g for g in tournament().games() if g.model == TUNED and is_split(g))
    page = visit(tournament_page(), f"#game={split.id}", size=size)
    stage, votes = "#back, #next, #now .question, #now .answer, #now .vote", set()
    for _ in range(page.count(".log li")):
        page.click("#next")
        assert page.in_view(stage)
        votes.add((page.count(".vote.Yes"), page.count(".vote.No")))
    assert votes & {(1, 2), (2, 1)}
    page.click(".log li")
    assert page.in_view(stage) and page.text("#position").startswith("1 of")


def test_each_count_of_losses_links_to_its_games_and_says_how_many_the_page_holds(visit):
    page = visit(tournament_page())
    page.unfold()
    links = page.each(".losses td a", "a => [a.parentElement.dataset.title, a.textContent]")
    causes = {cause: place for place, (cause, _) in enumerate(links)}
    assert len(causes) >= 5
    for cause, place in causes.items():
        page.click(".losses td a", place)
        held, total = len(listed(page)), links[place][1]
        said = f"{held} of the {total} (is|are) in this page|{total} games?"
        assert held and re.fullmatch(said, page.text("#matches")) and page.in_view("#matches")
        assert (held < int(total)) == (" of the " in page.text("#matches"))
        named = set(page.each("#games span", "node => node.textContent"))
        assert named == {cause} or (cause == "Lost" and "Solved" not in named)


def test_a_cause_opens_on_the_turn_that_lost_the_game(visit):
    page = visit(DUEL)
    page.click(".losses td a", -1)
    assert listed(page) == [FLIPPER.id] and page.in_view("#now .alarm")


@pytest.mark.parametrize("then", ["", "#judges"])
def test_back_from_another_page_gives_the_same_list(visit, then):
    page = visit(played_run(rounds=2))
    everything = listed(page)
    page.choose("#model", "weak")
    page.choose("#outcome", "solved")
    some = listed(page)
    if then:
        page.click(f"nav a[href='{then}']")
    page.goto("about:blank")
    page.back()
    assert filters(page) == ["", "weak", "solved"] and listed(page) == some != everything
    page.reload()
    assert filters(page) == ["", "weak", "solved"] and listed(page) == some


def test_back_from_a_filter_gives_the_linked_turn(visit):
    page = visit(DUEL, f"#game={FLIPPER.id}&step=3")
    page.choose("#model", "finder")
    assert page.texts(".side h4") == ["finder", "flipper"]
    page.back()
    assert page.texts(".side h4") == ["flipper", "finder"] and standing(page) == [1, 12]
    assert filters(page) == ["", "", ""] and page.in_view("#now .question")


def test_the_address_leads_back_to_the_same_turn_of_the_same_duel(visit):
    page = visit(DUEL)
    page.click("#swap")
    page.click("#next")
    page.reload()
    assert page.texts(".side h4") == ["flipper", "finder"] and standing(page) == [6, 24]


@pytest.mark.parametrize(
    ("fragment", "quoted"),
    [
        ("#game=guess-who.faces.r9.s0", "guess-who.faces.r9.s0"),
        (f"#game={FINDER.id}&vs=gone", "gone"),
        ("#game=it's+$HOME", r"'it'\''s $HOME'"),
    ],
)
def test_a_link_to_a_game_outside_the_page_shows_no_other_and_gives_the_command(
    visit, fragment, quoted
):
    page = visit(replace(DUEL, folders=("my runs/a",)), fragment, size=SMALL_PHONE)
    assert "not in this page" in page.text("#missing") and page.in_view("#missing pre")
    assert page.text("#missing pre") == f"python -m bench replay 'my runs/a' {quoted}"
    assert page.texts("#viewer") == []
    page.click("#games a")
    assert page.texts("#missing") == [] and page.in_view("#next")


def test_the_list_is_one_tab_stop_and_the_arrows_move_in_it(visit):
    page = visit(tournament_page(), "#replays")
    page.evaluate("document.querySelector('#outcome').focus()")
    page.press("Tab", "ArrowDown", "ArrowDown", "ArrowUp")
    assert page.each("[aria-current]:focus", "anchor => anchor.dataset.id") == listed(page)[1:2]
    assert page.texts(".side h4")[0] == TUNED
    page.press("Tab")
    assert len(listed(page)) > 1_000 and page.evaluate("document.activeElement.id") == "back"


@pytest.mark.parametrize(
    ("table", "name", "terms"),
    [(ARENA, "GuessArena: finance", TERMS), (TWENTY, "Twenty Questions: things", ())],
)
def test_a_text_game_opens_on_its_whole_dialogue_and_any_list(visit, table, name, terms):
    run = played_run(rounds=2)
    wanted = [g for g in run.games() if (g.table, g.model, g.outcome) == (table, "weak", "solved")]
    page = visit(run)
    for field, value in (("#table", name), ("#model", "weak"), ("#outcome", "solved")):
        page.choose(field, value)
    assert listed(page) == [each.id for each in wanted]
    page.click("#games a", 1)
    secret, turns = wanted[1].secret, wanted[1].turns
    assert page.texts(".log li:not(.ahead) bdi") == [each.question for each in turns]
    assert page.text("#now .question") == f"Guess: {secret}"
    assert page.text(".ending").startswith("Solved after")
    assert page.texts("#terms li") == [*terms]
    assert page.texts("#terms .secret") == [term for term in terms if term == secret]


def test_baselines_alone_are_replayed_without_a_duel(visit):
    page = visit(played_run((WHO,), {"baseline/perfect": 1, "baseline/blind": 0.1}, rounds=1))
    assert page.count(".side") == 1 and page.texts("#swap") == []


@chromium_only
@pytest.mark.parametrize("duels", [False, True])
def test_a_game_from_outside_is_replayed_without_its_file(visit, server, duels):
    example = (Path(__file__).parents[2] / "docs/examples/own_game.py").read_text()
    Path("mine.py").write_text(example.replace("listed=True", f"listed=True, {duels=}"))
    models = {
        "model": [server.model("player"), server.model("rival")],
        "judge": server.model("judge"),
    }
    bench.run("gpu", game="mine.py", **models, rounds=1, out="run")
    Path("mine.py").unlink()
    page = visit(load_run([Path("run")]))
    assert "Answers heard" in page.text(".leaderboard")
    assert page.count(".side") == (2 if duels else 1)
    assert "Does it have to do with topic" in page.text("#sides")
