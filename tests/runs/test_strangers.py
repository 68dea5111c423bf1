"""A manifest, run or deck reads nothing outside its folder, and gets none of the user's keys."""

import json
import os
import shutil
from pathlib import Path

import pytest
from aiohttp import web

import bench
from bench.decks.loading import load_deck, write_deck
from tests.commands import command, editing, games, rows
from tests.scripted import CLASSIC, sensible
from tests.stand_in import StandIn

TOKEN = "sk-Tok3nTok3n"


@pytest.fixture
def theirs(arena, server):
    arena(out="theirs")
    Path(".env").write_text(f"BENCH_API_KEY={TOKEN}\nOPENAI_API_KEY={TOKEN}\n")
    server.asked.clear()
    return Path("theirs")


def nowhere(*texts):
    """That the token is in no file but .env, and in none of `texts`."""
    files = [path for path in Path().rglob("*") if path.name != ".env"]
    assert TOKEN not in "".join([*map(str, texts), *map(str, files)])
    assert not any(TOKEN.encode() in path.read_bytes() for path in files if path.is_file())


@pytest.mark.parametrize("options", [{}, {"knowledge": "terms.txt"}])
@pytest.mark.parametrize("listed", [False, True])
def test_a_manifest_cannot_name_the_users_file_as_its_deck(theirs, server, options, listed):
    with editing(theirs) as manifest:
        manifest["suite"]["games"]["guess-arena"]["decks"] = [".env"]
        if listed:
            manifest["decks"] = {".env": "0"}
            (theirs / "decks/terms").rename(theirs / "decks/.env")
    if listed:
        bench.run("theirs/manifest.json", out="mine", **options)
    else:
        with pytest.raises(bench.UserError, match="does not hold"):
            bench.run("theirs/manifest.json", out="mine", **options)
    nowhere(*(asked.body for asked in server.asked))


@pytest.mark.parametrize("role", ["models", "judges"])
def test_a_manifest_cannot_name_the_users_card_as_its_model(theirs, server, role):
    Path("mine.toml").write_text(f'source = "{server.model("rival")}"')
    with editing(theirs) as manifest:
        manifest["suite"]["games"]["guess-arena"][role] = ["mine.toml"]
    with pytest.raises(bench.UserError, match="does not hold"):
        bench.run("theirs/manifest.json", out="mine")


@pytest.mark.parametrize(
    "name", ["decks/terms", "decks/terms/deck.toml", "games.jsonl", "sittings.jsonl", "logs"]
)
def test_a_link_in_a_run_is_neither_read_nor_written_through(theirs, arena, name):
    before = Path(".env").read_text()
    shutil.rmtree(theirs / name) if (theirs / name).is_dir() else (theirs / name).unlink(True)
    (theirs / name).symlink_to(Path(".env").resolve())
    done = command("report", theirs)
    assert done.returncode == 2 and "is a link" in done.stderr
    with pytest.raises(bench.UserError, match="is a link"):
        arena(out="theirs", rounds=2)
    assert Path(".env").read_text() == before


def test_a_report_does_not_write_through_a_link_or_wait_on_a_pipe(theirs):
    (theirs / "results.json.partial").symlink_to(Path(".env").resolve())
    assert command("report", theirs).returncode == 0 and TOKEN in Path(".env").read_text()
    (theirs / "games.jsonl").unlink()
    os.mkfifo(theirs / "games.jsonl")
    assert command("report", theirs).returncode == 2


@pytest.mark.parametrize("link", ["deck/01.png", "deck/more", "deck/deck.toml"])
def test_a_deck_cannot_link_out_of_its_folder(link):
    write_deck(CLASSIC, Path("deck"))
    shutil.copytree("deck", "private")
    text = Path("deck/deck.toml").read_text()
    Path("deck/deck.toml").write_text(text.replace('"02.png"', '"more/02.png"'))
    shutil.copytree("private", "deck/more")
    assert len(load_deck("./deck").cards) == 24
    shutil.move(link, "outside")
    Path(link).symlink_to(Path("outside").resolve())
    with pytest.raises(bench.UserError, match="link out of"):
        load_deck("./deck")


def test_no_key_goes_to_a_model_that_only_a_manifest_names(theirs, server):
    bench.run("theirs/manifest.json", out="mine")
    assert server.asked and not any("Authorization" in asked.headers for asked in server.asked)
    server.asked.clear()
    bench.run("theirs/manifest.json", out="named", judge=f"judge={server.model('judge')}")
    keyed = {asked.model for asked in server.asked if "Authorization" in asked.headers}
    assert keyed == {"judge"}


def test_a_manifests_server_that_wants_a_key_has_to_be_named(theirs, server):
    server.answer = lambda asked: web.Response(status=401)
    with pytest.raises(bench.UserError, match="--model judge=NAME@URL"):
        bench.run("theirs/manifest.json", out="mine")


def test_a_manifest_cannot_spend_the_users_key_at_a_provider(theirs):
    with editing(theirs) as manifest:
        manifest["models"]["player"]["card"]["source"] = "gpt-4o"
    with pytest.raises(bench.UserError, match="--model player=gpt-4o"):
        bench.run("theirs/manifest.json", out="mine", dry_run=True)


def test_a_manifests_server_cannot_fill_the_shared_cache(theirs, arena, server):
    with editing(theirs) as manifest:
        manifest["models"]["player"]["card"]["revision"] = "v1"
    bench.run("theirs/manifest.json", out="mine")
    Path("player.toml").write_text(f'source = "{server.model("player")}"\nrevision = "v1"')
    server.asked.clear()
    arena(model="player.toml")
    assert any(asked.model == "player" and not asked.is_probe for asked in server.asked)


@pytest.mark.parametrize(
    ("card", "message"),
    [
        ({}, "weights of player .* are not those"),
        ({"vllm": {"master-addr": "127.0.0.1", "nnodes": 2}}, "other machines"),
        ({"image_options": {"images": "private.png"}}, "not an option"),
        ({"image_options": {"vocab_file": ".env"}}, "may not name a file"),
    ],
)
def test_a_manifest_cannot_borrow_a_local_model_or_point_it_elsewhere(
    theirs, checkpoint, card, message
):
    with editing(theirs) as manifest:
        manifest["models"]["player"]["card"] |= {"source": str(checkpoint("private")), **card}
    with pytest.raises(bench.UserError, match=message):
        bench.run("theirs/manifest.json", out="mine", dry_run=True)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda m: m["suite"]["games"].update(chess=m["suite"]["games"]["guess-arena"]),
        lambda m: m["suite"]["games"]["guess-arena"].update(rounds=-1),
        lambda m: m["suite"]["games"]["guess-arena"].update(judges=["nobody"]),
        lambda m: m["suite"]["games"]["guess-arena"].update(strategies=["cot"]),
        lambda m: m["models"]["player"].update(label="other"),
    ],
)
def test_a_manifest_that_does_not_add_up_gets_a_sentence(theirs, spoil):
    with editing(theirs) as manifest:
        spoil(manifest)
    done = command("report", theirs)
    assert done.returncode == 2 and "Traceback" not in done.stderr


def test_a_token_in_a_urls_path_plays_and_is_kept_nowhere(arena, capsys, quick_retries):
    with StandIn(sensible, at=f"/{TOKEN}") as gateway:
        results = arena(model=gateway.model("player"), judge=gateway.model("judge"))
        assert rows(results)["player"]["games"] == 8
        assert arena(model=gateway.model("player"), judge=gateway.model("judge")) == results
        plan = arena(model=gateway.model("player"), dry_run=True, out="plan")
        bench.play_game("fig", gateway.model("player"), 1)
        with pytest.raises(bench.UserError, match="only part of its URL"):
            bench.run("run", out="again")
        moved = {"model": f"player={gateway.model('player')}", "judge": gateway.model("judge")}
        bench.run("run", out="again", **moved)
        assert games("again") == games("run")
        gateway.answer = lambda _: web.Response(status=500, text=f"Cannot POST /{TOKEN}/v1")
        with pytest.raises(bench.Failure, match="Cannot POST") as error:
            arena(model=gateway.model("rival"), out="broken")
    nowhere(results, plan, error.value, *capsys.readouterr())


def test_a_token_that_an_earlier_version_stored_is_not_put_in_the_page(theirs):
    with editing(theirs) as manifest:
        manifest["models"]["player"]["card"]["source"] = f"m@http://127.0.0.1:1/{TOKEN}/v1#{TOKEN}"
    assert command("report", theirs).returncode == 0
    assert TOKEN not in (theirs / "report.html").read_text()


@pytest.mark.parametrize(
    "name",
    [
        "m@http://127.0.0.1:1/v1#{}",
        "m@http://127.0.0.1:1/v1?key={}",
        "a=m@http://127.0.0.1:1/{}/v1",
        "m@HTTP://127.0.0.1:1/{}/v1",
        "m@http://127.0.0.1:{}/v1",
        "m@http://[{}/v1",
        "m@127.0.0.1:1/{}/v1",
        "m@127.0.0.1:1/v1?key={}",
        "m@user:{}@127.0.0.1:1/v1",
        "user:{}@localhost",
        "http://127.0.0.1:1/{}/v1",
        "127.0.0.1:1/v1?key={}",
        "m@grpc://127.0.0.1:1/{}",
    ],
)
def test_a_token_in_a_url_that_does_not_work_is_not_repeated(arena, name, capsys):
    with pytest.raises(bench.UserError) as error:
        arena(model=name.format(TOKEN))
    nowhere(error.value, *capsys.readouterr())


def test_a_suite_means_the_same_from_any_folder(tmp_path, monkeypatch):
    for folder, count in (("mine", 3), ("elsewhere", 5)):
        Path(folder).mkdir()
        Path(folder, "terms.txt").write_text("\n".join(f"t{n}" for n in range(count)))
    Path("elsewhere/only-here.txt").write_text("a\nb")
    write_deck(load_deck("things"), Path("mine/finance"))

    def cards(deck, start):
        (suite := tmp_path / "mine/s.toml").write_text(
            f'models = "baseline/blind"\ndecks = "{deck}"'
        )
        monkeypatch.chdir(tmp_path / start)
        return bench.run(os.path.relpath(suite), game="guess-arena", rounds=1)["tables"][0]["cards"]

    for start in ("mine", "elsewhere"):
        found = [cards(deck, start) for deck in ("terms.txt", "./finance", "education")]
        assert found == [3, 208, 30]
        with pytest.raises(bench.UserError, match=r"Write \./finance for yours"):
            cards("finance", start)
        with pytest.raises(bench.UserError, match="No deck at"):
            cards("only-here.txt", start)


def test_a_flag_that_could_mean_a_shipped_thing_or_the_users_own_is_refused(checkpoint):
    write_deck(load_deck("things"), Path("finance"))
    blind = {"game": "guess-arena", "model": "baseline/blind", "rounds": 1}
    assert bench.run(deck=Path("finance"), **blind)["tables"][0]["cards"] == 208
    with pytest.raises(bench.UserError, match=r"\./finance"):
        bench.run(deck="finance", **blind)
    with pytest.raises(bench.UserError, match=r"\./smollm2-135m"):
        bench.run(model=checkpoint("smollm2-135m").name, dry_run=True)


def test_a_read_only_run_is_reported(theirs):
    # Root may write anywhere, unless it gives up that right.
    without = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    theirs.chmod(0o555)
    done = command("report", theirs, "--format=csv", through=without)
    assert done.returncode == 0 and done.stdout.splitlines()[1].startswith("guess-arena,terms")
    assert "read-only" in done.stderr
    done = command("report", theirs, "--format=json", "--out=theirs/x.html", through=without)
    assert done.returncode == 2 and "Cannot write" in done.stderr


@pytest.mark.parametrize("encoding", ["latin-1", "ascii", "cp1252"])
def test_tables_are_readable_in_any_encoding(arena, server, encoding):
    arena(model=[f"模型={server.model('player')}", "baseline/blind"])
    done = command("report", "run", env=os.environ | {"PYTHONIOENCODING": encoding})
    header, rule, *lines = done.stdout.split("\nModel", 1)[1].splitlines()[:4]
    assert set(rule) == {"-", " "} and {len(line) for line in lines} == {len(rule)}
    assert json.dumps("模型")[1:-1] in lines[0] and "Score" in header
