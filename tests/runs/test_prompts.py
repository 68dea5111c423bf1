"""Prompts, languages and system prompts of the user's own."""

import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
import tomli_w
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

import bench
from bench.games.catalogue import GAMES
from bench.languages import language
from bench.prompts import check_template, render
from bench.runs.changed_prompts import all_prompts
from tests.commands import command, editing, games, reported, rows
from tests.scripted import read_prompt, sensible

SHIPPED = Path(language.__file__).parent
OPENING = "Pick from these.\n{% for name in names %}\n- {{ name }}\n{% endfor %}"
SYSTEM = "You are a detective."


def prompts(game="guess-arena", language="english", **templates):
    Path("mine.toml").write_text(tomli_w.dumps({game: {language: templates}}))
    return "mine.toml"


def welsh(old="", new="", name="welsh"):
    text = (SHIPPED / "english.toml").read_text()
    assert old in text
    Path(f"{name}.toml").write_text(text.replace(old, new).replace('"Yes."', '"Ie."'))
    return f"./{name}.toml"


def real(server, name="player"):
    return [asked for asked in server.asked if asked.model == name and not asked.is_probe]


@pytest.mark.parametrize("name", language.language_names())
def test_every_standard_prompt_is_printed_as_it_is(name):
    printed = tomllib.loads(all_prompts([], [name]))
    for game in GAMES.values():
        spoken = language.load_language(name if game.is_translated else "english")
        assert printed[game.name] == {spoken.name: game.standard_prompts(spoken)}


def test_the_printed_prompts_are_the_standard_ones(arena):
    Path("all.toml").write_text(command("prompts").stdout.replace("\n", "\r\n"), newline="")
    arena(out="standard")
    arena(prompts="all.toml")
    assert games("run") == games("standard") and "prompts" not in reported("run")["tables"][0]


def test_changed_prompts_are_played_marked_kept_and_never_share_a_table(arena, server):
    arena(out="standard")
    server.asked.clear()
    arena(prompts=prompts(opening=OPENING))
    assert all(asked.texts[0].startswith("Pick from these.\n- term") for asked in real(server))
    with pytest.raises(bench.UserError, match="changed prompts was"):
        arena(prompts="mine.toml", out="standard")
    Path("mine.toml").unlink()
    standard, changed = reported("run", "standard")["tables"]
    assert [table["rows"][0]["games"] for table in (standard, changed)] == [8, 8]
    mark = f"changed prompts {changed['prompts']}"
    assert mark in command("report", "run").stdout and mark in Path("run/report.html").read_text()
    assert mark in command("replay", "run", next(iter(games("run")))).stdout
    assert changed["prompts"] in command("report", "run", "--format=csv").stdout
    bench.run("run", out="again")
    assert games("again") == games("run")


@pytest.mark.parametrize(
    ("game", "name"),
    [
        (g.name, name)
        for g in GAMES.values()
        for name in g.standard_prompts(language.load_language("english"))
        if name != "general_questions"
    ],
)
def test_each_prompt_that_is_printed_can_be_replaced(arena, server, game, name):
    standard = GAMES[game].standard_prompts(language.load_language("english"))[name]
    options = {"deck": GAMES[game].decks[0], "game": game, "max_turns": 2, "secrets": 2}
    options |= {"strategy": "cot"} if name == "reason_first" else {}
    arena(prompts=prompts(game, **{name: f"Mind you.\n{standard}"}), **options)
    assert any("Mind you." in text for asked in server.asked for text in asked.texts)


def test_the_judge_check_uses_the_changed_prompt(arena):
    with pytest.raises(bench.UserError, match=r"check on guess-arena in English, changed prompts"):
        arena(prompts=prompts(judge="Question about not {{ secret }}: {{ question }}"))


@pytest.mark.parametrize(
    ("section", "templates", "message"),
    [
        ({}, {"openning": "x"}, "Unknown prompt 'openning'"),
        ({}, {"opening": "{% if knowledge %}{{ nmes }}{% endif %}"}, "variable 'nmes'"),
        ({}, {"opening": "{{ secret }}"}, "variable 'secret'"),
        ({"game": "twenty-questions"}, {"opening": "{{ names }}"}, "variable 'names'"),
        ({}, {"opening": "{% if knowledge %}{{ names | jion }}{% endif %}"}, "jion"),
        ({}, {"opening": "{% for n in names %}{{ loop.idx }}{% endfor %}"}, "idx"),
        ({}, {"opening": "{{ names"}, "opening, line 1"),
        ({}, {"opening": " "}, "not an empty one"),
        ({}, {"opening": 3}, "has to be a text"),
        ({}, {"opening": "{{ names.__class__ }}"}, "__class__"),
        ({}, {"opening": "{{ names['__class__'] }}"}, "unsafe"),
        ({}, {"opening": "{{ names.pop() }}"}, "unsafe"),
        ({}, {"opening": "{{ names | random }}"}, "random"),
        ({}, {"opening": "{{ 'a' * 9 ** 9 ** 9 }}"}, "too large"),
        ({}, {"last_turn": "{% include '.env' %}"}, "fails"),
        ({}, {"judge": "{{ secret + 1 }}{{ question }}"}, "fails"),
        ({}, {"judge": "{{ question }}"}, "has to use {{ secret }}"),
        ({}, {"opening": "{{ names | map('upper') }}"}, "unfinished filter"),
        ({}, {"opening": "{% for a in names %}{% for b in a %}{% endfor %}{% endfor %}"}, "loop"),
        ({"game": "guess-arean"}, {"opening": "x"}, "Unknown game"),
        ({"language": "frnch"}, {"opening": "x"}, "Unknown language"),
        ({"language": "french"}, {"opening": "x"}, "plays no such table"),
        ({"game": "guess-who", "language": "french"}, {"move": "x"}, "played in English"),
    ],
)
def test_a_mistake_is_refused_before_any_request(arena, server, section, templates, message):
    with pytest.raises(bench.UserError, match=message):
        arena(prompts=prompts(**section, **templates))
    assert not server.asked and not Path("run").exists()


@given(
    st.lists(
        st.sampled_from(
            [
                "{{",
                "}}",
                "{%",
                "%}",
                "names",
                "|",
                ".",
                "if",
                "endif",
                "for",
                "in",
                "(",
                ")",
                "9",
                "*",
                "'",
                "[",
                "]",
                "join",
                " ",
            ]
        )
    )
)
def test_any_template_renders_or_gets_a_sentence(parts):
    with suppress(bench.UserError):
        check_template(template := "".join(parts), "{{ names }}", "mine")
        assert isinstance(render(template, names=["a"]), str)


def test_no_gain_is_shown_from_knowledge_that_is_never_sent(arena):
    with pytest.raises(bench.UserError, match=r"has to use \{\{ knowledge"):
        arena(deck="finance", strategy=["basic", "knowledge"], prompts=prompts(opening=OPENING))


def test_a_suite_names_its_prompts_and_languages_beside_itself(server, tmp_path, monkeypatch):
    prompts(language="welsh", opening=OPENING)
    keys = f'prompts = "mine.toml"\nlanguages = ["{welsh()}"]\nsystem = "{SYSTEM}"\nrounds = 1'
    Path("suite.toml").write_text(f'{keys}\n[guess-arena]\ndecks = ["finance"]')
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    bench.run("../suite.toml", model=server.model("player"), judge=server.model("judge"))
    assert {(asked.system, asked.texts[0][:4]) for asked in real(server)} == {(SYSTEM, "Pick")}


def test_a_language_from_a_file_is_played_and_repeated_without_it(arena, server):
    [table] = arena(language=welsh("|so|ok", "|felly|so|ok"))["tables"]
    assert table["language"] == "welsh" and table["prompts"]
    assert any("Ie." in asked.texts for asked in real(server))
    Path("welsh.toml").unlink()
    bench.run("run", out="again")
    assert games("again") == games("run")


def test_a_game_hashes_only_the_words_that_it_uses(arena):
    text = (SHIPPED / "french.toml").read_text()
    Path("french.toml").write_text(
        text.replace('twenty_questions = """', 'twenty_questions = """Hé ! ')
    )
    both = {"deck": ["terms.txt", "things"], "max_turns": 2}
    listed, open_ = arena(language="./french.toml", **both)["tables"]
    assert "prompts" not in listed and open_["prompts"]
    arena(language="french", out="shipped", **both)
    assert len(reported("run", "shipped")["tables"]) == 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("last_turn =", "last_trun =", "prompts.last_trun"),
        ('Maybe = "Maybe."', "", "answers.Maybe"),
        ("{{ knowledge }}", "{{ knowlege }}", "knowlege"),
        ("article = 'an?", "article = '(an?", "article is not a valid"),
        ('guess = "Guess: "', 'guess = "Dyfalu: "', "guess_label has to match"),
        ("guess is (.+)", "guess is .+", "one group"),
        ("refusal = '''", "refusal = '''|", "matches any text"),
    ],
)
def test_a_mistake_in_a_language_is_named(arena, old, new, message):
    with pytest.raises(bench.UserError, match=message):
        arena(language=welsh(old, new))


def test_a_languages_slow_pattern_stops_the_run_and_does_not_hang_it(arena, server, monkeypatch):
    monkeypatch.setattr("bench.languages.own._SECONDS_TO_MATCH", 0.05)
    server.answer = lambda a: f"Is it {'a' * 80}?" if a.model == "player" else sensible(a)
    with pytest.raises(bench.UserError, match="repeat inside a repeat"):
        arena(language=welsh("foul = [", "foul = ['(a|aa)+$',"))


def test_a_manifest_cannot_name_the_users_file_as_its_language(arena):
    arena()
    with editing("run") as manifest:
        manifest["suite"]["games"]["guess-arena"]["languages"] = [welsh()]
    with pytest.raises(bench.UserError, match="does not hold"):
        bench.run("run", out="again")


@pytest.mark.parametrize("vllm", [True, False])
def test_a_system_prompt_is_for_all_of_a_players_play_and_not_for_its_judging(arena, server, vllm):
    server.vllm = vllm
    results = arena(deck="classic", system=SYSTEM, secrets=2, judge=server.model("player"))
    judging = [a for a in real(server) if "a referee" in a.texts[0] or read_prompt(a.texts[-1])]
    playing = [asked for asked in real(server) if asked not in judging]
    assert {a.system for a in judging} == {None} and {a.system for a in playing} == {SYSTEM}
    assert rows(results)["player"]["system_prompt"]
    assert ",system_prompt" in command("report", "run", "--format=csv").stdout


def test_a_cards_system_prompt_belongs_to_its_model(arena, server):
    Path("tuned.toml").write_text(f'source = "{server.model("player")}"\nsystem = "{SYSTEM}"')
    arena()
    server.asked.clear()
    results = arena(model=["tuned.toml", server.model("rival")], system="Be brief.")
    assert set(rows(results)) == {"player", "tuned", "rival"}
    assert {asked.system for asked in real(server)} == {SYSTEM}
    assert {asked.system for asked in real(server, "rival")} == {"Be brief."}
    for options in ({"system": "Be brief."}, {"model": server.model("rival")}):
        with pytest.raises(bench.UserError, match="the system prompt of"):
            arena(rounds=2, **options)
    server.asked.clear()
    bench.run("run", out="again")
    assert {asked.system for asked in real(server)} == {SYSTEM, None}
    assert {asked.system for asked in real(server, "rival")} == {"Be brief."}


@pytest.mark.parametrize("template", ["rejects", "fails", "drops"])
@pytest.mark.parametrize("vllm", [True, False])
def test_with_no_system_role_it_goes_ahead_of_the_first_message(arena, server, vllm, template):
    def answer(asked):
        if asked.system and template != "drops":
            return web.Response(status=400 if template == "rejects" else 500, text="No such role")
        return sensible(asked)

    server.vllm, server.answer = vllm, answer
    server.usage = lambda asked: {"prompt_tokens": len(" ".join(asked.texts).split())}
    assert arena(system=SYSTEM)["finished"]
    for asked in real(server):
        assert not asked.system and asked.texts[0].startswith(f"{SYSTEM}\n\nLet's play")
