"""The page in a real browser. Every test also fails on a console error or a request."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import bench
from bench.games.catalogue import GAMES
from bench.records import NO, YES, CardFacts, Vote
from bench.report.page import render_page
from bench.runs.pooling import load_run
from bench.scoring.results import score
from tests.made_up import ARENA, NAMES, TWENTY, WHO, game, played_run, run_of, turn

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
VOTES = (Vote("ann", YES, {YES: 0.9}), Vote("bob", NO, {NO: 0.6}), Vote("cy", YES))
FINDER = game("finder", 1, 0, "solved", [turn(board=NAMES[:n]) for n in (12, 3, 1)])
FLIPPER = game(
    "flipper",
    1,
    1,
    "wrong_guess",
    [turn(board=NAMES[:6], votes=VOTES), turn(board=NAMES[2:3], own_look=NO)],
)


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if path is None:
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    file, problems, pages = tmp_path / "report.html", [], []

    def note_request(request):
        if not request.url.startswith(("data:", file.as_uri())):
            problems.append(request.url)

    def open_page(run, fragment="", **options):
        file.write_text(render_page(run, score(run)), encoding="utf-8")
        pages.append(page := browser.new_page(**options))
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", note_request)
        page.goto(file.as_uri() + fragment)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert problems == []


def standing(page):
    return [side.locator(".card:not(.down)").count() for side in page.locator(".side").all()]


def test_the_report_of_a_run_that_was_played_opens_and_steps(visit, server):
    models = [server.model("player"), server.model("rival")]
    # Playwright's own event loop is running here, as a notebook's would be.
    played = {"game": list(GAMES), "deck": "classic", "rounds": 1, "max_turns": 6}
    bench.run("gpu", model=models, judge=server.model("judge"), out="run", **played)
    page = visit(load_run([Path("run")]))
    expect(page.locator(".card img")).to_have_count(48)
    page.locator("#viewer").scroll_into_view_if_needed()
    assert standing(page) == [24, 24]
    for _ in range(4):
        page.keyboard.press("ArrowRight")
    assert max(standing(page)) < 24


def test_arrow_keys_step_through_a_duel_in_alternate_turns(visit):
    page = visit(run_of([FINDER, FLIPPER]), f"#game={FINDER.id}")
    expect(page.locator("#verdict")).to_contain_text("finder wins: it found its secret after")
    expect(page.locator(".card img")).to_have_count(48)
    boards = [standing(page)]
    for key in ["ArrowRight"] * 6 + ["ArrowLeft"]:
        page.keyboard.press(key)
        boards.append(standing(page))
    assert boards == [[24, 24], [12, 24], [12, 6], [3, 6], [3, 1], [1, 1], [1, 1], [3, 1]]


def test_a_duel_shows_each_vote_and_the_turn_that_flipped_the_secret(visit):
    page = visit(run_of([FINDER, FLIPPER]), f"#game={FLIPPER.id}&step=1")
    expect(page.locator(".vote")).to_have_text(["ann: Yes 90%", "bob: No 60%", "cy: Yes"])
    expect(page.locator(".card.secret.down")).to_have_count(0)
    page.locator(".log .fatal").click()
    expect(page.locator(".now .alarm")).to_have_text(
        "Flipped the secret: its own look at Beo said No."
    )
    expect(page.locator(".card.secret.down")).to_have_text("Beo")


def test_the_address_leads_back_to_the_same_turn_of_the_same_duel(visit):
    page = visit(run_of([FINDER, FLIPPER]))
    page.get_by_role("link", name="Swap who starts").click()
    expect(page.locator(".side h4")).to_have_text(["flipper", "finder"])
    page.get_by_label("Next turn").click()
    page.reload()
    expect(page.locator(".side h4")).to_have_text(["flipper", "finder"])
    assert standing(page) == [6, 24]


def test_a_link_to_a_game_outside_the_page_says_so(visit):
    page = visit(run_of([FINDER]), "#game=missing")
    expect(page.locator("#matches")).to_contain_text("not in this page")


@pytest.mark.parametrize(
    ("table", "name"), [(ARENA, "GuessArena: finance"), (TWENTY, "Twenty Questions: things")]
)
def test_text_games_are_found_by_the_filters_and_replayed(visit, table, name):
    run = played_run()
    wanted = [g for g in run.games() if (g.table, g.model, g.outcome) == (table, "weak", "solved")]
    page = visit(run)
    for field, value in (("#table", name), ("#model", "weak"), ("#outcome", "solved")):
        page.select_option(field, value)
    expect(page.locator("#games a")).to_have_count(len(wanted))
    page.locator("#games a").nth(1).click()
    expect(page.locator(".side header p")).to_have_text(f"The secret is {wanted[1].secret}")
    page.locator(".log li").last.click()
    expect(page.locator(".now .question")).to_have_text(f"Guess: {wanted[1].secret}")
    expect(page.locator(".now .won")).to_contain_text("Solved after")


def test_markup_in_any_name_or_reply_stays_text(visit):
    markup = """</script><!--<marquee class="x">'{{ 1 + 1 }}"""
    moves = [turn(question=markup, reasoning=markup, votes=(Vote(markup, YES),), board=(markup,))]
    table = WHO._replace(deck=markup)
    run = run_of([game(markup, table=table, turns=moves, secret=markup, board=(markup, "other"))])
    cards = dict.fromkeys((markup, "other"), CardFacts({"region": markup}, None))
    facts = {"name": markup, "folders": (markup,), "manifest": {"suite": {markup: [markup]}}}
    page = visit(replace(run, decks={markup: cards}, **facts))
    page.get_by_label("Next turn").click()
    for place in (
        "h1",
        ".leaderboard th.model",
        "th.group",
        ".question",
        ".reasoning",
        ".card",
        "dt",
    ):
        expect(page.locator(place).first).to_have_text(markup)
    expect(page.locator("marquee")).to_have_count(0)


def test_intervals_are_drawn_where_they_lie(visit):
    run = played_run((WHO,))
    row = score(run).tables[0].rows[1]
    drawing = visit(run).locator(".leaderboard .drawn svg").nth(1)
    track, found = (
        drawing.locator(line).evaluate("l => [l.x1, l.x2].map(x => x.baseVal.value)")
        for line in (".track", ".range")
    )
    assert [x / track[1] for x in found] == pytest.approx(row.interval, abs=1e-3)


def test_a_phone_needs_no_sideways_scrolling(visit):
    skills = {"an-organisation/A-Very-Long-Model-Name-235B-A22B": 0.9, "b": 0.6}
    page = visit(played_run(skills=skills), viewport={"width": 360, "height": 740})
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert page.locator("html").evaluate("html => html.scrollWidth") == 360


def test_the_page_follows_the_readers_light_or_dark(visit):
    page = visit(run_of([FINDER]), color_scheme="light")
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 245, 242)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 19, 23)")


def test_the_command_to_repeat_a_run_can_be_pasted(visit):
    page = visit(run_of([], folders=("my runs/a",)))
    expect(page.locator("pre")).to_have_text(
        "python -m bench run 'my runs/a/manifest.json' --out NEW"
    )
    expect(page.locator("#results")).to_contain_text("No game has finished")


def test_baselines_alone_are_replayed_without_a_duel(visit):
    page = visit(played_run((WHO,), {"baseline/perfect": 1, "baseline/blind": 0.1}, rounds=1))
    expect(page.locator(".side")).to_have_count(1)
    expect(page.locator("#swap")).to_be_hidden()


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
    expect(page.locator(".leaderboard")).to_contain_text("Answers heard")
    page.locator("#next").click()
    expect(page.locator(".side")).to_have_count(2 if duels else 1)
    expect(page.locator("#sides")).to_contain_text("Does it have to do with topic")
