"""The page's verdict and tables, in real browsers."""

from dataclasses import replace
from pathlib import Path

import pytest

import bench
from bench.records import YES, CardFacts, Vote
from bench.runs.pooling import load_run
from bench.scoring.narrowing import narrowed
from bench.scoring.results import score
from tests.made_up import ARENA, WHO, game, planned, played_run, run_of, turn
from tests.report.browsers import chromium_only
from tests.report.pages import (
    BASE,
    DESKTOP,
    PHONE,
    SMALL_PHONE,
    TUNED,
    WINNER,
    compared,
    tournament_page,
)

GAMES = ["Guess Who", "GuessArena", "Twenty Questions"]
STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_it_opens_on_the_verdict_and_each_games_leader_with_a_link_to_the_game(visit, size):
    page = visit(tournament_page(), size=size)
    assert page.in_view("#answer, #by-game a, #by-game p")
    said = page.texts("#answer, #by-game p")
    assert len(said) == 4 and all(it.startswith(f"{WINNER} is clearly ahead: +0.") for it in said)
    assert page.texts("#by-game a") == GAMES
    page.click("#by-game a", 2)
    assert page.in_view("#table-3 h3") and page.text("#table-3 h3") == "Twenty Questions: things"


def test_the_title_says_what_was_compared_and_baselines_are_counted_apart(visit):
    page = visit(played_run((WHO,), {"b": 0.9, "a": 0.5, "baseline/blind": 0.1}, rounds=2))
    assert page.text("h1") == "a and b at Guess Who"
    assert page.evaluate("document.title") == "a and b at Guess Who · guessbench"
    assert page.text("#played").startswith("32 games by 2 models, and 16 games by 1 baseline")


def test_against_a_base_leads_are_drawn_and_nothing_is_said_of_ranks(visit):
    run = played_run((WHO, ARENA), {"old": 0.6, "new": 0.9, "baseline/perfect": 1})
    page = visit(narrowed(planned(run), base="old"))
    assert page.text("h1") == "new against old at Guess Who and GuessArena"
    assert page.count("#summary .zero") == page.count("#table-1 > .scroll .zero") == 1
    assert "A rank such as" not in page.text("#results")


def test_an_unfinished_run_opens_on_how_far_it_has_got(visit):
    run = planned(played_run((WHO,), {"a": 0.9, "b": 0.5}, rounds=2))
    page = visit(replace(run, games=lambda: iter(list(run.games())[:-3])), size=SMALL_PHONE)
    assert page.texts("#answer, #results > .caution") == [
        "Unfinished, so nobody is ranked.",
        "This run is unfinished: 29 of 32 played.",
    ]
    assert page.in_view("#answer, #results > .caution")
    page.choose("#outcome", "unscored")
    assert page.text("#matches") == "5 games"


def test_a_comparison_opens_on_its_sentence_its_table_and_its_curve(visit):
    steps = {"checkpoint-100": (100, 0.5), "checkpoint-400": (400, 0.99), "mute": (None, 0)}
    run = compared(steps, best="checkpoint-400", tables=(WHO,))
    page = visit(run)
    assert page.text("#answer").startswith("Ship checkpoint-400: +0.")
    assert page.in_view("#answer, #candidates tbody th, #curve h4, #curve text")
    assert page.texts("#candidates .best th") == ["checkpoint-400"]
    assert page.texts("#curve .step") == ["100", "400"]
    assert page.text("#curve .best title, #curve .best text") == "best"
    assert "for want of a lead: 1 candidate" in page.text("#curve .note")

    def heights(selector):
        return page.each(selector, "node => [node.getBBox().y, node.getBBox().height]")

    ((zero, _),), ((_, band),) = heights("#curve .zero"), heights("#curve .margin")
    drawn = [
        (zero - y) * 0.1 / band for top, tall in heights("#curve .range") for y in (top + tall, top)
    ]
    first, second, _ = score(run).comparison.candidates
    assert drawn == pytest.approx([*first.interval, *second.interval], abs=0.01)
    assert "The command below is no comparison" in page.text("#repeat")


def test_an_unfinished_comparison_has_no_verdict_and_no_curve(visit):
    run = compared({"checkpoint-1": (1, 0.9)}, rounds=2, tables=(ARENA,), finished=False)
    page = visit(run)
    assert page.text("#answer").startswith("No verdict yet") and not page.count("#curve")
    page = visit(replace(run, games=lambda: iter(())))
    assert page.text("#candidates tbody th") == "checkpoint-1"


def test_sixty_candidates_leave_the_table_short_and_are_all_in_the_curve(visit):
    steps = {f"{run}/checkpoint-{n}": (n, 0.5 + n / 70) for run in "ab" for n in range(1, 31)}
    page = visit(compared(steps, best="b/checkpoint-2", rounds=5, tables=(ARENA,)), size=PHONE)
    assert page.count("#candidates tbody tr") == 8
    assert page.texts("#candidates .best th") == ["b/checkpoint-2"]
    assert page.count("#summary details tbody tr") == page.count("#curve circle") == 60
    assert page.texts("#curve .legend li")[:2] == ["a/checkpoint-N", "b/checkpoint-N"]


@chromium_only
def test_the_page_that_compare_leaves_opens_on_its_answer(visit, server):
    Path("terms.txt").write_text("\n".join(f"term {letter * 3}" for letter in "abcd"))
    table = {"game": "guess-arena", "deck": "terms.txt", "judge": server.model("judge")}
    table |= {"moves": "free", "max_rounds": 6, "out": "run"}
    bench.compare(server.model("player"), server.model("rival"), **table)
    page = visit(Path("run/report.html").read_text())
    assert page.text("h1") == "rival against player at GuessArena"
    assert page.text("#answer").startswith("Undecided after 6 rounds: rival is")
    assert page.texts("#candidates tbody th") == ["rival"] and not page.count("#curve")


@pytest.mark.parametrize("size", [PHONE, SMALL_PHONE])
def test_on_a_phone_no_table_is_cut_off_and_the_main_figure_is_beside_the_name(visit, size):
    page = visit(tournament_page(), size=size)
    page.unfold()
    wider = page.each("html, .scroll, th, td", "node => node.scrollWidth - node.clientWidth")
    assert page.count(".scroll") > 18 and max(wider) <= 1
    page.evaluate("document.querySelector('#table-2').scrollIntoView()")
    first = "#table-2 > .scroll tr:first-child"
    assert page.in_view(f"{first} :is(.model, .main)") and page.text(f"{first} .model") == WINNER
    assert page.each(f"{first} .main", "node => node.dataset.title") == ["Score"]


def test_a_name_stays_in_view_while_a_wide_table_scrolls(visit):
    page = visit(tournament_page(), "#table-2", size=(800, 650))
    assert page.each("#table-2 > .scroll", "node => (node.scrollLeft = 999, node.scrollLeft)") > [0]
    assert page.in_view("#table-2 > .scroll .model")


@pytest.mark.parametrize("size", [DESKTOP, SMALL_PHONE])
def test_no_part_of_a_long_name_is_cut(visit, size):
    page = visit(tournament_page(), f"#model={TUNED}", size=size)
    page.unfold()
    page.click("#next")
    assert {len(name) for name in (WINNER, TUNED, BASE)} == {50}
    assert page.texts("#model + span, #rival + span, .side h4") == [TUNED, WINNER, TUNED, WINNER]
    cut = """node => node.textContent.includes('acme') && node.scrollWidth > node.clientWidth + 1
        && getComputedStyle(node).display !== 'inline' && node.outerHTML"""
    assert not any(page.each("main :not(select, option, svg *, #games *)", cut))


@pytest.mark.parametrize(
    ("heading", "meaning"),
    [
        ("E", "E, the share solved"),
        ("F", "F, speed"),
        ("K", "K, which is 1 unless"),
        ("Rating", "TrueSkill from duels"),
        ("Kappa", "chance"),
    ],
)
def test_jargon_is_explained_at_its_heading_and_under_its_table(visit, heading, meaning):
    page = visit(played_run((WHO, ARENA), rounds=1))
    assert any(meaning in note for note in page.texts(".scroll ~ .note"))
    page.click(".term", page.each(".term", "node => node.textContent").index(heading))
    assert meaning in page.text("[popover]") and page.in_view(":popover-open")
    page.press("Escape")
    assert page.texts("[popover]") == []


def test_intervals_are_drawn_where_they_lie(visit):
    run = played_run((WHO,))
    page = visit(run)
    track, found = (
        page.each(f".leaderboard {line}", "l => [l.x1, l.x2].map(x => x.baseVal.value)")[1]
        for line in (".track", ".range")
    )
    interval = score(run).tables[0].rows[1].interval
    assert [x / track[1] for x in found] == pytest.approx(interval, abs=1e-3)


def test_markup_in_any_name_or_reply_stays_text(visit):
    markup = """</script><!--<marquee class="x">'{{ 1 + 1 }}"""
    moves = [turn(question=markup, reasoning=markup, votes=(Vote(markup, YES),), board=(markup,))]
    table = WHO._replace(deck=markup)
    run = run_of([game(markup, table=table, turns=moves, secret=markup, board=(markup, "other"))])
    cards = dict.fromkeys((markup, "other"), CardFacts({"region": markup}, None))
    facts = {"name": markup, "folders": (markup,), "manifest": {"suite": {markup: [markup]}}}
    page = visit(replace(run, decks={markup: cards}, **facts))
    page.unfold()
    page.click("#next")
    for place in ("h1", "#answer", "#played", "th.model", "th.group", ".question", ".reasoning"):
        assert markup in page.texts(place)[0]
    assert page.texts(".card")[0] == page.texts("dt")[0] == markup
    assert not page.count("marquee")
    page = visit(compared({f"{markup}{n}": (n, 0.9) for n in (1, 2)}, rounds=5, tables=(ARENA,)))
    assert page.texts("#curve li")[0] == f"{markup}N" and not page.count("marquee")


@chromium_only
def test_the_page_follows_the_readers_light_or_dark(visit):
    page = visit(run_of([game()]))
    for scheme, colour in (("dark", "rgb(17, 19, 23)"), ("light", "rgb(245, 245, 242)")):
        page.page.emulate_media(color_scheme=scheme)
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == colour


def test_the_command_to_repeat_a_run_can_be_pasted(visit):
    page = visit(run_of([], folders=("my runs/a",)))
    assert page.text("pre") == "python -m bench run 'my runs/a/manifest.json' --out NEW"
    assert page.text("#answer") == "No game has finished yet."


@pytest.mark.parametrize("name", sorted(folder.name for folder in STORED.iterdir()))
def test_a_stored_run_opens_on_its_verdict_and_is_replayed(visit, name):
    page = visit(load_run([STORED / name]))
    assert page.in_view("#answer") and page.texts(".log li") and page.texts("#terms .secret")
    assert "Seconds" not in page.text("main")
